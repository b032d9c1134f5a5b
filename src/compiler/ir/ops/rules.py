"""The algebraic rules that the builder applies, as (search, replacement) or (search, replacement, condition).

In a search, a, b, c and d stand for any value, and k, m and n for a constant whose components are equal. op[32](...)
has a result of that size. Both orders of a commutative operation match, and the builder puts a constant second.
A search that starts with ~ may change rounding, or what happens to NaN, infinity or -0, so it skips exact instructions.

A replacement goes through the builder, which folds its constant parts. A conversion in it has the size of the whole. A
name that is not an operation is a function of rule_helpers.h.

A condition is C. It sees a to d as instructions, k to n as their bits, `bits` as the size of the result, and
rule_helpers.h. Each rule must lead to something simpler; the first that matches is taken.
"""

Rule = tuple[str, str] | tuple[str, str, str]

SHIFTS = ("ishl", "ishr", "ushr")
ROUNDINGS = ("ffloor", "fceil", "ftrunc", "fround_even")
OPPOSITES = (("ieq", "ine"), ("ine", "ieq"), ("ilt", "ige"), ("ige", "ilt"), ("ult", "uge"), ("uge", "ult"),
             ("feq", "fneu"), ("fneu", "feq"))

INTEGER: list[Rule] = [
    ("iadd(a, 0)", "a"),
    *((f"{op}({op}(a, k), m)", f"{op}(a, {op}(k, m))")
      for op in ("iadd", "imul", "iand", "ior", "ixor", "imin", "imax", "umin", "umax")),
    ("iadd(a, ineg(b))", "isub(a, b)"),
    ("iadd(isub(a, b), b)", "a"),
    ("iadd(isub(k, a), m)", "isub(iadd(k, m), a)"),
    *((f"iadd({op}(a, b, 0), c)", f"{op}(a, b, c)") for op in ("idot_4x8", "udot_4x8")),
    ("isub(a, k)", "iadd(a, ineg(k))"),
    ("isub(0, a)", "ineg(a)"),
    ("isub(a, a)", "0"),
    ("isub(a, ineg(b))", "iadd(a, b)"),
    ("isub(iadd(a, b), a)", "b"),
    ("isub(a, iadd(a, b))", "ineg(b)"),
    ("isub(a, isub(a, b))", "b"),
    ("isub(k, iadd(a, m))", "isub(isub(k, m), a)"),
    ("ineg(ineg(a))", "a"),
    ("ineg(isub(a, b))", "isub(b, a)"),
    ("iabs(ineg(a))", "iabs(a)"),
    ("iabs(iabs(a))", "iabs(a)"),
    ("iabs(a)", "a", "is_natural(builder, a)"),

    ("imul(a, 0)", "0"),
    ("imul(a, 1)", "a"),
    ("imul(a, -1)", "ineg(a)"),
    ("imul(ishl(a, k), m)", "imul(a, ishl(m, k))"),
    ("imul(a, k)", "ishl(a, find_lsb(k))", "is_power_of_two(k)"),
    ("ishl(imul(a, k), m)", "imul(a, ishl(k, m))"),
    ("umul_high(a, 0)", "0"),
    ("umul_high(a, 1)", "0"),
    ("imul_high(a, 0)", "0"),

    ("udiv(a, k)", "ushr(a, find_lsb(k))", "is_power_of_two(k)"),
    ("udiv(a, k)", "divide_unsigned(a, k)", "k"),
    ("udiv(a, ishl(1, b))", "ushr(a, b)"),
    ("umod(a, k)", "iand(a, iadd(k, -1))", "is_power_of_two(k)"),
    ("umod(a, k)", "isub(a, imul(udiv(a, k), k))", "k"),
    ("umod(a, ishl(1, b))", "iand(a, iadd(ishl(1, b), -1))"),
    *((f"{signed}(a, b)", f"{unsigned}(a, b)", "is_natural(builder, b) && is_natural(builder, a)")
      for signed, unsigned in (("idiv", "udiv"), ("irem", "umod"), ("imod", "umod"))),
    ("idiv(a, k)", "divide_signed(a, k)", "k"),
    ("irem(a, k)", "isub(a, imul(idiv(a, k), k))", "k"),
    ("imod(a, k)", "iand(a, iadd(k, -1))", "is_power_of_two(k) && sign_extend(k, bits) > 0"),
    ("imod(a, k)", "iadd(irem(a, k), iand(ishr(irem(a, k), -1), k))", "sign_extend(k, bits) > 0"),

    *((f"{op}(a, a)", "a") for op in ("imin", "imax", "umin", "umax", "iand", "ior")),
    *((f"{op}({op}(a, b), b)", f"{op}(a, b)") for op in ("imin", "imax", "umin", "umax", "iand", "ior")),
    ("umin(a, 0)", "0"),
    ("umin(a, k)", "a", "possible_bits(builder, a) <= k"),
    ("umax(a, 0)", "a"),
    ("imax(a, 0)", "a", "is_natural(builder, a)"),
]

