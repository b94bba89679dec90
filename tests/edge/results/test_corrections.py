"""A correction finds its seed, and subscribers hear of every change."""

import pytest

from sproutwatch.experiment import Correction, Verdict
from sproutwatch.results.corrections import standing_call
from sproutwatch.store.detections import StoredDetections, add_detections, read_card
from sproutwatch.store.experiments import update_experiment
from sproutwatch.store.sizes import SeedSize, add_sizes
from sproutwatch.vision.card import ModelCard
from sproutwatch.vision.frame import FrameDetections
from support.bench import API, Bench, Dish
from support.stores import START_S, rows_of

LOWER = Dish(312 + 936j, [2, 3, 4, None, None])


def watched(folder, dish=LOWER, hours=10):
    bench = Bench(folder)
    for hour in range(hours):
        bench.capture(hour, dish.detected("A1", hour))
    return bench


def judge(bench, place, kind, **more):
    return bench.post("/corrections", dish="A1", x=place.real, y=place.imag, kind=kind, **more)


def places(dish):
    return dish.centre + dish.places


def test_a_renamed_dish_keeps_its_id_its_corrections_and_its_audit(tmp_path):
    bench = watched(tmp_path)
    bench.post("/details", dishes={"A1": {"treatment": "water"}})
    bench.post("/audit", seeds=5)
    judge(bench, places(LOWER)[3], "onset", frame=6)
    judge(bench, places(LOWER)[0], "exclude")
    before = bench.states["A1"]
    upper = Dish(312 + 312j, [None] * 6)
    bench.capture(10, upper.detected("A1", 10), LOWER.detected("B1", 10))
    after = bench.states["B1"]
    assert (after["dish_id"], after["germinated"], after["seeds"]) == (before["dish_id"], 3, 4)
    assert "renamed" in after["flags"]
    assert set(bench.replayed("dish", "seed")) == {("B1", 2), ("B1", 3), ("B1", 4)}
    first = [event["seed_id"] for event in bench.events if event["type"] == "germinated"]
    assert len(first) == len(set(first)) == 4
    for position in range(5):
        bench.post("/audit/answers", position=position, answer="never")
    audited = rows_of(bench.client.get("/experiments/latest/audit.csv").text)
    assert {(row["dish"], row["outcome"]) for row in audited} == {("B1", "compared")}


def test_an_added_seed_is_withdrawn_and_a_new_sowing_time_is_revised(tmp_path):
    bench = watched(tmp_path)
    added = judge(bench, LOWER.centre + 250, "onset", frame=6)
    assert bench.replayed("seed")[6,] == (4, 5)
    bench.post("/undo", **added)
    assert (bench.events[-1]["type"], bench.events[-1]["germinated_h"]) == ("revised", None)
    bench.post("/details", sown_at_s=START_S - 5 * 3600)
    assert bench.replayed("seed") == {(1,): (6, 7), (2,): (7, 8), (3,): (8, 9)}
    assert [event["type"] for event in bench.events[-3:]] == ["revised"] * 3
    assert len({event["id"] for event in bench.events}) == len(bench.events)


def test_a_missed_seed_that_touches_a_small_one_can_be_added(tmp_path):
    small = Dish(312 + 312j, [2, None, None, None], seed_px=30)
    bench = watched(tmp_path, small)
    beside = places(small)[0] + 14
    query = {"dish": "A1", "x": beside.real, "y": beside.imag}
    assert bench.client.get(f"{API}/seed", query_string=query).json["call"] is None
    judge(bench, beside, "never")
    state = bench.states["A1"]
    assert (state["seeds"], state["germinated"]) == (5, 1)
    assert "correction_unmatched" not in state["flags"]


