"""Reads operation tables, and the signatures in them. schema.py gives the syntax."""

import re
import runpy
from dataclasses import dataclass

from schema import Op, Table

OPERAND = re.compile(r"(?:(\w+)(\?|\.\.\.)?:)?([fiubdx])(\d+|[NM?])?(?:\[(\d|\?)\])?")
IMPLIED_SIZES = {"b": "1", "d": "32"}


@dataclass
class Operand:
    name: str
    letter: str
    size: str  # a number, N, M or ?
    shape: str  # a number, ? or empty
    optional: bool
    variadic: bool


@dataclass
class Signature:
    sources: list[Operand]
    result: Operand | None
    attributes: list[tuple[str, str]]  # a name, and an enum's name or nothing

    def size_source(self) -> Operand | None:
        """The source that has the result's bit size."""
        size = self.result.size if self.result else "?"
        return next((source for source in self.sources if size in "NM" and source.size == size), None)

    def shape_source(self) -> Operand | None:
        """The source that has the result's component count."""
        if not self.result or self.result.shape:
            return None
        return next((source for source in self.sources if not source.shape), None)


def parse_operand(text: str) -> Operand:
    match = OPERAND.fullmatch(text)
    if not match:
        raise ValueError(f"'{text}' is not an operand")
    name, mark, letter, size, shape = (group or "" for group in match.groups())
    shape = "1" if letter == "d" else shape
    return Operand(name, letter, size or IMPLIED_SIZES[letter], shape, mark == "?", mark == "...")


def parse_signature(op: Op) -> Signature:
    sources, _, result = op.signature.partition("->")
    attributes = [(name, enum) for name, _, enum in (word.partition(":") for word in op.attributes.split())]
    return Signature([parse_operand(word) for word in sources.split()],
                     parse_operand(result.strip()) if result else None, attributes)


def load_tables(paths: list[str]) -> Table:
    """Joins the TABLE of each file."""
    joined = Table()
    for path in paths:
        table = runpy.run_path(path)["TABLE"]
        joined.ops += table.ops
        joined.enums += table.enums
    return joined


def opcode(name: str) -> str:
    return f"IR_OP_{name.upper()}"
