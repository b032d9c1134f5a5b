/* The tessellation and geometry stages, and how they and the vertex stage share the URB. */
#include "intel/vulkan/commands.h"
#include "util/tessellator.h"

enum { BLOCK_LINES = 128, LINE_SLOTS = 4, ANY_COUNT_LINES = 9 };
enum { HULL_THREADS = 336, DOMAIN_THREADS = 546, GEOMETRY_THREADS = 336, MAX_PATCH_SIZE = 32 };
enum { VERTEX_ENTRIES_FOR_BLOCKS = 192, DOMAIN_ENTRIES_FOR_BLOCKS = 324 };

void intel_describe_primitive_stages(struct vk_physical_device *physical)
{
    struct vk_features *features = &physical->features;
    struct vk_properties *limits = &physical->properties;
    uint32_t components = limits->maxVertexOutputComponents;
    features->tessellationShader = features->geometryShader = features->shaderTessellationAndGeometryPointSize = true;
    features->multiviewTessellationShader = features->multiviewGeometryShader = true;
    limits->maxTessellationGenerationLevel = TESS_MAX_LEVEL;
    limits->maxTessellationPatchSize = MAX_PATCH_SIZE;
    limits->maxTessellationControlPerVertexInputComponents = limits->maxGeometryInputComponents = components;
    limits->maxTessellationControlPerVertexOutputComponents = limits->maxGeometryOutputComponents = components;
    limits->maxTessellationEvaluationInputComponents = limits->maxTessellationEvaluationOutputComponents = components;
    limits->maxTessellationControlPerPatchOutputComponents = 128;
    limits->maxTessellationControlTotalOutputComponents = 2048;
    limits->maxGeometryShaderInvocations = 32;
    limits->maxGeometryOutputVertices = 256;
    limits->maxGeometryTotalOutputComponents = 1024;
}

struct intel_urb_vertex intel_divide_urb(const struct intel_stage *stage, unsigned start, unsigned blocks,
                                         unsigned max_entries)
{
    unsigned lines = DIV_ROUND_UP(stage->shader.interface.entry_slots, LINE_SLOTS);
    unsigned entries = MIN(blocks * BLOCK_LINES / lines, max_entries);
    return (struct intel_urb_vertex){lines < ANY_COUNT_LINES ? entries & ~7u : entries, lines - 1, start};
}

/* The last stage's entries are released in blocks only if it has enough of them. */
static void share_urb(struct intel_pipeline *pipeline)
{
    static const uint16_t max_entries[] = {3576, 1548, 3576, 1548};
    unsigned stages = pipeline->base.stages & bit_mask(IR_STAGE_FRAGMENT), start = INTEL_URB_START;
    unsigned blocks = (INTEL_URB_END - INTEL_URB_START) / bit_count(stages), last = log2_floor(stages);
    struct intel_urb_vertex *urb = pipeline->primitives.urb;
    for (unsigned stage = 0; stage < IR_STAGE_FRAGMENT; stage++)
        urb[stage] = (struct intel_urb_vertex){.start = INTEL_URB_START};
    for_each_bit (stage, stages) {
        urb[stage] = intel_divide_urb(intel_stage_of(pipeline, stage), start, blocks, max_entries[stage]);
        start += blocks;
    }
    unsigned needed = last == IR_STAGE_VERTEX ? VERTEX_ENTRIES_FOR_BLOCKS : DOMAIN_ENTRIES_FOR_BLOCKS;
    pipeline->release_block =
        last == IR_STAGE_GEOMETRY || urb[last].entries < needed ? INTEL_RELEASE_PER_PRIMITIVE : INTEL_RELEASE_BLOCK_32;
}

/* How many large patches wait for a thread at most, by Intel's advice; 0 for all eight. */
static unsigned patch_threshold(unsigned vertices)
{
    return vertices <= 4 ? 0 : vertices <= 10 ? 8 - (vertices + 1) / 2 : vertices <= 14 ? 2 : 1;
}

static void describe_tessellation(struct intel_pipeline *pipeline, const struct ir_shader_info *info)
{
    static const uint8_t spacings[] = {
        [IR_SPACING_FRACTIONAL_ODD] = INTEL_SPACING_ODD, [IR_SPACING_FRACTIONAL_EVEN] = INTEL_SPACING_EVEN};
    const struct vk_assembly_state *assembly = &pipeline->base.state->assembly;
    const struct intel_stage *hull = intel_stage_of(pipeline, IR_STAGE_TESS_CONTROL);
    const struct intel_stage *domain = intel_stage_of(pipeline, IR_STAGE_TESS_EVAL);
    const struct intel_interface *interface = &domain->shader.interface;
    bool triangles = info->tess.domain == IR_PRIMITIVE_TRIANGLES;
    bool clockwise =
        (info->tess.winding == IR_WINDING_CW) != (assembly->domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT);
    pipeline->primitives.hull = (struct intel_hull_shader){
        .last_instance = hull->shader.threads - 1,
        .max_threads = HULL_THREADS - 1,
        .enable = true,
        .kernel = hull->code.address - INTEL_DRIVER_BASE,
        .scratch_surface = hull->scratch_surface,
        .statistics = true,
        .primitive_id = hull->shader.interface.reads_primitive_id,
        .patch_threshold = patch_threshold(assembly->patch_control_points),
        .dispatch = INTEL_HULL_EIGHT_PATCHES,
        .first_register = hull->shader.interface.first_register % 32,
        .vertex_handles = true,
        .first_register_high = hull->shader.interface.first_register / 32,
    };
    /* Slices get patches only in turn (22012699309), and not at all if those have ids (14015055625). The sizes of the
     * blocks are Intel's advice. */
    pipeline->primitives.tessellator = (struct intel_tessellator){
        .enable = true,
        .domain = triangles                                 ? INTEL_DOMAIN_TRIANGLES
                  : info->tess.domain == IR_PRIMITIVE_QUADS ? INTEL_DOMAIN_QUADS
                                                            : INTEL_DOMAIN_ISOLINES,
        .output = interface->corners - 1 + (interface->corners == 3 && !clockwise),
        .spacing = spacings[info->tess.spacing],
        .distribution = pipeline->primitives.counts_primitives ? INTEL_PATCHES_ONE_SLICE : INTEL_PATCHES_IN_TURN,
        .small_patch = 3,
        .block_size = 8,
        .accumulator = 1,
        .max_odd_level = TESS_MAX_LEVEL - 1,
        .max_even_level = TESS_MAX_LEVEL,
    };
    pipeline->primitives.domain = (struct intel_domain_shader){
        .kernel = domain->code.address - INTEL_DRIVER_BASE,
        .scratch_surface = domain->scratch_surface,
        .read_length = interface->pushed_rows,
        .first_register = interface->first_register,
        .enable = true,
        .third_coordinate = triangles,
        .simd8 = true,
        .no_primitive_id = !interface->reads_primitive_id,
        .statistics = true,
        .max_threads = DOMAIN_THREADS - 1,
        .cull_distances = intel_cull_mask(interface),
        .clip_distances = intel_clip_mask(interface),
    };
}

