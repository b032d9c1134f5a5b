/* Image instructions: descriptors, loads, stores, atomics and sampling. */
#include <math.h>

#include "amd/hw/layout.h"
#include "sim/amd/access.h"
#include "sim/pipe/texture.h"

enum { QUAD = 4, CUBE_FACES = 6, CUBE_LAYER_STEP = 8, OFFSET_BITS = 6, KEPT_LAYOUTS = 4 };

struct image {
    struct sim_amd_wave *wave;
    const struct sim_amd_step *step;
    struct amd_image_address parts;
    const struct format_info *format;
    const struct amd_layout *layout;
    uint64_t base;
    enum amd_image_dim dim;
    unsigned selects, border_swizzle, first_level, first_layer, samples;
    float min_lod;
    struct sim_texture texture; /* of the view */
};

static unsigned axes_of(enum amd_image_dim dim)
{
    return dim == AMD_DIM_3D ? 3 : dim == AMD_DIM_1D || dim == AMD_DIM_1D_ARRAY ? 1 : 2;
}

static uint64_t locate(const struct image *image, const int32_t at[3], unsigned level, unsigned sample)
{
    return amd_element_address(image->layout, image->base, image->first_level + level,
                               (const uint32_t[]){at[0] / image->format->block_width,
                                                  at[1] / image->format->block_height, at[2] + image->first_layer,
                                                  sample});
}

static VkClearColorValue read_texel(const struct image *image, const int32_t at[3], uint64_t address)
{
    const void *block = sim_amd_vector_load(image->wave, image->step, address, image->format->block_size);
    return sim_unpack_texel(image->format, block, at[0], at[1]);
}

static VkClearColorValue fetch_texel(const void *data, const int32_t at[3], unsigned level)
{
    return read_texel(data, at, locate(data, at, level, 0));
}

static bool is_same_surface(const struct amd_surface *a, const struct amd_surface *b)
{
    return a->mode == b->mode && a->is_3d == b->is_3d && a->element_size == b->element_size && a->width == b->width &&
           a->height == b->height && a->levels == b->levels && a->samples == b->samples && a->pitch == b->pitch;
}

/* A layout takes longer to compute than most instructions take to run, and a shader uses few. */
static const struct amd_layout *find_layout(const struct amd_surface *surface)
{
    static _Thread_local struct amd_surface surfaces[KEPT_LAYOUTS];
    static _Thread_local struct amd_layout layouts[KEPT_LAYOUTS];
    static _Thread_local unsigned oldest;
    for (unsigned i = 0; i < KEPT_LAYOUTS; i++)
        if (is_same_surface(&surfaces[i], surface))
            return &layouts[i];
    struct amd_layout layout;
    if (!amd_compute_layout(surface, &layout))
        sim_fail("swizzle mode %u with %u-byte elements is not modelled", surface->mode, surface->element_size);
    oldest = (oldest + 1) % KEPT_LAYOUTS;
    surfaces[oldest] = *surface;
    layouts[oldest] = layout;
    return &layouts[oldest];
}

