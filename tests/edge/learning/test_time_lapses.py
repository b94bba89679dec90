"""Learning from verdicts on time-lapses, in a folder and on a running rig."""

from dataclasses import replace

import numpy as np

from benchmarks.odd_species import KINDS, sow
from benchmarks.review_learning import Truth, drawn, play_verdicts, remaining_errors, right_answers
from benchmarks.time_lapses import analyse
from sproutwatch.learning.learn import learn
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.lessons import read_shifts
from sproutwatch.store.lock import heavy_work
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import Model
from support.broker import Subscriber, wait_for
from support.page import ask, with_page
from support.rig import RigProcess
from support.stores import command
from tests.edge.learning.reviewing import as_they_lie, calls, name_species, results_of


class Unconvinced(Model):
    """Finds the seeds and their roots, and never takes one for a radicle."""

    def detect(self, rgb):
        found = super().detect(rgb)
        return replace(found, germinated_p=np.full_like(found.scores, 0.02))


def test_onsets_are_learnt_without_judging_every_picture(tmp_path):
    hours, model = np.arange(6, 38, 2), Unconvinced(threads=1)
    model.card.second_opinion = None
    truths = drawn(KINDS["plain pea"], hours, tmp_path / "in", seed=3, dishes=1, seeds=30)
    results, store = (
        analyse(tmp_path / "in", tmp_path / "out", model, 7200),
        Store(tmp_path / "out"),
    )
    answers, _ = right_answers(results, {results.captures[1].frame.series: truths["dish0"]})
    play_verdicts(store, results, answers, 20, as_they_lie)
    wrong = sum(remaining_errors(store, answers))
    [outcome] = learn(store, find_experiment(store))
    assert wrong >= 4 and sum(remaining_errors(store, answers)) <= wrong / 2

    [dish], shifts = (
        results_of(store).dishes,
        read_shifts(store, outcome.lesson.id, results.experiment),
    )
    assert len(shifts) < 0.7 * len(hours) * len(dish.candidates)
    for seed in dish.seeds:  # no change of class rests on an interpolated shift
        own = shifts["frame"][np.hypot(shifts["x"] - seed.x, shifts["y"] - seed.y) < 15]
        changes = np.flatnonzero(np.diff(seed.observations.logits >= 0))
        assert set(seed.observations.frames[np.r_[changes, changes + 1]]) <= set(own)


def sow_among_grit(rig, seed):
    """Show the rig a new dish, and give a picture of it and its truth."""
    bench, things = sow(replace(KINDS["among grit"], grit_share=0.35), seed, 36)
    places = np.array([complex(*xy) for xy, is_seed, _ in things if is_seed])
    picture = encode_jpeg(bench.frame(4))
    rig.feed(picture, picture)
    rig.wait_until_analysed()
    return picture, {"": Truth(places, [None] * len(places), 15)}


def test_a_running_experiment_gains_and_so_does_the_next(tmp_path, mosquitto):
    with RigProcess(tmp_path, mosquitto.port) as rig, Subscriber(mosquitto) as heard:
        address = with_page(rig)
        _, truths = sow_among_grit(rig, seed=1)
        store, at_rig = Store(rig.data), ("--config", rig.config)
        name_species(store, A1="sorghum")
        answers, _ = right_answers(results_of(store), truths)
        play_verdicts(store, results_of(store), answers, 22, as_they_lie)
        wrong = sum(remaining_errors(store, answers))
        lessons = f"{address}api/experiments/latest/lessons"
        with heavy_work(rig.data):  # as while a summary is written
            assert ask(lessons, {})[0] == 200
            assert ask(lessons, {}) == (409, {"error": "learning is under way already"})
        assert "Applied" in wait_for(lambda: ask(lessons)[1]["said"])[0]
        heard.wait_for("/A1/state", seeds=results_of(store).dishes[0].seed_count)
        command("experiment", "stop", *at_rig)
        first, ended = find_experiment(store).id, calls(store)
        assert wrong >= 3 and sum(remaining_errors(store, answers)) <= wrong / 2

        command("experiment", "start", "next", *at_rig)
        picture, truths = sow_among_grit(rig, seed=2)
        answers, _ = right_answers(results_of(store), truths)
        wrong = sum(remaining_errors(store, answers))
        name_species(store, A1="Sorghum")
        rig.feed(picture)
        rig.wait_until_analysed()
        assert wrong >= 6 and sum(remaining_errors(store, answers)) <= wrong / 2
        [dish] = results_of(store).dishes
        heard.wait_for("/A1/state", capture=3, seeds=dish.seed_count)
        assert dish.lesson and calls(store, first) == ended
