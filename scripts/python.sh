# Sourced by the scripts that need Python 3.11 or later. PYTHON picks the interpreter.

source "$(dirname "${BASH_SOURCE[0]}")/needs.sh"

package=crates/bloomline-python
export PIP_DISABLE_PIP_VERSION_CHECK=1

# make_environment DIRECTORY
make_environment() {
    local python=${PYTHON:-python3}
    needs "$python" python3
    # Debian's Python comes without the means to make one.
    needs "$("$python" -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')/ensurepip" python3-venv
    "$python" -m venv "$1"
}

# install_package PROFILE: enters an environment under target/, with the tools and a fresh build.
install_package() {
    local home=${CARGO_TARGET_DIR:-target}/python-$1
    [[ -x $home/bin/pip ]] || make_environment "$home"
    source "$home/bin/activate"
    pip install --quiet --requirement "$package/requirements-dev.txt"
    rm -rf "$home/wheels"
    maturin build --quiet --locked --profile "$1" \
        --manifest-path "$package/Cargo.toml" --out "$home/wheels"
    pip install --quiet --force-reinstall --no-deps "$home"/wheels/*.whl
}
