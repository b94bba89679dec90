"""A dish's counts, indices and flags."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sproutwatch.experiment import Correction, DishDesign, Experiment
from sproutwatch.germination.indices import compute_indices
from sproutwatch.results.model import DISH_FLAGS, Capture, DishResult, SeedResult
from sproutwatch.results.seeds import DishTimes, derive_seeds
from sproutwatch.results.vigour import RELIABLE_RADICLE_PX, SeedMeasurer
from sproutwatch.store.sizes import SeedSize
from sproutwatch.tracking.dish_track import DishFrame, DishTrack
from sproutwatch.util.times import HOUR_S

_GAP_SPACINGS = 2.5
_MAX_GRID_TIMES = 20_000


@dataclass(frozen=True)
class DishContext:
    """`captures` are those of the dish's series. `spacing_s` is the usual time between them."""

    captures: dict[int, Capture]
    spacing_s: float
    size_mm: float
    experiment: Experiment
    sizes_at: Callable[[int, str | None], list[SeedSize] | None]
    first_sowing_s: float
    recording: bool
    resown_cells: set[str]


def derive_dish(
    name: str,
    dish: DishTrack,
    design: DishDesign,
    corrections: list[Correction],
    context: DishContext,
) -> DishResult:
    zero_s, confirmed = _time_zero(dish, design, context)
    good = [dish_frame for dish_frame in dish.frames if not dish_frame.flaw]
    hours = (
        np.array([context.captures[dish_frame.frame].at_s for dish_frame in good]) - zero_s
    ) / HOUR_S
    frames = np.array([dish_frame.frame for dish_frame in good])
    times = DishTimes(frames, hours.round(4), _GAP_SPACINGS * context.spacing_s / HOUR_S)
    tracks = [] if dish.too_small else dish.seed_tracker.seeds
    seeds, unmatched = derive_seeds(
        tracks,
        dish.first_place,
        times,
        corrections,
        dish.seed_reach_px,
        _measurer(dish, good, context),
    )
    counted = [seed for seed in seeds if not seed.excluded]
    grid = _Grid(hours[0] if confirmed else 0, hours[-1], context)
    counts = grid.count([seed.germinated_h for seed in counted])
    # The wait for the first picture counts too: seeds may have germinated in it.
    edges_h = np.r_[min(0, times.hours[0]), times.hours]
    gaps_h = [
        (edges_h[index], edges_h[index + 1])
        for index in np.flatnonzero(np.diff(edges_h) > times.gap_h)
    ]
    raised = _track_flags(dish, context, confirmed) | _seed_flags(seeds, counted)
    raised |= {
        "gap": bool(gaps_h),
        "seed_count_differs": design.seeds_sown not in (None, len(seeds)) and not dish.too_small,
        "correction_unmatched": bool(unmatched),
        "excluded": bool(design.excluded),
    }
    flags = [flag for flag in DISH_FLAGS if raised[flag]] + [dish.frames[-1].flaw]
    return DishResult(
        name=name,
        design=design,
        time_zero_s=zero_s,
        interval_h=grid.step_h,
        mm_per_px=context.size_mm / (2 * dish.rim.radius_px),
        seeds=seeds,
        times_h=grid.times_h,
        counts=counts,
        indices=compute_indices(grid.times_h, counts, len(counted)),
        gaps_h=[(float(start_h), float(end_h)) for start_h, end_h in gaps_h],
        flags=tuple(filter(None, flags)),
        frames=list(dish.frames),
    )