BITS: list[Rule] = [
    ("iand(a, -1)", "a"),
    ("iand(a, k)", "0", "!(possible_bits(builder, a) & k)"),
    ("iand(a, k)", "a", "!(possible_bits(builder, a) & ~k)"),
    ("iand(a, inot(a))", "0"),
    ("iand(ior(a, b), a)", "a"),
    ("iand(ishr(a, k), m)", "iand(ushr(a, k), m)", "m <= bit_mask(bits - k % bits)"),
    ("iand[32](ushr(a, k), m)", "ubfe(a, k, bit_count(m))", "is_low_mask(m) && k < 32 && HAS(BITFIELD)"),
    *((f"iand({op}(iand(a, k), b), m)", f"iand({op}(a, b), m)", "is_low_mask(k) && m <= k")
      for op in ("iadd", "isub", "imul", "ior", "ixor")),
    ("ior(a, 0)", "a"),
    ("ior(a, -1)", "-1"),
    ("ior(a, inot(a))", "-1"),
    ("ior(iand(a, b), a)", "a"),
    ("ior(iand(a, k), iand(a, m))", "iand(a, ior(k, m))"),
    ("ixor(a, 0)", "a"),
    ("ixor(a, -1)", "inot(a)"),
    ("ixor(a, a)", "0"),
    ("ixor(ixor(a, b), b)", "a"),
    ("inot(inot(a))", "a"),
    ("iand(inot(a), inot(b))", "inot(ior(a, b))"),
    ("ior(inot(a), inot(b))", "inot(iand(a, b))"),

    *((f"{op}(a, k)", "a", "k % bits == 0") for op in SHIFTS),
    *((f"{op}(a, k)", f"{op}(a, shift_count(a, k))", "k >= bits") for op in SHIFTS),
    *((f"{op}(0, a)", "0") for op in SHIFTS),
    *((f"{op}(a, iand(b, k))", f"{op}(a, b)", "k % bits == bits - 1") for op in SHIFTS),
    *((f"{op}({op}(a, k), m)", f"{op}(a, iadd(k, m))", "k + m < bits") for op in SHIFTS),
    ("ishl(ishl(a, k), m)", "0", "k < bits"),
    ("ishl(ushr(a, k), k)", "iand(a, ishl(-1, k))"),
    ("ishl(ishr(a, k), k)", "iand(a, ishl(-1, k))"),
    ("ushr(ishl(a, k), k)", "iand(a, ushr(-1, k))"),
    ("ushr(a, k)", "0", "!(possible_bits(builder, a) >> k)"),
    ("ishr(a, b)", "ushr(a, b)", "is_natural(builder, a)"),
    ("ishr[32](ishl(a, k), m)", "ibfe(a, isub(m, k), isub(32, m))", "k <= m && HAS(BITFIELD)"),

    *((f"{op}(a, b, 0)", "0") for op in ("ubfe", "ibfe")),
    ("ubfe(a, 0, k)", "iand(a, low_mask(k))"),
    ("ubfe(a, k, m)", "ushr(a, k)", "k + m >= 32"),
    ("ibfe(a, k, m)", "ishr(a, k)", "k + m >= 32"),
    ("bitfield_insert(a, b, k, m)", "ior(iand(a, inot(ishl(low_mask(m), k))), ishl(iand(b, low_mask(m)), k))"),
    ("bitfield_reverse(bitfield_reverse(a))", "a"),
]

