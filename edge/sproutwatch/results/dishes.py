"""A dish's time zero, counts, indices and flags."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sproutwatch.design import DishDesign
from sproutwatch.experiment import Experiment
from sproutwatch.flags import DishFlag, SeedFlag
from sproutwatch.results.corrections import Matched
from sproutwatch.results.grid import Grid
from sproutwatch.results.lessons import AppliedLesson, Taught, species_key, with_lesson
from sproutwatch.results.model import Capture, DishResult, SeedResult
from sproutwatch.results.schedule import DishCounts
from sproutwatch.results.seed_positions import SeedLocator
from sproutwatch.results.seeds import DishEvidence, derive_seed, model_call
from sproutwatch.results.vigour import RELIABLE_RADICLE_PX, SeedMeasurer
from sproutwatch.store.sizes import SeedSize
from sproutwatch.tracking.dish_track import DishTrack
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.util.times import HOUR_S, iso_utc
from sproutwatch.vision.card import ModelCard

# More than one picture must be missing for a gap.
_GAP_SPACINGS = 2.5
# A dish that shows within about an hour of the others was only hidden, as by a hand.
_LOADED_LATE_H = 1.1
# Pictures begin late if a gap of more than this lies between water contact and the first.
_LATE_START_H = 24
# They also do if this share of the seeds has germinated in the first, and more than a stray one.
_LATE_START_SHARE, _LATE_START_SEEDS = 0.1, 2
# While an experiment runs, an overruled seed is worth another look twice a day.
_RECHECK_H = 12
# The flag that a dish gets for a flag of any of its counted seeds.
_FROM_SEEDS = {
    DishFlag.PROVISIONAL: SeedFlag.PROVISIONAL,
    DishFlag.LEFT_CENSORED: SeedFlag.LEFT_CENSORED,
    DishFlag.WIDE_INTERVAL: SeedFlag.WIDE_INTERVAL,
    DishFlag.NO_LENGTH: SeedFlag.NO_LENGTH,
    DishFlag.LOST_SEEDS: SeedFlag.LOST,
}
# The flags that can mean something for a single photo. The rest are about time.
_OF_A_PHOTO = (
    DishFlag.BLURRED,
    DishFlag.ODD_LIGHT,
    DishFlag.SEED_COUNT_DIFFERS,
    DishFlag.SEEDS_TOO_SMALL,
    DishFlag.CORRECTED,
    DishFlag.CORRECTION_UNMATCHED,
    DishFlag.EXCLUDED,
)
# The share of a photo's calls that the model itself expects to be wrong.
_DOUBTFUL_SHARE, _BEYOND_MODEL_SHARE = 0.15, 0.3


@dataclass(frozen=True)
class SeriesContext:
    """What the dishes in one series of pictures share.

    `spacing_s` is the usual time between its `captures`, and `step_s` that between its counts.
    `card` is that of the latest frame's model. The results are `final` if no picture is to come.
    """

    experiment: Experiment
    captures: dict[int, Capture]
    spacing_s: float
    step_s: float
    first_sowing_s: float
    resown_cells: set[str]
    sizes_at: Callable[[int, str | None], list[SeedSize] | None]
    card: ModelCard | None
    lessons: Mapping[str, AppliedLesson]
    recording: bool
    dated: bool
    final: bool


class DishBuilder:
    """Derives one dish. Its `grid` and `locator` come first, since other dishes bear on them."""

    def __init__(
        self, name: str, track: DishTrack, designs: Mapping[str, DishDesign], series: SeriesContext
    ) -> None:
        self._name, self._track, self._series = name, track, series
        self._design, self._designed = designs.get(name, DishDesign()), bool(designs)
        self._layout = next(reversed(series.captures.values())).frame.layout
        self._zero_s, self._confirmed = self._time_zero()
        self.locator = SeedLocator(track, series.captures, self._layout.shape)
        frames = [one.frame for one in track.frames if one.frame <= self.locator.last_frame]
        self.grid = Grid.following(self._hours(frames), series.step_s / HOUR_S)

    def build(self, corrections: Matched) -> DishResult:
        evidence = self._evidence()
        lesson = self._series.lessons.get(species_key(self._design.species))
        taught = list(map(lesson.teach if lesson else Taught, self.locator.observations))
        found = self._candidates(evidence, [one.seen for one in taught], corrections)
        candidates = list(map(with_lesson, found, taught))
        seeds = [seed for seed in candidates if not seed.rejected]
        counted = [seed for seed in seeds if not seed.excluded]
        # The wait for the first picture counts too: seeds may have germinated in it.
        edges_h = [min(0, evidence.hours[0]), *evidence.hours]
        gaps_h = [(a, b) for a, b in pairwise(edges_h) if b - a > evidence.gap_h]

        countable, sown = self.locator.countable, self._design.seeds_sown
        seed_flags = {flag for seed in counted for flag in seed.flags}
        left_censored = sum(SeedFlag.LEFT_CENSORED in seed.flags for seed in counted)
        raised = self._track_flags() | {
            **{flag: of_seed in seed_flags for flag, of_seed in _FROM_SEEDS.items()},
            DishFlag.NO_BASELINE: not evidence.baseline or _too_many(left_censored, len(counted)),
            DishFlag.GAP: bool(gaps_h),
            DishFlag.SEED_COUNT_DIFFERS: countable and sown not in (None, len(seeds)),
            DishFlag.CORRECTED: any(seed.rejected or seed.excluded for seed in found)
            or not seed_flags.isdisjoint({SeedFlag.CORRECTED, SeedFlag.ADDED}),
            DishFlag.CORRECTION_UNMATCHED: bool(corrections.unmatched),
            DishFlag.EXCLUDED: bool(self._design.excluded),
        }
        if photo := self._layout.photo:
            raised = {flag: raised.get(flag, False) for flag in _OF_A_PHOTO} | _photo_doubts(
                counted
            )
        judged = countable and not raised.get(DishFlag.BEYOND_MODEL)
        flags: list[str] = [flag for flag in DishFlag if raised.get(flag)]
        if (latest_flaw := self._track.frames[-1].flaw) and latest_flaw not in flags:
            flags.append(latest_flaw)

        dish = DishResult(
            **dict(self._design),
            name=self._name,
            id=evidence.dish_id,
            lesson=lesson.lesson.id if lesson and any(one.judged for one in taught) else "",
            image=self._series.captures[self._track.first_frame].frame.series if photo else "",
            seed_count=len(counted) if countable else None,
            germinated_count=sum(seed.germinated for seed in counted) if judged else None,
            time_zero="confirmed" if self._confirmed else "assumed",
            time_zero_at=iso_utc(self._zero_s) if self._series.dated else None,
            time_zero_s=self._zero_s,
            grid=self.grid,
            flags=tuple(flags),
            gaps_h=gaps_h,
            seeds=seeds,
            candidates=candidates,
            mm_per_px=None if photo else self._layout.size_mm / (2 * self._track.rim.radius_px),
            locator=self.locator,
        )
        return dish.model_copy(update={"indices": DishCounts(dish).indices})

    def _candidates(
        self, evidence: DishEvidence, observations: list[Observations], corrections: Matched
    ) -> list[SeedResult]:
        places = self.locator.first_places
        calls = [model_call(seen, evidence) for seen in observations]
        at_first = sum(call.frame == self.locator.first_frame for call in calls)
        if evidence.baseline and _too_many(at_first, len(calls)):
            # The pictures began after germination had, so no seed can be its own control.
            calls = [model_call(seen, replace(evidence, baseline=False)) for seen in observations]
        return [
            derive_seed(index + 1, place, seen, call, corrections.by_seed[index], evidence)
            for index, (place, seen, call) in enumerate(
                zip(places, observations, calls, strict=True)
            )
        ]

    def _evidence(self) -> DishEvidence:
        series, frames = self._series, list(self.locator.poses)
        hours, gap_h = self._hours(frames), _GAP_SPACINGS * series.spacing_s / HOUR_S
        return DishEvidence(
            dish_id=f"{self._track.first_frame}-{self._track.frames[0].cell}",
            frames=np.array(frames),
            hours=hours,
            gap_h=gap_h,
            grid=self.grid,
            measurer=self._measurer(),
            card=series.card,
            baseline=not self._single_picture and bool(hours[0] <= max(gap_h, _LATE_START_H)),
            photo=self._layout.photo,
            final=series.final,
            recheck_h=_RECHECK_H if series.experiment.running else 0,
        )

    def _hours(self, frames: list[int]) -> np.ndarray:
        instants_s = np.array([self._series.captures[frame].at_s for frame in frames])
        return ((instants_s - self._zero_s) / HOUR_S).round(4)

    def _measurer(self) -> SeedMeasurer:
        rims, experiment = self.locator.rims, self._series.experiment
        mm_per_px = self._layout.size_mm / (2 * np.array([rim.radius_px for rim in rims.values()]))
        first = next(dish_frame for dish_frame in self._track.frames if not dish_frame.flaw)
        return SeedMeasurer(
            frames=np.array(list(rims)),
            mm_per_px=mm_per_px,
            limit_mm=RELIABLE_RADICLE_PX * abs(self._track.pose.rotation_scale) * mm_per_px[-1],
            set_mm=experiment.radicle_mm,
            by_length=experiment.by_length,
            sized_frame=first.frame,
            sizes=self._series.sizes_at(first.frame, first.cell) or [],
        )

    def _time_zero(self) -> tuple[float, bool]:
        """The instant of water contact, and whether someone has confirmed it.

        The experiment's sowing time does not speak for a dish that was loaded after the others.
        """
        if self._design.sown_at_s is not None:
            return self._design.sown_at_s, True
        series, sown_at_s = self._series, self._series.experiment.sown_at_s
        first_s = series.captures[self._track.first_frame].at_s
        if sown_at_s is not None and (
            not self._loaded_late or first_s <= sown_at_s + series.spacing_s
        ):
            return sown_at_s, True
        # A recording begins at sowing; a rig may have watched a dark bench for any time.
        if series.recording and not self._track.late:
            return next(iter(series.captures.values())).at_s, False
        return first_s, False

    @property
    def _loaded_late(self) -> bool:
        after_s = self._series.captures[self._track.first_frame].at_s - self._series.first_sowing_s
        return self._track.late and after_s > _LOADED_LATE_H * HOUR_S

    @property
    def _single_picture(self) -> bool:
        return self._series.final and len(self.locator.poses) == 1

    def _track_flags(self) -> dict[DishFlag, bool]:
        track, seeds = self._track, self._track.seed_tracker
        captures = [self._series.captures[dish_frame.frame] for dish_frame in track.frames]
        # Within one boot the hours between frames are right, even if the date is not.
        one_boot = captures[0].frame.stamp.boot_id == captures[-1].frame.stamp.boot_id
        needs_date = self._confirmed or not one_boot
        return {
            **dict.fromkeys(track.doubts, True),
            DishFlag.TIME_ZERO_ASSUMED: not self._confirmed,
            DishFlag.LOADED_LATE: self._loaded_late,
            DishFlag.SETTLING: not seeds.settled and not self._single_picture,
            DishFlag.EXTRA_SEEDS: seeds.settled and bool(seeds.lasting_tentative),
            DishFlag.SEEDS_TOO_SMALL: track.too_small,
            DishFlag.DISTURBED: any(dish_frame.disturbed for dish_frame in track.frames),
            DishFlag.MOVED: track.cell != track.name,
            DishFlag.RENAMED: self._designed and track.frames[0].cell != track.name,
            DishFlag.RESOWN: track.cell in self._series.resown_cells
            and bool(track.frames[-1].flaw),
            DishFlag.CLOCK_UNSURE: needs_date and not all(capture.sure for capture in captures),
        }


def _photo_doubts(seeds: list[SeedResult]) -> dict[DishFlag, bool]:
    wrong_share = sum(1 - seed.chance_right for seed in seeds) / max(len(seeds), 1)
    return {
        DishFlag.DOUBTFUL: _DOUBTFUL_SHARE < wrong_share <= _BEYOND_MODEL_SHARE,
        DishFlag.BEYOND_MODEL: wrong_share > _BEYOND_MODEL_SHARE,
    }


def _too_many(germinated_at_first: int, seeds: int) -> bool:
    """Whether so many seeds have germinated in the first picture that it must have been late."""
    least = max(_LATE_START_SHARE * seeds, min(_LATE_START_SEEDS, seeds), 1)
    return germinated_at_first >= least
