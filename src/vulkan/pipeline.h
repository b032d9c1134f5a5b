/* Pipelines. The API layer reads the SPIR-V, links the stages and gathers the state; the device makes the code. */
#pragma once

#include "scoria/compiler.h"
#include "util/blob.h"
#include "vulkan/descriptor.h"
#include "vulkan/graphics_state.h"

enum { VK_MAX_EXECUTABLES = 8, VK_MAX_STATISTICS = 12 };

/* One piece of machine code, as VK_KHR_pipeline_executable_properties shows it. */
struct vk_executable {
    VkShaderStageFlags stages;
    uint32_t subgroup_size;
    uint32_t statistic_count;
    struct vk_statistic {
        const char *name, *description; /* constant strings */
        uint64_t value;
    } statistics[VK_MAX_STATISTICS];
    char *assembly; /* or NULL; from malloc(), and freed with the pipeline */
};

/* With one of these, a shader may sample an attachment. */
enum {
    VK_FEEDBACK_LOOP_FLAGS = VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
                             VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT
};

struct vk_pipeline {
    struct vk_object object;
    struct vk_device *device;
    VkPipelineBindPoint bind_point;
    VkPipelineCreateFlags flags;
    VkShaderStageFlags stages;
    struct vk_pipeline_layout layout; /* a copy, valid as long as the pipeline */

    struct arena arena; /* emptied after backend_pipeline_init(); a library keeps its IR here */

    bool is_cached;
    struct cache_key key;         /* of all that backend_compile() may see */
    struct vk_creation *creation; /* NULL once the application has the pipeline */

    /* For graphics. Fields of `state` that are dynamic, or that the pipeline has no use for, are zero. */
    struct vk_attachment_formats formats;
    const struct vk_graphics_state *state;
    uint32_t dynamic_groups; /* dirty bits of the groups in which some field is dynamic */
    uint32_t state_word_count;
    struct vk_state_word *state_words;
    struct vk_pipeline_parts *library; /* only in a pipeline library, which the device never sees */

    uint32_t executable_count;
    struct vk_executable *executables;
};

/* What a pipeline's code may depend on. */
struct vk_pipeline_build {
    struct ir_shader *shaders[IR_STAGE_COUNT]; /* as compiler_link() leaves them; NULL where absent */
    struct vk_subgroup_request {
        uint32_t required_size; /* or 0 */
        bool varying, full;     /* the size may differ from the device's `subgroupSize`; all subgroups are full */
    } subgroups[IR_STAGE_COUNT];
    const struct vk_pipeline_layout *layout;

    /* From here on, the bytes themselves go into the cache key. */
    VkPipelineCreateFlags flags; /* without those that only steer the creation */
    VkShaderStageFlags stages;   /* that the create info itself names */
    bool robust_buffers, robust_images;
    bool internal;           /* one of the driver's own */
    uint32_t dynamic_groups; /* as in the pipeline, for the groups that `state` has */
    struct vk_attachment_formats formats;
    /* Pipelines share code if they differ only in the depth and stencil groups, the depth bias, the blend constants or
     * the rectangles of viewports and scissors. So those are zero here. */
    struct vk_graphics_state state;
};

/* One of a pipeline's programs. A device that compiles outside backend_compile() has further ones. */
struct vk_program_source {
    const void *variant; /* bytes that, with the pipeline's key, decide the program */
    size_t variant_size;
    bool (*compile)(struct blob_writer *program, void *data); /* returns false if no cache may keep the result */
    void *data;
};

VK_DEFINE_CASTS(vk_pipeline, VkPipeline)

/* Takes a program from a cache or compiles it, inside arena_run() and on any thread. A NULL `pipeline` uses no cache.
 * The result has no bytes if the application forbade compiling; the creation must then fail, in any way. */
struct blob_reader vk_obtain_program(struct arena *arena, const struct vk_pipeline *pipeline,
                                     const struct vk_program_source *source);

/* For a program: what is known of each stage, without its name. Absent stages are NULL. */
void vk_write_stage_infos(struct blob_writer *program, struct ir_shader *const shaders[IR_STAGE_COUNT]);
void vk_read_stage_infos(struct blob_reader *program, const struct ir_shader_info *infos[IR_STAGE_COUNT]);

/* For backend_pipeline_init(). Returns NULL if the application did not ask for statistics. Set `assembly` only under
 * VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR. */
struct vk_executable *vk_pipeline_add_executable(struct vk_pipeline *pipeline, VkShaderStageFlags stages,
                                                 uint32_t subgroup_size);

static inline void vk_executable_add_statistic(struct vk_executable *executable, const char *name,
                                               const char *description, uint64_t value)
{
    assert(executable->statistic_count < VK_MAX_STATISTICS);
    executable->statistics[executable->statistic_count++] = (struct vk_statistic){name, description, value};
}