COMPARISON: list[Rule] = [
    *((f"inot({op}(a, b))", f"{opposite}(a, b)") for op, opposite in OPPOSITES),
    *((f"{op}(a, a)", "-1") for op in ("ieq", "ige", "uge")),
    *((f"{op}(a, a)", "0") for op in ("ine", "ilt", "ult", "flt")),
    ("ine(a, b)", "ixor(a, b)", "a->bit_size == 1"),
    ("ieq(a, b)", "inot(ixor(a, b))", "a->bit_size == 1"),
    ("ine(b2i(a), 0)", "a"),
    ("ieq(b2i(a), 0)", "inot(a)"),
    ("ieq(b2i(a), 1)", "a"),
    ("fneu(b2f(a), 0.0)", "a"),
    ("feq(b2f(a), 0.0)", "inot(a)"),
    *((f"{op}(iadd(a, k), m)", f"{op}(a, isub(m, k))") for op in ("ieq", "ine")),
    *((f"{op}({difference}(a, b), 0)", f"{op}(a, b)") for op in ("ieq", "ine") for difference in ("isub", "ixor")),
    *((f"{op}(bcsel(a, k, m), n)", f"bcsel(a, {op}(k, n), {op}(m, n))")
      for op in ("ieq", "ine", "ilt", "ige", "ult", "uge", "flt", "fge", "feq", "fneu")),
    ("ieq(a, k)", "0", "k & ~possible_bits(builder, a)"),
    ("ine(a, k)", "-1", "k & ~possible_bits(builder, a)"),
    ("ult(a, 0)", "0"),
    ("uge(a, 0)", "-1"),
    ("ult(0, a)", "ine(a, 0)"),
    ("uge(0, a)", "ieq(a, 0)"),
    ("ult(a, k)", "-1", "possible_bits(builder, a) < k"),
    ("uge(a, k)", "0", "possible_bits(builder, a) < k"),
    ("ult(k, a)", "0", "possible_bits(builder, a) <= k"),
    ("uge(k, a)", "-1", "possible_bits(builder, a) <= k"),
    ("ilt(a, 0)", "0", "is_natural(builder, a)"),
    ("ige(a, 0)", "-1", "is_natural(builder, a)"),
    *((f"{op}(fneg(a), fneg(b))", f"{op}(b, a)") for op in ("flt", "fge", "feq", "fneu")),
    *((f"{op}(fneg(a), k)", f"{op}(fneg(k), a)") for op in ("flt", "fge", "feq", "fneu")),
    *((f"{op}(k, fneg(a))", f"{op}(a, fneg(k))") for op in ("flt", "fge")),
]

SELECTION: list[Rule] = [
    ("bcsel(-1, a, b)", "a"),
    ("bcsel(0, a, b)", "b"),
    ("bcsel(a, b, b)", "b"),
    ("bcsel(a, b, undef())", "b"),
    ("bcsel(a, undef(), b)", "b"),
    ("bcsel(inot(a), b, c)", "bcsel(a, c, b)"),
    ("bcsel(a, bcsel(a, b, c), d)", "bcsel(a, b, d)"),
    ("bcsel(a, b, bcsel(a, c, d))", "bcsel(a, b, d)"),
    ("bcsel(a, bcsel(b, c, d), d)", "bcsel(iand(a, b), c, d)"),
    ("bcsel(a, c, bcsel(b, c, d))", "bcsel(ior(a, b), c, d)"),
    ("bcsel[1](a, b, 0)", "iand(a, b)"),
    ("bcsel(a, b, a)", "iand(a, b)"),
    ("bcsel[1](a, -1, b)", "ior(a, b)"),
    ("bcsel(a, a, b)", "ior(a, b)"),
    ("bcsel[1](a, 0, b)", "iand(inot(a), b)"),
    ("bcsel[1](a, b, -1)", "ior(inot(a), b)"),
    ("bcsel(a, b, inot(a))", "ior(inot(a), b)"),
    ("bcsel(a, inot(a), b)", "iand(inot(a), b)"),
    ("bcsel[32](a, 1, 0)", "b2i(a)"),
    ("bcsel[32](a, 1.0, 0)", "b2f(a)"),
    ("bcsel(ieq(a, b), a, b)", "b"),
    ("bcsel(ine(a, b), a, b)", "a"),
    *(rule for less, at_least, kind in (("ilt", "ige", "i"), ("ult", "uge", "u")) for rule in (
        (f"bcsel({less}(a, b), a, b)", f"{kind}min(a, b)"),
        (f"bcsel({less}(a, b), b, a)", f"{kind}max(a, b)"),
        (f"bcsel({at_least}(a, b), a, b)", f"{kind}max(a, b)"),
        (f"bcsel({at_least}(a, b), b, a)", f"{kind}min(a, b)"))),
    *((f"{op}(bcsel(a, k, m), n)", f"bcsel(a, {op}(k, n), {op}(m, n))") for op in ("iadd", "imul", "ishl", "fmul")),
]

