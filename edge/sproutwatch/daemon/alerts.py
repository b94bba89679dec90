"""Alerts about what the pictures show. None opens for one passing frame, or for a planned night."""

from datetime import datetime

from sproutwatch.daemon.context import Context
from sproutwatch.flags import Flaw
from sproutwatch.results.model import FLAWS, DishResult, Results
from sproutwatch.store.detections import read_detections
from sproutwatch.store.frames import Frame
from sproutwatch.util.times import find_zone
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.quality import own_flaw

_LASTING_FRAMES = 2
_DISTURBED_FRAMES = 4
_PICTURE_FLAWS = (Flaw.DARK, Flaw.WASHED_OUT, Flaw.BLURRED, Flaw.FOGGED, Flaw.OBSCURED)


def shows_a_good_dish(detections: FrameDetections) -> bool:
    return any(not own_flaw(detected.quality) for detected in detections.dishes)


def bench_alerts(context: Context, frame: Frame, results: Results | None) -> dict[str, str]:
    """By kind. `results` is None between experiments, when an empty or dark bench is no fault."""
    recent = [
        s.detections
        for s in read_detections(context.store, 1, frame.id - _LASTING_FRAMES + 1, frame.id)
    ]
    alerts = _seed_alerts(results, recent) if results else {}
    if len(recent) < _LASTING_FRAMES or is_night(context, frame):
        return alerts
    if not any(map(shows_a_good_dish, recent)):
        cause = _why_unusable(recent[-1])
        if results or (recent[-1].problem and "dark" not in cause):
            alerts["no_good_frame"] = f"The pictures cannot be used: {cause}"
    elif results:
        alerts |= _dish_alerts(results.dishes)
    return alerts


def _why_unusable(detections: FrameDetections) -> str:
    flaws = {FLAWS[flaw] for detected in detections.dishes if (flaw := own_flaw(detected.quality))}
    return detections.problem or " and ".join(sorted(flaws)) or "no dish is in view"


def is_night(context: Context, frame: Frame) -> bool:
    """With a lamp, the night is no reason for a dark picture."""
    capture = context.config.capture
    if capture.night is None or capture.lamp_gpio is not None:
        return False
    now = datetime.fromtimestamp(frame.stamp.wall_s, find_zone(context.config.timezone)).time()
    start, end = capture.night
    return start <= now <= end if start <= end else now >= start or now <= end


def _dish_alerts(dishes: list[DishResult]) -> dict[str, str]:
    def lasting(dish: DishResult, flaws: tuple[Flaw, ...]) -> bool:
        recent = dish.frames[-_LASTING_FRAMES:]
        return len(recent) == _LASTING_FRAMES and all(
            dish_frame.flaw in flaws for dish_frame in recent
        )

    flawed = [
        f"{d.name} ({FLAWS[d.frames[-1].flaw or '']})" for d in dishes if lasting(d, _PICTURE_FLAWS)
    ]
    missing = [dish.name for dish in dishes if lasting(dish, (Flaw.ABSENT,))]
    return _alert("dish_unclear", "These dishes give no evidence: {}", flawed) | _alert(
        "dish_missing", "These dishes are not in the picture: {}", missing
    )


def _seed_alerts(results: Results, recent: list[FrameDetections]) -> dict[str, str]:
    dishes, first_capture = results.dishes, min(results.resown.values(), default=0)
    disturbed = [d.name for d in dishes if any(v.disturbed for v in d.frames[-_DISTURBED_FRAMES:])]
    small = [
        d.name for d in dishes if "seeds_too_small" in d.flags and len(d.frames) >= _LASTING_FRAMES
    ]
    bare = [{s.cell for s in detections.dishes if not len(s.seeds)} for detections in recent]
    seedless = [
        cell for cell in results.seedless if sum(cell in cells for cells in bare) >= _LASTING_FRAMES
    ]
    offer = f"sproutwatch experiment start --from-capture {first_capture}"
    return (
        _alert(
            "dish_disturbed",
            "These dishes were turned or moved, and are still followed: {}",
            disturbed,
        )
        | _alert(
            "seeds_too_small",
            "The seeds are too small to judge in {}; move the camera closer",
            small,
        )
        | _alert("no_seeds", "No seeds are seen in {}: empty, or the seeds are too small", seedless)
        | _alert(
            "resown",
            f"New seeds in {{}} are not counted. To follow them: {offer}",
            list(results.resown),
        )
    )


def _alert(kind: str, message: str, dishes: list[str]) -> dict[str, str]:
    return {kind: message.format(", ".join(dishes))} if dishes else {}
