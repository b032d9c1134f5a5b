/* The memory of command streams, snapshots of bindings, and the commands that only order others. */
#include "cpu/runtime/command.h"

#include <unistd.h>

#include "cpu/raster/raster.h"
#include "scoria/backend.h"
#include "util/debug.h"

enum { BLOCK_SIZE = 8 << 10, EVENT_POLL_MICROSECONDS = 50 };

struct cpu_block {
    struct cpu_block *next;
    size_t size;
    char data[];
};

struct call_command {
    struct cpu_command command;
    const struct cpu_command *first;
};

struct event_command {
    struct cpu_command command;
    atomic_uint *word;
    uint32_t value;
};

static struct cpu_block *take_block(struct cpu_command_pool *pool, size_t size)
{
    struct cpu_block *block = pool->spare_blocks;
    if (block && size == BLOCK_SIZE) {
        pool->spare_blocks = block->next;
        return block;
    }
    block = vk_alloc(&pool->base.allocator, sizeof *block + size, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (block)
        block->size = size;
    return block;
}

void *cpu_stream_alloc_in_new_block(struct cpu_stream *stream, size_t size)
{
    struct cpu_block *block = take_block((struct cpu_command_pool *)stream->base.pool, MAX(size, BLOCK_SIZE));
    if (!block) {
        vk_command_buffer_fail(&stream->base, VK_ERROR_OUT_OF_HOST_MEMORY);
        return NULL;
    }
    block->next = stream->blocks;
    stream->blocks = block;
    stream->next = block->data + size;
    stream->end = block->data + block->size;
    return block->data;
}

void *backend_cmd_alloc(struct vk_command_buffer *cmd, uint32_t size, UNUSED enum vk_memory_use use, uint64_t *address)
{
    uint32_t alignment = cmd->device->physical->set_alignment;
    *address = align_up((uintptr_t)cpu_cmd_alloc(cmd, (size_t)size + alignment), alignment);
    return (void *)*address;
}

void backend_command_pool_trim(struct vk_command_pool *pool)
{
    struct cpu_command_pool *self = (struct cpu_command_pool *)pool;
    while (self->spare_blocks)
        vk_free(&pool->allocator, take_block(self, BLOCK_SIZE));
}

static void forget_snapshots(struct vk_command_buffer *base)
{
    struct cpu_command_buffer *cmd = (struct cpu_command_buffer *)base;
    memset(cmd->stream.bindings, 0, sizeof cmd->stream.bindings);
    memset(&cmd->raster, 0, sizeof cmd->raster);
}

void backend_command_buffer_reset(struct vk_command_buffer *cmd)
{
    struct cpu_stream *stream = (struct cpu_stream *)cmd;
    struct cpu_command_pool *pool = (struct cpu_command_pool *)cmd->pool;
    while (stream->blocks) {
        struct cpu_block *block = stream->blocks;
        stream->blocks = block->next;
        if (block->size == BLOCK_SIZE) {
            block->next = pool->spare_blocks;
            pool->spare_blocks = block;
        } else {
            vk_free(&pool->base.allocator, block);
        }
    }
    stream->next = stream->end = NULL;
    stream->joinable = stream->first = stream->last = NULL;
}

void backend_command_buffer_begin(struct vk_command_buffer *cmd)
{
    forget_snapshots(cmd);
}

void backend_command_buffer_end(UNUSED struct vk_command_buffer *cmd)
{
}

static const struct cpu_sets *snapshot_sets(struct vk_command_buffer *cmd, const struct vk_bindings *bound)
{
    size_t dynamic_size = bound->pipeline->layout.dynamic_count * sizeof(struct vk_range);
    struct cpu_sets *sets = cpu_cmd_alloc(cmd, sizeof *sets + dynamic_size);
    if (!sets)
        return NULL;
    memcpy(sets->sets, bound->sets, sizeof sets->sets);
    if (dynamic_size)
        memcpy(sets->dynamic_buffers, bound->dynamic_buffers, dynamic_size);
    return sets;
}

const struct cpu_bindings *cpu_cmd_bindings(struct vk_command_buffer *cmd, VkPipelineBindPoint point)
{
    const uint32_t set_bits = VK_DIRTY_SETS | VK_DIRTY_DYNAMIC_BUFFERS;
    struct vk_bindings *bound = vk_bindings_at(cmd, point);
    const struct cpu_bindings **last = &((struct cpu_stream *)cmd)->bindings[point == VK_PIPELINE_BIND_POINT_COMPUTE];
    bool same_sets = *last && !(bound->dirty & (set_bits | VK_DIRTY_PIPELINE));
    if (same_sets && !(bound->dirty & VK_DIRTY_PUSH_CONSTANTS))
        return *last;

    const struct cpu_sets *sets = same_sets ? (*last)->sets : snapshot_sets(cmd, bound);
    uint32_t push_size = bound->pipeline->layout.push_constant_size;
    struct cpu_bindings *bindings = sets ? cpu_cmd_alloc(cmd, sizeof *bindings + push_size) : NULL;
    if (bindings) {
        bindings->sets = sets;
        memcpy(bindings->push_constants, cmd->push_constants, push_size);
        bound->dirty &= ~(set_bits | VK_DIRTY_PUSH_CONSTANTS);
    }
    return *last = bindings;
}

void cpu_execute(struct cpu_executor *executor, const struct cpu_command *first)
{
    for (const struct cpu_command *command = first; command; command = command->next)
        command->execute(executor, command);
}

static void execute_call(struct cpu_executor *executor, const struct cpu_command *command)
{
    cpu_execute(executor, ((const struct call_command *)command)->first);
}

static void print_commands(FILE *file, const struct cpu_command *first, int indent)
{
    for (const struct cpu_command *command = first; command; command = command->next) {
        fprintf(file, "%*s%s\n", indent, "", command->name);
        if (command->execute == execute_call)
            print_commands(file, ((const struct call_command *)command)->first, indent + 4);
    }
}

void cpu_dump_commands(const struct cpu_command *first)
{
    struct debug_dump dump = {0};
    if (!debug_dump_begin(&dump))
        return;
    fputs("/// command buffer\n", dump.file);
    print_commands(dump.file, first, 0);
    debug_dump_end(&dump, "commands.txt");
}

void backend_cmd_execute(struct vk_command_buffer *cmd, struct vk_command_buffer *secondary)
{
    struct call_command *call = cpu_cmd_add(cmd, "secondary", execute_call, sizeof *call);
    if (call)
        call->first = ((const struct cpu_stream *)secondary)->first;
    forget_snapshots(cmd);
}

static void execute_barrier(struct cpu_executor *executor, UNUSED const struct cpu_command *command)
{
    cpu_raster_flush(executor);
}

/* Outside a rendering, each command is complete before the next starts, and a barrier only keeps dispatches apart. */
void backend_cmd_barrier(struct vk_command_buffer *cmd, UNUSED const struct vk_barrier *barrier)
{
    ((struct cpu_stream *)cmd)->joinable = NULL;
    if (cmd->rendering.active)
        cpu_cmd_add(cmd, "barrier", execute_barrier, sizeof(struct cpu_command));
}

static void execute_write_event(UNUSED struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct event_command *event = (const struct event_command *)command;
    atomic_store(event->word, event->value);
}

static void execute_wait_event(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct event_command *event = (const struct event_command *)command;
    while (atomic_load(event->word) != event->value && !cpu_device_has_failed(executor->device))
        usleep(EVENT_POLL_MICROSECONDS);
}

static void add_event_command(struct vk_command_buffer *cmd, cpu_command_function *execute, uint64_t address,
                              uint32_t value)
{
    struct event_command *event = cpu_cmd_add(cmd, "event", execute, sizeof *event);
    if (!event)
        return;
    event->word = (atomic_uint *)address;
    event->value = value;
}

void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             UNUSED VkPipelineStageFlags2 stages)
{
    add_event_command(cmd, execute_write_event, address, value);
}

void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address)
{
    add_event_command(cmd, execute_wait_event, address, 1);
}