FLOAT: list[Rule] = [
    ("fadd(a, -0.0)", "a"),
    ("~fadd(a, 0.0)", "a"),
    # Adding and subtracting a large number is how shaders round.
    ("~fadd(fadd(a, k), m)", "fadd(a, fadd(k, m))", "fabs(ir_float_value(k, bits)) < 256"),
    ("fadd(a, fneg(b))", "fsub(a, b)", "HAS(FSUB)"),
    ("fsub(a, k)", "fadd(a, fneg(k))"),
    ("~fsub(0.0, a)", "fneg(a)"),
    ("fsub(a, fneg(b))", "fadd(a, b)"),
    ("fsub(a, ffloor(a))", "ffract(a)", "HAS(FFRACT) && !builder->flags"),
    ("fmul(a, 1.0)", "a"),
    ("fmul(a, -1.0)", "fneg(a)"),
    ("~fmul(a, 0.0)", "0.0"),
    ("~fmul(fmul(a, k), m)", "fmul(a, fmul(k, m))", "is_moderate(k, bits) && is_moderate(m, bits)"),
    ("fmul(fneg(a), k)", "fmul(a, fneg(k))"),
    ("fmul(fneg(a), fneg(b))", "fmul(a, b)"),
    ("fmul(fabs(a), fabs(a))", "fmul(a, a)"),
    ("fmul(b2f(a), b2f(b))", "b2f(iand(a, b))"),
    ("~fmul(b2f(a), b)", "bcsel(a, b, 0.0)"),
    ("~fmul(fsqrt(a), fsqrt(a))", "a"),
    ("ffma(a, 1.0, b)", "fadd(a, b)"),
    ("ffma(a, -1.0, b)", "fsub(b, a)"),
    ("~ffma(a, 0.0, b)", "b"),
    ("~ffma(a, b, 0.0)", "fmul(a, b)"),
    ("~ffma(k, m, a)", "fadd(a, fmul(k, m))"),
    ("ffma(fneg(a), k, b)", "ffma(a, fneg(k), b)"),
    ("ffma(fneg(a), fneg(b), c)", "ffma(a, b, c)"),

    ("fdiv(a, k)", "fmul(a, frcp(k))", "is_moderate(k, bits) && (!builder->flags || has_exact_reciprocal(k, bits))"),
    ("~fdiv(a, fsqrt(b))", "fmul(a, frsq(b))"),
    ("~fdiv(k, fmul(a, m))", "fdiv(fdiv(k, m), a)", "is_moderate(k, bits) && is_moderate(m, bits)"),
    ("~fdiv(a, frcp(b))", "fmul(a, b)"),
    ("~frcp(frcp(a))", "a"),
    ("~frcp(fsqrt(a))", "frsq(a)"),
    ("~frcp(frsq(a))", "fsqrt(a)"),
    ("fpow(a, 1.0)", "a"),
    ("~fpow(a, 0.5)", "fsqrt(a)"),
    ("~fpow(a, -0.5)", "frsq(a)"),
    ("~fpow(a, -1.0)", "frcp(a)"),
    ("~fpow(a, k)", "raise_by_squaring(a, k)", "is_small_power(k, bits)"),
    ("~fpow(k, a)", "fexp2(fmul(a, flog2(k)))", "ir_float_value(k, bits) > 0"),
    ("~fexp2(flog2(a))", "a"),
    ("~flog2(fexp2(a))", "a"),
    ("ldexp(a, 0)", "a"),

    ("fneg(fneg(a))", "a"),
    ("fabs(fneg(a))", "fabs(a)"),
    ("fabs(fabs(a))", "fabs(a)"),
    ("~fabs(a)", "a", "is_never_negative(builder, a)"),
    *((f"{op}(a, a)", "a") for op in ("fmin", "fmax")),
    *((f"{op}({op}(a, b), b)", f"{op}(a, b)") for op in ("fmin", "fmax")),
    *((f"~{op}({op}(a, k), m)", f"{op}(a, {op}(k, m))") for op in ("fmin", "fmax")),
    ("~fmax(a, fneg(a))", "fabs(a)"),
    ("~fmin(fmax(a, 0.0), 1.0)", "fsat(a)", "HAS(FSAT)"),
    ("~fmax(fmin(a, 1.0), 0.0)", "fsat(a)", "HAS(FSAT)"),
    ("fmax(fsat(a), 0.0)", "fsat(a)"),
    ("fmin(fsat(a), 1.0)", "fsat(a)"),
    ("fsat(fsat(a))", "fsat(a)"),
    ("fsat(b2f(a))", "b2f(a)"),
    ("fsat(fmax(a, 0.0))", "fsat(a)"),
    *((f"{outer}({inner}(a))", f"{inner}(a)") for outer in ROUNDINGS for inner in ROUNDINGS),
    *((f"{outer}({inner}(a))", f"{inner}(a)") for outer in ROUNDINGS for inner in ("i2f", "u2f")),
]

