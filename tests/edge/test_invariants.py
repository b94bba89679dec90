"""Whatever people do to an experiment, and in whatever order, its numbers agree everywhere."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sproutwatch.analysis.reanalyse import choose_run
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import CALLS, Verdict
from sproutwatch.experiments.criterion import set_criterion
from sproutwatch.flags import DishFlag, SeedFlag
from sproutwatch.reports.study import Study
from sproutwatch.reports.tables.dishes import dishes_sheet, seeds_sheet
from sproutwatch.reports.tables.treatments import means_sheet, measures_sheet
from sproutwatch.results.builder import load_results
from sproutwatch.rig.backup import back_up
from sproutwatch.store.database import Store
from sproutwatch.store.detections import StoredDetections, add_detections, next_run
from sproutwatch.store.experiments import find_experiment, read_corrections
from sproutwatch.vision.frame import FrameDetections
from support.bench import API, DARK, GOOD, Bench, Dish
from support.stores import START_S

# The lower row is sown first, and passes for row A until the upper one is filled.
LOWER = [Dish(312 + 936j, [7, 13, 20, 31, None]), Dish(936 + 936j, [10, 11, 26, None, None, 40])]
UPPER = Dish(312 + 312j, [30, 38, 45, 60, None])
INTERVAL_H = 6
ANY = st.integers(0, 999)


def pick(items, number):
    return items[number % len(items)]


def records(sheet):
    header, rows = sheet
    return [dict(zip(header, row, strict=True)) for row in rows]


def detect(hour, filled, dark, change=lambda dish: dish, hidden=()):
    cells = ["B1", "B2", "A1"] if filled else ["A1", "A2"]
    quality = DARK if dark else GOOD
    placed = zip([*LOWER, UPPER], cells, strict=False)
    return [change(dish).detected(cell, hour, hidden, quality=quality) for dish, cell in placed]


class Experiment(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.bench = Bench(self.folder / "data", INTERVAL_H)
        self.taken, self.filled, self.running = [], False, True

    def teardown(self):
        shutil.rmtree(self.folder)

    @initialize(pictures=st.integers(1, 5), sown_before_h=st.sampled_from([None, 1 / 6, 4]))
    def sow(self, pictures, sown_before_h):
        for _ in range(pictures):
            self.capture(late_h=0, dark=False)
        dishes = {name: {"treatment": "water"} for name in ("A1", "A2", "B1", "B2")}
        sown_at_s = sown_before_h and START_S - 3600 * sown_before_h
        self.bench.post("/details", dishes=dishes, sown_at_s=sown_at_s)
        self.correct(which=1, number=pictures, kind=Verdict.EXCLUDE, frame=0)

    @precondition(lambda self: self.running)
    @rule(late_h=st.sampled_from([0, 0, 0.002, 1.5]), dark=st.sampled_from([False] * 4 + [True]))
    def capture(self, late_h, dark):
        self.taken.append((INTERVAL_H * len(self.taken) + late_h, self.filled, dark))
        self.bench.capture(self.taken[-1][0], *detect(*self.taken[-1]))

    @precondition(lambda self: self.running and not self.filled)
    @rule()
    def rename(self):
        self.filled = True
        self.capture(late_h=0, dark=False)
        assert [dish.name for dish in self.bench.results().dishes] == ["A1", "B1", "B2"]

    @rule(
        name=st.sampled_from(["A1", "A2", "B1", "B2"]),
        patch=st.sampled_from(
            [{"treatment": name} for name in ("water", "salt")]
            + [{"excluded": reason} for reason in ("mould", "")]
            + [{"sown_at_s": START_S - 3600 * hours} for hours in (0.25, 5, 30)]
        ),
    )
    def edit_the_design(self, name, patch):
        self.bench.post("/details", dishes={name: patch})

    @rule(which=ANY, number=ANY, kind=st.sampled_from(Verdict), frame=ANY)
    def correct(self, which, number, kind, frame):
        dish = pick(self.bench.results().dishes, which)
        rim, place = dish.locator.rims[dish.locator.first_frame], None
        if kind is Verdict.ADD:
            place = complex(rim.x, rim.y) + 250 * 1j ** (number % 4)
        place = place or pick(dish.candidates, number).first_place
        onset = {"frame": pick(list(dish.locator.poses), frame)} if kind in CALLS[1:] else {}
        point = {"dish": dish.name, "x": place.real, "y": place.imag}
        self.bench.post("/corrections", **point, kind=kind, **onset)

    @rule(number=ANY)
    def undo(self, number):
        if corrections := read_corrections(self.bench.store, find_experiment(self.bench.store).id):
            self.bench.post("/undo", ids=[pick(corrections, number).id])

    @rule(length_mm=st.sampled_from([1, 2]), by_length=st.booleans())
    def change_the_criterion(self, length_mm, by_length):
        store = self.bench.store
        try:
            set_criterion(store, find_experiment(store), length_mm, by_length)
        except SproutwatchError as error:
            assert "were reviewed" in str(error)
        self.bench.publish()

    @precondition(lambda self: len(self.taken) > 3)
    @rule(later_h=st.sampled_from([0, 6]), misses=st.booleans())
    def reanalyse(self, later_h, misses):
        """By a model that places seeds a little apart, may call them later, and may miss one."""
        seeds = [one for dish in self.bench.results().dishes for one in dish.candidates]
        hidden = [one.number - 1 for one in seeds if one.corrections and misses][:1]

        def change(dish):
            onsets_h = [hour and hour + later_h for hour in dish.onsets_h]
            return replace(dish, onsets_h=onsets_h, places=dish.places + (2 - 1j))

        if self.running:
            self.running = not self.bench.post("/stop")
        store, run = self.bench.store, next_run(self.bench.store)
        with store.transaction():
            for frame, taken in enumerate(self.taken, 1):
                detections = FrameDetections(detect(*taken, change, hidden))
                add_detections(store, run, StoredDetections(frame, detections, f"model {run}"))
        choose_run(store, find_experiment(store), run)
        self.bench.publish()

    @rule()
    def back_up(self):
        assert back_up(self.bench.store, self.folder / "backup")[1] == []
        copy = Store(self.folder / "backup")
        ours, theirs = self.bench.results(), load_results(copy, find_experiment(copy))
        assert theirs.model_copy(update={"made_at": ours.made_at}).to_json() == ours.to_json()

    @rule()
    def restart(self):
        self.bench.restart()

    @invariant()
    def all_agree(self):
        results = self.bench.results()
        study = Study.of(self.bench.store, results)
        dishes = records(dishes_sheet(study.summaries, study.schedule))
        seeds = records(seeds_sheet(study.summaries, study.schedule))
        self.a_treatments_mean_is_the_mean_of_its_dishes(study, dishes)
        self.the_events_replay_to_the_present_calls(results)
        self.every_correction_is_applied_or_flagged(results)
        self.page_tables_and_mqtt_give_the_same_counts(dishes, seeds)

    def a_treatments_mean_is_the_mean_of_its_dishes(self, study, dishes):
        if study.statistics is None:
            return
        measures = records(measures_sheet(study))
        for row in records(means_sheet(study)):
            own = [dish for dish in measures if dish["treatment"] == row["treatment"]]
            uncut = row["name"] == "germ_percent" and "cut_short" not in row["flags"]
            if row["kind"] == "index" or uncut:
                own = [dish for dish in dishes if dish["dish"] in {one["dish"] for one in own}]
            values = [dish[row["name"]] for dish in own if dish[row["name"]] is not None]
            assert row["dishes"] == len(values)
            if row["mean"] is not None:
                assert row["mean"] == pytest.approx(np.mean(values)), row["name"]

    def the_events_replay_to_the_present_calls(self, results):
        by_label, by_id = self.bench.replayed("dish", "seed"), self.bench.replayed("seed_id")
        for dish in results.dishes:
            for one in dish.counted_seeds:
                told = by_label.pop((dish.name, one.number), None)
                assert told == by_id.pop((one.id,), None)
                unsure = SeedFlag.PROVISIONAL in one.flags or DishFlag.SETTLING in dish.flags
                if told or (one.germinated and not (unsure and self.running)):
                    assert told == (one.last_ungerminated_h, one.germinated_h)
        assert by_label == by_id == {}

    def every_correction_is_applied_or_flagged(self, results):
        """The dishes stand still here, so a correction's seed is the one at its point."""
        seeds = [(dish, one) for dish in results.dishes for one in dish.candidates]
        for said in read_corrections(self.bench.store, results.experiment_id):
            point = complex(said.x, said.y)
            dish, one = min(seeds, key=lambda pair: abs(pair[1].first_place - point))
            if abs(one.first_place - point) > 5:
                flagged = DishFlag.CORRECTION_UNMATCHED in dish.flags
                assert flagged or said.kind is Verdict.NOT_A_SEED
                continue
            assert said in one.corrections
            if said.kind is Verdict.EXCLUDE:
                assert one.id not in {other.id for other in dish.counted_seeds}
            elif said.kind is Verdict.NOT_A_SEED:
                is_seed = one.id in {other.id for other in dish.seeds}
                assert is_seed == (one.corrections[-1].kind is not Verdict.NOT_A_SEED)
            elif said == [c for c in one.corrections if c.kind in CALLS][-1]:
                later = (
                    said.onset_frame is None and (one.onset_frame or 0) > said.seen_through_frame
                )
                assert one.onset_frame == said.onset_frame or later

    def page_tables_and_mqtt_give_the_same_counts(self, dishes, seeds):
        names = ("seeds", "germinated", "germ_percent", "mean_germ_time", "t50_coolbear")
        found = [dish for dish in dishes if DishFlag.NOT_FOUND not in dish["flags"]]
        tables, page, mqtt = (
            {row["dish"]: [row[name] for name in names] for row in rows}
            for rows in (
                found,
                self.bench.client.get(API).json["dishes"],
                self.bench.states.values(),
            )
        )
        assert tables == page == mqtt
        for dish in found:
            own = [row for row in seeds if row["dish"] == dish["dish"] and not row["excluded"]]
            assert [len(own), sum(row["germinated"] for row in own)] == tables[dish["dish"]][:2]
        for row in seeds:
            assert row["counted_h"] is None or row["counted_h"] >= row["germinated_h"] - 1 / 60


Experiment.TestCase.settings = settings(
    max_examples=15,
    stateful_step_count=25,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a run on a real store takes many minutes
    suppress_health_check=list(HealthCheck),
)
TestExperiment = seed(12)(Experiment).TestCase