static void read_image(struct image *image, const uint32_t *words)
{
    SIM_CHECK_WORD(words[1], IMAGE1);
    SIM_CHECK_WORD(words[2], IMAGE2);
    SIM_CHECK_WORD(words[3], IMAGE3);
    SIM_CHECK_WORD(words[5], IMAGE5);
    if (AMD_GET(words[3], IMAGE3, TYPE) < AMD_IMAGE_TYPE_FIRST || !AMD_GET(words[2], IMAGE2, RESOURCE_LEVEL))
        sim_fail("%08x %08x %08x %08x does not begin an image descriptor", words[0], words[1], words[2], words[3]);
    if (AMD_GET(words[6], IMAGE6, COMPRESSION_EN))
        sim_fail("compressed images are not modelled");
    image->dim = AMD_GET(words[3], IMAGE3, TYPE) - AMD_IMAGE_TYPE_FIRST;
    image->format = sim_amd_format(AMD_GET(words[1], IMAGE1, FORMAT));
    image->base = (words[0] | (uint64_t)AMD_GET(words[1], IMAGE1, BASE_HI) << 32) * AMD_ADDRESS_GRANULE;
    image->selects = AMD_GET(words[3], IMAGE3, DST_SEL);
    image->border_swizzle = AMD_GET(words[3], IMAGE3, BC_SWIZZLE);
    image->min_lod = ldexpf(AMD_GET(words[1], IMAGE1, MIN_LOD), -AMD_LOD_FRACTION_BITS);

    /* The fields for levels give the samples of a multisampled image, and DEPTH the pitch of one without layers. */
    const bool multisampled = image->dim >= AMD_DIM_2D_MSAA, is_3d = image->dim == AMD_DIM_3D;
    const bool layered =
        image->dim == AMD_DIM_CUBE || (image->dim >= AMD_DIM_1D_ARRAY && image->dim != AMD_DIM_2D_MSAA);
    const unsigned last_level = AMD_GET(words[3], IMAGE3, LAST_LEVEL), depth = AMD_GET(words[4], IMAGE4, DEPTH) + 1;
    const unsigned width_high = AMD_GET(words[2], IMAGE2, WIDTH_HI) << AMD_FIELD_WIDTH(IMAGE1, WIDTH_LO);
    const unsigned width = width_high + AMD_GET(words[1], IMAGE1, WIDTH_LO) + 1;
    const unsigned height = AMD_GET(words[2], IMAGE2, HEIGHT) + 1;
    struct amd_surface surface = {
        .mode = AMD_GET(words[3], IMAGE3, SW_MODE),
        .is_3d = is_3d,
        .element_size = image->format->block_size,
        .width = DIV_ROUND_UP(width, image->format->block_width),
        .height = DIV_ROUND_UP(height, image->format->block_height),
        .levels = multisampled ? 1 : AMD_GET(words[5], IMAGE5, MAX_MIP) + 1,
        .samples = multisampled ? BIT(last_level) : 1,
    };
    if (surface.mode == AMD_SWIZZLE_LINEAR && image->dim == AMD_DIM_2D && surface.levels == 1 && depth > width)
        surface.pitch = depth / image->format->block_width;
    image->layout = find_layout(&surface);

    image->samples = surface.samples;
    image->first_level = AMD_GET(words[3], IMAGE3, BASE_LEVEL);
    image->first_layer = is_3d && !AMD_GET(words[5], IMAGE5, ARRAY_PITCH) ? 0 : AMD_GET(words[4], IMAGE4, BASE_ARRAY);
    if (image->first_level > last_level || (!multisampled && last_level >= surface.levels) ||
        (layered && image->first_layer >= depth))
        sim_fail("the view has no levels or layers, or more than its image");
    image->texture = (struct sim_texture){
        .dimensions = axes_of(image->dim),
        .size = {MAX(width >> image->first_level, 1), MAX(height >> image->first_level, 1),
                 is_3d ? MAX(depth >> image->first_level, 1) : 1},
        .layers = layered ? depth - image->first_layer : 1,
        .levels = multisampled ? 1 : last_level - image->first_level + 1,
        .fetch = fetch_texel,
        .data = image,
    };
}

static uint32_t read_address(const struct image *image, unsigned index, unsigned lane)
{
    const struct amd_instruction *instruction = &image->step->instruction;
    bool is_scattered = index && instruction->image.extra_words;
    return sim_amd_vgpr(image->wave, is_scattered ? (unsigned)AMD_V0 + instruction->image.extra_addresses[index - 1]
                                                  : instruction->sources[0] + index)[lane];
}

static uint32_t extent(const struct image *image, unsigned axis, unsigned level)
{
    return axis == 2 && image->dim != AMD_DIM_3D ? image->texture.layers : MAX(image->texture.size[axis] >> level, 1);
}

/* False if the texel is outside the image. */
static bool locate_lane(const struct image *image, unsigned lane, int32_t at[3], uint64_t *address)
{
    const struct amd_image_address parts = image->parts;
    const enum amd_image_dim dim = image->step->instruction.image.dim;
    const unsigned coordinates = parts.coordinates - (dim >= AMD_DIM_2D_MSAA);
    const uint32_t level = parts.lod ? read_address(image, parts.coordinates, lane) : 0;
    const uint32_t sample = dim >= AMD_DIM_2D_MSAA ? read_address(image, coordinates, lane) : 0;
    if (level >= image->texture.levels || sample >= image->samples)
        return false;
    for (unsigned i = 0; i < coordinates; i++) {
        unsigned axis = i < axes_of(dim) ? i : 2;
        at[axis] = read_address(image, i, lane);
        if ((uint32_t)at[axis] >= extent(image, axis, level))
            return false;
    }
    *address = locate(image, at, level, sample);
    return true;
}

static VkClearColorValue select_components(const struct image *image, VkClearColorValue channels)
{
    return sim_amd_select(channels, image->selects, format_is_integer(image->format));
}

