/* The vector unit: fetches operands through their modifiers, computes, and writes the active lanes. */
#include "sim/amd/vector.h"

#include <math.h>

enum { ROW = 16, QUAD = 4, HALF_SIGN = 0x8000, RESULT_HALF_BIT = 3 };

#define FOR_EACH_LANE(lane) for (unsigned lane = 0; (lane) < SIM_AMD_HALF; (lane)++)

/* One instruction on half a wave. */
struct pass {
    struct sim_amd_wave *wave;
    struct sim_amd_step *step;
    const struct amd_instruction *instruction;
    uint32_t exec, enabled; /* DPP can turn off lanes that are active */
    struct sim_amd_rows rows;
    uint32_t sources[3][2][SIM_AMD_LANES], result[3][SIM_AMD_LANES];
};

static bool is_16_bit(enum amd_type type)
{
    return type == AMD_TYPE_B16 || type == AMD_TYPE_F16;
}

/* The lane that a lane reads, or -1 if that would be outside its row. */
static int dpp_source_lane(const struct amd_instruction *instruction, int lane)
{
    const int control = instruction->immediate, count = control % ROW, place = lane % ROW, row = lane - place;
    if (instruction->form == AMD_FORM_DPP8)
        return (lane & ~7) | (control >> lane % 8 * 3 & 7);
    if (control < AMD_DPP_ROW_SHL)
        return (lane & -QUAD) | (control >> lane % QUAD * 2 & 3);
    if (control == AMD_DPP_ROW_MIRROR || control == AMD_DPP_ROW_HALF_MIRROR)
        return lane ^ (control == AMD_DPP_ROW_MIRROR ? ROW - 1 : ROW / 2 - 1);
    switch (control - count) {
    case AMD_DPP_ROW_SHL: return place + count < ROW ? lane + count : -1;
    case AMD_DPP_ROW_SHR: return place >= count ? lane - count : -1;
    case AMD_DPP_ROW_ROR: return row + (place + ROW - count) % ROW;
    case AMD_DPP_ROW_SHARE: return row + count;
    case AMD_DPP_ROW_XMASK: return lane ^ count;
    default: sim_fail("this DPP control does not exist");
    }
}

static void apply_dpp(struct pass *pass, const uint32_t *source, uint32_t *out)
{
    const struct amd_instruction *instruction = pass->instruction;
    const bool has_masks = instruction->form == AMD_FORM_DPP;
    FOR_EACH_LANE(lane)
    {
        int from = dpp_source_lane(instruction, lane);
        bool valid = from >= 0 && (instruction->dpp.fetch_inactive || pass->exec >> from & 1);
        bool selected = instruction->dpp.row_mask >> (pass->rows.first_lane + lane) / ROW & 1 &&
                        instruction->dpp.bank_mask >> lane % ROW / QUAD & 1;
        out[lane] = valid ? source[from] : 0;
        if (has_masks && (!selected || (!valid && !instruction->dpp.bound_ctrl)))
            pass->enabled &= ~BIT(lane);
    }
}

/* Which bits of a register an operand is. */
struct part {
    unsigned shift, bits;
};

static struct part sdwa_part(enum amd_sdwa_select select)
{
    if (select < AMD_SDWA_WORD_0)
        return (struct part){8 * select, 8};
    return select < AMD_SDWA_DWORD ? (struct part){16 * (select - AMD_SDWA_WORD_0), 16} : (struct part){0, 32};
}

static const uint32_t *fetch_raw(struct pass *pass, unsigned index)
{
    const unsigned operand = pass->instruction->sources[index];
    uint32_t(*out)[SIM_AMD_LANES] = pass->sources[index];
    if (operand >= AMD_V0)
        return sim_amd_vgpr(pass->wave, operand) + pass->rows.first_lane;
    const uint64_t value = sim_amd_scalar_source(pass->wave, pass->step, index);
    if (pass->step->info->sources[index] == AMD_TYPE_MASK) {
        const uint32_t mask = value >> pass->rows.first_lane;
        FOR_EACH_LANE(lane)
        out[0][lane] = mask >> lane & 1;
        return out[0];
    }
    for (unsigned dword = 0; dword < pass->step->source_sizes[index]; dword++)
        FOR_EACH_LANE(lane)
    out[dword][lane] = value >> 32 * dword;
    return out[0];
}

