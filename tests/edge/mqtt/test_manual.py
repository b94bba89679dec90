"""docs/mqtt.md and the schemas say what the code does."""

import json
import re
import runpy
from pathlib import Path

import pytest
from jsonschema import validate

from sproutwatch.mqtt.announce import announce_results
from sproutwatch.mqtt.topics import Topics
from sproutwatch.reports.summary import write_summary
from sproutwatch.store import outbox
from support.stores import make_store, random_dishes, study_of

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/mqtt.md").read_text(encoding="utf-8")
SCHEMAS = runpy.run_path(str(ROOT / "docs/schemas/generate.py"))["schemas"]()


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_schema_is_current_and_its_examples_fit(name):
    written = json.loads((ROOT / f"docs/schemas/{name}.json").read_bytes())
    assert written == SCHEMAS[name], "run python docs/schemas/generate.py"
    [section] = [part for part in MANUAL.split("\n### ") if f"(schemas/{name}.json)" in part]
    examples = re.findall(r"```json\n(.*?)```", section, re.DOTALL)
    assert examples
    for example in examples:
        validate(json.loads(example), written)


@pytest.mark.parametrize("folder", ["docs/schemas", "tests/fixtures/v0.1.0/schemas"])
def test_real_messages_fit_the_manual_and_what_subscribers_were_promised(tmp_path, folder):
    def check(message, name):
        validate(json.loads(message), json.loads((ROOT / folder / f"{name}.json").read_bytes()))

    store = make_store(tmp_path, random_dishes(["a", "b"], 5, 10, count=4), hours=20)
    _, results = study_of(store).evidence
    announce_results(store, Topics("rig"), results, {})
    messages = {m.topic.split("/")[-1]: m.payload for m in outbox.next_messages(store, 99)}
    check(messages["state"], "dish-state")
    check(messages["event"], "event")
    check(write_summary(store, results.experiment.id).read_bytes(), "summary")
