"""Each seed's onset interval, from its track and from what people have said about it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sproutwatch.experiment import Correction
from sproutwatch.germination.onsets import Onset, find_onset, onset_at
from sproutwatch.results.corrections import effective_corrections
from sproutwatch.results.model import SeedResult
from sproutwatch.results.vigour import SeedMeasurer
from sproutwatch.tracking.seed_track import Observations, SeedTrack

_LOST_AFTER_FRAMES = 3


@dataclass(frozen=True)
class DishTimes:
    """The frames that gave evidence on a dish, and their hours. Over `gap_h` apart is a gap."""

    frames: np.ndarray
    hours: np.ndarray
    gap_h: float

    def hours_of(self, frames: np.ndarray) -> np.ndarray:
        return self.hours[np.searchsorted(self.frames, frames)]


def derive_seeds(
    tracks: list[SeedTrack],
    first_place: Callable[[SeedTrack], complex],
    times: DishTimes,
    corrections: list[Correction],
    within_px: float,
    measurer: SeedMeasurer,
) -> tuple[list[SeedResult], list[Correction]]:
    """The seeds, numbered from the top with added ones last, and the corrections that fit none."""
    found = sorted(((first_place(t), t) for t in tracks), key=lambda p: (p[0].imag, p[0].real))
    places = [place for place, _ in found]
    observations = [track.observations() for _, track in found]
    said: list[list[Correction]] = [[] for _ in found]
    unmatched = []
    for correction in corrections:
        place = complex(correction.x, correction.y)
        distances_px = np.abs(np.array(places) - place)
        if distances_px.min(initial=np.inf) <= within_px:
            said[int(distances_px.argmin())].append(correction)
        elif correction.kind == "add":
            places.append(place)
            observations.append(SeedTrack(place, 0).observations())
            said.append([correction])
        else:
            unmatched.append(correction)
    rows = enumerate(zip(places, observations, said, strict=True), 1)
    return [_seed(number, *row, times, measurer) for number, row in rows], unmatched


def _seed(
    number: int,
    place: complex,
    seen: Observations,
    said: list[Correction],
    times: DishTimes,
    measurer: SeedMeasurer,
) -> SeedResult:
    frames, flags = seen.frames, []
    seen_h = times.hours_of(frames)
    gone = (times.frames > frames.max(initial=0)).sum() >= _LOST_AFTER_FRAMES
    onset = find_onset(seen_h, seen.logits, seen.unclear) if len(frames) else None
    model_frame = _frame_of(onset, seen)
    growth = measurer.growth(seen, seen_h, model_frame)
    if measurer.by_length and onset and growth:
        onset = onset_at(growth.reached, len(frames), onset.confidence)
        model_frame = _frame_of(onset, seen)
        # While a root that may be short cannot be measured, its pictures say nothing.
        frames = frames[growth.informative] if growth.informative.any() else frames[:1]
    elif measurer.by_length and onset:
        flags.append("no_length")
    onset_frame, said = (
        model_frame,
        effective_corrections(said, model_frame, tracked=onset is not None),
    )
    if calls := [correction for correction in said if correction.kind in ("onset", "never", "add")]:
        # A person has looked at the frames, those in which the model missed the seed too.
        frames, onset_frame = times.frames, calls[-1].frame
        flags.append("corrected" if onset else "added")
    elif any(correction.kind == "accept" for correction in said):
        flags.append("accepted")
    elif onset and onset.provisional and not gone:  # a seedling that was picked out
        flags.append("provisional")
    if onset_frame != model_frame and not measurer.by_length:
        growth = measurer.growth(seen, seen_h, onset_frame)
    hours = times.hours_of(frames).tolist()
    index = len(frames) if onset_frame is None else int(np.searchsorted(frames, onset_frame))
    before_h, germinated_h = (
        hours[index - 1] if index else None,
        hours[index] if index < len(hours) else None,
    )
    if before_h is None:
        flags.append("left_censored")
    elif germinated_h is not None and germinated_h - before_h > times.gap_h:
        flags.append("wide_interval")
    elif germinated_h is None and (times.frames > frames[-1]).sum() >= _LOST_AFTER_FRAMES:
        flags.append("lost")
    reasons = [c.reason or "excluded" for c in said if c.kind == "exclude"]
    return SeedResult(
        number=number,
        x=round(place.real, 1),
        y=round(place.imag, 1),
        last_ungerminated_h=before_h,
        germinated_h=germinated_h,
        onset_frame=None if germinated_h is None else int(frames[index]),
        model_onset_frame=model_frame,
        confidence=round(onset.confidence, 3) if onset else None,
        flags=tuple(flags),
        excluded=reasons[-1] if reasons else "",
        observations=seen,
        vigour=measurer.vigour(seen, seen_h, growth),
    )


def _frame_of(onset: Onset | None, seen: Observations) -> int | None:
    return None if onset is None or onset.index is None else int(seen.frames[onset.index])
