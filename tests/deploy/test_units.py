import re
import shutil
import subprocess
from pathlib import Path

import pytest

UNITS = sorted((Path(__file__).parents[2] / "systemd").glob("*.service"))
each_unit = pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed"
)


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
@each_unit
def test_verify_has_nothing_to_say(unit, tmp_path):
    # It also looks for the program, which only an installed rig has.
    copy = tmp_path / unit.name
    copy.write_text(re.sub(r"^ExecStart=\S+", "ExecStart=/bin/true", unit.read_text(), flags=re.M))
    result = analyze("verify", copy)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@needs_systemd
@each_unit
def test_exposure_is_at_most_three(unit):
    report = analyze("security", "--offline=true", unit).stdout
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", report)[1]) <= 3.0


def test_the_sandbox_has_nothing_that_is_known_to_hide_the_hardware():
    keys = set(re.findall(r"^(\w+)=", UNITS[0].with_stem("sproutwatch").read_text(), flags=re.M))
    hiding = {"PrivateDevices", "ProtectClock", "DeviceAllow", "PrivateTmp", "PrivateUsers"}
    assert "ProtectSystem" in keys
    assert not keys & (hiding | {"ProcSubset", "MemoryDenyWriteExecute", "DynamicUser"})
