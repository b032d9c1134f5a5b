/* Turns allocated machine IR into instructions: expands moves, spills and pseudo operations, and picks encodings.
 *
 * A spilled SGPR goes to a lane of a VGPR after all others, and a spilled VGPR to scratch memory. */
#include "amd/compiler/program.h"
#include "amd/hw/registers.h"

enum { DWORD = sizeof(uint32_t), MAX_SCRATCH_IMMEDIATE = 2047, ALL_ROWS = 0xf };

struct expander {
    const struct mir_program *program;
    const struct amd_binary *binary;
    struct amd_code code;
    unsigned file_starts[AMD_FILE_COUNT], spill_lanes_start; /* as operand numbers */
    uint32_t spill_memory_start;
};

static struct amd_instruction *add(struct expander *e, enum amd_opcode opcode, unsigned result, unsigned first,
                                   unsigned second)
{
    struct amd_instruction *instruction = array_add(e->code.arena, &e->code.instructions);
    *instruction = (struct amd_instruction){.opcode = opcode, .results = {result}, .sources = {first, second}};
    return instruction;
}

static unsigned register_of(const struct expander *e, const struct mir_operand *operand)
{
    return e->file_starts[operand->file] + operand->reg;
}

static void set_constant(struct amd_instruction *instruction, unsigned index, uint64_t value, unsigned size)
{
    instruction->sources[index] = amd_constant_operand(value, 32 * size);
    if (instruction->sources[index] == AMD_LITERAL)
        instruction->literal = value;
}

static void set_source(const struct expander *e, struct amd_instruction *instruction, unsigned index,
                       const struct mir_operand *operand)
{
    if (operand->kind == MIR_CONSTANT)
        set_constant(instruction, index, operand->constant, operand->size);
    else if (operand->kind != MIR_UNDEFINED)
        instruction->sources[index] = register_of(e, operand);
    instruction->neg |= (operand->modifiers & AMD_NEGATE) != 0 ? BIT(index) : 0;
    instruction->abs |= (operand->modifiers & AMD_ABSOLUTE) != 0 ? BIT(index) : 0;
}

static void move_spill(struct expander *e, const struct mir_operand *slot, unsigned dword, unsigned reg, bool stores)
{
    const uint32_t index = mir_slot(e->program, slot) + dword;
    if (slot->file == AMD_FILE_SCALAR) {
        const unsigned vgpr = e->spill_lanes_start + index / AMD_WAVE_SIZE, lane = AMD_ZERO + index % AMD_WAVE_SIZE;
        add(e, stores ? AMD_V_WRITELANE_B32 : AMD_V_READLANE_B32, stores ? vgpr : reg, stores ? reg : vgpr, lane);
        return;
    }
    const uint32_t offset = e->spill_memory_start + index * DWORD;
    const bool is_far = offset > MAX_SCRATCH_IMMEDIATE;
    if (is_far)
        set_constant(add(e, AMD_S_MOV_B32, AMD_SPARE_SGPR, 0, 0), 0, offset, 1);
    struct amd_instruction *access = add(e, stores ? AMD_SCRATCH_STORE_DWORD : AMD_SCRATCH_LOAD_DWORD, stores ? 0 : reg,
                                         0, is_far ? AMD_SPARE_SGPR : AMD_SCRATCH_NO_ADDRESS);
    access->sources[2] = stores ? reg : 0;
    access->immediate = is_far ? 0 : offset;
}

static void expand_move(struct expander *e, const struct mir_operand *to, const struct mir_operand *from)
{
    const bool downwards = to->kind != MIR_SLOT && mir_in_register(from) && to->reg > from->reg;
    for (unsigned step = 0; step < to->size; step++) {
        const unsigned i = downwards ? to->size - 1 - step : step;
        if (to->kind == MIR_SLOT) {
            move_spill(e, to, i, register_of(e, from) + i, true);
        } else if (from->kind == MIR_SLOT) {
            move_spill(e, from, i, register_of(e, to) + i, false);
        } else {
            struct amd_instruction *move = add(e, to->file == AMD_FILE_SCALAR ? AMD_S_MOV_B32 : AMD_V_MOV_B32,
                                               register_of(e, to) + i, register_of(e, from) + i, 0);
            if (from->kind == MIR_CONSTANT)
                set_constant(move, 0, (uint32_t)(from->constant >> 32 * i), 1);
        }
    }
}

