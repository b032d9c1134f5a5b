"""Turns registers.txt into constants and a table. Usage: generate_registers.py TABLE HEADER SOURCE"""

import re
import sys
from pathlib import Path

ALL_BITS = 0xffffffff


def translate(name: str, words: list[str], constants: list[str], rows: list[str], field_rows: list[str]) -> None:
    fields = [match for word in words if (match := re.fullmatch(r"(\w+):(\d+)(?:-(\d+))?", word))]
    known = 0 if fields or "zero" in words else ALL_BITS
    for field in fields:
        low, width = int(field[2]), int(field[3] or field[2]) - int(field[2]) + 1
        constants.append(f"AMD_FIELD_{name}_{field[1]} = {low} | {width} << 8")
        field_rows.append(f'    {{"{name}", "{field[1]}", {low}, {width}}},')
        known |= (1 << width) - 1 << low
    constants.append(f"AMD_KNOWN_{name} = (int){known:#x}")
    if not words[0].startswith("0x"):
        return

    array = next((word[1:].split("/") for word in words if word[0] == "x"), ["1"])
    count, stride = int(array[0]), int(array[1]) if array[1:] else 1
    cleared = next((word[1:] for word in words if word[0] == "="), "0")
    index = int(words[0], 16) // 4
    constants += [f"AMD_REG_{name} = {index:#x}", f"AMD_STRIDE_{name} = {stride}"]
    rows.append(f'    {{"{name}", {index:#x}, {count}, {stride}, {known:#x}, {cleared}}},')


def main(table: str, header: str, source: str) -> None:
    constants: list[str] = []
    rows: list[str] = []
    field_rows: list[str] = []
    for line in re.sub(r"\n +", " ", re.sub(r"#.*", "", Path(table).read_text())).split("\n"):
        if line:
            name, *words = line.split()
            translate(name, words, constants, rows, field_rows)
    Path(header).write_text("\n".join(["#pragma once", "enum {", *(f"    {text}," for text in constants), "};", ""]))
    Path(source).write_text("\n".join([
        '#include "amd/hw/registers.h"', "const struct amd_register_info amd_registers[] = {", *rows, "    {0},", "};",
        "const struct amd_field_info amd_fields[] = {", *field_rows, "    {0},", "};", ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])
