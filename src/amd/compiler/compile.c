/* The order of the steps from linked IR to RDNA 2 code. */
#include "amd/compiler/lower.h"
#include "amd/hw/registers.h"
#include "compiler/backend/divergence.h"
#include "compiler/ir/dump.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/link.h"
#include "compiler/passes/opt.h"
#include "scoria/compiler.h"

static unsigned widen(const struct ir_instr *instr, unsigned bit_size)
{
    const bool only_moves = instr->op == IR_OP_BCSEL || instr->op == IR_OP_FNEG || instr->op == IR_OP_FABS;
    return only_moves || (bit_size == 16 && amd_packed_opcode(instr->op)) ? 0 : 32;
}

const struct target amd_target = {
    .name = "navi21",
    .lowerings = TARGET_LOWER_FDIV | TARGET_LOWER_FPOW | TARGET_LOWER_SIGN | TARGET_LOWER_LDEXP | TARGET_LOWER_IDIV |
                 TARGET_LOWER_BITFIELD,
    .widen = widen,
    .widens_interface = true,
    .max_unrolled_size = 1024,
    .max_select_size = 8,
    .max_indexed_size = 16,
    .max_loop_values = 64,
    .max_shared_rise = 64,
    .max_access_bytes = 16,
    .packs_narrow_access = true,
    .has_byte_dots = true,
    .payload_needs_shared = true,
};

static const char *name_operation(unsigned op)
{
    static const char *const pseudos[] = {"start", "select", "constant_address"};
    op -= MIR_FIRST_TARGET_OP;
    return op < AMD_OPCODE_COUNT ? amd_opcodes[op].name : pseudos[op - AMD_OPCODE_COUNT];
}

