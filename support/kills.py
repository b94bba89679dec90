"""Killing the daemon at random moments, and checking that it made no difference."""

import random
import time

from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames, read_frame
from support.broker import Subscriber, wait_for
from support.rig import RigProcess, calls, captures_received, picture


def assert_survives_kills(folder, broker, kills, seed=0):
    """Most kills land while frames are saved, analysed and published; the rest during start-up."""
    rng, hours = random.Random(seed), [48 * n / (2 * kills + 1) for n in range(2 * kills + 2)]
    with RigProcess(folder / "calm") as calm:
        calm.settings["capture.interval"] = "0.05s"
        calm.feed(*hours)
        calm.start().wait_until_analysed()
    with RigProcess(folder / "killed", broker.port) as rig, Subscriber(broker) as subscriber:
        rig.settings["capture.interval"] = "0.05s"
        for kill in range(kills):
            starts = rig.log.count("is running") if kill else 0
            rig.start()
            if rng.random() < 0.15:
                time.sleep(rng.uniform(0, 0.8))
            else:
                wait_for(lambda starts=starts: rig.log.count("is running") > starts, "the start")
            time.sleep(rng.uniform(0, 0.3))
            rig.feed(*hours[2 * kill : 2 * kill + 2])
            time.sleep(rng.uniform(0, 0.25))
            rig.kill()
        rig.feed(*hours[-2:])
        rig.start().wait_until_analysed()
        wait_for(lambda: len(hours) in captures_received(subscriber), "the last capture")
        assert captures_received(subscriber) == list(range(1, len(hours) + 1))
    store = Store(rig.data)
    assert store.value("PRAGMA integrity_check") == "ok"
    assert [read_frame(store, frame) for frame in list_frames(store)] == [picture(h) for h in hours]
    assert len(list((rig.data / "frames").iterdir())) == len(hours)
    assert store.value("SELECT count(*) FROM experiments") == 1
    assert calls(rig.results()) == calls(calm.results())
    assert rig.results().dishes[0].germinated_count > 0
    return len(hours)
