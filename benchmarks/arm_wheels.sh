#!/usr/bin/env bash
# Do the rig's dependencies resolve to aarch64 wheels on each supported system? Needs uv, which,
# unlike pip, evaluates markers for the Python that it is asked about.
set -euo pipefail
cd "$(dirname "$0")/.."

# resolve PYTHON GLIBC SYSTEM [CONSTRAINT]
resolve() {
    local pins
    pins=$(uv pip compile --quiet --no-header --no-annotate --only-binary :all: --python python3 \
        --python-version "$1" --python-platform "aarch64-manylinux_$2" \
        --constraints <(echo "${4-}") pyproject.toml)
    echo "Python $1, $3: $(wc -l <<<"$pins") wheels;" \
        "$(grep -E '^(onnxruntime|numpy|opencv-python-headless)==' <<<"$pins" | xargs)"
}

resolve 3.10 2_35 "JetPack 6"
resolve 3.10 2_35 "JetPack 6 with a GPU wheel for NumPy 1" 'numpy<2'
resolve 3.11 2_36 "Raspberry Pi OS Bookworm"
resolve 3.12 2_39 "JetPack 7"
# Trixie has glibc 2.41, which runs these.
resolve 3.13 2_40 "Raspberry Pi OS Trixie"
