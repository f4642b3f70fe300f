#!/bin/sh
# usage: system_packages.sh demo|venv|build|bench|test
#
# See that the machine has what one step of the Makefile needs. On Debian, as root or with sudo, install
# what is missing. Anywhere else, name it and fail.
set -eu
PYTHON=${PYTHON:-python3}

# need PACKAGE COMMAND...: the package is missing if the command fails.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}
program() { need "$1" command -v "${2:-$1}"; }
header() { need "$1" test -e "/usr/include/$2"; }

demo() { need python3 $PYTHON -c 'import ctypes, venv'; }

venv() {
    demo
    need python3-venv $PYTHON -c 'import ensurepip'
}

build() {
    program gcc
    header libc6-dev stdio.h
    need python3-dev $PYTHON -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
}

bench() {
    venv
    build
    program clang-19
    header libstb-dev stb/stb_image.h
    header libxxhash-dev xxhash.h
}

tests() {
    bench
    program git
    program g++
    program gdb
    program autoconf
    program cmake
    program meson
    program ninja-build ninja
    program csmith
    program chromium
    header libcsmith-dev csmith/csmith.h
    program clang-14
    program clang-22
    program llvm-19 llc-19
    program llvm-19-runtime lli-19
    # Debian 12's own rustc is from 2022, but it has a current one under another name.
    if grep -qs '=bookworm' /etc/os-release; then program rustc-web rustc; else program rustc; fi
    case $(uname -m) in
    x86_64) other=aarch64 debian_name=arm64 ;;
    *) other=x86_64 debian_name=amd64 ;;
    esac
    program qemu-user "qemu-$other"
    program "gcc-$(echo "$other" | tr _ -)-linux-gnu" "$other-linux-gnu-gcc"
    need "libc6-dev-$debian_name-cross" test -e "/usr/$other-linux-gnu/include/stdio.h"
}

survey() {
    missing=
    case $1 in
    demo | venv | build | bench) "$1" ;;
    test) tests ;;
    *) echo "usage: $0 demo|venv|build|bench|test" >&2 && exit 2 ;;
    esac
}

install() {
    grep -qs '^ID=debian' /etc/os-release || return 0
    as_root=
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || return 0
        as_root=sudo
    fi
    echo "Installing Debian's packages:$missing"
    apt="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120"
    # Whatever fails here is named by the second survey.
    $apt update || true
    $apt install --no-install-recommends $missing || true
}

survey "${1:-}"
if [ -n "$missing" ]; then
    install
    survey "$1"
fi
if [ -n "$missing" ]; then
    echo "Missing, by the names of Debian 12's packages:$missing" >&2
    echo "Install them, or your system's equivalents, and run make again." >&2
    exit 1
fi
if ! $PYTHON -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "ophid needs Python 3.11 or later. Name one with: make PYTHON=python3.11" >&2
    exit 1
fi
