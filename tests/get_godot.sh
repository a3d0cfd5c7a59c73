#!/usr/bin/env bash
# Leaves a Godot 4 at FOLDER/godot4, unless PLAYCREW_GODOT names one. Only a later Debian release has
# it, so that release's package is unpacked there with its own libraries, and nothing is installed.
set -euo pipefail
folder=$1
release=forky
if [ -n "${PLAYCREW_GODOT:-}" ] || "$folder/godot4" --headless --version >/dev/null 2>&1; then
    exit
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,archives/partial,empty} "$folder/root"
touch "$state/status"
codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $codename" | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$state/sources.list"
# The system's hooks would clean the system's own cache.
printf '%s\n' '#clear APT::Update::Post-Invoke;' '#clear APT::Update::Post-Invoke-Success;' >"$state/apt.conf"
apt=(apt-get -qq -c "$state/apt.conf" -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state"
    -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts="$state/empty"
    -o Acquire::Retries=3 -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" --error-on=any update
"${apt[@]}" --download-only --no-install-recommends install godot
for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$folder/root"
done

libraries=$(dirname "$folder"/root/usr/lib/*/libc.so.6)
program=$(find "$folder/root/usr" -maxdepth 2 -name godot -not -type d | sed -n 1p)
printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
    "$libraries"/ld-linux*.so.* "$libraries:$libraries/pulseaudio" "$program" >"$folder/godot4"
chmod +x "$folder/godot4"
"$folder/godot4" --headless --version >/dev/null
