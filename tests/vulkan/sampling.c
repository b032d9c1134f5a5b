/* Samples noise at random places, in every way that a view and a sampler allow, and compares with the model. */
#include <math.h>

#include "sampling.glsl.h"
#include "sampling_model.h"

enum { BUSY_REPEATS = 4096 };
enum { PROBES = 512, PROBES_PER_GROUP = 32, ADDRESS_MODES = 5 };

enum { RESULT_SIZE = PROBES * sizeof(float[4]) };

/* Each weight is rounded to eight bits, and a computed level of detail is a little further off. */
static const double TOLERANCE = 0.006, GRADIENT_TOLERANCE = 0.012;

static const VkSamplerCreateInfo TRILINEAR = {
    .magFilter = VK_FILTER_LINEAR,
    .minFilter = VK_FILTER_LINEAR,
    .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
    .maxLod = VK_LOD_CLAMP_NONE,
};

static struct model create_model(VkFormat format, VkImageViewType view, VkExtent3D extent, uint32_t layers)
{
    bool cube = view == VK_IMAGE_VIEW_TYPE_CUBE || view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    struct model model = {.view.viewType = view, .sampler = TRILINEAR};
    model.image = gpu_create_image((VkImageCreateInfo){
        .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = extent.depth    ? VK_IMAGE_TYPE_3D
                     : extent.height ? VK_IMAGE_TYPE_2D
                                     : VK_IMAGE_TYPE_1D,
        .format = format,
        .extent = extent,
        .mipLevels = log2_floor(extent.width) + 1,
        .arrayLayers = layers,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
    });
    const struct format_info *info = format_describe(format);
    for (uint32_t level = 0; level < model.image.info.mipLevels; level++) {
        size_t size = gpu_level_size(&model.image, info->aspects, level);
        uint8_t *texels = gpu_scratch(size);
        for (size_t offset = 0; offset < size; offset += info->block_size) {
            VkClearColorValue color;
            for (unsigned i = 0; i < 4; i++)
                color.float32[i] = gpu_random_between(0, 1);
            format_pack(info, &color, texels + offset);
        }
        gpu_upload(&model.image, info->aspects, level, texels);
        model.levels[level] = texels;
    }
    return model;
}

static struct model create_2d(VkFormat format)
{
    return create_model(format, VK_IMAGE_VIEW_TYPE_2D, (VkExtent3D){21, 10}, 1);
}

static struct probe *random_probes(const struct model *model, float range)
{
    struct probe *probes = gpu_scratch(PROBES * sizeof *probes);
    for (struct probe *probe = probes; probe < probes + PROBES; probe++) {
        float steepness = exp2f(gpu_random_between(-6, 0));
        for (unsigned i = 0; i < 4; i++) {
            probe->coord[i] = gpu_random_between(-range, range);
            probe->ddx[i] = gpu_random_between(-steepness, steepness);
            probe->ddy[i] = gpu_random_between(-steepness, steepness);
        }
        probe->lod = model->sampler.unnormalizedCoordinates ? 0 : gpu_random_between(-1, model->image.info.mipLevels);
        probe->compare = gpu_random_between(0, 1);
    }
    /* In the second half, a workgroup's probes are as close as a picture's are. */
    for (unsigned i = PROBES / 2; i < PROBES; i++) {
        const struct probe *leader = &probes[i / PROBES_PER_GROUP];
        for (unsigned axis = 0; axis < 4; axis++)
            probes[i].coord[axis] = fabsf(leader->coord[axis]) / 3 + probes[i].coord[axis] / 50;
        probes[i].lod = leader->lod / 3 + probes[i].lod / 20;
    }
    return probes;
}

static VkSampler create_sampler(const struct model *model)
{
    VkSamplerReductionModeCreateInfo reduction = {VK_TYPE(SAMPLER_REDUCTION_MODE_CREATE_INFO), NULL, model->reduction};
    VkSamplerCustomBorderColorCreateInfoEXT border = {VK_TYPE(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT), &reduction};
    memcpy(&border.customBorderColor, model->border, sizeof model->border);
    VkSamplerCreateInfo info = model->sampler;
    info.pNext = info.borderColor == VK_BORDER_COLOR_FLOAT_CUSTOM_EXT ? (void *)&border : (void *)&reduction;
    return gpu_create_sampler(info);
}

