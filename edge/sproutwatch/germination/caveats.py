"""What a reader must know before trusting a comparison between treatments."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from sproutwatch.germination.counting import even_step_h
from sproutwatch.germination.replicates import CountSeries, DishOnsets

# Sowing a bench takes about this long, so ends that are closer are not worth a remark.
_SAME_END_H = 1.0
# An interval of more steps than this has missed a picture.
_WIDE_STEPS = 1.5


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
    counted: Sequence[tuple[DishOnsets, CountSeries]], until_h: float
) -> Iterator[Caveat]:
    """Where the dishes were not watched alike. `until_h` is the end that they share."""
    if untimed := sum(not counts.timed for _, counts in counted):
        yield Caveat(
            "no_baseline",
            f"Dishes whose pictures began late, or that have only one: {untimed}. They are in the "
            "percentages, but in no time or curve.",
        )
    series = [counts for _, counts in counted if len(counts.times_h)]
    steps_h = {even_step_h(counts.times_h) for counts in series if counts.timed}
    if len(known_h := {round(step_h, 6) for step_h in steps_h if step_h}) > 1:
        yield Caveat(
            "intervals_differ",
            f"Capture intervals differ, up to {max(known_h):g} h. Many indices depend on that; "
            "give --count-every to compare them.",
        )
    longest_h = max((counts.times_h[-1] for counts in series), default=0)
    if any(len(counts.through(until_h).times_h) < len(counts.times_h) for counts in series):
        yield Caveat(
            "cut_short",
            f"Dishes ran for up to {longest_h:g} h; measures and curves are cut at {until_h:g} h. "
            "The indices are each dish's own; give --until to cut them too.",
        )
    elif longest_h > until_h + _SAME_END_H:
        yield Caveat("ends_differ", f"The last counts are at {until_h:g} to {longest_h:g} h.")
    yield from _censoring([dish for dish, counts in counted if counts.timed], until_h)


def _censoring(dishes: Sequence[DishOnsets], until_h: float) -> Iterator[Caveat]:
    widths_h, lost = [], 0
    for dish in dishes:
        last_but_one_h = until_h - dish.interval_h
        for seed in dish.seeds:
            after_h, by_h = seed.bounds_h()
            if seed.germinated_h is None:
                lost += after_h < last_but_one_h
            elif after_h <= last_but_one_h and by_h - after_h > _WIDE_STEPS * dish.interval_h:
                widths_h.append(by_h - after_h)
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
            f"Seeds lost from view before the end: {lost}. Times and curves take them to behave "
            "like the rest of their dish; percentages and indices count them as ungerminated.",
        )
