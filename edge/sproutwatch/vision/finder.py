"""Finding and judging the seeds in a picture of any size, for the rig, `detect` and `count`.

The detector works on a view in which the seeds have the size that it knows best. The second
opinion then judges them on the picture's own pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from sproutwatch.vision.close_ups import close_up
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.detections import Detections, chances, log_odds
from sproutwatch.vision.model import Model, TooManySeedsError
from sproutwatch.vision.tiles import tiles

# A seed's girth is the side of a square of its box's area. These are in the model's pixels.
BEST_GIRTH_PX = 32.0
USUAL_GIRTHS_PX = (14.0, 90.0)
# Wide enough that the second look sees all that it traces of a root.
_TILE_MARGIN_PX = 104
MAX_ZOOM, _NEAR_ENOUGH = 2.6, 1.3
_SURE_SCORE, _SURE_SEEDS = 0.9, 5
# The search begins with the whole picture this large. The detector sees seeds over a tenfold
# range of size, so steps of under three miss none.
_FIRST_GLANCE_PX, _GLANCE_STEP = 500, 2.7
_ASKED_A_GLANCE = 10
# The detector's best find is given however poor it is, and is then not worth a second opinion.
_MIN_SCORE_TO_ASK = 0.2
_MAX_CROP_PX = 768
MAX_SEEDS_A_PICTURE = 5000


@dataclass(frozen=True)
class Finds:
    """`seeds` are in the model's pixels, which lie at `corner_xy + xy / zoom` in the picture."""

    seeds: Detections
    zoom: float = 1.0
    corner_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))

    def __getitem__(self, rows: np.ndarray) -> "Finds":
        return replace(self, seeds=self.seeds[rows])

    @property
    def centres_xy(self) -> np.ndarray:
        """In the picture."""
        return self.seeds.centres_xy / self.zoom + self.corner_xy

    @property
    def diagonals_px(self) -> np.ndarray:
        """Of the seeds' own boxes, in the picture."""
        return np.linalg.norm(self.seeds.body_wh, axis=1) / self.zoom

    @property
    def sure_girth_px(self) -> float | None:
        """The median girth of the seeds that the model is sure of, if there are any."""
        girths_px = self.seeds.girths_px[self.seeds.scores >= _SURE_SCORE]
        return float(np.median(girths_px)) if len(girths_px) else None

    def suit_the_scale(self, min_seeds: int = _SURE_SEEDS) -> bool:
        """Whether there are seeds enough, of a size that the model knows, to look no further."""
        low_px, high_px = USUAL_GIRTHS_PX
        enough = np.count_nonzero(self.seeds.scores >= _SURE_SCORE) >= min_seeds
        return bool(enough and low_px <= (self.sure_girth_px or 0) <= high_px)

    def deduplicated(self, min_score: float) -> "Finds":
        return replace(self, seeds=deduplicate(self.seeds, min_score))

    def in_picture(self) -> Detections:
        """The boxes' margins shrink and grow with the rest."""
        return self.seeds.moved(1 / self.zoom, self.corner_xy)


def find_candidates(rgb: np.ndarray, model: Model) -> Finds:
    """Everything that may be a seed, at the seeds' own scale, each with the second opinion."""
    girth_px = search_girth_px(rgb, model)
    if girth_px is None:
        return Finds(Detections.from_labels([], [], []))
    finds = scan(rgb, model, _zoom_for(girth_px))
    if sure_px := finds.sure_girth_px:
        better = _zoom_for(sure_px / finds.zoom)
        if _NEAR_ENOUGH < max(better / finds.zoom, finds.zoom / better) < _GLANCE_STEP:
            finds = scan(rgb, model, better)
    return judge(finds, rgb, model, ask_all=True)


def find_in_picture(rgb: np.ndarray, model: Model) -> Finds:
    """Everything that may be a seed. A crop that already has the model's scale is left at it."""
    if max(rgb.shape[:2]) <= _MAX_CROP_PX:
        finds = find_as_it_is(rgb, model)
        if finds.suit_the_scale(min_seeds=1):
            return finds
    return find_candidates(rgb, model)


