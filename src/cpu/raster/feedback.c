/* Transform feedback. Where a primitive goes depends on all before it, so workers pack what they capture into the
 * bins' memory, and the leader copies it to the buffers in the order of the batches. */
#include "cpu/raster/context.h"
#include "scoria/backend.h"

/* The primitives of one mesh in one stream. */
struct capture {
    const struct raster_stream_layout *layout;
    uint32_t next, stream;
    uint32_t corners, primitive_count;
    uint32_t words[]; /* for each vertex, those of the layout */
};

struct feedback_command {
    struct cpu_command command;
    struct vk_range buffers[VK_MAX_FEEDBACK_BUFFERS];
    struct vk_feedback_counters counters;
};

_Static_assert((int)IR_FEEDBACK_BUFFERS == (int)VK_MAX_FEEDBACK_BUFFERS, "the front end knows the limit");

struct raster_stream_layout *raster_lay_out_feedback(struct arena *arena, const struct ir_feedback *feedback,
                                                     const struct raster_layout *outputs)
{
    struct raster_stream_layout *streams = arena_new(arena, struct raster_stream_layout, RASTER_MAX_STREAMS);
    for (unsigned buffer = 0; buffer < IR_FEEDBACK_BUFFERS; buffer++)
        streams[feedback->streams[buffer]].strides[buffer] = feedback->strides[buffer];
    for (unsigned word = 0; word < ARRAY_SIZE(feedback->words); word++) {
        const struct ir_feedback_word *place = &feedback->words[word];
        uint8_t row = outputs->rows[word / 4][word % 4];
        if (!place->buffers || row == RASTER_NO_ROW)
            continue;
        uint8_t buffer = lowest_bit(place->buffers);
        struct raster_stream_layout *stream = &streams[feedback->streams[buffer]];
        if ((place->index + 1) * sizeof(uint32_t) <= feedback->strides[buffer])
            stream->words[stream->word_count++] = (struct raster_captured_word){row, buffer, place->index};
    }
    return streams;
}

static void capture_stream(struct raster_worker *worker, const struct raster_mesh *mesh, uint32_t stream)
{
    const struct cpu_graphics_pipeline *pipeline = mesh->draw->state->pipeline;
    const struct raster_stream_layout *layout = &pipeline->feedback[stream];
    const size_t width = pipeline->width, stream_row = pipeline->last_layout.rows[RASTER_SLOT_STREAM][0];
    const size_t corner_count = (size_t)mesh->primitive_count * mesh->corners;
    uint32_t offset =
        raster_alloc(worker, sizeof(struct capture) + corner_count * layout->word_count * sizeof(uint32_t));
    if (!offset)
        return;

    struct capture *capture = raster_at(worker, offset);
    uint32_t *words = capture->words, vertex_count = 0;
    for (size_t corner = 0; corner < corner_count; corner++) {
        const uint32_t *vertex =
            mesh->vertices + raster_block_word(&pipeline->last_layout, width, mesh->indices[corner], 0);
        if (stream_row != RASTER_NO_ROW && vertex[stream_row * width] != stream)
            continue;
        for (uint32_t i = 0; i < layout->word_count; i++)
            *words++ = vertex[layout->words[i].row * width];
        vertex_count++;
    }
    *capture = (struct capture){layout, 0, stream, mesh->corners, vertex_count / mesh->corners};
    *worker->next_capture = offset;
    worker->next_capture = &capture->next;
}

void raster_capture(struct raster_worker *worker, const struct raster_mesh *mesh)
{
    for_each_bit (stream, mesh->draw->state->pipeline->stream_mask)
        capture_stream(worker, mesh, stream);
}

void raster_count_generated(struct raster_worker *worker, const struct raster_mesh *mesh)
{
    const struct cpu_graphics_pipeline *pipeline = mesh->draw->state->pipeline;
    const uint8_t row = pipeline->last_layout.rows[RASTER_SLOT_STREAM][0];
    uint64_t *counters = &worker->counters[CPU_COUNT_GENERATED];
    if (row == RASTER_NO_ROW) {
        counters[0] += mesh->primitive_count;
        return;
    }
    for (size_t primitive = 0; primitive < mesh->primitive_count; primitive++) {
        uint32_t vertex = mesh->indices[primitive * mesh->corners];
        counters[mesh->vertices[raster_block_word(&pipeline->last_layout, pipeline->width, vertex, row)] %
                 RASTER_MAX_STREAMS]++;
    }
}

