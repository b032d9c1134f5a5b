/* The graphics registers that no command changes. CLEAR_STATE has zeroed the other context registers.
 *
 * Binning, late allocation and the render backends' fast paths stay off: they only tune speed, and tuning needs a card.
 */
#include "amd/vulkan/graphics.h"

enum { UPDATE_ENABLES = INT32_MIN, ALL_UNITS = 0xffff, MOST_WAVES = 0x3f, FORCE_OFF = 2, DFSM_OFF_AND_DRAIN = 6 };
enum { ROUND_TO_EVEN = 2, SUBPIXELS_256 = 5, ALL_CLIP_RECTANGLES_PASS = 0xffff, UNIT_RADIUS = 8 };
enum { SPRITE_0, SPRITE_1, SPRITE_S, SPRITE_T };
enum { BINNING_DISABLED = 2, BIN_SIZE_128 = 2, BINNER_BATCH_PRIMITIVES = 1023 };
enum { MAX_DEALLOCATIONS_IN_WAVE = 512, REUSE_DEPTH = 30, REUSE_BLOCK_DEPTH = 14 };

/* These masks of compute units go through the kernel's own, which the packet's index asks for. */
static uint32_t *put_unit_mask(uint32_t *out, uint32_t index, uint32_t value)
{
    enum { APPLY_KERNEL_MASK = 3 };
    return amd_put_packet(out, SET_SH_REG_INDEX,
                          (index - AMD_SH_REGISTERS) | AMD_SET(SET_REG, INDEX, APPLY_KERNEL_MASK), value);
}

static uint32_t *put_shader_defaults(uint32_t *out)
{
    const uint32_t everywhere = AMD_SET(SHADER_RSRC3, CU_EN, ALL_UNITS) | AMD_SET(SHADER_RSRC3, WAVE_LIMIT, MOST_WAVES);
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC3_GS, everywhere);
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC4_GS, AMD_SET(SHADER_RSRC3, CU_EN, ALL_UNITS));
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC3_HS,
                        AMD_SET(HULL_RSRC3, CU_EN, ALL_UNITS) | AMD_SET(HULL_RSRC3, WAVE_LIMIT, MOST_WAVES));
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC4_HS, AMD_SET(SHADER_RSRC3, CU_EN, ALL_UNITS));
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC3_PS, everywhere);
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC4_PS, AMD_SET(SHADER_RSRC3, CU_EN, ALL_UNITS));
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC3_VS, everywhere);
    out = put_unit_mask(out, AMD_REG_SPI_SHADER_PGM_RSRC4_VS, AMD_SET(SHADER_RSRC3, CU_EN, ALL_UNITS));
    out = amd_set(out, SPI_SHADER_LATE_ALLOC_VS, 0);
    out = amd_set(out, SPI_SHADER_REQ_CTRL_VS, 0);
    out = amd_set(out, SPI_SHADER_USER_ACCUM_VS, 0, 0, 0, 0);
    out = amd_set(out, SPI_SHADER_USER_ACCUM_LSHS, 0, 0, 0, 0);
    out = amd_set(out, SPI_SHADER_USER_ACCUM_ESGS, 0, 0, 0, 0);
    out = amd_set(out, SPI_SHADER_USER_ACCUM_PS, 0, 0, 0, 0);
    out =
        amd_set(out, SPI_SHADER_REQ_CTRL_PS,
                AMD_SET(SHADER_REQ_CTRL, SOFT_GROUPING_EN, 1) | AMD_SET(SHADER_REQ_CTRL, NUMBER_OF_REQUESTS_PER_CU, 3));
    return amd_set(out, SPI_INTERP_CONTROL_0,
                   AMD_SET(INTERP_CONTROL, FLAT_SHADE_ENA, 1) | AMD_SET(INTERP_CONTROL, PNT_SPRITE_ENA, 1) |
                       AMD_SET(INTERP_CONTROL, SPRITE_X, SPRITE_S) | AMD_SET(INTERP_CONTROL, SPRITE_Y, SPRITE_T) |
                       AMD_SET(INTERP_CONTROL, SPRITE_Z, SPRITE_0) | AMD_SET(INTERP_CONTROL, SPRITE_W, SPRITE_1));
}