struct sampling {
    struct gpu_set set;
    const float *results;
};

static struct sampling prepare(const struct model *model, const struct probe *probes)
{
    struct gpu_buffer results = gpu_create_buffer(RESULT_SIZE, NULL);
    struct gpu_set set = gpu_create_set(
        GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                 GPU_STORAGE(1, gpu_create_buffer(PROBES * sizeof *probes, probes)),
                 {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .view = gpu_create_view(&model->image, model->view),
                  .sampler = create_sampler(model)}));
    return (struct sampling){set, results.map};
}

static void run(VkPipeline pipeline, const struct sampling *sampling, uint32_t repeats)
{
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, sampling->set.layout, 0, 1,
                            &sampling->set.handle, 0, NULL);
    vkCmdDispatch(gpu_commands(), PROBES / PROBES_PER_GROUP, 1, repeats);
    gpu_finish();
}

/* A device may compile a busy shader again for the descriptors that it sees, which must change no result. */
static const float *sample(const struct model *model, const struct gpu_shader *shader, const struct probe *probes)
{
    struct sampling first = prepare(model, probes), busy = prepare(model, probes);
    VkPipeline pipeline = gpu_create_compute_pipeline(first.set.layout, gpu_stage(shader, NULL, 0));
    run(pipeline, &first, 1);
    if (gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        run(pipeline, &busy, BUSY_REPEATS);
        assert_true(memcmp((const void *)first.results, (const void *)busy.results, RESULT_SIZE) == 0);
    }
    return first.results;
}

static void check_probes(const struct model *model, const struct gpu_shader *shader, const struct probe *probes)
{
    const float *results = sample(model, shader, probes);
    unsigned checked = 0;
    for (unsigned i = 0; i < PROBES; i++) {
        double expected[4];
        if (!model_sample(model, &probes[i], expected))
            continue;
        checked++;
        for (unsigned channel = 0; channel < 4; channel++) {
            float got = results[4 * i + channel];
            if (!(fabs(got - expected[channel]) <= (model->gradients ? GRADIENT_TOLERANCE : TOLERANCE))) {
                fail_msg("%s at %g, %g, %g, level %g: channel %u is %g, not %g",
                         format_describe(model->image.info.format)->name, probes[i].coord[0], probes[i].coord[1],
                         probes[i].coord[2], probes[i].lod, channel, got, expected[channel]);
            }
        }
    }
    assert_true(checked > PROBES / 4);
}

static void check(const struct model *model, const struct gpu_shader *shader)
{
    check_probes(model, shader, random_probes(model, 2.5f));
}

static void set_filters(struct model *model, unsigned bits)
{
    model->sampler.magFilter = bits & 1;
    model->sampler.minFilter = bits >> 1 & 1;
    model->sampler.mipmapMode = bits >> 2 & 1;
}

static void set_address_modes(struct model *model, unsigned first)
{
    model->sampler.addressModeU = first % ADDRESS_MODES;
    model->sampler.addressModeV = (first + 1) % ADDRESS_MODES;
    model->sampler.addressModeW = (first + 3) % ADDRESS_MODES;
}

/* Each 16 probes cross two rows at a step of their own, so that some span just less than a vector load, and some more.
 */
static struct probe *orderly_probes(const struct model *model)
{
    enum { RUN = 16 };
    const VkExtent3D extent = model->image.info.extent;
    struct probe *probes = random_probes(model, 1);
    for (struct probe *run = probes; run < probes + PROBES; run += RUN) {
        float x = gpu_random_between(0, 6), y = gpu_random_between(0, (float)extent.height);
        float step = gpu_random_between(0, 2.2f);
        for (unsigned i = 0; i < RUN; i++) {
            unsigned column = i / 2;
            run[i].coord[0] = (x + step * (float)column) / (float)extent.width;
            run[i].coord[1] = (y + (float)(i % 2)) / (float)extent.height;
            run[i].lod = 0;
        }
    }
    return probes;
}

