/* The command processor's front: it follows command buffers and hands each packet to its handler. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "sim/amd/wave.h"

/* The kernel resets the GPU when a job has taken this long. */
#define HANG_TIMEOUT INT64_C(10000000000)

/* A packet's COUNT with all bits set means a NOP of just the header. */
enum { NO_BODY = AMD_FIELD_MAX(PACKET, COUNT) };

struct cursor {
    struct sim_amd_ib ib;
    const uint32_t *words;
    uint32_t at;
};

struct submission {
    struct sim_amd_queue *queue;
    const struct sim_amd_ib *ibs;
    uint32_t count;
};

static atomic_uint working_rings, resets;

uint64_t sim_amd_timestamp(void)
{
    return sim_now() / (1000000 / SIM_AMD_COUNTER_KHZ);
}

void *sim_amd_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        sim_fail("the simulator is out of memory");
    return memory;
}

/* The model is far slower than the hardware, so the time that another ring spends on work does not count.
 * A fault on another ring resets the GPU, which ends the wait and this job with it. */
bool sim_amd_wait_until(const struct sim_amd_queue *queue, bool (*holds)(const void *data), const void *data)
{
    working_rings--;
    int64_t deadline = sim_now() + HANG_TIMEOUT;
    while (!holds(data) && resets == queue->resets_at_start && sim_now() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        if (working_rings)
            deadline = sim_now() + HANG_TIMEOUT;
    }
    working_rings++;
    if (!holds(data) && resets != queue->resets_at_start)
        sim_abandon();
    return holds(data);
}

static const struct sim_amd_packet *find_packet(uint32_t header)
{
    for (const struct sim_amd_packet *packet = sim_amd_packets; packet->name; packet++)
        if (packet->opcode == AMD_GET(header, PACKET, OPCODE))
            return packet;
    return NULL;
}

static void describe_packet(FILE *out, const void *data)
{
    const struct cursor *cursor = data;
    if (cursor->words && cursor->at < cursor->ib.dwords) {
        const struct sim_amd_packet *packet = find_packet(cursor->words[cursor->at]);
        fprintf(out, "packet %s (0x%08x) at dword %u of ", packet ? packet->name : "?", cursor->words[cursor->at],
                cursor->at);
    }
    fprintf(out, "the command buffer at 0x%" PRIx64, cursor->ib.address & SIM_ADDRESS_MASK);
}

static void open_ib(struct sim_amd_queue *queue, struct cursor *cursor, struct sim_amd_ib ib)
{
    *cursor = (struct cursor){.ib = ib};
    if (ib.address % (AMD_IB_ALIGNMENT * sizeof(uint32_t)) || ib.dwords % AMD_IB_ALIGNMENT || !ib.dwords)
        sim_fail("a command buffer of %u dwords is empty, or not aligned to %d dwords", ib.dwords, AMD_IB_ALIGNMENT);
    cursor->words = sim_amd_load(&queue->port, ib.address, ib.dwords * sizeof(uint32_t), SIM_AMD_L2);
}

static const struct sim_amd_packet *check_packet(const struct sim_amd_queue *queue, uint32_t header, uint32_t count)
{
    const struct sim_amd_packet *packet = find_packet(header);
    if (AMD_GET(header, PACKET, TYPE) != AMD_PACKET_TYPE || !packet)
        sim_fail("unknown packet");
    SIM_CHECK_WORD(header, PACKET);
    if (count < packet->min_body || (packet->max_body && count > packet->max_body))
        sim_fail("the packet cannot have %u dwords after its header", count);
    if (packet->graphics_only && !queue->graphics_ring)
        sim_fail("a compute ring does not have this packet");
    if (amd_is_dispatch(packet->opcode) && !AMD_GET(header, PACKET, COMPUTE))
        sim_fail("a dispatch's header must have the compute shader type");
    return packet;
}

static void run_ib(struct sim_amd_queue *queue, struct sim_amd_ib ib, bool nested)
{
    static struct sim_counter packets = {.name = "packets"};
    struct cursor cursor = {0};
    struct sim_place place = {describe_packet, &cursor};
    sim_enter(&place);
    open_ib(queue, &cursor, ib);
    while (cursor.at < cursor.ib.dwords) {
        const uint32_t header = cursor.words[cursor.at], *body = &cursor.words[cursor.at + 1];
        uint32_t count = AMD_GET(header, PACKET, COUNT) == NO_BODY ? 0 : AMD_GET(header, PACKET, COUNT) + 1;
        const struct sim_amd_packet *packet = check_packet(queue, header, count);
        if (count >= cursor.ib.dwords - cursor.at)
            sim_fail("the packet runs past the end of its command buffer");
        sim_count(&packets, 1);
        if (sim_record_is_new(packet, 0))
            sim_record_use("%s", packet->name);

        if (packet->opcode == AMD_PM4_INDIRECT_BUFFER) {
            SIM_CHECK_WORD(body[2], IB_CONTROL);
            struct sim_amd_ib next = {sim_amd_address(body), AMD_GET(body[2], IB_CONTROL, SIZE)};
            if (AMD_GET(body[2], IB_CONTROL, CHAIN)) {
                open_ib(queue, &cursor, next);
                continue;
            }
            if (nested || !queue->graphics_ring)
                sim_fail("only a first-level command buffer of the graphics ring can call another");
            run_ib(queue, next, true);
        } else if (packet->opcode == AMD_PM4_COND_EXEC) {
            if (!*(const uint32_t *)sim_amd_load(&queue->port, sim_amd_address(body), sizeof(uint32_t), SIM_AMD_L2))
                cursor.at += body[3];
        } else if (packet->run) {
            packet->run(queue, body, count);
        }
        cursor.at += 1 + count;
    }
    sim_leave(&place);
}

static void run_submission(void *data)
{
    const struct submission *submission = data;
    struct sim_amd_queue *queue = submission->queue;
    queue->stamps = sim_amd_allocate((queue->vm->count + 1) * sizeof *queue->stamps);
    for (uint32_t i = 0; i < submission->count; i++)
        run_ib(queue, submission->ibs[i], false);
}

void sim_amd_run(const struct sim_vm *vm, bool graphics_ring, const struct sim_amd_ib *ibs, uint32_t count)
{
    struct sim_amd_queue *queue = sim_amd_allocate(sizeof *queue);
    queue->vm = vm;
    queue->graphics_ring = graphics_ring;
    queue->port.queue = queue;
    queue->resets_at_start = resets;

    working_rings++;
    bool finished = sim_guard(run_submission, &(struct submission){queue, ibs, count});
    working_rings--;
    resets += !finished;
    for (unsigned i = 0; i < SIM_MAX_WORKERS; i++)
        sim_amd_destroy_worker(queue->workers[i]);
    sim_amd_free_stamps(queue);
    free(queue->graphics);
    free(queue->stamps);
    free(queue);
    if (!finished)
        sim_abandon();
}
