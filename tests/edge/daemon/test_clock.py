"""The real daemon under clocks that jump, start in 1970, fall behind, and change for summer."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from sproutwatch.daemon.workers.summary import latest_night
from sproutwatch.util.images import encode_jpeg
from support.broker import wait_for

NOON_S = datetime.fromisoformat("2026-05-04T12:00+00:00").timestamp()
HOUR_S = 3600


@pytest.fixture
def rig(rig):
    rig.settings |= {"capture.interval": "30m", "timezone": "Europe/Berlin"}
    return rig


def capture(rig, wall_s, uptime_h, boot="first", synced=True, picture=0):
    rig.feed(picture)
    rig.set_clock(wall_s=wall_s, monotonic_s=uptime_h * HOUR_S, boot_id=boot, synced=synced)
    if not rig.process:
        rig.start()
    rig.wait_until_analysed()


def hours(rig):
    results = rig.results()
    return [results.dishes[0].hours_at(taken.at_s) for taken in results.captures.values()]


def test_jumps_either_way_move_no_slot_and_no_hour(rig):
    for slot, jump_h in enumerate([0, 0, 500, 500, -72, 0]):
        capture(rig, NOON_S + (slot / 2 + jump_h) * HOUR_S, slot / 2)
    assert hours(rig) == [0, 0.5, 1, 1.5, 2, 2.5]
    assert rig.saved == 6


def test_a_late_capture_does_not_shift_the_grid(rig):
    for uptime_h in (0, 0.6, 1.0):
        capture(rig, NOON_S + uptime_h * HOUR_S, uptime_h)
    assert hours(rig) == [0, 0.6, 1]
    assert rig.results().dishes[0].grid.times_h.tolist() == [0.6, 1]


def test_frames_from_1970_are_redated_when_the_clock_syncs(rig):
    capture(rig, 30, 0, synced=False)
    capture(rig, 1830, 0.5, synced=False)
    rig.wait_for_alert("clock_unsynced", "not synchronised")
    capture(rig, NOON_S + HOUR_S, 1)
    rig.wait_for_all_clear("clock_unsynced")
    assert rig.results().captures[1].at_s == NOON_S
    assert hours(rig) == [0, 0.5, 1]


def test_resuming_six_hours_behind_is_flagged_until_it_is_mended(rig):
    capture(rig, NOON_S, 0)
    capture(rig, NOON_S + 0.5 * HOUR_S, 0.5)
    rig.kill()
    capture(rig, NOON_S + 0.6 * HOUR_S, 0, "second", synced=False)
    assert "clock_unsure" in rig.results().dishes[0].flags
    capture(rig, NOON_S + 7.1 * HOUR_S, 0.5, "second")
    assert hours(rig) == [0, 0.5, 6.6, 7.1]
    assert "clock_unsure" not in rig.results().dishes[0].flags
    assert rig.results().dishes[0].gaps_h == [(0.5, 6.6)]


def test_the_night_the_clocks_go_back_has_even_slots_one_summary_and_no_dark_alert(rig, subscriber):
    rig.settings |= {"summary.at": "02:30", "capture.night": ["02:00", "03:00"]}
    start_s = datetime.fromisoformat("2026-10-25T01:00+02:00").timestamp()
    black = encode_jpeg(np.zeros((648, 648, 3), np.uint8))
    for slot in range(8):
        capture(rig, start_s + slot * HOUR_S / 2, slot / 2, picture=black if 2 <= slot < 6 else 0)
        if slot == 3:
            wait_for(lambda: [m for m in subscriber.messages if "/summary/" in m.topic])
            subscriber.wait_for("/status", night=True)
    wait_for(lambda: not subscriber.json("/status")[-1]["night"], "the morning's status")
    rig.stop()
    wait_for(lambda: b"offline" in subscriber.payloads("/availability"), "the last message")
    assert hours(rig) == [slot / 2 for slot in range(8)]
    assert len([m for m in subscriber.messages if "/summary/" in m.topic]) == 1
    assert not rig.query("SELECT count(*) FROM alerts WHERE source = 'bench'")


def test_a_summary_missed_in_downtime_is_caught_up(rig):
    capture(rig, NOON_S, 0)
    rig.kill()
    assert not (rig.data / "summaries").exists()
    capture(rig, NOON_S + 22 * HOUR_S, 0, "second")
    wait_for(lambda: list(rig.data.glob("summaries/*/report.html")))


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_there_is_one_night_a_day_when_the_clocks_change(day):
    start_s = datetime.fromisoformat(f"{day}T12:00+00:00").timestamp()
    instants_s = np.arange(start_s, start_s + 48 * HOUR_S, 600)
    assert len({latest_night(s, time(2, 30), ZoneInfo("Europe/Berlin")) for s in instants_s}) == 3
