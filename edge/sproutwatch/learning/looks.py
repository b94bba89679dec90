"""What the second opinion makes of chosen observations, cut again from the saved pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sproutwatch.analysis.inference import read_frame_rgb
from sproutwatch.errors import SproutwatchError
from sproutwatch.results.lessons import body_centres_xy
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.lessons import SHIFT, Lesson
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.util.memory import release_freed_memory
from sproutwatch.vision.close_ups import close_up
from sproutwatch.vision.detections import BOX_MARGIN_PX, log_odds
from sproutwatch.vision.opinion import SecondOpinion

# Told what is being done, how many pictures of it are done, and how many there are.
Progress = Callable[[str, int, int], None]


class Look(NamedTuple):
    """One observation of a seed, as the model gave it."""

    frame: int
    x: float
    y: float
    diagonal_px: float
    seed_logit: float
    germinated_logit: float


def looks_at(seen: Observations, rows: np.ndarray) -> list[Look]:
    margins_px = 2 * BOX_MARGIN_PX / seen.zoom[:, None]
    body_wh = np.maximum(seen.body_xyxy[:, 2:] - seen.body_xyxy[:, :2] - margins_px, 1)
    columns = (
        seen.frames,
        *body_centres_xy(seen).T,
        np.linalg.norm(body_wh, axis=1),
        log_odds(seen.scores),
        seen.logits,
    )
    return [Look(*row) for row in zip(*(column[rows].tolist() for column in columns), strict=True)]


def features_by_frame(
    store: Store,
    results: Results,
    looks: Iterable[Look],
    opinion: SecondOpinion,
    on_picture: Callable[[int, int], None],
) -> Iterator[tuple[list[Look], np.ndarray]]:
    """Each frame's looks and their features. A picture that is gone or damaged is passed over."""
    by_frame = defaultdict(list)
    for look in looks:
        by_frame[look.frame].append(look)
    for done, (frame, own) in enumerate(sorted(by_frame.items())):
        on_picture(done, len(by_frame))
        try:
            rgb = read_frame_rgb(store, results.captures[frame].frame)
        except SproutwatchError:
            continue
        close_ups = [close_up(rgb, np.array([look.x, look.y]), look.diagonal_px) for look in own]
        del rgb  # a rig has no room for two pictures at once
        release_freed_memory()
        yield own, opinion.ask(close_ups).features


def shifts_of(lesson: Lesson, looks: list[Look], features: np.ndarray) -> np.ndarray:
    shifts = np.zeros(len(looks), SHIFT)
    frames, x, y, _, seed_logits, germinated_logits = np.array(looks).T
    shifts["frame"], shifts["x"], shifts["y"] = frames, x.round(), y.round()
    if lesson.seed:
        shifts["seed"] = lesson.seed.shifts(features, seed_logits)
    if lesson.germinated:
        shifts["germinated"] = lesson.germinated.shifts(features, germinated_logits)
    return shifts