static uint32_t *put_geometry_defaults(uint32_t *out)
{
    out = amd_set(out, GE_MAX_VTX_INDX, UINT32_MAX);
    out = amd_set(out, GE_MIN_VTX_INDX, 0, 0);
    out = amd_set(out, VGT_INSTANCE_BASE_ID, 0);
    out = amd_set(out, GE_STEREO_CNTL, 0);
    out = amd_set(out, GE_USER_VGPR_EN, 0);
    out = amd_set(out, GE_PC_ALLOC, 0);
    out = amd_set(out, VGT_MULTI_PRIM_IB_RESET_INDX, UINT32_MAX);
    out = amd_set(out, VGT_VERTEX_REUSE_BLOCK_CNTL, REUSE_BLOCK_DEPTH);
    out = amd_set(out, PA_CL_NGG_CNTL, AMD_SET(NGG_CNTL, VERTEX_REUSE_DEPTH, REUSE_DEPTH));
    return amd_set(out, PA_CL_VTE_CNTL, AMD_KNOWN_PA_CL_VTE_CNTL);
}

static uint32_t *put_raster_defaults(uint32_t *out, const struct amd_kernel *kernel)
{
    const uint32_t parameter_lines = kernel->parameter_cache_lines;
    out = amd_set(out, PA_SU_VTX_CNTL,
                  AMD_SET(PA_SU_VTX_CNTL, PIX_CENTER, 1) | AMD_SET(PA_SU_VTX_CNTL, ROUND_MODE, ROUND_TO_EVEN) |
                      AMD_SET(PA_SU_VTX_CNTL, QUANT_MODE, SUBPIXELS_256));
    out = amd_set(out, PA_SU_POINT_SIZE,
                  AMD_SET(PA_SU_POINT_SIZE, HEIGHT, UNIT_RADIUS) | AMD_SET(PA_SU_POINT_SIZE, WIDTH, UNIT_RADIUS),
                  AMD_SET(PA_SU_POINT_MINMAX, MAX_SIZE, UINT16_MAX));
    out = amd_set(out, PA_SC_CLIPRECT_RULE, ALL_CLIP_RECTANGLES_PASS);
    out = amd_set(out, PA_SC_NGG_MODE_CNTL, MAX_DEALLOCATIONS_IN_WAVE);
    out = amd_set(out, PA_SC_CONSERVATIVE_RASTERIZATION_CNTL,
                  AMD_SET(PA_SC_CONSERVATIVE_RASTERIZATION_CNTL, NULL_SQUAD_AA_MASK_ENABLE, 1));
    out = amd_set(out, PA_SC_BINNER_CNTL,
                  AMD_SET(BINNER0, BINNING_MODE, BINNING_DISABLED) | AMD_SET(BINNER0, BIN_SIZE_X_EXTEND, BIN_SIZE_128) |
                      AMD_SET(BINNER0, BIN_SIZE_Y_EXTEND, BIN_SIZE_128 - 1) |
                      AMD_SET(BINNER0, DISABLE_START_OF_PRIM, 1) | AMD_SET(BINNER0, FLUSH_ON_BINNING_TRANSITION, 1),
                  AMD_SET(BINNER1, MAX_ALLOC_COUNT, parameter_lines / 3 - 1) |
                      AMD_SET(BINNER1, MAX_PRIM_PER_BATCH, BINNER_BATCH_PRIMITIVES));
    out = amd_set(out, DB_RENDER_OVERRIDE2, AMD_SET(DB_RENDER_OVERRIDE2, CENTROID_COMPUTATION_MODE, 1));
    out = amd_set(out, DB_RESERVED_REG_2, AMD_SET(DB_RESERVED_REG_2, RESOURCE_LEVEL, 1));
    out = amd_set(out, DB_DFSM_CONTROL, DFSM_OFF_AND_DRAIN);
    return amd_set(out, DB_RENDER_OVERRIDE,
                   AMD_SET(DB_RENDER_OVERRIDE, FORCE_HIS_ENABLE0, FORCE_OFF) |
                       AMD_SET(DB_RENDER_OVERRIDE, FORCE_HIS_ENABLE1, FORCE_OFF));
}

uint32_t *amd_put_graphics_defaults(uint32_t *out, const struct amd_kernel *kernel)
{
    out = amd_put_packet(out, CONTEXT_CONTROL, UPDATE_ENABLES, UPDATE_ENABLES);
    out = amd_put_packet(out, CLEAR_STATE, 0);
    return put_raster_defaults(put_geometry_defaults(put_shader_defaults(out)), kernel);
}
