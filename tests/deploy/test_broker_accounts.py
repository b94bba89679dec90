"""The accounts that `sproutwatch-broker` makes, on a real Mosquitto."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from sproutwatch.config import MqttConfig
from sproutwatch.mqtt.connection import BrokerRefusedError, Connection
from support.broker import Mosquitto

DEPLOY = Path(__file__).parents[2] / "deploy"
PASSWORD_FILES = {
    "one": "secrets/mqtt-password",
    "two": "secrets/rig-two-password",
    "dashboard": "secrets/dashboard-password",
    "watch.one": "watch-password",
}
ONE = {"sproutwatch/one/status", "sproutwatch/one/dish/A1/state"}
TWO = {"sproutwatch/two/status"}
FINDS_ONE, FINDS_TWO = (f"homeassistant/device/sproutwatch_{rig}/config" for rig in ("one", "two"))
BIRTH = "homeassistant/status"
WRITES = {
    "one": ONE | {FINDS_ONE},
    "two": TWO | {FINDS_TWO},
    "dashboard": {BIRTH},
    "watch.one": set(),
}
TOPICS = set().union(*WRITES.values())
READS = {"one": ONE | {BIRTH}, "two": TWO | {BIRTH}, "dashboard": TOPICS, "watch.one": ONE}

pytestmark = pytest.mark.skipif(
    not shutil.which("mosquitto_passwd"), reason="Mosquitto is not installed"
)


def manage(etc, *arguments):
    return subprocess.run(
        [DEPLOY / "bin/sproutwatch-broker", *arguments],
        env=os.environ | {"SPROUTWATCH_ETC": str(etc)},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def etc(tmp_path):
    (tmp_path / "secrets").mkdir()
    (tmp_path / "broker/conf.d").mkdir(parents=True)
    (tmp_path / "broker/conf.d/listener.conf").write_text("listener 1883\n")
    assert manage(tmp_path, "own-rig", "one").returncode == 0
    assert manage(tmp_path, "add-rig", "two").returncode == 0
    return tmp_path


@pytest.fixture
def server(etc):
    mosquitto = Mosquitto(etc / "state")
    shipped = (DEPLOY / "mosquitto.conf").read_text().replace("/etc/sproutwatch", str(etc))
    elsewhere = ("persistence_location", "include_dir")
    mosquitto.settings = [line for line in shipped.splitlines() if not line.startswith(elsewhere)]
    mosquitto.start()
    yield mosquitto
    mosquitto.stop()


def connect(server, account, password=None, **callbacks):
    password = password or (server.folder.parent / PASSWORD_FILES[account]).read_text().strip()
    login = MqttConfig(host="127.0.0.1", port=server.port, username=account, password=password)
    return closing(Connection(login, **callbacks))


def accepted(server, account):
    with connect(server, account) as link:
        tried = TOPICS | {"sproutwatch/dashboard/status", "sproutwatch/one-more/status"}
        return {topic for topic in tried if not link.verdict(link.send(topic, b"x", retain=True))}


def heard(server, account):
    topics = set()
    with connect(server, account, on_message=lambda topic, *_: topics.add(topic)) as link:
        link.subscribe("#", qos=0)
        link.subscribe("nothing")  # answered only after the retained messages of the first
    return topics


def test_each_account_writes_and_reads_only_its_own(server):
    assert {account: accepted(server, account) for account in WRITES} == WRITES
    assert {account: heard(server, account) for account in READS} == READS


def test_a_wrong_password_and_a_removed_rig_are_refused(etc, server):
    password = (etc / PASSWORD_FILES["two"]).read_text().strip()
    assert manage(etc, "remove-rig", "two").returncode == 0
    server.restart()
    for account in (None, "one", "two"):
        with pytest.raises(BrokerRefusedError):
            connect(server, account, password)
    assert accepted(server, "one") == WRITES["one"]


def test_passwords_are_kept_hashed_and_never_printed(etc):
    before = [(etc / file).read_text().strip() for file in PASSWORD_FILES.values()]
    said = manage(etc, "own-rig", "one").stdout + manage(etc, "add-rig", "two").stdout
    said += (etc / "broker/passwords").read_text()
    assert [(etc / file).read_text().strip() for file in PASSWORD_FILES.values()] == before
    assert not any(password in said for password in before)
    assert sorted(manage(etc, "list").stdout.split()) == sorted(PASSWORD_FILES)


def test_a_name_that_is_taken_or_malformed_changes_nothing(etc):
    before = (etc / "broker/passwords").read_text()
    for name in ("one", "dashboard", "watch.one", "#", "a\nb", ""):
        assert manage(etc, "add-rig", name).returncode == 1
        assert manage(etc, "remove-rig", name).returncode == 1
    assert (etc / "broker/passwords").read_text() == before


def test_a_renamed_rig_leaves_no_account_behind_and_takes_no_other_rigs(etc):
    assert "another rig is named two" in manage(etc, "own-rig", "two").stderr
    assert manage(etc, "own-rig", "new").returncode == 0
    assert sorted(manage(etc, "list").stdout.split()) == ["dashboard", "new", "two", "watch.new"]