static const uint32_t *apply_sign(struct pass *pass, unsigned index, const uint32_t *source, bool abs, bool neg)
{
    if (!abs && !neg)
        return source;
    const enum amd_type type = pass->step->info->sources[index];
    const uint32_t sign = is_16_bit(type) || type == AMD_TYPE_PF16 || type == AMD_TYPE_PB16 ? HALF_SIGN : BIT(31);
    const uint32_t keep = abs ? ~sign : UINT32_MAX, flip = neg ? sign : 0;
    uint32_t *out = pass->sources[index][0];
    const unsigned top = pass->step->source_sizes[index] == 2 ? SIM_AMD_LANES : 0;
    FOR_EACH_LANE(lane)
    {
        out[lane] = source[lane];
        out[top + lane] = (source[top + lane] & keep) ^ flip;
    }
    return out;
}

static const uint32_t *extract(uint32_t *out, const uint32_t *source, struct part part, bool is_signed)
{
    if (part.bits == 32)
        return source;
    FOR_EACH_LANE(lane)
    {
        uint32_t top = source[lane] << (32 - part.bits - part.shift);
        out[lane] = is_signed ? (uint32_t)((int32_t)top >> (32 - part.bits)) : top >> (32 - part.bits);
    }
    return out;
}

static const uint32_t *fetch(struct pass *pass, unsigned index)
{
    const struct amd_instruction *instruction = pass->instruction;
    const uint32_t *source = fetch_raw(pass, index);
    uint32_t *out = pass->sources[index][0];
    if (index == 0 && (instruction->form == AMD_FORM_DPP || instruction->form == AMD_FORM_DPP8)) {
        apply_dpp(pass, source, out);
        source = out;
    } else if (index < 2 && instruction->form == AMD_FORM_SDWA) {
        source = extract(out, source, sdwa_part(instruction->sdwa.source_select[index]),
                         instruction->sdwa.sign_extend >> index & 1);
    } else if (instruction->op_sel >> index & 1) {
        source = extract(out, source, (struct part){16, 16}, false);
    }
    return apply_sign(pass, index, source, instruction->abs >> index & 1, instruction->neg >> index & 1);
}

static double scale_and_clamp(const struct pass *pass, double value)
{
    value *= (const double[]){1, 2, 4, 0.5}[pass->instruction->omod];
    if (!pass->instruction->clamp)
        return value;
    return isnan(value) ? (pass->wave->program->clamp_nan_to_zero ? 0 : value) : value > 0 ? MIN(value, 1) : 0;
}

static void apply_output_modifiers(struct pass *pass, enum amd_type type)
{
    uint32_t *low = pass->result[0], *high = pass->result[1];
    if (!pass->instruction->omod && !pass->instruction->clamp)
        return;
    FOR_EACH_LANE(lane)
    {
        if (type == AMD_TYPE_F32) {
            low[lane] = float_to_bits(scale_and_clamp(pass, bits_to_float(low[lane])));
        } else if (type == AMD_TYPE_F16) {
            low[lane] = sim_amd_to_half(scale_and_clamp(pass, sim_amd_from_half(low[lane])));
        } else if (type == AMD_TYPE_F64) {
            union {
                uint32_t dwords[2];
                double value;
            } pair = {{low[lane], high[lane]}};
            pair.value = scale_and_clamp(pass, pair.value);
            low[lane] = pair.dwords[0];
            high[lane] = pair.dwords[1];
        }
    }
}

static void compute(struct pass *pass, enum amd_opcode opcode)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const bool has_doubles = info->sources[0] == AMD_TYPE_F64 || info->results[0] == AMD_TYPE_F64;
    if (has_doubles)
        sim_amd_apply_float_mode(pass->wave->float_mode & AMD_FLOAT_DENORMALS_16_64);
    sim_amd_compute_rows(opcode, &pass->step->family, &pass->rows);
    apply_output_modifiers(pass, info->results[0]);
    if (has_doubles)
        sim_amd_apply_float_mode(pass->wave->float_mode & AMD_FLOAT_DENORMALS_32);
}

