/* Most instructions are plain: a common operation on dwords, with no conversion, saturation or accumulator. Those run
 * here, eight channels at a time, and give what alu.c would. */
#include <immintrin.h>

#include "sim/intel/thread.h"

enum { LANES = 8, MAX_GROUPS = 2 };
#define FLOAT_EXPONENT 0x7f800000u
#define FLOAT_SIGN 0x80000000u

typedef uint32_t dwords __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));
typedef float floats __attribute__((vector_size(4 * LANES)));

static bool compares_sources(const struct intel_inst *inst)
{
    return inst->opcode == INTEL_OP_CMP || (inst->opcode == INTEL_OP_SEL && inst->condition);
}

static bool has_plain_operation(const struct sim_intel_step *step)
{
    switch (step->inst.opcode) {
    case INTEL_OP_MOV:
    case INTEL_OP_SEL:
    case INTEL_OP_CMP:
    case INTEL_OP_ADD:
    case INTEL_OP_MUL:
    case INTEL_OP_MAD: return true;
    case INTEL_OP_ADD3:
    case INTEL_OP_NOT:
    case INTEL_OP_AND:
    case INTEL_OP_OR:
    case INTEL_OP_XOR:
    case INTEL_OP_SHL:
    case INTEL_OP_SHR:
    case INTEL_OP_ASR: return !step->computes_floats;
    default: return false;
    }
}

void sim_intel_classify_alu(struct sim_intel_step *step)
{
    const struct intel_inst *inst = &step->inst;
    bool is_float = inst->dst.type & INTEL_TYPE_FLOAT, any_signed = false, any_unsigned_dword = false;
    bool plain = has_plain_operation(step) && inst->size <= MAX_GROUPS * LANES && !inst->saturate &&
                 inst->condition <= INTEL_COND_LE && intel_type_size(inst->dst.type) == 4 &&
                 (step->dst.place == SIM_INTEL_PACKED || step->dst.place == SIM_INTEL_NOWHERE);
    for (unsigned i = 0; i < step->sources; i++) {
        const struct intel_operand *source = &inst->src[i];
        unsigned place = step->src[i].place;
        plain &= place == SIM_INTEL_CONSTANT || (place >= SIM_INTEL_SCALAR && place <= SIM_INTEL_REGION);
        if (step->computes_floats)
            plain &= source->type == INTEL_F && (is_float || inst->opcode == INTEL_OP_CMP);
        else
            plain &= is_float == !!(source->type & INTEL_TYPE_FLOAT) && !source->absolute &&
                     !(source->negate && compares_sources(inst));
        any_signed |= source->type & INTEL_TYPE_SIGNED;
        any_unsigned_dword |= source->type == INTEL_UD;
    }
    step->is_plain = plain && !(compares_sources(inst) && any_signed && any_unsigned_dword);
    step->compares_unsigned = compares_sources(inst) ? any_unsigned_dword : inst->dst.type == INTEL_UD;
}

static inline uint32_t load_element(const void *at, enum intel_type type)
{
    switch (type) {
    case INTEL_UB: return *(const uint8_t *)at;
    case INTEL_B: return (uint32_t)sign_extend(*(const uint8_t *)at, 8);
    case INTEL_UW: return *(const uint16_t *)at;
    case INTEL_W: return (uint32_t) * (const int16_t *)at;
    default: return *(const uint32_t *)at;
    }
}

static inline __attribute__((always_inline)) dwords
load_source(const struct sim_intel_thread *thread, const struct sim_intel_step *step, unsigned index, unsigned first)
{
    const struct intel_operand *source = &step->inst.src[index];
    const struct sim_intel_operand *operand = &step->src[index];
    const uint8_t *base = &thread->registers[operand->base];
    dwords value = {0};
    if (index >= step->sources)
        return value;
    if (operand->place == SIM_INTEL_PACKED)
        return *(const dwords *)(base + first * sizeof(uint32_t));
    if (operand->place != SIM_INTEL_REGION)
        return value +
               load_element(operand->place == SIM_INTEL_SCALAR ? base : (const void *)&source->immediate, source->type);
    for (unsigned i = 0; i < LANES; i++)
        value[i] = load_element(base + operand->offsets[first + i], source->type);
    return value;
}

static inline dwords spread_mask(uint32_t mask)
{
    return (dwords)(((dwords){1, 2, 4, 8, 16, 32, 64, 128} & mask) != 0);
}

static inline dwords choose(dwords takes_first, dwords first, dwords second)
{
    return (first & takes_first) | (second & ~takes_first);
}

/* Both sides may be unordered. */
static inline dwords decide(enum intel_condition condition, integers less, integers equal, integers greater)
{
    switch (condition) {
    case INTEL_COND_EQ: return (dwords)equal;
    case INTEL_COND_NE: return (dwords)~equal;
    case INTEL_COND_GT: return (dwords)greater;
    case INTEL_COND_GE: return (dwords)(greater | equal);
    case INTEL_COND_LT: return (dwords)less;
    default: return (dwords)(less | equal);
    }
}

static inline dwords compare_integers(const struct sim_intel_step *step, dwords left, dwords right)
{
    uint32_t flip = step->compares_unsigned ? BIT(31) : 0;
    integers a = (integers)(left ^ flip), b = (integers)(right ^ flip);
    return decide(step->inst.condition, a<b, a == b, a> b);
}

