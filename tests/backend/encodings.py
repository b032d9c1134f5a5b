#!/usr/bin/env python3
"""Checks that LLVM decodes the assembler's bytes to the instruction that its listing names."""

import subprocess
import sys


def normalise(llvm_mc: str, arguments: list[str], lines: list[str]) -> list[str]:
    done = subprocess.run([llvm_mc, "-triple=x86_64", "-output-asm-variant=1", *arguments], input="\n".join(lines),
                          text=True, capture_output=True, check=False)
    if done.stderr:
        sys.exit(done.stderr[:2000])
    words = done.stdout.replace("lock\n", "lock ").splitlines()
    return [" ".join(line.split("#")[0].split()) for line in words if line.split("#")[0].strip() not in ("", ".text")]


def main() -> None:
    printer, llvm_mc = sys.argv[1:]
    lines = subprocess.run([printer], text=True, capture_output=True, check=True).stdout.splitlines()
    meant = normalise(llvm_mc, ["-x86-asm-syntax=intel"], lines[0::2])
    decoded = normalise(llvm_mc, ["-disassemble"], lines[1::2])
    wrong = [f"meant {a}, but encoded {b}" for a, b in zip(meant, decoded) if a != b]
    if wrong or not len(meant) == len(decoded) == len(lines) // 2 > 0:
        sys.exit("\n".join(wrong[:20]) or "the instruction counts differ")


if __name__ == "__main__":
    main()
