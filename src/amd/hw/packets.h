/* The PM4 packets that the command processor reads. The fields of their words are in registers.txt. */
#pragma once

#include "amd/hw/registers.h"

#define AMD_PACKETS(X)                    \
    X(NOP, 0x10)                          \
    X(SET_BASE, 0x11)                     \
    X(CLEAR_STATE, 0x12)                  \
    X(INDEX_BUFFER_SIZE, 0x13)            \
    X(DISPATCH_DIRECT, 0x15)              \
    X(DISPATCH_INDIRECT, 0x16)            \
    X(COND_EXEC, 0x22)                    \
    X(DRAW_INDIRECT, 0x24)                \
    X(DRAW_INDEX_INDIRECT, 0x25)          \
    X(INDEX_BASE, 0x26)                   \
    X(DRAW_INDEX_2, 0x27)                 \
    X(CONTEXT_CONTROL, 0x28)              \
    X(DRAW_INDIRECT_MULTI, 0x2c)          \
    X(DRAW_INDEX_AUTO, 0x2d)              \
    X(NUM_INSTANCES, 0x2f)                \
    X(STRMOUT_BUFFER_UPDATE, 0x34)        \
    X(WRITE_DATA, 0x37)                   \
    X(DRAW_INDEX_INDIRECT_MULTI, 0x38)    \
    X(WAIT_REG_MEM, 0x3c)                 \
    X(INDIRECT_BUFFER, 0x3f)              \
    X(COPY_DATA, 0x40)                    \
    X(PFP_SYNC_ME, 0x42)                  \
    X(EVENT_WRITE, 0x46)                  \
    X(RELEASE_MEM, 0x49)                  \
    X(DISPATCH_MESH_INDIRECT_MULTI, 0x4c) \
    X(DISPATCH_TASKMESH_GFX, 0x4d)        \
    X(DMA_DATA, 0x50)                     \
    X(CONTEXT_REG_RMW, 0x51)              \
    X(ACQUIRE_MEM, 0x58)                  \
    X(LOAD_SH_REG_INDEX, 0x63)            \
    X(SET_CONTEXT_REG, 0x69)              \
    X(SET_SH_REG, 0x76)                   \
    X(SET_UCONFIG_REG, 0x79)              \
    X(SET_UCONFIG_REG_INDEX, 0x7a)        \
    X(SET_SH_REG_INDEX, 0x9b)             \
    X(LOAD_CONTEXT_REG_INDEX, 0x9f)       \
    X(DISPATCH_TASK_STATE_INIT, 0xa9)     \
    X(DISPATCH_TASKMESH_DIRECT_ACE, 0xaa) \
    X(DISPATCH_TASKMESH_INDIRECT_MULTI_ACE, 0xad)

#define AMD_PACKET_ENUMERATOR(name, opcode) AMD_PM4_##name = (opcode),
enum amd_packet { AMD_PACKETS(AMD_PACKET_ENUMERATOR) };

/* A command buffer starts at, and has a size of, a multiple of this many dwords. */
enum { AMD_PACKET_TYPE = 3, AMD_IB_ALIGNMENT = 8 };

/* The header of a packet with `body` more dwords. Only a NOP may have none. */
static inline uint32_t amd_packet_header(enum amd_packet opcode, unsigned body)
{
    return AMD_SET(PACKET, TYPE, AMD_PACKET_TYPE) | AMD_SET(PACKET, COUNT, body - 1) | AMD_SET(PACKET, OPCODE, opcode);
}

/* These have the COMPUTE bit in their header. */
static inline bool amd_is_dispatch(enum amd_packet opcode)
{
    return opcode == AMD_PM4_DISPATCH_DIRECT || opcode == AMD_PM4_DISPATCH_INDIRECT ||
           opcode == AMD_PM4_DISPATCH_TASKMESH_DIRECT_ACE || opcode == AMD_PM4_DISPATCH_TASKMESH_INDIRECT_MULTI_ACE;
}

