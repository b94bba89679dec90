"""Learning from verdicts on counted photos, with the real models."""

import shutil
import threading

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from benchmarks.review_learning import remaining_errors, right_answers
from sproutwatch.cli import app
from sproutwatch.config import WebConfig
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Verdict
from sproutwatch.experiments import audit
from sproutwatch.experiments.review import record_verdict, review_queue
from sproutwatch.learning.keeping import keep_lesson
from sproutwatch.learning.learn import learn
from sproutwatch.reports.study import Study
from sproutwatch.results.summary import parse_summary
from sproutwatch.store.audits import read_audit
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.lessons import read_lessons
from sproutwatch.web.app import make_server
from sproutwatch.web.listening import open_socket, page_address
from sproutwatch.web.site import Site
from support.browser import PHONE, chromium
from support.stores import command, rows_of
from tests.edge.learning.reviewing import calls, name_species, results_of

SPECIES = "<i>Sorghum</i> '; --"


def refused(*arguments):
    with pytest.raises(SproutwatchError) as error:
        CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return str(error.value)


def test_verdicts_mend_other_calls_on_the_record_until_undone(store, answers, review):
    name_species(store, dish0=SPECIES, dish1=SPECIES.upper(), dish2=SPECIES)
    review(32)
    evidence = [tuple(row) for row in store.rows("SELECT * FROM dish_detections")]
    before, wrong = calls(store), sum(remaining_errors(store, answers))
    said = command("learn", "--data", store.folder).output
    assert wrong >= 6 and sum(remaining_errors(store, answers)) <= wrong / 2
    results = results_of(store)
    for _, seed in review_queue(results):
        assert not seed.corrections or calls(store)[seed.id] == before[seed.id]
    assert [tuple(row) for row in store.rows("SELECT * FROM dish_detections")] == evidence

    [lesson] = parse_summary(Study.of(store, results).summary_json(), "summary").lessons
    assert lesson.verdicts == 32 and lesson.wrong_after < lesson.wrong_before
    assert f"Applied {lesson.id}" in said
    assert lesson.id in command("learn", "list", "--data", store.folder).output
    dishes = rows_of(store.folder / "dishes.csv")
    assert {row["model"] for row in dishes} == {f"{results.models[0]}+{lesson.id}"}
    report = (store.folder / "report.html").read_text()
    assert lesson.id in report and "<i>" not in report.lower()

    command("learn", "undo", "--data", store.folder)
    assert calls(store) == before
    assert lesson.id not in (store.folder / "dishes.csv").read_text()
    assert "has no lesson" in refused("learn", "undo", "--data", store.folder)


def test_a_lesson_is_carried_to_its_species_and_model_only(counted, store, review, tmp_path):
    review(40)
    assert "this experiment only" in command("learn", "--data", store.folder).output
    file, other = tmp_path / "odd.json", Store(shutil.copytree(counted[0] / "two", tmp_path / "2"))
    command("learn", "save", file, "--data", store.folder)
    answers, before = right_answers(results_of(other), counted[1])[0], calls(other)
    wrong = sum(remaining_errors(other, answers))
    name_species(other, dish3="sorghum", dish4="sorghum")
    use = ("learn", "use", file, "--data", other.folder)
    assert "--species which the lesson is for: sorghum" in refused(*use)
    command(*use, "--species", "Sorghum")
    assert sum(remaining_errors(other, answers)) <= wrong / 2 and wrong >= 4

    dish = results_of(other).dishes[0]
    dropped = next(find for find in dish.candidates if find.rejected)
    assert "corrected" not in dish.flags
    record_verdict(other, results_of(other), dish, dropped.first_place, Verdict.NEVER)
    assert calls(other)[dropped.id] is None

    del before[dropped.id]
    name_species(other, dish3="millet", dish4="millet")
    assert before.items() <= calls(other).items()
    lesson = read_lessons(other)[0].lesson
    keep_lesson(other, lesson.model_copy(update={"model": "old"}), "millet", find_experiment(other))
    assert before.items() <= calls(other).items()
    assert any("only the model old" in note.text for note in results_of(other).notes)
    file.write_text(lesson.model_copy(update={"opinion": "old"}).model_dump_json())
    assert "was learnt with old" in refused(*use)
    file.write_text("{}")
    assert "is not a lesson" in refused(*use)


def test_verdicts_that_are_few_or_teach_nothing_change_nothing(store):
    results = results_of(store)
    for count, (dish, seed) in enumerate(review_queue(results)[-24:], 1):
        record_verdict(store, results, dish, seed.first_place, Verdict.ACCEPT, seed.onset_frame)
        if count == 19:
            assert "and has 19" in command("learn", "--data", store.folder).output
    said = command("learn", "--data", store.folder).output
    assert "Wrong on 0 of 24 before" in said and "Nothing was changed" in said
    assert read_lessons(store) == []


def test_a_lesson_knows_nothing_of_an_audit(store, review, answers):
    results = results_of(store)
    audit.draw_seeds(store, results, 1000)
    for position in range(len(read_audit(store, results.experiment))):
        audit.record_answer(store, results, position, "never", None)
    assert "and has 0" in command("learn", "--data", store.folder).output
    review(40)
    [outcome] = learn(store, find_experiment(store))
    assert outcome.lesson is None
    assert "Verdicts on 40 seeds of the audit are not used." in outcome.lines


def test_pictures_that_are_gone_are_named(store, review):
    review(40)
    store.execute("UPDATE frames SET path = 'gone.jpg', pruned = 1")
    assert "40 reviewed finds were pruned" in command("learn", "--data", store.folder).output
    assert read_lessons(store) == []


def test_the_button_learns_and_takes_back(store, review):
    name_species(store, dish0=SPECIES, dish1=SPECIES, dish2=SPECIES)
    review(32)
    before, listener = calls(store), open_socket(WebConfig(port=0), None)
    threading.Thread(target=make_server(Site(store), listener, None).run, daemon=True).start()
    with chromium() as browser:
        page = browser.new_page(**PHONE)
        page.goto(f"{page_address(listener)}#review")
        page.get_by_role("button", name="Learn from my verdicts").click()
        expect(page.locator("#learning")).to_contain_text("Applied lesson-", timeout=60_000)
        expect(page.locator("#learning")).to_contain_text(f"For {SPECIES}:")
        expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=30_000)
        assert calls(store) != before
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        page.get_by_role("button", name="Take this lesson back").click()
        expect(page.locator("#learning")).not_to_contain_text("lesson-", timeout=30_000)
    assert calls(store) == before
