/* The hull stage, the tessellator and the domain stage. */
#include "sim/intel/draw.h"
#include "util/tessellator.h"

enum { CHANNELS = SIM_INTEL_VERTEX_CHANNELS, FIRST_REGISTER_LOW_BITS = 5, LEVEL_DWORDS = 8 };
enum { COORDINATE_REGISTER = 1, OUTPUT_REGISTER = 4 };

void sim_intel_begin_tessellation(struct sim_intel_draw *draw)
{
    struct intel_hull_shader hull = SIM_INTEL_COMMAND(draw->gpu, hull_shader);
    struct intel_domain_shader domain = SIM_INTEL_COMMAND(draw->gpu, domain_shader);
    if (hull.dispatch != INTEL_HULL_EIGHT_PATCHES || !hull.vertex_handles || !domain.simd8)
        sim_fail("only hull threads that get the handles of eight patches, and domain threads for one, are modelled");
    if (!draw->patch)
        draw->patch = sim_intel_allocate(draw->gpu, sizeof *draw->patch);
    sim_intel_begin_shader(draw, &draw->hull, SIM_INTEL_HULL, hull.scratch_surface);
    sim_intel_begin_shader(draw, &draw->domain, SIM_INTEL_DOMAIN, domain.scratch_surface);
    draw->hull.kernel = sim_intel_load_kernel(draw->gpu, hull.kernel);
    draw->domain.kernel = sim_intel_load_kernel(draw->gpu, domain.kernel);
}

static void add_to_header(struct sim_intel_thread *thread, struct intel_patch_header header)
{
    uint32_t dwords[INTEL_DWORDS_patch_header];
    intel_pack_patch_header(dwords, &header);
    for (unsigned i = 0; i < ARRAY_SIZE(dwords); i++)
        sim_intel_grf(thread, 0)[i] |= dwords[i];
}

/* A channel is a patch, and a thread an invocation. */
static void run_hull(struct sim_intel_draw *draw, const struct sim_intel_batch *patches, uint32_t first_output)
{
    struct intel_hull_shader state = SIM_INTEL_COMMAND(draw->gpu, hull_shader);
    struct sim_intel_group *group = sim_intel_group(draw->gpu, 0);
    uint32_t threads = state.last_instance + 1, handles = 2 + state.primitive_id;
    for (uint32_t instance = 0; instance < threads; instance++) {
        struct sim_intel_thread *thread = &group->threads[instance];
        sim_intel_start_shader(thread, &draw->hull, bit_mask(patches->count), handles + patches->primitives[0].count,
                               state.first_register | state.first_register_high << FIRST_REGISTER_LOW_BITS);
        add_to_header(thread, (struct intel_patch_header){.instance = instance, .threads = threads});
        for (uint32_t channel = 0; channel < patches->count; channel++) {
            const struct sim_intel_assembled *patch = &patches->primitives[channel];
            sim_intel_grf(thread, 1)[channel] = first_output + channel;
            if (state.primitive_id)
                sim_intel_grf(thread, 2)[channel] = patch->id;
            for (unsigned i = 0; i < patch->count; i++)
                sim_intel_grf(thread, handles + i)[channel] = patch->handles[i];
        }
    }
    sim_intel_run_group(draw->gpu, 0, threads, true, 0);
    sim_intel_tally(draw->gpu, state.statistics, INTEL_REGISTER_PATCHES, patches->count);
}

/* The patch's own data is pushed as it lies in the entry, since it is the same for all channels. */
static void shade_points(struct sim_intel_draw *draw, const struct sim_intel_batch *batch, uint32_t first,
                         uint32_t patch_handle)
{
    struct intel_domain_shader state = SIM_INTEL_COMMAND(draw->gpu, domain_shader);
    struct sim_intel_thread *thread = &draw->thread;
    uint32_t count = MIN(CHANNELS, batch->vertex_count - first);
    uint32_t inputs =
        sim_intel_start_shader(thread, &draw->domain, bit_mask(count), OUTPUT_REGISTER + 1, state.first_register);
    add_to_header(thread, (struct intel_patch_header){patch_handle,
                                                      state.no_primitive_id ? UINT32_MAX : batch->primitives[0].id});
    if (inputs + state.read_length > INTEL_GRF_COUNT)
        sim_fail("the inputs of a domain thread do not fit its registers");
    struct sim_intel_entry pushed =
        sim_intel_part(sim_intel_entry(draw, patch_handle), (uint64_t)state.read_offset * SIM_INTEL_ROW_SLOTS,
                       state.read_length * SIM_INTEL_ROW_SLOTS);
    memcpy(sim_intel_grf(thread, inputs), pushed.slots, pushed.size * sizeof *pushed.slots);
    for (uint32_t channel = 0; channel < count; channel++) {
        float u = draw->patch->u[batch->ids[first + channel]], v = draw->patch->v[batch->ids[first + channel]];
        const float coordinates[] = {u, v, state.third_coordinate ? 1 - u - v : 0};
        for (unsigned i = 0; i < 3; i++)
            sim_intel_grf(thread, COORDINATE_REGISTER + i)[channel] = float_to_bits(coordinates[i]);
        sim_intel_grf(thread, OUTPUT_REGISTER)[channel] = batch->first_handle + first + channel;
    }
    sim_intel_finish_shader(draw);
    sim_intel_tally(draw->gpu, state.statistics, INTEL_REGISTER_DOMAIN_INVOCATIONS, count);
}

