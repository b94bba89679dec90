"""Alerts about what the pictures show. None opens for one passing frame, or for a planned night."""

from datetime import datetime

from sproutwatch.daemon.context import Context
from sproutwatch.pipeline.results import FLAWS, DishResult, Results
from sproutwatch.store.frames import Frame
from sproutwatch.store.looks import read_looks
from sproutwatch.times import find_zone
from sproutwatch.vision.quality import own_flaw
from sproutwatch.vision.sightings import Look

_LASTING_FRAMES = 2
_DISTURBED_FRAMES = 4
_PICTURE_FLAWS = ("dark", "washed_out", "blurred", "fogged", "obscured")


def shows_a_good_dish(look: Look) -> bool:
    return any(not own_flaw(sighting.quality) for sighting in look.sightings)


def bench_alerts(context: Context, frame: Frame, results: Results | None) -> dict[str, str]:
    """By kind. `results` is None between experiments, when an empty or dark bench is no fault."""
    looks = [s.look for s in read_looks(context.store, 1, frame.id - _LASTING_FRAMES + 1, frame.id)]
    alerts = _seed_alerts(results, looks) if results else {}
    if len(looks) < _LASTING_FRAMES or is_night(context, frame):
        return alerts
    if not any(map(shows_a_good_dish, looks)):
        cause = _why_unusable(looks[-1])
        if results or (looks[-1].problem and "dark" not in cause):
            alerts["no_good_frame"] = f"The pictures cannot be used: {cause}"
    elif results:
        alerts |= _dish_alerts(results.dishes)
    return alerts


def _why_unusable(look: Look) -> str:
    flaws = {FLAWS[flaw] for sighting in look.sightings if (flaw := own_flaw(sighting.quality))}
    return look.problem or " and ".join(sorted(flaws)) or "no dish is in view"


def is_night(context: Context, frame: Frame) -> bool:
    """With a lamp, the night is no reason for a dark picture."""
    capture = context.config.capture
    if capture.night is None or capture.lamp_gpio is not None:
        return False
    now = datetime.fromtimestamp(frame.stamp.wall_s, find_zone(context.config.timezone)).time()
    start, end = capture.night
    return start <= now <= end if start <= end else now >= start or now <= end


def _dish_alerts(dishes: list[DishResult]) -> dict[str, str]:
    def lasting(dish: DishResult, flaws: tuple[str, ...]) -> bool:
        recent = dish.visits[-_LASTING_FRAMES:]
        return len(recent) == _LASTING_FRAMES and all(visit.flaw in flaws for visit in recent)

    flawed = [
        f"{d.name} ({FLAWS[d.visits[-1].flaw or '']})" for d in dishes if lasting(d, _PICTURE_FLAWS)
    ]
    missing = [dish.name for dish in dishes if lasting(dish, ("absent",))]
    return _alert("dish_unclear", "These dishes give no evidence: {}", flawed) | _alert(
        "dish_missing", "These dishes are not in the picture: {}", missing
    )


def _seed_alerts(results: Results, looks: list[Look]) -> dict[str, str]:
    dishes, first_capture = results.dishes, min(results.resown.values(), default=0)
    disturbed = [d.name for d in dishes if any(v.disturbed for v in d.visits[-_DISTURBED_FRAMES:])]
    small = [
        d.name for d in dishes if "seeds_too_small" in d.flags and len(d.visits) >= _LASTING_FRAMES
    ]
    bare = [{s.cell for s in look.sightings if not len(s.seeds)} for look in looks]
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
