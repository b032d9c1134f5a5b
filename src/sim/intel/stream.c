/* Stream output: copies parts of each primitive's vertices to buffers, and passes one stream on to the rasteriser. */
#include "sim/intel/draw.h"

enum { COUNTER_BYTES = 8 };

void sim_intel_declare_streams(struct sim_intel_state *state, const uint32_t *dwords, uint32_t count)
{
    struct intel_stream_declarations header = intel_unpack_stream_declarations(dwords);
    const uint16_t(*rows)[INTEL_STREAMS] = (const void *)(dwords + INTEL_DWORDS_stream_declarations);
    if (state->was_sent[INTEL_LAYOUT_stream_output] &&
        intel_unpack_stream_output(state->commands[INTEL_LAYOUT_stream_output]).enable)
        sim_fail("an erratum forbids new declarations while stream output is on");
    for (unsigned stream = 0; stream < INTEL_STREAMS; stream++) {
        uint32_t length = header.lengths >> 8 * stream & UINT8_MAX;
        if (length > INTEL_MAX_DECLARATIONS || INTEL_DWORDS_stream_declarations + 2 * length > count)
            sim_fail("stream %u cannot have %u declarations", stream, length);
        for (uint32_t i = 0; i < length; i++)
            state->declarations[stream][i] = SIM_INTEL_UNPACK(stream_declaration, &(uint32_t){rows[i][stream]});
    }
}

struct capture {
    struct sim_intel_port port;
    struct intel_stream_buffer buffers[INTEL_STREAM_BUFFERS];
    uint32_t pitches[INTEL_STREAM_BUFFERS], *offsets;
    uint32_t enabled; /* a mask of the buffers */
    const struct intel_stream_declaration *declarations;
    uint32_t length, first_slot, slots;
};

static struct capture load_capture(const struct sim_intel_draw *draw, unsigned stream)
{
    struct sim_intel_gpu *gpu = draw->gpu;
    const struct intel_stream_output *state = &draw->streams;
    struct intel_stream_declarations header = SIM_INTEL_COMMAND(gpu, stream_declarations);
    struct intel_stream_read read = SIM_INTEL_UNPACK(stream_read, &(uint32_t){state->reads >> 8 * stream & UINT8_MAX});
    struct capture capture = {
        .port = {gpu, SIM_INTEL_STREAM_OUTPUT},
        .pitches = {state->pitch_0, state->pitch_1, state->pitch_2, state->pitch_3},
        .offsets = sim_intel_register(gpu, INTEL_REGISTER_STREAM_OFFSET),
        .declarations = gpu->state->declarations[stream],
        .length = header.lengths >> 8 * stream & UINT8_MAX,
        .first_slot = read.offset * SIM_INTEL_ROW_SLOTS,
        .slots = (read.last_row + 1) * SIM_INTEL_ROW_SLOTS,
    };
    for_each_bit (buffer, header.buffers >> INTEL_STREAM_BUFFERS * stream & bit_mask(INTEL_STREAM_BUFFERS)) {
        /* A new context has its buffers off. */
        capture.buffers[buffer] = intel_unpack_stream_buffer(gpu->state->commands[INTEL_LAYOUT_stream_buffer + buffer]);
        capture.enabled |= capture.buffers[buffer].enable << buffer;
    }
    return capture;
}

static void capture_vertex(struct capture *capture, struct sim_intel_entry vertex)
{
    uint32_t used[INTEL_STREAM_BUFFERS] = {0};
    for (uint32_t i = 0; i < capture->length; i++) {
        const struct intel_stream_declaration *part = &capture->declarations[i];
        unsigned buffer = part->buffer;
        if (!part->is_hole && part->slot >= capture->slots)
            sim_fail("declaration %u is outside the part of the vertex that is read", i);
        for_each_bit (component, capture->enabled & BIT(buffer) ? part->components : 0) {
            uint64_t address = capture->buffers[buffer].address + capture->offsets[buffer] + used[buffer];
            used[buffer] += 4;
            if (used[buffer] > capture->pitches[buffer])
                sim_fail("the declarations for buffer %u exceed its pitch", buffer);
            if (!part->is_hole)
                *(uint32_t *)sim_intel_write(&capture->port, address, 4) =
                    sim_intel_part(vertex, capture->first_slot + part->slot, 1).slots[0][component];
        }
    }
    for_each_bit (buffer, capture->enabled)
        capture->offsets[buffer] += capture->pitches[buffer];
}

/* A primitive goes to all of its stream's buffers, or to none. */
static void capture_primitive(struct sim_intel_draw *draw, const struct sim_intel_shape *shape, unsigned stream)
{
    struct capture capture = load_capture(draw, stream);
    bool fits = capture.enabled;
    for_each_bit (buffer, capture.enabled)
        fits &= capture.offsets[buffer] + (uint64_t)shape->count * capture.pitches[buffer] <=
                (capture.buffers[buffer].last_dword + UINT64_C(1)) * 4;
    sim_intel_tally(draw->gpu, draw->streams.statistics, INTEL_REGISTER_STREAM_NEEDED + COUNTER_BYTES * stream, 1);
    sim_intel_tally(draw->gpu, draw->streams.statistics, INTEL_REGISTER_STREAM_WRITTEN + COUNTER_BYTES * stream, fits);
    unsigned first = shape->is_odd && draw->streams.keep_last ? 2 : 0;
    for (unsigned i = 0; i < shape->count && fits; i++)
        capture_vertex(&capture, shape->vertices[(first + i) % shape->count]);
}

void sim_intel_output_primitive(struct sim_intel_draw *draw, const struct sim_intel_shape *shape, unsigned stream)
{
    if (draw->streams.enable)
        capture_primitive(draw, shape, stream);
    if (stream == draw->streams.drawn_stream)
        sim_intel_rasterize(draw, shape);
}
