#!/usr/bin/env python3
"""Turns layouts.txt into C: for each layout a struct, functions to pack and unpack it, and a row of a table."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

FIELD = re.compile(r"(\w+)=(\d+)\.(\d+)(?:\+(\d+))?([asf]?)")
STREAMER_COMMANDS_END = 0x2000
SHORT_STREAMER_COMMANDS_END = 0x0800
SHORT_PIPELINE_COMMANDS = range(0x6800, 0x7000)


@dataclass
class Field:
    name: str
    dword: int
    bit: int
    width: int
    kind: str

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.bit

    @property
    def is_wide(self) -> bool:
        return self.bit + self.width > 32

    @property
    def c_type(self) -> str:
        plain = "bool" if self.width == 1 else "uint64_t" if self.is_wide else "uint32_t"
        return {"f": "float", "s": "int32_t"}.get(self.kind, plain)

    def packed(self) -> str:
        """The field's bits, counted from the start of its dword."""
        value = f"fields->{self.name}"
        if self.kind == "f":
            return f"float_to_bits({value})"
        placed = value if self.kind == "a" else f"(uint64_t){value} << {self.bit}"
        return f"(({placed}) & {self.mask:#x}u)" if self.kind == "s" else f"intel_fit({placed}, {self.mask:#x}u)"

    def unpacked(self) -> str:
        bits = f"dwords[{self.dword}]"
        if self.is_wide:
            bits = f"({bits} | (uint64_t)dwords[{self.dword + 1}] << 32)"
        placed = f"({bits} & {self.mask:#x}u)"
        value = f"{placed} >> {self.bit}"
        return {"f": f"bits_to_float({bits})", "s": f"sign_extend({value}, {self.width})", "a": placed}.get(
            self.kind, value)


@dataclass
class Layout:
    name: str
    dwords: int
    header: int | None = None
    growth: int = 0
    ignores_rest: bool = False
    is_alias: bool = False
    fields: list[Field] = field(default_factory=list)

    @property
    def has_length(self) -> bool:
        return (self.header or 0) >= SHORT_STREAMER_COMMANDS_END and self.header not in SHORT_PIPELINE_COMMANDS

    @property
    def length_mask(self) -> int:
        return 0x1FF if self.growth > 1 else 0xFF if self.has_length else 0

    @property
    def header_mask(self) -> int:
        if self.header is None:
            return 0
        return 0xFF800000 if self.header < STREAMER_COMMANDS_END else 0xFFFF0000

    @property
    def first_dword(self) -> int:
        return (self.header or 0) << 16 | (max(self.dwords - 2, 0) if self.has_length else 0)

    def known_bits(self) -> list[int]:
        bits = self.header_mask | self.length_mask
        for item in self.fields:
            if bits & item.mask << 32 * item.dword:
                sys.exit(f"{self.name}.{item.name} overlaps another field")
            bits |= item.mask << 32 * item.dword
        return [0xFFFFFFFF if self.ignores_rest else bits >> 32 * i & 0xFFFFFFFF for i in range(self.dwords)]


def parse_layout(words: list[str], layouts: dict[str, Layout]) -> Layout:
    if words[0] == "struct":
        return Layout(words[1], int(words[2]))
    layout = Layout(words[1], int(words[3].rstrip("+")), int(words[2], 0), words[3].count("+"))
    if words[4:5] == ["like"]:
        layout.fields, layout.is_alias = layouts[words[5]].fields, True
    return layout


