/* The shaders of transfers. An invocation moves one element: the most bytes, up to 16, that all addresses allow. */
#include "drm/transfer.h"

#include "vulkan/shader.h"

enum { GROUP_SIZE = 64, BOX_GROUP_ROWS = 4, LARGEST_ELEMENT = 16 };

/* The bits of a pipeline's number. The low three are the logarithm of the element's size, or QUERIES. */
enum { ELEMENT_BITS = 7, QUERIES = 7, ONE_ROW = BIT(3), TO_TILES = BIT(4), FROM_TILES = BIT(5), FILLS = BIT(6) };

struct recipe {
    const struct drm_transfers *transfers;
    unsigned number;
};

struct box_constants {
    struct drm_place to;
    union {
        struct drm_place from;
        uint8_t pattern[LARGEST_ELEMENT];
    };
    uint32_t bytes, rows;
};

struct query_constants {
    uint64_t to, to_stride, from;
    uint32_t from_stride, available_offset, value_count, count, flags;
};

static ir_ref load_dword(struct ir_builder *b, size_t offset)
{
    return ir_load_push_constant(b, 1, 32, ir_imm32(b, offset), 4, IR_ACCESS_CONSTANT);
}

static ir_ref load_qword(struct ir_builder *b, size_t offset)
{
    ir_ref low = load_dword(b, offset);
    return ir_pack_64(b, low, load_dword(b, offset + 4));
}

static ir_ref add_product(struct ir_builder *b, ir_ref address, ir_ref index, ir_ref stride)
{
    return ir_iadd(b, address, ir_imul(b, ir_u2u(b, 64, index), ir_u2u(b, 64, stride)));
}

#define PLACE(member) (place + offsetof(struct drm_place, member))

/* Sets a base and an offset. `place` is where the push constants describe it. */
static void locate(struct ir_builder *b, const struct recipe *recipe, size_t place, bool tiled, const ir_ref at[3],
                   ir_ref out[2])
{
    out[0] = load_qword(b, PLACE(address));
    out[1] = at[0];
    if (recipe->number & ONE_ROW)
        return;
    ir_ref pitch = load_dword(b, PLACE(row_pitch));
    if (tiled) {
        ir_ref first_row = ir_iadd(b, load_dword(b, PLACE(y)), ir_imul(b, at[2], load_dword(b, PLACE(slice_rows))));
        ir_ref x = ir_iadd(b, at[0], load_dword(b, PLACE(x)));
        out[1] = recipe->transfers->tiled_offset(b, x, ir_iadd(b, first_row, at[1]), pitch);
    } else {
        out[1] = ir_iadd(b, at[0], ir_imul(b, at[1], pitch));
    }
    out[0] = add_product(b, out[0], at[2], load_qword(b, PLACE(slice_pitch)));
}

static void build_box(struct ir_builder *b, const struct recipe *recipe, ir_ref id)
{
    unsigned size = BIT(recipe->number & ELEMENT_BITS), components = DIV_ROUND_UP(size, 4), bit_size = 8 * MIN(size, 4);
    ir_ref at[] = {ir_imul_imm(b, ir_extract(b, id, 0), size), ir_extract(b, id, 1), ir_extract(b, id, 2)}, place[2],
           value;
    ir_ref inside = ir_ult(b, at[0], load_dword(b, offsetof(struct box_constants, bytes)));
    if (!(recipe->number & ONE_ROW))
        inside = ir_iand(b, inside, ir_ult(b, at[1], load_dword(b, offsetof(struct box_constants, rows))));
    ir_push_if(b, inside);
    if (recipe->number & FILLS) {
        value = ir_load_push_constant(b, components, bit_size, ir_imm32(b, offsetof(struct box_constants, pattern)), 4,
                                      IR_ACCESS_CONSTANT);
    } else {
        locate(b, recipe, offsetof(struct box_constants, from), recipe->number & FROM_TILES, at, place);
        value = ir_load_global(b, components, bit_size, place[0], place[1], size, 0);
    }
    locate(b, recipe, offsetof(struct box_constants, to), recipe->number & TO_TILES, at, place);
    ir_store_global(b, place[0], place[1], value, size, 0);
    ir_pop_if(b, 0, NULL);
}

#define QUERY(member) offsetof(struct query_constants, member)

