/* The load-store cache: loads, stores and atomics on shared memory, buffer surfaces, scratch and flat addresses.
 * Outside a surface or the group's shared memory, a load gives zero and a store does nothing. */
#include <inttypes.h>
#include <math.h>

#include "sim/intel/thread.h"

enum { MAX_CHANNELS = 16 };

struct access {
    const struct sim_intel_message *message;
    struct intel_lsc_message desc;
    struct sim_intel_port *port; /* NULL for shared memory */
    uint8_t *shared_memory;
    uint64_t base, size;
    unsigned bytes;      /* of an element in memory */
    unsigned slot;       /* dwords of an element in a register */
    unsigned row;        /* dwords from one component to the next */
    uint64_t components; /* a mask of the elements, counted from the address */
};

static void find_surface(struct sim_intel_thread *thread, struct access *access)
{
    const struct intel_base_addresses *bases = &thread->program->gpu->state->bases;
    uint32_t ex_desc = access->message->ex_desc;
    struct sim_intel_surface *surface;
    if (access->desc.space == INTEL_LSC_SPACE_SURFACE) {
        uint64_t number = intel_unpack_extended_message(&ex_desc).bindless_surface;
        surface =
            sim_intel_surface_at(thread, bases->surface + number * INTEL_SURFACE_STATE_BYTES, SIM_INTEL_DATA_CACHE);
    } else {
        bool bindless = access->desc.space == INTEL_LSC_SPACE_BINDLESS;
        uint32_t index = bindless ? INTEL_BINDING_BINDLESS : intel_unpack_lsc_table_entry(&ex_desc).index;
        surface = sim_intel_bound_surface(thread, index, ex_desc, SIM_INTEL_DATA_CACHE);
    }
    access->port = &surface->port;
    access->base = surface->address;
    access->size = surface->size;
    if (surface->type == INTEL_SURFACE_SCRATCH) {
        if ((thread->slot + UINT64_C(1)) * surface->layout.pitch > surface->size)
            sim_fail("the scratch surface has no room for thread %u", thread->slot);
        access->base += (uint64_t)thread->slot * surface->layout.pitch;
        access->size = surface->layout.pitch;
    } else if (surface->type != INTEL_SURFACE_BUFFER && surface->type != INTEL_SURFACE_NULL) {
        sim_fail("an untyped message names an image");
    }
}

static void find_space(struct sim_intel_thread *thread, struct access *access)
{
    const struct intel_base_addresses *bases = &thread->program->gpu->state->bases;
    bool flat = access->desc.space == INTEL_LSC_SPACE_FLAT, wide = access->desc.address_size == INTEL_LSC_ADDRESS_64;
    bool shared = access->message->inst->function == INTEL_UNIT_SHARED;
    if ((!wide && access->desc.address_size != INTEL_LSC_ADDRESS_32) || (wide && (shared || !flat)) ||
        (shared && !flat))
        sim_fail("the address size and space do not go together");
    if (flat && intel_unpack_extended_message(&access->message->ex_desc).bindless_surface)
        sim_fail("DG2 has no offsets in the extended descriptor");
    if (shared) {
        access->shared_memory = thread->barrier ? thread->barrier->shared_memory : NULL;
        access->size = thread->barrier ? thread->barrier->shared_size : 0;
    } else if (flat) {
        access->port = &thread->memory;
        access->base = wide ? 0 : bases->general;
        access->size = wide ? UINT64_MAX : (uint64_t)bases->general_pages * SIM_PAGE_SIZE;
    } else {
        find_surface(thread, access);
    }
}

