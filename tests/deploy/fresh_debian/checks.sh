#!/usr/bin/env bash
# The inside half of benchmarks/fresh_debian.sh. It rearranges the system that it runs on.
set -euo pipefail
[[ $(systemd-detect-virt --container) == systemd-nspawn && -d /srv/wheels ]] ||
    { echo "run benchmarks/fresh_debian.sh instead" >&2 && exit 2; }

cd /srv/clone
export PIP_NO_INDEX=1 PIP_FIND_LINKS=/srv/wheels
data=/var/lib/sproutwatch secrets=/etc/sproutwatch/secrets log=/var/log/checks.log
passed=0 failed=0

check() {
    local began=$SECONDS
    echo "--- $1" >>$log
    if "${@:2}" >>$log 2>&1 </dev/null; then
        ((++passed)) && echo "ok    $1 ($((SECONDS - began)) s)"
    else
        ((++failed)) && echo "FAIL  $1" && tac $log | sed "/^--- /q" | tac | tail -n 15 | cut -c1-200
    fi
}

not() { ! "$@"; }
says() { grep -E -- "$1" <("${@:2}" 2>&1 | tee -a $log); }
silent() { "$@" >/root/output 2>&1 && not grep . /root/output; }
as_user() { sudo -u operator1 "$@"; }
property() { systemctl show --value --property "$1" sproutwatch; }
changed() { [[ $(property "$1") != "$2" && $(property SubState) == running ]]; }
sums() { find "$@" -type f -print0 | sort -z | xargs -0 sha256sum; }
kept() { sums /etc/sproutwatch/config.toml $secrets; }

within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return
        sleep 2
    done
}

# mqtt pub|sub ACCOUNT PASSWORD_FILE ARGUMENT...
mqtt() {
    printf -- '-u %s\n-P %s\n' "$2" "$(<"$secrets/$3")" >"/root/mosquitto_$1"
    XDG_CONFIG_HOME=/root "mosquitto_$1" -V 5 -q 1 "${@:4}"
}
dashboard() { mqtt "$1" dashboard dashboard-password "${@:2}"; }
second_rig() { mqtt "$1" two rig-two-password "${@:2}"; }
hears() { says "$2" dashboard sub -t "sproutwatch/one/$1" -C 1 -W 90; }

# page_status PASSWORD_FILE
page_status() {
    python3 - "$1" <<'END'
import base64, http.client, sys
login = base64.b64encode(b":" + open(sys.argv[1], "rb").read().strip()).decode()
# Not 127.0.0.1, so that only a page on all interfaces answers.
page = http.client.HTTPConnection("127.0.0.2", 8624, timeout=30)
page.request("GET", "/", headers={"Authorization": f"Basic {login}"})
print(page.getresponse().status)
END
}

first_install() {
    check "installs" deploy/install.sh --rig one --camera simulated
    ((failed == 0)) || exit 1
    apt-get install -y -qq --no-install-recommends mosquitto-clients >>$log 2>&1
    useradd --create-home operator1
    chmod 700 /home/operator1
    local before release
    before=$(kept) release=$(stat -c '%N %Y' /opt/sproutwatch/current/complete)
    check "installs again" deploy/install.sh --rig one --camera simulated
    check "with the same settings and passwords" test "$before" = "$(kept)"
    check "and the same venv" test "$release" = "$(stat -c '%N %Y' /opt/sproutwatch/current/complete)"
    check "refuses an option that it would ignore" not deploy/install.sh --rig other
    check "the units verify" silent systemd-analyze verify sproutwatch{,-broker}.service
}

running_service() {
    check "is ready" systemctl is-active sproutwatch
    check "under a system call filter" grep -P '^Seccomp:\t2' "/proc/$(property MainPID)/status"
    check "starts an experiment with sudo" sproutwatch experiment start trial
    check "publishes its availability" hears availability '^online'
    check "publishes a dish" hears dish/A1/state '"seeds": ?[1-9]'
    check "serves its page" says '^200$' page_status $secrets/web-password
    check "only with the password" says '^401$' page_status /dev/null
    check "feeds the watchdog" within 60 changed WatchdogTimestampMonotonic \
        "$(property WatchdogTimestampMonotonic)"
    check "has not restarted" test "$(property NRestarts)" = 0
    local invocation
    invocation=$(property InvocationID)
    systemctl kill --signal KILL sproutwatch
    check "comes back after SIGKILL" within 60 changed InvocationID "$invocation"
    check "the sandbox lets stand-ins for the hardware through" probe_sandbox
}

probe_sandbox() {
    mknod -m 660 /dev/video0 c 1 3 && chgrp video /dev/video0
    python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("/tmp/argus_socket")'
    chmod 777 /tmp/argus_socket
    sed -E -e "s|^ExecStart=.*|ExecStart=/usr/bin/python3 $PWD/tests/deploy/fresh_debian/sandbox_probe.py|" \
        -e 's/^Type=.*/Type=oneshot/; /^Restart=/d; s|^(RuntimeDirectory=.*)|\1\nRuntimeDirectoryPreserve=yes|' \
        /etc/systemd/system/sproutwatch.service >/run/systemd/system/probe.service
    systemctl daemon-reload
    systemctl start probe || not journalctl --no-pager -u probe
}

grep_failures() { sproutwatch status --json | sed -n '/_failed/p'; }

