/* The scalar unit: arithmetic and control flow. */
#include "sim/amd/bits.h"
#include "sim/amd/wave.h"

uint64_t sim_amd_scalar_source(const struct sim_amd_wave *wave, const struct sim_amd_step *step, unsigned index)
{
    const unsigned operand = step->instruction.sources[index], size = step->source_sizes[index];
    if (operand < SIM_AMD_SCALARS)
        return size == 2 && operand != AMD_NULL ? sim_amd_address(&wave->s[operand]) : wave->s[operand];

    const enum amd_type type = step->info->sources[index];
    switch (operand) {
    case AMD_LITERAL: return (uint64_t)step->instruction.literal << (type == AMD_TYPE_F64 ? 32 : 0);
    case AMD_VCCZ: return !sim_amd_read_mask(wave, AMD_VCC);
    case AMD_EXECZ: return !sim_amd_exec(wave);
    case AMD_SCC: return wave->scc;
    default: break;
    }
    /* An integer constant is sign-extended to 32 bits even for a 16-bit operand. */
    bool is_half = type == AMD_TYPE_B16 || type == AMD_TYPE_F16 || type == AMD_TYPE_PB16 || type == AMD_TYPE_PF16 ||
                   (type == AMD_TYPE_MIXED && step->instruction.op_sel_hi >> index & 1);
    uint64_t value;
    if (!amd_inline_constant(operand, is_half && operand >= AMD_HALF ? 16 : 32 * size, &value))
        sim_fail("operand %u is not modelled", operand);
    return value;
}

void sim_amd_write_scalar(struct sim_amd_wave *wave, unsigned operand, unsigned size, uint64_t value)
{
    if (operand != AMD_NULL)
        memcpy(&wave->s[operand], &value, size == 2 ? sizeof(uint64_t) : sizeof(uint32_t));
}

struct operands {
    uint64_t a, b;
    uint64_t old;  /* the result's register before */
    unsigned bits; /* of the first source */
};

/* In the order of the comparisons' opcodes. */
enum comparison { EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, COMPARISONS };

/* The signed comparisons come first, then the unsigned ones. */
static bool compare(unsigned which, uint32_t a, uint32_t b)
{
    int64_t left = which < COMPARISONS ? (int64_t)(int32_t)a : a, right = which < COMPARISONS ? (int64_t)(int32_t)b : b;
    switch (which % COMPARISONS) {
    case EQUAL: return left == right;
    case NOT_EQUAL: return left != right;
    case GREATER: return left > right;
    case GREATER_EQUAL: return left >= right;
    case LESS: return left < right;
    default: return left <= right;
    }
}

static uint64_t whole_quads(uint64_t mask)
{
    mask |= mask >> 1;
    return ((mask | mask >> 2) & 0x1111111111111111) * 0xf;
}

#define BOTH_SIZES(name)   \
    case AMD_S_##name##32: \
    case AMD_S_##name##64

