"""The tracker on made-up detections, for cases that need exact control."""

from dataclasses import replace

import numpy as np
import pytest

from sproutwatch.tracking.dish_tracker import DishTracker
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.rims import Rim

RING = 150 * np.exp(2j * np.pi * np.arange(8) / 8)


def pattern(seed, count=10):
    rng, places = np.random.default_rng(seed), []
    while len(places) < count:
        place = complex(*rng.uniform(-230, 230, 2))
        if abs(place) < 230 and all(abs(place - other) > 190 / count**0.5 for other in places):
            places.append(place)
    return np.array(places)


def detected(places, cell="A1", germinated_p=0.01, sizes_px=24):
    centre = complex(620 * int(cell[1]) - 300, 320)
    xy = np.c_[(centre + places).real, (centre + places).imag]
    half = np.reshape(sizes_px, (-1, 1)) / 2 + 8
    boxes = np.c_[xy - half, xy + half]
    seeds = Detections.from_labels(boxes, np.zeros(len(xy)) + germinated_p, boxes)
    quality = Quality(50, 200, 0.2, 1.8, 0)
    return DishDetections(cell, Rim(centre.real, centre.imag, 300), 1, quality, False, seeds)


def follow(*frames, step_s=1800):
    bench = DishTracker()
    for number, seen in enumerate(frames, 1):
        bench.update(
            number, step_s * number, FrameDetections(seen if isinstance(seen, list) else [seen])
        )
    return bench


def frames_of(bench, dish="A1"):
    return [seed.observations().frames.tolist() for seed in bench.dishes[dish].seed_tracker.seeds]


@pytest.mark.parametrize("count", [3, 10, 60, 200])
@pytest.mark.parametrize("degrees", [4, 25, 170])
def test_seeds_keep_their_identity_when_the_dish_is_turned_and_nudged(count, degrees):
    rng, places = np.random.default_rng(1), pattern(0, count)
    marks = np.linspace(0.1, 0.4, count)
    turned = places * np.exp(1j * np.radians(degrees)) + (9 - 6j) + rng.normal(0, 1, count)
    order = rng.permutation(count)
    before = detected(places, germinated_p=marks, sizes_px=12)
    bench = follow(*[before] * 8, detected(turned[order], germinated_p=marks[order], sizes_px=12))
    for seed in bench.dishes["A1"].seed_tracker.seeds:
        assert len(seed) == 9
        assert np.ptp(seed.observations().logits) == 0


def test_another_sowing_is_never_taken_for_the_old_one():
    for seed in range(60):
        bench = follow(*[detected(pattern(seed))] * 4, *[detected(pattern(seed + 100))] * 2)
        assert bench.resown == {"A1": 5}
        assert frames_of(bench) == [[1, 2, 3, 4]] * 10


def test_resowing_through_a_template_shows_in_the_missing_radicles():
    bench = follow(*[detected(RING, germinated_p=0.999)] * 8, *[detected(RING)] * 2)
    assert bench.resown == {"A1": 9}


def test_alike_patterns_stay_in_their_cells():
    first, second, third = (detected(RING, cell) for cell in ("A1", "A2", "A3"))
    bench = follow(*[[first, second]] * 4, [second, third])
    assert [dish.cell for dish in bench.dishes.values()] == ["A1", "A2", "A3"]
    assert bench.dishes["A1"].frames[-1].flaw == "absent"


def test_a_reflection_is_never_a_seed_and_a_lasting_one_is_reported():
    places = pattern(0, 11)
    seeds, more = detected(places[:10]), detected(places)
    bench = follow(more, *[seeds] * 7, more, seeds)
    assert len(frames_of(bench)) == 10
    assert not bench.dishes["A1"].seed_tracker.lasting_tentative
    bench = follow(*[seeds] * 8, *[more] * 5)
    assert len(frames_of(bench)) == 10
    assert len(bench.dishes["A1"].seed_tracker.lasting_tentative) == 1


def test_seeds_missed_in_the_first_glitter_or_still_being_sown_are_counted():
    places = pattern(0)
    bench = follow(
        *[detected(places[:4])] * 2, *[detected(places[:9])] * 3, *[detected(places)] * 5
    )
    assert len(frames_of(bench)) == 10


def test_a_speck_in_a_waiting_dish_does_not_shut_out_the_sowing():
    bench = follow(*[detected(pattern(1, 1))] * 9, *[detected(pattern(0))] * 3)
    assert frames_of(bench) == [[10, 11, 12]] * 10
    assert bench.dishes["A1"].first_frame == 10


