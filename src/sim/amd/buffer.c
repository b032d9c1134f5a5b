/* Loads, stores and atomics through buffer descriptors and plain addresses. */
#include "sim/amd/access.h"

enum { DWORD = sizeof(uint32_t), OUT_OF_BOUNDS = 0 };

struct buffer {
    uint64_t base;
    uint32_t stride, records, word3;
    bool swizzled;
};

static struct buffer read_descriptor(const struct sim_amd_wave *wave, unsigned operand)
{
    const uint32_t *words = &wave->s[operand];
    SIM_CHECK_WORD(words[3], BUFFER3);
    bool is_null = !words[0] && !words[1] && !words[2];
    if (!is_null && (AMD_GET(words[3], BUFFER3, TYPE) || !AMD_GET(words[3], BUFFER3, RESOURCE_LEVEL)))
        sim_fail("%08x %08x %08x %08x is not a buffer descriptor", words[0], words[1], words[2], words[3]);
    return (struct buffer){words[0] | (uint64_t)AMD_GET(words[1], BUFFER1, BASE_HI) << 32,
                           AMD_GET(words[1], BUFFER1, STRIDE), words[2], words[3],
                           AMD_GET(words[1], BUFFER1, SWIZZLE_ENABLE)};
}

void sim_amd_run_scalar_load(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    if (!step->source_sizes[0]) {
        if (step->result_sizes[0])
            sim_amd_write_scalar(wave, instruction->results[0], 2, sim_amd_timestamp());
        return;
    }
    int64_t offset = (instruction->immediate + (int64_t)sim_amd_scalar_source(wave, step, 1)) & -DWORD;
    uint64_t base = sim_amd_address(&wave->s[instruction->sources[0]]), dwords = step->result_sizes[0];
    if (step->source_sizes[0] == 4) {
        struct buffer buffer = read_descriptor(wave, instruction->sources[0]);
        uint64_t size = (uint64_t)buffer.records * MAX(buffer.stride, 1);
        if (instruction->immediate < 0)
            sim_fail("a buffer's offset cannot be negative");
        base = buffer.base;
        dwords = (uint64_t)offset < size ? MIN(dwords, DIV_ROUND_UP(size - offset, DWORD)) : 0;
    }
    uint32_t *result = &wave->s[instruction->results[0]];
    memset(result, 0, step->result_sizes[0] * DWORD);
    wave->worker->bytes_loaded += dwords * DWORD;
    if (dwords)
        memcpy(result,
               sim_amd_load(&wave->worker->port, (base & -DWORD) + offset, dwords * DWORD,
                            instruction->glc ? SIM_AMD_UNCHECKED : SIM_AMD_SCALAR_CACHE),
               dwords * DWORD);
}

static bool in_bounds(const struct buffer *buffer, uint32_t index, uint64_t offset, uint32_t scalar_offset,
                      unsigned size)
{
    switch (AMD_GET(buffer->word3, BUFFER3, OOB_SELECT)) {
    case AMD_OOB_INDEX_AND_OFFSET: return index < buffer->records && offset < buffer->stride;
    case AMD_OOB_INDEX: return index < buffer->records;
    case AMD_OOB_DISABLED: return buffer->records != 0;
    default: return offset + scalar_offset + size <= buffer->records;
    }
}

/* One lane's way to memory. */
struct access {
    struct sim_amd_wave *wave;
    const struct sim_amd_step *step;
    const struct sim_amd_transfer *transfer;
    unsigned lane;
    /* The address of `size` bytes that lie `skip` bytes into the lane's data, or OUT_OF_BOUNDS. */
    uint64_t (*locate)(const struct access *access, unsigned skip, unsigned size);
    struct buffer buffer;
    uint64_t base;
    uint32_t index;
    int64_t offset;
};

static uint64_t swizzle(uint64_t offset, uint32_t index, uint32_t stride, uint32_t index_stride)
{
    return ((uint64_t)(index / index_stride) * stride + offset / DWORD * DWORD) * index_stride +
           index % index_stride * DWORD + offset % DWORD;
}

static uint64_t locate_in_buffer(const struct access *access, unsigned skip, unsigned size)
{
    const struct buffer *buffer = &access->buffer;
    uint64_t offset = access->offset + skip, linear = (uint64_t)access->index * buffer->stride + offset;
    if (buffer->swizzled)
        linear = swizzle(offset, access->index, buffer->stride, 8 << AMD_GET(buffer->word3, BUFFER3, INDEX_STRIDE));
    bool is_raw = AMD_GET(buffer->word3, BUFFER3, OOB_SELECT) == AMD_OOB_RAW;
    if (!in_bounds(buffer, access->index, is_raw ? linear : offset, access->base, size))
        return OUT_OF_BOUNDS;
    return (buffer->base + access->base + linear) | ~SIM_ADDRESS_MASK;
}

static uint64_t locate_global(const struct access *access, unsigned skip, UNUSED unsigned size)
{
    return (access->base + access->offset + skip) | ~SIM_ADDRESS_MASK;
}

static uint64_t locate_scratch(const struct access *access, unsigned skip, unsigned size)
{
    const struct sim_amd_wave *wave = access->wave;
    if (access->offset < 0 || access->offset + skip + size > wave->program->scratch_wave_size / wave->size)
        sim_fail("scratch offset %lld is outside the wave's memory", (long long)access->offset);
    return (sim_amd_address(wave->flat_scratch) + swizzle(access->offset + skip, access->lane, 0, wave->size)) |
           ~SIM_ADDRESS_MASK;
}

