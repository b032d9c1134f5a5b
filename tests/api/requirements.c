/* What the specification requires of every Vulkan 1.3 device: its chapters on features, limits and formats. */
#include "gpu.h"

static void has_the_required_features(UNUSED void **state)
{
    VkPhysicalDeviceVulkan13Features v13 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
    VkPhysicalDeviceVulkan12Features v12 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
    VkPhysicalDeviceVulkan11Features v11 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
    VkPhysicalDeviceFeatures2 core = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &v11};
    vkGetPhysicalDeviceFeatures2(gpu.physical, &core);
    assert_true(core.features.robustBufferAccess && v11.multiview);
    assert_true(core.features.textureCompressionBC || core.features.textureCompressionETC2 ||
                core.features.textureCompressionASTC_LDR);
    assert_true(v12.uniformBufferStandardLayout && v12.subgroupBroadcastDynamicId && v12.shaderSubgroupExtendedTypes);
    assert_true(v12.imagelessFramebuffer && v12.separateDepthStencilLayouts && v12.hostQueryReset &&
                v12.timelineSemaphore);
    assert_true(v12.bufferDeviceAddress && v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope);
    assert_true(v13.robustImageAccess && v13.inlineUniformBlock && v13.pipelineCreationCacheControl && v13.privateData);
    assert_true(v13.shaderDemoteToHelperInvocation && v13.shaderTerminateInvocation && v13.shaderIntegerDotProduct);
    assert_true(v13.subgroupSizeControl && v13.computeFullSubgroups && v13.shaderZeroInitializeWorkgroupMemory);
    assert_true(v13.synchronization2 && v13.dynamicRendering && v13.maintenance4);
}

/* The API layer starts each device at the least limits of a device without optional features. */
static void features_bring_their_limits(UNUSED void **state)
{
    const VkPhysicalDeviceFeatures *has = &gpu.features;
    const VkPhysicalDeviceLimits *limits = &gpu.properties.limits;
#define IF_FEATURE(feature, condition) assert_true(!has->feature || (condition))
    IF_FEATURE(fullDrawIndexUint32, limits->maxDrawIndexedIndexValue == UINT32_MAX);
    IF_FEATURE(multiDrawIndirect, limits->maxDrawIndirectCount >= 65535);
    IF_FEATURE(multiViewport, limits->maxViewports >= 16);
    IF_FEATURE(samplerAnisotropy, limits->maxSamplerAnisotropy >= 16);
    IF_FEATURE(dualSrcBlend, limits->maxFragmentDualSrcAttachments >= 1);
    IF_FEATURE(shaderClipDistance, limits->maxClipDistances >= 8);
    IF_FEATURE(shaderCullDistance, limits->maxCullDistances >= 8 && limits->maxCombinedClipAndCullDistances >= 8);
    IF_FEATURE(shaderImageGatherExtended, limits->minTexelGatherOffset <= -8 && limits->maxTexelGatherOffset >= 7);
    IF_FEATURE(sampleRateShading,
               limits->minInterpolationOffset <= -0.5f && limits->subPixelInterpolationOffsetBits >= 4);
    IF_FEATURE(largePoints, limits->pointSizeRange[1] >= 64 - limits->pointSizeGranularity);
    IF_FEATURE(wideLines, limits->lineWidthRange[1] >= 8 - limits->lineWidthGranularity);
    IF_FEATURE(shaderStorageImageMultisample, limits->storageImageSampleCounts & VK_SAMPLE_COUNT_4_BIT);
    IF_FEATURE(tessellationShader,
               limits->maxTessellationGenerationLevel >= 64 && limits->maxTessellationPatchSize >= 32);
    IF_FEATURE(tessellationShader, limits->maxTessellationControlPerPatchOutputComponents >= 120 &&
                                       limits->maxTessellationControlTotalOutputComponents >= 2048);
    IF_FEATURE(geometryShader, limits->maxGeometryShaderInvocations >= 32 && limits->maxGeometryOutputVertices >= 256);
    IF_FEATURE(geometryShader, limits->maxGeometryTotalOutputComponents >= 1024);
    assert_true(limits->maxViewportDimensions[0] >= limits->maxFramebufferWidth);
    assert_true(limits->viewportBoundsRange[1] >= 2.0f * limits->maxViewportDimensions[0] - 1);
}

enum {
    SAMPLE = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_SRC_BIT |
             VK_FORMAT_FEATURE_TRANSFER_DST_BIT,
    FILTER = SAMPLE | VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT,
    RENDER = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_BLIT_DST_BIT,
    BLEND = RENDER | VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT,
    STORE = VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
    ATOMIC = STORE | VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT,
    DEPTH = VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
    VERTEX = VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT,
    TEXEL = VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
    READ = VERTEX | TEXEL,
    WRITE = READ | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT,
};

#define ROW(format, image, buffer)        \
    {                                     \
        VK_FORMAT_##format, image, buffer \
    }
