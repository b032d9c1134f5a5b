"""Writes the opcodes, their descriptions and their builder functions: generate_ops.py OUTPUT_FOLDER TABLE..."""

import sys
from pathlib import Path

from schema import Enum, Op, Table, Trait
from signature import Operand, Signature, load_tables, opcode, parse_signature

KINDS = {"f": "FLOAT", "i": "INT", "u": "UINT", "b": "BOOL", "d": "DEREF", "x": "ANY"}
SIZES = {"N": "IR_SIZE_N", "M": "IR_SIZE_M", "?": "IR_SIZE_ANY"}
SHAPES = {"": "IR_SHAPE_SAME", "?": "IR_SHAPE_ANY"}
BUILT_BY_HAND = {"nop", "load_const", "vec"}


def members(enum: Enum) -> dict[int, str]:
    """Each member's name by its number, which for flags is the number of its bit."""
    found = {}
    number = 0
    for word in enum.members.split():
        name, _, given = word.partition("=")
        number = int(given, 0) if given else number
        found[number] = name
        number += 1
    return found


def trait_names(traits: Trait) -> list[str]:
    return [f"IR_TRAIT_{trait.name}" for trait in Trait if trait.value and trait in traits]


def enum_header(enum: Enum) -> list[str]:
    prefix = f"IR_{enum.name.upper()}"
    numbered = members(enum)
    return [
        f"enum ir_{enum.name} {{",
        *(f"    {prefix}_{name.upper()} = {1 << number if enum.flags else number}," for number, name in
          numbered.items()),
        "};",
        f"#define {prefix}_COUNT {max(numbered) + 1}",
        f"extern const struct ir_enum_info ir_{enum.name}_info;\n",
    ]


def ops_header(table: Table) -> list[str]:
    lines = ["#pragma once", '#include "compiler/ir/op_info.h"', "enum ir_op {"]
    lines += [f"    {opcode(op.name)}," for op in table.ops]
    lines += ["};", f"#define IR_OP_COUNT {len(table.ops)}"]
    lines += ["extern const struct ir_op_info ir_op_infos[IR_OP_COUNT];", "enum ir_trait {"]
    lines += [f"    IR_TRAIT_{trait.name} = {trait.value}," for trait in Trait if trait.value]
    lines.append("};")
    for enum in table.enums:
        lines += enum_header(enum)
    return lines


def operand_info(operand: Operand | None) -> str:
    if not operand:
        return "{IR_OPERAND_NONE}"
    size = SIZES.get(operand.size, operand.size)
    shape = SHAPES.get(operand.shape, operand.shape)
    return f"{{IR_OPERAND_{KINDS[operand.letter]}, {size}, {shape}, {int(operand.optional)}}}"


def position(names: list[str], name: str) -> int:
    return names.index(name) if name in names else -1


def op_info(op: Op) -> str:
    signature = parse_signature(op)
    fields = [f'.name = "{op.name}"', f".traits = {' | '.join(trait_names(op.traits)) or 0}",
              f".num_srcs = {len(signature.sources)}", f".num_attributes = {len(signature.attributes)}",
              f".result = {operand_info(signature.result)}"]
    attribute_names = [name for name, _ in signature.attributes]
    offset = position([source.name for source in signature.sources], "offset") if "align" in attribute_names else -1
    fields += [f".access_attribute = {position(attribute_names, 'access')}", f".offset_source = {offset}"]
    if signature.sources:
        sources = ", ".join(f'{{"{source.name}", {operand_info(source)}}}' for source in signature.sources)
        fields += [f".srcs = (const struct ir_source_info[]){{{sources}}}",
                   f".variadic = {int(signature.sources[-1].variadic)}"]
    if signature.attributes:
        attributes = ", ".join(f'{{"{name}", {f"&ir_{enum}_info" if enum else 0}}}'
                               for name, enum in signature.attributes)
        fields.append(f".attributes = (const struct ir_attribute_info[]){{{attributes}}}")
    return f"    [{opcode(op.name)}] = {{{', '.join(fields)}}},"


