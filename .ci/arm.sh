#!/usr/bin/env bash
# Checks that the demo gives the same hashes on 64-bit Arm as here. It is slow, so CI leaves it out.
# It needs Debian or Ubuntu with qemu-user, and unpacks an Arm Python into a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-.venv/bin/python}
command -v qemu-aarch64 >/dev/null || { echo "install qemu-user first" >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$scratch"/{lists/partial,archives/partial,root}
touch "$scratch/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o Dir::State::Lists="$scratch/lists" -o Dir::State::status="$scratch/status"
    -o Dir::Cache="$scratch" -o Dir::Cache::Archives="$scratch/archives" -o Debug::NoLocking=1)
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends python3 libstdc++6
for package in "$scratch"/archives/*.deb; do dpkg -x "$package" "$scratch/root"; done
arm=(qemu-aarch64 -L "$scratch/root" "$scratch/root/usr/bin/python3")

"$python" -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >"$scratch/needs"
"$python" -m pip install --quiet --target "$scratch/site" --only-binary :all: \
    --python-version "$("${arm[@]}" -c 'import sys; print("%d.%d" % sys.version_info[:2])')" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    --constraint requirements/dev.txt --requirement "$scratch/needs"

hashes() {
    "$python" -c 'import json, sys
for row in map(json.loads, sys.stdin): print(row["game"], row["hash"], row["ok"])'
}
export TICKBOARD_CACHE_DIR=$scratch/cache
PYTHONPATH=src "$python" -m tickboard demo --json | hashes >"$scratch/here"
PYTHONPATH=src:$scratch/site "${arm[@]}" -m tickboard demo --json | hashes | tee "$scratch/arm"
diff "$scratch/here" "$scratch/arm"
echo "The $(wc -l <"$scratch/arm") hashes are the same on Arm."
