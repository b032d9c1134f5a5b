/* What each PM4 packet does. */
#include <inttypes.h>

#include "sim/amd/wave.h"

enum { DWORD = sizeof(uint32_t), ALL_WRITERS = BIT(SIM_AMD_WRITERS) - 1 };
enum { SHADER_WRITERS = BIT(SIM_AMD_COMPUTE) | BIT(SIM_AMD_GRAPHICS) };

static uint64_t aligned(uint64_t address, unsigned alignment)
{
    if (address % alignment)
        sim_fail("address 0x%" PRIx64 " is not a multiple of %u", address, alignment);
    return address;
}

static const uint32_t *read_dwords(struct sim_amd_queue *queue, uint64_t address, uint32_t count)
{
    return sim_amd_load(&queue->port, aligned(address, DWORD), count * DWORD, SIM_AMD_L2);
}

static void write_dwords(struct sim_amd_queue *queue, uint64_t address, const void *data, uint32_t count)
{
    memmove(sim_amd_store_coherent(&queue->port, aligned(address, DWORD), count * DWORD), data, count * DWORD);
}

static void set_registers(struct sim_amd_queue *queue, uint32_t space, uint32_t offset, const uint32_t *values,
                          uint32_t count)
{
    SIM_CHECK_WORD(offset, SET_REG);
    if (AMD_GET(offset, SET_REG, OFFSET) + count > SIM_AMD_SPACE_SIZE)
        sim_fail("the registers are outside this packet's space");
    for (uint32_t i = 0; i < count; i++)
        sim_amd_write_register(queue, space + AMD_GET(offset, SET_REG, OFFSET) + i, values[i]);
}

static void set_sh(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    set_registers(queue, AMD_SH_REGISTERS, body[0], body + 1, count - 1);
}

static void set_context(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    set_registers(queue, AMD_CONTEXT_REGISTERS, body[0], body + 1, count - 1);
}

static void set_uconfig(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    set_registers(queue, AMD_UCONFIG_REGISTERS, body[0], body + 1, count - 1);
}

static void load_sh(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    set_registers(queue, AMD_SH_REGISTERS, body[2], read_dwords(queue, sim_amd_address(body), body[3]), body[3]);
}

static void load_context(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    set_registers(queue, AMD_CONTEXT_REGISTERS, body[2], read_dwords(queue, sim_amd_address(body), body[3]), body[3]);
}

static void modify_context(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    uint32_t value = (sim_amd_read_register(queue, AMD_CONTEXT_REGISTERS + body[0]) & ~body[1]) | (body[2] & body[1]);
    set_registers(queue, AMD_CONTEXT_REGISTERS, body[0], &value, 1);
}

static void clear_state(struct sim_amd_queue *queue, UNUSED const uint32_t *body, UNUSED uint32_t count)
{
    sim_amd_clear_state(queue);
}

static void control_context(UNUSED struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    const uint32_t update_enables = BIT(31);
    if ((body[0] | body[1]) & ~update_enables)
        sim_fail("register shadowing is not modelled");
}

static void write_destination(struct sim_amd_queue *queue, uint32_t select, const uint32_t address[2],
                              const uint32_t *values, uint32_t count)
{
    if (select == AMD_DATA_MEMORY || select == AMD_DATA_SOURCE_MEMORY || select == AMD_DATA_L2)
        write_dwords(queue, sim_amd_address(address), values, count);
    else if (select != AMD_DATA_REGISTER)
        sim_fail("destination %u is not modelled", select);
    for (uint32_t i = 0; select == AMD_DATA_REGISTER && i < count; i++)
        sim_amd_write_register(queue, address[0] + i, values[i]);
}

static void write_data(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    SIM_CHECK_WORD(body[0], WRITE_DATA);
    write_destination(queue, AMD_GET(body[0], WRITE_DATA, DST_SEL), body + 1, body + 3, count - 3);
}