static struct tess_mode load_mode(const struct sim_intel_gpu *gpu)
{
    static const enum tess_domain domains[] = {TESS_QUADS, TESS_TRIANGLES, TESS_ISOLINES};
    static const enum tess_spacing spacings[] = {TESS_EQUAL, TESS_FRACTIONAL_ODD, TESS_FRACTIONAL_EVEN};
    struct intel_tessellator state = SIM_INTEL_COMMAND(gpu, tessellator);
    bool points = state.output == INTEL_TESSELLATED_POINTS;
    if (state.domain >= ARRAY_SIZE(domains) || state.spacing >= ARRAY_SIZE(spacings) ||
        (!points && (state.output == INTEL_TESSELLATED_LINES) != (state.domain == INTEL_DOMAIN_ISOLINES)))
        sim_fail("the tessellator has no such mode");
    if (state.max_even_level != TESS_MAX_LEVEL || state.max_odd_level != TESS_MAX_LEVEL - 1)
        sim_fail("only the highest limits for tessellation levels are modelled");
    return (struct tess_mode){domains[state.domain], spacings[state.spacing],
                              state.output == INTEL_TESSELLATED_CLOCKWISE, points};
}

/* The levels run backwards from the end of the entry's first row, outer ones first; those of isolines run forwards. */
static bool load_levels(const struct tess_mode *mode, struct sim_intel_entry patch, struct tess_levels *levels)
{
    float row[LEVEL_DWORDS], backwards[LEVEL_DWORDS];
    memcpy(row, patch.slots, sizeof row);
    for (unsigned i = 0; i < LEVEL_DWORDS; i++)
        backwards[i] = row[LEVEL_DWORDS - 1 - i];
    if (mode->domain == TESS_ISOLINES)
        SWAP(backwards[0], backwards[1]);
    return tess_round_levels(levels, mode, backwards, &backwards[mode->domain == TESS_QUADS ? 4 : 3]);
}

static void draw_patch(struct sim_intel_draw *draw, const struct tess_mode *mode, uint32_t handle, uint32_t id)
{
    struct tess_levels levels;
    if (!load_levels(mode, sim_intel_entry(draw, handle), &levels))
        return;
    tess_generate(draw->patch, mode, &levels);
    unsigned corners = tess_corners(mode);
    struct sim_intel_assembled primitive = {id, corners, sim_intel_provoking(draw, corners, false)};
    struct sim_intel_batch batch = {0};
    for (uint32_t index = 0; index < draw->patch->index_count;) {
        uint32_t points[3];
        for (unsigned i = 0; i < corners; i++)
            points[i] = draw->patch->indices[index++];
        if (!sim_intel_gather(draw, &batch, SIM_INTEL_DOMAIN, primitive, points) && index < draw->patch->index_count)
            continue;
        for (uint32_t first = 0; first < batch.vertex_count; first += CHANNELS)
            shade_points(draw, &batch, first, handle);
        sim_intel_finish_primitives(draw, &batch, false);
        sim_intel_empty_batch(draw, &batch);
    }
}

void sim_intel_tessellate(struct sim_intel_draw *draw, const struct sim_intel_batch *patches)
{
    struct tess_mode mode = load_mode(draw->gpu);
    uint32_t first_output = draw->urb.count;
    for (uint32_t i = 0; i < patches->count; i++)
        sim_intel_new_entry(draw, SIM_INTEL_HULL, &draw->hull.program);
    run_hull(draw, patches, first_output);
    for (uint32_t i = 0; i < patches->count; i++)
        draw_patch(draw, &mode, first_output + i, patches->primitives[i].id);
    draw->urb.count = first_output;
}