def test_what_is_not_a_seed_is_in_no_count_or_table(tmp_path):
    bench = watched(tmp_path)
    bench.post("/details", dishes={"A1": {"seeds_sown": 4}})
    assert "seed_count_differs" in bench.states["A1"]["flags"]
    rejected = judge(bench, places(LOWER)[1], "not_a_seed")
    [dish] = bench.results().dishes
    assert (dish.seeds_found, dish.germinated_count, dish.flags[-1]) == (4, 2, "corrected")
    assert "seed_count_differs" not in dish.flags
    seeds = rows_of(bench.client.get("/experiments/latest/seeds.csv").text)
    assert [row["seed"] for row in seeds] == ["1", "3", "4", "5"]
    assert set(bench.replayed("seed")) == {(1,), (3,)}
    bench.post("/undo", **rejected)
    assert (bench.states["A1"]["seeds"], len(bench.replayed("seed"))) == (5, 3)


def test_corrections_on_a_dish_that_another_run_lacks_are_reported(tmp_path):
    bench, other = watched(tmp_path), Dish(936 + 936j, [None] * 5)
    judge(bench, LOWER.centre + 250, "never")
    bench.post("/stop")
    for hour in range(10):
        detections = FrameDetections([other.detected("A1", hour)])
        add_detections(bench.store, 2, StoredDetections(hour + 1, detections, "other"))
    update_experiment(bench.store, bench.results().experiment_id, run=2)
    assert bench.results().dishes[0].seed_count == 5
    assert "no dish of this analysis: 1" in bench.client.get(API).json["notes"][0]


def test_the_page_shows_sizes_that_are_measured_after_it_has_read_the_results(tmp_path):
    def lengths_mm():
        return [row["length_mm"] for row in rows_of(bench.client.get(path).text)]

    bench, path = watched(tmp_path), "/experiments/latest/seeds.csv"
    assert lengths_mm() == [""] * 5
    add_sizes(bench.store, 1, "A1", [SeedSize(p.real, p.imag, 60, 30) for p in places(LOWER)])
    assert lengths_mm() == ["8.5"] * 5


def test_a_seed_that_goes_out_of_sight_is_lost_and_the_statistics_say_so(tmp_path):
    bench = watched(tmp_path)
    for hour in range(10, 14):
        bench.capture(hour, LOWER.detected("A1", hour, hidden=[4]))
    bench.post("/details", dishes={"A1": {"treatment": "water"}})
    [dish] = bench.results().dishes
    assert (dish.seeds[4].flags, dish.seeds[4].last_ungerminated_h) == (("lost",), 9)
    assert "lost_seeds" in dish.flags
    [row, *_] = rows_of(bench.client.get("/experiments/latest/treatments.csv").text)
    assert (row["mean"], "lost_seeds" in row["flags"]) == ("60", True)


def test_the_store_keeps_the_card_of_each_model(tmp_path):
    store, card = Bench(tmp_path).store, ModelCard(name="maize", min_score=0.3)
    add_detections(store, 1, StoredDetections(1, FrameDetections(), "maize-1", card))
    assert (read_card(store, "maize-1"), read_card(store, "other")) == (card, None)


def said(kind, onset_frame=None, seen=None):
    point = {"dish": "A1", "frame": 1, "x": 0, "y": 0, "seen_through_frame": seen}
    return Correction(**point, kind=Verdict(kind), onset_frame=onset_frame)


@pytest.mark.parametrize(
    ("corrections", "model_frame", "standing"),
    [
        ([], 5, None),
        ([said("exclude")], 5, None),
        ([said("accept", 5, 9)], 12, 0),
        ([said("onset", 3, 9), said("never", None, 9), said("exclude")], 5, 1),
        ([said("never", None, 9)], 9, 0),
        ([said("never", None, 9)], 10, None),
        ([said("onset", 3, 9), said("accept", None, 9)], 10, None),
        ([said("add", None, 9)], None, 0),
    ],
)
def test_which_call_stands(corrections, model_frame, standing):
    wanted = None if standing is None else corrections[standing]
    assert standing_call(corrections, model_frame) is wanted
