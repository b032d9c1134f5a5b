/* The order of the Intel compiler's steps, and the choice of a thread's width. */
#include "compiler/backend/divergence.h"
#include "compiler/backend/schedule.h"
#include "compiler/ir/dump.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/link.h"
#include "compiler/passes/opt.h"
#include "intel/compiler/assembly.h"
#include "intel/compiler/lower.h"
#include "scoria/compiler.h"

/* Beyond this many dwords, uniform values give up their own file, which cannot spill. */
enum { MAX_SCALAR_PRESSURE = 256, MAX_SCALAR_USAGE = 384 };
enum { MAX_PRESSURE_WITH_BLOCKS = 160 };
enum { SPARE_VECTORS = 3 }; /* messages need runs, which leave holes */

static unsigned widen(const struct ir_instr *instr, unsigned bit_size)
{
    const enum ir_op op = instr->op;
    bool is_native = op == IR_OP_FADD || op == IR_OP_FSUB || op == IR_OP_FMUL || op == IR_OP_FFMA || op == IR_OP_FMIN ||
                     op == IR_OP_FMAX;
    return is_native && bit_size == 16 ? 0 : 32;
}

const struct target intel_target = {
    .name = "dg2",
    .lowerings = TARGET_LOWER_FDIV | TARGET_LOWER_FPOW | TARGET_LOWER_SIGN | TARGET_LOWER_LDEXP | TARGET_LOWER_IDIV |
                 TARGET_LOWER_BITFIELD,
    .widen = widen,
    .max_unrolled_size = 384,
    .max_select_size = 8,
    .max_indexed_size = 8,
    .max_loop_values = 48,
    .max_shared_rise = 64,
    .max_access_bytes = 16,
    .packs_narrow_access = true,
    .has_byte_dots = true,
    .texels_diverge = true,
    .payload_needs_shared = true,
    .widens_interface = true,
};

static bool observes_width(const struct ir_shader_info *info)
{
    const uint64_t values = BIT64(IR_SYSTEM_VALUE_SUBGROUP_INVOCATION) | BIT64(IR_SYSTEM_VALUE_SUBGROUP_SIZE) |
                            BIT64(IR_SYSTEM_VALUE_SUBGROUP_ID) | BIT64(IR_SYSTEM_VALUE_NUM_SUBGROUPS);
    return info->uses_subgroups || info->system_values_read[0] & values;
}

