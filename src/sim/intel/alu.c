/* The arithmetic of the execution units. An instruction reads its sources into arrays of floats or of wide integers,
 * computes all channels, and converts to the destination's type as it stores. */
#include <fenv.h>
#include <math.h>

#include "sim/intel/thread.h"
#include "util/half.h"

enum { ADDRESS_WORDS = 16 };
#define FLOAT_EXPONENT 0x7f800000u
#define FLOAT_SIGN 0x80000000u

/* Whole groups of eight, which the compiler turns into vector code. The arrays have room for the excess. */
#define FOR_CHANNELS(work) for (unsigned i = 0, end = ((work)->inst->size + 7u) & ~7u; i < end; i++)

#define EACH(result, expression)    \
    FOR_CHANNELS(work)              \
    {                               \
        (result)[i] = (expression); \
    }                               \
    break

struct work {
    struct sim_intel_thread *thread;
    const struct sim_intel_step *step;
    const struct intel_inst *inst;
    uint32_t mask, chosen, control;
    uint32_t outcomes; /* of the condition */
    uint32_t bits[3][SIM_INTEL_CHANNELS], result[SIM_INTEL_CHANNELS];
};

static uint32_t load_element(const uint8_t *at, unsigned size)
{
    return size == 4 ? *(const uint32_t *)at : size == 2 ? *(const uint16_t *)at : *at;
}

/* Four floats of a sign, three bits of exponent and four of mantissa, or eight nibbles. */
static uint32_t vector_element(const struct intel_operand *source, unsigned channel)
{
    if (source->type != INTEL_VF) {
        uint32_t nibble = source->immediate >> channel % 8 * 4 & 15;
        return source->type == INTEL_V ? (uint32_t)sign_extend(nibble, 4) : nibble;
    }
    uint32_t byte = source->immediate >> channel % 4 * 8 & 0xff, magnitude = byte & 0x7f;
    return (byte & 0x80) << 24 | (magnitude ? (magnitude << 19) + float_to_bits(0.125f) : 0);
}

/* Returns the registers that it read. */
static struct sim_intel_registers load_indirect(struct work *work, const struct intel_operand *source, uint32_t *out)
{
    const uint16_t *addresses = (const uint16_t *)&work->thread->registers[SIM_INTEL_ADDRESS_BYTE];
    struct sim_intel_registers reads = {0};
    struct intel_operand region = *source;
    bool per_row = source->vstride == INTEL_STRIDE_PER_ADDRESS;
    unsigned size = intel_type_size(source->type);
    region.byte = 0;
    region.vstride = per_row ? 0 : source->vstride;
    memset(out, 0, sizeof work->bits[0]);
    for_each_bit (i, work->mask) {
        unsigned word = source->byte + (per_row ? i / source->width : 0);
        if (word >= ADDRESS_WORDS)
            sim_fail("a0 has only %d addresses", ADDRESS_WORDS);
        unsigned byte = (uint16_t)(addresses[word] + source->displacement) + intel_source_byte(&region, i);
        if (byte % size)
            sim_fail("the indirect address %u is misaligned", byte);
        reads = sim_intel_union(reads, sim_intel_register_range(byte, size));
        out[i] = load_element(&work->thread->registers[byte], size);
    }
    return reads;
}

static void load_sources(struct work *work)
{
    const struct sim_intel_step *step = work->step;
    struct sim_intel_registers reads = step->reads;
    for (unsigned index = 0; index < step->sources; index++) {
        const struct intel_operand *source = &work->inst->src[index];
        const struct sim_intel_operand *operand = &step->src[index];
        const uint8_t *base = &work->thread->registers[operand->base];
        unsigned size = intel_type_size(source->type);
        uint32_t *out = work->bits[index];
        uint32_t single = operand->place == SIM_INTEL_SCALAR ? load_element(base, size) : source->immediate;
        switch (operand->place) {
        case SIM_INTEL_PACKED: memcpy(out, base, 2 * (size_t)INTEL_GRF_BYTES); break;
        case SIM_INTEL_VECTOR: EACH(out, vector_element(source, i));
        case SIM_INTEL_REGION: EACH(out, load_element(base + operand->offsets[i], size));
        case SIM_INTEL_ACCUMULATOR: EACH(out, work->thread->accumulator[i]);
        case SIM_INTEL_INDIRECT: reads = sim_intel_union(reads, load_indirect(work, source, out)); break;
        default: EACH(out, single);
        }
    }
    sim_intel_issue(&work->thread->scoreboard, step, reads, step->writes);
}

