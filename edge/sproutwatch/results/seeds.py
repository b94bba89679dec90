"""Each seed's onset interval: the model's call, then what people have said, then its hours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sproutwatch.experiment import Correction, Verdict
from sproutwatch.flags import SeedFlag
from sproutwatch.germination.growth import Growth
from sproutwatch.germination.onsets import Onset, find_onset, onset_at
from sproutwatch.results.corrections import standing_call
from sproutwatch.results.grid import Grid
from sproutwatch.results.model import ReviewState, SeedResult
from sproutwatch.results.vigour import SeedMeasurer
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.vision.card import ModelCard
from sproutwatch.vision.detections import chances

# Frames, since the detector's misses come by the picture: one or two say nothing of a seed.
_LOST_AFTER_FRAMES = 3


@dataclass(frozen=True)
class DishEvidence:
    """What the seeds of one dish share: the `frames` that gave evidence on it, and their `hours`.

    Pictures over `gap_h` apart leave a gap. Without a `baseline`, seeds may have germinated before
    the first. A seed that was overruled is reviewed again after `recheck_h` of new pictures.
    """

    dish_id: str
    frames: np.ndarray
    hours: np.ndarray
    gap_h: float
    grid: Grid
    measurer: SeedMeasurer
    card: ModelCard | None
    baseline: bool
    photo: bool
    final: bool
    recheck_h: float

    def hours_of(self, frames: np.ndarray) -> np.ndarray:
        return self.hours[np.searchsorted(self.frames, frames)]

    def has_lost(self, last_seen_frame: int) -> bool:
        return (self.frames > last_seen_frame).sum() >= _LOST_AFTER_FRAMES


class ModelCall(NamedTuple):
    """The model's call, by the experiment's criterion, and the frames that bear on it."""

    onset: Onset | None
    frame: int | None
    informative_frames: np.ndarray
    growth: Growth | None


def model_call(seen: Observations, dish: DishEvidence) -> ModelCall:
    if not len(seen.frames):
        return ModelCall(None, None, seen.frames, None)
    if dish.photo:
        return _photo_call(seen)
    hours = dish.hours_of(seen.frames)
    onset = find_onset(seen.evidence(hours, dish.baseline), dish.card.onsets if dish.card else None)
    growth = dish.measurer.growth(seen, hours, _frame_of(onset, seen))
    frames = seen.frames
    if dish.measurer.by_length and growth:
        onset = onset_at(growth.reached, len(frames), onset.confidence)
        # While a root that may be short cannot be measured, its pictures say nothing.
        frames = frames[growth.informative] if growth.informative.any() else frames[:1]
    elif onset.index is not None:
        # Nor do pictures that were too poor to show the first of the radicle.
        frames = np.delete(frames, np.s_[onset.index - onset.doubted : onset.index])
    return ModelCall(onset, _frame_of(onset, seen), frames, growth)


def _photo_call(seen: Observations) -> ModelCall:
    """One photo has neither a before nor a scale, so the model's answer stands as it is."""
    germinated = seen.logits[0] >= 0
    # A poor picture can still show a root, but says less of there being none.
    sureness = np.abs(seen.logits) * (1 if germinated else seen.clarity)
    onset = Onset(0 if germinated else None, float((seen.scores * chances(sureness))[0]), False)
    return ModelCall(onset, _frame_of(onset, seen), seen.frames, None)