/* Only whole primitives are written, and only those that fit in all buffers of their stream. */
static uint32_t count_fitting(const struct raster_feedback *feedback, const struct capture *capture)
{
    uint64_t count = capture->primitive_count;
    for (unsigned buffer = 0; buffer < VK_MAX_FEEDBACK_BUFFERS; buffer++) {
        uint64_t size = feedback->buffers[buffer].size, room = size - MIN(feedback->offsets[buffer], size);
        if (capture->layout->strides[buffer] && feedback->buffers[buffer].address)
            count = MIN(count, room / ((uint64_t)capture->layout->strides[buffer] * capture->corners));
    }
    return count;
}

static void write_capture(struct cpu_raster *raster, const struct capture *capture)
{
    struct raster_feedback *feedback = &raster->feedback;
    const struct raster_stream_layout *layout = capture->layout;
    const uint32_t count = count_fitting(feedback, capture);
    const size_t vertex_count = (size_t)count * capture->corners;
    for (uint32_t i = 0; i < layout->word_count; i++) {
        const struct raster_captured_word word = layout->words[i];
        if (!feedback->buffers[word.buffer].address)
            continue;
        uint8_t *to = (uint8_t *)(uintptr_t)feedback->buffers[word.buffer].address + feedback->offsets[word.buffer] +
                      word.index * sizeof(uint32_t);
        const size_t stride = layout->strides[word.buffer], word_count = layout->word_count;
        for (size_t vertex = 0; vertex < vertex_count; vertex++)
            memcpy(to + vertex * stride, &capture->words[vertex * word_count + i], sizeof(uint32_t));
    }
    for (unsigned buffer = 0; buffer < VK_MAX_FEEDBACK_BUFFERS; buffer++)
        feedback->offsets[buffer] += vertex_count * layout->strides[buffer];

    uint64_t *counters = &raster->executor->counters[CPU_COUNT_STREAMS + 2 * capture->stream];
    counters[0] += count;
    counters[1] += capture->primitive_count;
}

void raster_write_captures(struct cpu_raster *raster, uint32_t first_batch, uint32_t end_batch)
{
    for (uint32_t batch = first_batch; batch < end_batch; batch++) {
        for (uint32_t offset = raster->batch_captures[batch]; offset;) {
            const struct capture *capture = (const struct capture *)(raster->memory + offset);
            write_capture(raster, capture);
            offset = capture->next;
        }
    }
}

static void execute_begin(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct feedback_command *source = (const struct feedback_command *)command;
    struct raster_feedback *feedback = &executor->raster->feedback;
    raster_run_pieces(executor->raster);
    feedback->active = true;
    for (unsigned buffer = 0; buffer < VK_MAX_FEEDBACK_BUFFERS; buffer++) {
        const uint32_t *counter = (const uint32_t *)(uintptr_t)source->counters.addresses[buffer];
        feedback->buffers[buffer] = source->buffers[buffer];
        feedback->offsets[buffer] = counter ? *counter : 0;
    }
}

static void execute_end(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct feedback_command *source = (const struct feedback_command *)command;
    struct raster_feedback *feedback = &executor->raster->feedback;
    raster_run_pieces(executor->raster);
    feedback->active = false;
    for (unsigned buffer = 0; buffer < VK_MAX_FEEDBACK_BUFFERS; buffer++) {
        if (source->counters.addresses[buffer])
            *(uint32_t *)(uintptr_t)source->counters.addresses[buffer] = feedback->offsets[buffer];
    }
}

static void record(struct vk_command_buffer *cmd, cpu_command_function *execute, struct vk_feedback_counters counters)
{
    struct feedback_command *command = cpu_cmd_add(cmd, "transform feedback", execute, sizeof *command);
    if (!command)
        return;
    memcpy(command->buffers, cmd->feedback_buffers, sizeof command->buffers);
    command->counters = counters;
}

void backend_cmd_begin_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    record(cmd, execute_begin, counters);
}

void backend_cmd_end_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    record(cmd, execute_end, counters);
}