static ir_ref has_flag(struct ir_builder *b, VkQueryResultFlags flag)
{
    return ir_ine_imm(b, ir_iand_imm(b, load_dword(b, QUERY(flags)), flag), 0);
}

/* x is the query, and y one of its values or, after them, its availability. */
static void build_queries(struct ir_builder *b, ir_ref id)
{
    ir_ref query = ir_extract(b, id, 0), index = ir_extract(b, id, 1), zero = ir_imm32(b, 0);
    ir_push_if(b, ir_ult(b, query, load_dword(b, QUERY(count))));
    ir_ref slot = add_product(b, load_qword(b, QUERY(from)), query, load_dword(b, QUERY(from_stride)));
    ir_ref available = ir_load_global(b, 1, 32, slot, load_dword(b, QUERY(available_offset)), 4, IR_ACCESS_COHERENT);
    ir_ref is_value = ir_ult(b, index, load_dword(b, QUERY(value_count))), is_final = ir_ine_imm(b, available, 0);
    ir_ref counted =
        ir_load_global(b, 2, 32, slot, ir_bcsel(b, is_value, ir_imul_imm(b, index, 8), zero), 8, IR_ACCESS_COHERENT);
    ir_ref takes_count = ir_iand(b, is_value, is_final), wide = has_flag(b, VK_QUERY_RESULT_64_BIT);

    ir_push_if(b, ir_ior(b, ir_ior(b, is_final, ir_inot(b, is_value)), has_flag(b, VK_QUERY_RESULT_PARTIAL_BIT)));
    ir_ref result = add_product(b, load_qword(b, QUERY(to)), query, load_qword(b, QUERY(to_stride)));
    ir_ref offset = ir_imul(b, index, ir_bcsel(b, wide, ir_imm32(b, 8), ir_imm32(b, 4)));
    ir_store_global(b, result, offset, ir_bcsel(b, takes_count, ir_extract(b, counted, 0), available), 4, 0);
    ir_push_if(b, wide);
    ir_store_global(b, result, ir_iadd_imm(b, offset, 4), ir_bcsel(b, takes_count, ir_extract(b, counted, 1), zero), 4,
                    0);
    ir_pop_if(b, 0, NULL);
    ir_pop_if(b, 0, NULL);
    ir_pop_if(b, 0, NULL);
}

static unsigned group_rows(unsigned number)
{
    return number & ONE_ROW ? 1 : BOX_GROUP_ROWS;
}

static void make_shader(struct arena *arena, const struct target *target, const void *key,
                        struct vk_pipeline_build *build)
{
    const struct recipe *recipe = key;
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE] =
        ir_shader_create(arena, target, IR_STAGE_COMPUTE, "transfer");
    shader->info.internal = shader->scalar = true;
    shader->info.push_constant_size = MAX(sizeof(struct box_constants), sizeof(struct query_constants));
    shader->info.workgroup_size[0] = GROUP_SIZE / group_rows(recipe->number);
    shader->info.workgroup_size[1] = group_rows(recipe->number);
    shader->info.workgroup_size[2] = 1;
    struct ir_builder b;
    ir_builder_init(&b, shader, &shader->main);
    ir_ref id = ir_load_system_value(&b, 3, 32, IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID);
    if ((recipe->number & ELEMENT_BITS) == QUERIES)
        build_queries(&b, id);
    else
        build_box(&b, recipe, id);
    ir_builder_finish(&b);
    ir_gather_info(shader);
}

/* Two threads may both make it; one is then dropped. */
static VkResult find_pipeline(struct vk_device *device, _Atomic(struct vk_pipeline *) *slot,
                              const struct vk_internal_shaders *shaders, struct vk_pipeline **pipeline)
{
    *pipeline = *slot;
    if (*pipeline)
        return VK_SUCCESS;
    VkPipeline made;
    VK_TRY(vk_create_internal_compute_pipeline(device, shaders, &made));
    if (atomic_compare_exchange_strong(slot, pipeline, vk_pipeline_from_handle(made)))
        *pipeline = vk_pipeline_from_handle(made);
    else
        vk_DestroyPipeline(vk_device_to_handle(device), made, NULL);
    return VK_SUCCESS;
}

void drm_transfers_finish(struct vk_device *device, struct drm_transfers *transfers)
{
    for (unsigned i = 0; i < DRM_TRANSFER_PIPELINES; i++)
        vk_DestroyPipeline(vk_device_to_handle(device), vk_pipeline_to_handle(transfers->pipelines[i]), NULL);
}

