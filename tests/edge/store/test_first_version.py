"""What version 0.1.0 stored opens whole. Its own code wrote the fixtures."""

import json
import lzma
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.mqtt.announce import announce_results
from sproutwatch.mqtt.topics import Topics
from sproutwatch.results.builder import load_results
from sproutwatch.results.summary import read_summary
from sproutwatch.rig.backup import back_up
from sproutwatch.store import outbox, state
from sproutwatch.store.alerts import open_alerts
from sproutwatch.store.audits import read_audit
from sproutwatch.store.database import Store
from sproutwatch.store.detections import list_runs, read_detections
from sproutwatch.store.experiments import find_experiment, read_corrections, undo_correction
from sproutwatch.store.frames import list_frames
from sproutwatch.store.layouts import next_layout
from sproutwatch.store.published import written_summaries
from sproutwatch.vision.model import Model
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import command, rows_of

FIXTURES = Path(__file__).parents[2] / "fixtures/v0.1.0"
# Opens a store, and is killed as the migration reaches the statement that is named.
KILLED_HALF_WAY = """
import os, signal, sqlite3, sys
from pathlib import Path
from sproutwatch.store.database import Store

connect = sqlite3.connect

def die_at(statement):
    if statement.strip().startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that changed pages reach the file early
    connection.set_trace_callback(die_at)
    return connection

sqlite3.connect = traced
Store(Path(sys.argv[1]))
"""


def unpack(name, folder):
    (folder / name).mkdir()
    content = lzma.decompress((FIXTURES / name / "sproutwatch.db.xz").read_bytes())
    (folder / name / "sproutwatch.db").write_bytes(content)
    return folder / name


def dump(folder):
    with closing(sqlite3.connect(folder / "sproutwatch.db")) as connection:
        return [line for line in connection.iterdump() if "_sqlite_migrations" not in line]


def columns(rows, *names):
    return [[row[name] for name in names] for row in rows]


@pytest.mark.parametrize("name", ["rig", "backup", "recording"])
def test_designs_corrections_and_audits_give_the_tables_that_they_gave(tmp_path, name):
    """The model's own onsets are not compared, since they may be found better by now."""
    folder = unpack(name, tmp_path)
    command("export", "--data", folder, "--out", tmp_path, "--format", "seeds,dishes")
    then, now = rows_of(FIXTURES / name / "seeds.csv"), rows_of(tmp_path / "seeds.csv")
    assert list(now[0]) == list(then[0])
    stated = (
        "dish",
        "seed",
        "x",
        "y",
        "excluded",
        "treatment",
        "lot",
        "seeds_sown",
        "run",
        "model",
    )
    stated += ("time_zero", "time_zero_at", "count_every", "until", "rig", "experiment")
    assert columns(now, *stated) == columns(then, *stated)
    reviewed = [index for index, row in enumerate(then) if row["seed_flags"].endswith("ed")]
    assert len(reviewed) == 5
    for index in reviewed:
        hours = ("last_ungerminated_h", "germinated_h", "counted_h")
        assert columns([now[index]], *hours) == columns([then[index]], *hours)
    assert not any("correction_unmatched" in row["flags"] for row in now)

    client = make_app(Site(Store(folder))).test_client()
    audit = rows_of(client.get("/experiments/latest/audit.csv").text)
    answers = ("dish", "seed", "outcome", "person_h", "reviewed_before")
    assert columns(audit, *answers) == columns(rows_of(FIXTURES / name / "audit.csv"), *answers)
    assert all(drawn.final for drawn in read_audit(Store(folder), find_experiment(Store(folder))))


