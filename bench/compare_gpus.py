#!/usr/bin/env python3
"""Measures both GPU drivers beside RADV and ANV, on the simulator: compiling, code size, the disk cache, recording."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pipebench.widths import Shaders, read
from scenes.scenes import compile_scene

HERE = Path(__file__).resolve().parent
# By device: the simulated chip, the peer, and its manifest.
DEVICES = {"amd": ("navi21", "RADV", "radeon_icd.x86_64.json"), "intel": ("dg2", "ANV", "intel_icd.x86_64.json")}
MESH_SHADERS = {"RADV_PERFTEST": "ext_ms", "ANV_MESH_SHADER": "1", "RADV_DEBUG": "nonggc"}
NO_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "VK_ENABLE_PIPELINE_CACHE": "false"}
DRAWS = {"draw": "draw", "set+push+draw": "draw with a new set and push constants",
         "pipeline+draw": "draw with a new pipeline"}
PARTS = ["compile", "threads", "cache", "record"]


@dataclass
class Driver:
    command: list[str]
    manifest: Path
    work: Path

    def run(self, *arguments: str | Path, variables: dict[str, str]) -> Path:
        """Returns a file with pipebench's table. A pipeline that fails is only missing from it."""
        inherited = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True, check=False,
                              env=inherited | MESH_SHADERS | {"VK_DRIVER_FILES": str(self.manifest)} | variables)
        if done.stdout.count("\n") < 2:
            sys.exit(f"pipebench failed on {self.manifest}:\n{done.stderr}")
        table = self.work / "table"
        table.write_text(done.stdout)
        return table

    def compile(self, pipelines: Path, runs: int) -> tuple[dict[str, float], Shaders]:
        return read(self.run("-e", "-n", str(runs), "compile", pipelines, variables=NO_CACHES))

    def hit(self, pipelines: Path, runs: int) -> dict[str, float]:
        """Each run is a new process, after one that has filled the disk cache."""
        cache = {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=self.work)}
        _, *times = [read(self.run("once", pipelines, variables=cache))[0] for _ in range(1 + runs)]
        return {name: min(run[name] for run in times) for name in set(times[0]).intersection(*times)}

    def times(self, mode: str, pipelines: Path) -> dict[str, float]:
        lines = self.run(mode, pipelines, variables=NO_CACHES).read_text().splitlines()[1:]
        return {name: float(time) for name, time in (line.split("\t") for line in lines)}


def describe(folder: Path) -> str:
    return subprocess.run([sys.executable, HERE / "pipebench/manifest.py", folder], stdout=subprocess.PIPE,
                          text=True, stderr=subprocess.DEVNULL, check=True).stdout


def make_pipelines(shaders: Path | None, work: Path) -> tuple[Path, Path]:
    """The manifests to compile and to record with. The second ends with two pipelines that suit recording."""
    spare = Path(tempfile.mkdtemp(dir=work))
    for source in (HERE / "pipebench/shaders").iterdir():
        subprocess.run(["glslangValidator", "--quiet", "-V", source, "-o", spare / f"{source.name}.spv"], check=True)
    if not shaders:
        shaders = Path(tempfile.mkdtemp(dir=work))
        for scene in (HERE / "scenes/speed").glob("*.scene"):
            compile_scene(scene, shaders)
    text = describe(shaders)
    if not text:
        sys.exit(f"{shaders} has no files named NAME.STAGE.spv")
    (work / "compile").write_text(text)
    (work / "record").write_text(text + describe(spare))
    return work / "compile", work / "record"


def print_row(name: str, ours: float, theirs: float, unit: str) -> None:
    print(f"  {name:48}{ours:10.1f}{theirs:10.1f} {unit:3}{theirs / ours:8.2f}x as fast", flush=True)


def in_common(ours: dict[str, float], theirs: dict[str, float]) -> tuple[list[float], list[float]]:
    names = ours.keys() & theirs.keys()
    if not names:
        sys.exit("no pipeline was built by both drivers")
    return sorted(ours[name] for name in names), sorted(theirs[name] for name in names)


