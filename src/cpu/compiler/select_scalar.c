/* Uniform integer arithmetic in general registers, and the comparisons that set the flags. */
#include "cpu/compiler/select.h"

static const uint8_t conditions[IR_OP_COUNT] = {
    [IR_OP_IEQ] = X86_EQUAL, [IR_OP_INE] = X86_NOT_EQUAL,     [IR_OP_ILT] = X86_LESS,
    [IR_OP_ULT] = X86_BELOW, [IR_OP_IGE] = X86_GREATER_EQUAL, [IR_OP_UGE] = X86_ABOVE_EQUAL,
};

/* When the first source is the result. */
static const uint8_t extremes[IR_OP_COUNT] = {
    [IR_OP_IMIN] = X86_LESS, [IR_OP_IMAX] = X86_GREATER, [IR_OP_UMIN] = X86_BELOW, [IR_OP_UMAX] = X86_ABOVE};

static const uint8_t binaries[IR_OP_COUNT] = {
    [IR_OP_ISUB] = X86_SUB, [IR_OP_IMUL] = X86_IMUL, [IR_OP_IAND] = X86_AND,  [IR_OP_IOR] = X86_OR,
    [IR_OP_IXOR] = X86_XOR, [IR_OP_ISHL] = X86_SHLX, [IR_OP_USHR] = X86_SHRX, [IR_OP_ISHR] = X86_SARX,
};

bool cpu_has_scalar_form(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_IADD:
    case IR_OP_INEG:
    case IR_OP_INOT:
    case IR_OP_IABS:
    case IR_OP_BCSEL:
    case IR_OP_U2U:
    case IR_OP_I2I:
    case IR_OP_B2I:
    case IR_OP_PACK_64:
    case IR_OP_UNPACK_64_LOW:
    case IR_OP_UNPACK_64_HIGH:
    case IR_OP_BIT_COUNT:
    case IR_OP_FIND_LSB:
    case IR_OP_UFIND_MSB: return true;
    case IR_OP_UMUL_HIGH:
    case IR_OP_IMUL_HIGH: return instr->bit_size == 32;
    default: return conditions[instr->op] || extremes[instr->op] || binaries[instr->op];
    }
}

static unsigned size_of(const struct ir_instr *instr)
{
    return instr->bit_size == 64 ? 8 : 4;
}

static bool is_immediate(const struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    return instr->op == IR_OP_LOAD_CONST && (instr->bit_size < 64 || (int64_t)instr->value == (int32_t)instr->value);
}

static struct cpu_comparison compare_values(struct cpu_selector *s, ir_ref x, ir_ref y, enum x86_condition condition)
{
    struct cpu_comparison comparison = {X86_CMP, size_of(cpu_ir(s, x)), cpu_scalar(s, x), .condition = condition};
    if (is_immediate(s, y)) {
        comparison.x = cpu_anywhere(s, comparison.x);
        comparison.y = mir_constant(cpu_ir(s, y)->value);
    } else {
        comparison.y = cpu_anywhere(s, cpu_scalar(s, y));
    }
    return comparison;
}

static struct cpu_comparison compare_with_zero(struct mir_operand x, unsigned size, enum x86_condition condition)
{
    return (struct cpu_comparison){X86_CMP, size, x, mir_constant(0), condition};
}

/* Whether any lane is true. Both instructions set ZF if none is, and CF if all are. */
struct cpu_comparison cpu_test_mask(struct cpu_selector *s, struct cpu_mask mask)
{
    struct mir_operand other =
        mask.negated && !s->avx512 ? cpu_anywhere(s, cpu_mask_constant(s, UINT32_MAX)) : mask.operand;
    return (struct cpu_comparison){s->avx512 ? X86_KORTEST : X86_VTESTPS, s->vector_size, mask.operand, other,
                                   mask.negated ? X86_ABOVE_EQUAL : X86_NOT_EQUAL};
}

static struct cpu_comparison compare_sources(struct cpu_selector *s, const struct ir_instr *instr)
{
    const struct ir_instr *x = cpu_ir(s, instr->src[0]), *y = cpu_ir(s, instr->src[1]);
    bool is_equality = instr->op == IR_OP_IEQ || instr->op == IR_OP_INE;
    if (is_equality && x->op == IR_OP_LANE_BITS && y->op == IR_OP_LOAD_CONST &&
        (!y->value || y->value == bit_mask(s->program->width))) {
        struct cpu_mask differs = cpu_lazy_mask(s, x->src[0]);
        differs.negated ^= y->value != 0;
        struct cpu_comparison comparison = cpu_test_mask(s, differs);
        comparison.condition ^= instr->op == IR_OP_IEQ;
        return comparison;
    }
    return compare_values(s, instr->src[0], instr->src[1], conditions[instr->op]);
}

