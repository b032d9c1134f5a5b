/* The unified return buffer, through which the stages before the rasteriser hand on their results. */
#include "sim/intel/draw.h"

enum { CHANNELS = SIM_INTEL_VERTEX_CHANNELS, MASK_SHIFT = 16, MAX_DATA = 8, OFFSET_LIMIT = 2048, GARBAGE = 0xcd };
enum {
    LINE_SLOTS = 4,
    LINE_BYTES = 64,
    BLOCK_BYTES = 8192,
    URB_BYTES = SIM_INTEL_URB_KILOBYTES << 10,
    ANY_COUNT_LINES = 9
};

struct section {
    uint32_t start, lines, entries; /* `start` is in bytes, and `lines` is the size of an entry */
};

static struct section find_section(const struct sim_intel_gpu *gpu, enum sim_intel_stage stage)
{
    if (stage >= SIM_INTEL_MESH) {
        struct intel_urb_mesh urb =
            intel_unpack_urb_mesh(sim_intel_command(gpu, INTEL_LAYOUT_urb_mesh + stage - SIM_INTEL_MESH));
        return (struct section){urb.start * BLOCK_BYTES, urb.last_entry_line + 1, urb.entries};
    }
    struct intel_urb_vertex urb = intel_unpack_urb_vertex(sim_intel_command(gpu, INTEL_LAYOUT_urb_vertex + stage));
    return (struct section){urb.start * BLOCK_BYTES, urb.last_entry_line + 1, urb.entries};
}

static uint64_t section_end(struct section section)
{
    return section.start + (uint64_t)section.lines * section.entries * LINE_BYTES;
}

void sim_intel_begin_urb(struct sim_intel_draw *draw, uint32_t stages)
{
    static const uint8_t fewest_entries[SIM_INTEL_ALL_STAGES] = {64, 1, 34, 2, 0, 1, 1};
    for_each_bit (stage, stages) {
        struct section own = find_section(draw->gpu, stage);
        if (own.entries < fewest_entries[stage] || (own.lines < ANY_COUNT_LINES && own.entries % CHANNELS) ||
            section_end(own) > URB_BYTES)
            sim_fail("a stage cannot have %u URB entries of %u lines from byte %u", own.entries, own.lines, own.start);
        for_each_bit (earlier, stages & bit_mask(stage)) {
            struct section other = find_section(draw->gpu, earlier);
            if (own.start < section_end(other) && other.start < section_end(own))
                sim_fail("the URB entries of two stages overlap");
        }
        draw->urb.entry_sizes[stage] = own.lines * LINE_SLOTS;
    }
    draw->urb.count = 0;
}

uint32_t sim_intel_new_entry(struct sim_intel_draw *draw, enum sim_intel_stage stage,
                             const struct sim_intel_program *writer)
{
    struct sim_intel_urb *urb = &draw->urb;
    uint32_t start = urb->starts[urb->count], size = urb->entry_sizes[stage];
    if (urb->count == SIM_INTEL_URB_HANDLES || start + size > SIM_INTEL_URB_SLOTS)
        sim_fail("URB entries of %u slots are too large for the simulator", size);
    memset(urb->slots[start], GARBAGE, size * sizeof urb->slots[0]);
    urb->writers[urb->count] = writer;
    urb->starts[urb->count + 1] = start + size;
    return urb->count++;
}

struct sim_intel_entry sim_intel_entry(struct sim_intel_draw *draw, uint32_t handle)
{
    struct sim_intel_urb *urb = &draw->urb;
    if (handle >= urb->count)
        sim_fail("0x%x is not the handle of a URB entry", handle);
    return (struct sim_intel_entry){&urb->slots[urb->starts[handle]], urb->starts[handle + 1] - urb->starts[handle]};
}

struct sim_intel_entry sim_intel_part(struct sim_intel_entry entry, uint64_t first, uint32_t count)
{
    if (first + count > entry.size)
        sim_fail("slot %llu is outside a URB entry or vertex of %u slots", (unsigned long long)first + count - 1,
                 entry.size);
    return (struct sim_intel_entry){entry.slots + first, count};
}

/* Each register of data holds one component for all eight channels. A read outside the entry gives garbage, since
 * channels that do not need a value may well ask for one. */
