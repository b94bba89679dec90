# shellcheck shell=bash disable=SC2034
# The command line. A mistake in it is refused before anything is changed.

RIG='' CAMERA='' PASSWORD_FILE='' CA_FILE='' ONNXRUNTIME='' UNINSTALL=false
BROKER_HOST='' BROKER_PORT='' BROKER_USER='' BROKER_TLS=false

usage() {
    cat <<'END'
Usage: sudo deploy/install.sh [OPTION]...

Installs Sproutwatch from this clone, or upgrades it. Data, settings and passwords are kept.

  --rig NAME            default: the host name and a random suffix
  --camera KIND         picamera2, jetson, usb or simulated; default: the board's own
  --broker ADDRESS      [mqtt[s]://][USER@]HOST[:PORT]; default: set up a Mosquitto here
  --password-file FILE  holds the password of that broker's USER; default: ask for it
  --ca-file FILE        the certificate that signed that broker's own
  --onnxruntime SOURCE  a wheel of onnxruntime-gpu (file or URL), a package index that has one,
                        or cpu; default: as last time, else cpu
  --uninstall           remove the programs and services
END
}

read_options() {
    while (($#)); do
        case $1 in
        -h | --help) usage && exit ;;
        --uninstall) UNINSTALL=true ;;
        --*=*) take_option "${1%%=*}" "${1#*=}" ;;
        --*) take_option "$1" "${2-}" && shift ;;
        *) die "only options are expected; see --help" ;;
        esac
        shift
    done
    [[ -z $CA_FILE || -n $BROKER_HOST ]] || die "--ca-file needs --broker"
    [[ -z $PASSWORD_FILE || -n $BROKER_USER ]] || die "--password-file needs --broker USER@HOST"
}

take_option() {
    case $1 in
    --rig)
        [[ $2 =~ ^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$ ]] ||
            die "--rig needs a name of letters, digits, - and _"
        [[ $2 != dashboard ]] || die "dashboard is the read-only account; choose another --rig"
        RIG=$2
        ;;
    --camera)
        [[ $2 =~ ^(picamera2|jetson|usb|simulated)$ ]] ||
            die "--camera must be picamera2, jetson, usb or simulated"
        CAMERA=$2
        ;;
    --broker) take_broker "$2" ;;
    --password-file)
        [[ -f $2 && -s $2 ]] || die "--password-file needs a file that holds the password"
        PASSWORD_FILE=$2
        ;;
    --ca-file)
        [[ -f $2 ]] || die "--ca-file needs a file"
        CA_FILE=$2 BROKER_TLS=true
        ;;
    --onnxruntime)
        [[ $2 == cpu || $2 =~ ^(https?|file):// || ($2 == *.whl && -f $2) ]] ||
            die "--onnxruntime needs a wheel's file or URL, an index's URL, or cpu"
        ONNXRUNTIME=$2
        ;;
    *) die "unknown option $1; see --help" ;;
    esac
}

take_broker() {
    local address=${1#*://} user='([A-Za-z0-9._+-]+)' host='([A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])'
    [[ $address != *:*@* ]] || die "others can see a command line; use --password-file"
    [[ $1 =~ ^(mqtts?://)?($user@)?$host(:([1-9][0-9]{0,4}))?$ && ${BASH_REMATCH[6]:-1} -le 65535 ]] ||
        die "--broker must be [mqtt[s]://][USER@]HOST[:PORT]"
    BROKER_USER=${BASH_REMATCH[3]} BROKER_HOST=${BASH_REMATCH[4]} BROKER_PORT=${BASH_REMATCH[6]}
    BROKER_HOST=${BROKER_HOST#[}
    BROKER_HOST=${BROKER_HOST%]}
    if [[ $1 == mqtts://* ]]; then BROKER_TLS=true; fi
}
