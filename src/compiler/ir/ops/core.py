"""Control flow, values and arithmetic."""

from schema import Op, Table, Trait

PURE = Trait.PURE
ALU = Trait.PURE | Trait.ALU
COMMUTATIVE = ALU | Trait.COMMUTATIVE
FLOW = Trait.FLOW | Trait.EFFECT


def alu(names: str, signature: str, traits: Trait = ALU, doc: str = "") -> list[Op]:
    return [Op(name, signature, traits, doc=doc) for name in names.split()]


TABLE = Table(ops=[
    Op("nop", "", PURE),
    Op("if", "condition:b[1]", FLOW),
    Op("else", "values...:x?[?]", FLOW),
    Op("end_if", "values...:x?[?]", FLOW),
    Op("loop", "values...:x?[?]", FLOW),
    Op("end_loop", "values...:x?[?]", FLOW),
    Op("break", "values...:x?[?]", FLOW),
    Op("return", "values...:x?[?]", FLOW),
    Op("halt", "", FLOW, doc="Ends the invocation, from any function."),
    Op("phi", "-> x?[?]", Trait.FLOW),
    Op("call", "arguments...:x?[?] -> x?[?]", Trait.EFFECT, "function", doc="Has no components without a result."),
    Op("parameter", "-> x?[?]", PURE, "index"),

    Op("load_const", "-> x?[?]", PURE),
    Op("undef", "-> x?[?]", PURE),
    Op("vec", "components...:xN[1] -> xN[?]", PURE),
    Op("extract", "vector:xN[?] -> xN[1]", PURE, "component"),
    Op("bcsel", "condition:b x:xN y:xN -> xN", ALU),

    *alu("fneg fabs fsat fsign ffloor fceil ftrunc fround_even ffract", "x:fN -> fN"),
    *alu("frcp frsq fsqrt fexp2 flog2 fsin fcos", "x:fN -> fN"),
    *alu("fquantize2f16", "x:f32 -> f32"),
    *alu("fadd fmul fmin fmax", "x:fN y:fN -> fN", COMMUTATIVE),
    *alu("fsub fdiv fpow", "x:fN y:fN -> fN"),
    *alu("ffma", "x:fN y:fN z:fN -> fN", COMMUTATIVE),
    *alu("ldexp", "x:fN exponent:i32 -> fN"),
    *alu("flt fge", "x:fN y:fN -> b", doc="False if either is NaN."),
    *alu("feq fneu", "x:fN y:fN -> b", COMMUTATIVE),

    *alu("ineg iabs isign inot bitfield_reverse", "x:iN -> iN"),
    *alu("iadd imul iand ior ixor imin imax imul_high", "x:iN y:iN -> iN", COMMUTATIVE),
    *alu("umin umax umul_high", "x:uN y:uN -> uN", COMMUTATIVE),
    *alu("isub", "x:iN y:iN -> iN"),
    *alu("idiv irem imod", "x:iN y:iN -> iN", doc="Never traps."),
    *alu("udiv umod", "x:uN y:uN -> uN", doc="Never traps."),
    *alu("ishl ishr", "x:iN count:u32 -> iN", doc="The count is taken modulo the bit size."),
    *alu("ushr", "x:uN count:u32 -> uN", doc="The count is taken modulo the bit size."),
    *alu("ilt ige", "x:iN y:iN -> b"),
    *alu("ult uge", "x:uN y:uN -> b"),
    *alu("ieq ine", "x:iN y:iN -> b", COMMUTATIVE),
    *alu("bit_count find_lsb ufind_msb", "x:uN -> i32"),
    *alu("ifind_msb", "x:iN -> i32"),
    *alu("ubfe", "x:u32 offset:u32 count:u32 -> u32"),
    *alu("ibfe", "x:i32 offset:u32 count:u32 -> i32"),
    *alu("bitfield_insert", "base:u32 insert:u32 offset:u32 count:u32 -> u32"),

    *alu("f2f f2f_rtz", "x:fN -> fM"),
    *alu("f2i", "x:fN -> iM"),
    *alu("f2u", "x:fN -> uM"),
    *alu("f2i_round", "x:f32 -> i32", doc="Rounds to the nearest even."),
    *alu("i2f", "x:iN -> fM"),
    *alu("u2f", "x:uN -> fM"),
    *alu("i2i", "x:iN -> iM"),
    *alu("u2u", "x:uN -> uM"),
    *alu("b2i", "x:b -> uM"),
    *alu("b2f", "x:b -> fM"),
    *alu("pack_64", "low:u32 high:u32 -> u64"),
    *alu("unpack_64_low unpack_64_high", "x:u64 -> u32"),

    # Two 16-bit or four 8-bit integers in each 32-bit value.
    *alu("iadd_2x16 imul_2x16 umul_high_2x16 umin_2x16 umax_2x16 uadd_sat_2x16", "x:u32 y:u32 -> u32", COMMUTATIVE),
    *alu("isub_2x16 usub_sat_2x16", "x:u32 y:u32 -> u32"),
    *alu("imul_round_2x16", "x:u32 y:u32 -> u32", COMMUTATIVE, "(x * y + 0x4000) >> 15, on signed halves."),
    *alu("idot_2x16", "x:u32 y:u32 -> i32", COMMUTATIVE, "The sum of the two products of signed halves."),
    *alu("dot_pairs_4x8", "x:u32 y:u32 -> u32", doc="Each half: x's unsigned bytes by y's signed ones, saturated."),
    *alu("uadd_sat_4x8 uaverage_4x8", "x:u32 y:u32 -> u32", COMMUTATIVE),
    Op("ishl_2x16", "x:u32 -> u32", ALU, "count"),
    Op("ushr_2x16", "x:u32 -> u32", ALU, "count"),
    Op("permute_bytes", "x:u32 -> u32", ALU, "pattern",
       doc="Each byte of the pattern names the byte of x that goes there, or is 0x80 for zero."),
])
