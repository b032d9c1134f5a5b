/* Messages to the sampler: where each operation keeps its parameters, and what the sampler state means. */
#include <math.h>

#include "sim/intel/thread.h"
#include "sim/pipe/texture.h"

enum { MAX_CHANNELS = 16, MAX_REGISTERS = 11, LOD_ONE = 256 };

enum parameter { END, U, V, R, LAYER, LOD, REFERENCE, SAMPLE, DUDX, DVDX, DRDX, DUDY, DVDY, DRDY, MIN_LOD, IGNORED };
enum { PARAMETERS = IGNORED + 1 };

/* A message may leave out parameters at the end, which are then zero. */
static const uint8_t orders[32][10] = {
    [INTEL_SAMPLE_IMPLICIT] = {U, V, R, LAYER, MIN_LOD},
    [INTEL_SAMPLE_BIAS] = {LOD, U, V, R, LAYER, MIN_LOD, IGNORED},
    [INTEL_SAMPLE_LOD] = {LOD, U, V, R, LAYER},
    [INTEL_SAMPLE_COMPARE] = {REFERENCE, U, V, R, LAYER, MIN_LOD},
    [INTEL_SAMPLE_GRADIENTS] = {U, DUDX, DUDY, V, DVDX, DVDY, R, MIN_LOD},
    [INTEL_SAMPLE_GRADIENTS_COMPARE] = {REFERENCE, U, DUDX, DUDY, V, DVDX, DVDY, R},
    [INTEL_SAMPLE_BIAS_COMPARE] = {REFERENCE, LOD, U, V, R, LAYER},
    [INTEL_SAMPLE_LOD_COMPARE] = {REFERENCE, LOD, U, V, R, LAYER},
    [INTEL_SAMPLE_FETCH] = {U, V, LOD, R},
    [INTEL_SAMPLE_GATHER] = {U, V, R, LAYER},
    [INTEL_SAMPLE_GATHER_COMPARE] = {REFERENCE, U, V, R, LAYER},
    [INTEL_SAMPLE_QUERY_LOD] = {U, V, R, LAYER},
    [INTEL_SAMPLE_SIZE] = {LOD},
    [INTEL_SAMPLE_LOD_ZERO] = {U, V, R, LAYER},
    [INTEL_SAMPLE_LOD_ZERO_COMPARE] = {REFERENCE, U, V, R, LAYER},
    [INTEL_SAMPLE_FETCH_LOD_ZERO] = {U, V, R},
    [INTEL_SAMPLE_FETCH_SAMPLE] = {SAMPLE, IGNORED, IGNORED, IGNORED, IGNORED, U, V, R},
};

struct request {
    struct intel_sampler_message desc;
    struct intel_sampler_header header;
    unsigned channels;
    uint32_t parameters[PARAMETERS][MAX_CHANNELS];
    struct sim_intel_surface *surface;
    struct sim_texture texture;
    struct sim_sampler sampler;
};

static bool fetches(unsigned operation)
{
    return operation == INTEL_SAMPLE_FETCH || operation == INTEL_SAMPLE_FETCH_LOD_ZERO ||
           operation == INTEL_SAMPLE_FETCH_SAMPLE;
}

static bool has_gradients(unsigned operation)
{
    return operation == INTEL_SAMPLE_GRADIENTS || operation == INTEL_SAMPLE_GRADIENTS_COMPARE;
}

static void read_parameters(struct request *request, const struct sim_intel_message *message)
{
    const uint8_t *order = orders[request->desc.operation];
    unsigned registers = request->desc.half_inputs ? 1 : request->channels / INTEL_GRF_DWORDS;
    unsigned length = message->length + message->data_length - request->desc.has_header;
    if (order[0] == END || (request->desc.half_inputs && !fetches(request->desc.operation)))
        sim_fail("sampler operation %u is not modelled", request->desc.operation);
    if (length + request->desc.has_header > MAX_REGISTERS)
        sim_fail("a sampler message has at most %d registers", MAX_REGISTERS);
    if (length % registers || length / registers > strlen((const char *)order))
        sim_fail("the sampler message has part of a parameter, or more than are modelled");
    const uint32_t *values = message->payload + request->desc.has_header * INTEL_GRF_DWORDS;
    for (unsigned i = 0; i < length / registers; i++, values += registers * INTEL_GRF_DWORDS)
        for (unsigned channel = 0; channel < request->channels; channel++)
            request->parameters[order[i]][channel] =
                request->desc.half_inputs ? (uint32_t)((const int16_t *)values)[channel] : values[channel];
}

static VkSamplerAddressMode address_mode(unsigned wrap)
{
    switch (wrap) {
    case INTEL_WRAP_REPEAT: return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    case INTEL_WRAP_MIRROR: return VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    case INTEL_WRAP_CLAMP: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    case INTEL_WRAP_BORDER: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    case INTEL_WRAP_MIRROR_ONCE: return VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
    default: sim_fail("wrap mode %u is not modelled", wrap);
    }
}

