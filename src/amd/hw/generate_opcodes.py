"""Turns opcodes.txt into the opcode enum and its table. Usage: generate_opcodes.py TABLE HEADER SOURCE"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def expand(name: str) -> list[str]:
    """Expands braces as a shell does."""
    match = re.search(r"\{(.*?)\}", name)
    if not match:
        return [name]
    return [full for part in match[1].split(",") for full in expand(name[:match.start()] + part + name[match.end():])]


def types(words: list[str]) -> str:
    return "{" + (", ".join("AMD_TYPE_" + ("NONE" if word == "-" else word.upper()) for word in words) or "0") + "}"


def opcodes(table: str) -> Iterator[tuple[str, str, int, str]]:
    """Yields each opcode's name, encoding, number and the rest of its row."""
    encoding = ""
    for line in re.sub(r"\n +", " ", re.sub(r"#.*", "", table)).split("\n"):
        if line.startswith("["):
            encoding = "AMD_ENCODING_" + line.strip("[]").upper()
        elif line:
            results, operands, names = (part.split() for part in re.split("[=:]", line))
            flags = " | ".join("AMD_OP_" + word[1:].upper() for word in operands if word[0] == "+") or "0"
            rest = f"{flags}, {types(results)}, {types([word for word in operands if word[0] != '+'])}"
            number = 0
            for name in (name for word in names for name in expand(word)):
                if name.isdigit():
                    number = int(name)
                else:
                    yield name, encoding, number, rest
                    number += 1


def main(table: str, header: str, source: str) -> None:
    rows = list(opcodes(Path(table).read_text()))
    Path(header).write_text("\n".join([
        "#pragma once", "enum amd_opcode {", "    AMD_NO_OPCODE,", *(f"    AMD_{row[0].upper()}," for row in rows),
        "    AMD_OPCODE_COUNT", "};", ""]))
    Path(source).write_text("\n".join([
        '#include "amd/hw/isa.h"', "const struct amd_opcode_info amd_opcodes[AMD_OPCODE_COUNT] = {",
        *(f'    [AMD_{name.upper()}] = {{"{name}", {encoding}, {number}, {rest}}},'
          for name, encoding, number, rest in rows), "};",
        "const uint16_t amd_opcode_by_number[AMD_ENCODING_COUNT][AMD_OPCODE_NUMBERS] = {",
        *(f"    [{encoding}][{number}] = AMD_{name.upper()}," for name, encoding, number, _ in rows), "};", ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])