static void store_lane(const struct image *image, unsigned lane)
{
    const struct amd_instruction *instruction = &image->step->instruction;
    const unsigned size = image->format->block_size;
    int32_t at[3] = {0};
    uint64_t address;
    if (image->format->compression)
        sim_fail("an image with a block-compressed format cannot be written");
    void *texel = locate_lane(image, lane, at, &address) ? sim_amd_vector_store(image->wave, address, size) : NULL;
    if (image->step->info->flags & AMD_OP_ATOMIC) {
        sim_amd_run_atomic(image->wave, image->step, lane, texel, size == 8 ? 8 : 4);
        return;
    }
    VkClearColorValue value = {0};
    unsigned source = instruction->sources[3];
    for_each_bit (component, instruction->image.dmask)
        value.uint32[component] = sim_amd_vgpr(image->wave, source++)[lane];
    value = sim_amd_unselect(value, image->selects);
    if (texel)
        format_pack(image->format, &value, texel);
}

static VkClearColorValue query_size(const struct image *image, unsigned level)
{
    VkClearColorValue size = {.uint32[3] = image->texture.levels};
    for (unsigned axis = 0; axis < 3 && level < image->texture.levels; axis++)
        size.uint32[axis] = extent(image, axis == 1 && image->dim == AMD_DIM_1D_ARRAY ? 2 : axis, level);
    return size;
}

static VkSamplerAddressMode translate_wrap(enum amd_wrap wrap)
{
    switch (wrap) {
    case AMD_WRAP_REPEAT: return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    case AMD_WRAP_MIRROR: return VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    case AMD_WRAP_CLAMP: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    case AMD_WRAP_MIRROR_ONCE: return VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
    case AMD_WRAP_BORDER: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    default: sim_fail("wrap mode %u is not modelled", wrap);
    }
}

static VkClearColorValue custom_border(const struct image *image, unsigned index)
{
    struct sim_amd_port *port = &image->wave->worker->port;
    const bool computes = image->wave->program->writer == SIM_AMD_COMPUTE;
    const uint32_t base[] = {
        computes ? SIM_REG(port->queue, TA_CS_BC_BASE_ADDR) : SIM_REG(port->queue, TA_BC_BASE_ADDR),
        computes ? SIM_REG(port->queue, TA_CS_BC_BASE_ADDR_HI) : SIM_REG(port->queue, TA_BC_BASE_ADDR_HI),
    };
    const uint64_t address = sim_amd_address(base) * AMD_ADDRESS_GRANULE + index * sizeof(VkClearColorValue);
    return *(const VkClearColorValue *)sim_amd_load(port, address, sizeof(VkClearColorValue), SIM_AMD_L2);
}

/* A border stands in for a texel, so its components go to the channels in memory order. */
static VkClearColorValue swizzle_border(const struct image *image, VkClearColorValue color)
{
    static const uint8_t orders[][4] = {{0, 1, 2, 3}, {0, 3, 1, 2}, {3, 2, 1, 0},
                                        {3, 0, 1, 2}, {2, 1, 0, 3}, {1, 0, 3, 2}};
    if (image->border_swizzle >= ARRAY_SIZE(orders))
        sim_fail("the image's border swizzle is reserved");
    VkClearColorValue channels;
    for (unsigned i = 0; i < 4; i++)
        channels.uint32[i] = color.uint32[orders[image->border_swizzle][i]];
    return channels;
}

static VkClearColorValue border_color(const struct image *image, uint32_t word)
{
    const enum amd_border border = AMD_GET(word, SAMPLER3, BORDER_COLOR_TYPE);
    if (border == AMD_BORDER_TABLE)
        return custom_border(image, AMD_GET(word, SAMPLER3, BORDER_COLOR_PTR));
    uint32_t one = format_is_integer(image->format) ? 1 : float_to_bits(1), gray = border == AMD_BORDER_WHITE ? one : 0;
    return (VkClearColorValue){.uint32 = {gray, gray, gray, border == AMD_BORDER_TRANSPARENT ? 0 : one}};
}