def test_two_seeds_in_one_box_give_no_evidence_and_are_not_dropped():
    others = pattern(0)[np.abs(pattern(0)) > 70]
    apart = detected(np.r_[-12, 12, others])
    merged = detected(np.r_[-1, others], germinated_p=0.99, sizes_px=[48] + [24] * len(others))
    frames = frames_of(follow(*[apart] * 8, merged, merged, apart))
    assert frames[:2] == [[*range(1, 9), 11]] * 2
    assert frames[2:] == [list(range(1, 12))] * len(others)


def test_a_seed_that_rolls_is_followed():
    places = pattern(0)
    rolled = places + np.r_[35, np.zeros(9)]
    assert (
        frames_of(follow(*[detected(places)] * 8, *[detected(rolled)] * 3))
        == [list(range(1, 12))] * 10
    )


def test_seeds_all_floated_a_little_by_watering_are_followed():
    places = pattern(0)
    floated = places + 20 * np.exp(1j * np.random.default_rng(0).uniform(0, 7, 10))
    bench = follow(*[detected(places)] * 8, *[detected(floated)] * 3)
    assert frames_of(bench) == [list(range(1, 12))] * 10
    assert bench.dishes["A1"].frames[8].disturbed


def test_deduplication_spans_classes_but_spares_touching_seeds_and_crossing_radicles():
    bodies = [[0, 0, 40, 40], [2, 1, 42, 41], [24, 0, 64, 40], [100, 0, 140, 40]]
    wholes = np.array([[0, 0, 140, 40]] * 4, float)
    scores, germinated_p = np.array([0.8, 0.9, 0.7, 0.6]), np.array([0.1, 0.9, 0.1, 0.9])
    found = Detections(wholes, np.array(bodies, float), scores, germinated_p, np.zeros(4))
    assert deduplicate(found, 0.5).scores.tolist() == [0.9, 0.7, 0.6]


def test_a_dish_is_followed_to_its_last_seed_while_the_germinated_are_picked_out():
    places, frames = pattern(0), [detected(pattern(0))] * 3
    for picked in (0, 6, 8, 9):
        sprouted = np.arange(picked, 10) < {0: 6, 6: 8, 8: 9, 9: 10}[picked]
        frames.append(detected(places[picked:], germinated_p=np.where(sprouted, 0.99, 0.01)))
    dish = follow(*frames, step_s=86400).dishes["A1"]
    assert [visit.flaw for visit in dish.frames] == [None] * 7
    assert all(seed.last_logit > 0 for seed in dish.seed_tracker.seeds)


def test_picking_out_a_seed_does_not_blind_its_neighbour():
    others = pattern(0)[np.abs(pattern(0)) > 70]
    both, one = detected(np.r_[0, 13 + 13j, others]), detected(np.r_[0, others])
    assert frames_of(follow(*[both] * 8, one, one))[0] == list(range(1, 11))


def test_last_weeks_seedlings_in_the_first_frame_do_not_set_time_zero():
    old, new = detected(pattern(0), germinated_p=0.99), detected(pattern(1))
    for between in ([], [[]] * 20):
        dish = follow(old, *between, new, new).dishes["A1"]
        assert (dish.first_frame, dish.late) == (len(between) + 2, True)


def test_a_dish_photographed_daily_is_resown_not_rearranged():
    frames = [detected(pattern(0))] * 2 + [detected(pattern(1))] * 2
    assert follow(*frames, step_s=86400).resown == {"A1": 3}


@pytest.mark.parametrize("scale", [0.6, 0.9, 1.04, 1.12])
def test_a_camera_that_is_moved_closer_or_further(scale):
    before, after = detected(pattern(0, 50)), detected(pattern(0, 50) * scale, sizes_px=24 * scale)
    after = replace(after, rim=replace(after.rim, radius_px=300 * scale), zoom=1 / scale)
    assert frames_of(follow(*[before] * 8, after)) == [list(range(1, 10))] * 50


def test_a_full_dish_swapped_with_a_sparse_one_takes_its_name_along():
    for seed in range(10):
        full, sparse = pattern(seed, 50), pattern(seed + 50)
        before = [detected(full, "A1"), detected(sparse, "A2")]
        bench = follow(*[before] * 4, [detected(sparse, "A1"), detected(full, "A2")])
        assert [dish.cell for dish in bench.dishes.values()] == ["A2", "A1"]


def test_a_name_guessed_on_a_half_empty_bench_is_put_right():
    guessed = replace(detected(pattern(0), "A1"), cell="A2")
    bench = follow(*[guessed] * 4, [detected(pattern(0), "A1"), detected(pattern(1), "A2")])
    assert [len(frames_of(bench, name)[0]) for name in ("A1", "A2")] == [5, 1]


def flaws_under(light):
    """`light` has a letter for each half hour: d for day, n for a dim night."""
    day = detected(pattern(0))
    looks = {"d": day, "n": replace(day, quality=Quality(10, 45, 0.15, 1.8, 0))}
    return [visit.flaw for visit in follow(*map(looks.get, light)).dishes["A1"].frames]