static void store_result(const struct work *work)
{
    const struct sim_intel_operand *dst = &work->step->dst;
    uint8_t *base = &work->thread->registers[dst->base];
    unsigned size = intel_type_size(work->inst->dst.type);
    if (dst->place == SIM_INTEL_PACKED && work->mask == UINT16_MAX) {
        memcpy(base, work->result, 2 * (size_t)INTEL_GRF_BYTES);
    } else if (dst->place == SIM_INTEL_PACKED || dst->place == SIM_INTEL_REGION) {
        for_each_bit (i, work->mask) {
            if (size == 4)
                *(uint32_t *)(base + dst->offsets[i]) = work->result[i];
            else
                memcpy(base + dst->offsets[i], &work->result[i], size);
        }
    }
}

static bool holds(enum intel_condition condition, double left, double right)
{
    switch (condition) {
    case INTEL_COND_EQ: return left == right;
    case INTEL_COND_NE: return left != right;
    case INTEL_COND_GT: return left > right;
    case INTEL_COND_GE: return left >= right;
    case INTEL_COND_LT: return left < right;
    case INTEL_COND_LE: return left <= right;
    case INTEL_COND_UNORDERED: return isunordered(left, right);
    default: sim_fail("the condition is not modelled");
    }
}

static int64_t widen(uint32_t bits, enum intel_type type)
{
    unsigned width = 8 * intel_type_size(type);
    return type & INTEL_TYPE_SIGNED ? sign_extend(bits, width) : (int64_t)(bits & bit_mask(width));
}

static int64_t clamp_to_type(double value, enum intel_type type)
{
    unsigned width = 8 * intel_type_size(type) - !!(type & INTEL_TYPE_SIGNED);
    double limit = (double)BIT64(width);
    return isnan(value) ? 0 : (int64_t)CLAMP(value, type & INTEL_TYPE_SIGNED ? -limit : 0, limit - 1);
}

static uint32_t flush_float(uint32_t bits, uint32_t control)
{
    return bits & FLOAT_EXPONENT || control & INTEL_CONTROL_KEEP_FLOAT_DENORMALS ? bits : bits & FLOAT_SIGN;
}

static uint16_t narrow_to_half(float value, uint32_t control)
{
    uint16_t nearest = float_to_half(value);
    enum intel_rounding rounding = (control & INTEL_CONTROL_ROUNDING) >> INTEL_CONTROL_ROUNDING_SHIFT;
    if (rounding == INTEL_ROUND_EVEN)
        return nearest;
    bool outwards = rounding == (signbit(value) ? INTEL_ROUND_DOWN : INTEL_ROUND_UP);
    float magnitude = fabsf(half_to_float(nearest));
    return nearest + (outwards && magnitude < fabsf(value)) - (!outwards && magnitude > fabsf(value));
}

static inline void convert_floats(struct work *work, float *values)
{
    const struct intel_inst *inst = work->inst;
    if (inst->saturate && inst->dst.type & INTEL_TYPE_FLOAT)
        FOR_CHANNELS(work)
    values[i] = values[i] > 0 ? MIN(values[i], 1) : 0;
    switch (inst->dst.type) {
    case INTEL_F: EACH(work->result, flush_float(float_to_bits(values[i]), work->control));
    case INTEL_HF: EACH(work->result, narrow_to_half(values[i], work->control));
    default: EACH(work->result, clamp_to_type(values[i], inst->dst.type));
    }
    if (inst->condition)
        for_each_bit (i, work->mask)
            work->outcomes |= (uint32_t)holds(inst->condition, values[i], 0) << i;
}

static inline void read_floats(const struct work *work, unsigned index, float *out)
{
    const struct intel_operand *source = &work->inst->src[index];
    const uint32_t *bits = work->bits[index];
    uint32_t keep = source->absolute ? ~FLOAT_SIGN : UINT32_MAX, flip = source->negate ? FLOAT_SIGN : 0;
    switch (source->type) {
    case INTEL_HF: EACH(out, bits_to_float((float_to_bits(half_to_float(bits[i])) & keep) ^ flip));
    default: EACH(out, bits_to_float((flush_float(bits[i], work->control) & keep) ^ flip));
    }
}

