/* The legacy geometry shader: each wave gets a part of the GSVS ring for its vertices, and reports each vertex and cut
 * in a message. The primitives that these make go to the vertex stage, as the places of their vertices in the ring. */
#include "sim/amd/graphics.h"

enum { DWORD = sizeof(uint32_t), SHADER_ENGINES = 4 };

static uint32_t ring_size(const struct sim_amd_queue *queue)
{
    return SIM_REG(queue, VGT_GSVS_RING_SIZE) * AMD_ADDRESS_GRANULE;
}

static uint32_t bytes_of_wave(const struct sim_amd_queue *queue)
{
    return SIM_REG(queue, VGT_GSVS_RING_ITEMSIZE) * DWORD * AMD_LEGACY_WAVE_SIZE;
}

static void take_message(struct sim_amd_wave *wave, uint32_t message)
{
    struct sim_amd_graphics *graphics = wave->stage_data;
    struct sim_amd_emitted *emitted = &graphics->emitted;
    const enum amd_message type = AMD_GET(message, MESSAGE, TYPE);
    if ((type != AMD_MESSAGE_GS && message != AMD_MESSAGE_GS_DONE) || emitted->finished_waves & BIT(wave->index))
        sim_fail("a legacy geometry shader cannot send this message, or any after GS_DONE");
    if (wave->s[AMD_M0] != (uint8_t)(emitted->first_wave_id + wave->index))
        sim_fail("hang: M0 does not hold the wave's id");
    if (type == AMD_MESSAGE_GS_DONE && wave->has_stores_in_flight)
        sim_fail("missing wait: the vertex stage may read the ring before s_waitcnt_vscnt has covered the stores");
    emitted->finished_waves |= (type == AMD_MESSAGE_GS_DONE) << wave->index;

    for_each_bit (lane, type == AMD_MESSAGE_GS ? sim_amd_exec(wave) : 0) {
        struct sim_amd_strips *strips =
            &emitted->threads[wave->index * wave->size + lane][AMD_GET(message, MESSAGE, STREAM)];
        strips->count += AMD_GET(message, MESSAGE, EMIT);
        if (strips->count > SIM_REG(graphics->queue, VGT_GS_MAX_VERT_OUT))
            sim_fail("hang: a thread emits more than VGT_GS_MAX_VERT_OUT vertices");
        if (AMD_GET(message, MESSAGE, CUT))
            bitset_set(strips->starts, strips->count);
    }
}

void sim_amd_prepare_legacy_geometry(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_program *program = &graphics->geometry.program;
    const uint32_t vertices = SIM_REG(queue, VGT_GS_MAX_VERT_OUT);
    if (program->wave_size != AMD_LEGACY_WAVE_SIZE || SIM_FIELD(queue, VGT_GS_MODE, MODE) != AMD_GS_SCENARIO_G ||
        SIM_FIELD(queue, VGT_GS_MODE, ONCHIP) != 1)
        sim_fail("a legacy geometry shader needs waves of 64, and scenario G with its inputs on the chip");
    if (vertices > (uint32_t)AMD_MAX_CUT_VERTICES >> SIM_FIELD(queue, VGT_GS_MODE, CUT_MODE) ||
        vertices * graphics->max_primitives > SIM_REG(queue, VGT_GS_MAX_PRIMS_PER_SUBGROUP))
        sim_fail("hang: CUT_MODE or VGT_GS_MAX_PRIMS_PER_SUBGROUP is too small for VGT_GS_MAX_VERT_OUT");
    program->export = NULL;
    program->message = take_message;
}

void sim_amd_start_legacy_subgroup(struct sim_amd_graphics *graphics, unsigned waves)
{
    struct sim_amd_emitted *emitted = &graphics->emitted;
    const uint32_t size = bytes_of_wave(graphics->queue);
    if (size && waves * size > ring_size(graphics->queue) / SHADER_ENGINES)
        sim_fail("hang: a shader engine's share of the GSVS ring is too small for a subgroup");
    for (unsigned i = 0; i < waves; i++) {
        emitted->ring_offsets[i] =
            !size || emitted->ring_end + size > ring_size(graphics->queue) ? 0 : emitted->ring_end;
        emitted->ring_end = emitted->ring_offsets[i] + size;
    }
    emitted->first_wave_id += waves;
    emitted->finished_waves = 0;
    memset(emitted->threads, 0, (size_t)waves * AMD_LEGACY_WAVE_SIZE * sizeof *emitted->threads);
}

/* In dwords: where the first word of a thread's first vertex is. Its next vertex is AMD_RING_LANES further on. */
static uint32_t first_place(const struct sim_amd_graphics *graphics, unsigned thread, unsigned stream)
{
    const struct sim_amd_queue *queue = graphics->queue;
    const uint32_t start = stream ? SIM_REG_AT(queue, VGT_GSVS_RING_OFFSET, stream - 1) : 0;
    const uint32_t words = SIM_REG_AT(queue, VGT_GS_VERT_ITEMSIZE, stream) * SIM_REG(queue, VGT_GS_MAX_VERT_OUT);
    const unsigned lane = thread % AMD_LEGACY_WAVE_SIZE;
    if (start + words > SIM_REG(queue, VGT_GSVS_RING_ITEMSIZE))
        sim_fail("stream %u ends past VGT_GSVS_RING_ITEMSIZE", stream);
    return graphics->emitted.ring_offsets[thread / AMD_LEGACY_WAVE_SIZE] / DWORD + start * AMD_LEGACY_WAVE_SIZE +
           lane / AMD_RING_LANES * words * AMD_RING_LANES + lane % AMD_RING_LANES;
}

static void assemble_strips(struct sim_amd_graphics *graphics, unsigned thread, unsigned stream)
{
    const struct sim_amd_strips *strips = &graphics->emitted.threads[thread][stream];
    const unsigned corners = MIN(SIM_FIELD(graphics->queue, VGT_GS_OUT_PRIM_TYPE, OUTPRIM_TYPE) + 1, 3);
    for (unsigned last = 0, start = 0; last < strips->count; last++) {
        start = bitset_test(strips->starts, last) ? last : start;
        if (last + 1 - start < corners)
            continue;
        const unsigned number = last + 1 - start - corners;
        struct sim_amd_input_vertex vertices[3] = {0};
        for (unsigned i = 0; i < corners; i++) {
            const unsigned vertex = start + (corners == 3 ? sim_amd_strip_corner(graphics, number, i) : number + i);
            vertices[i].vgprs[0] = first_place(graphics, thread, stream) + vertex * AMD_RING_LANES;
        }
        sim_amd_count(graphics->queue, AMD_STAT_GEOMETRY_PRIMITIVES, 1);
        sim_amd_add_to_vertex_wave(graphics, vertices, corners, stream);
    }
}

void sim_amd_finish_legacy_subgroup(struct sim_amd_graphics *graphics)
{
    if (bit_mask(DIV_ROUND_UP(graphics->subgroup.primitive_count, AMD_LEGACY_WAVE_SIZE)) &
        ~graphics->emitted.finished_waves)
        sim_fail("hang: a wave of the geometry shader ended without GS_DONE");
    for (unsigned stream = 0; stream < AMD_STREAMS; stream++)
        for (unsigned thread = 0; thread < graphics->subgroup.primitive_count; thread++)
            assemble_strips(graphics, thread, stream);
}