static void filters_texels_of_each_size(UNUSED void **state)
{
    const VkFormat formats[] = {
        VK_FORMAT_R8_UNORM,
        VK_FORMAT_R8G8_UNORM,
        VK_FORMAT_R8G8B8A8_UNORM,
        VK_FORMAT_B8G8R8A8_UNORM,
        VK_FORMAT_R8G8B8A8_SRGB,
        VK_FORMAT_R8_SNORM,
        VK_FORMAT_R5G6B5_UNORM_PACK16,
        VK_FORMAT_R16G16B16A16_SFLOAT,
        VK_FORMAT_R32G32B32A32_SFLOAT,
    };
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct model model = create_2d(formats[i]);
        check(&model, &lod_2d_comp);
        check_probes(&model, &lod_2d_comp, orderly_probes(&model));
        set_filters(&model, 0);
        check_probes(&model, &lod_2d_comp, orderly_probes(&model));
    }
}

/* Each layer is one byte all over, in every level. Only the CPU device promises the last bits of the result. */
static void filtering_keeps_a_constant_color(UNUSED void **state)
{
    const float rounding = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : 1e-6f;
    const VkFormat formats[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB};
    for (unsigned srgb = 0; srgb < 2; srgb++) {
        struct model model = create_model(formats[srgb], VK_IMAGE_VIEW_TYPE_2D_ARRAY, (VkExtent3D){5, 3}, 256);
        for (uint32_t level = 0; level < model.image.info.mipLevels; level++) {
            size_t size = gpu_level_size(&model.image, VK_IMAGE_ASPECT_COLOR_BIT, level);
            uint8_t *texels = gpu_scratch(size);
            for (size_t i = 0; i < size; i++)
                texels[i] = i * 256 / size;
            gpu_upload(&model.image, VK_IMAGE_ASPECT_COLOR_BIT, level, texels);
        }
        struct probe *probes = random_probes(&model, 2.5f);
        for (unsigned i = 0; i < PROBES; i++)
            probes[i].coord[2] = i % 256;
        const float *results = sample(&model, &lod_2d_array_comp, probes);
        for (unsigned i = 0; i < 4 * PROBES; i++) {
            float byte = i / 4 % 256, value = byte * (1.0f / UINT8_MAX);
            if (srgb && i % 4 < 3 && byte > 0 && byte < UINT8_MAX)
                assert_float_equal(format_linear_to_srgb(results[i]) * UINT8_MAX, byte, 0.101);
            else
                assert_true(fabsf(results[i] - value) <= rounding);
        }
    }
}

static void combines_filters_and_address_modes(UNUSED void **state)
{
    struct model model = create_2d(VK_FORMAT_R8G8B8A8_UNORM);
    for (unsigned i = 0; i < 8 * ADDRESS_MODES; i++) {
        set_filters(&model, i);
        set_address_modes(&model, i);
        check(&model, &lod_2d_comp);
    }
}

static void samples_each_type_of_view(UNUSED void **state)
{
    const struct {
        VkImageViewType type;
        VkExtent3D extent;
        uint32_t layers;
        const struct gpu_shader *shader;
    } views[] = {
        {VK_IMAGE_VIEW_TYPE_1D, {1100}, 1, &lod_1d_comp},
        {VK_IMAGE_VIEW_TYPE_1D_ARRAY, {13}, 2, &lod_1d_array_comp},
        {VK_IMAGE_VIEW_TYPE_2D_ARRAY, {16, 8}, 3, &lod_2d_array_comp},
        {VK_IMAGE_VIEW_TYPE_3D, {9, 6, 5}, 1, &lod_3d_comp},
        {VK_IMAGE_VIEW_TYPE_CUBE, {24, 24}, 6, &lod_cube_comp},
        {VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, {16, 16}, 12, &lod_cube_array_comp},
    };
    for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
        struct model model = create_model(VK_FORMAT_R8G8B8A8_UNORM, views[i].type, views[i].extent, views[i].layers);
        for (unsigned filters = 0; filters < 8; filters += 1 + filters % 4) {
            set_filters(&model, filters);
            set_address_modes(&model, filters);
            check(&model, views[i].shader);
        }
    }
}

