/* Access to the registers, descriptor words and packet words of registers.txt, and the values that fields take. */
#pragma once

#include "amd/hw/amd_registers.h"
#include "util/macros.h"

#define AMD_FIELD_LOW(word, field) (AMD_FIELD_##word##_##field & 0xff)
#define AMD_FIELD_WIDTH(word, field) (AMD_FIELD_##word##_##field >> 8)
#define AMD_FIELD_MAX(word, field) (UINT32_MAX >> (32 - AMD_FIELD_WIDTH(word, field)))
#define AMD_GET(value, word, field) ((uint32_t)(value) >> AMD_FIELD_LOW(word, field) & AMD_FIELD_MAX(word, field))
#define AMD_SET(word, field, value) (((uint32_t)(value)&AMD_FIELD_MAX(word, field)) << AMD_FIELD_LOW(word, field))

/* Registers go by their dword index. Each SET_*_REG packet reaches one space. */
enum {
    AMD_SH_REGISTERS = 0x2c00,
    AMD_SH_REGISTERS_END = 0x3000,
    AMD_CONTEXT_REGISTERS = 0xa000,
    AMD_CONTEXT_REGISTERS_END = 0xa400,
    AMD_UCONFIG_REGISTERS = 0xc000,
    AMD_UCONFIG_REGISTERS_END = 0xc400,
};

struct amd_register_info {
    const char *name;
    uint16_t index, count, stride;
    uint32_t known_bits, cleared_value;
};

struct amd_field_info {
    const char *word, *name;
    uint8_t low, width;
};

/* Each ends with a zeroed entry. */
extern const struct amd_register_info amd_registers[];
extern const struct amd_field_info amd_fields[];

/* FLOAT_MODE: which sizes keep denormals. Its low bits, the rounding modes, are zero for nearest even. */
enum { AMD_FLOAT_DENORMALS_32 = 0x30, AMD_FLOAT_DENORMALS_16_64 = 0xc0 };

/* The units of LDS_SIZE, of WAVESIZE and of the address registers, in bytes. */
enum { AMD_LDS_GRANULE = 512, AMD_MAX_LDS_SIZE = 65536, AMD_SCRATCH_GRANULE = 1024, AMD_ADDRESS_GRANULE = 256 };

enum { AMD_MAX_NGG_LDS_SIZE = 32768 };

static inline unsigned amd_vgpr_granule(unsigned wave_size)
{
    return wave_size == 32 ? 8 : 4;
}

/* DST_SEL has three bits for each component. */
enum amd_select { AMD_SELECT_0, AMD_SELECT_1, AMD_SELECT_X = 4, AMD_SELECT_Y, AMD_SELECT_Z, AMD_SELECT_W };
enum {
    AMD_SELECT_BITS = 3,
    AMD_SELECT_XYZW = AMD_SELECT_X | AMD_SELECT_Y << 3 | AMD_SELECT_Z << 6 | AMD_SELECT_W << 9
};

enum amd_bounds_check { AMD_OOB_INDEX_AND_OFFSET, AMD_OOB_INDEX, AMD_OOB_DISABLED, AMD_OOB_RAW };

/* IMAGE3's TYPE is this plus an enum amd_image_dim. */
enum { AMD_IMAGE_TYPE_FIRST = 8 };

enum amd_wrap {
    AMD_WRAP_REPEAT,
    AMD_WRAP_MIRROR,
    AMD_WRAP_CLAMP,
    AMD_WRAP_MIRROR_ONCE,
    AMD_WRAP_BORDER = 6,
};

enum amd_mip_filter { AMD_MIP_NONE, AMD_MIP_POINT, AMD_MIP_LINEAR };
enum { AMD_FILTER_LINEAR = 1, AMD_FILTER_ANISOTROPIC = 2 };
enum amd_reduction { AMD_REDUCE_AVERAGE, AMD_REDUCE_MIN, AMD_REDUCE_MAX };
enum amd_border { AMD_BORDER_TRANSPARENT, AMD_BORDER_BLACK, AMD_BORDER_WHITE, AMD_BORDER_TABLE };
/* The fractional bits of a level of detail. */
enum { AMD_LOD_FRACTION_BITS = 8 };

enum amd_primitive_type {
    AMD_PRIM_POINTS = 1,
    AMD_PRIM_LINES,
    AMD_PRIM_LINE_STRIP,
    AMD_PRIM_TRIANGLES,
    AMD_PRIM_TRIANGLE_FAN,
    AMD_PRIM_TRIANGLE_STRIP,
    AMD_PRIM_PATCHES = 9,
    AMD_PRIM_LINES_ADJACENCY,
    AMD_PRIM_LINE_STRIP_ADJACENCY,
    AMD_PRIM_TRIANGLES_ADJACENCY,
    AMD_PRIM_TRIANGLE_STRIP_ADJACENCY,
    AMD_PRIM_RECTANGLES = 17,
};

/* What feeds the first half of the geometry stage. */
enum amd_es_source { AMD_ES_OFF, AMD_ES_FROM_TESSELLATOR, AMD_ES_FROM_VERTICES };

