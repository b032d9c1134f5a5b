/* The draw commands, which cut draws into pieces. */
#include "cpu/raster/assembly.h"
#include "cpu/raster/raster.h"
#include "cpu/raster/stages/stages.h"
#include "scoria/backend.h"

/* Pieces shrink down to this, so that every thread gets several. Smaller ones share fewer vertices. */
enum { MIN_PIECE_PRIMITIVES = 256, PIECES_PER_THREAD = 8 };

struct indirect_draw {
    struct raster_vertex_draw draw;
    struct vk_indirect_draw indirect;
};

struct feedback_draw {
    struct raster_vertex_draw draw;
    struct vk_feedback_draw source;
};

struct condition_command {
    struct cpu_command command;
    const uint32_t *word;
    bool inverted;
};

static uint32_t primitives_per_piece(const struct cpu_raster *raster, const struct raster_vertex_draw *draw,
                                     uint32_t corners, uint64_t total)
{
    uint32_t weight = draw->base.state->pipeline->primitive_weight * bit_count(raster_views(raster));
    uint64_t share = total * weight / (PIECES_PER_THREAD * raster->worker_count);
    uint32_t count = CLAMP(share, MIN_PIECE_PRIMITIVES, RASTER_PIECE_PRIMITIVES) / weight;
    return CLAMP(count, 1, RASTER_PIECE_CORNERS / corners);
}

static void queue_draw(struct cpu_raster *raster, const struct raster_vertex_draw *draw)
{
    const uint32_t length = raster_draw_length(draw), instances = draw->arguments.instance_count;
    const uint32_t weight = draw->base.state->pipeline->primitive_weight;
    const struct raster_topology topology = raster_topology_of(&draw->base.state->assembly);
    struct raster_piece piece = {raster_run_vertex_piece, &draw->base, .end = length, .instance_count = 1};
    if (raster_skips(raster) || !length)
        return;
    if (instances == 1 && (uint64_t)length * weight <= MIN_PIECE_PRIMITIVES / 2) {
        raster_queue(raster, &piece, length * weight);
        return;
    }

    const uint32_t primitives = (length - 1) / topology.step + 1;
    const uint32_t limit = primitives_per_piece(raster, draw, topology.corners, (uint64_t)primitives * instances);
    const bool in_turn = primitives > limit && raster_stipples_strips(draw->base.state);
    for (; piece.first_instance < instances; piece.first_instance += piece.instance_count) {
        piece.instance_count = CLAMP(limit / primitives, 1, instances - piece.first_instance);
        piece.strip_start = piece.first_primitive = 0;
        for (piece.begin = 0; piece.begin < length; piece.begin = piece.end) {
            piece.end = piece.begin + MIN(limit * topology.step, length - piece.begin);
            raster_queue(raster, &piece, MIN(primitives, limit) * piece.instance_count * weight);
            if (UNLIKELY(in_turn))
                raster_run_pieces(raster);
            if (piece.end < length)
                raster_skip_piece(&piece);
        }
    }
}

static void execute_draw(struct cpu_executor *executor, const struct cpu_command *command)
{
    queue_draw(executor->raster, (const struct raster_vertex_draw *)command);
}

static struct raster_vertex_draw *record_vertex_draw(struct vk_command_buffer *cmd, cpu_command_function *execute,
                                                     size_t size)
{
    struct raster_vertex_draw *draw = raster_record_draw(cmd, execute, size);
    if (draw)
        draw->streams = ((struct cpu_command_buffer *)cmd)->raster.streams;
    return draw;
}

void backend_cmd_draw(struct vk_command_buffer *cmd, const struct vk_draw *arguments)
{
    struct raster_vertex_draw *draw = record_vertex_draw(cmd, execute_draw, sizeof *draw);
    if (draw)
        draw->arguments = *arguments;
}

static struct vk_draw read_arguments(const struct vk_indirect_draw *indirect, uint32_t index)
{
    const void *address = (const void *)(uintptr_t)(indirect->address + (uint64_t)index * indirect->stride);
    if (indirect->kind == VK_INDIRECT_INDICES) {
        const VkDrawIndexedIndirectCommand *source = address;
        return (struct vk_draw){true,
                                source->indexCount,
                                source->firstIndex,
                                source->vertexOffset,
                                source->instanceCount,
                                source->firstInstance,
                                index};
    }
    const VkDrawIndirectCommand *source = address;
    return (struct vk_draw){
        false, source->vertexCount, source->firstVertex, 0, source->instanceCount, source->firstInstance, index};
}

static void execute_indirect(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct indirect_draw *source = (const struct indirect_draw *)command;
    uint32_t count = source->indirect.count;
    if (source->indirect.count_address)
        count = MIN(count, *(const uint32_t *)(uintptr_t)source->indirect.count_address);
    for (uint32_t index = 0; index < count; index++) {
        struct vk_draw arguments = read_arguments(&source->indirect, index);
        if (!arguments.count || !arguments.instance_count)
            continue;
        struct raster_vertex_draw *draw = raster_alloc_draw(executor->raster, sizeof *draw);
        *draw = (struct raster_vertex_draw){source->draw.base, source->draw.streams, arguments};
        queue_draw(executor->raster, draw);
    }
}

void backend_cmd_draw_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *indirect)
{
    if (indirect->kind == VK_INDIRECT_MESH || indirect->kind == VK_INDIRECT_MESH_NV) {
        raster_cmd_draw_mesh_indirect(cmd, indirect);
        return;
    }
    struct indirect_draw *draw = (struct indirect_draw *)record_vertex_draw(cmd, execute_indirect, sizeof *draw);
    if (draw)
        draw->indirect = *indirect;
}

static void execute_feedback_draw(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct feedback_draw *recorded = (const struct feedback_draw *)command;
    const struct vk_feedback_draw *source = &recorded->source;
    uint32_t bytes = *(const uint32_t *)(uintptr_t)source->counter;
    struct raster_vertex_draw *draw = raster_alloc_draw(executor->raster, sizeof *draw);
    *draw = recorded->draw;
    draw->arguments = (struct vk_draw){
        .count = (bytes - MIN(source->skipped, bytes)) / source->stride,
        .instance_count = source->instance_count,
        .first_instance = source->first_instance,
    };
    queue_draw(executor->raster, draw);
}

void backend_cmd_draw_feedback(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source)
{
    struct feedback_draw *draw = (struct feedback_draw *)record_vertex_draw(cmd, execute_feedback_draw, sizeof *draw);
    if (draw)
        draw->source = *source;
}

static void execute_condition(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct condition_command *condition = (const struct condition_command *)command;
    executor->skips = condition->word && (*condition->word != 0) == condition->inverted;
}

void backend_cmd_set_condition(struct vk_command_buffer *cmd, uint64_t address, bool inverted)
{
    struct condition_command *condition = cpu_cmd_add(cmd, "condition", execute_condition, sizeof *condition);
    if (!condition)
        return;
    condition->word = (const uint32_t *)(uintptr_t)address;
    condition->inverted = inverted;
}
