# shellcheck shell=bash
# The settings file, which is written once and then belongs to the operator, and the passwords.

PASSWORD=''

# Fills in the defaults, and asks what has to be asked before the slow part begins.
settle_settings() {
    if [[ -e $CONFIG ]]; then
        refuse_changed_options
    else
        CAMERA=${CAMERA:-$(own_camera)}
        RIG=${RIG:-$(default_rig_name)}
    fi
    if [[ -n $PASSWORD_FILE ]]; then
        PASSWORD=$(<"$PASSWORD_FILE")
    elif [[ -n $BROKER_USER && ! -s $SECRETS/mqtt-password ]]; then
        [[ -t 0 ]] || die "give the password of $BROKER_USER with --password-file"
        IFS= read -rsp "Password of $BROKER_USER at $BROKER_HOST: " PASSWORD
        echo
    fi
}

# Every Pi has the same host name.
default_rig_name() {
    local host
    host=$(uname -n | sed -E 's/[^A-Za-z0-9]+/-/g; s/^-//; s/-$//' | cut -c1-40)
    echo "${host:-rig}-$(random_hex 2)"
}

refuse_changed_options() {
    local line
    while read -r line; do
        grep -qFx -- "$line" "$CONFIG" ||
            die "$CONFIG is kept as it is, and lacks the line '$line'; edit it, or drop the option"
    done < <(
        [[ -z $RIG ]] || echo "rig = \"$RIG\""
        [[ -z $CAMERA ]] || echo "backend = \"$CAMERA\""
        [[ -z $BROKER_HOST ]] || broker_lines
    )
}

broker_lines() {
    echo "host = \"$BROKER_HOST\""
    [[ -z $BROKER_PORT ]] || echo "port = $BROKER_PORT"
    [[ -z $BROKER_USER ]] || echo "username = \"$BROKER_USER\""
    [[ $BROKER_TLS == false ]] || echo "tls = true"
    [[ -z $CA_FILE ]] || echo "ca_file = \"$ETC/broker-ca.pem\""
}

render_config() {
    cat <<END
# After a change: sudo systemctl restart sproutwatch
# Every user can read this file, so it holds no password.
rig = "$RIG"
data_dir = "$DATA"

[capture]
interval = "30m"

[camera]
backend = "$CAMERA"

[mqtt]
$(broker_lines)
password_file = "$SECRETS/mqtt-password"

[web]
password_file = "$SECRETS/web-password"
END
}

write_settings() {
    (
        umask 077
        [[ -z $PASSWORD ]] || printf '%s\n' "$PASSWORD" >"$SECRETS/mqtt-password"
        # The unit needs the file even for a broker that wants no password.
        touch "$SECRETS/mqtt-password"
        [[ -s $SECRETS/web-password ]] || random_hex 10 >"$SECRETS/web-password"
    )
    [[ -z $CA_FILE ]] || install -m 644 "$CA_FILE" "$ETC/broker-ca.pem"
    if [[ ! -e $CONFIG ]]; then
        render_config >"$CONFIG.new"
        sync "$CONFIG.new" "$SECRETS"/*
        mv "$CONFIG.new" "$CONFIG"
    fi
}

# setting web.port: as the daemon reads it, defaults included.
setting() {
    "$RELEASE/bin/python" -I - "$CONFIG" "$1" <<'END'
import operator, pathlib, sys
from sproutwatch.config import load_config
print(operator.attrgetter(sys.argv[2])(load_config(pathlib.Path(sys.argv[1]))))
END
}