static uint32_t *result_row(const struct pass *pass)
{
    return sim_amd_vgpr(pass->wave, pass->instruction->results[0]) + pass->rows.first_lane;
}

static void write_row(uint32_t *restrict target, const uint32_t *restrict values, uint32_t enabled)
{
    FOR_EACH_LANE(lane)
    target[lane] = enabled >> lane & 1 ? values[lane] : target[lane];
}

static void write_part(struct pass *pass, struct part part, enum amd_sdwa_unused rest)
{
    uint32_t *target = result_row(pass), *values = pass->result[0];
    const uint32_t mask = bit_mask(part.bits) << part.shift;
    if (part.bits < 32) {
        FOR_EACH_LANE(lane)
        {
            uint32_t extended = sign_extend(values[lane], part.bits);
            uint32_t others = rest == AMD_SDWA_PRESERVE ? target[lane]
                              : rest == AMD_SDWA_PAD    ? 0
                                                        : extended << part.shift;
            values[lane] = (values[lane] << part.shift & mask) | (others & ~mask);
        }
    }
    write_row(target, values, pass->enabled);
}

/* A 16-bit result leaves the register's other half alone. */
static void write_result(struct pass *pass)
{
    const struct amd_instruction *instruction = pass->instruction;
    if (instruction->form == AMD_FORM_SDWA)
        write_part(pass, sdwa_part(instruction->sdwa.result_select), instruction->sdwa.unused);
    else if (is_16_bit(pass->step->info->results[0]))
        write_part(pass, (struct part){16 * (instruction->op_sel >> RESULT_HALF_BIT), 16}, AMD_SDWA_PRESERVE);
    else
        for (unsigned dword = 0; dword < pass->step->result_sizes[0]; dword++)
            write_row(result_row(pass) + dword * SIM_AMD_LANES, pass->result[dword], pass->enabled);
}

/* Returns the lane mask that the instruction gives, if any. */
static uint32_t run_plain(struct pass *pass)
{
    const struct amd_opcode_info *info = pass->step->info;
    for (unsigned i = 0; i < 3 && info->sources[i]; i++)
        pass->rows.sources[i] = fetch(pass, i);
    if (info->flags & AMD_OP_TIED)
        pass->rows.sources[2] = result_row(pass);
    compute(pass, pass->instruction->opcode);

    const bool only_mask = info->results[0] == AMD_TYPE_MASK;
    if (!only_mask)
        write_result(pass);
    uint32_t mask = 0;
    if (only_mask || info->results[1]) {
        const uint32_t *flags = pass->result[only_mask ? 0 : pass->step->result_sizes[0]];
        FOR_EACH_LANE(lane)
        mask |= flags[lane] << lane;
    }
    return mask & pass->enabled;
}

static enum amd_opcode half_of_packed(enum amd_opcode opcode)
{
    switch (opcode) {
    case AMD_V_PK_MAD_I16: return AMD_V_MAD_I16;
    case AMD_V_PK_MAD_U16: return AMD_V_MAD_U16;
    case AMD_V_PK_MUL_LO_U16: return AMD_V_MUL_LO_U16;
    case AMD_V_PK_ADD_I16: return AMD_V_ADD_NC_I16;
    case AMD_V_PK_SUB_I16: return AMD_V_SUB_NC_I16;
    case AMD_V_PK_ADD_U16: return AMD_V_ADD_NC_U16;
    case AMD_V_PK_SUB_U16: return AMD_V_SUB_NC_U16;
    case AMD_V_PK_LSHLREV_B16: return AMD_V_LSHLREV_B16;
    case AMD_V_PK_LSHRREV_B16: return AMD_V_LSHRREV_B16;
    case AMD_V_PK_ASHRREV_I16: return AMD_V_ASHRREV_I16;
    case AMD_V_PK_MAX_I16: return AMD_V_MAX_I16;
    case AMD_V_PK_MIN_I16: return AMD_V_MIN_I16;
    case AMD_V_PK_MAX_U16: return AMD_V_MAX_U16;
    case AMD_V_PK_MIN_U16: return AMD_V_MIN_U16;
    case AMD_V_PK_ADD_F16: return AMD_V_ADD_F16;
    case AMD_V_PK_MUL_F16: return AMD_V_MUL_F16;
    case AMD_V_PK_MIN_F16: return AMD_V_MIN_F16;
    case AMD_V_PK_MAX_F16: return AMD_V_MAX_F16;
    default: return AMD_V_FMA_F16;
    }
}

