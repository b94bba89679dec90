"""Alerts about what the pictures show. None opens for one passing frame, or for a planned night."""

from datetime import datetime

from sproutwatch.daemon.context import Context
from sproutwatch.flags import AlertKind, DishFlag, Flaw
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.alerts import Alerts
from sproutwatch.store.detections import read_detections
from sproutwatch.store.frames import Frame
from sproutwatch.util.times import HOUR_S, find_zone
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.quality import own_flaw

# In frames, since one picture can be spoilt by a passing hand at any interval.
_LASTING_FRAMES = 2
# Long enough for someone who watches the alerts to notice.
_DISTURBED_H = 2
_PICTURE_FLAWS = (Flaw.DARK, Flaw.WASHED_OUT, Flaw.BLURRED, Flaw.FOGGED, Flaw.OBSCURED)


def shows_a_good_dish(detections: FrameDetections) -> bool:
    return any(not own_flaw(detected.quality) for detected in detections.dishes)


def bench_alerts(context: Context, frame: Frame, results: Results | None) -> Alerts:
    """The alerts after a frame. Between experiments an empty or dark bench is no fault."""
    stored = read_detections(context.store, 1, frame.id - _LASTING_FRAMES + 1, frame.id)
    recent = [one.detections for one in stored]
    alerts = _seed_alerts(results, recent) if results else {}
    if len(recent) < _LASTING_FRAMES or is_night(context, frame):
        return alerts
    if not any(map(shows_a_good_dish, recent)):
        cause = _why_unusable(recent[-1])
        if results or (recent[-1].problem and "dark" not in cause):
            alerts[AlertKind.NO_GOOD_FRAME] = f"The pictures cannot be used: {cause}"
    elif results:
        alerts |= _dish_alerts(results.dishes)
    return alerts


def _why_unusable(detections: FrameDetections) -> str:
    flaws = {flaw.text for detected in detections.dishes if (flaw := own_flaw(detected.quality))}
    return detections.problem or " and ".join(sorted(flaws)) or "no dish is in view"


def is_night(context: Context, frame: Frame) -> bool:
    """Whether a frame fell in the planned night. With a lamp there is none."""
    capture = context.config.capture
    if capture.night is None or capture.lamp_gpio is not None:
        return False
    now = datetime.fromtimestamp(frame.stamp.wall_s, find_zone(context.config.timezone)).time()
    start, end = capture.night
    return start <= now <= end if start <= end else now >= start or now <= end


def _dish_alerts(dishes: list[DishResult]) -> Alerts:
    unclear, missing = [], []
    for dish in dishes:
        flaws = [one.flaw for one in dish.frames[-_LASTING_FRAMES:] if one.flaw]
        if flaws.count(Flaw.ABSENT) == _LASTING_FRAMES:
            missing.append(dish.name)
        elif sum(flaw in _PICTURE_FLAWS for flaw in flaws) == _LASTING_FRAMES:
            unclear.append(f"{dish.name} ({flaws[-1].text})")
    alerts = _alert(AlertKind.DISH_UNCLEAR, "These dishes give no evidence: {}", unclear)
    alerts |= _alert(AlertKind.DISH_MISSING, "These dishes are not in the picture: {}", missing)
    return alerts


def _seed_alerts(results: Results, recent: list[FrameDetections]) -> Alerts:
    since_s = max(capture.at_s for capture in results.captures.values()) - _DISTURBED_H * HOUR_S
    disturbed, small = [], []
    for dish in results.dishes:
        if any(one.disturbed and results.captures[one.frame].at_s > since_s for one in dish.frames):
            disturbed.append(dish.name)
        if DishFlag.SEEDS_TOO_SMALL in dish.flags and len(dish.frames) >= _LASTING_FRAMES:
            small.append(dish.name)
    bare = [one.cell for detections in recent for one in detections.dishes if not len(one.seeds)]
    seedless = [cell for cell in results.seedless if bare.count(cell) >= _LASTING_FRAMES]
    first_resown = min(results.resown.values(), default=0)

    text = "These dishes were turned or moved, and are still followed: {}"
    alerts = _alert(AlertKind.DISH_DISTURBED, text, disturbed)
    text = "The seeds are too small to judge in {}; move the camera closer"
    alerts |= _alert(AlertKind.SEEDS_TOO_SMALL, text, small)
    text = "No seeds are seen in {}: empty, or the seeds are too small"
    alerts |= _alert(AlertKind.NO_SEEDS, text, seedless)
    text = "New seeds in {} are not counted. To follow them: sproutwatch experiment start"
    text += f" --from-capture {first_resown}"
    return alerts | _alert(AlertKind.RESOWN, text, list(results.resown))


def _alert(kind: AlertKind, message: str, dishes: list[str]) -> Alerts:
    return {kind: message.format(", ".join(dishes))} if dishes else {}
