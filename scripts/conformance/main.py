"""Runs the Khronos CTS on Scoria. Running the same command again goes on where it stopped."""

import argparse
import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
from batch import Runner, StartError
from report import Results

ROOT = Path(__file__).resolve().parents[2]
DEVICES = {"cpu": "cpu", "navi21": "amd", "dg2": "intel", "gpu": "amd intel"}
SIMULATED = ("navi21", "dg2")
MAX_BATCH = 2000


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/cts", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="cases or groups: api.info, 'glsl.*loop*'")
    parser.add_argument("--deqp", type=Path, required=True, help="your build of deqp-vk")
    parser.add_argument("--on", choices=DEVICES, default="cpu", type=str.lower)
    parser.add_argument("--sample", type=positive, metavar="N", help="run N random cases of each group")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="default: one a core")
    parser.add_argument("--timeout", type=positive, default=120, help="seconds for one case (default: 120)")
    parser.add_argument("--icd", type=Path, help="run this manifest's driver, such as a peer, and build nothing")
    parser.add_argument("--results", type=Path, help="the file for them (default: one for each build)")
    arguments = parser.parse_args()
    arguments.deqp = arguments.deqp.resolve()
    if not (arguments.deqp.is_file() and os.access(arguments.deqp, os.X_OK)):
        parser.error(f"{arguments.deqp} is not a program")
    if arguments.icd and not arguments.icd.is_file():
        parser.error(f"there is no manifest {arguments.icd}")
    return arguments


def build_command(arguments: argparse.Namespace) -> tuple[list[str], dict[str, str], str]:
    """Returns how to start deqp-vk, its environment, and a name for this device and build."""
    release = ROOT / "build-release"
    simulator = [str(release / "src/tools/scoria-sim/scoria-sim"), arguments.on] if arguments.on in SIMULATED else []
    if simulator or not arguments.icd:
        if subprocess.run([ROOT / "scripts/run", "true"], check=False).returncode:
            sys.exit(2)
    names = DEVICES[arguments.on].split()
    manifests = [arguments.icd.resolve()] if arguments.icd else [
        release / f"icd/scoria_{name}_icd.x86_64.json" for name in names]
    files = [arguments.deqp, *manifests, *sorted(manifests[0].parent.glob("*.so"))]
    build = hashlib.sha1(repr([(file, file.stat().st_mtime_ns) for file in files]).encode()).hexdigest()[:8]
    drivers = ":".join(map(str, manifests))
    environment = os.environ | {"VK_DRIVER_FILES": drivers, "VK_ICD_FILENAMES": drivers}
    # In a pipe, deqp-vk would hold back the name of a case that crashes.
    return [*simulator, "stdbuf", "-oL", str(arguments.deqp)], environment, f"{arguments.on}-{build}"


def without_layers(environment: dict[str, str]) -> dict[str, str]:
    """The machine's layers would be tested along with the driver, so they are hidden unless some are asked for."""
    if "VK_INSTANCE_LAYERS" in environment or "VK_LOADER_LAYERS_ENABLE" in environment:
        return environment
    return environment | {"XDG_DATA_DIRS": os.devnull, "XDG_DATA_HOME": os.devnull}


def split(groups: list[list[str]], jobs: int) -> list[list[str]]:
    """Starting a process is slow, so a group is cut only to bound a batch or to give each job one."""
    size = max(1, min(MAX_BATCH, -(-sum(map(len, groups)) // jobs)))
    return [group[first:first + size] for group in groups for first in range(0, len(group), size)]


def run(arguments: argparse.Namespace) -> int:
    command, environment, name = build_command(arguments)
    environment = {"SCORIA_CACHE_SIZE": "0"} | environment  # each case compiles, and the user's cache stays as it is
    with ThreadPoolExecutor(arguments.jobs) as pool:
        listed = pool.map(lambda group: cases.list_group(arguments.deqp, group, environment),
                          cases.wanted_groups(arguments.patterns))
        groups = [cases.choose(group, arguments.patterns, arguments.sample, arguments.seed) for group in listed]
        if not any(groups):
            raise cases.ListError(f"no case matches; the groups are {', '.join(cases.GROUPS)}")

        path = arguments.results or ROOT / "build-cts" / f"{name}.tsv"
        results = Results(path, [case for group in groups for case in group])
        left = [[case for case in group if case not in results.results] for group in groups]
        print(f"{results.total} cases, {sum(map(len, left))} to run; results go to {path}", file=sys.stderr)
        runner = Runner(command, arguments.deqp.parent, without_layers(environment), arguments.timeout, results.add)
        try:
            list(pool.map(runner.run, split(left, arguments.jobs)))
        finally:
            runner.stop()
    results.print_table()
    return 0 if results.compare(ROOT / "tests/conformance" / f"failures-{arguments.on}.txt") else 1


if __name__ == "__main__":
    try:
        sys.exit(run(parse_arguments()))
    except (cases.ListError, StartError) as error:
        print(f"cts: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("\ncts: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)
