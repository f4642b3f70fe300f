#!/bin/sh
# Usage: bench_pythons.sh NEWEST_VERSION
# Installs PyPy and the newest CPython from conda-forge, and prints the options that give them to bench/compare.py.
set -eu
cd "$(dirname "$0")/.."

# offer OPTION PACKAGE PROGRAM
offer() {
    prefix=$PWD/.venv-pythons/bench-$(echo "$2" | tr = -)
    if [ ! -x "$prefix/bin/$3" ] && command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 || true
    fi
    if [ -x "$prefix/bin/$3" ]; then
        echo "$1 ${prefix#"$PWD"/}/bin/$3"
    else
        echo "micromamba has not installed $2; name one yourself with BENCH='$1 PATH'" >&2
    fi
}

offer --pypy pypy3.9 pypy3
offer --newest "python=$1" python