commands() {
    check "status works for any user" says 'daemon +running' as_user sproutwatch status
    check "watch works for any user" says 'A1' as_user sproutwatch watch --once
    check "pull works for any user" as_user env -C /home/operator1 sproutwatch pull --out pulled
    check "watch works with sudo" says 'A1' sproutwatch watch --once
    check "no user reads the rig's password" not as_user cat $secrets/mqtt-password
    check "a user cannot stop the experiment" not as_user sproutwatch experiment stop
    sproutwatch doctor >/root/doctor 2>&1 || true
    # Whether the clock is synchronised is up to the machine outside.
    check "doctor passes all but the clock" test "$(grep -cE '^ok +(camera|model|broker|disk)' /root/doctor)" = 4
    install -o operator1 -m 600 edge/sproutwatch/models/germination.onnx /home/operator1/own.onnx
    umask 077
    check "installs a model from a private folder" sproutwatch model install /home/operator1/own.onnx
    check "backs up to root's folder" sproutwatch backup /root/backup
    check "stops the experiment" sproutwatch experiment stop
    umask 022
    check "writes and publishes a summary" hears 'summary/+' '"schema"'
    check "all data is the service's, and readable" \
        test -z "$(find $data /var/cache/sproutwatch ! -user sproutwatch && find $data ! -perm -o=r)"
    check "no worker fails" silent grep_failures
}

broker() {
    check "adds a rig" sproutwatch-broker add-rig two
    check "which writes its own topics" silent second_rig pub -t sproutwatch/two/status -m x
    check "but not another's" says 'Not authorized' second_rig pub -t sproutwatch/one/status -m x
    check "nor reads them" says '^Timed out' second_rig sub -t 'sproutwatch/one/#' -C 1 -W 2
    check "nobody is anonymous" says 'not authorised' mosquitto_pub -t sproutwatch/one/status -m x
    local week=$((7 * 48 * 100))
    dashboard sub -t sproutwatch/two/event -i absent -c -x 1000000 -E
    seq $week | second_rig pub -t sproutwatch/two/event -l
    sleep 65
    systemctl kill --signal KILL sproutwatch-broker
    sleep 13
    check "$week messages for an absent subscriber survive SIGKILL" \
        cmp <(seq $week) <(dashboard sub -t sproutwatch/two/event -i absent -c -C $week -W 60)
}

upgrades() {
    # Compiling every module again shows nothing new, and is most of the time.
    export PIP_COMPILE=false
    local release
    release=$(readlink /opt/sproutwatch/current)
    cp edge/sproutwatch/daemon/service.py /root/service.py
    # The worst failure: it passes the check, changes the database, and only then dies.
    cat >>edge/sproutwatch/daemon/service.py <<'END'
def _migrate_and_die(self):
    self.context.store.execute("DROP TABLE folder")
    raise SystemExit("broken on purpose")
Daemon.run = _migrate_and_die
END
    check "a broken upgrade fails" not deploy/install.sh
    check "having started" says 'broken on purpose' journalctl -u sproutwatch
    check "and leaves the old version" test "$release" = "$(readlink /opt/sproutwatch/current)"
    check "running, on its database" says 'daemon +running' sproutwatch status
    cp /root/service.py edge/sproutwatch/daemon/service.py

    check "upgrades to a GPU wheel from an index" deploy/install.sh --onnxruntime file:///srv/wheels/index
    check "and keeps it without the option" deploy/install.sh
    check "as the only runtime of the only release" test "$(find /opt/sproutwatch/releases \
        -name 'onnxruntime*.dist-info' -printf '%f\n' | cut -d- -f1)" = onnxruntime_gpu
}

removal() {
    local before
    systemctl stop sproutwatch
    before=$(kept && sums $data)
    check "uninstalls" deploy/install.sh --uninstall
    check "keeping data, settings and passwords" test "$before" = "$(kept && sums $data)"
    check "and no program or unit" test -z "$(find /opt /usr/local/bin /etc/systemd -name 'sproutwatch*')"
    check "installs over what was kept" deploy/install.sh
    check "and knows the experiment" says trial sproutwatch experiment list
    journalctl --no-pager >/root/journal
    check "no password is in a log or the settings" \
        not grep -qFf <(cat $secrets/*) $log /root/journal /etc/sproutwatch/config.toml
}

forget_settings() {
    systemctl disable --quiet --now sproutwatch sproutwatch-broker
    rm -r /etc/sproutwatch
}

other_brokers() {
    local before
    forget_settings
    printf 'listener 1883\nallow_anonymous true\n' >/etc/mosquitto/conf.d/mine.conf
    systemctl enable --quiet --now mosquitto
    before=$(sums /etc/mosquitto && systemctl show -p MainPID mosquitto)
    check "installs beside a Mosquitto in use" deploy/install.sh --rig one --camera simulated
    check "on the next port" says '^online' dashboard sub -p 1884 -t sproutwatch/one/availability -C 1 -W 20
    check "leaving it untouched" test "$before" = "$(sums /etc/mosquitto && systemctl show -p MainPID mosquitto)"

    forget_settings
    echo "far:a \$ecret \"with\" spaces" >/etc/mosquitto/passwords
    cut -d: -f2 /etc/mosquitto/passwords >/root/password
    mosquitto_passwd -U /etc/mosquitto/passwords
    printf 'listener 1883\npassword_file /etc/mosquitto/passwords\n' >/etc/mosquitto/conf.d/mine.conf
    systemctl restart mosquitto
    check "installs for a given broker" \
        deploy/install.sh --camera simulated --broker far@127.0.0.1 --password-file /root/password
    check "connects to it" says 'connected to the broker at 127.0.0.1:1883' journalctl -u sproutwatch
    check "and sets up none" test ! -e /etc/sproutwatch/broker
}

first_install
running_service
commands
broker
upgrades
removal
other_brokers
echo "$passed passed, $failed failed"
((failed == 0))
