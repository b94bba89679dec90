"""The installer's decisions. What it does to a system is checked by benchmarks/fresh_debian.sh."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sproutwatch.config import load_config

ROOT = Path(__file__).parents[2]


def bash(script, *arguments):
    """Only the installer's functions are loaded, so a failing test cannot install anything."""
    load = 'set -euo pipefail; for part in deploy/lib/{common,*}.sh; do source "$part"; done; '
    return subprocess.run(
        ["bash", "-c", load + script, "bash", *arguments],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def settle(folder, platform, *options, then="write_settings"):
    places = f"ETC={folder} CONFIG={folder}/config.toml SECRETS={folder} PLATFORM={platform}"
    return bash(f'{places}; read_options "$@"; settle_settings; {then}', *options)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck_has_nothing_to_say():
    patterns = ("deploy/*.sh", "deploy/lib/*", "deploy/bin/*", "tests/deploy/*/*.sh")
    scripts = [path for pattern in patterns for path in ROOT.glob(pattern)]
    scripts += [ROOT / "benchmarks" / name for name in ("fresh_debian.sh", "arm_wheels.sh")]
    result = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rig", "a/b"], "letters, digits"),
        (["--rig"], "letters, digits"),
        (["--rig=dashboard"], "read-only account"),
        (["--camera", "webcam"], "must be picamera2"),
        (["--broker", "http://hub"], "--broker must be"),
        (["--broker", "hub:70000"], "--broker must be"),
        (["--broker", "mqtt://me:hunter2@hub"], "use --password-file"),
        (["--password=hunter2"], "unknown option --password;"),
        (["--password-file", "pyproject.toml"], "needs --broker USER@HOST"),
        (["--onnxruntime", "missing.whl"], "needs a wheel"),
    ],
)
def test_a_bad_option_is_refused_without_repeating_a_password(options, message):
    result = bash('read_options "$@"', *options)
    assert result.returncode == 1
    assert message in result.stderr
    assert "hunter2" not in result.stderr


def test_every_option_is_documented():
    options = set(re.findall(r"^  (--[a-z-]+)", bash("usage").stdout, flags=re.M))
    assert options == set(
        re.findall(r"^\| `(--[a-z-]+)", (ROOT / "docs/install.md").read_text(), flags=re.M)
    )


def test_a_32_bit_system_is_refused():
    result = bash("getconf() { echo 32; }; check_word_size")
    assert result.returncode == 1
    assert "install the 64-bit one" in result.stderr


@pytest.mark.parametrize(
    ("file", "text", "answer"),
    [
        ("rpi-issue", "Raspberry Pi reference 2025-05-13", "pi\n"),
        ("nv_tegra_release", "# R36 (release), REVISION: 4.3, BOARD: generic", "jetson\n"),
        ("nv_tegra_release", "# R35 (release), REVISION: 5.0, BOARD: t186ref", "JetPack 6 or"),
        ("debian_version", "12.11", "debian\n"),
    ],
)
def test_the_platform_is_recognised(tmp_path, file, text, answer):
    (tmp_path / file).write_text(text)
    result = bash('detect_platform "$1"', tmp_path)
    assert answer in result.stdout + result.stderr


def test_plain_debian_must_name_its_camera(tmp_path):
    result = settle(tmp_path, "debian")
    assert result.returncode == 1
    assert "--camera usb" in result.stderr


@pytest.mark.parametrize(
    ("broker", "address", "username"),
    [
        ("hub", ("hub", 1883), None),
        ("mqtts://me@hub.example", ("hub.example", 8883), "me"),
        ("me@[::1]:1884", ("::1", 1884), "me"),
    ],
)
def test_the_daemon_reads_what_the_installer_writes(tmp_path, broker, address, username):
    (tmp_path / "given").write_text('a "$ecret" \\n\n')
    login = ["--password-file", tmp_path / "given"] if username else []
    assert settle(tmp_path, "pi", "--broker", broker, *login).returncode == 0
    config = load_config(tmp_path / "config.toml")
    assert (config.mqtt.address, config.mqtt.username) == (address, username)
    assert config.mqtt.read_password() == ('a "$ecret" \\n' if username else None)
    assert config.camera.backend == "picamera2"
    assert len(config.web.read_password()) == 20
    assert (config.mqtt.password, config.web.password) == (None, None)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*-password")} == {0o600}


def test_two_boards_of_one_name_get_different_rig_names():
    names = bash(
        "uname() { echo raspberry.pi; }; for _ in 1 2 3; do default_rig_name; done"
    ).stdout.split()
    assert all(re.fullmatch("raspberry-pi-[0-9a-f]{4}", name) for name in names)
    assert len(set(names)) > 1


def test_a_second_run_changes_nothing_and_refuses_to_ignore_an_option(tmp_path):
    def files():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    settle(tmp_path, "jetson", "--broker", "hub")
    before = files()
    assert settle(tmp_path, "jetson", "--broker", "hub").returncode == 0
    assert settle(tmp_path, "jetson").returncode == 0
    assert 'backend = "usb"' in settle(tmp_path, "jetson", "--camera", "usb").stderr
    assert files() == before
