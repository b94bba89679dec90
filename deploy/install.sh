#!/usr/bin/env bash
# Installs, upgrades or removes Sproutwatch on a rig. See docs/install.md, or --help.
set -euo pipefail
umask 022

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source-path=SCRIPTDIR
{
    source "$SOURCE/deploy/lib/common.sh"
    source "$SOURCE/deploy/lib/options.sh"
    source "$SOURCE/deploy/lib/platform.sh"
    source "$SOURCE/deploy/lib/release.sh"
    source "$SOURCE/deploy/lib/settings.sh"
    source "$SOURCE/deploy/lib/broker.sh"
    source "$SOURCE/deploy/lib/service.sh"
}

take_charge() {
    ((EUID == 0)) || die "run this with sudo"
    exec 9>/run/sproutwatch-install.lock
    flock --nonblock 9 || die "another installation is in progress"
}

report() {
    local address
    address=$(hostname -I 2>/dev/null | cut -d' ' -f1) || true
    address=${address:-$(uname -n)}
    if systemd_is_running; then
        say "Sproutwatch is running."
    else
        say "Sproutwatch is installed. systemd is not running here, so it starts at the next boot."
    fi
    echo "  rig        $(setting rig)"
    echo "  settings   $CONFIG"
    if [[ $(setting web.enabled) == True ]]; then
        echo "  page       http://$address:$(setting web.port)/"
        echo "             password: sudo cat $SECRETS/web-password"
    fi
    if has_own_broker; then
        echo "  broker     $address:$(own_broker_port), account for dashboards: dashboard"
        echo "             password: sudo cat $SECRETS/dashboard-password"
    fi
    echo "Check the camera and the rest with: sudo sproutwatch doctor"
}

main() {
    read_options "$@"
    if $UNINSTALL; then
        take_charge
        uninstall
        return
    fi
    check_word_size
    PLATFORM=$(detect_platform /etc)
    take_charge
    check_system
    settle_settings

    install_packages
    make_service_user
    build_release
    if wants_own_broker; then prepare_broker; fi
    write_settings
    check_release
    if has_own_broker; then make_broker_accounts; fi
    switch_to_release
    report
}

main "$@"
