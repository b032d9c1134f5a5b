#!/usr/bin/env python3
"""Runs scenes and vkcube on a simulated chip with Scoria and with Mesa, and compares what the two give the hardware.

It fails if a field of the state at a draw or dispatch differs, or if Scoria uses an opcode, packet or field value that
Mesa never did, unless the chip's file of differences gives a reason. Programs only add to what Mesa has used."""

import argparse
import ctypes
import fnmatch
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# For each chip: Scoria's device, and Mesa's manifest.
CHIPS = {"navi21": ("amd", "radeon_icd.x86_64.json"), "dg2": ("intel", "intel_icd.x86_64.json")}
MESA_MANIFESTS = Path("/usr/share/vulkan/icd.d")
MESA_SETTINGS = {"RADV_PERFTEST": "ext_ms,nv_ms,cswave32,gewave32,pswave32", "MESA_VK_WSI_DEBUG": "sw",
                 "ANV_EXPERIMENTAL_NV_MESH_SHADER": "1"}
RUNNER = "bench/scene-runner"
CPU_MANIFEST = "icd/scoria_cpu_icd.x86_64.json"
UNSET = "unset"
CUBE = Path("vkcube")
SCREEN_SIDE, CUBE_SIDE, CUBE_FRAMES = 400, 160, 10
CUBE_COMMAND = ["vkcube", "--width", str(CUBE_SIDE), "--height", str(CUBE_SIDE), "--c"]
# The share of the picture's bytes that may be more than this far from the CPU device's.
CUBE_OUTLIERS, CUBE_TOLERANCE = 0.002, 4


@dataclass
class Record:
    """What `scoria-sim --record` wrote. Of the draws or dispatches with one key, the last is kept."""

    uses: set[str] = field(default_factory=set)
    states: dict[str, dict[str, str]] = field(default_factory=dict)


def record(simulator: list[str], command: list[str], manifest: Path) -> Record | None:
    """`{}` in the command stands for the simulator's own. Returns None if the program fails."""
    with tempfile.NamedTemporaryFile("r") as file:
        wrapper = [*simulator, "--record", file.name]
        wrapped = [shlex.join(wrapper) if word == "{}" else word for word in command]
        done = subprocess.run(wrapped if "{}" in command else wrapper + command, capture_output=True, check=False,
                              env=os.environ | MESA_SETTINGS | {"VK_DRIVER_FILES": str(manifest)})
        result = Record()
        state: dict[str, str] = {}
        for kind, name, *value in (line.rstrip("\n").split("\t") for line in file if line.endswith("\n")):
            if kind == "use":
                result.uses.add(name)
            elif kind == "work":
                state = result.states[name] = {}
            else:
                state[name] = value[0]
        return None if done.returncode else result


@contextmanager
def display() -> Iterator[tuple[list[str], Path]]:
    """Gives what runs a command on a new X server, and the file with its pixels. A window without a background lies
    under all others, so that their last frames stay."""
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-fbdir", folder, "-nocursor", "-screen", "0",
             f"{SCREEN_SIDE}x{SCREEN_SIDE}x24"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            name = ":" + server.stdout.readline().strip()
            xlib = ctypes.CDLL("libX11.so.6")
            xlib.XOpenDisplay.restype = ctypes.c_void_p
            connection = ctypes.c_void_p(xlib.XOpenDisplay(name.encode()))
            window = xlib.XCreateSimpleWindow(connection, xlib.XDefaultRootWindow(connection), 0, 0, SCREEN_SIDE,
                                              SCREEN_SIDE, 0, 0, 0)
            xlib.XSetWindowBackgroundPixmap(connection, window, 0)
            xlib.XMapWindow(connection, window)
            xlib.XSync(connection, False)
            yield ["env", f"DISPLAY={name}"], Path(folder, "Xvfb_screen0")
            xlib.XCloseDisplay(connection)
        finally:
            server.terminate()


def screen_bytes(screen: Path) -> bytes:
    """Red, green and blue. The pixels come last in the file."""
    return bytes(byte for place, byte in enumerate(screen.read_bytes()[-4 * SCREEN_SIDE**2:]) if place % 4 < 3)


def cube_picture(build: Path, frames: int) -> bytes:
    with display() as (on_display, screen):
        subprocess.run([*on_display, f"VK_DRIVER_FILES={build / CPU_MANIFEST}", *CUBE_COMMAND, str(frames)], check=True,
                       capture_output=True)
        return screen_bytes(screen)


