# shellcheck shell=bash
# Which board this is, and what it needs from its operating system.

check_word_size() {
    # Not uname: 32-bit Raspberry Pi OS boots a 64-bit kernel on a Pi 4 or 5.
    [[ $(getconf LONG_BIT) == 64 ]] ||
        die "this is a 32-bit system, for which there is no ONNX Runtime; install the 64-bit one"
}

# detect_platform ETC_FOLDER
detect_platform() {
    if [[ -f $1/nv_tegra_release ]]; then
        # JetPack 6 is Jetson Linux R36.
        [[ $(<"$1/nv_tegra_release") =~ R([0-9]+) && ${BASH_REMATCH[1]} -ge 36 ]] ||
            die "this needs JetPack 6 or later; older ones lack Python 3.10"
        echo jetson
    elif [[ -f $1/rpi-issue ]]; then
        echo pi
    else
        echo debian
    fi
}

check_system() {
    command -v apt-get >/dev/null || die "this needs Raspberry Pi OS, JetPack, Debian or Ubuntu"
    command -v systemctl >/dev/null || die "this needs systemd"
    [[ ! -x $PYTHON ]] || "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        die "this needs Python 3.10 or later, which Bookworm and JetPack 6 have"
}

own_camera() {
    case $PLATFORM in
    pi) echo picamera2 ;;
    jetson) echo jetson ;;
    *) die "this is neither Raspberry Pi OS nor JetPack; say --camera usb or --camera simulated" ;;
    esac
}

system_packages() {
    echo python3-venv
    case $PLATFORM in
    # From apt, to match libcamera. gpiozero only recommends lgpio, without which a Pi 5 has no pins.
    pi) printf '%s\n' python3-picamera2 python3-gpiozero python3-lgpio ;;
    jetson) printf '%s\n' gstreamer1.0-tools gstreamer1.0-plugins-good ;;
    esac
}

install_packages() {
    local packages
    mapfile -t packages < <(system_packages)
    apt_install "${packages[@]}"
}

make_service_user() {
    local group
    getent passwd sproutwatch >/dev/null ||
        useradd --system --user-group --home-dir "$DATA" --shell /usr/sbin/nologin sproutwatch
    # Here and not in the unit, which would fail to start for a group that does not exist.
    for group in video gpio render; do
        if getent group "$group" >/dev/null; then usermod --append --groups "$group" sproutwatch; fi
    done
    install -d -o sproutwatch -g sproutwatch "$DATA" "$CACHE"
    install -d "$ETC"
    install -d -m 700 "$SECRETS"
}
