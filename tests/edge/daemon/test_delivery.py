"""Every capture reaches a subscriber, whatever happens to the broker or the daemon."""

import json
import subprocess

import pytest

from sproutwatch.util.images import decode_rgb
from support.broker import Subscriber, wait_for
from support.command import succeed
from support.kills import assert_survives_kills
from support.rig import RigProcess, captures_received


def test_broker_outage_and_sigkill_lose_no_capture(tmp_path, mosquitto, subscriber):
    with RigProcess(tmp_path / "rig", mosquitto.port, grid=(2, 2)) as rig:
        rig.feed(0, 4, 8)
        rig.start()
        wait_for(lambda: 3 in captures_received(subscriber, "B2"))
        mosquitto.stop()
        rig.feed(12, 16, 20, 24)
        rig.wait_until_analysed()
        rig.wait_for_alert("broker_unreachable", "cannot be reached")
        rig.feed(28, 32)
        wait_for(lambda: rig.saved > 7)
        rig.kill()
        mosquitto.start()
        rig.feed(36, 40, 44)
        rig.start()
        wait_for(lambda: 12 in captures_received(subscriber, "B2"))
        for dish in ("A1", "A2", "B1", "B2"):
            assert captures_received(subscriber, dish) == list(range(1, 13))
        assert len({state["experiment"] for state in subscriber.json("/state")}) == 1

        results = rig.results()
        firm = sum(
            s.germinated and "provisional" not in s.flags for d in results.dishes for s in d.seeds
        )
        events = wait_for(lambda: _all_germinations(subscriber, firm), "the events")
        assert firm > 10
        assert {event["dish"] for event in events} == {"A1", "A2", "B1", "B2"}
        last = subscriber.json("/B2/state")[-1]
        assert (last["schema"], last["seeds"]) == (1, 10)
        assert last["germinated"] == results.dishes[-1].germinated_count
        assert decode_rgb(subscriber.payloads("/A1/image")[-1], "image").shape == (416, 416, 3)
        shown = succeed("watch", "--broker", mosquitto.address, "--once")
        assert f"B2 {last['germinated']}/10" in shown
        assert "bench-1 · online" in shown
        rig.stop()
    wait_for(lambda: subscriber.payloads("/availability")[-1] == b"offline")


def _all_germinations(subscriber, count):
    events = {e["id"]: e for e in subscriber.json("/event") if e["type"] == "germinated"}
    return list(events.values()) if len(events) >= count else None


def test_sigkill_at_random_moments_changes_nothing(tmp_path, mosquitto):
    assert_survives_kills(tmp_path, mosquitto, kills=5)


def test_a_week_without_the_broker(rig, mosquitto, subscriber):
    mosquitto.stop()
    rig.settings["capture.interval"] = "0.05s"
    rig.feed(*[0] * 336)
    rig.start().wait_until_analysed()
    assert rig.query("SELECT count(*) FROM outbox WHERE topic LIKE '%/image'") == 1
    rig.kill()
    mosquitto.start()
    rig.start()
    wait_for(lambda: 336 in captures_received(subscriber))
    assert captures_received(subscriber) == list(range(1, 337))


def test_a_kill_leaves_the_will_and_a_forgetful_broker_is_told_again(rig, mosquitto):
    rig.feed(0)
    rig.start().wait_until_analysed()
    wait_for(lambda: not rig.query("SELECT count(*) FROM outbox WHERE topic LIKE '%/state'"))
    mosquitto.stop()
    (mosquitto.folder / "mosquitto.db").unlink()
    mosquitto.start()
    with Subscriber(mosquitto) as subscriber:
        wait_for(lambda: captures_received(subscriber) == [1])
        rig.kill()
        wait_for(lambda: subscriber.payloads("/availability")[-1:] == [b"offline"])


def _with_accounts(mosquitto, acl=None):
    passwords = mosquitto.folder / "passwords"
    passwords.write_text("rig:right-secret\nreader:reader\n")
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True)
    mosquitto.settings = [f"password_file {passwords}"]
    if acl:
        (mosquitto.folder / "acl").write_text(f"user reader\ntopic read #\nuser rig\n{acl}\n")
        mosquitto.settings.append(f"acl_file {mosquitto.folder / 'acl'}")
    mosquitto.restart()


