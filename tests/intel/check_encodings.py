#!/usr/bin/env python3
"""Compiles each SPIR-V file for dg2, and fails unless iga64 reads the code as Scoria's disassembler does."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LINE = re.compile(r"^ *\d+  (.*)  // ([0-9a-f]+)$", re.MULTILINE)


def normalise(line: str) -> str:
    """Without spaces, comments and the note that an instruction is compacted."""
    line = re.sub(r"//.*|\s|Compacted,?", "", line)
    return line.replace(",}", "}").replace("{}", "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="the path of scoria-compile")
    parser.add_argument("folder", type=Path, help="searched for *.spv")
    args = parser.parse_args()
    instructions: dict[str, str] = {}
    compiled = failed = 0
    for path in sorted(args.folder.rglob("*.spv")):
        done = subprocess.run([args.compiler, "-t", "dg2", "-p", "asm", path], capture_output=True, text=True,
                              check=False)
        if done.returncode:
            print(f"left out: {path}: {done.stderr.strip()}")
            failed += "is not supported" not in done.stderr
        compiled += not done.returncode
        instructions |= {code: text for text, code in LINE.findall(done.stdout)}
    with tempfile.NamedTemporaryFile() as file:
        file.write(bytes.fromhex("".join(instructions)))
        file.flush()
        theirs = subprocess.run(["iga64", "-p=12p71", "-d", "-n", "-Xprint-hex-floats", file.name],
                                stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()
    wrong = [pair for pair in zip(instructions.values(), theirs) if normalise(pair[0]) != normalise(pair[1])]
    for pair in wrong:
        print("Scoria: {}\niga64:  {}".format(*pair))
    print(f"{compiled} shaders, {len(instructions)} distinct instructions, {len(theirs)} read, {len(wrong)} differ")
    if failed:
        print(f"{failed} shaders fail although the device has what they use")
    return int(bool(wrong) or failed > 0 or not instructions or len(theirs) != len(instructions))


if __name__ == "__main__":
    sys.exit(main())