static void expand_swap(struct expander *e, unsigned first, unsigned second)
{
    if (first >= AMD_V0) {
        add(e, AMD_V_SWAP_B32, first, second, 0);
        return;
    }
    add(e, AMD_S_MOV_B32, AMD_SPARE_SGPR, first, 0);
    add(e, AMD_S_MOV_B32, first, second, 0);
    add(e, AMD_S_MOV_B32, second, AMD_SPARE_SGPR, 0);
}

static void set_up_scratch(struct expander *e)
{
    const struct amd_binary *binary = e->binary;
    add(e, AMD_S_LSHL_B32, AMD_VCC, binary->scratch_address_sgpr, AMD_ZERO + AMD_SCRATCH_ADDRESS_SHIFT);
    add(e, AMD_S_LSHR_B32, AMD_SPARE_SGPR, binary->scratch_address_sgpr, AMD_ZERO + 32 - AMD_SCRATCH_ADDRESS_SHIFT);
    add(e, AMD_S_ADD_U32, AMD_VCC, AMD_VCC, binary->scratch_offset_sgpr);
    add(e, AMD_S_ADDC_U32, AMD_SPARE_SGPR, AMD_SPARE_SGPR, AMD_ZERO);
    add(e, AMD_S_SETREG_B32, 0, AMD_VCC, 0)->immediate = AMD_HWREG_FLAT_SCRATCH_LO;
    add(e, AMD_S_SETREG_B32, 0, AMD_SPARE_SGPR, 0)->immediate = AMD_HWREG_FLAT_SCRATCH_HI;
}

/* All lanes that will ever run are turned on here, before an argument can be spilled. */
static void expand_start(struct expander *e, bool saves_lanes)
{
    if (e->binary->scratch_size)
        set_up_scratch(e);
    if (e->code.wave_size > AMD_WAVE_SIZE)
        add(e, AMD_S_MOV_B32, AMD_EXEC + 1, AMD_ZERO, 0);
    if (amd_is_merged_stage(e->binary->stage)) {
        add(e, AMD_S_MOV_B32, AMD_EXEC, AMD_MINUS_ONE, 0);
    } else if (e->binary->pixel.whole_quads) {
        if (saves_lanes)
            add(e, AMD_S_MOV_B32, AMD_VCC, AMD_EXEC, 0);
        add(e, AMD_S_WQM_B32, AMD_EXEC, AMD_EXEC, 0);
    }
}

static void expand_select(struct expander *e, const struct mir_instr *instr, enum amd_opcode test)
{
    for (unsigned half = 0; half < 2; half++) {
        const unsigned result = half ? register_of(e, &instr->defs[0]) : amd_opcodes[test].results[0] ? AMD_NULL : 0;
        struct amd_instruction *instruction = add(e, half ? AMD_S_CSELECT_B32 : test, result, 0, 0);
        for (unsigned i = 0; i < 2; i++)
            set_source(e, instruction, i, &instr->uses[2 * half + i]);
    }
}

/* amd_assemble() fills in the literal that follows s_getpc_b64. */
static void expand_constant_address(struct expander *e, unsigned low)
{
    add(e, AMD_S_GETPC_B64, low, 0, 0);
    add(e, AMD_S_ADD_U32, low, low, AMD_LITERAL);
    add(e, AMD_S_ADDC_U32, low + 1, low + 1, AMD_ZERO);
}

/* The opcode that does the same with its first two sources exchanged, or none. */
static enum amd_opcode mirror_of(enum amd_opcode opcode)
{
    switch (opcode) {
    case AMD_V_SUB_F32: return AMD_V_SUBREV_F32;
    case AMD_V_SUB_NC_U32: return AMD_V_SUBREV_NC_U32;
    case AMD_V_ADD_F32:
    case AMD_V_MUL_F32:
    case AMD_V_FMAC_F32:
    case AMD_V_MIN_F32:
    case AMD_V_MAX_F32:
    case AMD_V_ADD_NC_U32:
    case AMD_V_MUL_U32_U24:
    case AMD_V_MIN_I32:
    case AMD_V_MAX_I32:
    case AMD_V_MIN_U32:
    case AMD_V_MAX_U32:
    case AMD_V_AND_B32:
    case AMD_V_OR_B32:
    case AMD_V_XOR_B32: return opcode;
    default: return AMD_NO_OPCODE;
    }
}