def parse(text: str) -> tuple[list[Layout], list[str]]:
    """Returns the layouts, and the enums as C."""
    layouts: dict[str, Layout] = {}
    enums = []
    for entry in re.findall(r"^\w.*(?:\n .*)*", re.sub(r"#.*", "", text), flags=re.MULTILINE):
        head, _, body = entry.partition("\n")
        words = head.split()
        if words[0] == "enum":
            values = ", ".join(f"INTEL_{words[1]}_{item}".upper() for item in body.split())
            enums.append(f"enum {{ {values} }};")
            continue
        layout = layouts[words[1]] = parse_layout(words, layouts)
        for item in body.split():
            if match := FIELD.fullmatch(item):
                layout.fields.append(Field(match[1], int(match[2]), int(match[3]), int(match[4] or 1), match[5]))
            elif item == "*":
                layout.ignores_rest = True
            else:
                sys.exit(f"{layout.name}: cannot read the field '{item}'")
    return list(layouts.values()), enums


def accessors(layout: Layout) -> str:
    name = layout.name
    terms = [[f"{layout.first_dword if i == 0 else 0:#x}u"] for i in range(layout.dwords)]
    for item in layout.fields:
        terms[item.dword].append(f"(uint32_t){item.packed()}")
        if item.is_wide:
            terms[item.dword + 1].append(f"(uint32_t)({item.packed()} >> 32)")
    members = "".join(f"    {item.c_type} {item.name};\n" for item in layout.fields)
    stores = "".join(f"    dwords[{i}] = {' | '.join(parts)};\n" for i, parts in enumerate(terms))
    loads = "".join(f"        .{item.name} = {item.unpacked()},\n" for item in layout.fields)
    text = (f"struct intel_{name} {{\n{members}}};\n"
            f"static inline void intel_pack_{name}(uint32_t *dwords, const struct intel_{name} *fields)\n"
            f"{{\n{stores}}}\n"
            f"static inline struct intel_{name} intel_unpack_{name}(const uint32_t *dwords)\n"
            f"{{\n    return (struct intel_{name}){{\n{loads}    }};\n}}\n")
    if layout.dwords == 1:
        text += (f"static inline uint32_t intel_{name}_bits(const struct intel_{name} *fields)\n"
                 f"{{\n    uint32_t bits;\n    intel_pack_{name}(&bits, fields);\n    return bits;\n}}\n")
    return text


def header_file(layouts: list[Layout], enums: list[str]) -> str:
    commands = [layout for layout in layouts if layout.header is not None]
    lines = ["#pragma once", '#include "intel/hw/layout.h"', *enums, "enum intel_layout_id {"]
    lines += [f"    INTEL_LAYOUT_{layout.name}," for layout in layouts]
    lines += [f"    INTEL_COMMAND_COUNT = {len(commands)},",
              f"    INTEL_LONGEST_COMMAND = {max(layout.dwords for layout in commands)}", "};"]
    for layout in layouts:
        lines.append(f"enum {{ INTEL_DWORDS_{layout.name} = {layout.dwords} }};")
        if layout.fields and not layout.is_alias:
            lines.append(accessors(layout))
    return "\n".join(lines) + "\n"


def table_file(layouts: list[Layout]) -> str:
    lines = ['#include "intel/hw/layouts.h"', "const struct intel_layout intel_layouts[] = {"]
    for layout in layouts:
        known = ", ".join(f"{bits:#x}" for bits in layout.known_bits())
        fields = "".join(f'{{"{item.name}", {item.dword}, {item.bit}, {item.width}, {item.kind == "a":d}}}, '
                         for item in layout.fields)
        lines.append(f'    {{"{layout.name}", {layout.first_dword:#x}, {layout.header_mask:#x}, {layout.dwords}, '
                     f"{layout.length_mask:#x}, {layout.growth > 0:d}, (const uint32_t[]){{{known}}}, "
                     f"(const struct intel_field[]){{{fields}{{0}}}}}},")
    return "\n".join([*lines, "};\n"])


def main() -> None:
    description, header, table = map(Path, sys.argv[1:])
    layouts, enums = parse(description.read_text())
    layouts.sort(key=lambda layout: layout.header is None)
    header.write_text(header_file(layouts, enums))
    table.write_text(table_file(layouts))


if __name__ == "__main__":
    main()
