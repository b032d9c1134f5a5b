/* The older data port, which still serves storage images and texel buffers, eight channels at a time. */
#include "sim/intel/thread.h"

enum { CHANNELS = 8, MAX_COORDINATES = 4 };

struct request {
    const struct sim_intel_message *message;
    struct intel_typed_message desc;
    struct sim_intel_surface *surface;
    const uint32_t (*data)[CHANNELS];
};

/* False outside the surface. */
static bool locate(const struct request *request, unsigned channel, uint64_t *address)
{
    int32_t at[MAX_COORDINATES] = {0};
    for (unsigned i = 0; i < request->message->length; i++)
        at[i] = request->message->payload[i * CHANNELS + channel];
    if (request->surface->type == INTEL_SURFACE_1D)
        SWAP(at[1], at[2]);
    return sim_intel_locate(request->surface, at, 0, 0, address);
}

static void transfer(const struct request *request, bool stores)
{
    const struct sim_intel_message *message = request->message;
    struct sim_intel_surface *surface = request->surface;
    if (surface->format &&
        !(intel_format_support(surface->format->format).abilities & (stores ? INTEL_CAN_STORE : INTEL_CAN_LOAD)))
        sim_fail("the data port cannot %s %s", stores ? "store" : "load", surface->format->name);
    unsigned components = ~request->desc.control & 15, count = bit_count(components);
    sim_intel_expect_lengths(message, message->length + (stores ? count : 0), stores ? 0 : count);
    for_each_bit (channel, message->mask) {
        uint64_t address;
        bool inside = locate(request, channel, &address);
        VkClearColorValue value = {0};
        if (inside && !stores)
            value =
                format_unpack(surface->format, sim_intel_read(&surface->port, address, surface->format->block_size));
        else if (!stores && surface->format)
            value = format_unpack(surface->format, &(VkClearColorValue){0});
        unsigned row = 0;
        for_each_bit (component, components) {
            if (stores)
                value.uint32[component] = request->data[row++][channel];
            else
                message->response[row++ * CHANNELS + channel] = value.uint32[component];
        }
        if (inside && stores)
            format_pack(surface->format, &value, sim_intel_write(&surface->port, address, surface->format->block_size));
    }
}

static void update(const struct request *request)
{
    static const uint8_t operations[16] = {
        [INTEL_ATOMIC_AND] = INTEL_LSC_AND,
        [INTEL_ATOMIC_OR] = INTEL_LSC_OR,
        [INTEL_ATOMIC_XOR] = INTEL_LSC_XOR,
        [INTEL_ATOMIC_EXCHANGE] = INTEL_LSC_EXCHANGE,
        [INTEL_ATOMIC_INCREMENT] = INTEL_LSC_INCREMENT,
        [INTEL_ATOMIC_DECREMENT] = INTEL_LSC_DECREMENT,
        [INTEL_ATOMIC_ADD] = INTEL_LSC_ADD,
        [INTEL_ATOMIC_SUBTRACT] = INTEL_LSC_SUBTRACT,
        [INTEL_ATOMIC_MAX] = INTEL_LSC_MAX,
        [INTEL_ATOMIC_MIN] = INTEL_LSC_MIN,
        [INTEL_ATOMIC_UMAX] = INTEL_LSC_UMAX,
        [INTEL_ATOMIC_UMIN] = INTEL_LSC_UMIN,
        [INTEL_ATOMIC_COMPARE_EXCHANGE] = INTEL_LSC_COMPARE_EXCHANGE,
    };
    const struct sim_intel_message *message = request->message;
    struct sim_intel_surface *surface = request->surface;
    unsigned operation = operations[request->desc.control];
    if (!operation || (surface->format && surface->format->channels[0].bits != 32))
        sim_fail("this atomic is not modelled, or the surface's texels are not dwords");
    unsigned count = operation <= INTEL_LSC_DECREMENT ? 0 : operation == INTEL_LSC_COMPARE_EXCHANGE ? 2 : 1;
    sim_intel_expect_lengths(message, message->length + count, request->desc.second);
    for_each_bit (channel, message->mask) {
        uint64_t address, operands[2] = {0}, old = 0;
        for (unsigned i = 0; i < count; i++)
            operands[i] = request->data[i][channel];
        if (locate(request, channel, &address))
            old = sim_intel_update(sim_intel_write(&surface->port, address, 4), 4, operation, operands);
        if (request->desc.second)
            message->response[channel] = old;
    }
}

/* The same bytes for all channels, from a 64-bit address. */
static void load_block(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    uint32_t size = message->response_length * INTEL_GRF_BYTES;
    sim_intel_expect_lengths(message, 1, message->response_length);
    memcpy(message->response, sim_intel_read(&thread->memory, *(const uint64_t *)message->payload, size), size);
}

void sim_intel_run_typed(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct request request = {message, SIM_INTEL_UNPACK(typed_message, &message->desc)};
    unsigned operation = request.desc.operation;
    if (!message->mask)
        return;
    if (operation == INTEL_TYPED_BLOCK_LOAD) {
        load_block(thread, message);
        return;
    }
    if (operation != INTEL_TYPED_LOAD && operation != INTEL_TYPED_STORE && operation != INTEL_TYPED_ATOMIC)
        sim_fail("operation %u of the data port is not modelled", operation);
    bool is_high = message->inst->first_channel & CHANNELS;
    bool names_half = operation == INTEL_TYPED_ATOMIC ? request.desc.first == is_high
                                                      : request.desc.first != is_high && request.desc.second == is_high;
    if (message->inst->size != CHANNELS || !names_half || message->length > MAX_COORDINATES)
        sim_fail("a typed message takes the eight channels that it names, and at most four coordinates");
    request.surface = sim_intel_bound_surface(thread, request.desc.surface, message->ex_desc, SIM_INTEL_DATA_CACHE);
    request.data = (const void *)(message->payload + message->length * CHANNELS);
    if (operation == INTEL_TYPED_ATOMIC)
        update(&request);
    else
        transfer(&request, operation == INTEL_TYPED_STORE);
}