def ops_source(table: Table) -> list[str]:
    lines = ['#include "compiler/ir/ir_ops.h"']
    for enum in table.enums:
        names = ", ".join(f'[{number}] = "{name}"' for number, name in members(enum).items())
        lines.append(f"const struct ir_enum_info ir_{enum.name}_info = "
                     f"{{(const char *const[]){{{names}}}, IR_{enum.name.upper()}_COUNT, {int(enum.flags)}}};")
    return [*lines, "const struct ir_op_info ir_op_infos[IR_OP_COUNT] = {", *map(op_info, table.ops), "};"]


def result_fields(signature: Signature) -> dict[str, str]:
    """What a builder function gives `components` and `bit_size`. A field's own name means a parameter."""
    if not signature.result:
        return {}
    fields = {}
    for field, fixed, source in (("components", signature.result.shape, signature.shape_source()),
                                 ("bit_size", signature.result.size, signature.size_source())):
        fields[field] = fixed if fixed.isdigit() else f"ir_get(b, {source.name})->{field}" if source else field
    return fields


def builder_function(op: Op, flag_enums: set[str]) -> list[str]:
    signature = parse_signature(op)
    fields = result_fields(signature)
    parameters = ["struct ir_builder *b", *(f"unsigned {field}" for field, value in fields.items() if field == value)]
    body = []

    names = [source.name for source in signature.sources if not source.variadic]
    parameters += [f"ir_ref {name}" for name in names]
    if len(names) < len(signature.sources):
        rest = signature.sources[-1].name
        parameters += ["unsigned count", f"const ir_ref *{rest}"]
        fields |= {"num_srcs": "count", "src": rest}
        if names:
            body += [f"ir_ref all[{len(names)} + count];", *(f"all[{i}] = {name};" for i, name in enumerate(names)),
                     f"for (unsigned i = 0; i < count; i++) all[{len(names)} + i] = {rest}[i];"]
            fields |= {"num_srcs": f"{len(names)} + count", "src": "all"}
    elif names:
        fields |= {"num_srcs": str(len(names)), "src": f"(ir_ref[]){{{', '.join(names)}}}"}

    for name, enum in signature.attributes:
        parameters.append(f"enum ir_{enum} {name}" if enum and enum not in flag_enums else f"uint32_t {name}")
    if signature.attributes:
        fields["attr"] = f"{{{', '.join(name for name, _ in signature.attributes)}}}"

    if Trait.ALU in op.traits and len(parameters) == 1 + len(names) <= 4:
        call = f"ir_alu(b, {opcode(op.name)}, {', '.join(names + ['IR_NONE'] * (3 - len(names)))})"
    else:
        initializers = "".join(f", .{field} = {value}" for field, value in fields.items())
        call = f"ir_emit(b, &(struct ir_instr){{.op = {opcode(op.name)}{initializers}}})"
    body.append(f"return {call};" if signature.result else f"{call};")
    return [
        *([f"/* {op.doc} */"] if op.doc else []),
        f"static inline {'ir_ref' if signature.result else 'void'} ir_{op.name}({', '.join(parameters)})",
        "{", *(f"    {line}" for line in body), "}",
    ]


def builder_header(table: Table) -> list[str]:
    flag_enums = {enum.name for enum in table.enums if enum.flags}
    built = [op for op in table.ops if Trait.FLOW not in op.traits and op.name not in BUILT_BY_HAND]
    return ["#pragma once", *(line for op in built for line in builder_function(op, flag_enums))]


def main() -> None:
    table = load_tables(sys.argv[2:])
    outputs = {"ir_ops.h": ops_header, "ir_builder_ops.h": builder_header, "ir_ops.c": ops_source}
    for name, write in outputs.items():
        Path(sys.argv[1], name).write_text("\n".join(write(table)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
