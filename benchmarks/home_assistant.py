"""Check discovery and the blueprint against a real Home Assistant, broker and daemon.

python -m benchmarks.home_assistant PYTHON

PYTHON is one that has `homeassistant` and `paho-mqtt`; docs/dashboards.md says how to make it.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from sproutwatch.scenes.timelapse import Rig
from sproutwatch.util.images import encode_jpeg
from support.broker import Mosquitto, free_port, wait_for
from support.command import succeed
from support.rig import RigProcess

HERE = Path(__file__).parent
BLUEPRINT = HERE.parent / "deploy/home-assistant/sproutwatch-alerts.yaml"
PREFIX = "sproutwatch_bench-1_"


class HomeAssistant:
    def __init__(self, python: str, folder: Path, broker_port: int) -> None:
        self._python, self.folder, self._process = python, folder, None
        (folder / "blueprints/automation").mkdir(parents=True)
        shutil.copy(BLUEPRINT, folder / "blueprints/automation")
        inputs = {"notify_action": "notify.phone", "offline_for": {"seconds": 15}}
        config = {
            "http": {"server_host": ["127.0.0.1"], "server_port": free_port()},
            "automation": [{"use_blueprint": {"path": BLUEPRINT.name, "input": inputs}}],
        }
        (folder / "configuration.yaml").write_text(json.dumps(config))
        # What the dialogue for adding the MQTT integration stores.
        entry = {"entry_id": "broker", "domain": "mqtt", "title": "MQTT", "source": "user"}
        entry |= {"version": 1, "data": {"broker": "127.0.0.1", "port": broker_port}}
        stored = {"version": 1, "key": "core.config_entries", "data": {"entries": [entry]}}
        (folder / ".storage").mkdir()
        (folder / ".storage/core.config_entries").write_text(json.dumps(stored))

    def start(self) -> None:
        (self.folder / "seen.json").unlink(missing_ok=True)
        with (self.folder / "log").open("a") as log:
            command = [self._python, "-P", HERE / "home_assistant_probe.py", self.folder]
            self._process = subprocess.Popen(command, stderr=log)
        wait_for(lambda: self._process.poll() or (self.folder / "seen.json").exists(), "it", 240)

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    @property
    def seen(self) -> dict:
        return json.loads((self.folder / "seen.json").read_text())

    def entity(self, key: str) -> dict:
        return self.seen["entities"].get(PREFIX + key) or {}

    def state(self, key: str) -> str | None:
        return self.entity(key).get("state")

    def dishes(self) -> set[str]:
        """By the registry, in which an entity lingers even when it has no state."""
        firsts = {key.removeprefix(PREFIX).split("_")[0] for key in self.seen["entities"]}
        return {first for first in firsts if first[0].isupper()}

    def was_told(self, words: str) -> bool:
        return any(words in told["message"] for told in self.seen["notified"])


def check(claim: str, holds) -> None:
    wait_for(holds, claim, 60)
    print(f"ok  {claim}", flush=True)


def agrees(ha: HomeAssistant, rig: RigProcess) -> bool:
    for dish in rig.results().dishes:
        wanted = {"seeds": dish.seed_count, "germinated": dish.germinated_count}
        wanted |= {
            key: dish.indices[key] for key in ("germ_percent", "mean_germ_time", "t50_coolbear")
        }
        for key, value in wanted.items():
            if ha.state(f"{dish.name}_{key}") != ("unknown" if value is None else str(value)):
                return False
    return True


def start_anew(rig: RigProcess, cells: set[str], seed: int) -> None:
    scene = Rig(seed, rig.grid)
    scene.stays = [stay for stay in scene.stays if stay.cell in cells]
    rig.feed(*(encode_jpeg(scene.frame(hour)) for hour in (0, 1)))
    rig.wait_until_analysed()


def restart_experiment(rig: RigProcess) -> None:
    for verb in ("stop", "start"):
        succeed("experiment", verb, "--config", rig.config)


def check_entities(ha: HomeAssistant, rig: RigProcess) -> None:
    rig.feed(0, 1)
    rig.wait_until_analysed()
    check("the rig and its dishes appear", lambda: ha.dishes() == {"A1", "A2", "A3"})
    check("an undefined index is unknown", lambda: ha.state("A1_t50_coolbear") == "unknown")
    rig.feed(10, 20, 30, 40, 45, 50)
    rig.wait_until_analysed()
    check("every dish's numbers are the rig's", lambda: agrees(ha, rig))
    check("seeds have germinated", lambda: float(ha.state("A1_mean_germ_time")) > 0)
    check(
        "flags are attributes", lambda: "time_zero_assumed" in ha.entity("A1_germ_percent")["flags"]
    )
    check("pictures arrive", lambda: ha.entity("A3_picture")["bytes"] > 2000)
    states = [entity["state"] for entity in ha.seen["entities"].values()]
    check(
        f"all {len(states)} entities have a value",
        lambda: not {"unknown", "unavailable"} & {*states},
    )
    check(
        "an alert shows",
        lambda: ha.state("problem") == "on" and "capture_failed" in ha.state("alerts"),
    )
    check("the blueprint sends it", lambda: ha.was_told("No picture could be taken"))
    check("and says when it is over", lambda: ha.was_told("Over: No picture"))


def check_restarts(ha: HomeAssistant, rig: RigProcess, broker: Mosquitto) -> None:
    rig.kill()
    check(
        "a dead rig is offline",
        lambda: (ha.state("online"), ha.state("A1_seeds")) == ("off", "unavailable"),
    )
    check("the blueprint says so", lambda: ha.was_told("offline"))
    rig.start()
    check("it survives the rig's restart", lambda: agrees(ha, rig))
    ha.stop()
    broker.stop()
    (broker.folder / "mosquitto.db").unlink()
    broker.start()
    ha.start()
    check("and its own, with a broker that forgot everything", lambda: agrees(ha, rig))


def check_removals(ha: HomeAssistant, rig: RigProcess) -> None:
    restart_experiment(rig)
    check(
        "a new experiment blanks the old numbers", lambda: ha.state("A1_germ_percent") == "unknown"
    )
    start_anew(rig, {"A1", "A2"}, seed=2)
    check("a dish that is gone disappears", lambda: ha.dishes() == {"A1", "A2"})
    ha.stop()
    restart_experiment(rig)
    start_anew(rig, {"A1"}, seed=3)
    ha.start()
    check("also if it went while Home Assistant was down", lambda: ha.dishes() == {"A1"})
    check("the dish that is left still works", lambda: agrees(ha, rig))
    rig.stop()
    rig.settings["mqtt.discovery"] = False
    rig.start()
    check("turning discovery off removes the rig", lambda: not ha.seen["entities"])


def main(python: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = Mosquitto(folder / "broker")
        broker.start()
        stack.callback(broker.stop)
        ha = HomeAssistant(python, folder / "home", broker.port)
        stack.callback(lambda: print(f"Its log:\n{(ha.folder / 'log').read_text()}"))
        stack.callback(ha.stop)
        ha.start()
        print(f"Home Assistant {ha.seen['version']}")
        rig = stack.enter_context(RigProcess(folder / "rig", broker.port, grid=(3, 1)))
        rig.settings["capture.interval"] = "1s"
        check_entities(ha, rig.start())
        check_restarts(ha, rig, broker)
        check_removals(ha, rig)


if __name__ == "__main__":
    main(*sys.argv[1:])
