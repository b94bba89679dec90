"""The page as the daemon's child, and as `sproutwatch serve`."""

import os
import re
import signal
import socket
import subprocess
import sys

from sproutwatch.results.summary import parse_summary
from sproutwatch.store.state import Folder
from support.broker import free_port, wait_for
from support.command import read_csv, refusal
from support.page import ask, command_line, page_pid, with_page
from support.rig import RigProcess
from support.stores import rows_of
from tests.edge.web.calling import API, get, judge


def test_the_page_can_neither_stall_nor_outlive_the_daemon(tmp_path):
    with RigProcess(tmp_path) as rig:
        address = with_page(rig, **{"web.password": "open-up"}) + "api/rig"
        assert [ask(address)[0], ask(address, password="open-up")[0]] == [401, 200]
        first = page_pid(rig.process.pid)
        os.kill(first, signal.SIGSTOP)
        rig.feed(0, 1)
        rig.wait_until_analysed()
        os.kill(first, signal.SIGKILL)
        assert ask(address, password="open-up")[1]["analysed_frame"] == 2
        second = page_pid(rig.process.pid)
        assert second != first and b"open-up" not in command_line(second)
        rig.kill()
        wait_for(lambda: not command_line(second), "the page to end", 10)


def test_a_taken_port_is_an_alert_and_stops_nothing(tmp_path):
    port = free_port()
    with RigProcess(tmp_path) as rig, socket.create_server(("127.0.0.1", port)) as taken:
        rig.settings |= {"web.enabled": True, "web.port": port}
        rig.start().feed(0)
        rig.wait_for_alert("page_failed", f"port {port}: Address already in use")
        rig.wait_until_analysed()
        taken.close()
        rig.wait_for_all_clear("page_failed")
        assert ask(f"http://127.0.0.1:{port}/")[0] == 200
        child = page_pid(rig.process.pid)
        rig.stop()
        assert not command_line(child)


def test_serve_keeps_an_analysed_folders_files_current(store):
    Folder.update(store, recording=True)
    command = [sys.executable, "-m", "sproutwatch", "serve", store.folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]
            mark = ask(address + API)[1]["dishes"][0]["marks"][0]
            verdict = {"dish": "A1", "x": mark["x"], "y": mark["y"], "kind": "never"}
            assert ask(f"{address}{API}/corrections", verdict)[0] == 200
            assert ask(f"{address}{API}/stop", {})[0] == 404
        finally:
            server.terminate()
    assert server.returncode == 0
    assert read_csv(store.folder / "dishes.csv")[0]["germinated"] == "3"


def test_serve_names_a_folder_that_holds_nothing(tmp_path):
    assert "holds no Sproutwatch data" in refusal("serve", tmp_path)


def test_downloads_hold_the_latest_correction(client):
    files = {entry["file"]: entry for entry in get(client, f"{API}/downloads")["files"]}
    judge(client, 1, "exclude")
    summary = parse_summary(client.get(files["summary.json"]["address"]).data, "it")
    assert [found.seed_count for found in summary.all_dishes] == [4, 5]
    table = client.get("/experiments/latest/dishes.csv")
    assert rows_of(table.text)[0]["seeds"] == "4"
    assert "attachment" in table.headers["Content-Disposition"]
    for path in ("latest/sproutwatch.db", "latest/..%2Fbench.jpg", "other/dishes.csv"):
        assert client.get(f"/experiments/{path}").status_code == 404
