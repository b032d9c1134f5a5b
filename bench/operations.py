"""Runs the `operations` program on a driver and its peers, and prints each time as a ratio to the fastest peer."""

import argparse
import os
import subprocess

RUNS = 3


def measure(program: str, manifest: str) -> dict[str, float]:
    best: dict[str, float] = {}
    for _ in range(RUNS):
        output = subprocess.run([program], env=os.environ | {'VK_DRIVER_FILES': manifest}, stdout=subprocess.PIPE,
                                text=True, check=True).stdout
        for name, time in (line.split('\t') for line in output.splitlines()):
            best[name] = min(float(time), best.get(name, float('inf')))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('program')
    parser.add_argument('--icd', required=True, help='manifest of the driver under test')
    parser.add_argument('--peer', action='append', required=True, help='manifest of a peer; may repeat')
    arguments = parser.parse_args()
    peers = [measure(arguments.program, peer) for peer in arguments.peer]
    for name, time in measure(arguments.program, arguments.icd).items():
        fastest = min(peer[name] for peer in peers)
        print(f'{name:24}{time:10.1f} us, best peer {fastest:10.1f} ({fastest / time:.2f}x)')


if __name__ == '__main__':
    main()
