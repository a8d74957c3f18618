# Sourced by the other scripts.

# needs COMMAND_OR_FILE PACKAGE...: installs the Debian packages if it is missing, or says how.
needs() {
    local wanted=$1 sudo=()
    shift
    if command -v "$wanted" >/dev/null || [[ -e $wanted ]]; then
        return
    fi
    [[ $EUID == 0 ]] || sudo=(sudo)
    echo "Installing $*" >&2
    command -v apt-get >/dev/null &&
        "${sudo[@]}" apt-get update -qq &&
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >&2 &&
        return
    echo "$wanted is missing. Install it (on Debian: apt-get install $*) and run this again." >&2
    exit 1
}