/* The hardware tells compute and task shaders their local ids, and a mesh shader only its wave. */
static void derive_compute_values(struct ir_shader *shader)
{
    const bool is_mesh = shader->info.stage == IR_STAGE_MESH;
    const uint64_t native =
        BIT64(is_mesh ? IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX : IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID) |
        BIT64(IR_SYSTEM_VALUE_WORKGROUP_ID) | BIT64(IR_SYSTEM_VALUE_NUM_WORKGROUPS) |
        BIT64(IR_SYSTEM_VALUE_SUBGROUP_ID) | BIT64(IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    if (IR_PASS(shader, ir_lower_compute_values, native) && shader->info.stage != IR_STAGE_COMPUTE)
        ir_gather_info(shader);
}

static enum amd_stage hardware_stage(enum ir_stage stage, bool is_legacy)
{
    switch (stage) {
    case IR_STAGE_COMPUTE:
    case IR_STAGE_TASK: return AMD_STAGE_COMPUTE;
    case IR_STAGE_FRAGMENT: return AMD_STAGE_PIXEL;
    case IR_STAGE_TESS_CONTROL: return AMD_STAGE_HULL;
    case IR_STAGE_GEOMETRY: return is_legacy ? AMD_STAGE_LEGACY_GEOMETRY : AMD_STAGE_NGG;
    default: return is_legacy ? AMD_STAGE_LEGACY_VERTEX : AMD_STAGE_NGG;
    }
}

static void lower_stage(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    if (binary->stage == AMD_STAGE_LEGACY_VERTEX) {
        IR_PASS(shader, amd_lower_legacy_vertex, options, binary);
        return;
    }
    switch (shader->info.stage) {
    case IR_STAGE_TESS_CONTROL: IR_PASS(shader, amd_lower_hull, options, binary); break;
    case IR_STAGE_GEOMETRY:
        if (options->is_legacy)
            IR_PASS(shader, amd_lower_legacy_geometry, options, binary);
        else
            IR_PASS(shader, amd_lower_geometry, options, binary);
        break;
    case IR_STAGE_TESS_EVAL:
    case IR_STAGE_VERTEX: IR_PASS(shader, amd_lower_vertex, options, binary); break;
    case IR_STAGE_FRAGMENT: IR_PASS(shader, amd_lower_pixel, options, binary); break;
    case IR_STAGE_MESH: IR_PASS(shader, amd_lower_mesh, options, binary); break;
    case IR_STAGE_TASK:
        IR_PASS(shader, amd_lower_task, options, &binary->user_data);
        derive_compute_values(shader);
        break;
    default: break;
    }
}

static void lower(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    shader->info.subgroup_size = AMD_WAVE_SIZE;
    IR_PASS(shader, ir_lower_to_scalar);
    IR_OPTIONAL_PASS(shader, amd_mark_constant_buffers);
    if (ir_stage_has_workgroups(shader->info.stage))
        derive_compute_values(shader);
    if (options->merged)
        IR_PASS(options->merged, ir_lower_to_scalar);
    if ((options->merged ?: shader)->info.stage == IR_STAGE_VERTEX)
        binary->vertex.attributes = amd_fetched_attributes(options->merged ?: shader, options);
    amd_plan_user_data(shader, options, binary);
    lower_stage(shader, options, binary);
    IR_PASS(shader, amd_bound_variable_arrays, options, &binary->user_data);
    IR_PASS(shader, amd_lower_images);
    IR_PASS(shader, amd_lower_subgroups);
    IR_PASS(shader, amd_lower_variable_pointers, options, &binary->user_data);
    IR_PASS(shader, amd_lower_resources, options, &binary->user_data);
    compiler_finish(shader);
    if (IR_PASS(shader, ir_lower_int64, false))
        ir_optimize(shader);
}

/* The stages' registers agree in their low bits. */
static void describe_resources(struct amd_binary *binary)
{
    const enum amd_stage stage = binary->stage;
    enum { UP_TO_PRIMITIVE_ID = 2, ALL_PRIMITIVE_VGPRS = 3 };

    const unsigned last_vgpr = log2_floor(binary->lane_arguments);
    binary->rsrc1 = AMD_SET(COMPUTE_PGM_RSRC1, VGPRS, (binary->vgprs - 1) / amd_vgpr_granule(amd_wave_size(stage))) |
                    AMD_SET(COMPUTE_PGM_RSRC1, FLOAT_MODE, AMD_FLOAT_DENORMALS_16_64) |
                    AMD_SET(COMPUTE_PGM_RSRC1, DX10_CLAMP, 1);
    binary->rsrc2 = AMD_SET(COMPUTE_PGM_RSRC2, SCRATCH_EN, binary->scratch_size != 0) |
                    AMD_SET(COMPUTE_PGM_RSRC2, USER_SGPR, binary->user_data.count);
    if (stage == AMD_STAGE_NGG || stage == AMD_STAGE_LEGACY_GEOMETRY) {
        binary->rsrc1 |= AMD_SET(SPI_SHADER_PGM_RSRC1_GS, MEM_ORDERED, 1) |
                         AMD_SET(SPI_SHADER_PGM_RSRC1_GS, GS_VGPR_COMP_CNT,
                                 binary->subgroup.invocations          ? ALL_PRIMITIVE_VGPRS
                                 : binary->subgroup.numbers_primitives ? UP_TO_PRIMITIVE_ID
                                                                       : 0);
        binary->rsrc2 |=
            AMD_SET(SPI_SHADER_PGM_RSRC2_GS, ES_VGPR_COMP_CNT, last_vgpr - amd_first_vertex_vgpr(stage)) |
            AMD_SET(SPI_SHADER_PGM_RSRC2_GS, OC_LDS_EN, AMD_GET(binary->subgroup.stages, VGT_SHADER_STAGES_EN, HS_EN)) |
            AMD_SET(SPI_SHADER_PGM_RSRC2_GS, LDS_SIZE, DIV_ROUND_UP(binary->lds_size, AMD_LDS_GRANULE));
    } else if (stage == AMD_STAGE_LEGACY_VERTEX) {
        binary->rsrc1 |= AMD_SET(SPI_SHADER_PGM_RSRC1_VS, MEM_ORDERED, 1) |
                         AMD_SET(SPI_SHADER_PGM_RSRC1_VS, VGPR_COMP_CNT, last_vgpr);
        binary->rsrc2 |= AMD_SET(SPI_SHADER_PGM_RSRC2_VS, OC_LDS_EN, binary->arguments >> AMD_ARGUMENT_OFFCHIP_OFFSET) |
                         AMD_SET(SPI_SHADER_PGM_RSRC2_VS, SO_EN, binary->arguments >> AMD_ARGUMENT_WRITE_INDEX) |
                         AMD_SET(SPI_SHADER_PGM_RSRC2_VS, SO_BASE_EN, binary->arguments >> AMD_ARGUMENT_BUFFER_OFFSET);
    } else if (stage == AMD_STAGE_HULL) {
        binary->rsrc1 |= AMD_SET(SPI_SHADER_PGM_RSRC1_HS, MEM_ORDERED, 1) |
                         AMD_SET(SPI_SHADER_PGM_RSRC1_HS, LS_VGPR_COMP_CNT, last_vgpr - amd_first_vertex_vgpr(stage));
        binary->rsrc2 |= AMD_SET(SPI_SHADER_PGM_RSRC2_HS, OC_LDS_EN, 1) |
                         AMD_SET(SPI_SHADER_PGM_RSRC2_HS, LDS_SIZE, DIV_ROUND_UP(binary->lds_size, AMD_LDS_GRANULE));
    } else if (stage == AMD_STAGE_PIXEL) {
        binary->rsrc1 |= AMD_SET(SPI_SHADER_PGM_RSRC1_PS, MEM_ORDERED, 1);
        for (unsigned input = 0; input < AMD_PS_INPUT_COUNT; input++)
            binary->pixel.enabled |= (binary->lane_arguments >> amd_pixel_argument(input, 0) & 1) << input;
    } else {
        binary->rsrc1 |= AMD_SET(COMPUTE_PGM_RSRC1, WGP_MODE, 1) | AMD_SET(COMPUTE_PGM_RSRC1, MEM_ORDERED, 1);
        /* The flags for the workgroup's id and info are in the order of those arguments. */
        binary->rsrc2 |= binary->arguments >> AMD_ARGUMENT_WORKGROUP_ID << AMD_FIELD_LOW(COMPUTE_PGM_RSRC2, TGID_X_EN) |
                         AMD_SET(COMPUTE_PGM_RSRC2, TIDIG_COMP_CNT, last_vgpr) |
                         AMD_SET(COMPUTE_PGM_RSRC2, LDS_SIZE, DIV_ROUND_UP(binary->lds_size, AMD_LDS_GRANULE));
    }
}

static void dump(const struct ir_shader *shader, const struct amd_binary *binary)
{
    struct debug_dump dump;
    if (ir_dump_begin(&dump, shader, DEBUG_DISASSEMBLY, "disassembly")) {
        amd_disassemble(dump.file, binary->words, binary->code_size / sizeof *binary->words,
                        amd_wave_size(binary->stage));
        ir_dump_end(&dump, shader);
    }
    const struct ir_statistic statistics[] = {{"instructions", binary->instructions},
                                              {"code_bytes", binary->code_size},
                                              {"vgprs", binary->vgprs},
                                              {"sgprs", binary->sgprs},
                                              {"spills", binary->spills},
                                              {"lds_bytes", binary->lds_size},
                                              {"scratch_bytes", binary->scratch_size}};
    ir_dump_statistics(shader, statistics, ARRAY_SIZE(statistics));
}

struct amd_binary amd_compile(struct ir_shader *shader, const struct amd_compile_options *options)
{
    if (ir_workgroup_invocations(&shader->info) > AMD_MAX_INVOCATIONS || shader->info.shared_size > AMD_MAX_LDS_SIZE)
        arena_fail(shader->arena, "a workgroup has at most %d invocations and %d bytes of shared memory",
                   AMD_MAX_INVOCATIONS, AMD_MAX_LDS_SIZE);
    struct amd_binary binary = {.stage = hardware_stage(shader->info.stage, options->is_legacy),
                                .is_internal = shader->info.internal};
    lower(shader, options, &binary);
    binary.lds_size = shader->info.shared_size;
    binary.scratch_size = align_up(shader->info.scratch_size, sizeof(uint32_t));
    ir_analyze_divergence(shader);
    ir_dump_shader(shader, DEBUG_FINAL_IR);

    struct mir_program program = {.arena = shader->arena, .op_name = name_operation};
    amd_select(shader, options, &binary, &program);
    mir_remove_dead_code(&program);
    amd_combine(&program);
    if (binary.lds_size)
        amd_pair_lds_reads(&program);
    amd_schedule(&program);
    mir_allocate(&program);

    struct amd_code code = amd_expand(&program, &binary);
    amd_simplify_branches(&code);
    amd_insert_waits(&code);
    amd_assemble(&code, shader, &binary);
    describe_resources(&binary);
    dump(shader, &binary);
    return binary;
}

static struct ir_shader *make_empty_shader(struct arena *arena, enum ir_stage stage, const char *name)
{
    struct ir_builder b;
    struct ir_shader *empty = ir_shader_create(arena, &amd_target, stage, name);
    empty->info.internal = true;
    ir_builder_init(&b, empty, &empty->main);
    ir_builder_finish(&b);
    return empty;
}

static struct amd_binary compile_hull(struct ir_shader *const *shaders, struct amd_compile_options *options)
{

    options->patches = amd_lay_out_patches(shaders[IR_STAGE_TESS_CONTROL], shaders[IR_STAGE_TESS_EVAL],
                                           options->state->assembly.patch_control_points);

    options->merged = shaders[IR_STAGE_VERTEX];
    struct amd_binary hull = amd_compile(shaders[IR_STAGE_TESS_CONTROL], options);
    hull.patch_config = AMD_SET(VGT_LS_HS_CONFIG, NUM_PATCHES, options->patches.count) |
                        AMD_SET(VGT_LS_HS_CONFIG, HS_NUM_INPUT_CP, options->patches.input_points) |
                        AMD_SET(VGT_LS_HS_CONFIG, HS_NUM_OUTPUT_CP, options->patches.output_points);
    return hull;
}

static struct amd_binary compile_copy_shader(const struct ir_shader *geometry, struct amd_compile_options options)
{
    const struct amd_ring_layout layout = amd_lay_out_ring(geometry);
    struct ir_shader *copy = make_empty_shader(geometry->arena, IR_STAGE_VERTEX, "copy");
    copy->info.feedback = geometry->info.feedback;
    options.copied = &layout;
    options.merged = NULL;
    return amd_compile(copy, &options);
}

struct amd_graphics_binaries amd_compile_graphics(struct ir_shader *shaders[IR_STAGE_COUNT],
                                                  struct amd_compile_options options)
{
    struct amd_graphics_binaries binaries = {0};
    struct ir_shader *vertices = shaders[IR_STAGE_MESH] ?: shaders[IR_STAGE_TESS_EVAL] ?: shaders[IR_STAGE_VERTEX];
    struct ir_shader *last = shaders[IR_STAGE_GEOMETRY] ?: vertices;
    if (!shaders[IR_STAGE_FRAGMENT])
        shaders[IR_STAGE_FRAGMENT] = make_empty_shader(last->arena, IR_STAGE_FRAGMENT, "empty");
    options.parameters = shaders[IR_STAGE_FRAGMENT]->info.inputs_read;
    options.is_legacy = last->info.stage != IR_STAGE_MESH &&
                        (last->info.feedback.enabled ||
                         (last != vertices && !amd_geometry_fits_ngg(last, shaders[IR_STAGE_TESS_EVAL])));
    if (last->info.stage == IR_STAGE_MESH)
        options.per_primitive = options.parameters & amd_per_primitive_slots(&last->info);
    else if (last->info.stage == IR_STAGE_VERTEX && !options.is_legacy)
        options.per_primitive = options.parameters & BIT64(IR_SLOT_PRIMITIVE_ID);
    const bool has_primitive_id =
        last == vertices && !shaders[IR_STAGE_MESH] && options.parameters & BIT64(IR_SLOT_PRIMITIVE_ID);
    const bool reads_patch_id =
        shaders[IR_STAGE_TESS_EVAL] && bitset_test(vertices->info.system_values_read, IR_SYSTEM_VALUE_PRIMITIVE_ID);
    options.has_task_shader = shaders[IR_STAGE_TASK];
    if (options.has_task_shader)
        binaries.task = amd_compile(shaders[IR_STAGE_TASK], &options);
    if (shaders[IR_STAGE_TESS_EVAL])
        binaries.hull = compile_hull(shaders, &options);
    options.merged = last == vertices ? NULL : vertices;
    if (options.is_legacy)
        binaries.vertex = options.merged ? compile_copy_shader(last, options) : amd_compile(last, &options);
    if (!options.is_legacy || options.merged)
        binaries.geometry = amd_compile(last, &options);
    struct amd_vertex_outputs *outputs = options.is_legacy ? &binaries.vertex.vertex : &binaries.geometry.vertex;
    outputs->has_primitive_id = has_primitive_id;
    /* RADV does not ask for it under a geometry shader. */
    outputs->needs_patch_id = reads_patch_id && !options.merged;
    options.merged = NULL;
    binaries.pixel = amd_compile(shaders[IR_STAGE_FRAGMENT], &options);
    return binaries;
}