def find_as_it_is(rgb: np.ndarray, model: Model) -> Finds:
    """Everything that may be a seed in a picture that has the model's scale."""
    return judge(scan(rgb, model), rgb, model)


def scan(
    rgb: np.ndarray, model: Model, zoom: float = 1, margin_px: float = _TILE_MARGIN_PX
) -> Finds:
    """The detector's candidates at one scale, not deduplicated."""
    parts = [Detections.from_labels([], [], [])]
    for tile in tiles(rgb, zoom, margin_px):
        found = model.detect(tile.rgb).moved(1, tile.corner_xy * zoom)
        parts.append(found[tile.owns(found.centres_xy / zoom)])
    return Finds(Detections.joined(parts), zoom)


def judge(finds: Finds, rgb: np.ndarray, model: Model, ask_all: bool = False) -> Finds:
    """The finds with the second opinion weighed in, where the detector is in doubt or on all."""
    weights, seeds = model.card.second_opinion, finds.seeds
    if (seeds.scores >= model.card.min_score).sum() > MAX_SEEDS_A_PICTURE:
        raise TooManySeedsError(
            f"the picture has more seeds than the limit of {MAX_SEEDS_A_PICTURE}"
        )
    if weights is None:
        return finds
    seed_logits, class_logits = log_odds(seeds.scores), log_odds(seeds.germinated_p)
    in_doubt = (seeds.scores < weights.sure_score) | (np.abs(class_logits) < weights.sure_logit)
    asked = (in_doubt | ask_all) & (seeds.scores >= _MIN_SCORE_TO_ASK)
    opinions = model.opinion.ask(close_ups(finds[asked], rgb))
    seed_logits[asked] = weights.seed.of(seed_logits[asked], opinions.seed_logits)
    class_logits[asked] = weights.germinated.of(class_logits[asked], opinions.germinated_logits)
    scores, germinated_p = chances(seed_logits), chances(class_logits)
    return replace(finds, seeds=replace(seeds, scores=scores, germinated_p=germinated_p))


def close_ups(finds: Finds, rgb: np.ndarray) -> Iterator[np.ndarray]:
    places = zip(finds.centres_xy, finds.diagonals_px, strict=True)
    return (close_up(rgb, centre_xy, diagonal_px) for centre_xy, diagonal_px in places)


def search_girth_px(rgb: np.ndarray, model: Model) -> float | None:
    """The seeds' usual girth in the picture, sought from coarse to fine, since coarse is cheap."""
    best_evidence, best_px = 0.0, None
    for zoom in _glance_zooms(max(rgb.shape[:2])):
        try:
            finds = scan(rgb, model, zoom, margin_px=0).deduplicated(model.card.min_score)
        except TooManySeedsError:
            continue
        rows = np.unique(np.linspace(0, len(finds.seeds) - 1, _ASKED_A_GLANCE).astype(int))
        sample = judge(finds[rows[: len(finds.seeds)]], rgb, model, ask_all=True).seeds
        if not (sure := sample[sample.scores >= model.card.min_score]):
            continue
        # By count, dust would outvote one bean; by area, a label would outvote a pinch of cress.
        count = len(finds.seeds) * float((sample.scores**4).mean())
        girth_px = float(np.median(sure.girths_px)) / zoom
        if (evidence := count * np.sqrt(girth_px)) > best_evidence:
            best_evidence, best_px = evidence, girth_px
            # Where they look tiny, they may be clumps of smaller ones, or the few largest.
            if count >= 2 * _SURE_SEEDS and girth_px * zoom >= 1.3 * USUAL_GIRTHS_PX[0]:
                break
    return best_px


def _glance_zooms(side_px: int) -> np.ndarray:
    """Even steps up to the picture's own pixels."""
    first = min(_FIRST_GLANCE_PX / side_px, 0.5)
    return np.geomspace(first, 1, 1 + int(np.ceil(np.log(1 / first) / np.log(_GLANCE_STEP))))


def _zoom_for(girth_px: float) -> float:
    return min(BEST_GIRTH_PX / girth_px, MAX_ZOOM)