static void copy_data(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[0], COPY_DATA);
    uint32_t dwords = 1 + AMD_GET(body[0], COPY_DATA, COUNT_SEL);
    uint64_t now = sim_amd_timestamp();
    const uint32_t *source;
    switch (AMD_GET(body[0], COPY_DATA, SRC_SEL)) {
    case AMD_DATA_SOURCE_MEMORY:
    case AMD_DATA_L2: source = read_dwords(queue, sim_amd_address(body + 1), dwords); break;
    case AMD_DATA_GDS:
        if (body[1] / DWORD + dwords > SIM_AMD_GDS_DWORDS)
            sim_fail("only the first %d bytes of the global data share are modelled", SIM_AMD_GDS_DWORDS * DWORD);
        source = &queue->gds[body[1] / DWORD];
        break;
    case AMD_DATA_IMMEDIATE: source = body + 1; break;
    case AMD_DATA_TIMESTAMP: source = (const uint32_t *)&now; break;
    default: sim_fail("source %u is not modelled", AMD_GET(body[0], COPY_DATA, SRC_SEL));
    }
    write_destination(queue, AMD_GET(body[0], COPY_DATA, DST_SEL), body + 3, source, dwords);
}

static void dma_data(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    static struct sim_counter copied = {.name = "bytes copied or filled by the command processor"};
    SIM_CHECK_WORD(body[0], DMA_DATA1);
    SIM_CHECK_WORD(body[5], DMA_DATA6);
    uint32_t size = AMD_GET(body[5], DMA_DATA6, BYTE_COUNT);
    enum amd_dma_select from = AMD_GET(body[0], DMA_DATA1, SRC_SEL), to = AMD_GET(body[0], DMA_DATA1, DST_SEL);
    if (!size)
        return;
    if (to == AMD_DMA_NOWHERE) {
        sim_amd_load(&queue->port, sim_amd_address(body + 1), size, SIM_AMD_UNCHECKED);
        return;
    }
    if (to != AMD_DMA_L2 || (from != AMD_DMA_L2 && from != AMD_DMA_DATA))
        sim_fail("a copy that bypasses the L2 cache is not modelled");
    sim_count(&copied, size);
    if (from == AMD_DMA_L2) {
        const void *source = sim_amd_load(&queue->port, sim_amd_address(body + 1), size, SIM_AMD_L2);
        memmove(sim_amd_store_coherent(&queue->port, sim_amd_address(body + 3), size), source, size);
        return;
    }
    uint32_t *filled =
        sim_amd_store_coherent(&queue->port, aligned(sim_amd_address(body + 3), DWORD), aligned(size, DWORD));
    for (uint32_t i = 0; i < size / DWORD; i++)
        filled[i] = body[1];
}

/* Each render backend has a pair of counters, and marks a written one with its top bit. The first counts for all. */
static void write_sample_counts(struct sim_amd_queue *queue, uint64_t address)
{
    for (unsigned i = 0; i < SIM_AMD_RENDER_BACKENDS; i++) {
        uint64_t value = BIT64(63) | (i ? 0 : queue->samples_passed);
        write_dwords(queue, aligned(address, sizeof value) + i * 2 * sizeof value, &value, 2);
    }
}

static void write_counters(struct sim_amd_queue *queue, uint32_t word, uint64_t address)
{
    const enum amd_event event = AMD_GET(word, EVENT, TYPE);
    const enum amd_event_index index = AMD_GET(word, EVENT, INDEX);
    const unsigned stream = event == AMD_EVENT_SAMPLE_STREAMOUTSTATS ? 0 : event;
    address = aligned(address, sizeof(uint64_t));
    if (event == AMD_EVENT_ZPASS_DONE) {
        write_sample_counts(queue, address);
    } else if (event == AMD_EVENT_SAMPLE_PIPELINESTAT && index == AMD_EVENT_INDEX_STATISTICS) {
        write_dwords(queue, address, (const void *)queue->statistics, sizeof queue->statistics / DWORD);
    } else if (event && stream < AMD_STREAMS && index == AMD_EVENT_INDEX_STREAMOUT) {
        for (unsigned i = 0; i < AMD_STREAM_STATISTICS; i++)
            write_dwords(queue, address + i * sizeof(uint64_t),
                         &(uint64_t){queue->stream_statistics[stream][i] | BIT64(63)}, 2);
    } else {
        sim_fail("event %u with index %u and an address is not modelled", event, index);
    }
}

