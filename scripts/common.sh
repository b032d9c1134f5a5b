# shellcheck shell=bash
# What the scripts share: the project's folder, its Debian packages and its builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
release="$root/build-release"

build_packages=(
    gcc libc6-dev meson ninja-build pkgconf python3
    libvulkan-dev spirv-headers libdrm-dev libxxhash-dev libmd-dev
    libxcb1-dev libxcb-dri3-dev libxcb-present-dev libxcb-shm0-dev libx11-xcb-dev libwayland-dev wayland-protocols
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
# With $target set, it builds only the targets that this lists.
build() {
    local folder=$1 targets
    shift
    read -ra targets <<< "${target:-}"
    mkdir -p "$folder"
    [[ -e $folder/build.ninja ]] || echo "Building in $folder" >&2
    (
        flock 9
        { [[ -e $folder/build.ninja ]] || meson setup "$@" "$folder" "$root"; } && ninja -C "$folder" "${targets[@]}"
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

# build_sanitized address|thread TARGET...: builds the targets in build-address or build-thread. The first also has
# UndefinedBehaviorSanitizer, and the coverage counters that the fuzzers steer by.
build_sanitized() {
    local kind=$1 options
    shift
    install_packages clang libclang-rt-dev g++ libcmocka-dev vulkan-validationlayers spirv-tools ||
        die "cannot install the packages"
    case $kind in
    address)
        # The check of pointer arithmetic refuses NULL + 0, which every empty array gives and C2y defines.
        options=('-Db_sanitize=address,undefined'
            '-Dc_args=-g1 -fsanitize=fuzzer-no-link -fno-sanitize-recover=all -fno-sanitize=pointer-overflow')
        ;;
    thread) options=(-Db_sanitize=thread -Dc_args=-g1) ;;
    esac
    CC="$(command -v ccache) clang" target="$*" build "$root/build-$kind" -Dbuildtype=custom -Doptimization=1 \
        -Ddebug=false -Db_ndebug=false -Db_lundef=false "${options[@]}"
}
