#!/usr/bin/env bash
# Provides Blender, Chromium, strace, a display with no screen, and a Vulkan driver with no graphics card.
set -euo pipefail
packages=(blender chromium python3-numpy strace xvfb xdotool mesa-vulkan-drivers libvulkan1 libxkbcommon-x11-0 libxcursor1 libxi6)
command -v npm >/dev/null || packages+=(npm)

if ! command -v apt-get >/dev/null; then
    echo "Install the likes of these Debian packages, or the tests that need them will fail: ${packages[*]}" >&2
elif [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -c '^installed')" != ${#packages[@]} ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi
