#!/bin/sh
# Usage: other_python.sh [--qemu] VERSION PYTEST_ARGUMENTS...
# Runs tests on a CPython from conda-forge, with ophid as plain Python. With --qemu it is the other CPU's.
set -eu
cd "$(dirname "$0")/.."

cpu=$(uname -m)
if [ "$1" = --qemu ]; then
    shift
    if [ "$cpu" = x86_64 ]; then cpu=aarch64; else cpu=x86_64; fi
fi
if [ "$cpu" = x86_64 ]; then platform=linux-64; else platform=linux-$cpu; fi
version=$1
shift
prefix=$PWD/.venv-pythons/$version-$cpu
python=$prefix/bin/python

create() {
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install CPython $version: put it on the PATH" >&2
        exit 1
    fi
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --platform "$platform" \
        --override-channels --channel conda-forge "python=$version" "$@"
}

if [ "$cpu" = "$(uname -m)" ]; then
    if [ ! -e "$prefix/ready" ]; then
        create pip
        "$python" -m pip --disable-pip-version-check --quiet install cloudpickle distributed numpy pytest pytest-xdist
    fi
else
    python=$prefix/bin/emulated-python
    if [ ! -e "$prefix/ready" ]; then
        create numpy pytest pytest-xdist
        # It passes itself as argv[0], so that `sys.executable` starts children under qemu too.
        printf '#!/bin/sh\nexec qemu-%s -L /usr/%s-linux-gnu -0 "$0" "${0%%/*}/python" "$@"\n' "$cpu" "$cpu" >"$python"
        chmod +x "$python"
    fi
fi
touch "$prefix/ready"

echo "CPython $version on $cpu"
PYTHONPATH=$PWD/src exec "$python" -m pytest -q -n auto --dist worksteal "$@"