static void lower(struct ir_shader *shader, const struct intel_compile_options *options, struct intel_shader *result)
{
    const uint64_t native = BIT64(IR_SYSTEM_VALUE_WORKGROUP_ID) | BIT64(IR_SYSTEM_VALUE_NUM_WORKGROUPS) |
                            BIT64(IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX) | BIT64(IR_SYSTEM_VALUE_SUBGROUP_ID) |
                            BIT64(IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    enum ir_stage stage = shader->info.stage;
    bool is_task_or_mesh = stage == IR_STAGE_TASK || stage == IR_STAGE_MESH;
    if (stage == IR_STAGE_FRAGMENT && options->primitive_slots &&
        IR_PASS(shader, intel_lower_primitive_inputs, options->primitive_slots))
        ir_gather_info(shader);
    if (ir_stage_has_workgroups(stage))
        IR_PASS(shader, ir_lower_compute_values, native);
    else if (stage == IR_STAGE_VERTEX || stage == IR_STAGE_FRAGMENT)
        IR_PASS(shader, intel_lower_graphics, options, &result->interface);
    else
        IR_PASS(shader, intel_lower_primitives, options, &result->interface);
    if (is_task_or_mesh)
        IR_PASS(shader, intel_lower_mesh_values, &result->inputs);
    IR_PASS(shader, intel_lower_resources, options, &result->inputs);
    compiler_finish(shader);
    bool changed = IR_PASS(shader, intel_lower_subgroups);
    changed |= is_task_or_mesh && IR_PASS(shader, intel_lower_mesh, options, result);
    changed |= result->shared_size && IR_PASS(shader, intel_lower_shared_atomics, &result->shared_size);
    changed |= IR_PASS(shader, intel_lower_access);
    changed |= IR_PASS(shader, intel_lower_rounding);
    changed |= IR_PASS(shader, ir_lower_int64, false);
    if (changed)
        IR_PASS(shader, ir_opt_dead_code);
    ir_analyze_divergence(shader);
    if (shader->info.stage != IR_STAGE_COMPUTE)
        intel_mask_all_flow(shader);
    ir_dump_shader(shader, DEBUG_FINAL_IR);
}

static unsigned vector_capacity(const struct intel_program *program, unsigned width, unsigned scalar_dwords)
{
    unsigned taken = program->payload.end + INTEL_FIRST_SCALAR_GRF + DIV_ROUND_UP(scalar_dwords, INTEL_GRF_DWORDS);
    return (INTEL_GRF_COUNT - MIN(taken, INTEL_GRF_COUNT)) / (width / INTEL_GRF_DWORDS);
}

/* The widest that fits: a thread's uniform work is then shared by the most invocations. */
static unsigned choose_width(const struct ir_shader_info *info, const struct intel_program *program, unsigned vectors,
                             unsigned scalar_dwords)
{
    unsigned invocations = ir_stage_has_workgroups(info->stage) ? ir_workgroup_invocations(info) : INTEL_SUBGROUP_SIZE;
    if (info->stage == IR_STAGE_COMPUTE && invocations % INTEL_MAX_WIDTH == 0 && !info->scratch_size &&
        vectors + SPARE_VECTORS <= vector_capacity(program, INTEL_MAX_WIDTH, scalar_dwords))
        return INTEL_MAX_WIDTH;
    if (invocations > INTEL_MIN_WIDTH &&
        vectors + SPARE_VECTORS <= vector_capacity(program, INTEL_SUBGROUP_SIZE, scalar_dwords))
        return INTEL_SUBGROUP_SIZE;
    return INTEL_MIN_WIDTH;
}

/* The flag is ordered as if it were memory. */
static struct mir_timing timing(const struct mir_instr *instr)
{
    enum { PIPE_LATENCY = 2, MATH_LATENCY = 6, SHARED_LATENCY = 12, MEMORY_LATENCY = 40 };
    if (instr->op == INTEL_MIR(INTEL_OP_SEND) && instr->num_defs)
        return (struct mir_timing){instr->attr[INTEL_ATTR_FUNCTION] == INTEL_UNIT_SHARED ? SHARED_LATENCY
                                                                                         : MEMORY_LATENCY,
                                   instr->flags & MIR_EFFECT ? MIR_WRITES_MEMORY : MIR_READS_MEMORY};
    if (instr->op == INTEL_MIR(INTEL_OP_SEND))
        return (struct mir_timing){0, MIR_WRITES_MEMORY};
    if (!instr->num_defs)
        return (struct mir_timing){0, MIR_FENCE};
    if (instr->op == INTEL_MIR(INTEL_OP_CMP) || instr->defs[0].file == INTEL_ARCHITECTURE_FILE)
        return (struct mir_timing){PIPE_LATENCY, MIR_WRITES_MEMORY};
    bool reads_flag = instr->attr[INTEL_ATTR_CONTROLS] & INTEL_PREDICATED ||
                      (instr->num_uses && instr->uses[0].file == INTEL_ARCHITECTURE_FILE);
    return (struct mir_timing){instr->op == INTEL_MIR(INTEL_OP_MATH) ? MATH_LATENCY : PIPE_LATENCY,
                               reads_flag ? MIR_READS_MEMORY : MIR_ANY_ORDER};
}

/* Loads may rise into the registers that the shader would leave idle. */
static void schedule(struct intel_program *program, unsigned vectors)
{
    enum { SCALAR_DWORDS = 48, SHORTEST_STRETCH = 4 };
    unsigned capacity = program->mir.files[INTEL_VECTOR_FILE].count, kept = SPARE_VECTORS + vectors * 3 / 4;
    mir_schedule(&program->mir, &(struct mir_schedule_options){
                                    timing, {capacity - MIN(kept, capacity), SCALAR_DWORDS}, SHORTEST_STRETCH});
}

/* The scalar file is as long as it likes, and the vector file gets what that is expected to leave. */
static void select_and_allocate(struct ir_shader *shader, struct intel_selection selection,
                                struct intel_program *program)
{
    unsigned fixed_width = shader->info.subgroup_size, pressure[MIR_MAX_FILES];
    selection.width = fixed_width ? fixed_width : INTEL_SUBGROUP_SIZE;
    intel_select(shader, selection, program);
    mir_measure_pressure(&program->mir, pressure);
    if (pressure[INTEL_SCALAR_FILE] > MIN(MAX_PRESSURE_WITH_BLOCKS, MAX_SCALAR_PRESSURE - 2u * program->payload.end)) {
        selection.without_blocks = true;
        intel_select(shader, selection, program);
        mir_measure_pressure(&program->mir, pressure);
    }
    if (pressure[INTEL_SCALAR_FILE] > MAX_SCALAR_PRESSURE - 2u * program->payload.end) {
        selection.without_scalars = true;
        intel_select(shader, selection, program);
        mir_measure_pressure(&program->mir, pressure);
    }
    unsigned scalar_dwords = MIN(pressure[INTEL_SCALAR_FILE] * 5 / 4 + INTEL_GRF_DWORDS, MAX_SCALAR_USAGE);
    if (!fixed_width)
        selection.width = choose_width(&shader->info, program, pressure[INTEL_VECTOR_FILE], scalar_dwords);
    if (selection.width != program->width)
        intel_select(shader, selection, program);

    for (;;) {
        program->mir.files[INTEL_VECTOR_FILE].count = vector_capacity(program, program->width, scalar_dwords);
        schedule(program, pressure[INTEL_VECTOR_FILE]);
        mir_allocate(&program->mir);
        unsigned used = program->mir.usage[INTEL_SCALAR_FILE].registers;
        bool scalars_fit = used <= MAX_SCALAR_USAGE && !program->mir.usage[INTEL_SCALAR_FILE].slots;
        if (scalars_fit &&
            program->mir.usage[INTEL_VECTOR_FILE].registers <= vector_capacity(program, program->width, used))
            return;
        if (!scalars_fit && selection.without_scalars)
            arena_fail(shader->arena, "the shader keeps too many results of subgroup operations at once");
        selection.without_scalars |= !scalars_fit;
        scalar_dwords = MIN(MAX(used, scalar_dwords), MAX_SCALAR_USAGE);
        intel_select(shader, selection, program);
    }
}

static void dump(const struct ir_shader *shader, const struct intel_shader *result)
{
    struct debug_dump text;
    if (ir_dump_begin(&text, shader, DEBUG_DISASSEMBLY, "disassembly")) {
        intel_disassemble(text.file, result->code, result->code_size);
        ir_dump_end(&text, shader);
    }
    const struct ir_statistic statistics[] = {
        {"width", result->width},       {"instructions", result->instructions},  {"code_bytes", result->code_size},
        {"messages", result->messages}, {"registers", result->registers},        {"spills", result->spills},
        {"reloads", result->reloads},   {"scratch_bytes", result->scratch_size},
    };
    ir_dump_statistics(shader, statistics, ARRAY_SIZE(statistics));
}

const enum ir_stage intel_stage_order[] = {IR_STAGE_COMPUTE,      IR_STAGE_FRAGMENT, IR_STAGE_MESH,
                                           IR_STAGE_TASK,         IR_STAGE_GEOMETRY, IR_STAGE_TESS_EVAL,
                                           IR_STAGE_TESS_CONTROL, IR_STAGE_VERTEX};

void intel_plan_stages(struct intel_compile_options *options, struct ir_shader *const stages[IR_STAGE_COUNT])
{
    if (stages[IR_STAGE_TESS_CONTROL] && stages[IR_STAGE_TESS_EVAL])
        intel_plan_patches(options, stages[IR_STAGE_TESS_CONTROL], stages[IR_STAGE_TESS_EVAL]);
    if (stages[IR_STAGE_MESH])
        intel_plan_meshes(options, stages[IR_STAGE_MESH], stages[IR_STAGE_FRAGMENT]);
}

void intel_note_inputs(struct intel_compile_options *options, enum ir_stage stage, const struct intel_interface *inputs)
{
    options->feeds_shader = stage != IR_STAGE_FRAGMENT;
    options->passed_slots = inputs->input_slots;
    options->varyings = inputs->varyings;
    options->distance_varyings = inputs->distance_varyings;
}

void intel_compile(struct ir_shader *shader, const struct intel_compile_options *options, struct intel_shader *result)
{
    struct ir_shader_info *info = &shader->info;
    if (info->shared_size > INTEL_MAX_SHARED_BYTES || ir_workgroup_invocations(info) > INTEL_MAX_INVOCATIONS)
        arena_fail(shader->arena, "the workgroup has more than %d invocations or %d bytes of shared memory",
                   INTEL_MAX_INVOCATIONS, INTEL_MAX_SHARED_BYTES);
    *result = (struct intel_shader){
        .shared_size = info->shared_size,
        .interface = {.varyings = options->varyings, .distance_varyings = options->distance_varyings}};
    ir_gather_info(shader);
    info->subgroup_size = options->required_width ? options->required_width
                          : observes_width(info)  ? INTEL_SUBGROUP_SIZE
                                                  : 0;
    result->interface.two_sources = info->stage == IR_STAGE_FRAGMENT && info->fragment.second_color &&
                                    info->outputs_written >> IR_RESULT_SECOND_COLOR == 1;
    /* Messages with a stencil value or a second colour have eight lanes; with a mask, only those are all vectors. */
    if (info->stage < IR_STAGE_FRAGMENT ||
        (info->stage == IR_STAGE_FRAGMENT &&
         (result->interface.two_sources ||
          info->outputs_written & (BIT(IR_RESULT_STENCIL) | BIT(IR_RESULT_SAMPLE_MASK)))))
        info->subgroup_size = INTEL_MIN_WIDTH;
    lower(shader, options, result);

    struct intel_program program;
    select_and_allocate(shader, (struct intel_selection){result, options}, &program);
    uint64_t private_size = align_up(info->scratch_size, 4) * intel_scratch_lanes(info);
    uint64_t scratch_size = private_size + (uint64_t)program.mir.usage[INTEL_VECTOR_FILE].slots * program.width * 4;
    if (scratch_size > INTEL_MAX_SCRATCH_BYTES)
        arena_fail(shader->arena, "the shader needs more than %d bytes of private memory for a thread",
                   INTEL_MAX_SCRATCH_BYTES);
    program.spill_offset = private_size;

    struct intel_assembly assembly = intel_emit(&program);
    intel_resolve_branches(&assembly);
    intel_assemble(&assembly, result);
    result->width = program.width;
    result->threads = DIV_ROUND_UP(ir_workgroup_invocations(info), program.width);
    result->scratch_size = scratch_size;
    result->uses_barrier = program.uses_barrier;
    result->registers = assembly.registers;
    result->spills = program.mir.spills;
    result->reloads = program.mir.reloads;
    dump(shader, result);
}
