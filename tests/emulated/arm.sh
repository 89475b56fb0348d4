#!/usr/bin/env bash
# Python and the wheels for Linux on Arm, under QEMU on another processor.
#
#   arm.sh install      puts them into .venv-arm
#   arm.sh run ARGS...  runs that Python, with this checkout's nocross
#
# It needs micromamba, and Debian's qemu-user-static and libc6-arm64-cross.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
home=$root/.venv-arm

case ${1:-} in
install)
    for program in micromamba qemu-aarch64-static; do
        command -v $program >/dev/null || { echo "$program is missing: see $0" >&2; exit 1; }
    done
    rm -rf "$home"
    micromamba create --yes --quiet --prefix "$home" --platform linux-aarch64 \
        --channel conda-forge python=3.11 libstdcxx
    packages=$home/lib/python3.11/site-packages
    "$root/.venv/bin/uv" pip install --quiet --target "$packages" --only-binary :all: \
        --python-platform aarch64-manylinux_2_28 --python-version 3.11 \
        --requirements "$root/pyproject.toml" --constraints "$root/constraints.txt"
    echo "$root" >"$packages/nocross.pth"
    ;;
run)
    exec qemu-aarch64-static -cpu neoverse-n1 -L /usr/aarch64-linux-gnu \
        "$home/bin/python3.11" "${@:2}"
    ;;
*)
    echo "usage: $0 install | run ARGS..." >&2
    exit 2
    ;;
esac