void drm_run_internal_shader(struct vk_command_buffer *cmd, _Atomic(struct vk_pipeline *) *slot,
                             const struct vk_internal_shaders *shaders, const void *constants, size_t size,
                             const struct vk_dispatch *dispatch)
{
    struct vk_pipeline *pipeline, *bound = cmd->compute.pipeline;
    VkResult result = find_pipeline(cmd->device, slot, shaders, &pipeline);
    if (result != VK_SUCCESS) {
        vk_command_buffer_fail(cmd, result);
        return;
    }
    uint8_t pushed[VK_MAX_PUSH_CONSTANTS];
    memcpy(pushed, cmd->push_constants, size);
    memcpy(cmd->push_constants, constants, size);
    cmd->compute.pipeline = pipeline;
    uint32_t dirty = cmd->compute.dirty |= VK_DIRTY_PIPELINE | VK_DIRTY_PUSH_CONSTANTS;
    backend_cmd_dispatch(cmd, dispatch);
    memcpy(cmd->push_constants, pushed, size);
    cmd->compute.pipeline = bound;
    cmd->compute.dirty |= dirty;
}

static void run(struct vk_command_buffer *cmd, struct drm_transfers *transfers, unsigned number, const void *constants,
                size_t size, VkExtent3D invocations)
{
    uint32_t rows = group_rows(number), columns = GROUP_SIZE / rows;
    const struct vk_dispatch dispatch = {.groups = {DIV_ROUND_UP(invocations.width, columns),
                                                    DIV_ROUND_UP(invocations.height, rows), invocations.depth}};
    drm_run_internal_shader(cmd, &transfers->pipelines[number],
                            &(struct vk_internal_shaders){make_shader, &(struct recipe){transfers, number}}, constants,
                            size, &dispatch);
}

/* Moves the origin of a linear place into its address. Returns the bits of all that an element must divide. */
static uint64_t settle(struct drm_place *place, struct drm_box box)
{
    if (!place->tiled) {
        place->address += place->x + (uint64_t)place->y * place->row_pitch;
        place->slice_pitch += (uint64_t)place->slice_rows * place->row_pitch;
        place->x = 0;
    }
    return place->address | place->x | (box.rows > 1 ? place->row_pitch : 0) |
           (box.slices > 1 ? place->slice_pitch : 0);
}

static void run_box(struct vk_command_buffer *cmd, struct drm_transfers *transfers, unsigned number,
                    struct box_constants *constants, uint64_t alignment, struct drm_box box)
{
    unsigned element = lowest_bit(alignment | settle(&constants->to, box) | box.bytes | LARGEST_ELEMENT);
    number |= element | (constants->to.tiled ? TO_TILES : 0);
    if (box.rows == 1 && box.slices == 1 && !(number & (TO_TILES | FROM_TILES)))
        number |= ONE_ROW;
    constants->bytes = box.bytes;
    constants->rows = box.rows;
    if (box.bytes)
        run(cmd, transfers, number, constants, sizeof *constants,
            (VkExtent3D){box.bytes >> element, box.rows, box.slices});
}

void drm_copy_box(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct drm_place *to,
                  const struct drm_place *from, struct drm_box box)
{
    struct box_constants constants = {.to = *to, .from = *from};
    run_box(cmd, transfers, from->tiled ? FROM_TILES : 0, &constants, settle(&constants.from, box), box);
}

void drm_fill_box(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct drm_place *to,
                  struct drm_box box, const void *pattern, unsigned size)
{
    struct box_constants constants = {.to = *to};
    for (unsigned at = 0; at < LARGEST_ELEMENT; at += size)
        memcpy(constants.pattern + at, pattern, size);
    run_box(cmd, transfers, FILLS, &constants, 0, box);
}

void drm_copy_queries(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct vk_query_copy *copy,
                      uint32_t available_offset, uint64_t address)
{
    const struct vk_query_pool *pool = copy->pool;
    struct query_constants constants = {address,      copy->stride,     vk_query_address(pool, copy->first),
                                        pool->stride, available_offset, pool->value_count,
                                        copy->count,  copy->flags};
    uint32_t results = pool->value_count + !!(copy->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    run(cmd, transfers, QUERIES | ONE_ROW, &constants, sizeof constants, (VkExtent3D){copy->count, results, 1});
}
