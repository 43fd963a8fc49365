#!/usr/bin/env bash
# Gradescope runs this once, when it builds the autograder's image.
set -euo pipefail
cd "$(dirname "$0")"

# Student code runs as another user, who must be able to read what is installed here.
umask 022

usable_python() {
    # Ubuntu 22.04's python3 is 3.10, and its python3.11 is a release candidate.
    fits='import ensurepip, sys; v = sys.version_info; sys.exit(v < (3, 11) or v.releaselevel != "final")'
    for python in python3 python3.13 python3.12 python3.11 "$PWD"/python/cpython-*/bin/python3; do
        if "$python" -c "$fits" 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

if ! usable_python >/dev/null; then
    python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
    python3 -m pip install --target uv uv
    uv/bin/uv python install --install-dir python 3.12
fi
python=$(usable_python) || { echo "No released Python 3.11 or newer could be installed." >&2; exit 1; }
"$python" -m venv venv
pip=(venv/bin/python -m pip)

# The default build of torch is a 3 GB download. Take the CPU one, unless pip has its own sources.
if ! "${pip[@]}" config list | grep -E 'index-url|find-links|no-index' >/dev/null; then
    "${pip[@]}" install --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch' requirements.txt)" ||
        echo "PyTorch's CPU index did not work. Taking torch from the default index."
fi
"${pip[@]}" install -r requirements.txt
venv/bin/python -m compileall -q lib
