#!/usr/bin/env bash
# Gradescope runs this once, when it builds the autograder's image.
set -euo pipefail
cd "$(dirname "$0")"

usable_python() {
    for python in python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

if ! usable_python >/dev/null; then
    apt-get update
    # Ubuntu 22.04's own python3 is 3.10.
    apt-get install -y python3.11-venv || apt-get install -y python3-venv
fi
"$(usable_python)" -m venv venv
pip=(venv/bin/python -m pip)

# The default build of torch is a 3 GB download. Take the CPU one, unless pip has its own sources.
if ! "${pip[@]}" config list | grep -E 'index-url|find-links|no-index' >/dev/null; then
    "${pip[@]}" install --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch' requirements.txt)" ||
        echo "PyTorch's CPU index did not work. Taking torch from the default index."
fi
"${pip[@]}" install -r requirements.txt
venv/bin/python -m compileall -q lib