def record_cube(simulator: list[str], build: Path, manifest: Path) -> Record | None:
    """The cube turns by a step for each frame. Mesa's last frame does not always reach the screen before it exits."""
    expected = [cube_picture(build, CUBE_FRAMES - lost) for lost in range(1 + (manifest.parent == MESA_MANIFESTS))]
    with display() as (on_display, screen):
        result = record(simulator, [*on_display, *CUBE_COMMAND, str(CUBE_FRAMES)], manifest)
        shown = screen_bytes(screen)
    outliers = min(sum(abs(x - y) > CUBE_TOLERANCE for x, y in zip(shown, picture)) for picture in expected)
    print(f"vkcube with {manifest.name}: {outliers} of {3 * CUBE_SIDE**2} values differ from the CPU device's")
    return result if outliers <= CUBE_OUTLIERS * 3 * CUBE_SIDE**2 and len(set(expected[0])) > 16 else None


def record_scene(simulator: list[str], build: Path, manifest: Path, scene: Path) -> Record | None:
    """The CPU device says whether the result is right."""
    if scene == CUBE:
        return record_cube(simulator, build, manifest)
    command = [sys.executable, ROOT / "bench/scenes/scenes.py", scene, "--size", "tiny", "--runner", build / RUNNER,
               "--wrap", "{}", "--peer", build / CPU_MANIFEST, "--icd", manifest]
    return record(simulator, list(map(str, command)), manifest)


def read_reasons(path: Path) -> dict[str, list[str]]:
    """Returns the patterns under each `[section]`. A comment gives the reason for the patterns that follow it."""
    sections: dict[str, list[str]] = defaultdict(list)
    section, has_reason = "", False
    for number, line in enumerate(map(str.strip, path.read_text().splitlines()), 1):
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            if not has_reason:
                sys.exit(f"{path}:{number}: no reason is given")
            sections[section] += line.split()
        has_reason = line.startswith("#") or (has_reason and bool(line))
    return sections


def differences(ours: Record, theirs: Record) -> list[str]:
    """Each is NAME=OURS/THEIRS."""
    pairs = [(state, theirs.states[key]) for key, state in ours.states.items() if key in theirs.states]
    if not pairs:
        return ["no-common-work"]
    return [f"{name}={mine.get(name, UNSET)}/{other.get(name, UNSET)}"
            for mine, other in pairs for name in mine | other if mine.get(name) != other.get(name)]


def report(title: str, found: dict[str, set[str]], patterns: list[str]) -> int:
    """Prints and counts what no pattern matches. A pattern without `=` matches any values."""
    unexplained = [name for name in sorted(found)
                   if not any(fnmatch.fnmatchcase(name if "=" in pattern else name.split("=")[0], pattern)
                              for pattern in patterns)]
    for name in unexplained:
        print(f"{title}: {name} in {', '.join(sorted(found[name])[:3])}")
    print(f"{title}: {len(found)} found, {len(unexplained)} without a reason")
    return len(unexplained)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("chip", choices=CHIPS)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("scenes", nargs="*", type=Path, help="scene files, or vkcube (default: all)",
                        default=[CUBE, *sorted(ROOT.glob("bench/scenes/*/*.scene"))])
    parser.add_argument("--program", action="append", default=[], help="a further command to run on Mesa; may repeat")
    args = parser.parse_args()
    device, mesa_name = CHIPS[args.chip]
    simulator = [str(args.build / "src/tools/scoria-sim/scoria-sim"), args.chip]
    manifests = [args.build / f"icd/scoria_{device}_icd.x86_64.json", MESA_MANIFESTS / mesa_name]
    for needed in [Path(simulator[0]), args.build / RUNNER, *manifests]:
        if not needed.exists():
            sys.exit(f"{needed} is missing")
    reasons = read_reasons(ROOT / "tests" / device / "differences.txt")

    differing: dict[str, set[str]] = defaultdict(set)
    used: dict[str, set[str]] = defaultdict(set)
    proved: set[str] = set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        records = [pool.map(partial(record_scene, simulator, args.build, manifest), args.scenes)
                   for manifest in manifests]
    for scene, ours, theirs in zip(args.scenes, *records):
        proved |= theirs.uses if theirs else set()
        for name in ours.uses if ours else []:
            used[name].add(scene.stem)
        failure = f"{scene.stem}-fails-with-{'Mesa' if ours else 'Scoria'}"
        for name in differences(ours, theirs) if ours and theirs else [failure]:
            differing[name].add(scene.stem)
    for program in args.program:
        if not (theirs := record(simulator, shlex.split(program), manifests[1])):
            sys.exit(f"{program} fails with Mesa")
        proved |= theirs.uses

    unproved = {name: scenes for name, scenes in used.items() if name not in proved}
    print(f"Scoria uses {len(used)} opcodes, packets and field values")
    return int(report("state", differing, reasons["state"]) + report("unproved", unproved, reasons["unproved"]) > 0)


if __name__ == "__main__":
    sys.exit(main())