static void run_packed(struct pass *pass)
{
    const struct amd_instruction *instruction = pass->instruction;
    const bool accumulates = instruction->opcode == AMD_V_PK_FMAC_F16;
    uint32_t packed[SIM_AMD_HALF] = {0};
    for (unsigned half = 0; half < 2; half++) {
        unsigned selects = accumulates ? -half : half ? instruction->op_sel_hi : instruction->op_sel;
        for (unsigned i = 0; i < 3 && (pass->step->info->sources[i] || accumulates); i++) {
            const uint32_t *source = accumulates && i == 2 ? result_row(pass) : fetch_raw(pass, i);
            source = extract(pass->sources[i][0], source, (struct part){16 * (selects >> i & 1), 16}, false);
            pass->rows.sources[i] =
                apply_sign(pass, i, source, false, (half ? instruction->neg_hi : instruction->neg) >> i & 1);
        }
        compute(pass, half_of_packed(instruction->opcode));
        FOR_EACH_LANE(lane)
        packed[lane] |= (pass->result[0][lane] & 0xffff) << 16 * half;
    }
    write_row(result_row(pass), packed, pass->enabled);
}

/* Here neg_hi takes the absolute value. */
static void run_mixed(struct pass *pass)
{
    const struct amd_instruction *instruction = pass->instruction;
    for (unsigned i = 0; i < 3; i++) {
        const uint32_t *source = fetch_raw(pass, i);
        uint32_t *out = pass->sources[i][0];
        if (instruction->op_sel_hi >> i & 1) {
            FOR_EACH_LANE(lane)
            out[lane] = float_to_bits(sim_amd_from_half(source[lane] >> 16 * (instruction->op_sel >> i & 1)));
            source = out;
        }
        pass->rows.sources[i] = apply_sign(pass, i, source, instruction->neg_hi >> i & 1, instruction->neg >> i & 1);
    }
    compute(pass, AMD_V_FMA_F32);
    struct part part = {0, 32};
    if (instruction->opcode != AMD_V_FMA_MIX_F32) {
        part = (struct part){instruction->opcode == AMD_V_FMA_MIXHI_F16 ? 16 : 0, 16};
        FOR_EACH_LANE(lane)
        pass->result[0][lane] = sim_amd_to_half(bits_to_float(pass->result[0][lane]));
    }
    write_part(pass, part, AMD_SDWA_PRESERVE);
}

/* Here op_sel's bits mean: read inactive lanes; else write zero for them. */
static void run_lane_permutation(struct pass *pass)
{
    const uint64_t selects =
        sim_amd_scalar_source(pass->wave, pass->step, 1) | sim_amd_scalar_source(pass->wave, pass->step, 2) << 32;
    const uint32_t *source = fetch_raw(pass, 0);
    const unsigned other_row = pass->instruction->opcode == AMD_V_PERMLANEX16_B32 ? ROW : 0;
    FOR_EACH_LANE(lane)
    {
        unsigned from = ((lane & ROW) ^ other_row) | (selects >> lane % ROW * 4 & (ROW - 1));
        bool valid = pass->instruction->op_sel & 1 || pass->exec >> from & 1;
        pass->result[0][lane] = valid ? source[from] : 0;
        if (!valid && !(pass->instruction->op_sel & 2))
            pass->enabled &= ~BIT(lane);
    }
    write_row(result_row(pass), pass->result[0], pass->enabled);
}

