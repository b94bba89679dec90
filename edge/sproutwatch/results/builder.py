"""An experiment's stored looks, followed in order and turned into results."""

from collections import defaultdict
from functools import partial

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import DishDesign, Experiment
from sproutwatch.results.dishes import DishContext, derive_dish
from sproutwatch.results.model import Capture, Results
from sproutwatch.results.timeline import date_stamps
from sproutwatch.store.database import Store
from sproutwatch.store.detections import StoredDetections, read_detections
from sproutwatch.store.experiments import read_corrections, read_designs
from sproutwatch.store.frames import Frame, list_frames, list_gaps
from sproutwatch.store.sizes import read_sizes
from sproutwatch.tracking.dish_tracker import MAX_SPECKS, DishTracker
from sproutwatch.util.files import natural_order


class _Series:
    def __init__(self) -> None:
        self.dish_tracker = DishTracker()
        self.frames: list[Frame] = []
        self.elapsed_s = 0.0


class ResultsBuilder:
    """The daemon adds each look as it is made; everything else calls `catch_up`. Both agree."""

    def __init__(self, store: Store, first_frame: int, run: int = 1) -> None:
        self.store, self.run = store, run
        self.last_frame = first_frame - 1
        self._series: dict[str, _Series] = defaultdict(_Series)
        self._problems: dict[int, str] = {}
        self._models: dict[str, None] = {}
        self._software: dict[str, None] = {}
        self._size_mm = 0.0

    @property
    def dish_tracker(self) -> DishTracker:
        """The bench of a rig, which has one series."""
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
        self.last_frame, self._size_mm = frame.id, stored.size_mm

    def results(self, experiment: Experiment) -> Results:
        designs = read_designs(self.store, experiment.id)
        corrections = read_corrections(self.store, experiment.id)
        captures: dict[int, Capture] = {}
        dishes, resown, seedless = [], {}, []
        for label, series in self._series.items():
            context = self._context(series, experiment)
            captures |= context.captures
            for cell, dish in series.dish_tracker.dishes.items():
                name = _dish_name(label, cell, series.dish_tracker)
                said = [correction for correction in corrections if correction.dish == name]
                dishes.append(
                    derive_dish(name, dish, designs.get(name, DishDesign(name)), said, context)
                )
            for cell, frame in series.dish_tracker.resown.items():
                resown[_dish_name(label, cell, series.dish_tracker)] = captures[frame].number
            taken = {dish.cell for dish in series.dish_tracker.dishes.values()}
            seedless += [
                _dish_name(label, c, series.dish_tracker)
                for c in series.dish_tracker.seedless - taken
            ]
        gaps = list_gaps(self.store, experiment.first_frame, experiment.last_frame)
        return Results(
            rig=self.store.setting("rig", ""),
            experiment=experiment,
            run=self.run,
            models=tuple(self._models),
            software=tuple(self._software),
            dated=self.store.setting("dated", True),
            captures=dict(sorted(captures.items())),
            failed_captures=[(wall_s, cause) for _, wall_s, cause in gaps],
            dishes=sorted(dishes, key=lambda dish: natural_order(dish.name)),
            resown=resown,
            seedless=sorted(seedless, key=natural_order),
        )

    def _context(self, series: _Series, experiment: Experiment) -> DishContext:
        moments = date_stamps([frame.stamp for frame in series.frames], experiment.interval_s)
        captures = {
            frame.id: Capture(
                frame.id - experiment.first_frame + 1, frame, *moment, self._problems[frame.id]
            )
            for frame, moment in zip(series.frames, moments, strict=True)
        }
        steps_s = np.diff([moment.at_s for moment in moments])
        # The lower quartile, so that a run that is half gaps still knows its own pace.
        spacing_s = float(np.quantile(steps_s, 0.25)) if len(steps_s) else experiment.interval_s
        # A speck in a spare dish does not mark the sowing.
        dishes = list(series.dish_tracker.dishes.values())
        sown = [dish for dish in dishes if len(dish.seed_tracker.seeds) > MAX_SPECKS] or dishes
        return DishContext(
            captures=captures,
            spacing_s=spacing_s,
            size_mm=self._size_mm,
            experiment=experiment,
            sizes_at=partial(read_sizes, self.store),
            first_sowing_s=min((captures[dish.first_frame].at_s for dish in sown), default=0),
            recording=self.store.setting("recording", False),
            resown_cells=set(series.dish_tracker.resown),
        )


def load_results(store: Store, experiment: Experiment, run: int | None = None) -> Results:
    """The results of the experiment's chosen analysis run, or of another."""
    builder = ResultsBuilder(store, experiment.first_frame, run or experiment.run)
    results = builder.catch_up(experiment.last_frame).results(experiment)
    if run and not results.captures:
        raise SproutwatchError(f"experiment {experiment.id} has no analysis run {run}")
    return results


def _dish_name(series: str, cell: str, dish_tracker: DishTracker) -> str:
    """A series of one dish lends the dish its name."""
    if series and {*dish_tracker.dishes, cell} == {"A1"}:
        return series
    return f"{series}/{cell}" if series else cell
