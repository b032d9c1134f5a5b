/* VK_KHR_maintenance5. The system's validation layer may be older than it, so these run without. */
#include <stdlib.h>

#include "canvas.h"

/* With older headers this file is not built, but the linters still read it. */
#ifdef VK_KHR_maintenance5
#include "maintenance5.glsl.h"

enum { PIXELS = CANVAS_SIZE * CANVAS_SIZE };

static void begin_painting(const struct gpu_image *canvas, const struct gpu_shader *vertex,
                           VkGraphicsPipelineCreateInfo info)
{
    const VkShaderModuleCreateInfo inlined = {VK_TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, vertex->size, vertex->words};
    const VkPipelineShaderStageCreateInfo stages[] = {
        {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &inlined, .stage = vertex->stage, .pName = "main"},
        gpu_stage(&white_frag, NULL, 0)};
    info.layout = gpu_create_set(NULL, 0).layout;
    info.stageCount = ARRAY_SIZE(stages);
    info.pStages = stages;
    gpu_begin_rendering(canvas);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS,
                      gpu_create_graphics_pipeline(info, CANVAS_FORMAT));
}

static uint32_t count_painted(const struct gpu_image *canvas)
{
    vkCmdEndRendering(gpu_commands());
    const uint32_t *pixels = gpu_download(canvas, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    uint32_t count = 0;
    for (uint32_t i = 0; i < PIXELS; i++)
        count += pixels[i] != 0;
    return count;
}

static void indices_end_with_their_bound_size(UNUSED void **state)
{
    const uint16_t indices[] = {9, 9, 0, 1, 2, 3, 4, 5};
    const VkDeviceSize sizes[] = {3 * sizeof *indices, VK_WHOLE_SIZE};
    for (uint32_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        struct gpu_image canvas = create_canvas(1, 1);
        begin_painting(&canvas, &halves_vert, (VkGraphicsPipelineCreateInfo){0});
        GPU_PROC(vkCmdBindIndexBuffer2KHR)
        (gpu_commands(), gpu_create_buffer(sizeof indices, indices).handle, 4, sizes[i], VK_INDEX_TYPE_UINT16);
        vkCmdDrawIndexed(gpu_commands(), 6, 1, 0, 0, 0);
        vkCmdEndRendering(gpu_commands());
        expect_halves(&canvas, 0, UINT32_MAX, i ? UINT32_MAX : 0);
    }
}

static void point_without_a_size_has_one_pixel(UNUSED void **state)
{
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineInputAssemblyStateCreateInfo points = {VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO)};
    begin_painting(&canvas, &halves_vert, (VkGraphicsPipelineCreateInfo){.pInputAssemblyState = &points});
    vkCmdDraw(gpu_commands(), 1, 1, 6, 0);
    assert_int_equal(count_painted(&canvas), 1);
}

static void corners_of_a_polygon_have_their_point_size(UNUSED void **state)
{
    gpu_require(gpu.features.fillModeNonSolid && gpu.features.largePoints);
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineRasterizationStateCreateInfo raster = {VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                     .polygonMode = VK_POLYGON_MODE_POINT, .lineWidth = 1};
    begin_painting(&canvas, &sized_vert, (VkGraphicsPipelineCreateInfo){.pRasterizationState = &raster});
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    assert_int_equal(count_painted(&canvas), 3 * 4 * 4);
}

static void wide_flags_replace_the_narrow_ones(UNUSED void **state)
{
    const VkPipelineCreateFlags refuse = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineCreateFlags2CreateInfoKHR wide = {
        VK_TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR),
        &(VkPipelineRenderingCreateInfo){VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &canvas.info.format}};
    const VkPipelineCreateFlags ignored = refuse | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    begin_painting(&canvas, &halves_vert, (VkGraphicsPipelineCreateInfo){.pNext = &wide, .flags = ignored});
    vkCmdDraw(gpu_commands(), 6, 1, 0, 0);
    assert_int_equal(count_painted(&canvas), PIXELS);

    wide = (VkPipelineCreateFlags2CreateInfoKHR){wide.sType, NULL, refuse};
    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), &wide, 0,
                                        gpu_stage(&swizzled_comp, NULL, 0), gpu_create_set(NULL, 0).layout};
    VkPipeline pipeline;
    assert_int_equal(vkCreateComputePipelines(gpu.device, NULL, 1, &info, NULL, &pipeline),
                     VK_PIPELINE_COMPILE_REQUIRED);
}

