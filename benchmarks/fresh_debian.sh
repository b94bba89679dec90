#!/usr/bin/env bash
# Boots a fresh Debian in a container with no network, and runs the installer and the real units
# there. Needs root, debootstrap, systemd-container, pip, and 3 GB.
#
#   sudo benchmarks/fresh_debian.sh [WORK_FOLDER]
#
# WORK_FOLDER keeps the downloads for the next run. SUITE names the Debian release.
set -euo pipefail

# In a mount namespace of its own, so that no mount outlives this script.
[[ ${IN_NAMESPACE-} ]] || IN_NAMESPACE=1 exec unshare --mount "$0" "$@"

repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(realpath "${1:-$(mktemp -d)}")
base=$work/base root=$work/root
nspawn=(systemd-nspawn --quiet --register=no --keep-unit --link-journal=no)

make_base() {
    [[ -d $base ]] || debootstrap --variant=minbase \
        --include=systemd,systemd-sysv,dbus,ca-certificates,sudo "${SUITE:-bookworm}" "$base"
    # Downloaded, not installed: that is the installer's job.
    compgen -G "$base/var/cache/apt/archives/mosquitto_*" >/dev/null ||
        "${nspawn[@]}" --pipe --resolv-conf=copy-host -D "$base" sh -c 'apt-get update -qq &&
        apt-get install -y -qq -d --no-install-recommends python3-venv mosquitto mosquitto-clients'
}

fetch_wheels() {
    local version download
    version=$(find "$base/var/cache/apt/archives" -name 'python3_*' | grep -oP 'python3_\K3\.\d+')
    download=(python3 -m pip download --quiet --only-binary :all: --python-version "$version")
    "${download[@]}" --dest "$work/wheels" hatchling "$root/srv/clone"
    "${download[@]}" --dest "$work/wheels/index/onnxruntime-gpu" --no-deps onnxruntime-gpu
    (cd "$work/wheels/index/onnxruntime-gpu" && printf '<a href="%s">wheel</a>\n' ./*.whl >index.html)
}

copy_clone() {
    mkdir "$root/srv/clone"
    tar -C "$repository" --exclude __pycache__ -c \
        pyproject.toml README.md edge trainer deploy systemd tests/deploy | tar -C "$root/srv/clone" -x
}

boot() {
    # debootstrap leaves this file to Debian's own installer.
    echo "127.0.0.1 localhost fresh" >"$root/etc/hosts"
    echo fresh >"$root/etc/hostname"
    # The container's own filter would refuse adjtimex, and so hide whether the unit's allows it.
    "${nspawn[@]}" --boot --private-network --console=read-only -D "$root" --machine fresh \
        --system-call-filter 'adjtimex clock_adjtime' \
        --bind-ro "$work/wheels:/srv/wheels" >"$work/console.log" 2>&1 &
    container=$!
    trap 'kill "$container" && wait "$container"' EXIT
    for _ in {1..60}; do
        sleep 1
        init=$(pgrep --parent "$container" -x systemd) || continue
        if inside systemctl is-active --quiet multi-user.target 2>/dev/null; then return; fi
    done
    echo "the container did not boot; see $work/console.log" >&2
    exit 1
}

inside() { nsenter --all --target "$init" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"; }

mount --mkdir -t tmpfs tmpfs /run/systemd/nspawn
make_base
rm -rf "$root"
cp -a "$base" "$root"
copy_clone
fetch_wheels
boot
inside /srv/clone/tests/deploy/fresh_debian/checks.sh
