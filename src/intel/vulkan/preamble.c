/* The state that a context gets once: where things are, what is off, and the settings that DG2 needs. */
#include "intel/vulkan/commands.h"

enum { PAGE_SIZE = 4096, ALL_PAGES = (1 << 20) - 1, CONSTANT_KILOBYTES = 6 };

enum { REPLAY_MODE_BIT = 0, QUICK_LINE_FIX_BIT = 5, ABSOLUTE_CONSTANTS_BIT = 4, L3_ALL_WAYS = BIT(9) };

static void set_bases(struct intel_command_buffer *cmd)
{
    const unsigned mocs = INTEL_MOCS_CACHED;
    INTEL_EMIT(cmd, base_addresses, .set_general = true, .general_mocs = mocs, .stateless_mocs = mocs,
               .l1_policy = INTEL_L1_WRITE_BACK, .set_surface = true, .surface_mocs = mocs, .surface = INTEL_HEAP_BASE,
               .set_dynamic = true, .dynamic_mocs = mocs, .dynamic = INTEL_HEAP_BASE, .set_indirect = true,
               .indirect_mocs = mocs, .set_instruction = true, .instruction_mocs = mocs,
               .instruction = INTEL_DRIVER_BASE, .set_general_size = true, .general_pages = ALL_PAGES,
               .set_dynamic_size = true, .dynamic_pages = INTEL_HEAP_SIZE / PAGE_SIZE, .set_indirect_size = true,
               .indirect_pages = ALL_PAGES, .set_instruction_size = true, .instruction_pages = ALL_PAGES,
               .set_bindless = true, .bindless_mocs = mocs, .bindless = INTEL_HEAP_BASE,
               .last_bindless_surface = INTEL_HEAP_SIZE / INTEL_SURFACE_STATE_BYTES - 1, .set_bindless_sampler = true,
               .bindless_sampler_mocs = mocs);
    INTEL_EMIT(cmd, pipe_control, .state_invalidate = true, .constant_invalidate = true, .texture_invalidate = true,
               .instruction_invalidate = true);
}

static void turn_off_unused_stages(struct intel_command_buffer *cmd)
{
    static const uint8_t empty[] = {
        INTEL_LAYOUT_mesh_shader,     INTEL_LAYOUT_task_shader, INTEL_LAYOUT_primitive_replication,
        INTEL_LAYOUT_line_parameters, INTEL_LAYOUT_chroma_key,  INTEL_LAYOUT_depth_operation,
    };
    for (size_t i = 0; i < ARRAY_SIZE(empty); i++)
        intel_emit_empty(cmd, empty[i]);
    INTEL_EMIT(cmd, coarse_pixels, .offset = offsetof(struct intel_heap_header, whole_pixels));
}

static void set_sample_places(struct intel_command_buffer *cmd)
{
    const uint32_t(*places)[4] = intel_sample_places, *sixteen = places[4];
    INTEL_EMIT(cmd, sample_pattern, .one = places[0][0], .two = places[1][0], .four = places[2][0],
               .eight_low = places[3][0], .eight_high = places[3][1],
               .sixteen_low = (uint64_t)sixteen[1] << 32 | sixteen[0],
               .sixteen_high = (uint64_t)sixteen[3] << 32 | sixteen[2]);
}

static void share_pixels(struct intel_command_buffer *cmd, const struct intel_card *card)
{
    bool has_one_pipe = bit_count(intel_pixel_pipes(card->drawing_subslices)) == 1;
    INTEL_EMIT(cmd, slice_table, .valid = true, .offset = offsetof(struct intel_heap_header, slice_tables));
    INTEL_EMIT(cmd, mode_3d, .tile_size = has_one_pipe ? INTEL_SLICE_TILE_16 : INTEL_SLICE_TILE_32,
               .set_tile_size = bit_mask(2), .use_slice_table = true, .set_slice_table = true);
}

void intel_write_preamble(struct intel_command_buffer *cmd, const struct intel_card *card)
{
    intel_select_pipeline(cmd, INTEL_MODE_3D);
    set_bases(cmd);
    intel_set_register(cmd, INTEL_REGISTER_STREAMER_CHICKEN,
                       intel_masked_bit(REPLAY_MODE_BIT, 0)); /* preempt only between draws */
    intel_set_register(cmd, INTEL_REGISTER_RASTER_CHICKEN, intel_masked_bit(QUICK_LINE_FIX_BIT, 1));
    intel_set_register(cmd, INTEL_REGISTER_STREAMER_DEBUG,
                       intel_masked_bit(ABSOLUTE_CONSTANTS_BIT, 1)); /* not from the dynamic base */
    intel_set_register(cmd, INTEL_REGISTER_L3_ALLOCATION, L3_ALL_WAYS);
    turn_off_unused_stages(cmd);
    share_pixels(cmd, card);
    for (unsigned stage = 0; stage <= IR_STAGE_FRAGMENT; stage++)
        INTEL_EMIT_AS(cmd, INTEL_LAYOUT_constant_space_vertex + stage, constant_space_vertex,
                      .kilobytes = CONSTANT_KILOBYTES, .offset = stage * CONSTANT_KILOBYTES);
    INTEL_EMIT(cmd, constants_all, .stages = bit_mask(5),
               .mocs = INTEL_MOCS_CACHED); /* an erratum asks for it after those */
    INTEL_EMIT(cmd, drawing_rectangle, .max_x = UINT16_MAX, .max_y = UINT16_MAX);
    set_sample_places(cmd);
    intel_emit_empty(cmd, INTEL_LAYOUT_batch_end);
}