static void write_event(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    SIM_CHECK_WORD(body[0], EVENT);
    enum amd_event event = AMD_GET(body[0], EVENT, TYPE);
    if (count == 3) {
        write_counters(queue, body[0], sim_amd_address(body + 1));
        return;
    }
    if (count != 1)
        sim_fail("event %u with %u dwords is not modelled", event, count);
    switch (event) {
    case AMD_EVENT_CS_PARTIAL_FLUSH:
    case AMD_EVENT_VS_PARTIAL_FLUSH:
    case AMD_EVENT_PS_PARTIAL_FLUSH:
        if (AMD_GET(body[0], EVENT, INDEX) != AMD_EVENT_INDEX_PARTIAL_FLUSH)
            sim_fail("a partial flush has the wrong event index");
        sim_amd_drain(&queue->coherence, BIT(event == AMD_EVENT_CS_PARTIAL_FLUSH ? SIM_AMD_COMPUTE : SIM_AMD_GRAPHICS));
        break;
    case AMD_EVENT_PIPELINESTAT_START:
    case AMD_EVENT_PIPELINESTAT_STOP: queue->counts_statistics = event == AMD_EVENT_PIPELINESTAT_START; break;
    case AMD_EVENT_VGT_FLUSH: queue->ngg_is_unflushed = false; break;
    case AMD_EVENT_SO_VGTSTREAMOUT_FLUSH:
        queue->streamout_is_unflushed = false;
        sim_amd_write_register(queue, AMD_REG_CP_STRMOUT_CNTL, AMD_SET(CP_STRMOUT_CNTL, OFFSET_UPDATE_DONE, 1));
        break;
    case AMD_EVENT_BREAK_BATCH:
    case AMD_EVENT_FLUSH_DFSM:
    case AMD_EVENT_SQ_NON_EVENT:
    case AMD_EVENT_FLUSH_AND_INV_DB_META:
    case AMD_EVENT_FLUSH_AND_INV_CB_META: break;
    default: sim_fail("event %u is not modelled", event);
    }
}

static unsigned writers_drained_by(enum amd_event event)
{
    switch (event) {
    case AMD_EVENT_CACHE_FLUSH_AND_INV_TS: return ALL_WRITERS;
    case AMD_EVENT_FLUSH_AND_INV_CB_DATA_TS: return SHADER_WRITERS | BIT(SIM_AMD_COLOR);
    case AMD_EVENT_FLUSH_AND_INV_DB_DATA_TS: return SHADER_WRITERS | BIT(SIM_AMD_DEPTH);
    case AMD_EVENT_BOTTOM_OF_PIPE_TS: return SHADER_WRITERS;
    case AMD_EVENT_CS_DONE: return BIT(SIM_AMD_COMPUTE);
    case AMD_EVENT_PS_DONE: return BIT(SIM_AMD_GRAPHICS);
    default: sim_fail("event %u cannot be released", event);
    }
}

static void merge_coherence(struct sim_amd_coherence *into, const struct sim_amd_coherence *from)
{
    for (unsigned reader = 0; reader < SIM_AMD_READERS; reader++)
        for (unsigned writer = 0; writer < SIM_AMD_WRITERS; writer++)
            into->visible[reader][writer] = MAX(into->visible[reader][writer], from->visible[reader][writer]);
}

/* The command processor does not wait for the event, so its flushes count only after a WAIT_REG_MEM. */
static void release_memory(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[0], RELEASE_MEM1);
    SIM_CHECK_WORD(body[1], RELEASE_MEM2);
    enum amd_event event = AMD_GET(body[0], RELEASE_MEM1, TYPE);
    bool ends_shader = event == AMD_EVENT_CS_DONE || event == AMD_EVENT_PS_DONE;
    if (AMD_GET(body[0], RELEASE_MEM1, INDEX) !=
        (ends_shader ? AMD_EVENT_INDEX_END_OF_SHADER : AMD_EVENT_INDEX_END_OF_PIPE))
        sim_fail("event %u has the wrong index", event);
    merge_coherence(&queue->released, &queue->coherence);
    queue->released.work = queue->coherence.work;
    sim_amd_drain(&queue->released, writers_drained_by(event));
    if (AMD_GET(body[0], RELEASE_MEM1, GLV_INV) && AMD_GET(body[0], RELEASE_MEM1, GL1_INV))
        sim_amd_invalidate(&queue->released, SIM_AMD_VECTOR_CACHE);

    enum amd_release_data data = AMD_GET(body[1], RELEASE_MEM2, DATA_SEL);
    uint64_t value = data == AMD_RELEASE_TIMESTAMP ? sim_amd_timestamp() : sim_amd_address(body + 4);
    uint32_t dwords = data == AMD_RELEASE_32 ? 1 : 2;
    if (data > AMD_RELEASE_TIMESTAMP)
        sim_fail("data source %u is not modelled", data);
    if (data != AMD_RELEASE_NOTHING)
        write_dwords(queue, aligned(sim_amd_address(body + 2), dwords * DWORD), &value, dwords);
}

