"""Tables of counted photos, which have no times and so far fewer columns than a time-lapse's."""

from collections.abc import Iterator, Sequence
from typing import Any

from sproutwatch.design import LABELS
from sproutwatch.results.schedule import DishCounts
from sproutwatch.results.summary import DishSummary, Summary
from sproutwatch.util.tables import Sheet

_CONTEXT = (*LABELS, "dish_excluded", "experiment", "run", "model")


def _dishes(summaries: Sequence[Summary]) -> Iterator[tuple[DishSummary, list[Any]]]:
    """Each dish, with its cells under `_CONTEXT`."""
    for summary in summaries:
        for dish in summary.all_dishes:
            design = [*(getattr(dish, name) for name in LABELS), dish.excluded]
            yield dish, [*design, summary.experiment_id, summary.run, summary.model_of(dish)]


def photo_seeds_sheet(summaries: Sequence[Summary]) -> Sheet:
    header = ["image", "dish", "seed", "x", "y", "germinated", "confidence"]
    return [*header, "seed_flags", "excluded", "flags", *_CONTEXT], [
        [
            *(dish.image, dish.name, seed.number, seed.x, seed.y, int(seed.germinated)),
            *(seed.confidence, seed.flags, seed.excluded, dish.flags, *context),
        ]
        for dish, context in _dishes(summaries)
        for seed in dish.seeds
    ]


def photo_dishes_sheet(summaries: Sequence[Summary]) -> Sheet:
    header = ["image", "dish", "seeds", "germinated", "germ_percent", "flags", "doubtful_seeds"]
    return [*header, *_CONTEXT], [
        [
            *(dish.image, dish.name, dish.seed_count, dish.germinated_count),
            *(DishCounts(dish).series.percent, dish.flags, dish.doubtful_count, *context),
        ]
        for dish, context in _dishes(summaries)
    ]