/* What feeds the legacy vertex stage. */
enum amd_vs_source { AMD_VS_FROM_VERTICES, AMD_VS_FROM_TESSELLATOR, AMD_VS_FROM_RING };
/* In scenario A there is no geometry shader, but vertices get the id of their primitive. */
enum amd_gs_mode { AMD_GS_OFF, AMD_GS_SCENARIO_A, AMD_GS_SCENARIO_G = 3 };
/* CUT_MODE halves this limit on emitted vertices at each step. */
enum { AMD_MAX_CUT_VERTICES = 1024 };
enum { AMD_STREAMS = 4, AMD_STREAMOUT_BUFFERS = 4, AMD_MAX_OPAQUE_STRIDE = 511 };
/* A legacy geometry wave always has 64 lanes. In its part of the ring, each 16 of them interleave their words. */
enum { AMD_LEGACY_WAVE_SIZE = 64, AMD_RING_LANES = 16 };

enum amd_tess_type { AMD_TESS_ISOLINES, AMD_TESS_TRIANGLES, AMD_TESS_QUADS };
enum amd_tess_partitioning { AMD_PARTITION_INTEGER, AMD_PARTITION_POWER_OF_2, AMD_PARTITION_ODD, AMD_PARTITION_EVEN };
enum amd_tess_topology {
    AMD_TOPOLOGY_POINTS,
    AMD_TOPOLOGY_LINES,
    AMD_TOPOLOGY_CLOCKWISE,
    AMD_TOPOLOGY_COUNTER_CLOCKWISE,
};
/* The bytes of the off-chip ring that a hull workgroup gets. Each step of OFFCHIP_GRANULARITY halves them. */
enum { AMD_OFFCHIP_BLOCK_SIZE = 32768 };

enum amd_stipple_reset { AMD_STIPPLE_RESET_EACH_LINE = 1, AMD_STIPPLE_RESET_EACH_PACKET };
enum amd_output_primitive { AMD_OUT_POINTS, AMD_OUT_LINES, AMD_OUT_TRIANGLES, AMD_OUT_RECTANGLES };
enum amd_index_type { AMD_INDEX_16, AMD_INDEX_32, AMD_INDEX_8 };

/* The bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR, in the order of their VGPRs. */
enum amd_pixel_input {
    AMD_PS_PERSPECTIVE_SAMPLE,
    AMD_PS_PERSPECTIVE_CENTER,
    AMD_PS_PERSPECTIVE_CENTROID,
    AMD_PS_PULL_MODEL,
    AMD_PS_LINEAR_SAMPLE,
    AMD_PS_LINEAR_CENTER,
    AMD_PS_LINEAR_CENTROID,
    AMD_PS_LINE_STIPPLE,
    AMD_PS_X,
    AMD_PS_Y,
    AMD_PS_Z,
    AMD_PS_W,
    AMD_PS_FRONT_FACE,
    AMD_PS_ANCILLARY,
    AMD_PS_COVERAGE,
    AMD_PS_FIXED_POSITION,
    AMD_PS_INPUT_COUNT
};

/* SPI_SHADER_COL_FORMAT has four bits for each target. */
enum amd_export_format {
    AMD_EXPORT_ZERO,
    AMD_EXPORT_32_R,
    AMD_EXPORT_32_GR,
    AMD_EXPORT_32_AR,
    AMD_EXPORT_FP16,
    AMD_EXPORT_UNORM16,
    AMD_EXPORT_SNORM16,
    AMD_EXPORT_UINT16,
    AMD_EXPORT_SINT16,
    AMD_EXPORT_32_ABGR,
};

enum amd_color_mode { AMD_CB_DISABLE, AMD_CB_NORMAL, AMD_CB_RESOLVE = 3 };
enum amd_component_swap { AMD_SWAP_STANDARD, AMD_SWAP_ALTERNATE, AMD_SWAP_REVERSE, AMD_SWAP_ALTERNATE_REVERSE };
enum amd_depth_format { AMD_Z_NONE, AMD_Z_16, AMD_Z_24, AMD_Z_32_FLOAT };
enum { AMD_ROP3_COPY = 0xcc };

enum amd_stencil_operation {
    AMD_STENCIL_KEEP,
    AMD_STENCIL_ZERO,
    AMD_STENCIL_REPLACE = 3,
    AMD_STENCIL_ADD_CLAMP = 5,
    AMD_STENCIL_SUBTRACT_CLAMP,
    AMD_STENCIL_INVERT,
    AMD_STENCIL_ADD_WRAP,
    AMD_STENCIL_SUBTRACT_WRAP,
};

/* The factor after each colour or alpha is one minus it. */
enum amd_blend_factor {
    AMD_BLEND_ZERO,
    AMD_BLEND_ONE,
    AMD_BLEND_SOURCE_COLOR,
    AMD_BLEND_SOURCE_ALPHA = 4,
    AMD_BLEND_DESTINATION_ALPHA = 6,
    AMD_BLEND_DESTINATION_COLOR = 8,
    AMD_BLEND_SOURCE_ALPHA_SATURATE = 10,
    AMD_BLEND_CONSTANT_COLOR = 13,
    AMD_BLEND_SECOND_COLOR = 15,
    AMD_BLEND_SECOND_ALPHA = 17,
    AMD_BLEND_CONSTANT_ALPHA = 19,
};

enum amd_blend_function { AMD_BLEND_ADD, AMD_BLEND_SUBTRACT, AMD_BLEND_MIN, AMD_BLEND_MAX, AMD_BLEND_REVERSE_SUBTRACT };
