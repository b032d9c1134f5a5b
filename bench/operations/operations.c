/* Times transfers, small submissions and kinds of sampling on the first device: operation-runner MILLISECONDS [NAME...]
 *
 * Each line has a name and the best time, in microseconds, to record, submit and finish that work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"
#include "operations.glsl.h"

enum { WIDTH = 1920, HEIGHT = 1080, SIDE = 1024, LEVELS = 11, BUFFER_SIZE = 32 << 20, REPEATS = 2000 };
enum { SMALL_BUFFER_SIZE = 64 << 10 };

struct operation {
    const char *name;
    void (*record)(VkCommandBuffer commands, const struct operation *operation);
    VkFormat format; /* of the texture */
    const struct gpu_shader *shader;
    uint32_t amount; /* workgroups, or the anisotropy */
    bool nearest;
};

static struct gpu_buffer noise, buffer;
static struct gpu_image texture, target;

static const VkImageSubresourceLayers FIRST_LEVEL = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
static const VkBufferImageCopy WHOLE_TEXTURE = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                                .imageExtent = {SIDE, SIDE, 1}};

static struct gpu_set set;
static VkPipeline pipeline;

static void record_nothing(UNUSED VkCommandBuffer commands, UNUSED const struct operation *operation)
{
}

static void copy_buffer(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    vkCmdCopyBuffer(commands, noise.handle, buffer.handle, 1, &(VkBufferCopy){.size = BUFFER_SIZE});
}

static void copy_pieces(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    for (VkDeviceSize i = 0; i < REPEATS; i++)
        vkCmdCopyBuffer(commands, noise.handle, buffer.handle, 1, &(VkBufferCopy){256 * i, 512 * i, 256});
}

static void fill_buffer(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    vkCmdFillBuffer(commands, buffer.handle, 0, BUFFER_SIZE, 0x12345678);
}

static void upload(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    vkCmdCopyBufferToImage(commands, noise.handle, texture.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &WHOLE_TEXTURE);
}

static void download(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    vkCmdCopyImageToBuffer(commands, texture.handle, VK_IMAGE_LAYOUT_GENERAL, buffer.handle, 1, &WHOLE_TEXTURE);
}

static void clear(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    vkCmdClearColorImage(commands, target.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{0.1f, 0.2f, 0.3f, 1}},
                         1, &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
}

static void stretch(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    VkImageBlit blit = {FIRST_LEVEL, {{0}, {SIDE, SIDE, 1}}, FIRST_LEVEL, {{0}, {WIDTH, HEIGHT, 1}}};
    vkCmdBlitImage(commands, texture.handle, VK_IMAGE_LAYOUT_GENERAL, target.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &blit,
                   VK_FILTER_LINEAR);
}

static void make_levels(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    for (uint32_t level = 1; level < LEVELS; level++) {
        int side = SIDE >> level;
        VkImageBlit blit = {{VK_IMAGE_ASPECT_COLOR_BIT, level - 1, 0, 1},
                            {{0}, {2 * side, 2 * side, 1}},
                            {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                            {{0}, {side, side, 1}}};
        vkCmdBlitImage(commands, texture.handle, VK_IMAGE_LAYOUT_GENERAL, texture.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                       &blit, VK_FILTER_LINEAR);
        gpu_barrier();
    }
}

static void bind(VkCommandBuffer commands)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
}

static void dispatch_often(VkCommandBuffer commands, const struct operation *operation)
{
    bind(commands);
    for (unsigned i = 0; i < REPEATS; i++) {
        vkCmdDispatch(commands, operation->amount, 1, 1);
        gpu_barrier();
    }
}

static void write_descriptors(UNUSED VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    for (VkDeviceSize i = 0; i < REPEATS; i++) {
        VkWriteDescriptorSet write = {VK_TYPE(WRITE_DESCRIPTOR_SET),
                                      .dstSet = set.handle,
                                      .dstBinding = 1,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &(VkDescriptorBufferInfo){buffer.handle, 256 * i, 256}};
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    }
}

static void shade(VkCommandBuffer commands, UNUSED const struct operation *operation)
{
    bind(commands);
    vkCmdDispatch(commands, WIDTH / 8, HEIGHT / 8, 1);
}

static const struct operation operations[] = {
    {"submit", record_nothing},
    {"dispatch-1", dispatch_often, .shader = &count_comp, 1},
    {"dispatch-16", dispatch_often, .shader = &count_comp, 16},
    {"dispatch-256", dispatch_often, .shader = &count_comp, 256},
    {"descriptors", write_descriptors, .shader = &count_comp},
    {"copy", copy_buffer},
    {"copy-pieces", copy_pieces},
    {"fill", fill_buffer},
    {"upload", upload},
    {"upload-bc1", upload, VK_FORMAT_BC1_RGBA_UNORM_BLOCK},
    {"upload-bc7", upload, VK_FORMAT_BC7_UNORM_BLOCK},
    {"download", download},
    {"clear", clear},
    {"stretch", stretch},
    {"make-levels", make_levels},
    {"nearest", shade, .shader = &bilinear_comp, .nearest = true},
    {"bilinear", shade, .shader = &bilinear_comp},
    {"bilinear-r8", shade, VK_FORMAT_R8_UNORM, &bilinear_comp},
    {"bilinear-r32f", shade, VK_FORMAT_R32_SFLOAT, &bilinear_comp},
    {"bilinear-rgba16f", shade, VK_FORMAT_R16G16B16A16_SFLOAT, &bilinear_comp},
    {"bilinear-rgba32f", shade, VK_FORMAT_R32G32B32A32_SFLOAT, &bilinear_comp},
    {"trilinear", shade, .shader = &trilinear_comp},
    {"trilinear-srgb", shade, VK_FORMAT_R8G8B8A8_SRGB, &trilinear_comp},
    {"trilinear-bc3", shade, VK_FORMAT_BC3_UNORM_BLOCK, &trilinear_comp},
    {"anisotropic", shade, .shader = &slanted_comp, 16},
    {"shadow", shade, VK_FORMAT_D16_UNORM, &shadow_comp},
    {"cube", shade, .shader = &cube_comp},
    {"fetch", shade, .shader = &fetch_comp},
    {"load-rgba16f", shade, VK_FORMAT_R16G16B16A16_SFLOAT, &load_comp},
};