# A target may have conversions only to and from 32 bits, so two that pass through that size stay apart.
DIRECT = "(bits == 32 || a->bit_size == 32 || a->bit_size == bits)"

CONVERSION: list[Rule] = [
    *((f"{op}(a)", "a", "a->bit_size == bits") for op in ("u2u", "i2i", "f2f", "f2f_rtz")),
    ("i2i(a)", "u2u(a)", "a->bit_size > bits || is_natural(builder, a)"),
    ("u2u(u2u(a))", "u2u(a)", f"SOURCE_BITS >= MIN(a->bit_size, bits) && {DIRECT}"),
    ("u2u(u2u(a))", "iand(a, source_mask(a))", "a->bit_size == bits"),
    ("u2u(i2i(a))", "i2i(a)", f"SOURCE_BITS >= bits && {DIRECT}"),
    ("i2i(i2i(a))", "i2i(a)", DIRECT),
    ("i2i(u2u(a))", "extend_sign(a)", "a->bit_size == bits"),
    ("u2u(iand(a, k))", "u2u(a)", "bits < a->bit_size && !(~k & bit_mask(bits))"),
    ("u2u(b2i(a))", "b2i(a)", "bits == 32"),
    ("f2f(f2f(a))", "f2f(a)", "SOURCE_BITS > a->bit_size && bits == a->bit_size"),
    ("u2f(b2i(a))", "b2f(a)", "bits < 64"),  # x86 lowers a wide b2f once, and this would bring it back
    ("i2f(b2i(a))", "b2f(a)", "bits < 64"),
    ("u2f(a)", "i2f(a)", "is_natural(builder, a)"),
    ("f2i(ftrunc(a))", "f2i(a)"),
    ("f2u(ftrunc(a))", "f2u(a)"),
    ("f2i(b2f(a))", "b2i(a)"),
    ("f2u(b2f(a))", "b2i(a)"),

    ("unpack_64_low(pack_64(a, b))", "a"),
    ("unpack_64_high(pack_64(a, b))", "b"),
    ("pack_64(unpack_64_low(a), unpack_64_high(a))", "a"),
    ("u2u[32](pack_64(a, b))", "a"),
    ("unpack_64_low(u2u(a))", "u2u(a)"),
    ("unpack_64_high(u2u(a))", "0"),
    ("unpack_64_low(i2i(a))", "i2i(a)"),
    ("unpack_64_low(undef())", "undefined()"),
    ("unpack_64_high(undef())", "undefined()"),
]

RULES = INTEGER + BITS + COMPARISON + SELECTION + FLOAT + CONVERSION