def test_a_refused_password_is_named_and_never_shown(rig, mosquitto):
    _with_accounts(mosquitto)
    secret = rig.folder / "secret"
    secret.write_text("wrong-secret\n")
    rig.settings |= {"mqtt.username": "rig", "mqtt.password_file": "secret"}
    rig.feed(0, 1, 2)
    rig.start().wait_until_analysed()
    rig.wait_for_alert("broker_refusing", "Not authorized")
    with Subscriber(mosquitto, login=("reader", "reader")) as subscriber:
        secret.write_text("right-secret\n")
        wait_for(lambda: captures_received(subscriber) == [1, 2, 3])
        rig.wait_for_all_clear("broker_refusing")
        published = b"".join(message.payload for message in subscriber.messages)
    everything = published + rig.log.encode() + (rig.data / "sproutwatch.db").read_bytes()
    assert b"-secret" not in everything


def test_a_publish_denied_by_acl_is_parked_and_blocks_nothing(rig, mosquitto):
    allowed = "topic sproutwatch/bench-1/+\ntopic sproutwatch/bench-1/dish/+/image"
    _with_accounts(mosquitto, allowed)
    rig.settings |= {
        "mqtt.username": "rig",
        "mqtt.password": "right-secret",
        "mqtt.discovery": False,
    }
    rig.feed(0, 1, 2)
    with Subscriber(mosquitto, login=("reader", "reader")) as subscriber:
        rig.start().wait_until_analysed()
        rig.wait_for_alert("messages_parked", "A1/state: Not authorized")
        wait_for(lambda: b"messages_parked" in b"".join(subscriber.payloads("/status")))
        wait_for(lambda: subscriber.payloads("/image"), "a picture")
        assert captures_received(subscriber) == []
        rig.kill()
        _with_accounts(mosquitto, "topic #")
        rig.start()
        wait_for(lambda: captures_received(subscriber) == [1, 2, 3])
        rig.wait_for_all_clear("messages_parked")


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_an_oversized_message_is_parked_and_blocks_nothing(rig, mosquitto, subscriber, protocol):
    mosquitto.settings.append("max_packet_size 8000")
    mosquitto.restart()
    rig.settings |= {"mqtt.protocol": protocol, "mqtt.discovery": False}
    rig.feed(40)
    rig.start()
    rig.wait_for_alert("messages_parked", "A1/image")
    rig.feed(41)
    wait_for(lambda: captures_received(subscriber) == [1, 2])


def test_two_rigs_with_one_name_raise_an_alert(tmp_path, rig, mosquitto):
    rig.feed(0)
    rig.start().wait_until_analysed()
    assert not rig.alert("rig_name_taken")
    with RigProcess(tmp_path / "namesake", mosquitto.port) as namesake:
        namesake.start()
        rig.wait_for_alert("rig_name_taken", "bench-1")
        namesake.wait_for_alert("rig_name_taken", "bench-1")


def _certificate(folder, name, *options):
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt"]
    command += [
        "ec_paramgen_curve:P-256",
        "-subj",
        f"/CN={name}",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([*command, *options], check=True, capture_output=True)
    return str(certificate), str(key)


def test_tls_verifies_the_broker_and_presents_a_client_certificate(rig, mosquitto):
    authority, authority_key = _certificate(mosquitto.folder, "authority")
    signed = ("-CA", authority, "-CAkey", authority_key)
    server = _certificate(
        mosquitto.folder, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1"
    )
    client = _certificate(mosquitto.folder, "client", *signed)
    mosquitto.settings += [f"cafile {authority}", f"certfile {server[0]}", f"keyfile {server[1]}"]
    mosquitto.settings += ["require_certificate true"]
    mosquitto.restart()
    rig.settings["mqtt.tls"] = True
    rig.feed(0)
    rig.start().wait_until_analysed()
    rig.wait_for_alert("broker_refusing", "certificate")
    rig.kill()
    rig.settings |= {
        "mqtt.ca_file": authority,
        "mqtt.cert_file": client[0],
        "mqtt.key_file": client[1],
    }
    rig.start()
    wait_for(lambda: not rig.query("SELECT count(*) FROM outbox WHERE topic LIKE '%/state'"))
    assert "A1 0/10" in succeed("watch", "--config", rig.config, "--once")
    assert json.loads(succeed("status", "--config", rig.config, "--json"))["daemon_running"]
