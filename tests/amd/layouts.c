/* Run on RADV: the sizes and levels that AMD's address library gives images are those of hw/layout.c. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dlfcn.h>

#include "amd/hw/layout.h"
#include "random_image.h"

enum { IMAGES = 1500, SMALL_BLOCK = 4096, LARGE_BLOCK = 65536 };

static const VkFormat color_formats[] = {
    VK_FORMAT_R8_UNORM,
    VK_FORMAT_R5G6B5_UNORM_PACK16,
    VK_FORMAT_R8G8B8A8_UNORM,
    VK_FORMAT_R16G16B16A16_SFLOAT,
    VK_FORMAT_R32G32B32A32_SFLOAT,
    VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
    VK_FORMAT_BC7_UNORM_BLOCK,
};
enum { UNCOMPRESSED_FORMATS = 5 };
static const VkFormat depth_formats[] = {VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT};

static struct amd_layout layout_of(const VkImageCreateInfo *info, enum amd_swizzle_mode mode)
{
    const struct format_info *format = format_describe(info->format);
    const struct amd_surface surface = {
        .mode = mode,
        .is_3d = info->imageType == VK_IMAGE_TYPE_3D,
        .element_size = format->block_size,
        .width = DIV_ROUND_UP(info->extent.width, format->block_width),
        .height = DIV_ROUND_UP(info->extent.height, format->block_height),
        .levels = info->mipLevels,
        .samples = info->samples,
    };
    struct amd_layout layout;
    assert_true(amd_compute_layout(&surface, &layout));
    return layout;
}

static uint64_t size_of(const VkImageCreateInfo *info, enum amd_swizzle_mode mode)
{
    const struct amd_layout layout = layout_of(info, mode);
    return layout.slab_size * DIV_ROUND_UP(info->extent.depth * info->arrayLayers, BIT(layout.extent_log2[2]));
}

/* The alignment shows the size of the block that RADV chose. Images in blocks of 256 bytes are left out, since Scoria
 * has no such mode. A 3D image can have thick blocks or thin ones. */
static bool check_tiled(const VkImageCreateInfo *info, enum amd_swizzle_mode large_mode)
{
    VkImage image;
    VkMemoryRequirements needs;
    assert_vk(vkCreateImage(gpu.device, info, NULL, &image));
    vkGetImageMemoryRequirements(gpu.device, image, &needs);
    vkDestroyImage(gpu.device, image, NULL);
    if (needs.alignment != SMALL_BLOCK && needs.alignment != LARGE_BLOCK)
        return false;
    const uint64_t size = size_of(info, needs.alignment == SMALL_BLOCK ? AMD_SWIZZLE_4K_S_X : large_mode);
    if (needs.size != size && (info->imageType != VK_IMAGE_TYPE_3D || needs.size != size_of(info, AMD_SWIZZLE_64K_R_X)))
        fail_msg("%s, %ux%ux%u, %u levels, %u layers, %u samples: RADV has %zu bytes aligned to %zu, not %zu",
                 format_describe(info->format)->name, info->extent.width, info->extent.height, info->extent.depth,
                 info->mipLevels, info->arrayLayers, info->samples, (size_t)needs.size, (size_t)needs.alignment,
                 (size_t)size);
    return true;
}

static void sweep_colors(VkImageType type)
{
    unsigned checked = 0;
    for (unsigned i = 0; i < IMAGES; i++) {
        const VkImageCreateInfo info = random_image(color_formats[i % ARRAY_SIZE(color_formats)], type);
        checked += check_tiled(&info, AMD_SWIZZLE_64K_S_X);
    }
    assert_true(checked > IMAGES / 4);
}

static void flat_images_agree(UNUSED void **state)
{
    sweep_colors(VK_IMAGE_TYPE_2D);
}

static void volumes_agree(UNUSED void **state)
{
    sweep_colors(VK_IMAGE_TYPE_3D);
}

static void attachments_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        const bool is_depth = i % 2;
        VkImageCreateInfo info = random_image(is_depth ? depth_formats[gpu_random() % ARRAY_SIZE(depth_formats)]
                                                       : color_formats[gpu_random() % UNCOMPRESSED_FORMATS],
                                              VK_IMAGE_TYPE_2D);
        info.usage |= is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
        info.samples = is_depth ? BIT(gpu_random() % 4) : BIT(1 + gpu_random() % 3);
        if (info.samples > 1) {
            info.mipLevels = info.arrayLayers = 1;
            info.extent.height = DIV_ROUND_UP(info.extent.height, info.samples);
        }
        assert_true(check_tiled(&info, is_depth ? AMD_SWIZZLE_64K_Z_X : AMD_SWIZZLE_64K_R_X));
    }
}

