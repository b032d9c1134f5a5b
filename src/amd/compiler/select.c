/* Selection's entry point, values, and the rules on what an instruction can read. */
#include "amd/compiler/select.h"

#include "compiler/backend/divergence.h"
#include "compiler/passes/memory_access.h"

enum {
    CONSTANT_BUS_LIMIT = 2,
    /* A workgroup's waves share the 1024 VGPRs of each of four SIMDs, which are handed out 16 at a time. */
    SIMDS = 4,
    VGPRS_PER_SIMD = 1024,
    VGPR_BLOCK = 16,
    WAVE_VGPRS = 4,
    MIN_SGPRS = 40,
};

void amd_unsupported(const struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    arena_fail(s->base.program->arena, "the AMD device does not support this use of %s (%u x %u bits)",
               ir_op_infos[instr->op].name, instr->components, instr->bit_size);
}

struct mir_operand amd_temp(struct amd_selector *s, enum amd_file file, unsigned size)
{
    const unsigned align = file != AMD_FILE_SCALAR || size == 1 ? 1 : size == 2 ? 2 : 4;
    return mir_new_temp(s->base.program, (struct mir_class){file, size, align});
}

struct mir_operand *amd_new_parts(struct amd_selector *s, ir_ref ref, unsigned count)
{
    return s->parts[ref] = arena_alloc(s->base.program->arena, count * sizeof(struct mir_operand));
}

static void split(struct mir_operand operand, struct mir_operand *parts)
{
    operand.flags = 0;
    for (unsigned i = 0; i < operand.size; i++)
        parts[i] = operand.kind == MIR_CONSTANT ? mir_constant((uint32_t)(operand.constant >> 32 * i))
                                                : mir_part(operand, i, 1);
}

void amd_define(struct amd_selector *s, ir_ref ref, struct mir_operand operand)
{
    split(operand, amd_new_parts(s, ref, operand.size));
}

struct mir_instr *amd_emit(struct amd_selector *s, unsigned opcode, struct mir_operand result,
                           const struct mir_operand *uses, unsigned count, const struct amd_attributes *attributes)
{
    struct mir_instr *instr =
        mir_append(s->base.program, MIR_FIRST_TARGET_OP + opcode, result.kind != MIR_UNDEFINED, count);
    if (instr->num_defs)
        instr->defs[0] = result;
    if (result.kind == MIR_REGISTER)
        instr->flags = MIR_EFFECT;
    for (unsigned i = 0; i < count; i++)
        instr->uses[i] = uses[i];
    if (attributes)
        memcpy(instr->attr, attributes, sizeof *attributes);
    return instr;
}

static struct mir_operand move_to(struct amd_selector *s, enum amd_file file, struct mir_operand source)
{
    const enum amd_opcode opcode = file != AMD_FILE_SCALAR ? AMD_V_MOV_B32
                                   : amd_is_vector(source) ? AMD_V_READFIRSTLANE_B32
                                                           : AMD_S_MOV_B32;
    struct mir_operand result = amd_temp(s, file, 1);
    result.modifiers = source.modifiers;
    source.modifiers = 0;
    amd_emit(s, opcode, result, &source, 1, NULL);
    return result;
}

static bool is_in_a_row(const struct amd_selector *s, enum amd_file file, const struct mir_operand *parts,
                        unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (parts[i].kind != MIR_TEMP || parts[i].temp != parts[0].temp || parts[i].offset != parts[0].offset + i)
            return false;
    const unsigned align = file == AMD_FILE_SCALAR ? MIN(count, 4) : 1;
    return parts[0].file == file && parts[0].offset % align == 0 &&
           s->base.program->temps.items[parts[0].temp].class.align >= align;
}

struct mir_operand amd_gather(struct amd_selector *s, enum amd_file file, const struct mir_operand *parts,
                              unsigned count)
{
    if (is_in_a_row(s, file, parts, count))
        return mir_part(parts[0], 0, count);
    if (count == 1)
        return move_to(s, file, parts[0]);
    struct mir_operand moved[AMD_MAX_PARTS];
    for (unsigned i = 0; i < count; i++) {
        bool stays = parts[i].kind == MIR_CONSTANT || (parts[i].kind == MIR_TEMP && parts[i].file == file);
        moved[i] = stays ? parts[i] : move_to(s, file, parts[i]);
    }
    struct mir_operand row = amd_temp(s, file, count);
    struct mir_instr *collect = mir_append(s->base.program, MIR_COLLECT, 1, count);
    collect->defs[0] = row;
    memcpy(collect->uses, moved, count * sizeof *moved);
    return row;
}

