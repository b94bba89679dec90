"""What people do to dishes, drawn as a time-lapse and analysed with the shipped model."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from sproutwatch.analysis.analyze import AnalysisOptions, analyze_recording
from sproutwatch.analysis.recordings.reader import read_recording
from sproutwatch.experiment import Correction, Layout, Verdict
from sproutwatch.reports.study import Study
from sproutwatch.results.builder import load_results
from sproutwatch.results.schedule import DishCounts
from sproutwatch.scenes.species import random_species
from sproutwatch.scenes.timelapse import Dish, Rig, Stay
from sproutwatch.store.experiments import add_correction, find_experiment, undo_correction
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import Model

STEP_H, FRAMES = 3, 17


def analyse(folder, frames, **options):
    folder.mkdir(exist_ok=True)
    for number, rgb in enumerate(frames):
        (folder / f"{number}.jpg").write_bytes(encode_jpeg(rgb))
    recording = read_recording(folder, STEP_H * 3600)
    return analyze_recording(
        recording, folder / "out", Model(threads=1), Layout(), AnalysisOptions(**options)
    )


def dishes_of(store):
    return {dish.name: dish for dish in load_results(store, find_experiment(store)).dishes}


def plain_dish(seed, length_px=40, **options):
    """Tan seeds with white radicles: these tests are about the bench, not about hard seeds."""
    rng = np.random.default_rng(seed)
    plain = dict.fromkeys(("spikes", "awn", "pale_tip", "embryo", "veins", "spots", "beak"), 0)
    species = replace(
        random_species(rng, length_px),
        **plain,
        **{"aspect": 1.3, "lumps": 0.01, "root_opacity": 1, "root_width": 0.25, "extra_roots": 0},
        coat=np.array([0.75, 0.55, 0.25], np.float32),
        second_coat=np.array([0.6, 0.4, 0.2], np.float32),
        root=np.array([0.95, 0.95, 0.9], np.float32),
    )
    dish = Dish(rng, species=species, **options)
    # Slow enough that no root reaches a neighbour.
    dish.seeds = [replace(sown, growth_px_per_h=1) for sown in dish.seeds]
    return dish


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    rig = Rig(1, (3, 2))
    late, lifted, left, right, old = plain_dish(1, sown_h=9), *(plain_dish(n) for n in (2, 3, 4, 5))
    rig.stays = [
        Stay(late, "A1", from_h=9),
        Stay(lifted, "A2", until_h=18),
        Stay(left, "A3", until_h=21),
        Stay(right, "B1", until_h=21),
        Stay(old, "B2", until_h=36),
        Stay(plain_dish(6, seeds=0), "B3"),
        Stay(lifted, "A2", from_h=27, turn_deg=70, nudge_xy=(5, -8)),
        Stay(left, "B1", from_h=21, turn_deg=200),
        Stay(right, "A3", from_h=21, turn_deg=-40),
        Stay(plain_dish(7, sown_h=36), "B2", from_h=36),
    ]
    store = analyse(
        tmp_path_factory.mktemp("bench"), (rig.frame(STEP_H * n) for n in range(FRAMES))
    )
    return rig, store, dishes_of(store)


def assert_true_to(rig, stay, dish, within_h=2 * STEP_H):
    assert dish.seed_count == 10
    for sown, place in zip(stay.dish.seeds, rig.places_xy(stay), strict=True):
        [seed] = [seed for seed in dish.seeds if np.hypot(*(place - (seed.x, seed.y))) < 8]
        if sown.onset_h is None or sown.onset_h > dish.grid.end_h:
            assert not seed.germinated
        elif sown.onset_h < dish.grid.end_h - within_h:
            assert seed.last_ungerminated_h - within_h < sown.onset_h <= seed.germinated_h + STEP_H


def test_a_dish_loaded_late_counts_its_hours_from_then(bench):
    rig, _, dishes = bench
    assert_true_to(rig, rig.stays[0], dishes["A1"])
    assert dishes["A1"].grid.end_h == 39
    assert {"loaded_late", "time_zero_assumed"} <= set(dishes["A1"].flags)


def test_a_dish_lifted_out_for_three_frames_continues_with_a_gap(bench):
    rig, store, dishes = bench
    assert_true_to(rig, rig.stays[1], dishes["A2"])
    assert dishes["A2"].gaps_h == [(15, 27)]
    assert [visit.flaw for visit in dishes["A2"].frames if visit.flaw] == ["absent"] * 3
    study = Study.of(store, load_results(store, find_experiment(store)))
    [counted] = [counted for counted in study.dishes if counted.dish.name == "A2"]
    assert counted.earliest["mean_germ_time"] < dishes["A2"].indices["mean_germ_time"]


def test_swapped_dishes_continue_under_their_first_names(bench):
    rig, _, dishes = bench
    for stay, now in ((rig.stays[2], "B1"), (rig.stays[3], "A3")):
        assert_true_to(rig, stay, dishes[stay.cell])
        assert (dishes[stay.cell].frames[-1].cell, dishes[stay.cell].grid.end_h) == (now, 48)
        assert "moved" in dishes[stay.cell].flags


def test_new_seeds_never_join_the_old_series_and_an_empty_dish_has_no_count(bench):
    rig, store, dishes = bench
    assert_true_to(rig, rig.stays[4], dishes["B2"])
    assert (dishes["B2"].grid.end_h, "resown" in dishes["B2"].flags) == (33, True)
    results = load_results(store, find_experiment(store))
    assert (results.resown, results.seedless) == ({"B2": 13}, ["B3"])
    assert list(dishes) == ["A1", "A2", "A3", "B1", "B2"]


def test_corrections_change_the_numbers_and_can_be_undone(bench):
    _, store, dishes = bench
    first, second, third = [seed for seed in dishes["A3"].seeds if seed.germinated][:3]
    rim = dishes["A3"].frames[0].rim
    correction = partial(Correction, dish="A3", frame=1)
    said = [
        correction(x=first.x + 3, y=first.y, kind=Verdict.NEVER),
        correction(x=second.x, y=second.y, kind=Verdict.ONSET, onset_frame=2),
        correction(x=third.x, y=third.y, kind=Verdict.EXCLUDE, reason="mouldy"),
        correction(x=rim.x, y=rim.y + 0.95 * rim.radius_px, kind=Verdict.ADD, onset_frame=3),
    ]
    experiment = find_experiment(store).id
    ids = [add_correction(store, experiment, correction) for correction in said]
    corrected = dishes_of(store)["A3"]
    assert (corrected.seed_count, corrected.germinated_count) == (
        10,
        dishes["A3"].germinated_count - 1,
    )
    assert DishCounts(corrected).counts[:2].tolist() == [1, 1]
    assert corrected.seeds[second.number - 1].model_onset_frame == second.onset_frame
    for correction_id in ids:
        undo_correction(store, experiment, correction_id)
    assert dishes_of(store)["A3"].indices == dishes["A3"].indices


def one_dish_rig(dish):
    rig = Rig(1, (1, 1))
    rig.stays = [Stay(dish, "A1")]
    return rig


def test_two_seeds_that_come_to_share_a_box_are_not_dropped(tmp_path):
    dish = plain_dish(8)
    rig, apart = one_dish_rig(dish), list(dish.seeds)
    # The second seed slides onto the first for three frames.
    onto = replace(apart[1], seed=replace(apart[1].seed, centre_xy=apart[0].seed.centre_xy + 6))
    beside = replace(apart[1], seed=replace(apart[1].seed, centre_xy=apart[0].seed.centre_xy + 32))
    frames = []
    for number in range(FRAMES):
        dish.seeds[1] = onto if 4 <= number < 7 else beside
        frames.append(rig.frame(STEP_H * number))
    result = dishes_of(analyse(tmp_path, frames))["A1"]
    assert_true_to(rig, rig.stays[0], result)
    unseen = [set(range(1, FRAMES + 1)) - set(seed.observations.frames) for seed in result.seeds]
    assert {5, 6, 7} in unseen


def _hand(rgb):
    return cv2.ellipse(rgb.copy(), (430, 470), (260, 130), 45, 0, 360, (215, 165, 140), -1)


def _fog(rgb):
    inside = cv2.circle(np.zeros(rgb.shape[:2], np.uint8), (324, 324), 280, 1, -1)
    misted = cv2.addWeighted(cv2.GaussianBlur(rgb, (0, 0), 1), 0.3, rgb, 0, 120)
    return cv2.copyTo(misted, inside, rgb.copy())


def test_bad_pictures_are_flagged_and_give_no_evidence(tmp_path):
    rig = one_dish_rig(plain_dish(9))
    frames = [rig.frame(hour) for hour in range(11)]
    # Each bad picture shows radicles that are not there yet.
    later = rig.frame(45)
    frames[4:9] = (
        later // 9,
        255 - (255 - later) // 8,
        cv2.GaussianBlur(later, (0, 0), 4),
        _fog(later),
        _hand(later),
    )
    result = dishes_of(analyse(tmp_path, frames))["A1"]
    flaws = [visit.flaw for visit in result.frames]
    assert (
        flaws == [None] * 4 + ["dark", "washed_out", "blurred", "fogged", "obscured"] + [None] * 2
    )
    assert (result.seed_count, result.germinated_count) == (10, 0)


def test_pictures_that_began_late_give_left_censored_seeds(tmp_path):
    rig = one_dish_rig(plain_dish(9))
    store = analyse(tmp_path, (rig.frame(hour) for hour in (48, 51, 54)), sown_at_s=-48 * 3600)
    result = dishes_of(store)["A1"]
    early = [seed for seed in result.seeds if "left_censored" in seed.flags]
    assert len(early) == sum(sown.radicle_px(48) > 0 for sown in rig.stays[0].dish.seeds) > 0
    assert {(seed.last_ungerminated_h, seed.germinated_h) for seed in early} == {(None, 48)}
    assert (result.time_zero, result.gaps_h) == ("confirmed", [(0, 48)])


def test_seeds_too_small_for_the_model_give_no_count(tmp_path):
    rig = one_dish_rig(plain_dish(9, length_px=7, seeds=20))
    result = dishes_of(analyse(tmp_path, (rig.frame(hour) for hour in (3, 6, 9))))["A1"]
    assert "seeds_too_small" in result.flags
    assert (result.seed_count, result.indices["germ_percent"]) == (None, None)