static void views_part_of_an_image(UNUSED void **state)
{
    struct model model = create_model(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_VIEW_TYPE_2D_ARRAY, (VkExtent3D){40, 24}, 5);
    model.view.subresourceRange = (VkImageSubresourceRange){.baseMipLevel = 2, .baseArrayLayer = 3};
    model.view.components = (VkComponentMapping){VK_COMPONENT_SWIZZLE_A, VK_COMPONENT_SWIZZLE_ONE,
                                                 VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_ZERO};
    check(&model, &lod_2d_array_comp);
}

static void biases_and_clamps_the_level(UNUSED void **state)
{
    const float settings[][3] = {{1.25f, 0, 100}, {-0.75f, 0.625f, 2.25f}, {0, 0, 0.25f}, {0, 0, 0}};
    struct model model = create_2d(VK_FORMAT_R8G8B8A8_UNORM);
    for (size_t i = 0; i < 2 * ARRAY_SIZE(settings); i++) {
        set_filters(&model, i % 2 ? 2 : 7);
        model.sampler.mipLodBias = settings[i / 2][0];
        model.sampler.minLod = settings[i / 2][1];
        model.sampler.maxLod = settings[i / 2][2];
        struct probe *probes = random_probes(&model, 2.5f);
        check_probes(&model, &lod_2d_comp, probes);
        for (unsigned probe = 0; probe < PROBES; probe++)
            probes[probe].lod = 0;
        check_probes(&model, &first_level_comp, probes);
    }
}

static void replaces_texels_with_the_border(UNUSED void **state)
{
    struct model model = create_2d(VK_FORMAT_R8G8_UNORM);
    model.sampler.addressModeU = model.sampler.addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    model.sampler.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
    memcpy(model.border, (float[]){1, 1, 1, 1}, sizeof model.border);
    check_probes(&model, &lod_2d_comp, random_probes(&model, 1.2f));
    if (!gpu_has_extension(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME))
        return;
    model.sampler.borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT;
    memcpy(model.border, (float[]){0.2f, 0.6f, 0.8f, 0.4f}, sizeof model.border);
    check_probes(&model, &lod_2d_comp, random_probes(&model, 1.2f));
}

static void takes_unnormalized_coordinates(UNUSED void **state)
{
    struct model model = create_2d(VK_FORMAT_R8G8B8A8_UNORM);
    model.view.subresourceRange.levelCount = 1;
    for (VkFilter filter = VK_FILTER_NEAREST; filter <= VK_FILTER_LINEAR; filter++) {
        model.sampler = (VkSamplerCreateInfo){.magFilter = filter,
                                              .minFilter = filter,
                                              .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                              .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                              .unnormalizedCoordinates = true};
        check_probes(&model, &first_level_comp, random_probes(&model, 24));
    }
}

static void offsets_and_gathers(UNUSED void **state)
{
    struct model model = create_2d(VK_FORMAT_R8G8B8A8_UNORM);
    for (unsigned modes = 0; modes < ADDRESS_MODES; modes++) {
        set_address_modes(&model, modes);
        struct probe *probes = random_probes(&model, 2.5f);
        for (unsigned i = 0; i < PROBES; i++)
            memcpy(probes[i].offset, (int32_t[]){-8, 7}, sizeof probes[i].offset);
        model.gathers = false;
        check_probes(&model, &offset_comp, probes);
        if (!gpu.features.shaderImageGatherExtended)
            continue;

        for (unsigned i = 0; i < 2 * PROBES; i++)
            probes[i / 2].offset[i % 2] = (int32_t)(gpu_random() % 16) - 8;
        model.gathers = true;
        check_probes(&model, &gather_comp, probes);
    }
    struct model cube = create_model(VK_FORMAT_R16G16_SFLOAT, VK_IMAGE_VIEW_TYPE_CUBE, (VkExtent3D){6, 6}, 6);
    cube.gathers = true;
    check(&cube, &gather_cube_comp);
    if (gpu_has_extension(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME)) {
        cube.sampler.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
        check(&cube, &gather_cube_comp);
    }
}

