#!/usr/bin/env python3
"""Measures how the compiler's time and memory grow when a shader has ten times the instructions, blocks or variables.

Each shape is generated at two sizes, compiled by glslangValidator, and given to scoria-compile. The cost of an empty
shader is subtracted. The exit status is 1 if ten times the size costs more than fifteen times either.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

GROWTH = 10
LIMIT = 15
START = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
uint i = gl_GlobalInvocationID.x, x = data[i], y = data[i + 1];
"""
END = "data[i] = x ^ y;\n}\n"


def repeat(line: str) -> Callable[[int], str]:
    return lambda count: "".join(line.replace("#", str(number + 2)) + "\n" for number in range(count))


def live_variables(count: int) -> str:
    """All are live at once, across a loop."""
    return (repeat("uint v# = data[i + #];")(count) + "while (x > y) {\n" + repeat("v# ^= x + #;")(count) +
            "x = data[x]; }\n" + repeat("y = y * x + v#;")(count))


SHAPES: dict[str, Callable[[int], str]] = {
    "instructions": repeat("x = x * y + #; y ^= x >> 3; x -= y | #; y += x & #;"),
    "accesses": repeat("x += data[y + #]; data[i * #] = x;"),
    "branches": repeat("if (x > #) { data[#] = y; x += y; } else y ^= x;"),
    "loops": repeat("for (uint k = 0; k < y; k++) x += data[k + #];"),
    "returns": repeat("if (x == #) return; x += data[x];"),
    "variables": repeat("uint v# = x + #; if (y > #) v# *= y; x ^= v#;"),
    "arrays": repeat("uint a#[3] = uint[](x, y, #); x += a#[y % 3];"),
    "live variables": live_variables,
}


def measure(command: list[str], body: str, runs: int) -> tuple[float, float]:
    """The least CPU time in milliseconds, and the peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "shader.comp"), Path(folder, "shader.spv")
        source.write_text(START + body + END)
        subprocess.run(["glslangValidator", "--quiet", "-V", source, "-o", binary], check=True)
        usages = []
        for _ in range(runs):
            _, status, usage = os.wait4(os.posix_spawnp(command[0], [*command, str(binary)], os.environ), 0)
            if status:
                sys.exit(f"{command[0]} failed")
            usages.append(usage)
    # The peak of a spawned process starts at its parent's; the pages that it touches do not.
    return (min(usage.ru_utime + usage.ru_stime for usage in usages) * 1000,
            min(usage.ru_minflt for usage in usages) * os.sysconf("SC_PAGE_SIZE") / 2**20)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="the path of scoria-compile, from an optimised build")
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--size", type=int, default=400, help="lines in the smaller shader")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    command = [arguments.compiler, "--target", arguments.target, "--print", "none"]

    empty = measure(command, "", arguments.runs)
    print(f"{'shape':16}{'ms':>8}{'ms x10':>9}{'ratio':>7}{'MiB':>8}{'MiB x10':>9}{'ratio':>7}")
    worst = 0.0
    for name, shape in SHAPES.items():
        small, large = (measure(command, shape(arguments.size * factor), arguments.runs) for factor in (1, GROWTH))
        row = f"{name:16}"
        for base, before, after in zip(empty, small, large):
            ratio = (after - base) / (before - base)
            row += f"{before - base:8.1f}{after - base:9.1f}{ratio:7.1f}"
            worst = max(worst, ratio)
        print(row, flush=True)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