class _Grid:
    """The nominal capture times after time zero, up to the dish's last good picture."""

    def __init__(self, through_h: float, end_h: float, context: DishContext) -> None:
        interval_h = context.experiment.interval_s / HOUR_S
        self.step_h = interval_h * max(math.ceil(end_h / interval_h / _MAX_GRID_TIMES), 1)
        # A capture that is a little late still belongs to its own slot.
        self._slack_h = min(context.spacing_s, context.experiment.interval_s) / HOUR_S / 2
        # Indices divide by time, so a first time of a few seconds is taken for time zero.
        precision_h = min(1 / 60, self.step_h / 30)
        first_h = round(through_h % self.step_h / precision_h) * precision_h or self.step_h
        steps = max(math.ceil((end_h - self._slack_h - first_h) / self.step_h) + 1, 0)
        self.times_h = (first_h + self.step_h * np.arange(steps)).round(9)

    def count(self, onsets_h: list[float | None]) -> np.ndarray:
        known_h = np.array([onset_h for onset_h in onsets_h if onset_h is not None])
        steps = np.searchsorted(self.times_h[:-1], known_h - self._slack_h)
        return np.bincount(steps, minlength=len(self.times_h))[: len(self.times_h)]


def _measurer(dish: DishTrack, good: list[DishFrame], context: DishContext) -> SeedMeasurer:
    radii_px = np.array([(dish_frame.rim or dish.rim).radius_px for dish_frame in good])
    mm_per_px = context.size_mm / (2 * radii_px)
    return SeedMeasurer(
        frames=np.array([dish_frame.frame for dish_frame in good]),
        mm_per_px=mm_per_px,
        limit_mm=RELIABLE_RADICLE_PX * abs(dish.pose.rotation_scale) * mm_per_px[-1],
        set_mm=context.experiment.radicle_mm,
        by_length=context.experiment.by_length,
        sized_frame=good[0].frame,
        sizes=context.sizes_at(good[0].frame, good[0].cell) or [],
    )


def _time_zero(dish: DishTrack, design: DishDesign, context: DishContext) -> tuple[float, bool]:
    """The instant of water contact, and whether someone has confirmed it.

    The experiment's sowing time does not speak for a dish that was loaded after the others.
    """
    if design.sown_at_s is not None:
        return design.sown_at_s, True
    first_s = context.captures[dish.first_frame].at_s
    if context.experiment.sown_at_s is not None and (
        not _loaded_late(dish, context)
        or first_s <= context.experiment.sown_at_s + context.spacing_s
    ):
        return context.experiment.sown_at_s, True
    # A recording begins at sowing; a rig may have watched a dark bench for any time.
    from_start = context.recording and not dish.late
    return next(iter(context.captures.values())).at_s if from_start else first_s, False


def _loaded_late(dish: DishTrack, context: DishContext) -> bool:
    """Not just missed in one frame, as when a hand was still in view."""
    return (
        dish.late
        and context.captures[dish.first_frame].at_s > context.first_sowing_s + 1.1 * HOUR_S
    )


def _track_flags(dish: DishTrack, context: DishContext, confirmed: bool) -> dict[str, bool]:
    captures = [context.captures[dish_frame.frame] for dish_frame in dish.frames]
    # Within one boot the hours between frames are right, even if the date is not.
    one_boot = captures[0].frame.stamp.boot_id == captures[-1].frame.stamp.boot_id
    return {
        "time_zero_assumed": not confirmed,
        "loaded_late": _loaded_late(dish, context),
        "settling": not dish.seed_tracker.settled,
        "extra_seeds": dish.seed_tracker.settled and bool(dish.seed_tracker.lasting_tentative),
        "seeds_too_small": dish.too_small,
        "disturbed": any(dish_frame.disturbed for dish_frame in dish.frames),
        "moved": dish.cell != dish.name,
        "resown": dish.cell in context.resown_cells and bool(dish.frames[-1].flaw),
        "clock_unsure": (confirmed or not one_boot) and not all(c.sure for c in captures),
    }


def _seed_flags(seeds: list[SeedResult], counted: list[SeedResult]) -> dict[str, bool]:
    flags = {flag for seed in counted for flag in seed.flags}
    return {
        "provisional": "provisional" in flags,
        "left_censored": "left_censored" in flags,
        "wide_interval": "wide_interval" in flags,
        "no_length": "no_length" in flags,
        "lost_seeds": "lost" in flags,
        "corrected": len(counted) < len(seeds) or bool(flags & {"corrected", "added"}),
    }