def derive_seed(
    number: int,
    place: complex,
    seen: Observations,
    model: ModelCall,
    corrections: list[Correction],
    dish: DishEvidence,
) -> SeedResult:
    call = standing_call(corrections, model.frame)
    review_flag = call and _review_flag(call, model)
    overruled = review_flag in (SeedFlag.CORRECTED, SeedFlag.ADDED)
    # A person has looked at the frames, those in which the model missed the seed too.
    frames = dish.frames if overruled else model.informative_frames
    onset_frame = call.onset_frame if call else model.frame
    before_frame, onset_frame = _interval(frames, onset_frame)
    before_h, germinated_h = (_hour(frame, dish) for frame in (before_frame, onset_frame))

    raised = {
        SeedFlag.NO_LENGTH: dish.measurer.by_length and model.onset and not model.growth,
        review_flag or SeedFlag.PROVISIONAL: review_flag or _is_provisional(model, seen, dish),
        SeedFlag.LEFT_CENSORED: before_h is None and not dish.photo,
        SeedFlag.WIDE_INTERVAL: _width_h(before_h, germinated_h) > dish.gap_h,
        SeedFlag.LOST: onset_frame is None and dish.has_lost(frames[-1]),
    }
    seen_h, growth = dish.hours_of(seen.frames), model.growth
    if onset_frame != model.frame and not (dish.measurer.by_length or dish.photo):
        growth = dish.measurer.growth(seen, seen_h, onset_frame)
    vigour, lengths_mm = dish.measurer.vigour(seen, seen_h, growth)

    reasons = [one.reason or "excluded" for one in corrections if one.kind is Verdict.EXCLUDE]
    rejected = bool(corrections) and corrections[-1].kind is Verdict.NOT_A_SEED
    left_out = bool(reasons) or rejected
    return SeedResult(
        **dict(vigour),
        number=number,
        id=f"{dish.dish_id}-{place.real:.0f}-{place.imag:.0f}",
        x=round(place.real, 1),
        y=round(place.imag, 1),
        last_ungerminated_h=before_h,
        germinated_h=germinated_h,
        counted_h=None if left_out else dish.grid.counted_h(germinated_h),
        confidence=round(model.onset.confidence, 3) if model.onset else None,
        flags=tuple(flag for flag, is_raised in raised.items() if is_raised),
        excluded=reasons[-1] if reasons else "",
        onset_frame=onset_frame,
        model_onset_frame=model.frame,
        observations=seen,
        radicle_lengths_mm=lengths_mm,
        corrections=corrections,
        review_state=ReviewState.DONE if left_out else _review_state(call, overruled, dish),
        rejected=rejected,
    )


def _frame_of(onset: Onset, seen: Observations) -> int | None:
    return None if onset.index is None else int(seen.frames[onset.index])


def _review_flag(call: Correction, model: ModelCall) -> SeedFlag:
    if model.onset is None:
        return SeedFlag.ADDED
    agreed = call.kind in (Verdict.ACCEPT, Verdict.NEVER) and call.onset_frame == model.frame
    return SeedFlag.ACCEPTED if agreed else SeedFlag.CORRECTED


def _interval(frames: np.ndarray, onset_frame: int | None) -> tuple[int | None, int | None]:
    """The last of `frames` that shows no radicle, and the first that shows one."""
    index = len(frames) if onset_frame is None else int(np.searchsorted(frames, onset_frame))
    before = int(frames[index - 1]) if index else None
    return before, int(frames[index]) if index < len(frames) else None


def _hour(frame: int | None, dish: DishEvidence) -> float | None:
    return None if frame is None else float(dish.hours_of(np.asarray(frame)))


def _width_h(before_h: float | None, germinated_h: float | None) -> float:
    return 0 if before_h is None or germinated_h is None else germinated_h - before_h


def _is_provisional(model: ModelCall, seen: Observations, dish: DishEvidence) -> bool:
    """A call is not provisional if its seedling was picked out, or the photo is the only one."""
    if model.onset is None or (dish.final and len(dish.frames) == 1):
        return False
    return model.onset.provisional and not dish.has_lost(seen.frames[-1])


def _review_state(call: Correction | None, overruled: bool, dish: DishEvidence) -> ReviewState:
    if call is None:
        return ReviewState.OPEN
    if overruled and call.onset_frame is None and call.seen_through_frame:
        seen_h = dish.hours[dish.frames <= call.seen_through_frame].max(initial=dish.hours[0])
        if dish.hours[-1] - seen_h > dish.recheck_h:
            return ReviewState.RECHECK
    return ReviewState.DONE
