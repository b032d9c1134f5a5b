"""Installs real programs, runs them on Scoria and checks what they produce. Prints a line for each program and
device."""

import argparse
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import browser
import capture
import llama
import opengl
import video
import vkfft
import windows
from session import ROOT, Device, Failure, Session

DRIVERS = {"cpu": "cpu", "navi21": "amd", "dg2": "intel"}
COMMON_PACKAGES = "xvfb imagemagick xdotool vulkan-tools mesa-vulkan-drivers"
ZINK = "libgl1-mesa-dri libglx-mesa0 libegl-mesa0 libgles2"


@dataclass
class Program:
    check: Callable[[Session], str]
    packages: str = ""
    simulated: bool = False  # small enough for a simulated GPU
    quick: bool = False


PROGRAMS = {
    "vkcube": Program(windows.vkcube, simulated=True, quick=True),
    "vkcube-wayland": Program(windows.vkcube_wayland, "weston"),
    "vkd3d": Program(windows.vkd3d, "vkd3d-demos", simulated=True, quick=True),
    "opengl": Program(opengl.versions, f"mesa-utils {ZINK}", quick=True),
    "glmark2": Program(opengl.glmark2, f"glmark2-x11 {ZINK}", simulated=True, quick=True),
    "piglit": Program(opengl.piglit, f"piglit {ZINK}"),
    "chromium": Program(browser.webgl, "chromium"),
    "ffmpeg": Program(video.ffmpeg, "ffmpeg", simulated=True),
    "mpv": Program(video.mpv, "mpv"),
    "llama.cpp": Program(llama.perplexity),
    "vkfft": Program(vkfft.transforms, "libvkfft-dev glslang-dev spirv-tools g++", simulated=True),
    "gfxreconstruct": Program(capture.gfxreconstruct, "gfxreconstruct"),
    "renderdoc": Program(capture.renderdoc, "renderdoccmd"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/apps", description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", type=str.lower, help=", ".join(PROGRAMS))
    parser.add_argument("--on", choices=DRIVERS, action="append", type=str.lower, help="may repeat (default: cpu)")
    parser.add_argument("--quick", action="store_true", help="only the programs that CI runs")
    parser.add_argument("--sample", type=int, default=300, metavar="N", help="piglit tests to run (default: 300)")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="picks the sample")
    parser.add_argument("--build", type=Path, metavar="FOLDER", help="use this build as it is")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in PROGRAMS:
            parser.error(f"unknown program '{name}': choose from {', '.join(PROGRAMS)}")
    if arguments.sample < 1:
        parser.error("--sample must be at least 1")
    return arguments


def prepare(programs: list[Program], build: bool) -> None:
    packages = " ".join([COMMON_PACKAGES, *(program.packages for program in programs)]).split()
    script = 'set -e; source "$0"; install_packages "$@"' + ("; build_release" if build else "")
    if subprocess.run(["bash", "-c", script, ROOT / "scripts/common.sh", *packages], check=False).returncode:
        sys.exit(2)


def check(name: str, device: Device, arguments: argparse.Namespace) -> bool:
    folder = ROOT / "build-apps" / f"{name}-on-{device.name}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    session = Session(device, folder, arguments.sample, arguments.seed)
    try:
        with session.cleanup:
            passed, detail = True, PROGRAMS[name].check(session)
    except (Failure, OSError) as failure:
        passed, detail = False, f"{failure}; see {folder}"
    print(f"{name:<15} {device.name:<7} {'ok' if passed else 'FAILED':<7} {detail}", flush=True)
    return passed


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the programs are stopped too
    names = arguments.programs or [name for name, program in PROGRAMS.items() if program.quick or not arguments.quick]
    prepare([PROGRAMS[name] for name in names], build=not arguments.build)
    build = (arguments.build or ROOT / "build-release").resolve()
    results = []
    for chip in arguments.on or ["cpu"]:
        simulator = [] if chip == "cpu" else [str(build / "src/tools/scoria-sim/scoria-sim"), chip]
        device = Device(chip, build / f"icd/scoria_{DRIVERS[chip]}_icd.x86_64.json", simulator, bool(simulator))
        results += [check(name, device, arguments) for name in names
                    if not simulator or arguments.programs or PROGRAMS[name].simulated]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