def count_instructions(ours: Shaders, theirs: Shaders, by_width: bool) -> tuple[int, int]:
    """Intel's code depends on the SIMD width. AMD's does not, but its drivers merge stages in their own ways."""
    if by_width:
        pairs = [(ours[key][width][0], theirs[key][width][0]) for key in ours.keys() & theirs.keys()
                 for width in ours[key].keys() & theirs[key].keys()]
        return sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    names = {name for name, _ in ours} & {name for name, _ in theirs}
    first, second = (sum(figures[0] for (name, _), widths in shaders.items() if name in names
                         for figures in widths.values()) for shaders in (ours, theirs))
    return first, second


def compare_compiling(drivers: list[Driver], pipelines: Path, runs: int, by_width: bool) -> None:
    (our_times, our_code), (their_times, their_code) = (driver.compile(pipelines, runs) for driver in drivers)
    ours, theirs = in_common(our_times, their_times)
    print_row(f"compiling {len(ours)} pipelines (of the peer's {len(their_times)})", sum(ours) / 1e3,
              sum(theirs) / 1e3, "ms")
    print_row("compiling, 95th percentile", ours[len(ours) * 95 // 100], theirs[len(ours) * 95 // 100], "us")
    our_count, their_count = count_instructions(our_code, their_code, by_width)
    name = "instructions" + (", at equal widths" if by_width else "")
    print(f"  {name:48}{our_count:10}{their_count:10}    {our_count / max(their_count, 1):8.2f}x as many")


def compare_threads(drivers: list[Driver], pipelines: Path) -> None:
    results = [driver.times("parallel", pipelines) for driver in drivers]
    ours, theirs = (times["one"] / times["all"] for times in results)
    print(f"  {'compiling on all cores against one, in wall time':48}{ours:9.2f}x{theirs:9.2f}x", flush=True)


def compare_recording(drivers: list[Driver], pipelines: Path) -> None:
    ours, theirs = (driver.times("record", pipelines) for driver in drivers)
    for key, name in DRAWS.items():
        print_row(name, ours[key], theirs[key], "ns")
    print_row("recording, geometric mean", statistics.geometric_mean(ours[key] for key in DRAWS),
              statistics.geometric_mean(theirs[key] for key in DRAWS), "ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the drivers, scoria-sim and pipebench")
    parser.add_argument("shaders", type=Path, nargs="?", help="a tree of NAME.STAGE.spv files; by default the scenes'")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N", help="the best of N counts")
    parser.add_argument("--device", choices=DEVICES, action="append")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--peers", type=Path, default=Path("/usr/share/vulkan/icd.d"), help="has Mesa's manifests")
    args = parser.parse_args()
    if args.shaders and not args.shaders.is_dir():
        parser.error(f"{args.shaders} is no folder")
    build, parts = args.build.resolve(), args.only or PARTS
    with tempfile.TemporaryDirectory() as work:
        compiled, recorded = make_pipelines(args.shaders, Path(work))
        for device in args.device or DEVICES:
            chip, peer, manifest = DEVICES[device]
            command = [str(build / "src/tools/scoria-sim/scoria-sim"), chip, str(build / "bench/pipebench")]
            drivers = [Driver(command, path, Path(work))
                       for path in (build / f"icd/scoria_{device}_icd.x86_64.json", args.peers / manifest)]
            print(f"{chip + ', in CPU time':50}{'Scoria':>10}{peer:>10}")
            if "compile" in parts:
                compare_compiling(drivers, compiled, args.runs, by_width=device == "intel")
            if "threads" in parts:
                compare_threads(drivers, compiled)
            if "cache" in parts:
                ours, theirs = in_common(*(driver.hit(compiled, args.runs) for driver in drivers))
                print_row("a pipeline from the disk cache, mean", statistics.mean(ours), statistics.mean(theirs), "us")
            if "record" in parts:
                compare_recording(drivers, recorded)


if __name__ == "__main__":
    main()
