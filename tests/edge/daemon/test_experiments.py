"""Starting, stopping, resowing, pruning and backing up a live rig."""

import json
import re
import socket
import time

from sproutwatch.store.database import Store
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.published import written_summaries
from support.broker import wait_for
from support.command import refusal, sproutwatch, succeed
from support.rig import RigProcess, calls, captures_received, picture


def test_resowing_is_offered_a_new_experiment_and_old_results_stand(rig, subscriber):
    def experiment(*arguments):
        return succeed("experiment", *arguments, "--config", rig.config)

    rig.feed(0, 1, 2, 40, 41, 42)
    rig.start().wait_until_analysed()
    assert "Took over" in experiment("start", "first lot")
    assert "is running" in refusal("experiment", "start", "--config", rig.config)
    before = calls(rig.results())
    rig.feed(picture(0, seed=2), picture(1, seed=2))
    rig.wait_for_alert("resown", "--from-capture 7")
    experiment("start", "second lot", "--from-capture", "7")
    old, new = list_experiments(Store(rig.data))

    def captures_of_new():
        return {s["capture"] for s in subscriber.json("/state") if s["experiment"] == new.id}

    wait_for(lambda: captures_of_new() == {1, 2})
    assert b"" in subscriber.payloads("/A1/state")
    assert calls(rig.results("first lot")) == before
    assert rig.results("second lot").dishes[0].germinated_count == 0
    rig.wait_for_all_clear("resown")

    def is_closed():
        """A summary begun before the end may say "ended" too, and is then written again."""
        written = written_summaries(Store(rig.data)).get(old.id)
        return written and written.ended

    wait_for(is_closed, "the closing summary")
    closing = json.loads((rig.data / "summaries" / old.id / "summary.json").read_text())
    assert subscriber.wait_for(f"/summary/{old.id}", **closing) == closing
    # Captures 7 and 8 are in both experiments, since other dishes may have germinated in them.
    assert (closing["running"], closing["captures"]) == (False, 8)
    assert "resown" in [note["code"] for note in closing["notes"]]
    assert rig.results("first lot").dishes[0].last_good_frame.frame == 6
    assert [line.split()[-3] for line in experiment("list").splitlines()[1:]] == [
        "ended",
        "running",
    ]


def test_after_a_stop_only_unknown_seeds_open_an_experiment(rig, tmp_path):
    config = ("--config", rig.config)
    rig.feed(0, 1, 2)
    rig.start().wait_until_analysed()
    succeed("experiment", "stop", *config)
    assert "no experiment is running" in refusal("experiment", "stop", *config)
    rig.feed(20, 40)
    rig.wait_until_analysed()
    assert rig.query("SELECT count(*) FROM experiments") == 1
    rig.feed(*(picture(hour, seed=2) for hour in (0, 1, 2)))
    rig.wait_until_analysed()
    old, new = list_experiments(Store(rig.data))
    assert (old.last_frame, new.first_frame, new.automatic) == (3, 6, True)

    before = calls(rig.results(old.id))
    assert "8 new pictures" in succeed("backup", tmp_path / "copy", *config)
    assert "would delete 2" in succeed("prune", "--experiment", old.id, *config)
    assert "Deleted 0" in succeed("prune", "--experiment", new.id, "--yes", *config)
    assert "Deleted 2" in succeed("prune", "--experiment", old.id, "--yes", *config)
    assert len(list((rig.data / "frames").iterdir())) == 6
    assert calls(rig.results(old.id)) == before
    assert "0 new pictures" in succeed("backup", tmp_path / "copy", *config)
    rig.data = tmp_path / "copy"
    assert len(list((rig.data / "frames").iterdir())) == 8
    assert calls(rig.results(old.id)) == before


def test_an_experiment_starts_at_once_and_ends_at_its_planned_length(rig, subscriber):
    rig.settings["capture.interval"] = "30m"
    rig.feed(0, 0, 0.5, 1, 1.5)
    rig.set_clock(wall_s=1.8e9, monotonic_s=0, boot_id="a", synced=True)
    rig.start()
    wait_for(lambda: captures_received(subscriber))
    succeed("experiment", "stop", "--config", rig.config)
    succeed("experiment", "start", "timed", "--length", "1h", "--config", rig.config)
    for slot in range(4):
        rig.set_clock(wall_s=1.8e9 + 1800 * slot, monotonic_s=1800 * slot, boot_id="a", synced=True)
        wait_for(lambda slot=slot: rig.saved == slot + 2)
    rig.wait_until_analysed()
    assert not rig.results("timed").experiment.running
    assert list(rig.results("timed").captures) == [2, 3, 4]


def test_sown_now_is_questioned_when_the_rig_saw_the_seeds_hours_ago(tmp_path):
    with RigProcess(tmp_path) as rig:
        rig.settings["capture.interval"] = "30m"
        rig.set_clock(wall_s=time.time() - 5 * 3600, monotonic_s=0, boot_id="a", synced=True)
        rig.feed(0)
        rig.start().wait_until_analysed()
        done = sproutwatch("experiment", "start", "--sown-at", "now", "--config", rig.config)
    assert "Took over" in done.stdout
    assert "warning: the seeds were there 5" in done.stderr


def test_a_rig_with_no_name_keeps_the_one_it_drew(tmp_path):
    with RigProcess(tmp_path) as rig:
        del rig.settings["rig"]
        names = []
        for _ in range(2):
            rig.feed(0)
            rig.start().wait_until_analysed()
            rig.stop()
            names.append(json.loads(succeed("status", "--config", rig.config, "--json"))["rig"])
    assert names[0] == names[1]
    host, suffix = names[0].rsplit("-", 1)
    assert socket.gethostname().startswith(host.split("-")[0])
    assert re.fullmatch("[0-9a-f]{4}", suffix)
