/* The geometry stage. The channels of a thread are primitives or, if the shader has instances, those of one
 * primitive. */
#include "sim/intel/draw.h"

enum { CHANNELS = SIM_INTEL_VERTEX_CHANNELS, FIRST_REGISTER_LOW_BITS = 4 };

void sim_intel_begin_geometry(struct sim_intel_draw *draw)
{
    struct intel_geometry_shader state = SIM_INTEL_COMMAND(draw->gpu, geometry_shader);
    if (state.dispatch != INTEL_GEOMETRY_SIMD8 ||
        (state.stream_ids && state.cut_rows && state.topology != INTEL_TOPOLOGY_POINTS))
        sim_fail("only geometry shaders with eight channels, and with points if they have streams, are modelled");
    if (state.topology != INTEL_TOPOLOGY_POINTS && state.topology != INTEL_TOPOLOGY_LINE_STRIP &&
        state.topology != INTEL_TOPOLOGY_TRIANGLE_STRIP)
        sim_fail("a geometry shader cannot make topology %u", state.topology);
    sim_intel_begin_shader(draw, &draw->geometry, SIM_INTEL_GEOMETRY, state.scratch_surface);
    draw->geometry.kernel = sim_intel_load_kernel(draw->gpu, state.kernel);
}

static unsigned vertex_controls(struct sim_intel_entry controls, uint32_t vertex, unsigned bits)
{
    uint32_t bit = vertex * bits;
    return controls.size ? sim_intel_part(controls, bit / 128, 1).slots[0][bit / 32 % 4] >> bit % 32 & bit_mask(bits)
                         : 0;
}

static void draw_strips(struct sim_intel_draw *draw, const struct intel_geometry_shader *state,
                        struct sim_intel_entry output, uint32_t id)
{
    unsigned corners = state->topology == INTEL_TOPOLOGY_POINTS       ? 1
                       : state->topology == INTEL_TOPOLOGY_LINE_STRIP ? 2
                                                                      : 3;
    uint32_t count = state->has_fixed_count ? state->fixed_count : output.slots[0][0];
    uint32_t first_cut = state->has_fixed_count ? 0 : SIM_INTEL_ROW_SLOTS, size = state->last_vertex_slot + 1;
    struct sim_intel_entry cuts = sim_intel_part(output, first_cut, state->cut_rows * SIM_INTEL_ROW_SLOTS);
    for (uint32_t vertex = 0, length = 1; vertex < count; vertex++, length++) {
        if (length >= corners) {
            bool is_odd = corners == 3 && length % 2 == 0;
            struct sim_intel_shape shape = {
                .id = id, corners, sim_intel_provoking(draw, corners, is_odd), is_odd, length > corners};
            for (unsigned i = 0; i < corners; i++)
                shape.vertices[is_odd ? (3 - i) % 3 : i] =
                    sim_intel_part(output, first_cut + cuts.size + (uint64_t)(vertex + 1 - corners + i) * size, size);
            sim_intel_tally(draw->gpu, state->statistics, INTEL_REGISTER_GEOMETRY_PRIMITIVES, 1);
            sim_intel_output_primitive(draw, &shape,
                                       state->stream_ids && cuts.size ? vertex_controls(cuts, vertex, 2)
                                                                      : state->default_stream);
        }
        if (!state->stream_ids && vertex_controls(cuts, vertex, 1))
            length = 0;
    }
}

/* `first` counts the instances of all the batch's primitives. */
static void run_thread(struct sim_intel_draw *draw, const struct intel_geometry_shader *state,
                       const struct sim_intel_batch *batch, uint32_t first, uint32_t count)
{
    struct sim_intel_thread *thread = &draw->thread;
    uint32_t instances = state->last_instance + 1, first_output = draw->urb.count, handles = 2 + state->primitive_id;
    uint32_t inputs = sim_intel_start_shader(
        thread, &draw->geometry, bit_mask(count), handles + (state->vertex_handles ? state->input_vertices : 0),
        state->first_register | state->first_register_high << FIRST_REGISTER_LOW_BITS);
    for (uint32_t channel = 0; channel < count; channel++) {
        const struct sim_intel_assembled *primitive = &batch->primitives[(first + channel) / instances];
        struct intel_geometry_handle output = {sim_intel_new_entry(draw, SIM_INTEL_GEOMETRY, &draw->geometry.program),
                                               (first + channel) % instances};
        intel_pack_geometry_handle(&sim_intel_grf(thread, 1)[channel], &output);
        if (state->primitive_id)
            sim_intel_grf(thread, 2)[channel] = primitive->id;
        for (uint32_t i = 0, next = inputs; i < primitive->count; i++) {
            if (state->vertex_handles)
                sim_intel_grf(thread, handles)[instances > 1 ? i : i * CHANNELS + channel] = primitive->handles[i];
            next = sim_intel_push_rows(thread, next, channel, sim_intel_entry(draw, primitive->handles[i]),
                                       state->read_offset, state->read_length);
        }
    }
    sim_intel_finish_shader(draw);
    sim_intel_tally(draw->gpu, state->statistics, INTEL_REGISTER_GEOMETRY_INVOCATIONS, count);
    for (uint32_t channel = 0; channel < count; channel++)
        draw_strips(draw, state, sim_intel_entry(draw, first_output + channel),
                    batch->primitives[(first + channel) / instances].id);
    draw->urb.count = first_output;
}

/* Without a shader, the neighbours of a line (4 vertices) or triangle (6) are dropped. */
static void pass_through(struct sim_intel_draw *draw, const struct sim_intel_assembled *primitive, bool is_rectangle)
{
    unsigned first = primitive->count == 4, step = primitive->count == 6 ? 2 : 1;
    struct sim_intel_shape shape = {.id = primitive->id,
                                    .count = primitive->count > 3 ? primitive->count / 2 : primitive->count,
                                    .provoking = primitive->provoking,
                                    .is_odd = primitive->is_odd,
                                    .continues = primitive->continues,
                                    .is_rectangle = is_rectangle};
    for (unsigned i = 0; i < shape.count; i++)
        shape.vertices[i] = sim_intel_entry(draw, primitive->handles[first + i * step]);
    sim_intel_output_primitive(draw, &shape, 0);
}

void sim_intel_finish_primitives(struct sim_intel_draw *draw, const struct sim_intel_batch *batch, bool rectangles)
{
    if (!draw->geometry.kernel) {
        for (uint32_t i = 0; i < batch->count; i++)
            pass_through(draw, &batch->primitives[i], rectangles);
        return;
    }
    struct intel_geometry_shader state = SIM_INTEL_COMMAND(draw->gpu, geometry_shader);
    if (batch->primitives[0].count != state.input_vertices)
        sim_fail("the geometry shader expects %u vertices, and gets %u", state.input_vertices,
                 batch->primitives[0].count);
    uint32_t instances = state.last_instance + 1, together = instances > 1 ? instances : batch->count;
    for (uint32_t start = 0; start < batch->count * instances; start += together)
        for (uint32_t first = 0; first < together; first += CHANNELS)
            run_thread(draw, &state, batch, start + first, MIN(CHANNELS, together - first));
}