static inline dwords compare_floats(const struct sim_intel_step *step, floats a, floats b)
{
    return decide(step->inst.condition, a<b, a == b, a> b);
}

static inline dwords flush(dwords bits, uint32_t control)
{
    if (control & INTEL_CONTROL_KEEP_FLOAT_DENORMALS)
        return bits;
    return bits & ((dwords)((bits & FLOAT_EXPONENT) != 0) | FLOAT_SIGN);
}

static inline floats modify_float(const struct intel_operand *source, dwords bits, uint32_t control)
{
    return (floats)((flush(bits, control) & (source->absolute ? ~FLOAT_SIGN : UINT32_MAX)) ^
                    (source->negate ? FLOAT_SIGN : 0));
}

static inline dwords modify_integer(const struct intel_inst *inst, unsigned index, dwords bits)
{
    return !inst->src[index].negate ? bits : intel_is_logic(inst) ? ~bits : -bits;
}

struct outcome {
    dwords value, holds;
};

static inline struct outcome run_floats(const struct sim_intel_step *step, const dwords *bits, dwords chosen,
                                        uint32_t control)
{
    const struct intel_operand *sources = step->inst.src;
    const floats in[] = {modify_float(&sources[0], bits[0], control), modify_float(&sources[1], bits[1], control),
                         modify_float(&sources[2], bits[2], control)};
    floats out;
    switch (step->inst.opcode) {
    case INTEL_OP_MOV: out = in[0]; break;
    case INTEL_OP_ADD: out = in[0] + in[1]; break;
    case INTEL_OP_MUL: out = in[0] * in[1]; break;
    case INTEL_OP_MAD: out = _mm256_fmadd_ps(in[1], in[2], in[0]); break;
    case INTEL_OP_CMP: return (struct outcome){compare_floats(step, in[0], in[1]), compare_floats(step, in[0], in[1])};
    default:
        if (step->inst.condition)
            chosen = compare_floats(step, in[0], in[1]) | (dwords)_mm256_cmp_ps(in[1], in[1], _CMP_UNORD_Q);
        out = (floats)choose(chosen, (dwords)in[0], (dwords)in[1]);
    }
    return (struct outcome){flush((dwords)out, control),
                            step->inst.condition ? compare_floats(step, out, (floats){0}) : chosen};
}

static inline struct outcome run_integers(const struct sim_intel_step *step, const dwords *bits, dwords chosen)
{
    const dwords in[] = {modify_integer(&step->inst, 0, bits[0]), modify_integer(&step->inst, 1, bits[1]),
                         modify_integer(&step->inst, 2, bits[2])};
    dwords out;
    switch (step->inst.opcode) {
    case INTEL_OP_MOV: out = in[0]; break;
    case INTEL_OP_ADD: out = in[0] + in[1]; break;
    case INTEL_OP_ADD3: out = in[0] + in[1] + in[2]; break;
    case INTEL_OP_MUL: out = in[0] * in[1]; break;
    case INTEL_OP_MAD: out = in[0] + in[1] * in[2]; break;
    case INTEL_OP_NOT: out = ~in[0]; break;
    case INTEL_OP_AND: out = in[0] & in[1]; break;
    case INTEL_OP_OR: out = in[0] | in[1]; break;
    case INTEL_OP_XOR: out = in[0] ^ in[1]; break;
    case INTEL_OP_SHL: out = in[0] << (in[1] & 31); break;
    case INTEL_OP_SHR: out = in[0] >> (in[1] & 31); break;
    case INTEL_OP_ASR: out = (dwords)((integers)in[0] >> (integers)(in[1] & 31)); break;
    case INTEL_OP_CMP: out = compare_integers(step, in[0], in[1]); return (struct outcome){out, out};
    default: out = choose(step->inst.condition ? compare_integers(step, in[0], in[1]) : chosen, in[0], in[1]);
    }
    return (struct outcome){out, step->inst.condition ? compare_integers(step, out, (dwords){0}) : chosen};
}

uint32_t sim_intel_run_plain_alu(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask,
                                 uint32_t chosen)
{
    uint32_t control = *sim_intel_control(thread), outcomes = 0;
    unsigned groups = DIV_ROUND_UP(step->inst.size, LANES);
    dwords results[MAX_GROUPS], *out = (dwords *)&thread->registers[step->dst.base];
    sim_intel_issue(&thread->scoreboard, step, step->reads, step->writes);
    for (unsigned group = 0; group < groups; group++) {
        dwords takes_first = spread_mask(chosen >> group * LANES);
        const dwords in[] = {load_source(thread, step, 0, group * LANES), load_source(thread, step, 1, group * LANES),
                             load_source(thread, step, 2, group * LANES)};
        struct outcome outcome =
            step->computes_floats ? run_floats(step, in, takes_first, control) : run_integers(step, in, takes_first);
        results[group] = outcome.value;
        outcomes |= (uint32_t)_mm256_movemask_ps((floats)outcome.holds) << group * LANES;
    }
    if (step->dst.place == SIM_INTEL_NOWHERE)
        return outcomes;
    if (mask == 1)
        out[0][0] = results[0][0];
    for (unsigned group = 0; group < groups && mask != 1; group++)
        out[group] = choose(spread_mask(mask >> group * LANES), results[group], out[group]);
    return outcomes;
}
