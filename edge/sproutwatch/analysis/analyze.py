"""Analysing a recorded time-lapse into the same kind of store as a rig's."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from sproutwatch.analysis.inference import detect_file, on_all_cores
from sproutwatch.analysis.recordings.reader import Recording
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment, Layout
from sproutwatch.experiments.lifecycle import check_sown_at, new_experiment_id
from sproutwatch.flags import Flaw
from sproutwatch.results.model import Results
from sproutwatch.store import experiments
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.detections import add_detections
from sproutwatch.store.frames import Frame, add_frame, checksum, list_frames
from sproutwatch.util.times import Stamp
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model


def analyze_recording(
    recording: Recording,
    out: Path,
    model: Model,
    layout: Layout,
    interval_s: float | None = None,
    sown_at_s: float | None = None,
    name: str = "",
    on_frame: Callable[[], None] = lambda: None,
) -> Store:
    """The store points at the pictures where they lie.

    Analysing into the same folder again keeps the design and corrections that it holds.
    """
    paths = [shot.path.resolve() for shot in recording.shots]
    check_sown_at(sown_at_s, recording.shots[0].at_s, recording.shots[-1].at_s)
    if (out / DATABASE_NAME).exists():
        _check_reusable(
            Store(out), {str(p): s.at_s for p, s in zip(paths, recording.shots, strict=True)}
        )

    def analyze(index: int) -> tuple[Frame, FrameDetections]:
        shot, content = recording.shots[index], paths[index].read_bytes()
        stamp = Stamp(shot.at_s, shot.at_s, "", synced=True)
        frame = Frame(
            index + 1, str(paths[index]), checksum(content), len(content), stamp, series=shot.series
        )
        detections = detect_file(content, shot.path.name, model, layout)
        on_frame()
        return frame, detections

    analysed = list(on_all_cores(analyze, range(len(paths))))
    _check_usable([detections for _, detections in analysed])
    store = Store(out, create=True)
    with store.transaction():
        experiment_id = _clear(store, [frame for frame, _ in analysed])
        for frame, detections in analysed:
            add_frame(store, frame)
            add_detections(store, 1, frame.id, model.id, layout.size_mm, detections)
        store.set_setting("recording", True)
        store.set_setting("dated", recording.dated)
        store.set_setting("layout", vars(layout))
        changes = {"interval_s": interval_s or recording.usual_interval_s(), "name": name, "run": 1}
        if sown_at_s is not None or _sowing_is_from_option(store):
            changes["sown_at_s"] = sown_at_s
        store.set_setting("sown_at_option_s", sown_at_s)
        experiments.update_experiment(store, experiment_id, last_frame=len(paths), **changes)
    return store


def _sowing_is_from_option(store: Store) -> bool:
    """An option holds for one analysis. A sowing time from the design is kept with the design."""
    experiment = experiments.latest_experiment(store)
    return not experiment or experiment.sown_at_s == store.setting("sown_at_option_s")


def _check_reusable(store: Store, times_s: dict[str, float]) -> None:
    earlier = list_frames(store)
    if earlier and not store.setting("recording"):
        raise SproutwatchError(f"{store.folder} holds a rig's own data; choose another --out")
    edited = store.value("SELECT 1 FROM corrections UNION SELECT 1 FROM designs")
    if edited and not times_s.keys() >= {frame.path for frame in earlier}:
        raise SproutwatchError(
            f"{store.folder} holds a design or corrections for other pictures; choose another --out"
        )
    designed = store.value("SELECT 1 FROM designs WHERE sown_at_s IS NOT NULL")
    retimed = any(times_s.get(f.path, f.stamp.wall_s) != f.stamp.wall_s for f in earlier[:1])
    if retimed and (designed or not _sowing_is_from_option(store)):
        raise SproutwatchError(
            f"{store.folder} holds sowing times for pictures timed otherwise; choose another --out"
        )


def check_one_bench(results: Results) -> None:
    """Dishes photographed in turn would pass for one dish that is often out of sight."""
    for dish in results.dishes:
        other = [dish_frame.flaw in (Flaw.UNRECOGNISED, Flaw.LOADING) for dish_frame in dish.frames]
        returns = sum(before and not now for before, now in pairwise(other))
        if returns >= 2 and sum(other) >= 0.4 * len(other):
            raise SproutwatchError(
                f"the pictures of {dish.name} seem to show several dishes in turn; "
                "put each dish's pictures in a folder of its own"
            )


def _check_usable(recent: list[FrameDetections]) -> None:
    if any(len(detected.seeds) for detections in recent for detected in detections.dishes):
        return
    if any(detections.dishes for detections in recent):
        raise SproutwatchError(
            "no seeds were found in the dishes; they may be too small for the model, "
            "which needs them to be at least 1/60 of the dish across"
        )
    [(problem, _)] = Counter(detections.problem for detections in recent).most_common(1)
    raise SproutwatchError(
        f"no picture could be used: {problem}"
        if problem
        else "no dish was found in any picture; for square plates or a plain tray, give --shape"
    )


def _clear(store: Store, frames: list[Frame]) -> str:
    """Make room for `frames`, renumbering those that corrections name. Returns the experiment."""
    new_ids = {frame.path: frame.id for frame in frames}
    named = "SELECT corrections.id, path FROM corrections JOIN frames ON frames.id = frame"
    for correction_id, path in store.rows(named):
        store.execute("UPDATE corrections SET frame = ? WHERE id = ?", new_ids[path], correction_id)
    if not new_ids.keys() >= {frame.path for frame in list_frames(store)}:
        store.execute("DELETE FROM experiments")
    for table in ("frames", "looks", "sightings", "sizes"):
        store.execute(f"DELETE FROM {table}")
    if earlier := experiments.latest_experiment(store):
        return earlier.id
    experiment = Experiment(new_experiment_id(frames[0].stamp.wall_s), first_frame=1, interval_s=0)
    experiments.add_experiment(store, experiment)
    return experiment.id