enum amd_event {
    AMD_EVENT_SAMPLE_STREAMOUTSTATS1 = 1, /* then those of streams 2 and 3 */
    AMD_EVENT_SAMPLE_STREAMOUTSTATS3 = 3,
    AMD_EVENT_CS_PARTIAL_FLUSH = 7,
    AMD_EVENT_BREAK_BATCH = 14,
    AMD_EVENT_VS_PARTIAL_FLUSH = 15,
    AMD_EVENT_PS_PARTIAL_FLUSH = 16,
    AMD_EVENT_FLUSH_DFSM = 18,
    AMD_EVENT_CACHE_FLUSH_AND_INV_TS = 20,
    AMD_EVENT_ZPASS_DONE = 21,
    AMD_EVENT_PIPELINESTAT_START = 25,
    AMD_EVENT_PIPELINESTAT_STOP = 26,
    AMD_EVENT_SAMPLE_PIPELINESTAT = 30,
    AMD_EVENT_SO_VGTSTREAMOUT_FLUSH = 31,
    AMD_EVENT_SAMPLE_STREAMOUTSTATS = 32,
    AMD_EVENT_VGT_FLUSH = 36,
    AMD_EVENT_SQ_NON_EVENT = 38,
    AMD_EVENT_BOTTOM_OF_PIPE_TS = 40,
    AMD_EVENT_FLUSH_AND_INV_DB_DATA_TS = 43,
    AMD_EVENT_FLUSH_AND_INV_DB_META = 44,
    AMD_EVENT_FLUSH_AND_INV_CB_DATA_TS = 45,
    AMD_EVENT_FLUSH_AND_INV_CB_META = 46,
    AMD_EVENT_CS_DONE = 47,
    AMD_EVENT_PS_DONE = 48,
};

enum amd_event_index {
    AMD_EVENT_INDEX_STATISTICS = 2,
    AMD_EVENT_INDEX_STREAMOUT = 3,
    AMD_EVENT_INDEX_PARTIAL_FLUSH = 4,
    AMD_EVENT_INDEX_END_OF_PIPE = 5,
    AMD_EVENT_INDEX_END_OF_SHADER = 6,
};

/* Where WRITE_DATA and COPY_DATA read and write. */
enum amd_data_select {
    AMD_DATA_REGISTER = 0,
    AMD_DATA_SOURCE_MEMORY = 1, /* as a destination, memory by way of the register bus */
    AMD_DATA_L2 = 2,
    AMD_DATA_GDS = 3,
    AMD_DATA_IMMEDIATE = 5, /* as a source */
    AMD_DATA_MEMORY = 5,    /* as a destination */
    AMD_DATA_TIMESTAMP = 9,
};

enum amd_engine { AMD_ENGINE_ME, AMD_ENGINE_PFP };
enum amd_release_data { AMD_RELEASE_NOTHING, AMD_RELEASE_32, AMD_RELEASE_64, AMD_RELEASE_TIMESTAMP };
enum { AMD_RELEASE_AFTER_WRITE_CONFIRM = 3 };
enum amd_dma_select { AMD_DMA_MEMORY = 0, AMD_DMA_DATA = 2, AMD_DMA_NOWHERE = 2, AMD_DMA_L2 = 3 };

enum amd_wait_function {
    AMD_WAIT_ALWAYS,
    AMD_WAIT_LESS,
    AMD_WAIT_LESS_EQUAL,
    AMD_WAIT_EQUAL,
    AMD_WAIT_NOT_EQUAL,
    AMD_WAIT_GREATER_EQUAL,
    AMD_WAIT_GREATER,
};

enum amd_offset_source { AMD_OFFSET_FROM_PACKET, AMD_OFFSET_FROM_MEMORY = 2, AMD_OFFSET_KEPT };

/* The 64-bit counters that SAMPLE_PIPELINESTAT writes. The NGG stage does not count what a geometry shader emits. */
enum amd_statistic {
    AMD_STAT_PIXELS,
    AMD_STAT_CLIPPER_OUTPUT,
    AMD_STAT_CLIPPER_INPUT,
    AMD_STAT_VERTEX_INVOCATIONS,
    AMD_STAT_GEOMETRY_INVOCATIONS,
    AMD_STAT_GEOMETRY_PRIMITIVES,
    AMD_STAT_PRIMITIVES,
    AMD_STAT_VERTICES,
    AMD_STAT_PATCHES,
    AMD_STAT_DOMAIN_INVOCATIONS,
    AMD_STAT_COMPUTE_INVOCATIONS,
    AMD_STATISTICS,
};

/* Those of SAMPLE_STREAMOUTSTATS, which count primitives and have their top bits set. */
enum amd_stream_statistic { AMD_STREAM_NEEDED, AMD_STREAM_WRITTEN, AMD_STREAM_STATISTICS };

enum { AMD_BASE_INDIRECT_ARGUMENTS = 1 };
enum amd_draw_source { AMD_DRAW_FROM_INDICES = 0, AMD_DRAW_AUTO_INDEX = 2 };

/* What the firmware of a compute ring and of the graphics ring share to pass on the work of task shaders. The pointers
 * count entries without wrapping, and start at `entries` so that a zeroed draw ring has none that is ready. */
struct amd_task_control {
    uint64_t written, read, freed;
    uint32_t entries; /* a power of two */
    uint32_t draw_ring[2];
};

struct amd_draw_entry {
    uint32_t size[3]; /* in mesh workgroups */
    uint32_t flags;   /* DRAW_ENTRY */
};

enum { AMD_MAX_MESH_WORKGROUPS = 1 << 22 };
