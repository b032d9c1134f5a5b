"""Writes ir_evaluate() from the tables: generate_fold.py OUTPUT TABLE...

A fold expression sees each source and attribute by name. A float is a double, a signed integer an int64_t, and anything
else a uint64_t. `bits` is the size of the first source and `result_bits` that of the result, which is rounded or cut to
fit. fold_helpers.h has more functions.
"""

import sys
from pathlib import Path

from schema import Op
from signature import Operand, load_tables, opcode, parse_signature


def declaration(source: Operand, index: int) -> str:
    size = source.size if source.size.isdigit() else "bits"
    if source.letter == "f":
        return f"double {source.name} = ir_float_value(sources[{index}], {size});"
    if source.letter == "i":
        return f"int64_t {source.name} = sign_extend(sources[{index}], {size});"
    return f"uint64_t {source.name} = sources[{index}];"


def case(op: Op) -> list[str]:
    signature = parse_signature(op)
    lines = [declaration(source, index) for index, source in enumerate(signature.sources)]
    lines += [f"uint32_t {name} = instr->attr[{index}];" for index, (name, _) in enumerate(signature.attributes)]
    if signature.result and signature.result.letter == "f":
        lines.append(f"*result = ir_float_bits({op.fold}, result_bits);")
    else:
        lines.append(f"*result = (uint64_t)({op.fold}) & bit_mask(result_bits);")
    return [f"    case {opcode(op.name)}: {{", *(f"        {line}" for line in lines), "        return true;", "    }"]


def main() -> None:
    lines = [
        '#include "compiler/ir/fold_helpers.h"',
        "bool ir_evaluate(const struct ir_instr *instr, unsigned bits, const uint64_t *sources, uint64_t *result)",
        "{", "    unsigned result_bits = instr->bit_size;", "    switch (instr->op) {",
        *(line for op in load_tables(sys.argv[2:]).ops if op.fold for line in case(op)),
        "    default: return false;", "    }", "}",
    ]
    Path(sys.argv[1]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
