# Sourced by the other scripts.

# needs COMMAND_OR_FILE PACKAGE...: installs the Debian packages if it is missing, or says how.
needs() {
    local wanted=$1 as_root=()
    shift
    if command -v "$wanted" >/dev/null || [[ -e $wanted ]]; then
        return
    fi
    [[ $EUID == 0 ]] || as_root=(sudo)
    # Scripts may run side by side, and apt fails where it could wait for another.
    as_root+=(flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive)
    echo "Installing $*" >&2
    command -v apt-get >/dev/null &&
        "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" apt-get install -y -qq "$@" >&2 &&
        return
    echo "$wanted is missing. Install it (on Debian: apt-get install $*) and run this again." >&2
    exit 1
}

# use_oldest_rust: switches to the oldest Rust that Cargo.toml claims, with the standard library's
# source and its builds for other targets. It comes from conda-forge, or else from rustup.
use_oldest_rust() {
    local version prefix target packages=() missing=
    local targets=(x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-pc-windows-msvc
        aarch64-apple-darwin wasm32-unknown-unknown)
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)

    if command -v micromamba >/dev/null; then
        prefix=${XDG_CACHE_HOME:-$HOME/.cache}/bloomline/rust-$version
        for target in "${targets[@]}"; do
            packages+=("rust-std-$target=$version")
            [[ -d $prefix/lib/rustlib/$target ]] || missing=yes
        done
        # Its dependencies are a C toolchain, and we use the system's.
        [[ -z $missing ]] || micromamba create -y -q -p "$prefix" -c conda-forge --no-deps \
            "rust=$version" "rust-src=$version" "${packages[@]}"
        export PATH=$prefix/bin:$PATH
    else
        rustup toolchain install "$version" --profile minimal --component rust-src "${targets[@]/#/--target=}"
        export RUSTUP_TOOLCHAIN=$version
    fi
    export CARGO_TARGET_DIR=$PWD/target/oldest-rust
    export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false
    # For -Zbuild-std.
    export RUSTC_BOOTSTRAP=1
}
