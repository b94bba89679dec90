# shellcheck shell=bash disable=SC2034
# Where things go, and what every part of the installer uses.

PREFIX=/opt/sproutwatch
CURRENT=$PREFIX/current
ETC=/etc/sproutwatch
CONFIG=$ETC/config.toml
SECRETS=$ETC/secrets
DATA=/var/lib/sproutwatch
CACHE=/var/cache/sproutwatch
# Not the first on PATH, which may lie in a home folder that the service cannot see.
PYTHON=/usr/bin/python3

say() { echo "==> $*"; }

die() {
    echo "error: $*" >&2
    exit 1
}

systemd_is_running() { [[ -d /run/systemd/system ]]; }

random_hex() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' '; }

as_service() {
    setpriv --reuid sproutwatch --regid sproutwatch --init-groups env -C / HOME="$CACHE" "$@"
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Installs only what is missing, so that a second run needs no network.
apt_install() {
    local package missing=()
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    apt-get update -qq || say "The package lists could not be updated; trying the old ones."
    # A new system often runs its own upgrades just when it is being set up.
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}"
}
