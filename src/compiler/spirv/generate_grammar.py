"""Writes the tables that grammar.h declares, from the JSON grammar of SPIRV-Headers."""

import argparse
import json
from pathlib import Path
from typing import Any

FAMILIES = {
    "Debug": "DEBUG", "Annotation": "ANNOTATION", "Type-Declaration": "TYPE", "Constant-Creation": "CONSTANT",
    "Memory": "MEMORY", "Composite": "COMPOSITE", "Image": "IMAGE", "Conversion": "CONVERSION",
    "Arithmetic": "ARITHMETIC", "Relational_and_Logical": "ARITHMETIC", "Bit": "ARITHMETIC", "Derivative": "DERIVATIVE",
    "Atomic": "ATOMIC", "Barrier": "BARRIER", "Group": "SUBGROUP", "Non-Uniform": "SUBGROUP",
}
NAMED_KINDS = {
    "Capability": "capability", "ExecutionModel": "execution_model", "ExecutionMode": "execution_mode",
    "StorageClass": "storage_class", "BuiltIn": "builtin",
}


def standardisation(name: str) -> int:
    """Sorts a core name before its KHR, EXT and vendor aliases."""
    if not name[-2:].isupper():
        return 0
    return {"KHR": 1, "EXT": 2}.get(name[-3:], 3)


def name_function(kind: str, names: list[tuple[int, str]]) -> str:
    best: dict[int, str] = {}
    for value, name in sorted(names, key=lambda pair: standardisation(pair[1])):
        best.setdefault(value, name)
    cases = "".join(f'    case {value}: return "{name}";\n' for value, name in sorted(best.items()))
    return (f"const char *spirv_{kind}_name(uint32_t value)\n{{\n    switch (value) {{\n{cases}"
            "    default: return NULL;\n    }\n}\n")


def describe(instruction: dict[str, Any]) -> str:
    operands = instruction.get("operands", [])
    kinds = [operand["kind"] for operand in operands]
    words = 1 + sum("quantifier" not in operand for operand in operands)
    family = FAMILIES.get(instruction["class"], "OTHER")
    return f"{{SPIRV_FAMILY_{family}, {words}, {int('IdResultType' in kinds)}, {int('IdResult' in kinds)}}}"


def opcode_table(instructions: list[dict[str, Any]]) -> str:
    rows = {instruction["opcode"]: describe(instruction) for instruction in instructions}
    body = "".join(f"    [{opcode}] = {row},\n" for opcode, row in sorted(rows.items()))
    return (f"const struct spirv_opcode spirv_opcodes[] = {{\n{body}}};\n"
            f"const uint32_t spirv_opcode_count = {max(rows) + 1};\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar_folder", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    core = json.loads((arguments.grammar_folder / "spirv.core.grammar.json").read_text())
    glsl = json.loads((arguments.grammar_folder / "extinst.glsl.std.450.grammar.json").read_text())

    parts = ['#include "compiler/spirv/grammar.h"\n', opcode_table(core["instructions"])]
    for kind, grammar in ("opcode", core), ("glsl", glsl):
        parts.append(name_function(kind, [(entry["opcode"], entry["opname"]) for entry in grammar["instructions"]]))
    for operand in core["operand_kinds"]:
        if operand["kind"] in NAMED_KINDS:
            names = [(entry["value"], entry["enumerant"]) for entry in operand["enumerants"]]
            parts.append(name_function(NAMED_KINDS[operand["kind"]], names))
    arguments.output.write_text("\n".join(parts))


if __name__ == "__main__":
    main()