static void acquire_memory(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    const uint32_t control = body[6];
    SIM_CHECK_WORD(control, GCR_CNTL);
    if (body[0] || body[1] != UINT32_MAX || body[3] || body[4])
        sim_fail("only an acquire of all memory, by GCR_CNTL, is modelled");
    if (AMD_GET(control, GCR_CNTL, GL1_INV) && AMD_GET(control, GCR_CNTL, GLV_INV))
        sim_amd_invalidate(&queue->coherence, SIM_AMD_VECTOR_CACHE);
    if (AMD_GET(control, GCR_CNTL, GL1_INV) && AMD_GET(control, GCR_CNTL, GLK_INV))
        sim_amd_invalidate(&queue->coherence, SIM_AMD_SCALAR_CACHE);
    for (unsigned i = 0; AMD_GET(control, GCR_CNTL, GLI_INV) && i < SIM_MAX_WORKERS; i++)
        sim_amd_forget_code(queue->workers[i]);
}

struct comparison {
    enum amd_wait_function function;
    const _Atomic uint32_t *value;
    uint32_t reference, mask;
};

static bool passes(const void *data)
{
    const struct comparison *comparison = data;
    const uint32_t value = *comparison->value & comparison->mask, reference = comparison->reference;
    switch (comparison->function) {
    case AMD_WAIT_ALWAYS: return true;
    case AMD_WAIT_LESS: return value < reference;
    case AMD_WAIT_LESS_EQUAL: return value <= reference;
    case AMD_WAIT_EQUAL: return value == reference;
    case AMD_WAIT_NOT_EQUAL: return value != reference;
    case AMD_WAIT_GREATER_EQUAL: return value >= reference;
    case AMD_WAIT_GREATER: return value > reference;
    default: sim_fail("unknown comparison");
    }
}

static void wait_for_memory(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[0], WAIT_REG_MEM);
    if (!AMD_GET(body[0], WAIT_REG_MEM, MEM_SPACE)) {
        const _Atomic uint32_t value = sim_amd_read_register(queue, body[1]);
        if (!passes(&(struct comparison){AMD_GET(body[0], WAIT_REG_MEM, FUNCTION), &value, body[3], body[4]}))
            sim_fail("hang: nothing will change the register's value of 0x%x", value);
        return;
    }
    const _Atomic uint32_t *value =
        sim_amd_load(&queue->port, aligned(sim_amd_address(body + 1), DWORD), DWORD, SIM_AMD_UNCHECKED);
    const struct comparison comparison = {AMD_GET(body[0], WAIT_REG_MEM, FUNCTION), value, body[3], body[4]};
    if (!passes(&comparison) && !sim_amd_wait_until(queue, passes, &comparison))
        sim_fail("hang: the value is still 0x%x, to be compared with 0x%x", *value & body[4], body[3]);
    merge_coherence(&queue->coherence, &queue->released);
}

static void update_streamout(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[0], STRMOUT_UPDATE);
    const enum amd_offset_source source = AMD_GET(body[0], STRMOUT_UPDATE, OFFSET_SOURCE);
    uint32_t *offset = &queue->streamout_offsets[AMD_GET(body[0], STRMOUT_UPDATE, BUFFER)];
    if (queue->streamout_is_unflushed)
        sim_fail("missing flush: earlier draws may still move the offset, without SO_VGTSTREAMOUT_FLUSH");
    if (!AMD_GET(body[0], STRMOUT_UPDATE, IN_BYTES))
        sim_fail("only offsets in bytes are modelled");
    if (AMD_GET(body[0], STRMOUT_UPDATE, STORE_FILLED_SIZE))
        write_dwords(queue, sim_amd_address(body + 1), &(uint32_t){*offset * DWORD}, 1);
    if (source == AMD_OFFSET_FROM_MEMORY)
        *offset = *read_dwords(queue, sim_amd_address(body + 3), 1) / DWORD;
    else if (source == AMD_OFFSET_FROM_PACKET && !body[3])
        *offset = 0;
    else if (source != AMD_OFFSET_KEPT)
        sim_fail("this source of the offset is not modelled");
}

