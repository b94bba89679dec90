import json
import time

import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.mqtt.connection import Connection, with_broker
from sproutwatch.reports.summary import write_summary
from sproutwatch.util.times import iso_utc
from support.stores import Sown, command, make_store, rows_of


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    store = make_store(tmp_path_factory.mktemp("rig"), {"A1": Sown([3, 5, None], "=1+1")}, 8)
    fields = json.loads(write_summary(store, "20260504-bench").read_bytes())
    return lambda name, **changes: json.dumps(fields | {"experiment": name, **changes})


def status(age_s=0, **changes):
    at_s = time.time() - age_s
    fields = {"schema": 1, "at": iso_utc(at_s), "interval_s": 1800, "alerts": []}
    fields |= {"last_good_frame_at": iso_utc(at_s), "next_capture_at": iso_utc(at_s + 1800)}
    return json.dumps(fields | {"experiment": {"id": "e", "name": "", "running": True}} | changes)


def retain(broker, payloads):
    connection = Connection(with_broker(None, broker.address))
    for topic, text in payloads.items():
        assert not connection.verdict(connection.send(f"sproutwatch/{topic}", text.encode(), True))
    connection.close()


def pull(broker, out, *options):
    result = command("pull", "--broker", broker.address, "--out", out, *options)
    return {row["rig"]: row for row in rows_of(out / "rigs.csv")}, result.stderr


def test_200_rigs_arrive_although_they_overflow_the_brokers_queue(mosquitto, summary, tmp_path):
    mosquitto.settings.append("max_queued_messages 250")
    mosquitto.restart()
    for rig in range(200):
        payloads = {f"r{rig}/summary/e{at}": summary(f"e{at}") for at in range(3)}
        retain(
            mosquitto, {f"r{rig}/availability": "online", f"r{rig}/status": status(), **payloads}
        )
    rigs, warnings = pull(mosquitto, tmp_path / "out", "--check")
    assert [(row["state"], row["new"]) for row in rigs.values()] == [("online", "3")] * 200
    rows = rows_of(tmp_path / "out/dishes.csv")
    assert len({(row["rig"], row["experiment"]) for row in rows}) == 600 and not warnings
    assert {(row["mean_germ_time"], row["treatment"]) for row in rows} == {("4", "'=1+1")}


def test_repeating_loses_nothing_and_takes_only_what_is_newer(mosquitto, summary, tmp_path):
    out = tmp_path / "out"
    retain(mosquitto, {"a/summary/e": summary("e"), "a/summary/f": summary("f")})
    pull(mosquitto, out)
    written_ns = (out / "dishes.csv").stat().st_mtime_ns
    assert pull(mosquitto, out)[0]["a"]["new"] == "0"
    retain(mosquitto, {"a/summary/e": summary("e", captures=2), "a/summary/f": ""})
    assert "older than the copy here" in pull(mosquitto, out)[1]
    assert (out / "dishes.csv").stat().st_mtime_ns == written_ns
    retain(mosquitto, {"a/summary/e": summary("e", captures=99, run=2)})
    pull(mosquitto, out)
    assert [row["run"] for row in rows_of(out / "dishes.csv")] == ["2", "1"]


def test_stale_and_offline_rigs_are_named(mosquitto, summary, tmp_path):
    hours_ago = iso_utc(time.time() - 5 * 3600)
    statuses = {
        "fine": status(),
        "asleep": status(last_good_frame_at=hours_ago, night=True),
        "hung": status(5 * 3600),
        "blind": status(last_good_frame_at=hours_ago, alerts=[{"message": "no\x1b[2J camera"}]),
        "behind": status(),
        "garbled": "{",
        "gone": status(),
    }
    retain(mosquitto, {f"{rig}/status": text for rig, text in statuses.items()})
    retain(
        mosquitto, {f"{r}/availability": "offline" if r == "gone" else "online" for r in statuses}
    )
    retain(mosquitto, {"behind/summary/e": summary("e", made_at=iso_utc(time.time() - 2e5))})
    rigs, _ = pull(mosquitto, tmp_path)
    states = ["online"] * 2 + ["stale"] * 4 + ["offline"]
    assert [rigs[rig]["state"] for rig in statuses] == states
    assert rigs["blind"]["problems"] == "its last good picture is 5h old; no [2J camera"
    with pytest.raises(SproutwatchError, match="gone is offline, hung is stale"):
        pull(mosquitto, tmp_path, "--check")


def test_foreign_payloads_and_topics_are_left_out(mosquitto, summary, tmp_path):
    impossible = summary("more").replace('"seeds": 3', '"seeds": 1')
    foreign = {
        "../summary/e": summary("e"),
        "a/summary/..": summary(".."),
        "a/summary/x": summary("../../x"),
        "a/summary/text": "hello",
        "a/summary/new": summary("new", schema=2),
        "a/summary/more": impossible,
        "a/summary/nan": summary("nan", usual_spacing_h=float("nan")),
    }
    retain(mosquitto, {**foreign, "a/summary/good": summary("good", rig="../../up")})
    _, warnings = pull(mosquitto, tmp_path / "here/out")
    assert len(warnings.splitlines()) == len(foreign) and "has schema 2" in warnings
    files = [path for path in (tmp_path / "here").rglob("*") if path.is_file()]
    written = {path.relative_to(tmp_path / "here/out").as_posix() for path in files}
    assert written == {"dishes.csv", "rigs.csv", "a/good/summary.json"}
