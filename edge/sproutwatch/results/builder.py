"""An experiment's stored detections, followed in order and turned into results."""

from collections import defaultdict
from datetime import datetime, timezone
from functools import partial
from statistics import median_low

import numpy as np

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.flags import DishFlag
from sproutwatch.results.corrections import match_corrections
from sproutwatch.results.dishes import DishBuilder, SeriesContext
from sproutwatch.results.grid import Grid, counted_together
from sproutwatch.results.lessons import (
    AppliedLesson,
    lesson_notes,
    lessons_in_force,
    load_lessons,
    summarise_lessons,
)
from sproutwatch.results.model import Capture, Results
from sproutwatch.results.notes import experiment_notes
from sproutwatch.results.summary import SCHEMA, DishSummary
from sproutwatch.results.timeline import date_stamps
from sproutwatch.store.database import Store
from sproutwatch.store.detections import StoredDetections, read_detections
from sproutwatch.store.experiments import read_corrections, read_designs
from sproutwatch.store.frames import Frame, list_frames, list_gaps
from sproutwatch.store.sizes import read_sizes
from sproutwatch.store.state import Folder
from sproutwatch.tracking.dish_tracker import MAX_SPECKS, DishTracker
from sproutwatch.util.files import natural_order
from sproutwatch.util.times import HOUR_S, iso_utc, round_interval_s, usual_step
from sproutwatch.vision.card import ModelCard

# Pictures whose usual spacing is this near to a multiple of the interval were taken at it.
_SAME_INTERVAL_SHARE = 0.05


class _Series:
    """The pictures of one bench, and the dishes that have been followed through them."""

    def __init__(self) -> None:
        self.dish_tracker = DishTracker()
        self.frames: list[Frame] = []
        self.elapsed_s = 0.0

    def dish_name(self, cell: str) -> str:
        """A dish is called after its cell. A series of one dish lends the dish its own name."""
        label = self.frames[0].series
        if label and {*self.dish_tracker.dishes, cell} == {"A1"}:
            return label
        return f"{label}/{cell}" if label else cell