static void compares_depths(UNUSED void **state)
{
    struct model models[] = {create_2d(VK_FORMAT_D16_UNORM), create_2d(VK_FORMAT_D32_SFLOAT)};
    for (VkCompareOp op = 0; op <= VK_COMPARE_OP_ALWAYS; op++) {
        struct model model = models[op % 2];
        model.sampler.compareEnable = true;
        model.sampler.compareOp = op;
        check(&model, &compare_comp);
        model.gathers = true;
        check(&model, &gather_compare_comp);
    }
    struct model cubes = create_model(VK_FORMAT_D16_UNORM, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, (VkExtent3D){16, 16}, 12);
    cubes.sampler.compareEnable = true;
    cubes.sampler.compareOp = VK_COMPARE_OP_LESS;
    check(&cubes, &compare_cube_array_comp);
}

static void reduces_to_the_least_or_greatest(UNUSED void **state)
{
    gpu_require(gpu.features12.samplerFilterMinmax);
    struct model model = create_2d(VK_FORMAT_R8_UNORM);
    for (model.reduction = VK_SAMPLER_REDUCTION_MODE_MIN; model.reduction <= VK_SAMPLER_REDUCTION_MODE_MAX;
         model.reduction++)
        check(&model, &lod_2d_comp);
}

static void finds_the_level_from_gradients(UNUSED void **state)
{
    struct model flat = create_2d(VK_FORMAT_R8G8B8A8_UNORM);
    struct model volume =
        create_model(VK_FORMAT_R16G16B16A16_SFLOAT, VK_IMAGE_VIEW_TYPE_3D, (VkExtent3D){20, 12, 9}, 1);
    if (gpu.features.shaderResourceMinLod)
        check(&flat, &least_level_comp);
    flat.gradients = volume.gradients = true;
    check(&volume, &gradient_3d_comp);
    check(&flat, &gradient_2d_comp);
}

static void check_cube_gradients(bool outwards)
{
    struct model cube = create_model(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_VIEW_TYPE_CUBE, (VkExtent3D){64, 64}, 6);
    cube.gradients = true;
    struct probe *probes = random_probes(&cube, 2.5f);
    for (unsigned i = 0; outwards && i < 3 * PROBES; i++) {
        struct probe *probe = &probes[i / 3];
        probe->ddx[i % 3] = copysignf(probe->ddx[i % 3], probe->coord[i % 3]);
        probe->ddy[i % 3] = copysignf(probe->ddy[i % 3], probe->coord[i % 3]);
    }
    check_probes(&cube, &gradient_cube_comp, probes);
}

static void takes_outward_gradients_on_a_cube(UNUSED void **state)
{
    check_cube_gradients(true);
}

static void takes_any_gradients_on_a_cube(UNUSED void **state)
{
    check_cube_gradients(false);
}

/* Each level is one value: its number. */
static struct model create_numbered_levels(void)
{
    struct model model = create_model(VK_FORMAT_R16_SFLOAT, VK_IMAGE_VIEW_TYPE_2D, (VkExtent3D){64, 64}, 1);
    for (uint32_t level = 0; level < model.image.info.mipLevels; level++) {
        vkCmdClearColorImage(gpu_commands(), model.image.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{level}},
                             1, &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, 1});
    }
    gpu_barrier();
    return model;
}

/* Adding one to the last float below a level would round past the next. */
static void blends_neighbouring_levels(UNUSED void **state)
{
    struct model model = create_numbered_levels();
    struct probe *probes = gpu_scratch(PROBES * sizeof *probes);
    for (unsigned i = 0; i < PROBES; i++)
        probes[i].lod = nextafterf((float)(1 + i % 4), 0);
    const float *results = sample(&model, &lod_2d_comp, probes);
    for (size_t i = 0; i < PROBES; i++)
        assert_float_equal(results[4 * i], probes[i].lod, 0.01);
}

static void anisotropy_picks_a_finer_level(UNUSED void **state)
{
    gpu_require(gpu.features.samplerAnisotropy);
    struct model model = create_numbered_levels();
    model.sampler.anisotropyEnable = true;
    model.sampler.maxAnisotropy = 8;
    struct probe *probes = gpu_scratch(PROBES * sizeof *probes);
    for (unsigned i = 0; i < PROBES; i++) {
        probes[i].ddx[0] = (float)BIT(i % 6) / 64;
        probes[i].ddy[1] = (float)BIT(i / 6 % 6) / 64;
    }
    const float *results = sample(&model, &gradient_2d_comp, probes);
    model.sampler.minFilter = VK_FILTER_NEAREST;
    const float *nearest = sample(&model, &gradient_2d_comp, probes);
    for (int i = 0; i < PROBES; i++) {
        int level = MAX(MIN(i % 6, i / 6 % 6), MAX(i % 6, i / 6 % 6) - 3);
        assert_float_equal(results[4 * i], level, 0.01);
        assert_float_equal(nearest[4 * i], level, 0.01);
    }
}

