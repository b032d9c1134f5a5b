"""Control flow, values and arithmetic."""

import re

from schema import Op, Table, Trait

PURE = Trait.PURE
ALU = Trait.PURE | Trait.ALU
COMMUTATIVE = ALU | Trait.COMMUTATIVE
FLOW = Trait.FLOW | Trait.EFFECT


def alu(signature: str, traits: Trait = ALU, doc: str = "", **folds: str) -> list[Op]:
    """Operations of one signature, each given as its name and its value; generate_fold.py says what that may use."""
    return [Op(name, signature, traits, fold=fold, doc=doc) for name, fold in folds.items()]


def packed(lane_bits: int, kind: str, value: str) -> str:
    """Applies `value` to p and q, the fields of x and y, which are signed if `kind` is "i"."""
    read = "sign_extend({} >> {}, %d)" % lane_bits if kind == "i" else "(int64_t)({} >> {} & bit_mask(%d))" % lane_bits
    fields = (re.sub(r"\bq\b", read.format("y", at), re.sub(r"\bp\b", read.format("x", at), value))
              for at in range(0, 32, lane_bits))
    return " | ".join(f"(({field}) & bit_mask({lane_bits})) << {i * lane_bits}" for i, field in enumerate(fields))


def byte_dot(kind: str) -> str:
    return "z + " + " + ".join(f"({kind})(x >> {at}) * ({kind})(y >> {at})" for at in range(0, 32, 8))