static void find_shape(struct access *access)
{
    static const uint8_t vector_lengths[] = {1, 2, 3, 4, 8, 16, 32, 64};
    static const uint8_t element_bytes[8] = {[INTEL_LSC_DATA_32] = 4, 8, 1, 2};
    struct intel_lsc_message *desc = &access->desc;
    unsigned channels = access->message->inst->size;
    access->bytes = element_bytes[desc->data_size];
    access->slot = DIV_ROUND_UP(access->bytes, 4);
    access->components = bit_mask(vector_lengths[desc->vector]);
    if (desc->operation == INTEL_LSC_LOAD_QUAD || desc->operation == INTEL_LSC_STORE_QUAD) {
        access->components = desc->vector | desc->transposed << 3;
        desc->transposed = false;
    }
    access->row = desc->transposed ? access->slot : align_up(channels * access->slot, INTEL_GRF_DWORDS);
    if (!access->bytes || (access->bytes < 4 && (access->components != 1 || desc->transposed)))
        sim_fail("the data size is not modelled, or does not allow vectors");
    if (channels > (desc->transposed ? 1 : MAX_CHANNELS) || (!desc->transposed && access->components > bit_mask(8)))
        sim_fail("the message has too many channels or components");
}

static uint64_t channel_address(const struct access *access, unsigned channel, bool needs_alignment)
{
    const uint32_t *payload = access->message->payload;
    uint64_t address =
        access->desc.address_size == INTEL_LSC_ADDRESS_64 ? ((const uint64_t *)payload)[channel] : payload[channel];
    if (needs_alignment && address & (access->bytes - 1))
        sim_fail("the address 0x%" PRIx64 " of a vector or an atomic is misaligned", address);
    return address;
}

/* NULL outside the space. */
static inline void *locate(const struct access *access, uint64_t address, bool writes)
{
    if (access->size < access->bytes || address > access->size - access->bytes)
        return NULL;
    if (!access->port)
        return access->shared_memory + address;
    if (writes)
        return sim_intel_write(access->port, access->base + address, access->bytes);
    return (void *)sim_intel_read(access->port, access->base + address, access->bytes);
}

static unsigned address_registers(const struct access *access)
{
    unsigned dwords = access->desc.address_size == INTEL_LSC_ADDRESS_64 ? 2 : 1;
    return DIV_ROUND_UP(access->message->inst->size * dwords, INTEL_GRF_DWORDS);
}

static const uint32_t *message_data(const struct access *access, unsigned data_registers, unsigned response_registers)
{
    const struct sim_intel_message *message = access->message;
    if (message->length != address_registers(access))
        sim_fail("the message's first part does not hold exactly its addresses");
    sim_intel_expect_lengths(message, message->length + data_registers, response_registers);
    return message->payload + message->length * INTEL_GRF_DWORDS;
}

static void transfer(const struct access *access, bool stores)
{
    const struct sim_intel_message *message = access->message;
    unsigned registers = DIV_ROUND_UP(bit_count(access->components) * access->row, INTEL_GRF_DWORDS);
    const uint32_t *data = message_data(access, stores ? registers : 0, stores ? 0 : registers);
    for_each_bit (channel, message->mask) {
        uint64_t address = channel_address(access, channel, access->components != 1 || access->desc.transposed);
        unsigned at = channel * access->slot;
        for_each_bit (component, access->components) {
            void *memory = locate(access, address + component * access->bytes, stores);
            if (stores && memory) {
                memcpy(memory, &data[at], access->bytes);
            } else if (!stores && access->bytes == 4) {
                message->response[at] = memory ? *(const uint32_t *)memory : 0;
            } else if (!stores) {
                memset(&message->response[at], 0, access->slot * sizeof *data);
                if (memory)
                    memcpy(&message->response[at], memory, access->bytes);
            }
            at += access->row;
        }
    }
}

static uint64_t combine_floats(unsigned operation, float old, float value, uint64_t second)
{
    switch (operation) {
    case INTEL_LSC_FADD: return float_to_bits(old + value);
    case INTEL_LSC_FSUBTRACT: return float_to_bits(old - value);
    case INTEL_LSC_FMIN: return float_to_bits(fminf(old, value));
    case INTEL_LSC_FMAX: return float_to_bits(fmaxf(old, value));
    default: return old == value ? second : float_to_bits(old);
    }
}