struct cpu_comparison cpu_compare(struct cpu_selector *s, ir_ref condition)
{
    const struct ir_instr *instr = cpu_ir(s, condition);
    if (s->values[condition].in_vector)
        return cpu_test_mask(s, cpu_lazy_mask(s, condition));
    if (conditions[instr->op] && cpu_is_near(s, condition))
        return compare_sources(s, instr);
    if (instr->op != IR_OP_INOT || cpu_ir(s, instr->src[0])->op == IR_OP_INOT)
        return compare_with_zero(cpu_anywhere(s, cpu_scalar(s, condition)), 4, X86_NOT_EQUAL);
    struct cpu_comparison comparison = cpu_compare(s, instr->src[0]);
    comparison.condition ^= 1;
    return comparison;
}

struct mir_instr *cpu_append_comparison(struct cpu_selector *s, enum cpu_op op, struct cpu_comparison comparison)
{
    struct mir_instr *instr = mir_append(&s->program->mir, op, op != CPU_COMPARE, op == CPU_SELECT ? 4 : 2);
    if (op != CPU_COMPARE)
        instr->defs[0] = cpu_new_temp(s, CPU_GENERAL);
    instr->uses[0] = comparison.x;
    instr->uses[1] = comparison.y;
    instr->attr[CPU_VARIANT] = comparison.op;
    instr->attr[CPU_SIZE] = comparison.size;
    instr->attr[CPU_IMM] = comparison.condition;
    return instr;
}

static struct mir_operand choose(struct cpu_selector *s, struct cpu_comparison comparison, struct mir_operand x,
                                 struct mir_operand y)
{
    struct mir_instr *select = cpu_append_comparison(s, CPU_SELECT, comparison);
    select->uses[2] = cpu_tied(x);
    select->uses[3] = cpu_tied(y);
    return select->defs[0];
}

static struct mir_operand overwrite(struct cpu_selector *s, enum x86_op op, unsigned size, struct mir_operand x,
                                    int32_t imm)
{
    return cpu_general_op(s, op, size, cpu_nothing, cpu_tied(x), imm);
}

static struct mir_operand convert(struct cpu_selector *s, enum x86_op op, unsigned size, struct mir_operand x)
{
    return cpu_general_op(s, op, size, cpu_nothing, cpu_anywhere(s, x), 0);
}

static struct mir_operand combine(struct cpu_selector *s, enum x86_op op, unsigned size, struct mir_operand x,
                                  struct mir_operand y)
{
    if (x86_op_infos[op].flags & X86_VVVV_LAST)
        return cpu_general_op(s, op, size, y, cpu_anywhere(s, x), 0);
    if (x86_op_infos[op].flags & X86_COMMUTES)
        return cpu_general_op(s, op, size, cpu_tied(cpu_anywhere(s, x)), cpu_tied(cpu_anywhere(s, y)), 0);
    return cpu_general_op(s, op, size, cpu_tied(x), cpu_anywhere(s, y), 0);
}

static struct mir_operand select_binary(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum x86_op op = binaries[instr->op];
    struct mir_operand x = cpu_scalar(s, instr->src[0]);
    if (!is_immediate(s, instr->src[1]))
        return combine(s, op, size_of(instr), x, cpu_scalar(s, instr->src[1]));
    int32_t imm = (int32_t)cpu_ir(s, instr->src[1])->value;
    if (op == X86_IMUL)
        return cpu_general_op(s, X86_IMUL_IMM, size_of(instr), cpu_nothing, cpu_anywhere(s, x), imm);
    return overwrite(s, op + 1, size_of(instr), x, x86_op_infos[op + 1].flags & X86_IMM8 ? imm & 63 : imm);
}

/* LEA adds without overwriting a source. */
static struct mir_operand select_add(struct cpu_selector *s, const struct ir_instr *instr)
{
    bool immediate = is_immediate(s, instr->src[1]);
    struct mir_operand x = cpu_scalar(s, instr->src[0]), y = immediate ? cpu_nothing : cpu_scalar(s, instr->src[1]);
    struct mir_instr *lea = mir_append(&s->program->mir, CPU_X86 + X86_LEA, 1, CPU_USE_INDEX + 1);
    lea->defs[0] = cpu_new_temp(s, CPU_GENERAL);
    lea->uses[CPU_USE_BASE] = x;
    lea->uses[CPU_USE_INDEX] = y;
    lea->attr[CPU_SIZE] = size_of(instr);
    lea->attr[CPU_OFFSET] = immediate ? cpu_ir(s, instr->src[1])->value : 0;
    return lea->defs[0];
}

