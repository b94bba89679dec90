#!/usr/bin/env bash
# Install a wheel, and then the checkout's last commit by git URL, outside the checkout and
# without torch, and analyse a drawn time-lapse with each. PYTHON chooses the interpreter.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for source in wheel git; do
    "${PYTHON:-python3}" -m venv "$source"
    if [ "$source" = wheel ]; then
        wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
        wheel/bin/pip install --quiet dist/*.whl
    else
        git/bin/pip install --quiet "git+file://$checkout"
    fi
    if "$source/bin/pip" show --quiet torch 2>/dev/null; then
        echo "$source: torch was installed" >&2
        exit 1
    fi
    mkdir -p frames
    "$source/bin/python" -c '
from pathlib import Path
from sproutwatch.util.images import encode_jpeg
from sproutwatch.scenes.timelapse import Rig
rig = Rig(0, (2, 1))
for n in range(9):
    Path(f"frames/{n}.jpg").write_bytes(encode_jpeg(rig.frame(6 * n)))'
    "$source/bin/sproutwatch" analyze frames --interval 6h --out "out-$source"
    grep -q '^A2,10,' "out-$source/dishes.csv"
    { "$source/bin/sproutwatch-train" fit frames --out run 2>&1 || true; } | grep 'pip install'
    echo "$source: installed and analysed"
done