class ResultsBuilder:
    """Follows an experiment's frames, and derives its results at any point.

    The daemon adds each frame as it is analysed; everything else calls `catch_up`. Both agree.
    """

    def __init__(self, store: Store, first_frame: int, run: int = 1) -> None:
        self.store, self.run = store, run
        self.last_frame = first_frame - 1
        self._series: dict[str, _Series] = defaultdict(_Series)
        self._problems: dict[int, str] = {}
        # Dicts, as sets that keep their order.
        self._models: dict[str, None] = {}
        self._software: dict[str, None] = {}
        self._card: ModelCard | None = None

    @property
    def dish_tracker(self) -> DishTracker:
        """The tracker of a rig, which has one series."""
        return self._series[""].dish_tracker

    def catch_up(self, last_frame: int | None = None) -> "ResultsBuilder":
        for stored in read_detections(self.store, self.run, self.last_frame + 1, last_frame):
            self.add(list_frames(self.store, stored.frame, limit=1)[0], stored)
        return self

    def add(self, frame: Frame, stored: StoredDetections) -> None:
        series = self._series[frame.series]
        if series.frames:
            series.elapsed_s += max(frame.stamp.since(series.frames[-1].stamp), 0)
        series.frames.append(frame)
        series.dish_tracker.update(frame.id, series.elapsed_s, stored.detections)
        self._problems[frame.id] = stored.detections.problem
        self._models[stored.model] = self._software[stored.software] = None
        self.last_frame, self._card = frame.id, stored.card

    def results(
        self, experiment: Experiment, lessons: dict[str, AppliedLesson] | None = None
    ) -> Results:
        """The results so far, with the lessons in force unless others are to be tried."""
        if lessons is None:
            lessons = load_lessons(self.store, experiment, list(self._models))
        folder, designs = Folder.read(self.store), read_designs(self.store, experiment.id)
        final = experiment.last_frame is not None and self.last_frame >= experiment.last_frame
        captures: dict[int, Capture] = {}
        seedless: list[str] = []
        builders, spacings_s, resown = [], [], {}
        for series in self._series.values():
            context = self._context(series, experiment, folder, final, lessons)
            tracker = series.dish_tracker
            captures |= context.captures
            if len(series.frames) > 1:
                spacings_s.append(context.spacing_s)
            for cell, track in tracker.dishes.items():
                builders.append(DishBuilder(series.dish_name(cell), track, designs, context))
            for cell, frame in tracker.resown.items():
                resown[series.dish_name(cell)] = captures[frame].number
            taken = {track.cell for track in tracker.dishes.values()}
            seedless += map(series.dish_name, tracker.seedless - taken)

        if len(self._series) > 1 and builders:
            grids = counted_together([builder.grid for builder in builders])
            for builder, grid in zip(builders, grids, strict=True):
                builder.grid = grid
        corrections = read_corrections(self.store, experiment.id)
        matched, strays = match_corrections([builder.locator for builder in builders], corrections)
        dishes: dict[str, DishSummary] = {
            name: _not_found(name, design, experiment) for name, design in designs.items()
        }
        dishes |= {dish.name: dish for dish in map(DishBuilder.build, builders, matched)}
        for name, series in self._series.items():
            if series.frames and series.frames[0].layout.photo and not series.dish_tracker.dishes:
                uncounted = _not_found(name, designs.get(name, DishDesign()), experiment)
                photo = {"image": name, "flags": (DishFlag.NO_SEEDS,)}
                dishes[name] = uncounted.model_copy(update=photo)

        last_s = captures[self.last_frame].at_s if captures and folder.dated else None
        results = Results(
            schema_number=SCHEMA,
            rig=folder.rig,
            experiment=experiment,
            experiment_id=experiment.id,
            name=experiment.name,
            running=not final,
            revision=experiment.revision,
            set_length_mm=experiment.radicle_mm,
            by_length=experiment.by_length,
            run=self.run,
            models=tuple(self._models),
            software=tuple(self._software),
            made_at=datetime.now(timezone.utc).replace(microsecond=0),
            dated=folder.dated,
            captures=dict(sorted(captures.items())),
            capture_count=len(captures),
            usual_spacing_h=float(f"{median_low(spacings_s) / HOUR_S:.3g}") if spacings_s else None,
            last_capture_at=None if last_s is None else iso_utc(last_s),
            all_dishes=[dishes[name] for name in sorted(dishes, key=natural_order)],
            resown=resown,
            seedless=sorted(seedless, key=natural_order),
            notes=[],
            lessons=[],
            statistics=None,
        )
        gaps = list_gaps(self.store, experiment.first_frame, experiment.last_frame)
        results.notes.extend(experiment_notes(results, strays, gaps))
        results.lessons.extend(summarise_lessons(results, lessons))
        results.notes.extend(lesson_notes(results, lessons_in_force(self.store, experiment)))
        return results

    def _context(
        self,
        series: _Series,
        experiment: Experiment,
        folder: Folder,
        final: bool,
        lessons: dict[str, AppliedLesson],
    ) -> SeriesContext:
        moments = date_stamps([frame.stamp for frame in series.frames], experiment.interval_s)
        captures = {}
        for frame, moment in zip(series.frames, moments, strict=True):
            number, problem = frame.id - experiment.first_frame + 1, self._problems[frame.id]
            captures[frame.id] = Capture(number, frame, moment.at_s, moment.sure, problem)
        spacing_s = usual_step(moment.at_s for moment in moments) or experiment.interval_s
        # A speck in a spare dish does not mark the sowing.
        tracks = list(series.dish_tracker.dishes.values())
        sown = [track for track in tracks if len(track.seed_tracker.seeds) > MAX_SPECKS] or tracks
        return SeriesContext(
            experiment=experiment,
            captures=captures,
            spacing_s=spacing_s,
            step_s=experiment.interval_s
            if folder.recording
            else _rig_step_s(experiment, spacing_s),
            first_sowing_s=min((captures[track.first_frame].at_s for track in sown), default=0),
            resown_cells=set(series.dish_tracker.resown),
            sizes_at=partial(read_sizes, self.store),
            card=self._card,
            lessons=lessons,
            recording=folder.recording,
            dated=folder.dated,
            final=final,
        )


def load_results(store: Store, experiment: Experiment, run: int | None = None) -> Results:
    """The results of the experiment's chosen analysis run, or of another."""
    builder = ResultsBuilder(store, experiment.first_frame, run or experiment.run)
    results = builder.catch_up(experiment.last_frame).results(experiment)
    if run and not results.captures:
        raise SproutwatchError(f"experiment {experiment.id} has no analysis run {run}")
    return results


def _rig_step_s(experiment: Experiment, spacing_s: float) -> float:
    """The interval with which an experiment began, unless the rig has since been set to another."""
    meant_s = max(round(spacing_s / experiment.interval_s), 1) * experiment.interval_s
    unchanged = abs(spacing_s - meant_s) <= _SAME_INTERVAL_SHARE * experiment.interval_s
    return experiment.interval_s if unchanged else round_interval_s(spacing_s)


def _not_found(name: str, design: DishDesign, experiment: Experiment) -> DishSummary:
    return DishSummary(
        **dict(design),
        name=name,
        seed_count=None,
        germinated_count=None,
        time_zero=None,
        grid=Grid.of(np.empty(0), experiment.interval_s / HOUR_S),
        flags=(DishFlag.NOT_FOUND,),
    )