/* Anisotropic filtering is the one that Vulkan describes. How the hardware places its taps is not published. */
static struct sim_sampler read_sampler(const struct image *image, const uint32_t *words)
{
    SIM_CHECK_WORD(words[0], SAMPLER0);
    SIM_CHECK_WORD(words[1], SAMPLER1);
    SIM_CHECK_WORD(words[2], SAMPLER2);
    SIM_CHECK_WORD(words[3], SAMPLER3);
    if (AMD_GET(words[0], SAMPLER0, FILTER_MODE) > AMD_REDUCE_MAX)
        sim_fail("the sampler's filter mode is reserved");
    const int bias = sign_extend(AMD_GET(words[2], SAMPLER2, LOD_BIAS), AMD_FIELD_WIDTH(SAMPLER2, LOD_BIAS));
    return (struct sim_sampler){
        .linear_min = AMD_GET(words[2], SAMPLER2, XY_MIN_FILTER) & AMD_FILTER_LINEAR,
        .linear_mag = AMD_GET(words[2], SAMPLER2, XY_MAG_FILTER) & AMD_FILTER_LINEAR,
        .linear_mip = AMD_GET(words[2], SAMPLER2, MIP_FILTER) == AMD_MIP_LINEAR,
        .unnormalized = AMD_GET(words[0], SAMPLER0, FORCE_UNNORMALIZED) || image->step->instruction.image.unorm,
        .compares = image->parts.compare,
        .compare = AMD_GET(words[0], SAMPLER0, DEPTH_COMPARE_FUNC),
        .reduction = AMD_GET(words[0], SAMPLER0, FILTER_MODE),
        .wrap = {translate_wrap(AMD_GET(words[0], SAMPLER0, CLAMP_X)),
                 translate_wrap(AMD_GET(words[0], SAMPLER0, CLAMP_Y)),
                 translate_wrap(AMD_GET(words[0], SAMPLER0, CLAMP_Z))},
        .bias = ldexpf(bias, -AMD_LOD_FRACTION_BITS),
        .min_lod = fmaxf(ldexpf(AMD_GET(words[1], SAMPLER1, MIN_LOD), -AMD_LOD_FRACTION_BITS),
                         image->min_lod - image->first_level),
        .max_lod = ldexpf(AMD_GET(words[1], SAMPLER1, MAX_LOD), -AMD_LOD_FRACTION_BITS),
        .max_anisotropy = AMD_GET(words[2], SAMPLER2, XY_MIN_FILTER) & AMD_FILTER_ANISOTROPIC
                              ? BIT(AMD_GET(words[0], SAMPLER0, MAX_ANISO_RATIO))
                              : 1,
        .border = swizzle_border(image, border_color(image, words[3])),
    };
}

static float read_float(const struct image *image, unsigned index, unsigned lane)
{
    return bits_to_float(read_address(image, index, lane));
}

static unsigned first_coordinate(struct amd_image_address parts)
{
    return parts.offset + parts.bias + parts.compare + parts.gradients;
}

/* A cube's coordinates run from 1 to 2, and its third is the face plus eight times the layer. */
static void read_coordinates(const struct image *image, unsigned lane, bool as_direction, float coordinates[4])
{
    for (unsigned i = 0; i < image->parts.coordinates; i++)
        coordinates[i] = read_float(image, first_coordinate(image->parts) + i, lane);
    if (image->dim != AMD_DIM_CUBE)
        return;
    const float layer = floorf(coordinates[2] / CUBE_LAYER_STEP), s = coordinates[0] - 1, t = coordinates[1] - 1;
    const float face = fminf(fmaxf(coordinates[2] - layer * CUBE_LAYER_STEP, 0), CUBE_FACES - 1);
    const unsigned last_cube = image->texture.layers / CUBE_FACES - 1;
    memcpy(coordinates, (const float[]){s, t, CLAMP(layer, 0, last_cube) * CUBE_FACES + face, layer}, sizeof(float[4]));
    if (as_direction)
        sim_cube_direction(face, s, t, coordinates);
}

/* Without gradients, they come from the lane's quad, whether its other lanes are active or not. On a cube the quad may
 * span faces, while given gradients lie in the lane's. */
static struct sim_lookup aim(const struct image *image, const struct sim_sampler *sampler, unsigned lane)
{
    const struct amd_image_address parts = image->parts;
    const unsigned axes = parts.gradients / 2, gradients = first_coordinate(parts) - parts.gradients;
    float corner[4] = {0}, along[2][4] = {{0}};
    struct sim_lookup lookup = {0};
    struct sim_texture texture = image->texture;
    texture.is_cube = image->dim == AMD_DIM_CUBE && !parts.gradients;
    for (unsigned i = 0; i < parts.gradients; i++)
        along[i >= axes][i >= axes ? i - axes : i] = read_float(image, gradients + i, lane);
    for (unsigned direction = 0; direction < 2 && !parts.gradients; direction++) {
        read_coordinates(image, lane & -QUAD, true, corner);
        read_coordinates(image, (lane & -QUAD) + 1 + direction, true, along[direction]);
        for (unsigned axis = 0; axis < 3; axis++)
            along[direction][axis] -= corner[axis];
    }
    if (texture.is_cube)
        read_coordinates(image, lane, true, lookup.coordinates);
    sim_texture_aim(&texture, sampler, along[0], along[1], &lookup);
    if (texture.is_cube != image->texture.is_cube)
        lookup.taps = 1;
    return lookup;
}