static struct intel_geometry_shader describe_geometry(const struct intel_stage *stage,
                                                      const struct ir_shader_info *info)
{
    static const uint8_t topologies[] = {INTEL_TOPOLOGY_POINTS, INTEL_TOPOLOGY_LINE_STRIP,
                                         INTEL_TOPOLOGY_TRIANGLE_STRIP};
    const struct intel_interface *interface = &stage->shader.interface;
    return (struct intel_geometry_shader){
        .kernel = stage->code.address - INTEL_DRIVER_BASE,
        .input_vertices = ir_primitive_vertices(info->geometry.input_primitive),
        .scratch_surface = stage->scratch_surface,
        .first_register = interface->first_register,
        .vertex_handles = true,
        .topology = topologies[interface->corners - 1],
        .last_vertex_slot = interface->vertex_slots - 1,
        .enable = true,
        .swap_leading = true,
        .statistics = true,
        .primitive_id = interface->reads_primitive_id,
        .default_stream = interface->has_streams ? 0 : lowest_bit(MAX(info->active_streams, 1)),
        .stream_ids = interface->has_streams,
        .dispatch = INTEL_GEOMETRY_SIMD8,
        .last_instance = MAX(info->geometry.invocations, 1) - 1,
        .cut_rows = interface->cut_rows,
        .max_threads = GEOMETRY_THREADS - 1,
        .cull_distances = intel_cull_mask(interface),
        .clip_distances = intel_clip_mask(interface),
    };
}

void intel_init_primitive_stages(struct intel_pipeline *pipeline,
                                 const struct ir_shader_info *const shaders[IR_STAGE_COUNT])
{
    const unsigned stages = pipeline->base.stages & bit_mask(IR_STAGE_FRAGMENT);
    bool counts = pipeline->fragment.shader.interface.distance_varyings & BIT(INTEL_PRIMITIVE_ID_VARYING) &&
                  !pipeline->last->writes_primitive_id;
    for_each_bit (stage, stages)
        counts |= intel_stage_of(pipeline, stage)->shader.interface.reads_primitive_id;
    pipeline->primitives.counts_primitives = counts;
    share_urb(pipeline);
    intel_init_feedback(pipeline, &shaders[log2_floor(stages)]->feedback);
    if (shaders[IR_STAGE_TESS_EVAL])
        describe_tessellation(pipeline, shaders[IR_STAGE_TESS_EVAL]);
    if (shaders[IR_STAGE_GEOMETRY])
        pipeline->primitives.geometry =
            describe_geometry(intel_stage_of(pipeline, IR_STAGE_GEOMETRY), shaders[IR_STAGE_GEOMETRY]);
}

void intel_emit_domain_stage(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    intel_pack_domain_shader(intel_reserve(cmd, INTEL_DWORDS_domain_shader), &pipeline->primitives.domain);
}

void intel_emit_primitive_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    static const uint8_t mesh_commands[] = {INTEL_LAYOUT_mesh_control, INTEL_LAYOUT_task_control, INTEL_LAYOUT_urb_mesh,
                                            INTEL_LAYOUT_urb_task};
    const struct intel_primitive_state *state = &pipeline->primitives;
    bool is_plain = !state->hull.enable && !state->geometry.enable, stays_plain = is_plain && cmd->has_plain_stages;
    for (unsigned stage = 0; stage < (stays_plain ? 1 : ARRAY_SIZE(state->urb)); stage++) {
        uint32_t packed[INTEL_DWORDS_urb_vertex];
        intel_pack_urb_vertex(packed, &state->urb[stage]);
        intel_emit_as(cmd, INTEL_LAYOUT_urb_vertex + stage, packed);
    }
    if (stays_plain)
        return;
    cmd->has_plain_stages = is_plain;
    for (size_t i = 0; i < ARRAY_SIZE(mesh_commands); i++)
        intel_emit_empty(cmd, mesh_commands[i]);
    intel_pack_hull_shader(intel_reserve(cmd, INTEL_DWORDS_hull_shader), &state->hull);
    intel_pack_tessellator(intel_reserve(cmd, INTEL_DWORDS_tessellator), &state->tessellator);
    intel_emit_domain_stage(cmd, pipeline);
    intel_pack_geometry_shader(intel_reserve(cmd, INTEL_DWORDS_geometry_shader), &state->geometry);
}
