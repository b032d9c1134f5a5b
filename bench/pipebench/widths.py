#!/usr/bin/env python3
"""Compares two results of `pipebench -e compile` on a chip whose shaders have several widths."""

import argparse
from collections import defaultdict
from pathlib import Path

# By pipeline and stage, then by width: instructions and spills.
Shaders = dict[tuple[str, str], dict[int, tuple[int, int]]]


def read(path: Path) -> tuple[dict[str, float], Shaders]:
    times = {}
    shaders: Shaders = defaultdict(dict)
    for cells in (line.split("\t") for line in path.read_text().splitlines()):
        if cells[0] == "#":
            shaders[cells[1], cells[2]][int(cells[3])] = (int(cells[4]), int(cells[5]))
        elif cells[1] == "ok":
            times[cells[0]] = float(cells[2])
    return times, shaders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("theirs", type=Path)
    args = parser.parse_args()
    (our_times, ours), (their_times, theirs) = read(args.ours), read(args.theirs)
    pipelines, shaders = our_times.keys() & their_times.keys(), ours.keys() & theirs.keys()
    pairs = [(ours[key][width][0], theirs[key][width][0]) for key in shaders
             for width in ours[key].keys() & theirs[key].keys()]
    if not pipelines or not pairs:
        parser.error("the results have no executables in common")
    speed = sum(their_times[name] for name in pipelines) / sum(our_times[name] for name in pipelines)
    size = sum(pair[0] for pair in pairs) / sum(pair[1] for pair in pairs)
    wide = sum(max(ours[key]) >= max((width for width, (_, spills) in theirs[key].items() if not spills), default=0)
               for key in shaders)
    print(f"{len(pipelines)} pipelines compile {speed:.2f} times as fast")
    print(f"{len(pairs)} executables of equal width have {size:.2f} times the instructions")
    print(f"{wide} of {len(shaders)} shaders are as wide as their widest that does not spill")


if __name__ == "__main__":
    main()