static void set_base(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    if (body[0] != AMD_BASE_INDIRECT_ARGUMENTS)
        sim_fail("base %u is not modelled", body[0]);
    queue->indirect_base = sim_amd_address(body + 1);
}

static void dispatch_direct(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    sim_amd_dispatch(queue, body, body[3]);
}

/* The graphics ring takes an offset from SET_BASE, a compute ring an address. */
static void dispatch_indirect(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    if (count != (queue->graphics_ring ? 2 : 3))
        sim_fail("the packet has the other ring's form");
    uint64_t address = queue->graphics_ring ? queue->indirect_base + body[0] : sim_amd_address(body);
    uint32_t size[3];
    memcpy(size, read_dwords(queue, address, 3), sizeof size);
    sim_amd_dispatch(queue, size, body[count - 1]);
}

static void set_instances(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    queue->instance_count = MAX(body[0], 1);
}

static void set_index_base(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    queue->index_base = sim_amd_address(body);
}

static void set_index_count(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    queue->index_count = body[0];
}

static void draw(struct sim_amd_queue *queue, struct sim_amd_draw parameters, uint32_t initiator)
{
    SIM_CHECK_WORD(initiator, VGT_DRAW_INITIATOR);
    if (AMD_GET(initiator, VGT_DRAW_INITIATOR, SOURCE_SELECT) !=
        (parameters.indexed ? AMD_DRAW_FROM_INDICES : AMD_DRAW_AUTO_INDEX))
        sim_fail("the draw's source of indices does not suit the packet");
    sim_amd_draw(queue, &parameters);
}

static uint32_t instances_of(const struct sim_amd_queue *queue)
{
    if (!queue->instance_count)
        sim_fail("no NUM_INSTANCES came before the draw");
    return queue->instance_count;
}

static uint32_t count_captured_vertices(const struct sim_amd_queue *queue)
{
    const uint32_t size = SIM_REG(queue, VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE);
    const uint32_t stride = SIM_REG(queue, VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE);
    if (!stride || stride > AMD_MAX_OPAQUE_STRIDE)
        sim_fail("hang: the captured vertices have a stride of %u", stride);
    return (size - MIN(size, SIM_REG(queue, VGT_STRMOUT_DRAW_OPAQUE_OFFSET))) / stride;
}

static void draw_auto(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    const uint32_t vertices =
        AMD_GET(body[1], VGT_DRAW_INITIATOR, USE_OPAQUE) ? count_captured_vertices(queue) : body[0];
    draw(queue, (struct sim_amd_draw){vertices, instances_of(queue)}, body[1]);
}

static void draw_indexed(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    draw(queue, (struct sim_amd_draw){body[3], instances_of(queue), true, sim_amd_address(body + 1), body[0]}, body[4]);
}

/* The arguments are Vulkan's. The first vertex and instance go to the user SGPRs that the packet names. */
static void draw_from_memory(struct sim_amd_queue *queue, const uint32_t *body, uint64_t offset, bool indexed,
                             uint32_t initiator)
{
    const uint32_t *arguments = read_dwords(queue, queue->indirect_base + offset, indexed ? 5 : 4);
    struct sim_amd_draw parameters = {arguments[0], arguments[1], indexed};
    if (indexed) {
        parameters.index_address = queue->index_base + (uint64_t)arguments[2] * sim_amd_index_size(queue);
        parameters.index_limit = queue->index_count - MIN(arguments[2], queue->index_count);
    }
    for (unsigned i = 0; i < 2; i++)
        if (body[1 + i])
            set_registers(queue, AMD_SH_REGISTERS, body[1 + i], &arguments[2 + indexed + i], 1);
    queue->instance_count = 0;
    draw(queue, parameters, initiator);
}

static void draw_many(struct sim_amd_queue *queue, const uint32_t *body, bool indexed)
{
    SIM_CHECK_WORD(body[3], DRAW_MULTI);
    uint32_t draws = body[4];
    if (AMD_GET(body[3], DRAW_MULTI, COUNT_INDIRECT_ENABLE))
        draws = MIN(draws, *read_dwords(queue, sim_amd_address(body + 5), 1));
    for (uint32_t i = 0; i < draws; i++) {
        if (AMD_GET(body[3], DRAW_MULTI, DRAW_INDEX_ENABLE))
            set_registers(queue, AMD_SH_REGISTERS, AMD_GET(body[3], DRAW_MULTI, DRAW_INDEX_REG), &i, 1);
        draw_from_memory(queue, body, body[0] + (uint64_t)i * body[7], indexed, body[8]);
    }
}