static void linear_levels_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        VkImageCreateInfo info = random_image(color_formats[i % UNCOMPRESSED_FORMATS], VK_IMAGE_TYPE_2D);
        info.tiling = VK_IMAGE_TILING_LINEAR;
        const struct amd_layout layout = layout_of(&info, AMD_SWIZZLE_LINEAR);
        VkImage image;
        assert_vk(vkCreateImage(gpu.device, &info, NULL, &image));
        for (uint32_t level = 0; level < info.mipLevels; level++) {
            const VkImageSubresource part = {VK_IMAGE_ASPECT_COLOR_BIT, level, info.arrayLayers - 1};
            VkSubresourceLayout theirs;
            vkGetImageSubresourceLayout(gpu.device, image, &part, &theirs);
            assert_int_equal(theirs.offset,
                             amd_element_address(&layout, 0, level, (const uint32_t[]){0, 0, part.arrayLayer, 0}));
            assert_int_equal(theirs.rowPitch, layout.levels[level].pitch << layout.block_log2);
        }
        vkDestroyImage(gpu.device, image, NULL);
    }
}

static uint64_t reserved_address, bound_address;

/* Vulkan hides where a tiled level is, but binding a block of a sparse image tells the kernel. This stands in for
 * libdrm's function, and notes the addresses of sparse images instead of passing them on. */
__attribute__((visibility("default"))) int amdgpu_bo_va_op_raw(amdgpu_device_handle dev, amdgpu_bo_handle bo,
                                                               uint64_t offset, uint64_t size, uint64_t addr,
                                                               uint64_t flags, uint32_t ops)
{
    if (bo && ops != AMDGPU_VA_OP_REPLACE) {
        void *library = dlopen("libdrm_amdgpu.so.1", RTLD_LAZY | RTLD_NOLOAD);
        __typeof__(amdgpu_bo_va_op_raw) *real = (__typeof__(real))dlsym(library, "amdgpu_bo_va_op_raw");
        dlclose(library);
        return real(dev, bo, offset, size, addr, flags, ops);
    }
    *(bo ? &bound_address : &reserved_address) = addr;
    return 0;
}

/* The block with the level's last texel depends on both its offset and its pitch. */
static void check_last_block(VkImage image, const VkImageCreateInfo *info, uint32_t level, VkExtent3D block,
                             VkDeviceMemory memory)
{
    const struct format_info *format = format_describe(info->format);
    const VkExtent3D size = gpu_level_extent(&(struct gpu_image){image, *info}, level);
    const VkOffset3D at = {(size.width - 1) / block.width * block.width,
                           (size.height - 1) / block.height * block.height};
    const VkSparseImageMemoryBind bind = {{VK_IMAGE_ASPECT_COLOR_BIT, level, info->arrayLayers - 1},
                                          at,
                                          {size.width - at.x, size.height - at.y, MIN(size.depth, block.depth)},
                                          memory};
    const VkBindSparseInfo binds = {VK_TYPE(BIND_SPARSE_INFO), .imageBindCount = 1,
                                    .pImageBinds = &(VkSparseImageMemoryBindInfo){image, 1, &bind}};
    assert_vk(vkQueueBindSparse(gpu.queue, 1, &binds, VK_NULL_HANDLE));
    assert_vk(vkQueueWaitIdle(gpu.queue));
    const struct amd_layout layout = layout_of(info, AMD_SWIZZLE_64K_S_X);
    const uint32_t element[AMD_AXES] = {at.x / format->block_width, at.y / format->block_height, info->arrayLayers - 1};
    assert_int_equal(bound_address - reserved_address, amd_element_address(&layout, 0, level, element) & -LARGE_BLOCK);
}

static void tiled_levels_agree(UNUSED void **state)
{
    VkDeviceMemory memory;
    assert_vk(vkAllocateMemory(gpu.device, &(VkMemoryAllocateInfo){VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, LARGE_BLOCK},
                               NULL, &memory));
    gpu_own(VK_OBJECT_TYPE_DEVICE_MEMORY, memory);
    unsigned checked = 0;
    for (unsigned i = 0; i < IMAGES; i++) {
        VkImageCreateInfo info =
            random_image(color_formats[i % ARRAY_SIZE(color_formats)], i % 3 ? VK_IMAGE_TYPE_2D : VK_IMAGE_TYPE_3D);
        info.flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT;
        VkImage image;
        VkSparseImageMemoryRequirements needs;
        assert_vk(vkCreateImage(gpu.device, &info, NULL, &image));
        vkGetImageSparseMemoryRequirements(gpu.device, image, &(uint32_t){1}, &needs);
        const struct amd_layout layout = layout_of(&info, AMD_SWIZZLE_64K_S_X);
        for (uint32_t level = 0; level < info.mipLevels; level++) {
            const bool is_in_tail = layout.levels[level].tail_x || layout.levels[level].tail_y;
            if (level <= needs.imageMipTailFirstLod && info.mipLevels > 1)
                assert_int_equal(is_in_tail, level == needs.imageMipTailFirstLod);
            if (level < needs.imageMipTailFirstLod)
                check_last_block(image, &info, level, needs.formatProperties.imageGranularity, memory);
            checked += level && level < needs.imageMipTailFirstLod;
        }
        vkDestroyImage(gpu.device, image, NULL);
    }
    assert_true(checked > IMAGES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(flat_images_agree), GPU_TEST(volumes_agree),
                                       GPU_TEST(attachments_agree), GPU_TEST(linear_levels_agree),
                                       GPU_TEST(tiled_levels_agree)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
