"""How an operation is described. The enums, builder functions, printer, parser, validator and folder follow from it.

A signature reads like "x:fN y:fN -> fN". A type is a letter, a size and perhaps a shape:

    letter  f float, i signed, u unsigned, b boolean (one bit), d deref, x any
    size    a number of bits; N or M, equal wherever it appears; ? for any
    shape   none: the instruction's component count, the same wherever it is left out; [3]: that count; [?]: any

A source named "lod?" may be IR_NONE. A last source named "values..." stands for any number of sources.

Each operation NAME has the opcode IR_OP_NAME and the builder function

    ir_NAME(builder, [components,] [bit_size,] sources..., attributes...)

which takes the component count and bit size only where the result's do not follow from the signature and the sources.
"""

from dataclasses import dataclass, field
from enum import Flag, auto


class Trait(Flag):
    NONE = 0
    PURE = auto()  # depends on its sources alone: may be shared, moved or deleted
    ALU = auto()  # works on each component separately, and may be executed speculatively
    COMMUTATIVE = auto()  # in its first two sources
    LOAD = auto()  # reads memory: may be deleted, and is pure with IR_ACCESS_CONSTANT
    EFFECT = auto()  # must stay, and in order
    CONVERGENT = auto()  # depends on which invocations are active: may be deleted, but stays in its control flow
    DIVERGENT = auto()  # may differ between invocations even when its sources do not
    UNIFORM = auto()  # equal in all active invocations whatever its sources are
    FLOW = auto()  # control flow; has no generated builder function


@dataclass
class Op:
    name: str
    signature: str
    traits: Trait
    attributes: str = ""  # "name" or "name:enum" for each of attr[0] to attr[3]
    fold: str = ""  # a C expression for one component of the result
    doc: str = ""


@dataclass
class Enum:
    """Becomes `enum ir_NAME { IR_NAME_MEMBER, ... }`. A member is "member" or "member=number"."""

    name: str
    members: str
    flags: bool = False  # each member is one bit


@dataclass
class Table:
    ops: list[Op] = field(default_factory=list)
    enums: list[Enum] = field(default_factory=list)