static VkClearColorValue fetch_texel(const void *data, const int32_t at[3], unsigned level)
{
    return sim_intel_fetch(((const struct request *)data)->surface, at, level, 0);
}

/* A channel that the format lacks is zero, or one for alpha, in the border too. */
static VkClearColorValue load_border(const struct sim_intel_surface *surface, const uint32_t *color)
{
    VkClearColorValue border = {.uint32[3] = format_is_integer(surface->format) ? 1 : float_to_bits(1)};
    for (unsigned i = 0; i < 4; i++)
        if (surface->format->channels[i].type)
            border.uint32[i] = color[i];
    return sim_intel_select_channels(surface, border);
}

static void load_sampler(struct request *request, const struct sim_intel_program *program)
{
    /* The hardware's function says when a texel fails, and has the texel on its left. */
    static const VkCompareOp passes[] = {VK_COMPARE_OP_NEVER,     VK_COMPARE_OP_ALWAYS, VK_COMPARE_OP_LESS_OR_EQUAL,
                                         VK_COMPARE_OP_NOT_EQUAL, VK_COMPARE_OP_LESS,   VK_COMPARE_OP_GREATER_OR_EQUAL,
                                         VK_COMPARE_OP_EQUAL,     VK_COMPARE_OP_GREATER};
    const struct sim_intel_surface *surface = request->surface;
    if (request->header.bindless)
        sim_fail("the bindless sampler heap is not modelled");
    uint32_t table = request->desc.has_header ? request->header.samplers : program->samplers;
    struct intel_sampler_state state =
        SIM_INTEL_DYNAMIC(program->gpu, sampler_state, table + request->desc.sampler * INTEL_DWORDS_sampler_state * 4);
    if (state.min_filter > INTEL_FILTER_ANISOTROPIC || state.mag_filter > INTEL_FILTER_ANISOTROPIC ||
        surface->type > INTEL_SURFACE_CUBE)
        sim_fail("this filter, or sampling a buffer, is not modelled");
    bool is_cube = surface->type == INTEL_SURFACE_CUBE;
    if (has_gradients(request->desc.operation) && surface->type > INTEL_SURFACE_2D)
        sim_fail("DG2 takes no gradients for a volume or a cube");
    request->sampler = (struct sim_sampler){
        .linear_min = state.min_filter,
        .linear_mag = state.mag_filter,
        .linear_mip = state.mip_filter == INTEL_MIP_LINEAR,
        .unnormalized = state.unnormalized,
        .has_seams = !state.cube_override,
        .compares = orders[request->desc.operation][0] == REFERENCE,
        .compare = passes[state.shadow_function],
        .reduction = !state.reduces || state.reduction < INTEL_REDUCTION_MIN
                         ? VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE
                     : state.reduction == INTEL_REDUCTION_MIN ? VK_SAMPLER_REDUCTION_MODE_MIN
                                                              : VK_SAMPLER_REDUCTION_MODE_MAX,
        .wrap = {address_mode(state.wrap_x), address_mode(state.wrap_y), address_mode(state.wrap_z)},
        .bias = (float)state.bias / LOD_ONE,
        .min_lod = (float)state.min_lod / LOD_ONE,
        .max_lod = (float)state.max_lod / LOD_ONE,
        .max_anisotropy = state.min_filter == INTEL_FILTER_ANISOTROPIC ? 2 * (state.anisotropy + 1) : 1,
    };
    if (state.wrap_x == INTEL_WRAP_BORDER || state.wrap_y == INTEL_WRAP_BORDER || state.wrap_z == INTEL_WRAP_BORDER)
        request->sampler.border = load_border(surface, sim_intel_dynamic_state(program->gpu, state.border, 4));
    request->texture = (struct sim_texture){
        .dimensions = is_cube ? 2 : surface->type - INTEL_SURFACE_1D + 1,
        .is_cube = is_cube,
        .layers = surface->depth,
        .levels = state.mip_filter == INTEL_MIP_NONE ? 1 : surface->levels,
        .fetch = fetch_texel,
        .data = request,
    };
    const uint32_t size[] = {surface->width, surface->height, surface->depth};
    for (unsigned i = 0; i < 3; i++)
        request->texture.size[i] = MAX(size[i] >> surface->first_level, 1);
}

static float parameter(const struct request *request, unsigned which, unsigned channel)
{
    return bits_to_float(request->parameters[which][channel]);
}

static void find_lod(const struct request *request, unsigned channel, struct sim_lookup *lookup)
{
    unsigned operation = request->desc.operation, corner = channel & ~3u;
    bool given = has_gradients(operation);
    lookup->lod = parameter(request, LOD, channel);
    if (!given && operation != INTEL_SAMPLE_IMPLICIT && operation != INTEL_SAMPLE_BIAS &&
        operation != INTEL_SAMPLE_COMPARE && operation != INTEL_SAMPLE_BIAS_COMPARE &&
        operation != INTEL_SAMPLE_QUERY_LOD)
        return;
    float along_x[3], along_y[3];
    for (unsigned i = 0; i < 3; i++) {
        float origin = parameter(request, U + i, corner);
        along_x[i] = given ? parameter(request, DUDX + i, channel) : parameter(request, U + i, corner + 1) - origin;
        along_y[i] = given ? parameter(request, DUDY + i, channel) : parameter(request, U + i, corner + 2) - origin;
    }
    sim_texture_aim(&request->texture, &request->sampler, along_x, along_y, lookup);
    lookup->lod += parameter(request, LOD, channel);
}