static inline void run_math(const struct work *work, const float *a, float *out)
{
    switch (work->inst->function) {
    case INTEL_MATH_INV: EACH(out, 1 / a[i]);
    case INTEL_MATH_LOG: EACH(out, log2f(a[i]));
    case INTEL_MATH_EXP: EACH(out, exp2f(a[i]));
    case INTEL_MATH_SQRT: EACH(out, sqrtf(a[i]));
    case INTEL_MATH_RSQ: EACH(out, 1 / sqrtf(a[i]));
    case INTEL_MATH_SIN: EACH(out, sinf(a[i]));
    case INTEL_MATH_COS: EACH(out, cosf(a[i]));
    default: sim_fail("DG2 has no such math function");
    }
}

/* A minimum or maximum prefers a number to a NaN. */
static bool selects_first(const struct work *work, unsigned channel, double first, double second)
{
    if (!work->inst->condition)
        return work->chosen >> channel & 1;
    return holds(work->inst->condition, first, second) || isnan(second);
}

static void set_comparison(struct work *work, unsigned channel, double left, double right)
{
    bool outcome = holds(work->inst->condition, left, right);
    work->result[channel] = outcome ? UINT32_MAX : 0;
    work->outcomes |= (uint32_t)outcome << channel;
}

static void run_floats(struct work *work)
{
    float a[SIM_INTEL_CHANNELS], b[SIM_INTEL_CHANNELS], c[SIM_INTEL_CHANNELS], out[SIM_INTEL_CHANNELS];
    read_floats(work, 0, a);
    if (work->step->sources > 1)
        read_floats(work, 1, b);
    if (work->step->sources > 2)
        read_floats(work, 2, c);
    switch (work->inst->opcode) {
    case INTEL_OP_MOV: EACH(out, a[i]);
    case INTEL_OP_ADD: EACH(out, a[i] + b[i]);
    case INTEL_OP_MUL: EACH(out, a[i] * b[i]);
    case INTEL_OP_MAD: EACH(out, fmaf(b[i], c[i], a[i]));
    case INTEL_OP_FRC: EACH(out, a[i] - floorf(a[i]));
    case INTEL_OP_RNDU: EACH(out, ceilf(a[i]));
    case INTEL_OP_RNDD: EACH(out, floorf(a[i]));
    case INTEL_OP_RNDE: EACH(out, roundevenf(a[i]));
    case INTEL_OP_RNDZ: EACH(out, truncf(a[i]));
    case INTEL_OP_SEL: EACH(out, selects_first(work, i, a[i], b[i]) ? a[i] : b[i]);
    case INTEL_OP_CSEL: EACH(out, holds(work->inst->condition, c[i], 0) ? a[i] : b[i]);
    case INTEL_OP_MATH: run_math(work, a, out); break;
    case INTEL_OP_CMP:
        for_each_bit (i, work->mask)
            set_comparison(work, i, a[i], b[i]);
        return;
    default: sim_fail("the instruction does not take floats");
    }
    convert_floats(work, out);
}

static void read_integers(const struct work *work, unsigned index, int64_t *out)
{
    const struct intel_operand *source = &work->inst->src[index];
    const uint32_t *bits = work->bits[index];
    enum intel_type type = work->step->src[index].place == SIM_INTEL_VECTOR ? INTEL_D : source->type;
    switch (type) {
    case INTEL_D: EACH(out, (int32_t)bits[i]);
    case INTEL_F:
    case INTEL_UD: EACH(out, bits[i]);
    default: EACH(out, widen(bits[i], type));
    }
    if (source->absolute)
        FOR_CHANNELS(work)
    out[i] = out[i] < 0 ? -out[i] : out[i];
    if (source->negate)
        FOR_CHANNELS(work)
    out[i] = -out[i] - intel_is_logic(work->inst);
}

static uint32_t leading_zeros(uint32_t value)
{
    return value ? __builtin_clz(value) : 32;
}

/* Counts from the top, to the first bit that differs from the sign of a signed number. */
static uint32_t first_bit_high(int64_t value)
{
    uint32_t bits = value < 0 ? ~value : value;
    return bits ? leading_zeros(bits) : UINT32_MAX;
}

