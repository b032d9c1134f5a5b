# shellcheck shell=bash
# What the scripts share: the project's folder, its Debian packages and its builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
release="$root/build-release"

build_packages=(
    gcc libc6-dev meson ninja-build pkgconf python3
    libvulkan-dev spirv-headers libdrm-dev libxxhash-dev libmd-dev
    libxcb1-dev libxcb-shm0-dev libx11-xcb-dev libwayland-dev
    glslang-tools libpng-dev
)

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Installs the build's packages, and those given, that are missing. Without dpkg, Meson names what it lacks.
install_packages() {
    command -v dpkg-query > /dev/null || return 0
    local package missing=() as_root=()
    for package in "${build_packages[@]}" "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo > /dev/null || die "install these packages as root, then try again: ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get -qq update < /dev/null >&2 || echo "Going on with the package lists at hand" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${missing[@]}" < /dev/null >&2
}

# build FOLDER MESON_OPTIONS...: sets the folder up if it is new, and builds. It prints only if that fails.
# With $target set, it builds only that.
build() {
    local folder=$1
    shift
    mkdir -p "$folder"
    [[ -e $folder/build.ninja ]] || echo "Building in $folder" >&2
    (
        flock 9
        { [[ -e $folder/build.ninja ]] || meson setup "$@" "$folder" "$root"; } && ninja -C "$folder" ${target:+"$target"}
    ) 9> "$folder/build.lock" > "$folder/build.log" 2>&1 < /dev/null && return
    tail -n 40 "$folder/build.log" >&2
    return 1
}

build_release() {
    build "$release" -Dtests=disabled || die "the build failed; see $release/build.log"
}

manifest() {
    echo "$release/icd/scoria_$1_icd.x86_64.json"
}