static VkClearColorValue measure(const struct sim_intel_surface *surface, uint32_t level)
{
    if (surface->type == INTEL_SURFACE_BUFFER || surface->type == INTEL_SURFACE_NULL)
        return (VkClearColorValue){.uint32 = {surface->size / surface->layout.pitch}};
    level = MIN(level, surface->levels) + surface->first_level;
    uint32_t depth = surface->type == INTEL_SURFACE_3D ? MAX(surface->depth >> level, 1) : surface->depth;
    uint32_t height = surface->type == INTEL_SURFACE_1D ? depth : MAX(surface->height >> level, 1);
    return (VkClearColorValue){.uint32 = {MAX(surface->width >> level, 1), height,
                                          surface->type == INTEL_SURFACE_CUBE ? depth / 6 : depth, surface->levels}};
}

/* The level that would be read, and the level of detail before any limit. */
static VkClearColorValue query_lod(const struct request *request, float lod)
{
    const struct sim_sampler *sampler = &request->sampler;
    lod += sampler->bias;
    float level = MIN(CLAMP(lod, sampler->min_lod, sampler->max_lod), request->texture.levels - 1);
    return (VkClearColorValue){.float32 = {sampler->linear_mip ? level : ceilf(level + 0.5f) - 1, lod}};
}

static VkClearColorValue run_channel(const struct request *request, unsigned channel)
{
    const int32_t offset[] = {request->header.offset_x, request->header.offset_y, request->header.offset_z};
    const uint32_t(*values)[MAX_CHANNELS] = request->parameters;
    if (request->desc.operation == INTEL_SAMPLE_SIZE)
        return measure(request->surface, values[LOD][channel]);
    if (fetches(request->desc.operation) || request->surface->type == INTEL_SURFACE_NULL) {
        int32_t at[3];
        for (unsigned i = 0; i < 3; i++)
            at[i] = values[U + i][channel] + offset[i];
        if (request->surface->type == INTEL_SURFACE_1D)
            SWAP(at[1], at[2]);
        return sim_intel_fetch(request->surface, at, values[LOD][channel], values[SAMPLE][channel]);
    }
    struct sim_lookup lookup = {.reference = parameter(request, REFERENCE, channel)};
    memcpy(lookup.offset, offset, sizeof offset);
    for (unsigned i = 0; i < 4; i++)
        lookup.coordinates[i] = parameter(request, U + i, channel);
    find_lod(request, channel, &lookup);
    if (request->desc.operation == INTEL_SAMPLE_QUERY_LOD)
        return query_lod(request, lookup.lod);
    lookup.lod = fmaxf(lookup.lod, parameter(request, MIN_LOD, channel) - request->sampler.bias);
    if (request->desc.operation == INTEL_SAMPLE_GATHER || request->desc.operation == INTEL_SAMPLE_GATHER_COMPARE)
        return sim_texture_gather(&request->texture, &request->sampler, &lookup, request->header.gathered);
    return sim_texture_sample(&request->texture, &request->sampler, &lookup);
}

void sim_intel_run_sampler(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct request request = {.desc = SIM_INTEL_UNPACK(sampler_message, &message->desc)};
    request.channels = 8 * request.desc.width;
    if (!request.channels || request.channels > MAX_CHANNELS || message->inst->size > request.channels)
        sim_fail("the sampler takes 8 or 16 channels");
    if (!message->mask)
        return;
    if (request.desc.has_header)
        request.header = intel_unpack_sampler_header(message->payload);
    read_parameters(&request, message);
    request.surface = sim_intel_bound_surface(thread, request.desc.surface, message->ex_desc, SIM_INTEL_SAMPLER_CACHE);
    if (!fetches(request.desc.operation) && request.desc.operation != INTEL_SAMPLE_SIZE &&
        request.surface->type != INTEL_SURFACE_NULL)
        load_sampler(&request, thread->program);

    /* Without a header, a short response leaves out the last components. */
    unsigned registers = request.channels / INTEL_GRF_DWORDS, components = ~request.header.skipped & 15;
    if (!request.desc.has_header)
        components &= bit_mask(message->response_length / registers);
    sim_intel_expect_lengths(message, message->length + message->data_length, bit_count(components) * registers);
    for_each_bit (channel, message->mask) {
        VkClearColorValue value = run_channel(&request, channel);
        uint32_t *out = &message->response[channel];
        for_each_bit (component, components) {
            *out = value.uint32[component];
            out += request.channels;
        }
    }
}