static uint32_t reverse_bits(uint32_t value)
{
    uint32_t reversed = 0;
    for_each_bit (bit, value)
        reversed |= BIT(31 - bit);
    return reversed;
}

static int64_t extract_field(unsigned width, unsigned offset, int64_t value, bool is_signed)
{
    if (!width)
        return 0;
    uint64_t shifted = (is_signed ? (int64_t)(int32_t)value : (int64_t)(uint32_t)value) >> offset;
    return is_signed ? sign_extend(shifted, width) : (int64_t)(shifted & bit_mask(width));
}

static int64_t insert_field(uint32_t mask, uint32_t field, uint32_t base)
{
    return mask ? (field << lowest_bit(mask) & mask) | (base & ~mask) : base;
}

static int64_t rotate_left(int64_t value, int64_t count, enum intel_type type)
{
    unsigned width = 8 * intel_type_size(type);
    uint64_t bits = value & bit_mask(width);
    return (int64_t)((bits << width | bits) >> (width - (count & (width - 1))) & bit_mask(width));
}

static int64_t dot_of_bytes(const struct intel_inst *inst, uint32_t left, uint32_t right)
{
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += widen(left >> shift, inst->src[1].type & INTEL_TYPE_SIGNED) *
               widen(right >> shift, inst->src[2].type & INTEL_TYPE_SIGNED);
    return sum;
}

/* These leave their second result in the accumulator. MACH finishes a product that MUL began there with the low word.
 */
static int64_t use_accumulator(const struct work *work, unsigned channel, int64_t a, int64_t b)
{
    int64_t *accumulator = &work->thread->accumulator[channel];
    bool keeps = work->inst->write_accumulator && work->mask >> channel & 1;
    if (work->inst->opcode == INTEL_OP_MACH) {
        uint64_t product = *accumulator + ((uint64_t)(a * (b >> 16)) << 16);
        *accumulator = keeps ? (uint32_t)product : *accumulator;
        return (int64_t)(product >> 32);
    }
    int64_t sum = work->inst->opcode == INTEL_OP_ADDC ? a + b : a - b;
    *accumulator = keeps ? sum >> 32 & 1 : *accumulator;
    return sum;
}

static void convert_integers(struct work *work, int64_t *values)
{
    const struct intel_inst *inst = work->inst;
    if (inst->dst.type & INTEL_TYPE_FLOAT && !(inst->src[0].type & INTEL_TYPE_FLOAT)) {
        float floats[SIM_INTEL_CHANNELS];
        FOR_CHANNELS(work)
        floats[i] = (float)values[i];
        convert_floats(work, floats);
        return;
    }
    if (inst->saturate)
        FOR_CHANNELS(work)
    values[i] = clamp_to_type((double)values[i], inst->dst.type);
    FOR_CHANNELS(work)
    work->result[i] = values[i];
    if (work->step->dst.place == SIM_INTEL_ACCUMULATOR)
        for_each_bit (i, work->mask)
            work->thread->accumulator[i] = values[i];
    if (inst->condition)
        for_each_bit (i, work->mask)
            work->outcomes |= (uint32_t)holds(inst->condition, (double)widen(values[i], inst->dst.type), 0) << i;
}

static void run_bit_operation(const struct work *work, const int64_t *a, const int64_t *b, const int64_t *c,
                              int64_t *out)
{
    enum intel_type type = work->inst->src[0].type;
    switch (work->inst->opcode) {
    case INTEL_OP_ROL: EACH(out, rotate_left(a[i], b[i], type));
    case INTEL_OP_ROR: EACH(out, rotate_left(a[i], -b[i], type));
    case INTEL_OP_LZD: EACH(out, leading_zeros(a[i]));
    case INTEL_OP_FBH: EACH(out, first_bit_high(a[i]));
    case INTEL_OP_FBL: EACH(out, __builtin_ffs(a[i]) - 1);
    case INTEL_OP_CBIT: EACH(out, bit_count((uint32_t)a[i]));
    case INTEL_OP_BFREV: EACH(out, reverse_bits(a[i]));
    case INTEL_OP_BFE: EACH(out, extract_field(a[i] & 31, b[i] & 31, c[i], work->inst->dst.type == INTEL_D));
    case INTEL_OP_BFI1: EACH(out, bit_mask(a[i] & 31) << (b[i] & 31));
    case INTEL_OP_BFI2: EACH(out, insert_field(a[i], b[i], c[i]));
    default: sim_fail("the instruction does not take integers");
    }
}