/* The operations whose SCC, if they write it, says that the result is not zero. */
static uint64_t evaluate_plain(const struct sim_amd_wave *wave, const struct sim_amd_step *step, struct operands in)
{
    const uint64_t a = in.a, b = in.b;
    const int64_t signed_a = sign_extend(a, in.bits);
    const unsigned shift = b & (in.bits - 1), width = b >> 16 & 0x7f, top = 32 * step->result_sizes[0] - 1;
    const int16_t immediate = step->instruction.immediate;
    /* clang-format off */
    switch (step->instruction.opcode) {
    BOTH_SIZES(MOV_B): return a;
    BOTH_SIZES(CMOV_B): return wave->scc ? a : in.old;
    BOTH_SIZES(CSELECT_B): return wave->scc ? a : b;
    BOTH_SIZES(NOT_B): return ~a;
    BOTH_SIZES(AND_B): return a & b;
    BOTH_SIZES(OR_B): return a | b;
    BOTH_SIZES(XOR_B): return a ^ b;
    BOTH_SIZES(ANDN2_B): return a & ~b;
    BOTH_SIZES(ORN2_B): return a | ~b;
    BOTH_SIZES(NAND_B): return ~(a & b);
    BOTH_SIZES(NOR_B): return ~(a | b);
    BOTH_SIZES(XNOR_B): return ~(a ^ b);
    BOTH_SIZES(LSHL_B): return a << shift;
    BOTH_SIZES(LSHR_B): return a >> shift;
    BOTH_SIZES(ASHR_I): return signed_a >> shift;
    BOTH_SIZES(BFE_U): return a >> shift & bit_mask(width);
    BOTH_SIZES(BFE_I): return sim_amd_signed_field(signed_a, shift, width);
    BOTH_SIZES(BFM_B): return bit_mask(a & top) << (b & top);
    BOTH_SIZES(BITSET0_B): return in.old & ~BIT64(a & top);
    BOTH_SIZES(BITSET1_B): return in.old | BIT64(a & top);
    BOTH_SIZES(WQM_B): return whole_quads(a);
    BOTH_SIZES(BREV_B): return sim_amd_reverse_bits(a, in.bits);
    BOTH_SIZES(BCNT1_I32_B): return bit_count(a);
    BOTH_SIZES(FF0_I32_B): return sim_amd_first_one(~a & bit_mask(in.bits));
    BOTH_SIZES(FF1_I32_B): return sim_amd_first_one(a);
    BOTH_SIZES(FLBIT_I32_B): return sim_amd_leading_zeros(a, in.bits);
    BOTH_SIZES(BITCMP0_B): return ~a >> shift & 1;
    BOTH_SIZES(BITCMP1_B): return a >> shift & 1;
    case AMD_S_FLBIT_I32: case AMD_S_FLBIT_I32_I64: return sim_amd_leading_sign_bits(signed_a, in.bits);
    case AMD_S_SEXT_I32_I8: return sign_extend(a, 8);
    case AMD_S_SEXT_I32_I16: return sign_extend(a, 16);
    case AMD_S_ABS_I32: return signed_a < 0 ? -a : a;
    case AMD_S_ABSDIFF_I32: return (int32_t)(a - b) < 0 ? b - a : a - b;
    case AMD_S_MUL_I32: return a * b;
    case AMD_S_MUL_HI_U32: return a * b >> 32;
    case AMD_S_MUL_HI_I32: return signed_a * (int32_t)b >> 32;
    case AMD_S_PACK_LL_B32_B16: return (a & 0xffff) | b << 16;
    case AMD_S_PACK_LH_B32_B16: return (a & 0xffff) | (b & 0xffff0000);
    case AMD_S_PACK_HH_B32_B16: return a >> 16 | (b & 0xffff0000);
    case AMD_S_MOVK_I32: return immediate;
    case AMD_S_CMOVK_I32: return wave->scc ? (uint64_t)immediate : in.old;
    case AMD_S_MULK_I32: return in.old * immediate;
    case AMD_S_GETPC_B64: return step->address + sizeof(uint32_t);
    case AMD_S_CMP_EQ_U64: return a == b;
    case AMD_S_CMP_LG_U64: return a != b;
    case AMD_S_CMP_EQ_I32 ... AMD_S_CMP_LE_U32: return compare(step->instruction.opcode - AMD_S_CMP_EQ_I32, a, b);
    case AMD_S_CMPK_EQ_I32 ... AMD_S_CMPK_LE_I32: return compare(step->instruction.opcode - AMD_S_CMPK_EQ_I32, a, immediate);
    case AMD_S_CMPK_EQ_U32 ... AMD_S_CMPK_LE_U32:
        return compare(step->instruction.opcode - AMD_S_CMPK_EQ_I32, a, (uint16_t)immediate);
    default: sim_fail("the instruction is not modelled");
    }
    /* clang-format on */
}

static uint32_t with_carry(struct sim_amd_wave *wave, uint64_t sum)
{
    wave->scc = sum >> 32 != 0;
    return sum;
}

static uint32_t with_overflow(struct sim_amd_wave *wave, int64_t sum)
{
    wave->scc = sum != (int32_t)sum;
    return sum;
}

static uint32_t choose(struct sim_amd_wave *wave, bool first, struct operands in)
{
    wave->scc = first;
    return first ? in.a : in.b;
}

static uint64_t replace_exec(struct sim_amd_wave *wave, struct operands in, uint64_t exec)
{
    uint64_t old = sim_amd_address(&wave->s[AMD_EXEC]);
    sim_amd_write_scalar(wave, AMD_EXEC, in.bits / 32, exec);
    wave->scc = (exec & bit_mask(in.bits)) != 0;
    return old;
}

static uint64_t evaluate(struct sim_amd_wave *wave, const struct sim_amd_step *step, struct operands in)
{
    const enum amd_opcode opcode = step->instruction.opcode;
    const uint64_t a = in.a, b = in.b, exec = sim_amd_address(&wave->s[AMD_EXEC]);
    const int64_t signed_a = (int32_t)a, signed_b = (int32_t)b;
    /* clang-format off */
    switch (opcode) {
    case AMD_S_ADD_U32: return with_carry(wave, a + b);
    case AMD_S_SUB_U32: return with_carry(wave, a - b);
    case AMD_S_ADDC_U32: return with_carry(wave, a + b + wave->scc);
    case AMD_S_SUBB_U32: return with_carry(wave, a - b - wave->scc);
    case AMD_S_LSHL1_ADD_U32 ... AMD_S_LSHL4_ADD_U32: return with_carry(wave, (a << (opcode - AMD_S_LSHL1_ADD_U32 + 1)) + b);
    case AMD_S_ADD_I32: return with_overflow(wave, signed_a + signed_b);
    case AMD_S_SUB_I32: return with_overflow(wave, signed_a - signed_b);
    case AMD_S_ADDK_I32: return with_overflow(wave, (int64_t)(int32_t)in.old + (int16_t)step->instruction.immediate);
    case AMD_S_MIN_I32: return choose(wave, signed_a < signed_b, in);
    case AMD_S_MAX_I32: return choose(wave, signed_a > signed_b, in);
    case AMD_S_MIN_U32: return choose(wave, a < b, in);
    case AMD_S_MAX_U32: return choose(wave, a > b, in);
    BOTH_SIZES(AND_SAVEEXEC_B): return replace_exec(wave, in, a & exec);
    BOTH_SIZES(OR_SAVEEXEC_B): return replace_exec(wave, in, a | exec);
    BOTH_SIZES(XOR_SAVEEXEC_B): return replace_exec(wave, in, a ^ exec);
    BOTH_SIZES(ANDN1_SAVEEXEC_B): return replace_exec(wave, in, ~a & exec);
    BOTH_SIZES(ANDN2_SAVEEXEC_B): return replace_exec(wave, in, a & ~exec);
    BOTH_SIZES(ORN2_SAVEEXEC_B): return replace_exec(wave, in, a | ~exec);
    default: break;
    }
    /* clang-format on */
    uint64_t result = evaluate_plain(wave, step, in);
    if (step->info->flags & AMD_OP_WRITES_SCC)
        wave->scc = (step->result_sizes[0] == 2 ? result : (uint32_t)result) != 0;
    return result;
}