static void layout_is_known_before_the_image_exists(UNUSED void **state)
{
    for (VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL; tiling <= VK_IMAGE_TILING_LINEAR; tiling++) {
        struct gpu_image image = gpu_create_image(
            (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, CANVAS_FORMAT, {37, 5}, .tiling = tiling});
        VkImageSubresource2KHR part = {VK_TYPE(IMAGE_SUBRESOURCE_2_KHR), NULL, {VK_IMAGE_ASPECT_COLOR_BIT}};
        VkDeviceImageSubresourceInfoKHR info = {VK_TYPE(DEVICE_IMAGE_SUBRESOURCE_INFO_KHR), NULL, &image.info, &part};
        VkSubresourceLayout2KHR before = {VK_TYPE(SUBRESOURCE_LAYOUT_2_KHR)}, after = before;
        GPU_PROC(vkGetDeviceImageSubresourceLayoutKHR)(gpu.device, &info, &before);
        GPU_PROC(vkGetImageSubresourceLayout2KHR)(gpu.device, image.handle, &part, &after);
        assert_memory_equal(&before.subresourceLayout, &after.subresourceLayout, sizeof(VkSubresourceLayout));
        assert_true(after.subresourceLayout.size >= sizeof(uint32_t[5][37]));
    }
    VkExtent2D granularity = {0};
    GPU_PROC(vkGetRenderingAreaGranularityKHR)
    (gpu.device, &(VkRenderingAreaInfoKHR){VK_TYPE(RENDERING_AREA_INFO_KHR)}, &granularity);
    assert_true(granularity.width == 1 && granularity.height == 1);
}

static void copies_join_any_image_types_with_the_remaining_layers(UNUSED void **state)
{
    enum { WIDTH = 40, SLICES = 3 };
    uint32_t texels[SLICES * WIDTH];
    for (size_t i = 0; i < ARRAY_SIZE(texels); i++)
        texels[i] = gpu_random();
    struct gpu_image images[4];
    const VkImageType types[] = {VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_2D, VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_3D};
    VkImageSubresourceLayers layers[4];
    for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
        const bool volume = types[i] == VK_IMAGE_TYPE_3D;
        images[i] = gpu_create_image((VkImageCreateInfo){
            .imageType = types[i], CANVAS_FORMAT, {WIDTH, 1, volume ? SLICES : 1}, 1, volume ? 1 : SLICES});
        layers[i] = (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = VK_REMAINING_ARRAY_LAYERS};
    }
    gpu_upload(&images[0], VK_IMAGE_ASPECT_COLOR_BIT, 0, texels);
    for (size_t i = 1; i < ARRAY_SIZE(images); i++) {
        VkImageCopy copy = {layers[i - 1], {0}, layers[i], {0}, images[i].info.extent};
        gpu_barrier();
        vkCmdCopyImage(gpu_commands(), images[i - 1].handle, VK_IMAGE_LAYOUT_GENERAL, images[i].handle,
                       VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
    assert_memory_equal(gpu_download(&images[3], VK_IMAGE_ASPECT_COLOR_BIT, 0), texels, sizeof texels);
}

static void depth_view_may_swizzle_to_one(UNUSED void **state)
{
    struct gpu_image image = gpu_create_image(
        (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, VK_FORMAT_D32_SFLOAT, .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
    gpu_upload(&image, VK_IMAGE_ASPECT_DEPTH_BIT, 0, &(float){0.25f});
    const VkComponentMapping swizzle = {VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_ZERO,
                                        VK_COMPONENT_SWIZZLE_ONE};
    struct gpu_buffer result = gpu_create_buffer(sizeof(float[4]), NULL);
    const struct gpu_descriptor descriptors[] = {
        GPU_STORAGE(0, result),
        {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
         .view =
             gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D, .components = swizzle}),
         gpu_create_sampler((VkSamplerCreateInfo){0})},
    };
    gpu_run(&(struct gpu_dispatch){&swizzled_comp, .descriptors = descriptors, ARRAY_SIZE(descriptors)});
    const float expected[] = {1, 0.25f, 0, 1};
    assert_memory_equal(result.map, expected, sizeof expected);
}

static void unknown_values_are_only_unsupported(UNUSED void **state)
{
    VkImageFormatProperties properties;
    assert_int_equal(vkGetPhysicalDeviceImageFormatProperties(gpu.physical, VK_FORMAT_MAX_ENUM - 1, VK_IMAGE_TYPE_2D, 0,
                                                              VK_IMAGE_USAGE_SAMPLED_BIT, 0, &properties),
                     VK_ERROR_FORMAT_NOT_SUPPORTED);
    assert_int_equal(vkGetPhysicalDeviceImageFormatProperties(gpu.physical, CANVAS_FORMAT, VK_IMAGE_TYPE_2D, 77,
                                                              VK_IMAGE_USAGE_SAMPLED_BIT, 0, &properties),
                     VK_ERROR_FORMAT_NOT_SUPPORTED);
}

int main(void)
{
    setenv("SCORIA_CACHE_SIZE", "0", true);
    const struct CMUnitTest tests[] = {
        GPU_TEST(indices_end_with_their_bound_size),
        GPU_TEST(point_without_a_size_has_one_pixel),
        GPU_TEST(corners_of_a_polygon_have_their_point_size),
        GPU_TEST(wide_flags_replace_the_narrow_ones),
        GPU_TEST(layout_is_known_before_the_image_exists),
        GPU_TEST(copies_join_any_image_types_with_the_remaining_layers),
        GPU_TEST(depth_view_may_swizzle_to_one),
        GPU_TEST(unknown_values_are_only_unsupported),
    };
    return cmocka_run_group_tests(tests, gpu_open_without_layer, gpu_close);
}
#endif