static struct sim_lookup read_lookup(const struct image *image, const struct sim_sampler *sampler, unsigned lane)
{
    const struct amd_image_address parts = image->parts;
    const unsigned last = first_coordinate(parts) + parts.coordinates;
    struct sim_lookup lookup = {.lod = parts.lod ? read_float(image, last, lane) : 0};
    if (!parts.lod && !parts.lod_zero)
        lookup = aim(image, sampler, lane);
    read_coordinates(image, lane, image->texture.is_cube, lookup.coordinates);
    if (parts.bias)
        lookup.lod += read_float(image, parts.offset, lane);
    if (parts.clamp)
        lookup.lod = fmaxf(lookup.lod, read_float(image, last, lane) - sampler->bias);
    for (unsigned axis = 0; parts.offset && axis < 3; axis++)
        lookup.offset[axis] = sign_extend(read_address(image, 0, lane) >> 8 * axis, OFFSET_BITS);
    if (parts.compare)
        lookup.reference = read_float(image, parts.offset + parts.bias, lane);
    if (image->format->channels[0].type == FORMAT_UNORM)
        lookup.reference = CLAMP(lookup.reference, 0, 1);
    return lookup;
}

static VkClearColorValue gather(const struct image *image, const struct sim_sampler *sampler,
                                const struct sim_lookup *lookup)
{
    const unsigned component = lowest_bit(image->step->instruction.image.dmask);
    const enum amd_select select = image->selects >> component * AMD_SELECT_BITS & bit_mask(AMD_SELECT_BITS);
    if (select >= AMD_SELECT_X)
        return sim_texture_gather(&image->texture, sampler, lookup, select - AMD_SELECT_X);
    const uint32_t constant = select_components(image, (VkClearColorValue){0}).uint32[component];
    return (VkClearColorValue){.uint32 = {constant, constant, constant, constant}};
}

static VkClearColorValue read_lane(const struct image *image, const struct sim_sampler *sampler, unsigned lane)
{
    const enum amd_opcode opcode = image->step->instruction.opcode;
    int32_t at[3] = {0};
    uint64_t address;
    if (opcode == AMD_IMAGE_GET_RESINFO)
        return query_size(image, read_address(image, 0, lane));
    if (!image->step->source_sizes[2])
        return select_components(image, locate_lane(image, lane, at, &address) ? read_texel(image, at, address)
                                                                               : (VkClearColorValue){0});
    struct sim_lookup lookup = read_lookup(image, sampler, lane);
    if (opcode == AMD_IMAGE_GET_LOD) {
        float lod = lookup.lod + sampler->bias, last = fminf(sampler->max_lod, image->texture.levels - 1);
        return (VkClearColorValue){.float32 = {CLAMP(lod, sampler->min_lod, last), lod}};
    }
    if (image->step->info->results[0] == AMD_TYPE_X4)
        return gather(image, sampler, &lookup);
    return select_components(image, sim_texture_sample(&image->texture, sampler, &lookup));
}

void sim_amd_run_image(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    const uint32_t *words = &wave->s[instruction->sources[1]];
    const uint64_t exec = sim_amd_exec(wave);
    struct image image = {wave, step, amd_image_address(instruction)};
    struct sim_sampler sampler = {0};
    VkClearColorValue results[SIM_AMD_LANES] = {0};
    if (!instruction->image.dmask)
        sim_fail("the instruction moves no component");

    /* A descriptor of zeros reads as zeros and takes no writes. */
    if (exec && (words[0] || words[1] || words[3])) {
        read_image(&image, words);
        if (step->source_sizes[2]) {
            const uint32_t *sampler_words = &wave->s[instruction->sources[2]];
            sampler = read_sampler(&image, sampler_words);
            image.texture.is_cube =
                image.dim == AMD_DIM_CUBE && !AMD_GET(sampler_words[0], SAMPLER0, DISABLE_CUBE_WRAP);
        }
        for_each_bit (lane, exec) {
            if (step->source_sizes[3])
                store_lane(&image, lane);
            else
                results[lane] = read_lane(&image, &sampler, lane);
        }
        if (step->source_sizes[3])
            return;
    }
    unsigned written = 0;
    for_each_bit (component, step->info->results[0] == AMD_TYPE_X4 ? 0xf : instruction->image.dmask) {
        for_each_bit (lane, written < step->result_sizes[0] ? exec : 0)
            sim_amd_vgpr(wave, instruction->results[0] + written)[lane] = results[lane].uint32[component];
        written++;
    }
}
