"""What a reader must know before trusting a comparison between treatments."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from sproutwatch.germination.replicates import DishOnsets


@dataclass(frozen=True)
class Caveat:
    code: str  # stable, for programs
    text: str  # a sentence, for people; it holds users' text


def design_caveats(dishes: Sequence[DishOnsets]) -> Iterator[Caveat]:
    models = sorted({dish.model for dish in dishes})
    if len(models) > 1:
        yield Caveat(
            "models_differ",
            f"Dishes were scored by different models ({', '.join(models)}), which may call "
            "germination at different stages. Re-analyse them with one model.",
        )
    for treatment in dict.fromkeys(dish.treatment for dish in dishes):
        if sum(dish.treatment == treatment for dish in dishes) == 1:
            yield Caveat("no_replication", f"{treatment} has one dish, so no interval or test.")
    yield from _confounding(dishes)


def _confounding(dishes: Sequence[DishOnsets]) -> Iterator[Caveat]:
    by_rig = _unlinked(dishes, lambda dish: dish.rig)
    for first, second in by_rig:
        yield Caveat(
            "confounded_with_rig",
            f"{first} and {second} share no rig, so their difference cannot be told from one "
            "between rigs, and is not estimated.",
        )
    for first, second in _unlinked(dishes, lambda dish: (dish.rig, dish.experiment)):
        if (first, second) not in by_rig:
            yield Caveat(
                "confounded_with_experiment",
                f"{first} and {second} share no experiment, so their difference includes "
                "whatever else changed between the runs.",
            )


def _unlinked(
    dishes: Sequence[DishOnsets], block_of: Callable[[DishOnsets], object]
) -> list[tuple[str, str]]:
    """Pairs of treatments that no block links, even by way of other treatments."""
    blocks = defaultdict(set)
    for dish in dishes:
        blocks[block_of(dish)].add(dish.treatment)
    linked = {dish.treatment: {dish.treatment} for dish in dishes}
    for together in blocks.values():
        merged = set().union(*(linked[treatment] for treatment in together))
        linked.update(dict.fromkeys(merged, merged))
    return [
        (first, second) for first, second in combinations(linked, 2) if second not in linked[first]
    ]


def timing_caveats(
    dishes: Sequence[DishOnsets], every_h: float, until_h: float
) -> Iterator[Caveat]:
    if len({round(dish.interval_h, 6) for dish in dishes}) > 1:
        yield Caveat("intervals_differ", f"Capture intervals differ; all use {every_h:g} h.")
    longest_h = max(dish.end_h for dish in dishes)
    if longest_h > until_h + every_h:
        yield Caveat(
            "cut_short", f"Dishes ran for up to {longest_h:g} h; all are cut at {until_h:g} h."
        )
    yield from _censoring(dishes, until_h - every_h)


def _censoring(dishes: Sequence[DishOnsets], before_h: float) -> Iterator[Caveat]:
    widths_h, lost = [], 0
    for dish in dishes:
        for seed in dish.seeds:
            after_h, by_h = seed.bounds_h()
            lost += seed.germinated_h is None and after_h < before_h
            if seed.germinated_h is not None and after_h <= before_h:
                widths_h += [by_h - after_h] if by_h - after_h > 1.5 * dish.interval_h else []
    if widths_h:
        yield Caveat(
            "wide_intervals",
            f"Onsets in a stretch with no picture (a night, a gap, sparse frames): "
            f"{len(widths_h)}, known only to within {max(widths_h):.3g} h at worst. The means "
            "spread them over that time; the indices count them at its end.",
        )
    if lost:
        yield Caveat(
            "lost_seeds",
            f"Seeds lost from view before the end: {lost}. The measures take them to behave like "
            "the rest of their dish; the indices count them as ungerminated.",
        )
