#!/usr/bin/env python3
"""Compiles each SPIR-V file for navi21, and fails unless llvm-mc assembles the disassembly to Scoria's words.

A shader may be left out only if the front end refuses it, as it does one that needs what the device lacks."""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

LINE = re.compile(r"^    (\S.*?) *; [0-9a-f]{4,}:((?: [0-9a-f]{8})+)$", re.MULTILINE)


def compile_shader(compiler: str, path: Path, output: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([compiler, "-t", "navi21", "-p", output, path], capture_output=True, text=True, check=False)


def count_differences(pairs: list[tuple[str, str]]) -> int:
    output = subprocess.run(["llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1030", "-show-encoding"], check=True, text=True,
                            input="".join(f"{text}\n" for text, _ in pairs), stdout=subprocess.PIPE).stdout
    wrong = 0
    for (text, words), encoding in zip(pairs, re.findall(r"encoding: \[(.*)\]", output), strict=True):
        ours = b"".join(int(word, 16).to_bytes(4, "little") for word in words.split())
        if encoding != ",".join(f"0x{byte:02x}" for byte in ours):
            print(f"{text}:{words}, but llvm-mc gives {encoding}")
            wrong += 1
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="the path of scoria-compile")
    parser.add_argument("folder", type=Path, help="searched for *.spv")
    args = parser.parse_args()
    pairs: set[tuple[str, str]] = set()
    refusals: Counter[str] = Counter()
    compiled = failed = 0
    for path in sorted(args.folder.rglob("*.spv")):
        done = compile_shader(args.compiler, path, "asm")
        if lines := LINE.findall(done.stdout) if done.returncode == 0 else []:
            compiled += 1
            pairs.update(lines)
        elif done.returncode == 1 and compile_shader(args.compiler, path, "ir").returncode == 1:
            refusals[re.sub(r" \(.*|word \d+: ", "", done.stderr.partition(f"{path}:")[2]).strip()] += 1
        else:
            print(f"{path} fails: {done.stderr.strip()}")
            failed += 1
    for reason, count in refusals.most_common():
        print(f"{count} left out: {reason}")
    wrong = count_differences(sorted(pairs))
    print(f"{compiled} shaders, {failed} failures; {len(pairs) - wrong} of {len(pairs)} different instructions agree")
    return int(bool(wrong or failed or not pairs))


if __name__ == "__main__":
    sys.exit(main())