/* The short encodings have no modifiers, need a VGPR as the second source, and keep masks in VCC. */
static void choose_form(struct amd_instruction *instruction)
{
    const bool has_modifiers = instruction->neg || instruction->abs || instruction->clamp || instruction->omod;
    uint16_t *sources = instruction->sources;
    if (instruction->opcode == AMD_V_FMA_F32 && !has_modifiers && sources[2] == instruction->results[0] &&
        MAX(sources[0], sources[1]) >= AMD_V0) {
        instruction->opcode = AMD_V_FMAC_F32;
        sources[2] = 0;
    }
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    if (info->encoding > AMD_ENCODING_VOPC || instruction->form != AMD_FORM_PLAIN)
        return;
    if (!has_modifiers && sources[0] >= AMD_V0 && sources[1] < AMD_V0 && mirror_of(instruction->opcode)) {
        instruction->opcode = mirror_of(instruction->opcode);
        SWAP(sources[0], sources[1]);
    }
    if (has_modifiers || info->encoding == AMD_ENCODING_VOPC || info->sources[2] ||
        (info->sources[1] && sources[1] < AMD_V0))
        instruction->form = AMD_FORM_VOP3;
}

/* The longer encoding is needed only if the allocator has not put them in a row. */
static void scatter_addresses(const struct expander *e, struct amd_instruction *instruction,
                              const struct mir_instr *instr)
{
    const unsigned count = MAX(instr->num_uses, AMD_MAX_SOURCES) - AMD_MAX_SOURCES;
    const struct mir_operand *extra = &instr->uses[AMD_MAX_SOURCES];
    for (unsigned i = 0; i < count; i++)
        if (extra[i].reg != instr->uses[0].reg + 1 + i)
            instruction->image.extra_words = DIV_ROUND_UP(count, DWORD);
    for (unsigned i = 0; i < count && instruction->image.extra_words; i++)
        instruction->image.extra_addresses[i] = register_of(e, &extra[i]) - AMD_V0;
}

static void expand_plain(struct expander *e, const struct mir_instr *instr, const struct amd_attributes *attributes)
{
    struct amd_instruction *instruction =
        add(e, instr->op - MIR_FIRST_TARGET_OP, instr->num_defs ? register_of(e, &instr->defs[0]) : 0, 0, 0);
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    for (unsigned i = 0; i < MIN(instr->num_uses, AMD_MAX_SOURCES); i++)
        if (info->sources[i])
            set_source(e, instruction, i, &instr->uses[i]);
    instruction->results[1] = info->results[1] ? AMD_NULL : 0;
    instruction->immediate = attributes->immediate;
    instruction->clamp = attributes->clamp;
    instruction->omod = attributes->omod;
    instruction->glc = attributes->glc;
    instruction->dlc = attributes->dlc;
    if (attributes->dpp) {
        instruction->form = AMD_FORM_DPP;
        instruction->dpp.row_mask = instruction->dpp.bank_mask = ALL_ROWS;
        instruction->dpp.bound_ctrl = attributes->zero_outside;
    } else if (attributes->selects[0] || attributes->selects[1]) {
        instruction->form = AMD_FORM_SDWA;
        instruction->sdwa.result_select = AMD_SDWA_DWORD;
        instruction->sdwa.sign_extend = attributes->signed_parts;
        for (unsigned i = 0; i < instr->num_uses; i++)
            instruction->sdwa.source_select[i] = attributes->selects[i] ? attributes->selects[i] - 1 : AMD_SDWA_DWORD;
    } else if (info->encoding == AMD_ENCODING_MUBUF) {
        instruction->buffer.offen = attributes->offen;
        instruction->buffer.idxen = attributes->idxen;
    } else if (info->encoding == AMD_ENCODING_MIMG) {
        instruction->image.dmask = attributes->dmask;
        instruction->image.dim = attributes->dim;
        instruction->image.unorm = !info->sources[2];
        scatter_addresses(e, instruction, instr);
    } else if (info->encoding == AMD_ENCODING_VOP3P) {
        instruction->op_sel = attributes->dmask;
        instruction->op_sel_hi = attributes->dim;
        instruction->neg_hi = info->sources[0] == AMD_TYPE_MIXED ? instruction->abs : instruction->neg;
        instruction->abs = 0;
    } else if (info->encoding == AMD_ENCODING_EXP) {
        instruction->export.target = attributes->immediate;
        instruction->export.enable = attributes->dmask;
        instruction->export.compressed = attributes->compressed;
        instruction->export.done = attributes->done;
        instruction->export.valid_mask = attributes->done && attributes->immediate <= AMD_EXPORT_NULL;
    } else if (info->encoding == AMD_ENCODING_VINTRP) {
        instruction->interpolation.attribute = attributes->immediate;
        instruction->interpolation.channel = attributes->dim;
        instruction->sources[0] = info->sources[0] ? instruction->sources[0] : AMD_INTERPOLATE_P0;
    }
    if (amd_is_valu(info->encoding))
        choose_form(instruction);
}

