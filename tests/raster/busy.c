/* A pipeline that has drawn much gets other code, made for the textures that it has seen. No pixel may change. */
#include "busy.glsl.h"
#include "canvas.h"

enum { TRIANGLES = 24, TEXTURE_SIZE = 64, TEXTURE_LEVELS = 7 };

/* More kinds than a pipeline keeps code for, and enough draws with each to get all of its routines compiled. */
enum { KINDS = 6, BUSY_INSTANCES = 150 };

static VkImageView create_noise(VkFormat format)
{
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {TEXTURE_SIZE, TEXTURE_SIZE},
        .mipLevels = TEXTURE_LEVELS,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
    });
    for (uint32_t level = 0; level < TEXTURE_LEVELS; level++) {
        size_t size = gpu_level_size(&image, VK_IMAGE_ASPECT_COLOR_BIT, level);
        uint8_t *texels = gpu_scratch(size);
        for (size_t i = 0; i < size; i++)
            texels[i] = gpu_random();
        gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, level, texels);
    }
    return gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D});
}

static VkSampler create_sampler(bool linear)
{
    return gpu_create_sampler((VkSamplerCreateInfo){
        .magFilter = linear, .minFilter = linear, .mipmapMode = linear, .maxLod = VK_LOD_CLAMP_NONE});
}

/* The next four kinds each differ from the first in one view or one sampler. */
static struct gpu_set create_kind(unsigned kind)
{
    return gpu_create_set(
        GPU_LIST(struct gpu_descriptor,
                 {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .sampler = create_sampler(kind != 1),
                  .view = create_noise(kind == 2 || kind == 5 ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM)},
                 {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                  .view = create_noise(kind == 3 ? VK_FORMAT_R8G8_UNORM : VK_FORMAT_B8G8R8A8_UNORM)},
                 {2, VK_DESCRIPTOR_TYPE_SAMPLER, .sampler = create_sampler(kind < 4)}));
}

/* Tiny triangles that cover the same pixels, at few depths, put overlapping quads next to each other in a list. */
static const struct vertex *create_scene(void)
{
    struct vertex *vertices = gpu_scratch(sizeof(struct vertex[TRIANGLES][3]));
    for (size_t i = 0; i < TRIANGLES; i++) {
        struct vertex *corners = vertices + 3 * i;
        random_triangle(corners, i % 2 ? 40 : 300);
        for (unsigned corner = 0; i >= TRIANGLES / 2 && corner < 3; corner++) {
            const struct vertex tiny = vertex_at(50 + 4 * (corner == 1), 50 + 4 * (corner == 2), i % 2 ? 0.25f : 1);
            memcpy(corners[corner].position, tiny.position, sizeof tiny.position);
        }
    }
    return vertices;
}

static const float *draw(struct canvas *canvas, VkPipeline pipeline, const struct gpu_set *set,
                         const struct vertex *scene, uint32_t instances)
{
    canvas_begin(canvas);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, set->layout, 0, 1, &set->handle, 0, NULL);
    canvas_bind(scene, 3 * TRIANGLES);
    vkCmdDraw(gpu_commands(), 3 * TRIANGLES, instances, 0, 0);
    return canvas_end(canvas);
}

static void compare_with_fresh_pipelines(const struct gpu_shader *shader, VkCompareOp depth_test)
{
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT, .depth_clear.depthStencil.depth = 1};
    const struct vertex *scene = create_scene();
    struct gpu_set sets[KINDS];
    for (unsigned kind = 0; kind < KINDS; kind++)
        sets[kind] = create_kind(kind);
    const struct style style = {
        .fragment = shader,
        .depth = {.depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = depth_test},
        .blend = adding,
        .set = sets,
    };

    canvas_create(&canvas);
    VkPipeline busy = canvas_use(&canvas, style);
    for (unsigned kind = 0; kind < KINDS; kind++)
        draw(&canvas, busy, &sets[kind], scene, BUSY_INSTANCES);
    for (unsigned kind = 0; kind < KINDS; kind++) {
        const float *expected = draw(&canvas, canvas_use(&canvas, style), &sets[kind], scene, 1);
        assert_pixels(draw(&canvas, busy, &sets[kind], scene, 1), expected, 4, 0);
    }
}

static void samples_the_same(UNUSED void **state)
{
    compare_with_fresh_pipelines(&layered_frag, VK_COMPARE_OP_ALWAYS);
}

static void branches_and_discards_the_same(UNUSED void **state)
{
    compare_with_fresh_pipelines(&branching_frag, VK_COMPARE_OP_LESS_OR_EQUAL);
}

static void sees_the_depth_of_the_quad_before(UNUSED void **state)
{
    compare_with_fresh_pipelines(&branching_frag, VK_COMPARE_OP_NOT_EQUAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(samples_the_same),
        GPU_TEST(branches_and_discards_the_same),
        GPU_TEST(sees_the_depth_of_the_quad_before),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