static void run_swap(struct pass *pass)
{
    if (pass->instruction->sources[0] < AMD_V0)
        sim_fail("only VGPRs can be swapped");
    uint32_t *other = sim_amd_vgpr(pass->wave, pass->instruction->sources[0]) + pass->rows.first_lane;
    for_each_bit (lane, pass->enabled)
        SWAP(other[lane], result_row(pass)[lane]);
}

static uint32_t run_half(struct pass *pass)
{
    switch (pass->instruction->opcode) {
    case AMD_V_NOP: break;
    case AMD_V_SWAP_B32: run_swap(pass); break;
    case AMD_V_PERMLANE16_B32:
    case AMD_V_PERMLANEX16_B32: run_lane_permutation(pass); break;
    case AMD_V_FMA_MIX_F32 ... AMD_V_FMA_MIXHI_F16: run_mixed(pass); break;
    case AMD_V_PK_MAD_I16 ... AMD_V_PK_MAX_F16:
    case AMD_V_PK_FMAC_F16: run_packed(pass); break;
    default: return run_plain(pass);
    }
    return 0;
}

/* These ignore EXEC. */
static void run_single_lane(struct sim_amd_wave *wave, const struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    const uint64_t exec = sim_amd_exec(wave);
    unsigned lane = exec ? lowest_bit(exec) : 0;
    if (instruction->opcode != AMD_V_READFIRSTLANE_B32)
        lane = sim_amd_scalar_source(wave, step, 1) % wave->size;
    if (instruction->opcode == AMD_V_WRITELANE_B32)
        sim_amd_vgpr(wave, instruction->results[0])[lane] = sim_amd_scalar_source(wave, step, 0);
    else if (instruction->sources[0] >= AMD_V0)
        sim_amd_write_scalar(wave, instruction->results[0], 1, sim_amd_vgpr(wave, instruction->sources[0])[lane]);
    else
        sim_fail("the source must be a VGPR");
}

void sim_amd_run_vector(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    static const uint32_t unused_source[2 * SIM_AMD_LANES];
    const struct amd_opcode_info *info = step->info;
    if (info->results[0] == AMD_TYPE_SCALAR || info->sources[0] == AMD_TYPE_SCALAR) {
        run_single_lane(wave, step);
        return;
    }
    const uint64_t exec = sim_amd_exec(wave);
    uint64_t mask = 0;
    struct pass pass;
    pass.wave = wave;
    pass.step = step;
    pass.instruction = &step->instruction;
    for (unsigned first = 0; first < wave->size; first += SIM_AMD_HALF) {
        pass.rows = (struct sim_amd_rows){
            {unused_source, unused_source, unused_source}, pass.result[0], first, step->instruction.clamp};
        if ((pass.enabled = pass.exec = exec >> first))
            mask |= (uint64_t)run_half(&pass) << first;
    }
    if (info->flags & AMD_OP_WRITES_EXEC)
        sim_amd_write_scalar(wave, AMD_EXEC, wave->size / 32, mask);
    else if (info->results[0] == AMD_TYPE_MASK || info->results[1])
        sim_amd_write_scalar(wave, step->instruction.results[info->results[1] ? 1 : 0], wave->size / 32, mask);
}

void sim_amd_run_interpolation(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    enum { P10, P20, P0 };
    const struct amd_instruction *instruction = &step->instruction;
    if (!wave->program->attribute)
        sim_fail("only a pixel shader can interpolate");
    uint32_t *result = sim_amd_vgpr(wave, instruction->results[0]);
    for_each_bit (lane, sim_amd_exec(wave)) {
        uint32_t values[3];
        wave->program->attribute(wave, lane, instruction->interpolation.attribute, instruction->interpolation.channel,
                                 values);
        if (instruction->opcode == AMD_V_INTERP_MOV_F32) {
            result[lane] = values[(instruction->sources[0] - AMD_V0) % 3];
            continue;
        }
        bool first = instruction->opcode == AMD_V_INTERP_P1_F32;
        float weight = bits_to_float(sim_amd_vgpr(wave, instruction->sources[0])[lane]);
        result[lane] = float_to_bits(
            fmaf(bits_to_float(values[first ? P10 : P20]), weight, bits_to_float(first ? values[P0] : result[lane])));
    }
}