static bool is_private(const struct access *access)
{
    return access->locate == locate_scratch || AMD_GET(access->buffer.word3, BUFFER3, ADD_TID_ENABLE);
}

static const void *load(const struct access *access, unsigned skip, unsigned size)
{
    uint64_t address = access->locate(access, skip, size);
    return address == OUT_OF_BOUNDS ? NULL : sim_amd_vector_load(access->wave, access->step, address, size);
}

static void *store(const struct access *access, unsigned skip, unsigned size)
{
    uint64_t address = access->locate(access, skip, size);
    if (address == OUT_OF_BOUNDS)
        return NULL;
    if (is_private(access))
        return sim_amd_store_coherent(&access->wave->worker->port, address, size);
    return sim_amd_vector_store(access->wave, address, size);
}

/* Each dword is checked against the bounds by itself. */
static void move_plain(const struct access *access, unsigned data)
{
    const struct sim_amd_step *step = access->step;
    const unsigned bytes = access->transfer->bytes, size = MIN(bytes, DWORD);
    if (step->info->flags & AMD_OP_ATOMIC) {
        sim_amd_run_atomic(access->wave, step, access->lane, store(access, 0, bytes), bytes);
        return;
    }
    for (unsigned skip = 0; skip < bytes; skip += DWORD) {
        if (step->info->flags & AMD_OP_STORE)
            sim_amd_store_register(store(access, skip, size),
                                   sim_amd_vgpr(access->wave, data + skip / DWORD)[access->lane], access->transfer);
        else
            sim_amd_load_register(
                &sim_amd_vgpr(access->wave, step->instruction.results[0] + skip / DWORD)[access->lane],
                load(access, skip, size), access->transfer);
    }
}

static void move_formatted(const struct access *access)
{
    const struct amd_instruction *instruction = &access->step->instruction;
    const bool is_typed = access->step->info->encoding == AMD_ENCODING_MTBUF;
    const unsigned number = is_typed ? instruction->buffer.format : AMD_GET(access->buffer.word3, BUFFER3, FORMAT);
    const unsigned selects = is_typed ? AMD_SELECT_XYZW : AMD_GET(access->buffer.word3, BUFFER3, DST_SEL);
    const struct format_info *format = number ? sim_amd_format(number) : NULL;
    const unsigned components = access->transfer->bytes / DWORD;
    VkClearColorValue value = {0};
    if (access->step->info->flags & AMD_OP_STORE) {
        for (unsigned i = 0; i < components; i++)
            value.uint32[i] = sim_amd_vgpr(access->wave, instruction->sources[3] + i)[access->lane];
        value = sim_amd_unselect(value, selects);
        void *texel = format ? store(access, 0, format->block_size) : NULL;
        if (texel)
            format_pack(format, &value, texel);
        return;
    }
    const void *texel = format ? load(access, 0, format->block_size) : NULL;
    if (texel)
        value = format_unpack(format, texel);
    value = sim_amd_select(value, selects, format && format_is_integer(format));
    for (unsigned i = 0; i < components; i++)
        sim_amd_vgpr(access->wave, instruction->results[0] + i)[access->lane] = value.uint32[i];
}

void sim_amd_run_buffer(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    if (!step->source_sizes[1])
        return; /* a cache invalidation */
    struct access access = {wave,
                            step,
                            sim_amd_transfer_of(instruction->opcode),
                            .locate = locate_in_buffer,
                            .buffer = read_descriptor(wave, instruction->sources[1]),
                            .base = sim_amd_scalar_source(wave, step, 2)};
    /* A descriptor without a format is an unbound one. */
    if (!AMD_GET(access.buffer.word3, BUFFER3, FORMAT) && step->info->encoding == AMD_ENCODING_MUBUF)
        access.buffer.records = 0;
    const unsigned address = instruction->sources[0], idxen = instruction->buffer.idxen;
    for_each_bit (lane, sim_amd_exec(wave)) {
        access.lane = lane;
        access.index = (idxen ? sim_amd_vgpr(wave, address)[lane] : 0) + (is_private(&access) ? lane : 0);
        access.offset = (uint32_t)((instruction->buffer.offen ? sim_amd_vgpr(wave, address + idxen)[lane] : 0) +
                                   instruction->immediate);
        if (access.transfer->formatted)
            move_formatted(&access);
        else
            move_plain(&access, instruction->sources[3]);
    }
}

void sim_amd_run_flat(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    const bool is_scratch = step->info->encoding == AMD_ENCODING_SCRATCH;
    struct access access = {wave, step, sim_amd_transfer_of(instruction->opcode),
                            .locate = is_scratch ? locate_scratch : locate_global};
    const int64_t offset = instruction->immediate + (step->source_sizes[1] ? sim_amd_scalar_source(wave, step, 1) : 0);
    for_each_bit (lane, sim_amd_exec(wave)) {
        access.lane = lane;
        access.offset = offset;
        if (step->source_sizes[0])
            access.offset += sim_amd_read_lane(wave, instruction->sources[0], lane, step->source_sizes[0] * DWORD);
        move_plain(&access, instruction->sources[2]);
    }
}
