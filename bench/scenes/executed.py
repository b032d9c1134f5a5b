#!/usr/bin/env python3
"""Counts the instructions that a simulated chip executes for each scene, with Scoria and with Mesa's driver.

On dg2, ANV is asked for the width that most of Scoria's compute or pixel threads have."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scenes import SIZES, compile_scene

# For each chip: Scoria's device, and Mesa's manifest.
CHIPS = {"navi21": ("amd", "radeon_icd.x86_64.json"), "dg2": ("intel", "intel_icd.x86_64.json")}
MESA_MANIFESTS = Path("/usr/share/vulkan/icd.d")
MESA_SETTINGS = {"RADV_PERFTEST": "ext_ms,nv_ms,cswave32,gewave32,pswave32", "RADV_DEBUG": "nonggc",
                 "ANV_EXPERIMENTAL_NV_MESH_SHADER": "1", "MESA_SHADER_CACHE_DISABLE": "true"}
ANV_WIDTHS = {8: "no16,no32", 16: "no8,no32", 32: "no8,do32"}


def run(command: list[str], environment: dict[str, str]) -> dict[str, int]:
    """Returns the simulator's counters, or none if the scene fails."""
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    found = re.findall(r"^scoria-sim: +(\d+) (.*)$", done.stderr, flags=re.MULTILINE)
    return {} if done.returncode else {name: int(value) for value, name in found}


def count(runner: list[str], settings: dict[str, str], environment: dict[str, str]) -> dict[str, int]:
    """Leaves out what a run without the scene's own work counts: uploads, clears and copies."""
    whole, rest = (run([*runner, *map("=".join, chosen.items())], environment)
                   for chosen in (settings, settings | {"draws": "0"}))
    return {name: value - rest.get(name, 0) for name, value in whole.items()} if rest else {}


def usual_width(counters: dict[str, int]) -> int:
    """Zero if no thread has a width to choose."""
    threads, width = max(((number, int(match[1])) for name, number in counters.items()
                          if (match := re.search(r" of (\d+) lanes", name))), default=(0, 0))
    return width if threads else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("chip", choices=CHIPS)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("scenes", nargs="*", type=Path, default=sorted(Path(__file__).parent.glob("speed/*.scene")))
    parser.add_argument("--size", choices=SIZES, default="tiny")
    args = parser.parse_args()
    device, mesa_name = CHIPS[args.chip]
    runner = [str(args.build / "src/tools/scoria-sim/scoria-sim"), args.chip, "--stats",
              str(args.build / "bench/scene-runner")]

    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for scene in args.scenes:
            settings = compile_scene(scene, Path(folder)) | {"ms": "0", "out": f"{folder}/result"}
            settings |= dict(setting.split("=") for setting in SIZES[args.size].split())
            ours = count(runner, settings,
                         {"VK_DRIVER_FILES": str(args.build / f"icd/scoria_{device}_icd.x86_64.json")})
            theirs = count(runner, settings, MESA_SETTINGS | {"VK_DRIVER_FILES": str(MESA_MANIFESTS / mesa_name),
                                                              "INTEL_DEBUG": ANV_WIDTHS.get(usual_width(ours), "")})
            if not ours or not theirs:
                print(f"{scene.stem:16}fails with {'Mesa' if ours else 'Scoria'}")
            elif usual_width(ours) != usual_width(theirs):
                print(f"{scene.stem:16}has {usual_width(ours)} lanes, and {usual_width(theirs)} with Mesa")
            else:
                ratios.append(ours["instructions"] / theirs["instructions"])
                print(f"{scene.stem:16}{ours['instructions']:12}{theirs['instructions']:12}{ratios[-1]:7.2f}",
                      flush=True)
    if ratios:
        print(f"{len(ratios)} scenes execute {statistics.geometric_mean(ratios):.2f} times Mesa's instructions; "
              f"the worst {max(ratios):.2f}")
    return int(not ratios)


if __name__ == "__main__":
    sys.exit(main())