#define INTEGERS(channels, suffix, image, buffer) \
    ROW(channels##_UINT##suffix, image, buffer), ROW(channels##_SINT##suffix, image, buffer)

static const struct {
    VkFormat format;
    VkFormatFeatureFlags image, buffer;
} required_formats[] = {
    ROW(B4G4R4A4_UNORM_PACK16, FILTER, 0),
    ROW(R5G6B5_UNORM_PACK16, FILTER | BLEND, 0),
    ROW(A1R5G5B5_UNORM_PACK16, FILTER | BLEND, 0),
    ROW(R8_UNORM, FILTER | BLEND, READ),
    ROW(R8_SNORM, FILTER, READ),
    INTEGERS(R8, , SAMPLE | RENDER, READ),
    ROW(R8G8_UNORM, FILTER | BLEND, READ),
    ROW(R8G8_SNORM, FILTER, READ),
    INTEGERS(R8G8, , SAMPLE | RENDER, READ),
    ROW(R8G8B8A8_UNORM, FILTER | BLEND | STORE, WRITE),
    ROW(R8G8B8A8_SNORM, FILTER | STORE, WRITE),
    INTEGERS(R8G8B8A8, , SAMPLE | RENDER | STORE, WRITE),
    ROW(R8G8B8A8_SRGB, FILTER | BLEND, 0),
    ROW(B8G8R8A8_UNORM, FILTER | BLEND, READ),
    ROW(B8G8R8A8_SRGB, FILTER | BLEND, 0),
    ROW(A8B8G8R8_UNORM_PACK32, FILTER | BLEND, WRITE),
    ROW(A8B8G8R8_SNORM_PACK32, FILTER, WRITE),
    INTEGERS(A8B8G8R8, _PACK32, SAMPLE | RENDER, WRITE),
    ROW(A8B8G8R8_SRGB_PACK32, FILTER | BLEND, 0),
    ROW(A2B10G10R10_UNORM_PACK32, FILTER | BLEND, READ),
    ROW(A2B10G10R10_UINT_PACK32, SAMPLE | RENDER, TEXEL),
    ROW(R16_UNORM, 0, VERTEX),
    ROW(R16_SNORM, 0, VERTEX),
    INTEGERS(R16, , SAMPLE | RENDER, READ),
    ROW(R16_SFLOAT, FILTER | BLEND, READ),
    ROW(R16G16_UNORM, 0, VERTEX),
    ROW(R16G16_SNORM, 0, VERTEX),
    INTEGERS(R16G16, , SAMPLE | RENDER, READ),
    ROW(R16G16_SFLOAT, FILTER | BLEND, READ),
    ROW(R16G16B16A16_UNORM, 0, VERTEX),
    ROW(R16G16B16A16_SNORM, 0, VERTEX),
    INTEGERS(R16G16B16A16, , SAMPLE | RENDER | STORE, WRITE),
    ROW(R16G16B16A16_SFLOAT, FILTER | BLEND | STORE, WRITE),
    INTEGERS(R32, , SAMPLE | RENDER | ATOMIC, WRITE | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT),
    ROW(R32_SFLOAT, SAMPLE | RENDER | STORE, WRITE),
    INTEGERS(R32G32, , SAMPLE | RENDER | STORE, WRITE),
    ROW(R32G32_SFLOAT, SAMPLE | RENDER | STORE, WRITE),
    INTEGERS(R32G32B32, , 0, VERTEX),
    ROW(R32G32B32_SFLOAT, 0, VERTEX),
    INTEGERS(R32G32B32A32, , SAMPLE | RENDER | STORE, WRITE),
    ROW(R32G32B32A32_SFLOAT, SAMPLE | RENDER | STORE, WRITE),
    ROW(B10G11R11_UFLOAT_PACK32, FILTER, TEXEL),
    ROW(E5B9G9R9_UFLOAT_PACK32, FILTER, 0),
    ROW(D16_UNORM, SAMPLE | DEPTH, 0),
    ROW(D32_SFLOAT, SAMPLE, 0),
};

static VkFormatProperties properties_of(VkFormat format)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, format, &properties);
    return properties;
}

static void has_the_required_formats(UNUSED void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(required_formats); i++) {
        VkFormatProperties properties = properties_of(required_formats[i].format);
        uint32_t image = required_formats[i].image & ~properties.optimalTilingFeatures;
        uint32_t buffer = required_formats[i].buffer & ~properties.bufferFeatures;
        if (image || buffer)
            fail_msg("%s lacks image features %#x and buffer features %#x",
                     format_describe(required_formats[i].format)->name, image, buffer);
    }
    assert_true((properties_of(VK_FORMAT_X8_D24_UNORM_PACK32).optimalTilingFeatures |
                 properties_of(VK_FORMAT_D32_SFLOAT).optimalTilingFeatures) &
                DEPTH);
    assert_true((properties_of(VK_FORMAT_D24_UNORM_S8_UINT).optimalTilingFeatures |
                 properties_of(VK_FORMAT_D32_SFLOAT_S8_UINT).optimalTilingFeatures) &
                DEPTH);
}

static void image_limits_follow_the_format_features(UNUSED void **state)
{
    for (VkFormat format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK; format++) {
        VkFormatFeatureFlags features = properties_of(format).optimalTilingFeatures;
        VkImageFormatProperties image;
        VkResult result = vkGetPhysicalDeviceImageFormatProperties(
            gpu.physical, format, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_SAMPLED_BIT, 0, &image);
        assert_int_equal(result == VK_SUCCESS, (features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0);
        if (result != VK_SUCCESS)
            continue;
        assert_true(image.maxExtent.width >= gpu.properties.limits.maxImageDimension2D);
        assert_int_equal(image.maxMipLevels, log2_floor(image.maxExtent.width) + 1);
        bool attachment = features & (VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | DEPTH);
        assert_int_equal(image.sampleCounts > VK_SAMPLE_COUNT_1_BIT, attachment);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(has_the_required_features),
        GPU_TEST(features_bring_their_limits),
        GPU_TEST(has_the_required_formats),
        GPU_TEST(image_limits_follow_the_format_features),
    };
    return cmocka_run_group_tests(tests, gpu_open_robust, gpu_close);
}