static struct gpu_descriptor describe_source(const struct operation *operation)
{
    if (operation->shader == &count_comp)
        return (struct gpu_descriptor)GPU_STORAGE(1, buffer);
    VkImageViewCreateInfo view = {.viewType = operation->shader == &cube_comp ? VK_IMAGE_VIEW_TYPE_CUBE
                                                                              : VK_IMAGE_VIEW_TYPE_2D};
    if (operation->shader == &load_comp) {
        view.subresourceRange.levelCount = 1;
        return (struct gpu_descriptor){1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = gpu_create_view(&texture, view)};
    }
    VkSamplerCreateInfo sampler = {
        .magFilter = !operation->nearest,
        .minFilter = !operation->nearest,
        .mipmapMode = !operation->nearest,
        .anisotropyEnable = operation->amount > 0,
        .maxAnisotropy = operation->amount,
        .compareEnable = operation->shader == &shadow_comp,
        .compareOp = VK_COMPARE_OP_LESS,
        .maxLod = VK_LOD_CLAMP_NONE,
    };
    return (struct gpu_descriptor){1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                   .view = gpu_create_view(&texture, view), .sampler = gpu_create_sampler(sampler)};
}

static void prepare(const struct operation *operation)
{
    noise = gpu_create_buffer(BUFFER_SIZE, NULL);
    buffer = gpu_create_buffer(BUFFER_SIZE, NULL);
    /* In any format, these bits make ordinary numbers. */
    for (size_t i = 0; i < BUFFER_SIZE / sizeof(uint32_t); i++)
        ((uint32_t *)noise.map)[i] = (gpu_random() & 0xbfffbfff) | 0x20002000;

    bool cube = operation->shader == &cube_comp;
    target = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                  .format = VK_FORMAT_R8G8B8A8_UNORM,
                                                  .extent = {WIDTH, HEIGHT},
                                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT});
    texture = gpu_create_image((VkImageCreateInfo){
        .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = operation->format ? operation->format : target.info.format,
        .extent = {SIDE, SIDE},
        .mipLevels = LEVELS,
        .arrayLayers = cube ? 6 : 1,
        .usage = operation->shader == &load_comp ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT});
    for (uint32_t level = 0; level < LEVELS; level++)
        gpu_upload(&texture, format_describe(texture.info.format)->aspects, level, noise.map);
    gpu_finish();
    if (!operation->shader)
        return;
    VkImageView view = gpu_create_view(&target, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D});
    set = gpu_create_set(GPU_LIST(struct gpu_descriptor, {0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view},
                                  describe_source(operation)));
    pipeline = gpu_create_compute_pipeline(set.layout, gpu_stage(operation->shader, NULL, 0));
}

static double microseconds(void)
{
    return 1000 * now_ms();
}

static double best_time(const struct operation *operation, double duration)
{
    double best = INFINITY, end = microseconds() + duration;
    for (unsigned runs = 0; runs < 3 || microseconds() < end; runs++) {
        double start = microseconds();
        operation->record(gpu_commands(), operation);
        gpu_finish();
        best = fmin(best, microseconds() - start);
    }
    return best;
}

/* The time from nothing to the end of a submission, and the memory of a program that compiles and runs one shader. */
static void start_up(bool report)
{
    double start = microseconds();
    gpu_open_without_layer(NULL);
    gpu_commands();
    gpu_finish();
    if (!report)
        return;
    printf("start-up\t%.1f\n", microseconds() - start);

    buffer = gpu_create_buffer(SMALL_BUFFER_SIZE, NULL);
    set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(1, buffer)));
    pipeline = gpu_create_compute_pipeline(set.layout, gpu_stage(&count_comp, NULL, 0));
    bind(gpu_commands());
    vkCmdDispatch(gpu_commands(), 1, 1, 1);
    gpu_finish();
    gpu_end_test(NULL);
    printf("start-up-KiB\t%.0f\n", peak_kib());
}

int main(int argc, char **argv)
{
    double duration = argc > 1 ? 1000 * strtod(argv[1], NULL) : 0;
    if (duration <= 0) {
        fputs("usage: operation-runner MILLISECONDS [NAME...]\n", stderr);
        return EXIT_FAILURE;
    }
    start_up(argc == 2 || strcmp(argv[2], "start-up") == 0);
    for (const struct operation *operation = operations; operation < operations + ARRAY_SIZE(operations); operation++) {
        bool wanted = argc == 2;
        for (int i = 2; i < argc; i++)
            wanted |= strcmp(argv[i], operation->name) == 0;
        if (!wanted)
            continue;
        prepare(operation);
        printf("%s\t%.1f\n", operation->name, best_time(operation, duration));
        fflush(stdout);
        gpu_end_test(NULL);
    }
    return gpu_close(NULL);
}
