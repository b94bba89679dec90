# shellcheck shell=bash
# The rig's own Mosquitto. It runs beside any other, and nothing in /etc/mosquitto is touched.

LISTENER=$ETC/broker/conf.d/listener.conf

has_own_broker() { [[ -e $LISTENER ]]; }

wants_own_broker() { has_own_broker || [[ ! -e $CONFIG && -z $BROKER_HOST ]]; }

own_broker_port() { awk '$1 == "listener" { print $2; exit }' "$LISTENER"; }

prepare_broker() {
    if ! is_installed mosquitto; then
        apt_install mosquitto
        # The package starts an anonymous broker, which nobody asked for, on the port we want.
        systemctl disable --quiet mosquitto
        if systemd_is_running; then systemctl stop mosquitto; fi
    fi
    install -d -m 700 -o mosquitto -g mosquitto "$ETC/broker"
    install -d "$ETC/broker/conf.d"
    if ! has_own_broker; then
        echo "listener $(free_port)" >"$LISTENER"
        [[ $(own_broker_port) == 1883 ]] ||
            say "Another broker has port 1883, so Sproutwatch's own gets $(own_broker_port)."
    fi
    # shellcheck disable=SC2034 # for the settings file
    [[ -e $CONFIG ]] || BROKER_HOST=localhost BROKER_PORT=$(own_broker_port) BROKER_USER=$RIG
}

free_port() {
    local port=1883
    # A broker that is stopped now will want its ports back.
    if systemctl is-enabled --quiet mosquitto 2>/dev/null; then port=1884; fi
    while grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$port") [0-9A-F:]+ 0A" /proc/net/tcp{,6} ||
        grep -qsRE --include '*.conf' "^\s*(listener|port)\s+$port\b" /etc/mosquitto; do
        ((port++))
    done
    echo "$port"
}

make_broker_accounts() {
    local rig
    rig=$(setting rig)
    # A rig that has moved to another broker goes on serving the rest.
    [[ $(setting mqtt.address) == "('localhost', $(own_broker_port))" ]] || {
        rm -f "$ETC/watch.toml"
        return 0
    }
    [[ $(setting mqtt.username) == "$rig" ]] ||
        die "the broker knows a rig by its name, so rig and mqtt.username in $CONFIG must be alike"
    "$RELEASE/system/sproutwatch-broker" own-rig "$rig"
    cat >"$ETC/watch.toml" <<END
# Written by the installer, for \`sproutwatch watch\` and \`pull\` without sudo.
[mqtt]
port = $(own_broker_port)
username = "watch.$rig"
password_file = "$ETC/watch-password"
END
}