static void expand_instruction(struct expander *e, const struct mir_instr *instr)
{
    struct amd_attributes attributes = amd_attributes_of(instr);
    switch (instr->op) {
    case MIR_NOP:
    case MIR_EDGE:
    case MIR_COLLECT: break;
    case MIR_LABEL: add(e, AMD_NO_OPCODE, 0, 0, 0)->immediate = instr->attr[0]; break;
    case MIR_MOVE: expand_move(e, &instr->defs[0], &instr->uses[0]); break;
    case MIR_SWAP: expand_swap(e, register_of(e, &instr->defs[0]), register_of(e, &instr->defs[1])); break;
    case MIR_FIRST_TARGET_OP + AMD_PSEUDO_START: expand_start(e, instr->attr[0]); break;
    case MIR_FIRST_TARGET_OP + AMD_PSEUDO_SELECT: expand_select(e, instr, attributes.test); break;
    case MIR_FIRST_TARGET_OP + AMD_PSEUDO_CONSTANT_ADDRESS:
        expand_constant_address(e, register_of(e, &instr->defs[0]));
        break;
    default: expand_plain(e, instr, &attributes);
    }
}

struct amd_code amd_expand(const struct mir_program *program, struct amd_binary *binary)
{
    const struct mir_usage *usage = program->usage;
    struct expander e = {.program = program,
                         .binary = binary,
                         .code = {.arena = program->arena,
                                  .label_count = program->labels.count,
                                  .wave_size = amd_wave_size(binary->stage)}};
    e.file_starts[AMD_FILE_VECTOR] = AMD_V0;
    e.file_starts[AMD_FILE_WAVE] = AMD_V0 + usage[AMD_FILE_VECTOR].registers;
    e.spill_lanes_start = e.file_starts[AMD_FILE_WAVE] + usage[AMD_FILE_WAVE].registers;
    e.spill_memory_start = binary->scratch_size;
    assert(!usage[AMD_FILE_WAVE].slots);

    binary->vgprs = e.spill_lanes_start - AMD_V0 + DIV_ROUND_UP(usage[AMD_FILE_SCALAR].slots, AMD_WAVE_SIZE);
    binary->sgprs = usage[AMD_FILE_SCALAR].registers + AMD_SGPR_COUNT - program->files[AMD_FILE_SCALAR].count;
    binary->spills = program->spills;
    binary->scratch_size += usage[AMD_FILE_VECTOR].slots * DWORD;
    if (binary->vgprs > program->files[AMD_FILE_VECTOR].count + (unsigned)AMD_RESERVED_VGPRS)
        arena_fail(program->arena, "the shader keeps too many uniform values at once");
    const unsigned max_scratch = AMD_MAX_SCRATCH_SIZE * AMD_WAVE_SIZE / e.code.wave_size;
    if (binary->scratch_size > max_scratch)
        arena_fail(program->arena, "an invocation needs more than %u bytes of private memory", max_scratch);

    array_reserve(program->arena, &e.code.instructions, program->code.count + program->code.count / 8);
    array_for_each (instr, &program->code)
        expand_instruction(&e, instr);
    return e.code;
}
