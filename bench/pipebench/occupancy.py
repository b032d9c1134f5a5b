#!/usr/bin/env python3
"""Compares instructions, occupancy and spills in two results of `pipebench -e compile` on navi21.

Occupancy is the number of waves whose vector registers fit in a SIMD. The drivers' own figures are not comparable."""

import argparse
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# A SIMD's wave slots, its registers of 32 lanes, and the step in which a wave gets them.
SLOTS, REGISTERS, GRANULE = 16, 1024, 16


@dataclass
class Shader:
    instructions: int
    spills: int
    waves: int


def read(path: Path) -> dict[str, dict[int, Shader]]:
    """By pipeline and stage. Merged stages count as the last of them, and a copy shader as stage 0."""
    pipelines: dict[str, dict[int, Shader]] = defaultdict(dict)
    for cells in (line.split("\t") for line in path.read_text().splitlines() if line.startswith("#")):
        stages, width, instructions, spills, registers = map(int, cells[2:])
        granules = max(1, -(-registers * width // (32 * GRANULE)))
        stage = 0 if stages.bit_length() in pipelines[cells[1]] else stages.bit_length()
        pipelines[cells[1]][stage] = Shader(instructions, spills, min(SLOTS, REGISTERS // (granules * GRANULE)))
    return pipelines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ours", type=Path)
    parser.add_argument("theirs", type=Path)
    args = parser.parse_args()
    ours, theirs = read(args.ours), read(args.theirs)
    names = ours.keys() & theirs.keys()
    if not names:
        parser.error("the results have no executables in common")
    sizes = [[sum(shader.instructions for shader in side[name].values()) for side in (ours, theirs)] for name in names]
    ratios = [mine / other for mine, other in sizes]
    total = sum(mine for mine, _ in sizes) / sum(other for _, other in sizes)
    print(f"{len(names)} pipelines have {statistics.geometric_mean(ratios):.2f} times the instructions; "
          f"the sum {total:.2f}, the worst {max(ratios):.2f}, {sum(ratio > 1 for ratio in ratios)} above 1")
    pairs = [(ours[name][stage], theirs[name][stage]) for name in names for stage in ours[name].keys() & theirs[name]]
    print(f"{len(pairs)} shaders: occupancy is lower in {sum(x.waves < y.waves for x, y in pairs)} "
          f"and higher in {sum(x.waves > y.waves for x, y in pairs)}")
    print(f"{sum(x.spills for x, _ in pairs)} spills against {sum(y.spills for _, y in pairs)}")


if __name__ == "__main__":
    main()