struct mir_operand amd_value(struct amd_selector *s, ir_ref ref)
{
    const struct mir_operand *parts = s->parts[ref];
    if (amd_ir(s, ref)->bit_size != 64)
        return parts[0];
    if (parts[0].kind == MIR_CONSTANT && parts[1].kind == MIR_CONSTANT) {
        struct mir_operand constant = mir_constant(parts[0].constant | parts[1].constant << 32);
        constant.size = 2;
        if (amd_constant_operand(constant.constant, 64) != AMD_LITERAL)
            return constant;
    }
    return amd_gather(s, amd_is_vector(parts[0]) || amd_is_vector(parts[1]) ? AMD_FILE_VECTOR : AMD_FILE_SCALAR, parts,
                      2);
}

static struct mir_operand in_file(struct amd_selector *s, enum amd_file file, struct mir_operand operand)
{
    struct mir_operand parts[AMD_MAX_PARTS];
    const uint8_t modifiers = operand.modifiers;
    operand.modifiers = 0;
    split(operand, parts);
    operand = amd_gather(s, file, parts, operand.size);
    operand.modifiers = modifiers;
    return operand;
}

struct mir_operand amd_in_vgprs(struct amd_selector *s, struct mir_operand operand)
{
    return amd_is_vector(operand) ? operand : in_file(s, s->vector_file, operand);
}

struct mir_operand amd_as_scalar(struct amd_selector *s, struct mir_operand operand)
{
    return amd_is_vector(operand) ? in_file(s, AMD_FILE_SCALAR, operand) : operand;
}

static bool is_same(struct mir_operand first, struct mir_operand second)
{
    if (first.kind != second.kind || first.size != second.size)
        return false;
    return first.kind == MIR_CONSTANT ? first.constant == second.constant
                                      : first.temp == second.temp && first.reg == second.reg;
}

struct mir_operand amd_shared_copy(struct amd_selector *s, struct mir_operand operand)
{
    if (amd_is_vector(operand))
        return operand;
    if (s->last_copy.user <= s->last_marker || !is_same(s->last_copy.source, operand))
        s->last_copy.vgpr = amd_in_vgprs(s, operand);
    s->last_copy.source = operand;
    s->last_copy.user = s->last_selected;
    return s->last_copy.vgpr;
}

void amd_share_literal(struct amd_selector *s, struct mir_operand pair[2])
{
    if (amd_is_literal(pair[0]) && amd_is_literal(pair[1]) && !is_same(pair[0], pair[1]))
        pair[1] = move_to(s, AMD_FILE_SCALAR, pair[1]);
}

/* An instruction reads at most two different scalars, and one of them may be a literal. Later sources go first, since
 * a lane mask comes last and cannot move. */
static void fit_constant_bus(struct amd_selector *s, const struct amd_opcode_info *info, struct mir_operand *uses,
                             unsigned count)
{
    struct mir_operand taken[CONSTANT_BUS_LIMIT];
    unsigned used = 0;
    for (unsigned i = MIN(count, 3); i-- > 0;) {
        if (!info->sources[i] || amd_is_vector(uses[i]) || (uses[i].kind == MIR_CONSTANT && !amd_is_literal(uses[i])))
            continue;
        if (info->sources[i] == AMD_TYPE_MASK && amd_is_literal(uses[i]))
            uses[i] = move_to(s, AMD_FILE_SCALAR, uses[i]);
        if (used && (is_same(uses[i], taken[0]) || is_same(uses[i], taken[used - 1])))
            continue;
        if (used == CONSTANT_BUS_LIMIT || (used && amd_is_literal(taken[0]) && amd_is_literal(uses[i])))
            uses[i] = amd_in_vgprs(s, uses[i]);
        else
            taken[used++] = uses[i];
    }
}