static void set_hardware_register(struct sim_amd_wave *wave, unsigned which, uint32_t value)
{
    if (which != AMD_HWREG_FLAT_SCRATCH_LO && which != AMD_HWREG_FLAT_SCRATCH_HI)
        sim_fail("this hardware register is not modelled");
    wave->flat_scratch[which == AMD_HWREG_FLAT_SCRATCH_HI] = value;
}

void sim_amd_run_scalar(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    struct operands in = {.bits = step->source_sizes[0] == 2 ? 64 : 32};
    if (step->source_sizes[0])
        in.a = sim_amd_scalar_source(wave, step, 0);
    if (step->source_sizes[1])
        in.b = sim_amd_scalar_source(wave, step, 1);
    if (step->info->flags & AMD_OP_TIED)
        memcpy(&in.old, &wave->s[instruction->results[0]], step->result_sizes[0] * sizeof *wave->s);

    switch (instruction->opcode) {
    case AMD_S_WAITCNT_VSCNT: wave->has_stores_in_flight &= in.a + instruction->immediate != 0; return;
    case AMD_S_SETREG_B32: set_hardware_register(wave, instruction->immediate, in.a); return;
    case AMD_S_SETPC_B64: wave->jump = sim_amd_fetch(wave->worker, in.a, wave->size); return;
    default: break;
    }
    uint64_t result = evaluate(wave, step, in);
    if (step->result_sizes[0])
        sim_amd_write_scalar(wave, instruction->results[0], step->result_sizes[0], result);
}

static bool is_taken(const struct sim_amd_wave *wave, enum amd_opcode branch)
{
    switch (branch) {
    case AMD_S_CBRANCH_SCC0: return !wave->scc;
    case AMD_S_CBRANCH_SCC1: return wave->scc;
    case AMD_S_CBRANCH_VCCZ: return !sim_amd_read_mask(wave, AMD_VCC);
    case AMD_S_CBRANCH_VCCNZ: return sim_amd_read_mask(wave, AMD_VCC);
    case AMD_S_CBRANCH_EXECZ: return !sim_amd_exec(wave);
    case AMD_S_CBRANCH_EXECNZ: return sim_amd_exec(wave);
    default: return true;
    }
}

static void send_message(struct sim_amd_wave *wave, uint32_t message)
{
    SIM_CHECK_WORD(message, MESSAGE);
    if (!wave->program->message)
        sim_fail("this stage sends no messages");
    wave->program->message(wave, message);
}

void sim_amd_run_control(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const int32_t immediate = step->instruction.immediate;
    if (step->info->flags & AMD_OP_BRANCH) {
        if (!is_taken(wave, step->instruction.opcode))
            return;
        if (!step->target)
            step->target =
                sim_amd_fetch(wave->worker, step->address + (1 + (int16_t)immediate) * sizeof(uint32_t), wave->size);
        wave->jump = step->target;
        return;
    }
    switch (step->instruction.opcode) {
    case AMD_S_ENDPGM: wave->state = SIM_AMD_ENDED; break;
    case AMD_S_BARRIER: wave->state = SIM_AMD_AT_BARRIER; break;
    case AMD_S_SLEEP: wave->state = SIM_AMD_YIELDED; break;
    case AMD_S_WAITCNT: sim_amd_wait(wave, amd_unpack_wait(immediate)); break;
    case AMD_S_SENDMSG: send_message(wave, immediate); break;
    case AMD_S_DENORM_MODE:
        wave->float_mode = immediate << lowest_bit(AMD_FLOAT_DENORMALS_32);
        sim_amd_apply_float_mode(wave->float_mode & AMD_FLOAT_DENORMALS_32);
        break;
    case AMD_S_ROUND_MODE:
        if (immediate)
            sim_fail("only rounding to nearest even is modelled");
        break;
    case AMD_S_CODE_END: sim_fail("the wave has run past the end of its shader");
    default: break; /* hints about timing */
    }
}
