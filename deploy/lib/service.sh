# shellcheck shell=bash
# Putting a release to use, going back if it does not run, and removing it all.

UNITS=/etc/systemd/system
SNAPSHOT=$PREFIX/database-before-upgrade
SETTLING_S=8

switch_to_release() {
    PREVIOUS=$(readlink "$CURRENT") || true
    DATABASE=$(setting data_dir)/sproutwatch.db
    rm -rf "$SNAPSHOT"
    if [[ -n $PREVIOUS && $PREVIOUS != "$RELEASE" ]]; then
        trap go_back EXIT
        stop_daemon
        save_database
    fi
    activate "$RELEASE"
    start_services || {
        journalctl --no-pager --lines 20 --unit sproutwatch --unit sproutwatch-broker >&2
        die "the service does not stay up"
    }
    trap - EXIT
    rm -rf "$SNAPSHOT"
    remove_releases_except "$RELEASE"
}

activate() {
    ln -sfn "$1" "$CURRENT.new"
    mv -T "$CURRENT.new" "$CURRENT"
    install -D -t /usr/local/bin "$1/system/sproutwatch"
    install -m 644 -t "$UNITS" "$1/system/sproutwatch.service"
    systemctl enable --quiet sproutwatch
    if has_own_broker; then
        install -t /usr/local/bin "$1/system/sproutwatch-broker"
        install -m 644 -t "$ETC/broker" "$1/system/mosquitto.conf"
        install -m 644 -t "$UNITS" "$1/system/sproutwatch-broker.service"
        systemctl enable --quiet sproutwatch-broker
    fi
    sync --file-system "$PREFIX"
}

stop_daemon() {
    if systemd_is_running && [[ -e $UNITS/sproutwatch.service ]]; then systemctl stop sproutwatch; fi
}

start_services() {
    local started
    systemd_is_running || return 0
    say "Starting the service"
    systemctl daemon-reload
    stop_daemon
    if has_own_broker; then systemctl restart sproutwatch-broker || return; fi
    systemctl start sproutwatch || return
    started=$(systemctl show --property InvocationID sproutwatch)
    sleep "$SETTLING_S"
    systemctl is-active --quiet sproutwatch &&
        [[ $(systemctl show --property InvocationID sproutwatch) == "$started" ]]
}

# A new version may migrate the database and then fail, and the old one refuses a newer database.
save_database() {
    systemd_is_running && [[ -e $DATABASE ]] || return 0
    rm -rf "$SNAPSHOT.new"
    mkdir "$SNAPSHOT.new"
    cp -p "$DATABASE" "$SNAPSHOT.new"
    [[ ! -e $DATABASE-journal ]] || cp -p "$DATABASE-journal" "$SNAPSHOT.new"
    mv "$SNAPSHOT.new" "$SNAPSHOT"
}

# Pictures taken since are not lost: the daemon adopts those that its database does not know.
restore_database() {
    local file folder=${DATABASE%/*}
    [[ -d $SNAPSHOT ]] || return 0
    rm -f "$DATABASE-journal"
    for file in "$SNAPSHOT"/*; do mv -T "$file" "$folder/${file##*/}"; done
    rmdir "$SNAPSHOT"
}

go_back() {
    # Each step is worth trying even if the one before it failed.
    set +e
    say "Going back to the version that was in use"
    stop_daemon
    restore_database
    activate "$PREVIOUS"
    start_services || say "That does not start either; see journalctl -u sproutwatch"
    exit 1
}

uninstall() {
    local unit
    for unit in sproutwatch sproutwatch-broker; do
        [[ -e $UNITS/$unit.service ]] || continue
        if systemd_is_running; then systemctl stop "$unit"; fi
        systemctl disable --quiet "$unit"
        rm "$UNITS/$unit.service"
    done
    if systemd_is_running; then systemctl daemon-reload; fi
    rm -rf "$PREFIX" "$CACHE" /usr/local/bin/sproutwatch /usr/local/bin/sproutwatch-broker
    say "Sproutwatch is removed. Its user, its data, and the settings and passwords in $ETC are kept."
}