static void anisotropy_averages_along_the_long_axis(UNUSED void **state)
{
    gpu_require(gpu.features.samplerAnisotropy);
    struct model model = create_model(VK_FORMAT_R8_UNORM, VK_IMAGE_VIEW_TYPE_2D, (VkExtent3D){16, 16}, 1);
    model.sampler.anisotropyEnable = true;
    model.sampler.maxAnisotropy = 16;
    struct probe *probes = gpu_scratch(PROBES * sizeof *probes);
    for (unsigned i = 0; i < PROBES; i++) {
        float length = 1 + i % 16, row = i / 16 % 16;
        probes[i] = (struct probe){{length / 32, (row + 0.5f) / 16}, {length / 16}, {0, 1 / 16.0f}};
    }
    const float *results = sample(&model, &gradient_2d_comp, probes);
    for (unsigned i = 0; i < PROBES; i++) {
        float sum = 0, length = 1 + i % 16;
        for (unsigned x = 0; x <= i % 16; x++)
            sum += model.levels[0][i / 16 % 16 * 16 + x];
        assert_float_equal(results[4 * i], sum / length / UINT8_MAX, TOLERANCE);
    }
}

static void derives_the_level_in_fragments(UNUSED void **state)
{
    struct model model = create_numbered_levels();
    struct gpu_image target = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                   .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                                                   .extent = {7, 5},
                                                                   .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
    struct gpu_set set = gpu_create_set(GPU_LIST(
        struct gpu_descriptor, {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                .view = gpu_create_view(&model.image, model.view), .sampler = create_sampler(&model)}));
    VkPipelineShaderStageCreateInfo stages[] = {gpu_stage(&cover_vert, NULL, 0), gpu_stage(&implicit_frag, NULL, 0)};
    VkPipeline pipeline = gpu_create_graphics_pipeline(
        (VkGraphicsPipelineCreateInfo){.stageCount = 2, .pStages = stages, .layout = set.layout}, target.info.format);
    for (int step = -2; step < 10; step++) {
        float lod = 0.75f * (float)step, level = CLAMP(lod, 0, 6),
              expected[4] = {level, CLAMP(lod + 1.5f, 0, 6), level, lod};
        gpu_begin_rendering(&target);
        vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, set.layout, 0, 1, &set.handle, 0,
                                NULL);
        vkCmdPushConstants(gpu_commands(), set.layout, VK_SHADER_STAGE_ALL, 0, sizeof lod, &(float){exp2f(lod)});
        vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
        vkCmdEndRendering(gpu_commands());
        const float *pixels = gpu_download(&target, VK_IMAGE_ASPECT_COLOR_BIT, 0);
        for (unsigned i = 0; i < 7 * 5 * 4; i++)
            assert_float_equal(pixels[i], expected[i % 4], 0.01);
    }
}

static void stays_in_the_image_with_any_coordinates(UNUSED void **state)
{
    const float wild[] = {NAN, -NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 0x1p31f, -0x1p31f, -1e-30f, 0, 1};
    struct model models[] = {
        create_model(VK_FORMAT_R8_UNORM, VK_IMAGE_VIEW_TYPE_2D_ARRAY, (VkExtent3D){21, 10}, 3),
        create_model(VK_FORMAT_R8_UNORM, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, (VkExtent3D){12, 12}, 12),
    };
    struct probe *probes = gpu_scratch(PROBES * sizeof *probes);
    for (unsigned i = 0; i < 4 * PROBES; i++) {
        probes[i / 4].coord[i % 4] = wild[gpu_random() % ARRAY_SIZE(wild)];
        probes[i / 4].lod = wild[gpu_random() % ARRAY_SIZE(wild)];
    }
    for (unsigned i = 0; i < 4 * ADDRESS_MODES; i++) {
        struct model model = models[i % 2];
        vkCmdClearColorImage(gpu_commands(), model.image.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{1}}, 1,
                             &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, model.image.info.mipLevels, 0,
                                                        model.image.info.arrayLayers});
        gpu_barrier();
        set_filters(&model, i & 2 ? 7 : 0);
        set_address_modes(&model, i);
        model.sampler.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
        const float *results = sample(&model, i % 2 ? &lod_cube_array_comp : &lod_2d_array_comp, probes);
        for (unsigned probe = 0; probe < PROBES; probe++)
            assert_true(results[4 * probe] == 1);
    }
}

