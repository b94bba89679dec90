"""When seeds are counted, and that a treatment has the numbers of its dishes."""

import numpy as np
import pytest

from sproutwatch.analysis.analyze import AnalysisOptions, store_recording
from sproutwatch.design import DishDesign
from sproutwatch.results.builder import load_results
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.detections import StoredDetections
from sproutwatch.store.frames import Frame
from sproutwatch.util.times import Stamp
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.bench import API, Bench, Dish
from support.stores import START_S, Sown, command, make_store, rows_of

CENTRE = 312 + 312j


def recording(folder, series, interval_h, **options):
    """`series` gives, by name, the onsets of a dish and the hours of its photos."""
    photos = sorted((hour, name) for name, (_, hours) in series.items() for hour in hours)
    frames, stored = [], []
    for number, (hour, name) in enumerate(photos, 1):
        stamp = Stamp(START_S + 3600 * hour, 3600 * hour, "", synced=True)
        frames.append(Frame(number, f"/photos/{number}.jpg", "", 0, stamp, series=name))
        detections = FrameDetections([Dish(CENTRE, series[name][0]).detected("A1", hour)])
        stored.append(StoredDetections(number, detections, "made-up"))
    store = Store(folder, create=True)
    store_recording(store, frames, stored, True, AnalysisOptions(3600 * interval_h, **options))
    designs = {name: DishDesign(treatment=name[0]) for name in series}
    experiments.write_designs(store, experiments.find_experiment(store).id, designs)
    return store


def exported(store, *options):
    names = ("seeds", "dishes", "counts", "treatments", "germinationmetrics")
    out = store.folder / "out"
    command("export", "--data", store.folder, "--out", out, "--format", ",".join(names), *options)
    return {name: rows_of(out / f"{name}.csv") for name in names}


def means(tables, treatment):
    rows = [row for row in tables["treatments"] if row["treatment"] == treatment]
    return {(row["kind"], row["name"]): row["mean"] and float(row["mean"]) for row in rows}


@pytest.mark.parametrize("sown_before_h", [1 / 6, 12])
def test_a_sowing_out_of_step_with_the_pictures_loses_no_seed(tmp_path, sown_before_h):
    onsets_h = {"A1": [24, 48, 48, 72, 96], "A2": [24, 48, 72, 72, 96]}
    dishes = {name: Sown(hours, "water") for name, hours in onsets_h.items()}
    store = make_store(tmp_path, dishes, 96, 24, sown_at_s=START_S - 3600 * sown_before_h)
    tables = exported(store)
    found = means(tables, "water")
    assert found["index", "germ_percent"] == found["measure", "germ_percent"] == 100
    assert found["index", "mean_germ_time"] == pytest.approx(60 + sown_before_h)
    assert [list(row.values())[-1] for row in tables["germinationmetrics"]] == ["1", "1"]


def test_uneven_photos_are_counted_when_they_were_taken(tmp_path):
    store = recording(tmp_path, {"water": ([20, 40, 70, 90, None], [0, 26, 48.5, 77, 97])}, 22.5)
    tables = exported(store)
    assert [row["counted_h"] for row in tables["seeds"]] == ["26", "48.5", "77", "97", ""]
    [dish] = tables["dishes"]
    assert (dish["count_every"], dish["until"], dish["mean_germ_time"]) == ("", "97", "62.125")
    daily = exported(store, "--count-every", "24h")
    assert [row["counted_h"] for row in daily["seeds"]] == ["48", "72", "96", "", ""]
    assert "germinated_later" in daily["dishes"][0]["flags"]


@pytest.mark.parametrize("sown_at_s", [None, START_S])
def test_dishes_photographed_in_turn_share_their_counts(tmp_path, sown_at_s):
    rounds_h, late_min = np.array([0, 23, 48.5, 72]), [[0, 0, 0, 0], [1, 2, 1, 3], [2, 4, 3, 5]]
    series = {
        f"water{number}": ([20, 40, 70, None], rounds_h + np.array(minutes) / 60)
        for number, minutes in enumerate(late_min)
    }
    tables = exported(recording(tmp_path, series, 23.5, sown_at_s=sown_at_s))
    assert [list(row.values())[-3:] for row in tables["counts"]] == [["1", "1", "1"]] * 3
    assert all(len(name) <= len("23.07h") for name in list(tables["counts"][0])[-3:])
    for seed in (row for row in tables["seeds"] if row["germinated_h"]):
        assert 0 <= float(seed["counted_h"]) - float(seed["germinated_h"]) < 0.1


@pytest.mark.parametrize("second_h", [2.5, 12])
def test_a_rig_whose_interval_is_shortened_is_counted_at_the_new_one(tmp_path, second_h):
    bench, hours = Bench(tmp_path, 12), [0, *(second_h + 2.5 * np.arange(15))]
    dish = Dish(CENTRE, [hours[9], hours[10], hours[14], None])
    for hour in hours:
        bench.capture(hour, dish.detected("A1", hour))
    assert bench.states["A1"]["mean_germ_time"] == pytest.approx(np.mean(dish.onsets_h[:3]))
    assert (bench.states["A1"]["grid_h"], bench.states["A1"]["end_h"]) == (2.5, hours[-1])


@pytest.mark.parametrize(
    ("hours", "sown_at_s"),
    [([72], START_S), ([72], None), ([72, 96, 120], START_S), ([72, 96, 120], None)],
)
def test_without_a_baseline_there_are_counts_but_no_times(tmp_path, hours, sown_at_s):
    onsets_h = {"w1": [9, 9, 9, 9], "w2": [9, 9, 9, None], "s1": [9, 9, None, None]}
    series = {name: (own, hours) for name, own in (onsets_h | {"s2": [9, 9, 9, None]}).items()}
    store = recording(tmp_path, series, 24, sown_at_s=sown_at_s)
    tables = exported(store)
    assert [row["germ_percent"] for row in tables["dishes"]] == ["50", "75", "100", "75"]
    assert [row["germinated"] for row in tables["dishes"]] == ["2", "3", "4", "3"]
    for row in tables["dishes"]:
        assert {"no_baseline", "left_censored"} <= set(row["flags"].split(";"))
        timed = ("t50_coolbear", "t50_sown", "mean_germ_time", "timsons_index", "first_germ_time")
        assert {row[name] for name in (*timed, "earliest_mean_germ_time")} == {""}
    assert {key: value for key, value in means(tables, "w").items() if value} == {
        ("measure", "germ_percent"): 87.5,
        ("index", "germ_percent"): 87.5,
    }
    assert "w − s" in command("compare", tmp_path, "--out", tmp_path / "compared").stdout
    assert "87.5" in (tmp_path / "compared/report.html").read_text(encoding="utf-8")
    page = make_app(Site(store)).test_client().get(API).json
    assert [dish["germ_percent"] for dish in page["dishes"]] == [50, 75, 100, 75]
    assert page["chart"] is None


def test_a_stray_early_seed_or_a_night_of_soaking_leaves_the_times(tmp_path):
    series = {"water": ([1, *range(20, 39)], range(16, 49, 2))}
    store = recording(tmp_path, series, 2, sown_at_s=START_S)
    [dish] = load_results(store, experiments.find_experiment(store)).dishes
    assert "left_censored" in dish.flags
    assert dish.indices["t50_coolbear"] == pytest.approx(29, abs=1)