static void run_integers(struct work *work)
{
    int64_t sources[3][SIM_INTEL_CHANNELS], out[SIM_INTEL_CHANNELS];
    const int64_t *a = sources[0], *b = sources[1], *c = sources[2];
    for (unsigned index = 0; index < work->step->sources; index++)
        read_integers(work, index, sources[index]);
    switch (work->inst->opcode) {
    case INTEL_OP_MOV: EACH(out, a[i]);
    case INTEL_OP_ADD: EACH(out, a[i] + b[i]);
    case INTEL_OP_ADD3: EACH(out, a[i] + b[i] + c[i]);
    case INTEL_OP_MUL: EACH(out, a[i] * b[i]);
    case INTEL_OP_MAD: EACH(out, a[i] + (uint64_t)b[i] * c[i]);
    case INTEL_OP_AVG: EACH(out, (a[i] + b[i] + 1) >> 1);
    case INTEL_OP_NOT: EACH(out, ~a[i]);
    case INTEL_OP_AND: EACH(out, a[i] & b[i]);
    case INTEL_OP_OR: EACH(out, a[i] | b[i]);
    case INTEL_OP_XOR: EACH(out, a[i] ^ b[i]);
    case INTEL_OP_SHL: EACH(out, (uint64_t)a[i] << (b[i] & 31));
    case INTEL_OP_SHR: EACH(out, (uint32_t)a[i] >> (b[i] & 31));
    case INTEL_OP_ASR: EACH(out, (int32_t)a[i] >> (b[i] & 31));
    case INTEL_OP_SEL: EACH(out, selects_first(work, i, (double)a[i], (double)b[i]) ? a[i] : b[i]);
    case INTEL_OP_CSEL: EACH(out, holds(work->inst->condition, (double)c[i], 0) ? a[i] : b[i]);
    case INTEL_OP_DP4A: EACH(out, a[i] + dot_of_bytes(work->inst, b[i], c[i]));
    case INTEL_OP_MACH:
    case INTEL_OP_ADDC:
    case INTEL_OP_SUBB: EACH(out, use_accumulator(work, i, a[i], b[i]));
    case INTEL_OP_CMP:
        for_each_bit (i, work->mask)
            set_comparison(work, i, (double)a[i], (double)b[i]);
        return;
    default: run_bit_operation(work, a, b, c, out);
    }
    convert_integers(work, out);
}

static __attribute__((noinline)) uint32_t run_any(struct sim_intel_thread *thread, const struct sim_intel_step *step,
                                                  uint32_t mask, uint32_t chosen)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const struct intel_inst *inst = &step->inst;
    struct work work; /* its arrays are too large to clear each time */
    work.thread = thread;
    work.step = step;
    work.inst = inst;
    work.mask = mask;
    work.chosen = chosen;
    work.control = *sim_intel_control(thread);
    work.outcomes = 0;
    load_sources(&work);

    unsigned rounding = (work.control & INTEL_CONTROL_ROUNDING) >> INTEL_CONTROL_ROUNDING_SHIFT;
    if (rounding)
        fesetround(roundings[rounding]);
    if (step->computes_floats)
        run_floats(&work);
    else
        run_integers(&work);
    if (rounding)
        fesetround(FE_TONEAREST);

    store_result(&work);
    return work.outcomes;
}

void sim_intel_run_alu(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask,
                       uint32_t chosen)
{
    const struct intel_inst *inst = &step->inst;
    bool is_plain = step->is_plain && !(*sim_intel_control(thread) & INTEL_CONTROL_ROUNDING);
    uint32_t outcomes = (is_plain ? sim_intel_run_plain_alu : run_any)(thread, step, mask, chosen);
    if (inst->condition && inst->opcode != INTEL_OP_SEL && inst->opcode != INTEL_OP_CSEL) {
        unsigned shift = inst->flag * 16 + inst->first_channel;
        if (shift + inst->size > 64)
            sim_fail("the channels reach beyond the last flag");
        uint64_t *flags = sim_intel_flags(thread);
        *flags = (*flags & ~((uint64_t)mask << shift)) | (uint64_t)(outcomes & mask) << shift;
    }
}