static void lanes_pick_their_own_texture_and_sampler(UNUSED void **state)
{
    const VkFormat formats[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM};
    struct gpu_buffer results = gpu_create_buffer(64 * sizeof(float[4]), NULL);
    struct gpu_descriptor descriptors[6] = {GPU_STORAGE(0, results)};
    struct model models[3];
    for (unsigned i = 0; i < 3; i++) {
        models[i] = create_2d(formats[i]);
        descriptors[1 + i] = (struct gpu_descriptor){1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                                     .view = gpu_create_view(&models[i].image, models[i].view)};
    }
    for (unsigned i = 0; i < 2; i++) {
        models[i].sampler.addressModeU = i;
        descriptors[4 + i] =
            (struct gpu_descriptor){2, VK_DESCRIPTOR_TYPE_SAMPLER, .sampler = create_sampler(&models[i])};
    }
    gpu_run(&(struct gpu_dispatch){&bindless_comp, .descriptors = descriptors, ARRAY_SIZE(descriptors)});
    for (unsigned i = 0; i < 64; i++) {
        double expected[4] = {0};
        models[i % 3].sampler.addressModeU = i % 2;
        if (i % 5)
            assert_true(model_sample(&models[i % 3], &(struct probe){{1.25f, 0.5f}}, expected));
        for (unsigned channel = 0; channel < 4; channel++)
            assert_float_equal(((float *)results.map)[4 * i + channel], expected[channel], TOLERANCE);
    }
}

static void a_busy_shader_still_takes_other_descriptors(UNUSED void **state)
{
    gpu_require(gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
    struct model models[] = {create_2d(VK_FORMAT_R8G8B8A8_UNORM), create_2d(VK_FORMAT_R16G16_SFLOAT),
                             create_2d(VK_FORMAT_R8G8B8A8_UNORM)};
    set_filters(&models[2], 0);
    const struct probe *probes = random_probes(&models[0], 2.5f);
    struct sampling busy = prepare(&models[0], probes);
    VkPipeline pipeline = gpu_create_compute_pipeline(busy.set.layout, gpu_stage(&lod_2d_comp, NULL, 0));
    run(pipeline, &busy, BUSY_REPEATS);
    for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
        struct sampling other = prepare(&models[i], probes);
        run(pipeline, &other, 1);
        assert_memory_equal(other.results, sample(&models[i], &lod_2d_comp, probes), RESULT_SIZE);
    }
}

/* An argument names tests to leave out. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(filters_texels_of_each_size),
        GPU_TEST(filtering_keeps_a_constant_color),
        GPU_TEST(combines_filters_and_address_modes),
        GPU_TEST(samples_each_type_of_view),
        GPU_TEST(views_part_of_an_image),
        GPU_TEST(biases_and_clamps_the_level),
        GPU_TEST(replaces_texels_with_the_border),
        GPU_TEST(takes_unnormalized_coordinates),
        GPU_TEST(offsets_and_gathers),
        GPU_TEST(compares_depths),
        GPU_TEST(reduces_to_the_least_or_greatest),
        GPU_TEST(finds_the_level_from_gradients),
        GPU_TEST(takes_outward_gradients_on_a_cube),
        GPU_TEST(takes_any_gradients_on_a_cube),
        GPU_TEST(blends_neighbouring_levels),
        GPU_TEST(anisotropy_picks_a_finer_level),
        GPU_TEST(anisotropy_averages_along_the_long_axis),
        GPU_TEST(derives_the_level_in_fragments),
        GPU_TEST(stays_in_the_image_with_any_coordinates),
        GPU_TEST(lanes_pick_their_own_texture_and_sampler),
        GPU_TEST(a_busy_shader_still_takes_other_descriptors),
    };
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