static struct mir_operand resize(struct cpu_selector *s, ir_ref source, unsigned to, bool is_signed)
{
    unsigned from = cpu_ir(s, source)->bit_size;
    struct mir_operand x = cpu_scalar(s, source);
    if (to > from && !is_signed)
        return x;
    if (to > from)
        x = convert(s, from == 8 ? X86_MOVSX8 : from == 16 ? X86_MOVSX16 : X86_MOVSXD, to == 64 ? 8 : 4, x);
    if (to < 32)
        return convert(s, to == 8 ? X86_MOVZX8 : X86_MOVZX16, 4, x);
    return to < from ? convert(s, X86_MOV, 4, x) : x;
}

static struct mir_operand select_multiply_high(struct cpu_selector *s, const struct ir_instr *instr)
{
    bool is_signed = instr->op == IR_OP_IMUL_HIGH;
    struct mir_operand x = resize(s, instr->src[0], 64, is_signed), y = resize(s, instr->src[1], 64, is_signed);
    return overwrite(s, X86_SHR_IMM, 8, combine(s, X86_IMUL, 8, x, y), 32);
}

static struct mir_operand select_bit_scan(struct cpu_selector *s, const struct ir_instr *instr)
{
    unsigned size = size_of(cpu_ir(s, instr->src[0]));
    struct mir_operand x = cpu_scalar(s, instr->src[0]);
    if (instr->op == IR_OP_BIT_COUNT)
        return convert(s, X86_POPCNT, size, x);
    if (instr->op == IR_OP_UFIND_MSB)
        return combine(s, X86_SUB, 4, cpu_constant(s, CPU_GENERAL, 8 * size - 1), convert(s, X86_LZCNT, size, x));
    struct mir_operand zeros = convert(s, X86_TZCNT, size, x);
    return choose(s, compare_with_zero(x, size, X86_EQUAL), cpu_constant(s, CPU_GENERAL, UINT32_MAX), zeros);
}

struct mir_operand cpu_select_scalar(struct cpu_selector *s, const struct ir_instr *instr)
{
    const ir_ref *src = instr->src;
    unsigned size = size_of(instr);
    if (binaries[instr->op])
        return select_binary(s, instr);
    if (conditions[instr->op])
        return cpu_append_comparison(s, CPU_SET, compare_sources(s, instr))->defs[0];
    if (extremes[instr->op] || instr->op == IR_OP_BCSEL) {
        bool is_select = instr->op == IR_OP_BCSEL;
        struct mir_operand x = cpu_scalar(s, src[is_select]), y = cpu_scalar(s, src[is_select + 1]);
        return choose(s, is_select ? cpu_compare(s, src[0]) : compare_values(s, src[0], src[1], extremes[instr->op]), x,
                      y);
    }

    switch (instr->op) {
    case IR_OP_IADD: return select_add(s, instr);
    case IR_OP_INEG: return overwrite(s, X86_NEG, size, cpu_scalar(s, src[0]), 0);
    case IR_OP_INOT: return overwrite(s, X86_XOR_IMM, size, cpu_scalar(s, src[0]), instr->bit_size == 1 ? 1 : -1);
    case IR_OP_IABS: {
        struct mir_operand x = cpu_scalar(s, src[0]);
        return choose(s, compare_with_zero(x, size, X86_LESS), overwrite(s, X86_NEG, size, x, 0), x);
    }
    case IR_OP_B2I: return cpu_scalar(s, src[0]);
    case IR_OP_U2U:
    case IR_OP_I2I:
    case IR_OP_UNPACK_64_LOW: return resize(s, src[0], instr->bit_size, instr->op == IR_OP_I2I);
    case IR_OP_UNPACK_64_HIGH: return overwrite(s, X86_SHR_IMM, 8, cpu_scalar(s, src[0]), 32);
    case IR_OP_PACK_64: {
        struct mir_operand high = overwrite(s, X86_SHL_IMM, 8, cpu_scalar(s, src[1]), 32);
        return combine(s, X86_OR, 8, high, cpu_scalar(s, src[0]));
    }
    case IR_OP_UMUL_HIGH:
    case IR_OP_IMUL_HIGH: return select_multiply_high(s, instr);
    case IR_OP_BIT_COUNT:
    case IR_OP_FIND_LSB:
    case IR_OP_UFIND_MSB: return select_bit_scan(s, instr);
    default: cpu_refuse(s, instr);
    }
}
