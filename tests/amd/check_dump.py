#!/usr/bin/env python3
"""Checks that llvm-mc assembles each instruction of a SCORIA_DEBUG=shaders dump, on stdin, to Scoria's words."""

import re
import subprocess
import sys


def main() -> int:
    pairs = sorted(set(re.findall(r"^    (\S.*?) *; [0-9a-f]{4,}:((?: [0-9a-f]{8})+)$", sys.stdin.read(), re.M)))
    output = subprocess.run(["llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1030", "-show-encoding"], check=True, text=True,
                            input="".join(f"{text}\n" for text, _ in pairs), stdout=subprocess.PIPE).stdout
    wrong = 0
    for (text, words), encoding in zip(pairs, re.findall(r"encoding: \[(.*)\]", output), strict=True):
        ours = b"".join(int(word, 16).to_bytes(4, "little") for word in words.split())
        if encoding != ",".join(f"0x{byte:02x}" for byte in ours):
            print(f"{text}:{words}, but llvm-mc gives {encoding}")
            wrong += 1
    print(f"{len(pairs) - wrong} of {len(pairs)} different instructions agree")
    return int(wrong > 0 or not pairs)


if __name__ == "__main__":
    sys.exit(main())
