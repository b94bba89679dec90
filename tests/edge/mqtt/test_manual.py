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
from tests.edge.reports.stores import make_store, random_dishes, study_of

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


def test_real_messages_fit(tmp_path):
    store = make_store(tmp_path, random_dishes(["a", "b"], 5, 10, count=4), hours=20)
    _, results = study_of(store).evidence
    announce_results(store, Topics("rig"), results, {})
    messages = {
        m.topic.split("/")[-1]: json.loads(m.payload) for m in outbox.next_messages(store, 99)
    }
    validate(messages["state"], SCHEMAS["dish-state"])
    validate(messages["event"], SCHEMAS["event"])
    validate(
        json.loads(write_summary(store, results.experiment.id).read_bytes()), SCHEMAS["summary"]
    )


def test_every_kind_of_alert_is_listed():
    package = ROOT / "edge/sproutwatch"
    source = "".join(
        p.read_text() for p in [*package.glob("daemon/**/*.py"), package / "mqtt/publisher.py"]
    )
    raised = re.findall(r'(?:_alert\(\s*|alerts\[|problem = \(|\{)"([a-z]+_\w+|resown)"', source)
    raised += [f"{name}_failed" for name in re.findall(r'Worker\(\s*"(\w+)"', source)]
    listed = re.findall(
        r"`(\w+)`", "".join(re.findall(r"^\|.*?\|", MANUAL.split("## Alerts")[1], re.M))
    )
    assert set(raised) == set(listed)