static uint64_t combine(unsigned operation, unsigned bits, uint64_t old, uint64_t value, uint64_t second)
{
    switch (operation) {
    case INTEL_LSC_INCREMENT: return old + 1;
    case INTEL_LSC_DECREMENT: return old - 1;
    case INTEL_LSC_ATOMIC_LOAD: return old;
    case INTEL_LSC_EXCHANGE: return value;
    case INTEL_LSC_ADD: return old + value;
    case INTEL_LSC_SUBTRACT: return old - value;
    case INTEL_LSC_MIN: return sign_extend(old, bits) < sign_extend(value, bits) ? old : value;
    case INTEL_LSC_MAX: return sign_extend(old, bits) > sign_extend(value, bits) ? old : value;
    case INTEL_LSC_UMIN: return MIN(old, value);
    case INTEL_LSC_UMAX: return MAX(old, value);
    case INTEL_LSC_COMPARE_EXCHANGE: return old == value ? second : old;
    case INTEL_LSC_AND: return old & value;
    case INTEL_LSC_OR: return old | value;
    case INTEL_LSC_XOR: return old ^ value;
    default: return combine_floats(operation, bits_to_float(old), bits_to_float(value), second);
    }
}

uint64_t sim_intel_update(void *memory, unsigned bytes, unsigned operation, const uint64_t operands[2])
{
    if (bytes == 8) {
        uint64_t old = *(_Atomic uint64_t *)memory;
        while (!atomic_compare_exchange_weak((_Atomic uint64_t *)memory, &old,
                                             combine(operation, 64, old, operands[0], operands[1])))
            continue;
        return old;
    }
    uint32_t old = *(_Atomic uint32_t *)memory;
    while (!atomic_compare_exchange_weak((_Atomic uint32_t *)memory, &old,
                                         combine(operation, 32, old, operands[0], operands[1])))
        continue;
    return old;
}

static void run_atomic(const struct access *access)
{
    const struct sim_intel_message *message = access->message;
    unsigned operation = access->desc.operation, registers = access->row / INTEL_GRF_DWORDS;
    bool compares = operation == INTEL_LSC_COMPARE_EXCHANGE || operation == INTEL_LSC_FCOMPARE_EXCHANGE;
    bool is_float = operation >= INTEL_LSC_FADD && operation <= INTEL_LSC_FCOMPARE_EXCHANGE;
    unsigned count = operation <= INTEL_LSC_ATOMIC_LOAD ? 0 : compares ? 2 : 1;
    if (access->components != 1 || access->desc.transposed || access->bytes < 4 ||
        (access->bytes == 8 && (is_float || !access->port)))
        sim_fail("an atomic of this shape is not modelled");
    const uint32_t *data = message_data(access, count * registers, message->response_length ? registers : 0);
    for_each_bit (channel, message->mask) {
        uint64_t operands[2] = {0};
        for (unsigned i = 0; i < count; i++)
            memcpy(&operands[i], &data[i * access->row + channel * access->slot], access->bytes);
        void *memory = locate(access, channel_address(access, channel, true), true);
        uint64_t old = memory ? sim_intel_update(memory, access->bytes, operation, operands) : 0;
        if (message->response_length)
            memcpy(&message->response[channel * access->slot], &old, access->bytes);
    }
}

void sim_intel_run_lsc(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct access access = {.message = message, .desc = SIM_INTEL_UNPACK(lsc_message, &message->desc)};
    unsigned operation = access.desc.operation;
    if (operation == INTEL_LSC_FENCE) {
        sim_intel_expect_lengths(message, 1, MIN(message->response_length, 1));
        atomic_thread_fence(memory_order_seq_cst);
        return;
    }
    if (message->inst->function == INTEL_UNIT_TYPED)
        sim_fail("typed messages to the load-store cache are not modelled");
    if (!message->mask)
        return;
    find_shape(&access);
    find_space(thread, &access);
    if (operation == INTEL_LSC_LOAD || operation == INTEL_LSC_LOAD_QUAD)
        transfer(&access, false);
    else if (operation == INTEL_LSC_STORE || operation == INTEL_LSC_STORE_QUAD)
        transfer(&access, true);
    else if (operation >= INTEL_LSC_INCREMENT && operation <= INTEL_LSC_XOR)
        run_atomic(&access);
    else
        sim_fail("operation %u of the load-store cache is not modelled", operation);
}