def test_a_rig_keeps_its_runs_messages_and_place(tmp_path):
    store = Store(unpack("rig", tmp_path))
    experiment = find_experiment(store, "Salt trial")
    assert [(run.frames, run.complete) for run in list_runs(store, experiment)] == [(9, True)] * 2
    waiting = [message.topic for message in outbox.next_messages(store, 999)]
    assert waiting == json.loads((FIXTURES / "rig/waiting.json").read_text())
    assert [alert.kind for alert in open_alerts(store)] == ["broker_unreachable"]
    cursor = state.Cursor.read(store)
    assert (cursor.experiment, cursor.frame) == (experiment.id, 9)
    assert (
        cursor.revision == experiment.revision == written_summaries(store)[experiment.id].revision
    )
    assert state.Folder.read(store).rig == "bench-1"
    assert state.Discovery.read(store).dishes == ["A1", "A2"]
    assert len(state.InstalledModels.read(store).files) == 1
    assert not state.Preview.read(store).waiting
    layout = Layout((2, 1), size_mm=90)
    taken = [frame.layout for frame in list_frames(store)]
    assert taken == [replace(layout, size_mm=85)] * 3 + [layout] * 6
    assert next_layout(store, Layout((2, 1))) == layout
    assert {stored.card for stored in read_detections(store, 1, 1)} == {None}


def test_a_recording_keeps_its_chosen_run_and_schedule(tmp_path):
    store = Store(unpack("recording", tmp_path))
    folder = state.Folder.read(store)
    assert (folder.recording, folder.dated, folder.schedule.unit) == (True, False, "d")
    assert find_experiment(store).run == 2


def test_no_seed_is_announced_as_germinated_a_second_time(tmp_path):
    store = Store(unpack("rig", tmp_path))

    def events():
        waiting = outbox.next_messages(store, 999)
        return [json.loads(m.payload) for m in waiting if m.topic.endswith("/event")]

    before = events()
    announce_results(store, Topics("bench-1"), load_results(store, find_experiment(store)), {})
    seeds = [event for event in events() if "seed" in event]
    first = [(event["dish"], event["seed"]) for event in seeds if event["type"] == "germinated"]
    assert len(first) == len(set(first)) > 10
    assert len({event["id"] for event in events()}) == len(events()) > len(before)


def test_an_old_backup_is_brought_up_to_date_unless_it_was_reviewed(tmp_path):
    store, backup = Store(unpack("rig", tmp_path)), unpack("backup", tmp_path)
    (tmp_path / "laptop").mkdir()
    reviewed = Store(unpack("backup", tmp_path / "laptop"))
    experiment = find_experiment(reviewed)
    undo_correction(reviewed, experiment.id, read_corrections(reviewed, experiment.id)[0].id)
    with pytest.raises(SproutwatchError, match="undone corrections"):
        back_up(store, reviewed.folder)
    back_up(store, backup)
    assert len(list_runs(Store(backup), experiment)) == 2


@pytest.mark.parametrize("statement", ["CREATE TABLE audit_seeds", "DROP TABLE looks", "COMMIT"])
def test_a_migration_that_is_killed_loses_nothing(tmp_path, statement):
    folder = unpack("rig", tmp_path)
    before = dump(folder)
    child = subprocess.run([sys.executable, "-c", KILLED_HALF_WAY, folder, statement])
    assert child.returncode == -signal.SIGKILL
    assert (folder / "sproutwatch.db-journal").exists()
    assert dump(folder) == before
    (tmp_path / "calm").mkdir()
    assert dump(Store(folder).folder) == dump(Store(unpack("rig", tmp_path / "calm")).folder)


def test_a_summary_gives_the_tables_that_its_rig_gave(tmp_path):
    path = FIXTURES / "summary.json"
    command("export", "--summary", path, "--out", tmp_path, "--format", "dishes,report,treatments")
    assert rows_of(tmp_path / "dishes.csv") == rows_of(FIXTURES / "rig/dishes.csv")
    assert json.loads(read_summary(path).to_json()) == json.loads(path.read_bytes())


def test_a_model_file_runs():
    model = Model(FIXTURES / "one-seed.onnx")
    model.warm_up()
    assert model.detect(np.zeros((624, 624, 3), np.uint8)).germinated.tolist() == [True]
