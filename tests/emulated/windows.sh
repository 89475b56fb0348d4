#!/usr/bin/env bash
# Windows' own Python and wheels, under Wine on Linux.
#
#   windows.sh install      puts them into .venv-windows
#   windows.sh run ARGS...  runs that Python, with this checkout's nocross
#
# It needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
home=$root/.venv-windows

# It holds a link to the whole disk, which tools that walk the checkout would follow.
export WINEPREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/nocross-wine
export WINEDEBUG=-all
export WINEPATH="$home/python;$home/python/Library/bin"
# Wine must not offer to fetch Mono and Gecko, and its own C runtime lacks functions that NumPy calls.
export WINEDLLOVERRIDES='mscoree=;mshtml=;ucrtbase=n,b'
export KMP_AFFINITY=disabled # torch's OpenMP asks for a layout of the cores that Wine cannot give

case ${1:-} in
install)
    for program in micromamba wine x86_64-w64-mingw32-gcc; do
        command -v $program >/dev/null || { echo "$program is missing: see $0" >&2; exit 1; }
    done
    rm -rf "$home"
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 \
        --channel conda-forge python=3.11
    packages=$home/python/Lib/site-packages
    "$root/.venv/bin/uv" pip install --quiet --target "$packages" --only-binary :all: \
        --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
        --requirements "$root/pyproject.toml" --constraints "$root/constraints.txt" \
        --extra train --extra pettingzoo --extra openspiel --extra test
    echo "Z:$root" >"$packages/nocross.pth"
    wine wineboot --init
    wine winecfg -v win10
    x86_64-w64-mingw32-gcc -shared "$root/tests/emulated/bcryptprimitives.c" -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    ;;
run)
    # Under Wine, Python cannot write straight to a file.
    wine "$home/python/python.exe" "${@:2}" 2>&1 | cat
    ;;
*)
    echo "usage: $0 install | run ARGS..." >&2
    exit 2
    ;;
esac
