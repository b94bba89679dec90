# shellcheck shell=bash
# A release is a venv, with the system files that go with it. It is built beside the one in use.

build_release() {
    local wheel
    install -d "$PREFIX/releases"
    fetch_gpu_wheel
    wheel=$(find "$PREFIX/download" -name '*.whl')
    RELEASE=$PREFIX/releases/$(fingerprint "$wheel")
    if [[ ! -e $RELEASE/complete ]]; then
        say "Building $RELEASE"
        remove_releases_except "$(readlink "$CURRENT")"
        "$PYTHON" -m venv "$RELEASE"
        install_python_packages "$wheel"
        install -D -t "$RELEASE/system" "$SOURCE"/systemd/*.service "$SOURCE"/deploy/bin/* \
            "$SOURCE/deploy/mosquitto.conf"
        cp -r "$PREFIX/download" "$RELEASE/gpu"
        # A power cut must not leave the mark without the files.
        sync --file-system "$RELEASE"
        touch "$RELEASE/complete"
    fi
    rm -r "$PREFIX/download"
    if [[ $PLATFORM == jetson && -z $wheel ]]; then
        say "The model will run on the CPU. For the GPU, run this again with --onnxruntime."
    fi
}

# The same for the same inputs, so that a second run builds nothing.
fingerprint() {
    {
        "$PYTHON" --version
        [[ -z $1 ]] || sha256sum <"$1"
        cd "$SOURCE" || return
        find pyproject.toml edge trainer systemd deploy/bin deploy/mosquitto.conf \
            -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c1-12
}

# Leaves one wheel in $PREFIX/download, or none for the CPU.
fetch_gpu_wheel() {
    local folder=$PREFIX/download wanted=("$ONNXRUNTIME")
    rm -rf "$folder"
    mkdir "$folder"
    case $ONNXRUNTIME in
    cpu) return ;;
    '')
        [[ ! -d $CURRENT/gpu ]] || cp -rT "$CURRENT/gpu" "$folder"
        return
        ;;
    *.whl | *.whl[#?]*) ;;
    *) wanted=(--index-url "$ONNXRUNTIME" onnxruntime-gpu) ;;
    esac
    "$PYTHON" -m venv --clear "$PREFIX/fetcher"
    # Isolated, because an extra index in pip's settings could win with a wheel for another CUDA.
    PIP_CONFIG_FILE=/dev/null "$PREFIX/fetcher/bin/pip" --isolated download --quiet --no-deps \
        --disable-pip-version-check --no-cache-dir --only-binary :all: --dest "$folder" "${wanted[@]}"
    rm -r "$PREFIX/fetcher"
    compgen -G "$folder/onnxruntime_gpu-*.whl" >/dev/null ||
        die "--onnxruntime gave no wheel of onnxruntime-gpu"
}

pip_install() {
    # Wheels only: compiling one of these on a board takes hours, and then fails.
    "$RELEASE/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir \
        --only-binary :all: "$@"
}

install_python_packages() {
    pip_install "$SOURCE"
    [[ -n $1 ]] || return 0
    swap_runtime "$1"
    if ! ORT_DISABLE_TELEMETRY=1 "$RELEASE/bin/python" -c 'import onnxruntime' 2>/dev/null; then
        # Some Jetson wheels are built for NumPy 1, and their metadata does not say so.
        say "That ONNX Runtime does not load; trying it with NumPy 1."
        pip_install "$SOURCE" 'numpy<2'
        swap_runtime "$1" 'numpy<2'
    fi
}

# The two packages own the same files, so both go before one comes.
swap_runtime() {
    "$RELEASE/bin/pip" uninstall --quiet --quiet --yes onnxruntime onnxruntime-gpu
    pip_install "$@"
}

check_release() {
    as_service "$RELEASE/bin/python" - "$CONFIG" <"$SOURCE/deploy/check_release.py" ||
        die "the new version fails its check, so it has not been put to use"
}

remove_releases_except() {
    local release
    for release in "$PREFIX"/releases/*; do
        [[ $release == "$1" ]] || rm -rf "$release"
    done
}