static void draw_indirect(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    if (count == 4)
        draw_from_memory(queue, body, body[0], false, body[3]);
    else
        draw_many(queue, body, false);
}

static void draw_indexed_indirect(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count)
{
    if (count == 4)
        draw_from_memory(queue, body, body[0], true, body[3]);
    else
        draw_many(queue, body, true);
}

#define ANY_RING(name, min_body, max_body, run)               \
    {                                                         \
        AMD_PM4_##name, #name, min_body, max_body, false, run \
    }
#define GRAPHICS(name, min_body, max_body, run)              \
    {                                                        \
        AMD_PM4_##name, #name, min_body, max_body, true, run \
    }

const struct sim_amd_packet sim_amd_packets[] = {
    ANY_RING(SET_SH_REG, 2, 0, set_sh),
    GRAPHICS(SET_CONTEXT_REG, 2, 0, set_context),
    ANY_RING(SET_UCONFIG_REG, 2, 0, set_uconfig),
    ANY_RING(SET_SH_REG_INDEX, 2, 0, set_sh),
    GRAPHICS(SET_UCONFIG_REG_INDEX, 2, 0, set_uconfig),
    ANY_RING(LOAD_SH_REG_INDEX, 4, 4, load_sh),
    GRAPHICS(LOAD_CONTEXT_REG_INDEX, 4, 4, load_context),
    GRAPHICS(CONTEXT_REG_RMW, 3, 3, modify_context),
    GRAPHICS(CLEAR_STATE, 1, 1, clear_state),
    GRAPHICS(CONTEXT_CONTROL, 2, 2, control_context),
    ANY_RING(NOP, 0, 0, NULL),
    ANY_RING(INDIRECT_BUFFER, 3, 3, NULL),
    ANY_RING(COND_EXEC, 4, 4, NULL),
    GRAPHICS(PFP_SYNC_ME, 1, 1, NULL),
    ANY_RING(WRITE_DATA, 4, 0, write_data),
    ANY_RING(COPY_DATA, 5, 5, copy_data),
    ANY_RING(DMA_DATA, 6, 6, dma_data),
    ANY_RING(EVENT_WRITE, 1, 3, write_event),
    ANY_RING(RELEASE_MEM, 7, 7, release_memory),
    ANY_RING(ACQUIRE_MEM, 7, 7, acquire_memory),
    ANY_RING(WAIT_REG_MEM, 6, 6, wait_for_memory),
    GRAPHICS(STRMOUT_BUFFER_UPDATE, 5, 5, update_streamout),
    GRAPHICS(SET_BASE, 3, 3, set_base),
    ANY_RING(DISPATCH_DIRECT, 4, 4, dispatch_direct),
    ANY_RING(DISPATCH_INDIRECT, 2, 3, dispatch_indirect),
    GRAPHICS(NUM_INSTANCES, 1, 1, set_instances),
    GRAPHICS(INDEX_BASE, 2, 2, set_index_base),
    GRAPHICS(INDEX_BUFFER_SIZE, 1, 1, set_index_count),
    GRAPHICS(DRAW_INDEX_AUTO, 2, 2, draw_auto),
    GRAPHICS(DRAW_INDEX_2, 5, 5, draw_indexed),
    GRAPHICS(DRAW_INDIRECT, 4, 4, draw_indirect),
    GRAPHICS(DRAW_INDEX_INDIRECT, 4, 4, draw_indexed_indirect),
    GRAPHICS(DRAW_INDIRECT_MULTI, 9, 9, draw_indirect),
    GRAPHICS(DRAW_INDEX_INDIRECT_MULTI, 9, 9, draw_indexed_indirect),
    ANY_RING(DISPATCH_TASK_STATE_INIT, 2, 2, sim_amd_init_task_state),
    ANY_RING(DISPATCH_TASKMESH_DIRECT_ACE, 5, 5, sim_amd_dispatch_tasks),
    ANY_RING(DISPATCH_TASKMESH_INDIRECT_MULTI_ACE, 10, 10, sim_amd_dispatch_tasks_indirect),
    GRAPHICS(DISPATCH_TASKMESH_GFX, 3, 3, sim_amd_draw_task_output),
    GRAPHICS(DISPATCH_MESH_INDIRECT_MULTI, 8, 8, sim_amd_draw_meshes_indirect),
    {0},
};
