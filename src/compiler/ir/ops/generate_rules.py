"""Compiles rules.py to ir_apply_rules(), one C function for each operation: generate_rules.py OUTPUT TABLE..."""

import ast
import re
import struct
import sys
from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from rules import RULES, Rule
from schema import Op, Trait
from signature import load_tables, opcode, parse_signature

CONSTANTS = "kmn"
OPS: dict[str, Op] = {}


@dataclass(frozen=True)
class Call:
    name: str
    size: int  # 0 for any
    arguments: tuple["Term", ...]


@dataclass(frozen=True)
class Literal:
    text: str  # as written, since 0, 0.0 and -0.0 are equal in Python


Term = Call | Literal | str


def parse(node: ast.expr) -> Term:
    if isinstance(node, ast.Name):
        return node.id
    if not isinstance(node, ast.Call):
        return Literal(ast.unparse(node))
    name, _, size = ast.unparse(node.func).rstrip("]").partition("[")
    return Call(name, int(size or 0), tuple(map(parse, node.args)))


def is_constant(term: Term) -> bool:
    return isinstance(term, Literal) or (isinstance(term, str) and term in CONSTANTS)


def orders(term: Term) -> list[Term]:
    """The term with its commutative operations in each order that the builder can leave them in."""
    if not isinstance(term, Call):
        return [term]
    found: list[Term] = []
    for arguments in product(*map(orders, term.arguments)):
        found.append(Call(term.name, term.size, arguments))
        if Trait.COMMUTATIVE in OPS[term.name].traits and not is_constant(arguments[1]):
            found.append(Call(term.name, term.size, (arguments[1], arguments[0], *arguments[2:])))
    return list(dict.fromkeys(found))


def literal_bits(literal: Literal, size: str) -> str:
    """A C expression for the bits of a literal, whose size is another."""
    if "." not in literal.text:
        return f"((uint64_t){literal.text} & bit_mask({size}))"
    half, single, double = (int.from_bytes(struct.pack(form, float(literal.text)), "little")
                            for form in ("<e", "<f", "<d"))
    return f"({size} == 32 ? {single:#x}u : {size} == 16 ? {half:#x}u : {double:#x}u)"


class Search:
    """The tests that match a term, and the C expression for the value that each variable stands for."""

    def __init__(self, root: Call, inexact: bool) -> None:
        self.inexact = inexact
        self.tests: list[str] = []
        self.variables: dict[str, str] = {}
        self.match_call(root, "root")

    def match_call(self, call: Call, instr: str) -> None:
        if call.size:
            self.tests.append(f"{instr}->bit_size == {call.size}")
        for index, argument in enumerate(call.arguments):
            self.match(argument, f"{instr}->src[{index}]")
        if self.inexact:
            self.tests.append(f"!({instr}->flags & IR_STRICT_FLAGS)")

    def match(self, term: Term, ref: str) -> None:
        instr = f"(code + {ref})"
        if isinstance(term, Call):
            self.tests.append(f"{instr}->op == {opcode(term.name)}")
            self.match_call(term, instr)
        elif isinstance(term, Literal):
            self.tests.append(f"is_splat{instr} && splat_value{instr} == {literal_bits(term, instr + '->bit_size')}")
        elif term in self.variables:
            self.tests.append(f"{ref} == {self.variables[term]}")
        else:
            self.variables[term] = ref
            self.tests += [f"is_splat{instr}"] if term in CONSTANTS else []

    def translate(self, condition: str) -> str:
        def value(match: re.Match[str]) -> str:
            return f"{'splat_value' if match[0] in CONSTANTS else ''}(code + {self.variables[match[0]]})"
        return re.sub(r"\b[a-dkmn]\b", value, condition)


class Replacement:
    """The statements that emit a term. They are separate because C leaves the order of arguments open."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.statements: list[str] = []

    def bind(self, expression: str) -> str:
        name = f"t{len(self.statements)}"
        self.statements.append(f"ir_ref {name} = {expression};")
        return name

    def emit(self, term: Term, size: str) -> str:
        if isinstance(term, str):
            return self.variables[term]
        if isinstance(term, Literal):
            return self.bind(f"splat_constant(builder, root, {size}, {literal_bits(term, size)})")
        values = {i: self.emit(part, size) for i, part in enumerate(term.arguments) if not isinstance(part, Literal)}
        if term.name not in OPS:
            return self.bind(f"ir_rule_{term.name}({', '.join(['builder', 'root', *values.values()])})")

        signature = parse_signature(OPS[term.name])
        sizes = [source.size for source in signature.sources]
        sibling = next((f"ir_get(builder, {value})->bit_size" for i, value in values.items() if sizes[i] == "N"), size)
        sources = [values.get(i) or self.emit(part, sizes[i] if sizes[i].isdigit() else sibling)
                   for i, part in enumerate(term.arguments)]
        sized = ["bits"] if signature.result and signature.result.size == "M" else []
        return self.bind(f"ir_{term.name}({', '.join(['builder', *sized, *sources])})")


def compile_rule(rule: Rule) -> tuple[str, list[str]]:
    """Returns the operation that the rule starts from, and its code."""
    search_text, replacement_text, *conditions = rule
    term, replacement_term = (parse(ast.parse(text, mode="eval").body)
                              for text in (search_text.lstrip("~"), replacement_text))
    assert isinstance(term, Call)
    lines = [f"    /* {search_text} -> {replacement_text} */"]
    for order in orders(term):
        assert isinstance(order, Call)
        search = Search(order, search_text.startswith("~"))
        tests = search.tests + [f"({search.translate(condition)})" for condition in conditions]
        replacement = Replacement(search.variables)
        result = replacement.emit(replacement_term, "bits")
        lines += [f"    if ({' && '.join(tests)}) {{", *(f"        {line}" for line in replacement.statements),
                  f"        return {result};", "    }"]
    return term.name, lines


def main() -> None:
    OPS.update((op.name, op) for op in load_tables(sys.argv[2:]).ops)
    bodies: dict[str, list[str]] = defaultdict(list)
    for name, body in map(compile_rule, RULES):
        bodies[name] += body

    parameters = "struct ir_builder *builder, const struct ir_instr *root"
    lines = ['#include "compiler/ir/rule_helpers.h"', '#include "compiler/ir/workspace.h"']
    for name, body in bodies.items():
        lines += [f"__attribute__((noinline)) static ir_ref simplify_{name}({parameters})", "{",
                  "    UNUSED const struct ir_instr *code = builder->function.code.items;",
                  "    UNUSED unsigned bits = root->bit_size;", *body, "    return IR_NONE;", "}"]
    lines += [f"ir_ref ir_apply_rules({parameters})", "{", "    switch (root->op) {",
              *(f"    case {opcode(name)}: return simplify_{name}(builder, root);" for name in bodies),
              "    default: return IR_NONE;", "    }", "}"]
    Path(sys.argv[1]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
