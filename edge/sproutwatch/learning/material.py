"""What a lesson is fitted on: labelled pictures of the reviewed finds, and some sure calls."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from sproutwatch.learning.fitting import Example, fit_adjustment
from sproutwatch.learning.looks import Look, Progress, features_by_frame, looks_at
from sproutwatch.learning.verdicts import Reviewed, evenly
from sproutwatch.results.lessons import dishes_of, routine_rows
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.lessons import Adjustment, Lesson
from sproutwatch.vision.opinion import SecondOpinion

# Review shows the doubtful finds. So that a lesson also knows what plain ones look like, it takes
# so many of the model's surer calls for each answer. They may be wrong, and weigh less.
_SURE_SEEDS, _SURE_OF_A_CLASS, _SURE_WEIGHT = 30, 10, 0.3
# They are chosen from this many pictures of each find, since all would take much memory.
_CANDIDATES_A_FIND = 12
# With this many finds of each kind, verdicts alone can tell which sure seeds are not seeds.
_FINDS_TO_SCREEN = 5
_seed_logit, _germinated_logit = attrgetter("seed_logit"), attrgetter("germinated_logit")


@dataclass(frozen=True)
class Material:
    """The reviewed `finds` whose pictures could be read, their looks by row, and the examples."""

    finds: list[Reviewed]
    looks: dict[str, dict[int, Look]]
    features: dict[Look, np.ndarray]
    seed_examples: list[Example]
    germinated_examples: list[Example]

    def fit(self, start: Lesson, without: frozenset[str] = frozenset()) -> Lesson:
        """`start` as these examples change it, `without` those of some finds."""
        seed = [one for one in self.seed_examples if one.find not in without]
        germinated = [one for one in self.germinated_examples if one.find not in without]
        fitted = {
            "seed": fit_adjustment(_screened(seed, start.seed), start.seed),
            "germinated": fit_adjustment(germinated, start.germinated),
        }
        return start.model_copy(update=fitted)


def _screened(examples: list[Example], earlier: Adjustment | None) -> list[Example]:
    """Without the sure seeds that look like what a person rejected, as grit among seeds does."""
    verdicts = [one for one in examples if one.find is not None]
    finds = Counter({one.find: one.label for one in verdicts}.values())
    enough = min(finds[True], finds[False]) >= _FINDS_TO_SCREEN
    if not enough or not (alone := fit_adjustment(verdicts, earlier)):
        return examples
    return [
        one
        for one in examples
        if one.find is not None or one.logit + alone.shifts(one.features, np.array(one.logit)) >= 0
    ]


def gather(
    store: Store,
    results: Results,
    species: str,
    reviewed: list[Reviewed],
    opinion: SecondOpinion,
    progress: Progress,
) -> Material:
    """Ask the second opinion about the reviewed finds, and label what it says."""
    wanted = {}
    for one in reviewed:
        rows = one.wanted_rows(results)
        wanted[one.id] = dict(zip(rows.tolist(), looks_at(one.seen, rows), strict=True))
    sure_seeds, sure_classes = _sure_looks(results, species)
    asked = {look for own in wanted.values() for look in own.values()}
    asked.update(sure_seeds, sure_classes)
    on_picture = partial(progress, "Looking at the reviewed seeds")
    features: dict[Look, np.ndarray] = {}
    for own, found in features_by_frame(store, results, asked, opinion, on_picture):
        features.update(zip(own, found, strict=True))
    looks = {
        find: {row: look for row, look in own.items() if look in features}
        for find, own in wanted.items()
    }
    finds = [one for one in reviewed if len(looks[one.id]) > len(wanted[one.id]) / 2]

    def examples(
        labels_of: Callable[[Reviewed, np.ndarray], dict[int, bool]],
        logit_of: Callable[[Look], float],
        sure: list[Look],
    ) -> Iterator[Example]:
        for one in finds:
            labels = labels_of(one, np.array(list(looks[one.id])))
            # Pictures of one seed repeat each other, and together count as one of each class.
            alike = Counter(labels.values())
            for row, label in labels.items():
                look = looks[one.id][row]
                yield Example(one.id, features[look], logit_of(look), label, 1 / alike[label])
        for look in filter(features.__contains__, sure):
            yield Example(None, features[look], logit_of(look), logit_of(look) >= 0, _SURE_WEIGHT)

    of_seeds = list(examples(Reviewed.seed_labels, _seed_logit, sure_seeds))
    of_radicles = list(examples(Reviewed.germinated_labels, _germinated_logit, sure_classes))
    return Material(finds, looks, features, of_seeds, of_radicles)


def _sure_looks(results: Results, species: str) -> tuple[list[Look], list[Look]]:
    """Looks at finds that nobody has reviewed: some that are surely seeds, and surely classed."""
    looks = []
    for dish in dishes_of(results, species):
        for find, seen in zip(dish.candidates, dish.locator.observations, strict=True):
            if not find.corrections:
                rows = np.flatnonzero(routine_rows(seen, results.experiment)).tolist()
                looks += looks_at(seen, np.array(evenly(rows, _CANDIDATES_A_FIND), int))

    def of_surer_half(logit_of: Callable[[Look], float], count: int) -> list[Look]:
        ranked = sorted((look for look in looks if logit_of(look) > 0), key=logit_of)
        return evenly(ranked[len(ranked) // 2 :], count)

    germinated = of_surer_half(_germinated_logit, _SURE_OF_A_CLASS)
    bare = of_surer_half(lambda look: -look.germinated_logit, _SURE_OF_A_CLASS)
    return of_surer_half(_seed_logit, _SURE_SEEDS), germinated + bare
