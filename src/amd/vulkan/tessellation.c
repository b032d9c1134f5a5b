/* The registers of the hull stage and the tessellator, and the rings between them and the NGG stage. */
#include "amd/vulkan/graphics.h"

enum { DISTRIBUTE_TRAPEZOIDS = 3, MAX_LEVEL = 64, LS_HS_CONFIG_INDEX = 2 };

/* How much work goes to one shader engine before the next: RADV's values. */
#define USUAL_DISTRIBUTION 0xd8181e0c

uint32_t *amd_put_tessellation_rings(uint32_t *out, const struct amd_device *device)
{
    const uint64_t address = (device->rings[AMD_RING_TESSELLATION].address & bit_mask(48)) / AMD_ADDRESS_GRANULE;

    out = amd_set(out, VGT_TF_RING_SIZE, AMD_FACTOR_RING_SIZE / sizeof(float),
                  AMD_SET(VGT_HS_OFFCHIP_PARAM, OFFCHIP_BUFFERING, AMD_OFFCHIP_BLOCKS - 1), address);
    out = amd_set(out, VGT_TF_MEMORY_BASE_HI, address >> 32);
    out = amd_set(out, VGT_TESS_DISTRIBUTION, USUAL_DISTRIBUTION);
    return amd_set(out, VGT_HOS_MAX_TESS_LEVEL, float_to_bits(MAX_LEVEL), float_to_bits(0));
}

static enum amd_tess_topology topology_of(const struct ir_shader_info *eval, VkTessellationDomainOrigin origin)
{
    if (eval->tess.point_mode)
        return AMD_TOPOLOGY_POINTS;
    if (eval->tess.domain == IR_PRIMITIVE_ISOLINES)
        return AMD_TOPOLOGY_LINES;
    return (eval->tess.winding == IR_WINDING_CCW) == (origin == VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT)
               ? AMD_TOPOLOGY_COUNTER_CLOCKWISE
               : AMD_TOPOLOGY_CLOCKWISE;
}

uint32_t *amd_put_hull_stage(uint32_t *out, const struct amd_pipeline *pipeline, const struct amd_binary *hull,
                             const struct ir_shader_info *eval)
{
    const enum amd_tess_type type = eval->tess.domain == IR_PRIMITIVE_ISOLINES ? AMD_TESS_ISOLINES
                                    : eval->tess.domain == IR_PRIMITIVE_QUADS  ? AMD_TESS_QUADS
                                                                               : AMD_TESS_TRIANGLES;
    const enum amd_tess_partitioning partitioning = eval->tess.spacing == IR_SPACING_FRACTIONAL_ODD ? AMD_PARTITION_ODD
                                                    : eval->tess.spacing == IR_SPACING_FRACTIONAL_EVEN
                                                        ? AMD_PARTITION_EVEN
                                                        : AMD_PARTITION_INTEGER;
    out = amd_set(out, SPI_SHADER_PGM_LO_LS, AMD_LOW_HIGH(pipeline->shaders[AMD_SHADER_HULL].address));
    out = amd_set(out, SPI_SHADER_PGM_RSRC1_HS, hull->rsrc1, hull->rsrc2);
    out =
        amd_put_packet(out, SET_CONTEXT_REG,
                       (AMD_REG_VGT_LS_HS_CONFIG - AMD_CONTEXT_REGISTERS) | AMD_SET(SET_REG, INDEX, LS_HS_CONFIG_INDEX),
                       hull->patch_config);
    return amd_set(
        out, VGT_TF_PARAM,
        AMD_SET(VGT_TF_PARAM, TYPE, type) | AMD_SET(VGT_TF_PARAM, PARTITIONING, partitioning) |
            AMD_SET(VGT_TF_PARAM, TOPOLOGY, topology_of(eval, pipeline->base.state->assembly.domain_origin)) |
            AMD_SET(VGT_TF_PARAM, DISTRIBUTION_MODE, DISTRIBUTE_TRAPEZOIDS));
}
