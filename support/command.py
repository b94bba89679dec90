"""Running `sproutwatch` as a user does."""

import csv
import subprocess
import sys


def sproutwatch(*arguments, **options):
    command = [sys.executable, "-m", "sproutwatch", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def succeed(*arguments, **options):
    done = sproutwatch(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **options):
    """The one line with which the command failed."""
    done = sproutwatch(*arguments, **options)
    assert done.returncode == 1, done.stdout + done.stderr
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    return line


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