void sim_intel_access_urb(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct sim_intel_draw *draw = thread->program->data;
    struct intel_urb_message desc = SIM_INTEL_UNPACK(urb_message, &message->desc);
    if (desc.operation == INTEL_URB_FENCE) {
        sim_intel_expect_lengths(message, 1, 1);
        thread->urb_needs_fence = false;
        return;
    }
    bool writes = desc.operation == INTEL_URB_WRITE;
    const uint32_t(*registers)[CHANNELS] = (const void *)message->payload;
    unsigned header = 1 + desc.has_offsets + desc.has_masks;
    unsigned count = writes ? message->length + message->data_length - header : message->response_length;
    if ((!writes && (desc.operation != INTEL_URB_READ || desc.has_masks)) || message->inst->size != CHANNELS ||
        !desc.has_header || count > MAX_DATA)
        sim_fail("a thread can only read or write up to eight components of eight URB entries");
    sim_intel_expect_lengths(message, header + (writes ? count : 0), writes ? 0 : count);
    thread->urb_needs_fence |= writes && message->mask;
    for_each_bit (channel, message->mask) {
        uint32_t handle = intel_unpack_geometry_handle(&registers[0][channel]).handle;
        /* On the hardware a handle counts slots, so a thread may add what does not fit the message's offset. */
        uint64_t first =
            (handle & ~(OFFSET_LIMIT - 1u)) + (uint64_t)desc.offset + (desc.has_offsets ? registers[1][channel] : 0);
        handle %= OFFSET_LIMIT;
        struct sim_intel_entry entry = sim_intel_entry(draw, handle);
        if (writes && draw->urb.writers[handle] != thread->program)
            sim_fail("the thread writes another stage's URB entry");
        uint32_t wanted = desc.has_masks ? registers[header - 1][channel] >> MASK_SHIFT : UINT32_MAX;
        for_each_bit (i, wanted & bit_mask(count)) {
            if (writes)
                sim_intel_part(entry, first + i / 4, 1).slots[0][i % 4] = registers[header + i][channel];
            else
                message->response[i * CHANNELS + channel] =
                    first + i / 4 < entry.size ? entry.slots[first + i / 4][i % 4] : GARBAGE * 0x01010101u;
        }
    }
}

uint32_t sim_intel_push_rows(struct sim_intel_thread *thread, uint32_t first_register, unsigned channel,
                             struct sim_intel_entry entry, uint32_t first_row, uint32_t rows)
{
    entry = sim_intel_part(entry, (uint64_t)first_row * SIM_INTEL_ROW_SLOTS, rows * SIM_INTEL_ROW_SLOTS);
    if (first_register + 4 * entry.size > INTEL_GRF_COUNT)
        sim_fail("the inputs of a %s thread do not fit its registers", thread->program->stage);
    for (uint32_t i = 0; i < 4 * entry.size; i++)
        sim_intel_grf(thread, first_register + i)[channel] = entry.slots[i / 4][i % 4];
    return first_register + 4 * entry.size;
}

bool sim_intel_gather(struct sim_intel_draw *draw, struct sim_intel_batch *batch, enum sim_intel_stage stage,
                      struct sim_intel_assembled primitive, const uint32_t *ids)
{
    if (!batch->count)
        batch->first_handle = draw->urb.count;
    for (unsigned corner = 0; corner < primitive.count; corner++) {
        uint32_t vertex = 0;
        while (vertex < batch->vertex_count && batch->ids[vertex] != ids[corner])
            vertex++;
        if (vertex == batch->vertex_count) {
            batch->ids[batch->vertex_count++] = ids[corner];
            sim_intel_new_entry(draw, stage, stage == SIM_INTEL_VERTEX ? &draw->vertex.program : &draw->domain.program);
        }
        primitive.handles[corner] = batch->first_handle + vertex;
    }
    batch->primitives[batch->count++] = primitive;
    return batch->count == ARRAY_SIZE(batch->primitives);
}

void sim_intel_empty_batch(struct sim_intel_draw *draw, struct sim_intel_batch *batch)
{
    draw->urb.count -= batch->vertex_count;
    batch->count = batch->vertex_count = 0;
}