TABLE = Table(ops=[
    Op("nop", "", PURE),
    Op("if", "condition:b[1]", FLOW),
    Op("else", "values...:x?[?]", FLOW),
    Op("end_if", "values...:x?[?]", FLOW),
    Op("loop", "values...:x?[?]", FLOW),
    Op("end_loop", "values...:x?[?]", FLOW),
    Op("break", "values...:x?[?]", FLOW),
    Op("return", "", FLOW),
    Op("halt", "", FLOW, doc="Ends the invocation."),
    Op("phi", "-> x?[?]", Trait.FLOW),

    Op("load_const", "-> x?[?]", PURE),
    Op("undef", "-> x?[?]", PURE),
    Op("vec", "components...:xN[1] -> xN[?]", PURE),
    Op("extract", "vector:xN[?] -> xN[1]", PURE, "component"),
    Op("bcsel", "condition:b x:xN y:xN -> xN", ALU, fold="condition ? x : y"),

    *alu("x:fN -> fN", fneg="-x", fabs="fabs(x)", fsat="x > 0 ? fmin(x, 1) : 0", fsign="(x > 0) - (x < 0)",
         ffloor="floor(x)", fceil="ceil(x)", ftrunc="trunc(x)", fround_even="roundeven(x)", ffract="x - floor(x)"),
    *alu("x:fN -> fN", frcp="1 / x", frsq="1 / sqrt(x)", fsqrt="sqrt(x)", fexp2="exp2(x)", flog2="log2(x)",
         fsin="sin(x)", fcos="cos(x)"),
    *alu("x:f32 -> f32", fquantize2f16="fabs(x) < 0x1p-14 ? copysign(0, x) : ir_float_value(ir_float_bits(x, 16), 16)"),
    *alu("x:fN y:fN -> fN", COMMUTATIVE, fadd="x + y", fmul="x * y", fmin="ordered_min(x, y)",
         fmax="-ordered_min(-x, -y)"),
    *alu("x:fN y:fN -> fN", fsub="x - y", fdiv="x / y", fpow="pow(x, y)"),
    *alu("x:fN y:fN z:fN -> fN", COMMUTATIVE, ffma="bits == 32 ? fmaf(x, y, z) : fma(x, y, z)"),
    *alu("x:fN exponent:i32 -> fN", ldexp="ldexp(x, exponent)"),
    *alu("x:fN y:fN -> b", doc="False if either is NaN.", flt="x < y", fge="x >= y"),
    *alu("x:fN y:fN -> b", COMMUTATIVE, feq="x == y", fneu="x != y"),

    *alu("x:iN -> iN", ineg="-(uint64_t)x", iabs="x < 0 ? -(uint64_t)x : (uint64_t)x", isign="(x > 0) - (x < 0)",
         inot="~x", bitfield_reverse="reverse_bits(x, bits)"),
    *alu("x:iN y:iN -> iN", COMMUTATIVE, iadd="(uint64_t)x + y", imul="(uint64_t)x * y", iand="x & y", ior="x | y",
         ixor="x ^ y", imin="MIN(x, y)", imax="MAX(x, y)", imul_high="(__int128)x * y >> bits"),
    *alu("x:uN y:uN -> uN", COMMUTATIVE, umin="MIN(x, y)", umax="MAX(x, y)",
         umul_high="(unsigned __int128)x * y >> bits"),
    *alu("x:iN y:iN -> iN", isub="(uint64_t)x - y"),
    *alu("x:iN y:iN -> iN", doc="Never traps.", idiv="y ? (__int128)x / y : 0", irem="y ? (__int128)x % y : 0",
         imod="y ? ((__int128)x % y + y) % y : 0"),
    *alu("x:uN y:uN -> uN", doc="Never traps.", udiv="y ? x / y : 0", umod="y ? x % y : 0"),
    *alu("x:iN count:u32 -> iN", doc="The count is taken modulo the bit size.", ishl="(uint64_t)x << count % bits",
         ishr="x >> count % bits"),
    *alu("x:uN count:u32 -> uN", doc="The count is taken modulo the bit size.", ushr="x >> count % bits"),
    *alu("x:iN y:iN -> b", ilt="x < y", ige="x >= y"),
    *alu("x:uN y:uN -> b", ult="x < y", uge="x >= y"),
    *alu("x:iN y:iN -> b", COMMUTATIVE, ieq="x == y", ine="x != y"),
    *alu("x:uN -> i32", bit_count="bit_count(x)", find_lsb="x ? lowest_bit(x) : ~0u", ufind_msb="highest_bit(x)"),
    *alu("x:iN -> i32", ifind_msb="highest_bit(x < 0 ? ~x : x)"),
    *alu("x:u32 offset:u32 count:u32 -> u32", doc="The count may be 32.", ubfe="x >> offset % 32 & bit_mask(count)"),
    *alu("x:i32 offset:u32 count:u32 -> i32", ibfe="count ? sign_extend(x >> offset % 32, MIN(count, 32)) : 0"),
    *alu("base:u32 insert:u32 offset:u32 count:u32 -> u32",
         bitfield_insert="base ^ ((base ^ insert << offset % 32) & bit_mask(count) << offset % 32)"),

    *alu("x:fN -> fM", f2f="x", f2f_rtz="round_toward_zero(x, result_bits)"),
    *alu("x:fN -> iM", f2i="float_to_integer(x, result_bits, true)"),
    *alu("x:fN -> uM", f2u="float_to_integer(x, result_bits, false)"),
    *alu("x:f32 -> i32", doc="Rounds to the nearest even.", f2i_round="float_to_integer(roundeven(x), 32, true)"),
    *alu("x:iN -> fM", i2f="result_bits == 32 ? (float)x : (double)x"),
    *alu("x:uN -> fM", u2f="result_bits == 32 ? (float)x : (double)x"),
    *alu("x:iN -> iM", i2i="x"),
    *alu("x:uN -> uM", u2u="x"),
    *alu("x:b -> uM", b2i="x"),
    *alu("x:b -> fM", b2f="x"),
    *alu("low:u32 high:u32 -> u64", pack_64="low | high << 32"),
    *alu("x:u64 -> u32", unpack_64_low="x", unpack_64_high="x >> 32"),

    # Two 16-bit or four 8-bit integers in each 32-bit value.
    *alu("x:u32 y:u32 -> u32", COMMUTATIVE, iadd_2x16=packed(16, "u", "p + q"), imul_2x16=packed(16, "u", "p * q"),
         umul_high_2x16=packed(16, "u", "p * q >> 16"), umin_2x16=packed(16, "u", "MIN(p, q)"),
         umax_2x16=packed(16, "u", "MAX(p, q)"), uadd_sat_2x16=packed(16, "u", "MIN(p + q, 0xffff)")),
    *alu("x:u32 y:u32 -> u32", isub_2x16=packed(16, "u", "p - q"), usub_sat_2x16=packed(16, "u", "MAX(p - q, 0)")),
    *alu("x:u32 y:u32 -> u32", COMMUTATIVE, "(x * y + 0x4000) >> 15, on signed halves.",
         imul_round_2x16=packed(16, "i", "(p * q + 0x4000) >> 15")),
    *alu("x:u32 y:u32 -> i32", COMMUTATIVE, "The sum of the two products of signed halves.",
         idot_2x16="(int16_t)x * (int64_t)(int16_t)y + (int16_t)(x >> 16) * (int16_t)(y >> 16)"),
    *alu("x:u32 y:u32 -> u32", doc="Each half: x's unsigned bytes by y's signed ones, saturated.",
         dot_pairs_4x8=packed(16, "i", "CLAMP((p & 255) * (int8_t)q + (p >> 8 & 255) * (q >> 8), -32768, 32767)")),
    *alu("x:u32 y:u32 -> u32", COMMUTATIVE, uadd_sat_4x8=packed(8, "u", "MIN(p + q, 255)"),
         uaverage_4x8=packed(8, "u", "(p + q + 1) >> 1")),
    *alu("x:u32 y:u32 z:u32 -> u32", COMMUTATIVE, "z plus the four products of bytes.", idot_4x8=byte_dot("int8_t"),
         udot_4x8=byte_dot("uint8_t")),
    Op("ishl_2x16", "x:u32 -> u32", ALU, "count", packed(16, "u", "p << MIN(count, 16)")),
    Op("ushr_2x16", "x:u32 -> u32", ALU, "count", packed(16, "u", "p >> MIN(count, 16)")),
    Op("permute_bytes", "x:u32 -> u32", ALU, "pattern", "permute_bytes(x, pattern)",
       doc="Each byte of the pattern names the byte of x that goes there, or is 0x80 for zero."),
])