def test_long_dim_nights_never_become_the_usual_light():
    light = "d" * 6 + ("n" * 32 + "d" * 16) * 3
    assert flaws_under(light) == [{"d": None, "n": "dark"}[letter] for letter in light]


def test_a_dish_sown_in_a_dim_night_is_judged_by_its_first_day():
    flaws = flaws_under(("n" * 32 + "d" * 16) * 2)
    assert flaws == [None] * 48 + ["dark"] * 32 + [None] * 16


def test_a_light_that_stays_dim_for_a_whole_day_is_accepted():
    assert flaws_under("d" * 48 + "n" * 60) == [None] * 48 + ["dark"] * 49 + [None] * 11


CLEAR = Quality(50, 200, 0.2, 1.8, 0, 0, 80, 0.9, 0.03, 0.1)
GLARING = replace(CLEAR, brightest=251, glare=0.3)


def pictured(places, quality=CLEAR, **options):
    return replace(detected(places, **options), quality=quality)


def with_droplets(places, droplets):
    sizes_px = [24] * len(places) + [10] * len(droplets)
    return pictured(np.r_[places, droplets], sizes_px=sizes_px)


def test_a_dish_under_glare_starts_with_its_first_picture():
    hidden = pictured(np.empty(0), replace(GLARING, glare=0.9))
    dish = follow(*[hidden] * 5, *[pictured(pattern(0))] * 3).dishes["A1"]
    assert (dish.first_frame, dish.late) == (1, False)
    assert [one.flaw for one in dish.frames] == ["washed_out"] * 5 + [None] * 3


@pytest.mark.parametrize("sown", [{"glare": 0.8, "ground": 250}, {"glare": 0, "ground": 215}])
def test_bare_white_paper_is_not_glare(sown):
    bare = pictured(np.empty(0), replace(GLARING, glare=1, ground=250))
    dish = follow(*[bare] * 5, pictured(pattern(0), replace(CLEAR, **sown))).dishes["A1"]
    assert (dish.first_frame, dish.late) == (6, True)


@pytest.mark.parametrize("shown", [1, 2, 6, 9])
@pytest.mark.parametrize("hidden_frames", [2, 20])
def test_seeds_that_glare_hid_join_the_dish_when_it_clears(shown, hidden_frames):
    places = pattern(0)
    frames = [pictured(places[:shown], GLARING)] * hidden_frames + [pictured(places)] * 8
    bench = follow(*frames)
    assert sorted(map(len, frames_of(bench))) == [8] * (10 - shown) + [hidden_frames + 8] * shown
    assert (bench.dishes["A1"].first_frame, bench.resown) == (1, {})


def test_droplets_are_neither_seeds_nor_a_resowing():
    places, droplets = np.split(pattern(0, 50), [10])
    bench = follow(*[pictured(places)] * 2, *[with_droplets(places, droplets)] * 20)
    assert (frames_of(bench), bench.resown) == ([list(range(1, 23))] * 10, {})


def test_droplets_that_dry_are_dropped_but_a_seed_that_is_hidden_is_not():
    places, droplets = np.split(pattern(0, 13), [10])
    bench = follow(*[with_droplets(places, droplets)] * 9, *[pictured(places[1:])] * 14)
    assert sorted(map(len, frames_of(bench))) == [9] + [23] * 9


def test_a_dish_overgrown_by_leaves_is_not_resown():
    places, leaves = np.split(pattern(0, 25), [10])
    bench = follow(*[pictured(places)] * 8, *[pictured(np.r_[places[:4], leaves])] * 6)
    assert (bench.resown, bench.dishes["A1"].frames[-1].flaw) == ({}, None)
    assert len(frames_of(bench)) == 10


@pytest.mark.parametrize("count", [1, 2])
def test_noisy_frames_do_not_reset_a_small_dish(count):
    places = pattern(0, count)
    noisy = [pictured(np.r_[places, pattern(seed, 6)]) for seed in (1, 2)]
    bench = follow(*[pictured(places)] * 20, *noisy, pictured(places))
    assert (frames_of(bench), bench.dishes["A1"].late) == ([list(range(1, 24))] * count, False)


def test_fog_shows_however_slowly_it_comes_and_paling_paper_is_not_fog():
    def dish_with(last_blur):
        qualities = [
            replace(CLEAR, contrast=2 * contrast, seed_contrast=contrast, seed_blur=blur)
            for contrast, blur in np.linspace((0.1, 0.02), (0.03, last_blur), 200)
        ]
        return follow(*(pictured(pattern(0), quality) for quality in qualities)).dishes["A1"]

    fogged, paled = dish_with(last_blur=0.06), dish_with(last_blur=0.02)
    assert (fogged.doubts, paled.doubts) == (["fogged"], [])
    assert not any(one.flaw for one in paled.frames)
