"""Analysing a recorded time-lapse into the same kind of store as a rig's."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from sproutwatch.analysis.inference import detect_file, on_all_cores
from sproutwatch.analysis.recordings.reader import Recording, Shot
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment, Layout
from sproutwatch.experiments.criterion import check_set_length, set_criterion
from sproutwatch.experiments.design import apply_design
from sproutwatch.experiments.design_sheet import Design
from sproutwatch.experiments.lifecycle import check_sown_at, new_experiment_id
from sproutwatch.flags import Flaw
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.results.builder import load_results
from sproutwatch.results.grid import Grid
from sproutwatch.results.model import Results
from sproutwatch.results.schedule import check_schedule
from sproutwatch.store import experiments
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.detections import StoredDetections, add_detections
from sproutwatch.store.edits import list_edits, replace_frames
from sproutwatch.store.frames import Frame, checksum, list_frames
from sproutwatch.store.state import Folder
from sproutwatch.util.times import HOUR_S, Stamp
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model

# A dish that keeps coming back, and shows other seeds for this share of the time, is several.
_IN_TURN_RETURNS, _IN_TURN_SHARE = 2, 0.4


@dataclass(frozen=True)
class AnalysisOptions:
    """What a person states about a recording. What is None stays as the folder has it.

    The sowing time is the exception: it holds for this analysis only.
    """

    interval_s: float | None = None
    sown_at_s: float | None = None
    name: str = ""
    design: Design | None = None
    radicle_mm: float | None = None
    by_length: bool | None = None
    schedule: CountSchedule = field(default_factory=CountSchedule)


def analyze_recording(
    recording: Recording,
    out: Path,
    model: Model,
    layout: Layout,
    options: AnalysisOptions | None = None,
    on_frame: Callable[[], None] = lambda: None,
) -> Store:
    """Analyse a recording into the folder `out`, which points at the pictures where they lie."""
    options = options or AnalysisOptions()
    shots = [shot._replace(path=shot.path.resolve()) for shot in recording.shots]
    options = replace(options, interval_s=options.interval_s or recording.usual_interval_s())
    _check_options(shots, options)
    if (out / DATABASE_NAME).exists():
        with closing(Store(out)) as earlier:
            check_reusable(earlier, {str(shot.path): shot.at_s for shot in shots})

    def analyze(index: int) -> tuple[Frame, FrameDetections]:
        path, at_s, series = shots[index]
        content, stamp = path.read_bytes(), Stamp(at_s, at_s, "", synced=True)
        frame = Frame(index + 1, str(path), checksum(content), len(content), stamp)
        detections = detect_file(content, path.name, model, layout)
        on_frame()
        return replace(frame, series=series, layout=layout), detections

    analysed = list(on_all_cores(analyze, range(len(shots))))
    _check_usable([detections for _, detections in analysed])
    store = Store(out, create=True)
    with store.transaction():  # whatever is refused leaves the folder as it was
        stored = [StoredDetections(f.id, found, model.id, model.card) for f, found in analysed]
        store_recording(store, [frame for frame, _ in analysed], stored, recording.dated, options)
        results = load_results(store, experiments.find_experiment(store))
        _check_one_bench(results)
        for dish in results.dishes:
            check_schedule(options.schedule, dish.grid)
        if options.design:
            apply_design(store, results, options.design, time.time())
    return store


def store_recording(
    store: Store,
    frames: list[Frame],
    detections: list[StoredDetections],
    dated: bool,
    options: AnalysisOptions,
) -> None:
    """Make these frames, numbered from 1, the store's experiment, and their analysis its run 1.

    Its name, design, corrections, audit and other runs are kept; call `check_reusable` first.
    """
    with store.transaction():
        keeps_sowing = options.sown_at_s is None and not _sowing_is_from_option(store)
        replace_frames(store, frames)
        for stored in detections:
            add_detections(store, 1, stored)
        if (experiment := experiments.latest_experiment(store)) is None:
            experiment = Experiment(new_experiment_id(frames[0].stamp.wall_s), 1, interval_s=0)
            experiments.add_experiment(store, experiment)
        experiments.update_experiment(
            store,
            experiment.id,
            name=experiment.name or options.name,
            interval_s=options.interval_s or HOUR_S,
            sown_at_s=experiment.sown_at_s if keeps_sowing else options.sown_at_s,
            last_frame=len(frames),
            run=1,
        )
        set_criterion(store, experiment, options.radicle_mm, options.by_length)
        Folder.update(
            store,
            recording=True,
            dated=dated,
            schedule=options.schedule,
            sown_at_option_s=options.sown_at_s,
        )


def _check_options(shots: list[Shot], options: AnalysisOptions) -> None:
    """Refuse at once what would otherwise be refused after the whole analysis."""
    check_sown_at(options.sown_at_s, shots[0].at_s, shots[-1].at_s)
    if options.radicle_mm is not None:
        check_set_length(options.radicle_mm)
    instants_s = np.array([shot.at_s for shot in shots if shot.series == shots[0].series])
    grid = Grid.following((instants_s - instants_s[0]) / HOUR_S, (options.interval_s or 0) / HOUR_S)
    check_schedule(options.schedule, grid)


def _sowing_is_from_option(store: Store) -> bool:
    """An option holds for one analysis. A sowing time from the design is kept with the design."""
    experiment = experiments.latest_experiment(store)
    return not experiment or experiment.sown_at_s == Folder.read(store).sown_at_option_s


def check_reusable(store: Store, times_s: dict[str, float]) -> None:
    """Refuse a folder whose data would be lost to the pictures of these paths and times."""
    earlier = list_frames(store)
    if earlier and not Folder.read(store).recording:
        raise SproutwatchError(f"{store.folder} holds a rig's own data; choose another --out")
    kinds = sorted({kind for kind, _ in list_edits(store)})
    if kinds and not times_s.keys() >= {frame.path for frame in earlier}:
        raise SproutwatchError(
            f"{store.folder} holds {', '.join(kinds)} for other pictures; choose another --out"
        )
    experiment = experiments.latest_experiment(store)
    designs = experiments.read_designs(store, experiment.id).values() if experiment else []
    designed = any(design.sown_at_s is not None for design in designs)
    retimed = any(times_s.get(f.path, f.stamp.wall_s) != f.stamp.wall_s for f in earlier[:1])
    if retimed and (designed or not _sowing_is_from_option(store)):
        raise SproutwatchError(
            f"{store.folder} holds sowing times for pictures timed otherwise; choose another --out"
        )


def _check_one_bench(results: Results) -> None:
    """Refuse dishes photographed in turn, which would pass for one that is often out of sight."""
    for dish in results.dishes:
        other = [dish_frame.flaw in (Flaw.UNRECOGNISED, Flaw.LOADING) for dish_frame in dish.frames]
        returns = sum(before and not now for before, now in pairwise(other))
        if returns >= _IN_TURN_RETURNS and sum(other) >= _IN_TURN_SHARE * len(other):
            raise SproutwatchError(
                f"the pictures of {dish.name} seem to show several dishes in turn; "
                "put each dish's pictures in a folder of its own"
            )


def _check_usable(frames: list[FrameDetections]) -> None:
    if any(len(detected.seeds) for detections in frames for detected in detections.dishes):
        return
    if any(detections.dishes for detections in frames):
        raise SproutwatchError(
            "no seeds were found in the dishes; they may be too small for the model, "
            "which needs them to be at least 1/60 of the dish across"
        )
    [(problem, _)] = Counter(detections.problem for detections in frames).most_common(1)
    raise SproutwatchError(
        f"no picture could be used: {problem}"
        if problem
        else "no dish was found in any picture; for square plates or a plain tray, give --shape"
    )
