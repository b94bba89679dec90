"""200 rigs on one Mosquitto with its default limits, and one `pull` that must get them all.

One real daemon runs a short experiment. Each simulated rig is a copy of its store under another
name, drained by a real publisher over a connection of its own.

python -m benchmarks.fleet [RIGS]
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

from sproutwatch.mqtt.connection import with_broker
from sproutwatch.mqtt.publisher import Publisher
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.database import Store
from support.broker import Mosquitto, wait_for
from support.command import read_csv, succeed
from support.rig import RigProcess


def retained_state(folder):
    with RigProcess(folder, grid=(4, 3)) as rig:
        rig.feed(*range(0, 49, 8))
        rig.start().wait_until_analysed()
        succeed("experiment", "stop", "--config", rig.config)
        wait_for(lambda: rig.query("SELECT count(*) FROM retained WHERE topic LIKE '%/summary/%'"))
    store, prefix = Store(rig.data), Topics(rig.settings["rig"]).prefix
    topics = outbox.retained_topics(store, prefix)
    return {topic.removeprefix(prefix): outbox.retained_payload(store, topic) for topic in topics}


def start_rig(folder, name, state, broker, stopping):
    store, topics = Store(folder / name, create=True), Topics(name)
    with store.transaction():
        for suffix, payload in state.items():
            # Ids are unique to a rig, and the experiment's ends in a random part.
            experiment = next(key for key in state if key.startswith("summary/")).split("/")[1]
            topic = topics.prefix + suffix.replace(experiment, f"e-{name}")
            outbox.enqueue(
                store, topic, payload.replace(experiment.encode(), f"e-{name}".encode()), True
            )
    publisher = Publisher(store, with_broker(None, broker.address), topics)

    def publish():
        while not stopping.is_set():
            publisher.step(stopping)

    threading.Thread(target=publish, daemon=True).start()
    return store


def main(count):
    with tempfile.TemporaryDirectory() as name:
        folder, stopping = Path(name), threading.Event()
        state, broker = retained_state(folder / "real"), Mosquitto(folder / "broker")
        broker.start()
        try:
            started_s = time.perf_counter()
            stores = [start_rig(folder, f"rig-{n}", state, broker, stopping) for n in range(count)]
            wait_for(lambda: not any(map(outbox.count_waiting, stores)), "the outboxes")
            print(f"{count} rigs published {count * len(state)} messages", end=" ")
            print(f"in {time.perf_counter() - started_s:.1f} s")
            started_s = time.perf_counter()
            succeed("pull", "--broker", broker.address, "--out", folder / "pulled")
            rows = read_csv(folder / "pulled" / "dishes.csv")
            print(f"pull: {len({row['rig'] for row in rows})} rigs and {len(rows)} dishes", end=" ")
            print(f"in {time.perf_counter() - started_s:.1f} s")
        finally:
            stopping.set()
            broker.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
