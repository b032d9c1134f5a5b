#!/usr/bin/env python3
"""Measures what tiny modules cost that grow huge once their calls are inlined, under a cap of 1 GiB.

Each shape is a function body that is called 2^N times. For each N it prints the CPU time and the peak memory, with "!"
for a refusal. The exit status is 1 if the compiler crashes, or if a refusal takes more than a second.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 10
START = """#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) uniform sampler2D image;
shared uint tile[64];
uint x, y, table[40];
"""
SHAPES = {
    "arithmetic": "x = x * y + 3; y ^= x >> 3;",
    "accesses": "x += data[y]; data[x] = y;",
    "branches": "if (x > y) data[x] = y; x += y;",
    "loops": "for (uint k = 0; k < y; k++) x += data[k];",
    "unrolling": "[[unroll]] for (uint k = 0; k < 500; k++) x = x * y + k;",
    "returns": "if (x == y) return; x += data[x];",
    "arrays": "table[x % 40] = y; x += table[y % 40];",
    "copies": "uint copy[40] = table; copy[3] += x; table = copy; x += table[5];",
    "live values": "uint kept = data[x++]; CALL; y = y * 3 + kept;",
    "divisions": "x += uint((uint64_t(x) << 20) / (uint64_t(y) * y));",
    "sines": "x += uint(sin(float(x)) * 1000);",
    "textures": "x += uint(textureLod(image, vec2(x, y), 0).x);",
    "atomics": "x += atomicMax(data[x], y);",
    "barriers": "tile[x % 64] = y; barrier(); x += tile[y % 64];",
    "scans": "x += subgroupInclusiveAdd(x);",
}


def make_source(body: str, power: int) -> str:
    """A body with CALL goes around the calls of each level, and any other is the innermost function."""
    around = body if "CALL" in body else "CALL;"
    functions = [f"void f0() {{ {body.replace('CALL', '')} }}"]
    for level in range(power):
        calls = f"f{level}(); f{level}()"
        functions.append(f"void f{level + 1}() {{ {around.replace('CALL', calls)} }}")
    main = f"void main() {{ x = data[gl_GlobalInvocationID.x]; y = data[x]; f{power}(); data[x] = y; }}"
    return START + "\n".join([*functions, main])


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))


def measure(command: list[str], text: str) -> tuple[int, float, int]:
    """The exit status, the CPU time in seconds, and the peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "shader.comp"), Path(folder, "shader.spv")
        source.write_text(text)
        subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.1", source, "-o", binary], check=True)
        process = subprocess.Popen([*command, binary], stderr=subprocess.DEVNULL, preexec_fn=set_caps)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="the path of scoria-compile, from a release build")
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--powers", default="10,12,14,16,24", help="the values of N")
    arguments = parser.parse_intermixed_args()
    command = [arguments.compiler, "--target", arguments.target, "--print", "none"]
    powers = [int(power) for power in arguments.powers.split(",")]

    print(f"{'shape':12}" + "".join(f"{f'2^{power}':>19}" for power in powers))
    passed = True
    for name in arguments.shapes:
        row = f"{name:12}"
        for power in powers:
            status, seconds, mebibytes = measure(command, make_source(SHAPES[name], power))
            row += f"{seconds:7.2f} s{mebibytes:5} MiB{'' if status == 0 else '!' if status == 1 else '?':1}"
            passed &= status == 0 or (status == 1 and seconds <= 1)
        print(row, flush=True)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