struct mir_operand amd_vector_with(struct amd_selector *s, enum amd_opcode opcode, struct mir_operand *uses,
                                   unsigned count, const struct amd_attributes *attributes)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const enum amd_type type = info->results[0];
    for (unsigned i = 0; i < MIN(count, 3); i++) {
        /* A constant's bits would be read differently as 16 bits, and a mask must be in a register. */
        if (uses[i].kind == MIR_CONSTANT && (info->sources[i] == AMD_TYPE_F16 || info->sources[i] == AMD_TYPE_PF16 ||
                                             info->sources[i] == AMD_TYPE_MASK))
            uses[i] = move_to(s, AMD_FILE_SCALAR, uses[i]);
    }
    /* In a wave of 64 a mask is a pair of SGPRs. The second stands for the lanes that are never active. */
    const bool is_wide = amd_wave_size(s->binary->stage) > AMD_WAVE_SIZE;
    if (is_wide && info->sources[2] == AMD_TYPE_MASK)
        uses[2] = amd_gather(s, AMD_FILE_SCALAR, AMD_USES(uses[2], mir_constant(0)));
    fit_constant_bus(s, info, uses, count);
    if (count == 3 && (opcode == AMD_V_FMA_F32 || info->encoding == AMD_ENCODING_VOP3P))
        uses[2].flags |= MIR_RUNNING;
    const bool is_scalar = type == AMD_TYPE_MASK || type == AMD_TYPE_SCALAR;
    const bool is_pair = type == AMD_TYPE_F64 || (is_wide && type == AMD_TYPE_MASK);
    struct mir_operand result = amd_temp(s, is_scalar ? AMD_FILE_SCALAR : s->vector_file, is_pair ? 2 : 1);
    amd_emit(s, opcode, result, uses, count, attributes);
    return is_scalar ? mir_part(result, 0, 1) : result;
}

struct mir_operand amd_scalar_with(struct amd_selector *s, enum amd_opcode opcode, struct mir_operand *uses,
                                   unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        uses[i] = amd_as_scalar(s, uses[i]);
    if (count == 2)
        amd_share_literal(s, uses);
    struct mir_operand result = amd_temp(s, AMD_FILE_SCALAR, 1);
    amd_emit(s, opcode, result, uses, count, NULL);
    return result;
}

static void select_constant(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    struct mir_operand *part = amd_new_parts(s, ref, amd_dwords(instr));
    for (unsigned i = 0; i < instr->components; i++) {
        uint64_t value = instr->op == IR_OP_UNDEF ? 0 : ir_const_component(instr, i);
        *part++ = mir_constant((uint32_t)(instr->bit_size == 1 ? -value : value));
        if (instr->bit_size == 64)
            *part++ = mir_constant(value >> 32);
    }
}

static void join_sources(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    struct mir_operand *part = amd_new_parts(s, ref, amd_dwords(instr));
    for (unsigned i = 0; i < instr->num_srcs; i++)
        for (unsigned dword = 0; dword < amd_dwords(amd_ir(s, instr->src[i])); dword++)
            *part++ = s->parts[instr->src[i]][dword];
}

/* An address in the 32-bit range is put together once, for all the loads that use it. */
static void select_pair(struct amd_selector *s, ir_ref ref)
{
    join_sources(s, ref);
    const struct mir_operand *parts = s->parts[ref];
    if (parts[0].kind == MIR_TEMP && !amd_is_vector(parts[0]) && parts[1].kind == MIR_CONSTANT &&
        parts[1].constant == s->options->address_high)
        amd_define(s, ref, amd_pointer_to(s, parts[0]));
}

void amd_select_instruction(struct mir_selector *base, ir_ref ref)
{
    struct amd_selector *s = CONTAINER_OF(base, struct amd_selector, base);
    const struct ir_instr *instr = amd_ir(s, ref);
    if (ref != s->last_selected + 1)
        s->last_marker = ref - 1;
    s->last_selected = ref;
    switch (instr->op) {
    case IR_OP_NOP: break;
    case IR_OP_LOAD_CONST:
    case IR_OP_UNDEF: select_constant(s, ref); break;
    case IR_OP_VEC: join_sources(s, ref); break;
    case IR_OP_PACK_64: select_pair(s, ref); break;
    case IR_OP_EXTRACT: s->parts[ref] = s->parts[instr->src[0]] + instr->attr[0] * amd_dwords(instr); break;
    case IR_OP_UNPACK_64_LOW:
    case IR_OP_UNPACK_64_HIGH: s->parts[ref] = s->parts[instr->src[0]] + (instr->op == IR_OP_UNPACK_64_HIGH); break;
    case IR_OP_LOAD_ARGUMENT: s->parts[ref] = &s->arguments[instr->attr[0]]; break;
    case IR_OP_LOAD_LANE_ARGUMENT: s->parts[ref] = &s->lane_arguments[instr->attr[0]]; break;
    default:
        if (!amd_select_halves(s, ref) && !amd_select_alu(s, ref) && !amd_select_memory(s, ref) &&
            !amd_select_image(s, ref) && !amd_select_subgroup(s, ref) && !amd_select_graphics(s, ref))
            amd_unsupported(s, ref);
    }
}

