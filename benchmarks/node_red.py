"""Check the flow in a real Node-RED and Chromium, with two real daemons.

python -m benchmarks.node_red MODULES [SCREENSHOT]

MODULES is a `node_modules` with node-red and @flowfuse/node-red-dashboard.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Page, expect

from support.broker import Mosquitto, free_port, wait_for
from support.browser import DESKTOP, chromium
from support.command import succeed
from support.rig import RigProcess

FLOW = Path(__file__).parents[1] / "deploy/node-red/sproutwatch.json"


def start_node_red(modules: Path, folder: Path, broker_port: int, port: int) -> subprocess.Popen:
    flow = json.loads(FLOW.read_text())
    [broker] = [node for node in flow if node["type"] == "mqtt-broker"]
    broker |= {"broker": "127.0.0.1", "port": broker_port}
    (folder / "flows.json").write_text(json.dumps(flow))
    (folder / "node_modules").symlink_to(modules)
    settings = {"uiHost": "127.0.0.1", "uiPort": port, "flowFile": "flows.json"}
    settings |= {"telemetry": {"enabled": False}, "disableEditor": True}
    (folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    with (folder / "node-red.log").open("w") as log:
        command = ["node", modules / "node-red/red.js", "--userDir", folder]
        return subprocess.Popen(command, stdout=log, stderr=log)


def check_dashboard(page: Page, north: RigProcess, south: RigProcess) -> None:
    expect(page.locator("[data-dish]")).to_have_count(4)
    print("ok  two rigs show their dishes")
    north.feed(10, 20, 30, 40, 45, 50)
    north.wait_until_analysed()
    for dish in north.results().dishes:
        assert dish.germinated_count
        shown = page.locator(f"[data-rig=north] [data-dish={dish.name}]")
        expect(shown).to_contain_text(f"{dish.germinated_count} of {dish.seed_count}")
    page.wait_for_function("[...document.images].filter((i) => i.naturalWidth > 300).length == 4")
    print("ok  counts and pictures follow the rig with no reload")
    expect(page.locator("[data-rig=north] .sw-alert").first).to_be_visible()
    south.kill()
    expect(page.locator("[data-rig=south] h2")).to_contain_text("offline")
    print("ok  alerts show, and a dead rig is offline")
    page.reload()
    expect(page.locator("[data-dish]")).to_have_count(4)
    print("ok  a new visitor sees the present state")


def check_new_experiment(page: Page, north: RigProcess) -> None:
    succeed("experiment", "stop", "--config", north.config)
    succeed("experiment", "start", "<i>next</i>", "--config", north.config)
    expect(page.locator("[data-rig=north] [data-dish]")).to_have_count(0)
    expect(page.locator("[data-rig=north]")).to_contain_text("<i>next</i>")
    print("ok  old dishes disappear, and a name stays text")


def main(modules: str, screenshot: str | None = None) -> None:
    expect.set_options(timeout=60_000)
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        broker, log = Mosquitto(folder / "broker"), folder / "node-red.log"
        broker.start()
        stack.callback(broker.stop)
        node_red = stack.enter_context(
            start_node_red(Path(modules).resolve(), folder, broker.port, port)
        )
        stack.callback(node_red.terminate)
        stack.callback(lambda: print(f"Its log:\n{log.read_text()}"))
        rigs = [RigProcess(folder / name, broker.port, (2, 1), name) for name in ("north", "south")]
        for rig in rigs:
            stack.enter_context(rig.start()).feed(0, 1)
        wait_for(lambda: "Connected to broker" in log.read_text(), "Node-RED")
        page = stack.enter_context(chromium()).new_page(**DESKTOP)
        page.goto(f"http://127.0.0.1:{port}/dashboard/sproutwatch")
        check_dashboard(page, *rigs)
        if screenshot:
            page.screenshot(path=screenshot, full_page=True)
        check_new_experiment(page, rigs[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
