#!/usr/bin/env python3
"""Runs the operations benchmark on a driver and its peers, and prints each ratio to the fastest peer."""

import argparse
import os
import statistics
import subprocess

START_UPS = 20


def run(arguments: argparse.Namespace, manifest: str, names: list[str]) -> dict[str, float]:
    """A peer that fails has times only for what came before."""
    # The loader takes longer to read the machine's layers than a driver takes to start, so it is shown none.
    settings = {"VK_DRIVER_FILES": manifest, "MESA_SHADER_CACHE_DISABLE": "true",
                "XDG_DATA_DIRS": os.devnull}
    output = subprocess.run([arguments.program, str(arguments.ms), *names], stdout=subprocess.PIPE, text=True,
                            env=os.environ | settings, check=manifest == arguments.icd).stdout
    return {name: float(time) for name, time in map(str.split, output.splitlines())}


def measure(arguments: argparse.Namespace, manifest: str) -> dict[str, float]:
    """A process starts only once, so the best start-up takes several."""
    results = run(arguments, manifest, arguments.names)
    for _ in range(START_UPS if "start-up" in results else 0):
        results |= {name: min(value, results[name]) for name, value in run(arguments, manifest, ["start-up"]).items()}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", required=True, help="the built benchmark")
    parser.add_argument("--icd", required=True, help="the manifest of the driver under test")
    parser.add_argument("--peer", action="append", required=True, help="a peer's manifest")
    parser.add_argument("--ms", type=int, default=300, help="how long to repeat each operation")
    parser.add_argument("names", nargs="*", help="operations; all by default")
    arguments = parser.parse_args()

    own = measure(arguments, arguments.icd)
    peers = [measure(arguments, manifest) for manifest in arguments.peer]
    if not own:
        parser.error("no operation has such a name")
    ratios = []
    print(f"{'microseconds':18}{'ours':>10}" + "".join(f"{f'peer {i + 1}':>10}" for i in range(len(peers))))
    for name, time in own.items():
        times = [peer.get(name, float("inf")) for peer in peers]
        ratios.append(min(times) / time)
        print(f"{name:18}" + "".join(f"{value:10.1f}" for value in [time, *times]) + f"{ratios[-1]:9.2f}x")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