/* Counts uses, bounds values and finds the system values. Returns how deep divergent control flow nests. */
static unsigned survey(struct amd_selector *s)
{
    const struct ir_function *function = &s->base.shader->main;
    struct amd_binary *binary = s->binary;
    unsigned depth = 0, deepest = 0;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = amd_ir(s, ref);
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            s->use_counts[instr->src[i]] += s->use_counts[instr->src[i]] < 2;
            s->component_masks[instr->src[i]] |= instr->op == IR_OP_EXTRACT ? BIT(instr->attr[0]) : UINT8_MAX;
        }
        s->bounds[ref] = amd_bound_of(s, instr);
        if (s->base.shader->info.shared_size)
            s->low_zeros[ref] = ir_low_zeros(function->code.items, s->low_zeros, ref);
        if (instr->op == IR_OP_LOAD_LANE_ARGUMENT)
            binary->lane_arguments |= BIT(instr->attr[0]);
        else if (instr->op == IR_OP_LOAD_ARGUMENT)
            binary->arguments |= BIT(instr->attr[0]);
        else if (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP)
            depth += ir_is_divergent(instr);
        else if (instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP)
            depth -= ir_is_divergent(amd_ir(s, instr->flow.start));
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

static void size_files(struct mir_program *program, const struct ir_shader *shader, unsigned depth)
{
    if (depth > AMD_SGPR_COUNT - MIN_SGPRS)
        arena_fail(program->arena, "divergent control flow nests more than %d deep", AMD_SGPR_COUNT - MIN_SGPRS);
    const unsigned invocations = ir_stage_has_workgroups(shader->info.stage) ? ir_workgroup_invocations(&shader->info)
                                 : shader->info.stage == IR_STAGE_GEOMETRY   ? AMD_MAX_MESH_THREADS
                                                                             : AMD_SUBGROUP_SIZE;
    const unsigned waves_per_simd = DIV_ROUND_UP(invocations, AMD_WAVE_SIZE * SIMDS);
    const unsigned vgprs = MIN(VGPRS_PER_SIMD / waves_per_simd / VGPR_BLOCK * VGPR_BLOCK, AMD_VGPR_COUNT);
    program->num_files = AMD_FILE_COUNT;
    program->files[AMD_FILE_SCALAR] = (struct mir_file){'s', AMD_SGPR_COUNT - depth, MIR_LINEAR};
    program->files[AMD_FILE_VECTOR] = (struct mir_file){'v', vgprs - AMD_RESERVED_VGPRS, MIR_LOGICAL};
    program->files[AMD_FILE_WAVE] = (struct mir_file){'w', WAVE_VGPRS, MIR_LINEAR};
}

void amd_select(const struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary,
                struct mir_program *program)
{
    const uint32_t count = shader->main.code.count;
    struct amd_selector s = {
        .base = {.hooks = &amd_flow_hooks, .program = program, .shader = shader},
        .options = options,
        .binary = binary,
        .parts = arena_new(program->arena, struct mir_operand *, count),
        .use_counts = arena_new(program->arena, uint8_t, count),
        .component_masks = arena_new(program->arena, uint8_t, count),
        .bounds = arena_new(program->arena, uint32_t, count),
        .low_zeros = arena_new(program->arena, uint8_t, count),
        .vector_file = AMD_FILE_VECTOR,
    };
    size_files(program, shader, survey(&s));
    amd_define_arguments(&s);
    mir_select(&s.base);
    amd_emit(&s, AMD_S_ENDPGM, AMD_NONE, NULL, 0, NULL);
}
