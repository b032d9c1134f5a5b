/* What pipelines, draws and renderings share. */
#pragma once

#include "amd/compiler/compiler.h"
#include "amd/hw/formats.h"
#include "amd/hw/isa.h"
#include "amd/vulkan/packets.h"

/* Enough for the state of one draw, and of a rendering's attachments. */
enum { AMD_MAX_DRAW_DWORDS = 1024 };

/* Each render backend counts from a begin to an end. */
enum { AMD_MAX_RENDER_BACKENDS = 16 };

struct amd_query {
    uint64_t value, available;
    struct amd_sample_counts {
        uint64_t begin, end;
    } backends[AMD_MAX_RENDER_BACKENDS]; /* only in an occlusion query */
};

/* Uploads a stage's code, and describes it to an application that asks. */
VkResult amd_add_shader(struct amd_pipeline *pipeline, unsigned index, VkShaderStageFlagBits stage,
                        const struct amd_binary *binary);
VkResult amd_graphics_pipeline_init(struct amd_pipeline *pipeline, const struct ir_shader_info *const *shaders,
                                    const struct amd_graphics_binaries *binaries);

/* Binds a compute or task shader. */
uint32_t *amd_put_compute_shader(uint32_t *out, const struct amd_shader *shader, const struct amd_binary *binary,
                                 const struct ir_shader_info *info);

/* Sends the state that has changed, and leaves room for a draw. NULL after a failure. */
uint32_t *amd_begin_draw(struct vk_command_buffer *cmd);
void amd_cmd_draw_mesh_indirect(struct amd_command_buffer *cmd, const struct vk_indirect_draw *indirect);
/* The buffers of enum amd_ring. Providing makes those that a shader needs, if the device lacks them. */
VkResult amd_rings_init(struct amd_device *device);
void amd_rings_finish(struct amd_device *device);
VkResult amd_provide_rings(struct amd_device *device, const struct amd_user_data *plan);
/* For a preamble. */
uint32_t *amd_put_ring_sizes(uint32_t *out, const struct amd_device *device);
uint32_t *amd_put_ring_addresses(uint32_t *out, const struct amd_device *device, const struct amd_shader *shader);

/* The registers of the stages from the tessellator to the rasteriser. */
uint32_t *amd_put_geometry_stages(uint32_t *out, const struct amd_pipeline *pipeline,
                                  const struct amd_graphics_binaries *binaries);
/* Tells the graphics ring's shaders which view a draw is for. */
uint32_t *amd_put_view(uint32_t *out, const struct amd_pipeline *pipeline, uint32_t view);

/* Queries of pipeline statistics and of a stream. Each value is the difference of two snapshots of a counter. */
enum { AMD_SHADER_COUNTER = AMD_STATISTICS };
struct amd_counter_query {
    uint64_t values[AMD_STATISTICS], available;
    uint64_t snapshots[2][AMD_SHADER_COUNTER + 1];
};

static inline bool amd_has_counters(const struct vk_query_pool *pool)
{
    return pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS || pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT;
}

bool amd_read_counters(const struct vk_query_pool *pool, uint32_t query, uint64_t *values);
/* Works out `values` on the GPU. */
void amd_subtract_snapshots(struct vk_command_buffer *cmd, const struct vk_query_copy *copy);
/* Writes the arguments of an indirect draw on the GPU. */
void amd_count_captured_vertices(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source,
                                 uint64_t arguments);
/* Statistics leave out the driver's own work. A command buffer begins and ends with them running. */
uint32_t *amd_put_statistics_pause(uint32_t *out, struct amd_command_buffer *cmd, bool pauses);
void amd_cmd_resume_statistics(struct amd_command_buffer *cmd);
/* Draws as many vertices as the registers of transform feedback say. */
void amd_cmd_draw_opaque(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source);

static inline void amd_pack_buffer_descriptor(uint32_t *descriptor, uint64_t address, uint32_t stride, uint32_t records,
                                              unsigned format, unsigned selects)
{
    descriptor[0] = address;
    descriptor[1] = AMD_SET(BUFFER1, BASE_HI, address >> 32) | AMD_SET(BUFFER1, STRIDE, stride);
    descriptor[2] = records;
    descriptor[3] = AMD_SET(BUFFER3, DST_SEL, selects) | AMD_SET(BUFFER3, FORMAT, format) |
                    AMD_SET(BUFFER3, RESOURCE_LEVEL, 1) |
                    AMD_SET(BUFFER3, OOB_SELECT, stride ? AMD_OOB_INDEX_AND_OFFSET : AMD_OOB_RAW);
}

/* Fills an item for each of these locations, in order. */
void amd_list_fetches(struct amd_fetch *fetches, const struct vk_vertex_input_state *input, uint32_t attributes);

uint32_t *amd_put_tessellation_rings(uint32_t *out, const struct amd_device *device);
uint32_t *amd_put_hull_stage(uint32_t *out, const struct amd_pipeline *pipeline, const struct amd_binary *hull,
                             const struct ir_shader_info *eval);

/* The registers that no command changes. */
uint32_t *amd_put_graphics_defaults(uint32_t *out, const struct amd_kernel *kernel);
/* The fixed-function state that `dirty` names, an enum vk_dirty. */
uint32_t *amd_put_state(uint32_t *out, const struct amd_command_buffer *cmd, uint32_t dirty);
/* Counts samples or not, as the open queries and the kind of draw need. */
uint32_t *amd_put_count_control(uint32_t *out, struct amd_command_buffer *cmd);

/* Adds up the render backends' counts into each query's value, on the GPU. */
void amd_sum_sample_counts(struct vk_command_buffer *cmd, uint64_t first_slot, uint32_t count);

struct amd_view_request {
    const struct vk_image *image;
    VkImageAspectFlagBits aspect;
    unsigned format, selects;
    enum amd_image_dim dim;
    uint32_t first_level, level_count, first_layer, layer_count;
    bool of_elements; /* a compressed image's blocks are the texels */
    unsigned border_swizzle;
};

/* In blocks, if the image is compressed. */
VkExtent2D amd_extent_in_elements(const struct vk_image *image, uint32_t level);
/* Whether a level has more blocks than halving the first level's gives. A view of elements would lose the last ones,
 * so the view is of one level and one layer, as part of another image that has them in the same place. */
bool amd_has_ragged_levels(const struct vk_image *image);

/* The image that the hardware is told of, and a view's first level and layer in it. */
struct amd_placement {
    uint64_t address; /* as the registers take it */
    VkExtent2D extent;
    uint32_t levels, level, layer;
    bool is_stand_in; /* for a ragged image */
    uint32_t pitch;   /* of a linear stand-in, in elements */
};

struct amd_placement amd_place_view(const struct vk_image *image, VkImageAspectFlagBits aspect, uint32_t level,
                                    uint32_t layer, bool of_elements);
void amd_pack_image_descriptor(uint32_t *descriptor, const struct amd_view_request *request);

static inline const struct amd_plane *amd_plane_of(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return &AMD_OBJECT(amd_image, image)->planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT];
}

/* As the registers take it. */
static inline uint64_t amd_plane_address(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return ((image->address + amd_plane_of(image, aspect)->offset) & bit_mask(48)) / AMD_ADDRESS_GRANULE;
}
