/* The commands that the streamer carries out itself: registers, arithmetic, predicates, waits and PIPE_CONTROL. */
#include <inttypes.h>
#include <time.h>

#include "sim/intel/cache.h"

enum { GENERAL_REGISTERS = 16, SEMAPHORE_PATIENCE_SECONDS = 10 };
#define NANOSECONDS INT64_C(1000000000)

uint64_t sim_intel_timestamp(void)
{
    return (unsigned __int128)sim_now() * SIM_INTEL_TIMESTAMP_HERTZ / NANOSECONDS;
}

uint32_t *sim_intel_register(struct sim_intel_gpu *gpu, uint32_t offset)
{
    static const struct {
        uint32_t first, bytes;
    } modelled[] = {
        {INTEL_REGISTER_TIMESTAMP, 8},
        {INTEL_REGISTER_PREDICATE_SOURCE_0, 16},
        {INTEL_REGISTER_PREDICATE_RESULT, 4},
        {INTEL_REGISTER_DRAW_START_VERTEX, 20},
        {INTEL_REGISTER_GROUP_COUNT, 8},
        {INTEL_REGISTER_EXTENDED_0, 12},
        {INTEL_REGISTER_DISPATCH_X, 12},
        {INTEL_REGISTER_GENERAL, GENERAL_REGISTERS * 8},
        {INTEL_REGISTER_COMPUTE_INVOCATIONS, 8},
        {INTEL_REGISTER_PATCHES, INTEL_REGISTER_PIXEL_INVOCATIONS + 8 - INTEL_REGISTER_PATCHES},
        {INTEL_REGISTER_STREAM_WRITTEN, INTEL_STREAMS * 8},
        {INTEL_REGISTER_STREAM_NEEDED, INTEL_STREAMS * 8},
        {INTEL_REGISTER_MESH_PRIMITIVES, INTEL_REGISTER_TASK_INVOCATIONS + 8 - INTEL_REGISTER_MESH_PRIMITIVES},
        {INTEL_REGISTER_STREAM_OFFSET, INTEL_STREAM_BUFFERS * 4},
    };
    uint32_t *registers = gpu->state->registers;
    if (offset == INTEL_REGISTER_TIMESTAMP)
        *(uint64_t *)&registers[offset / 4] = sim_intel_timestamp();
    for (size_t i = 0; i < ARRAY_SIZE(modelled); i++)
        if (offset - modelled[i].first < modelled[i].bytes)
            return &registers[offset / 4];
    sim_fail("register 0x%x is not modelled", offset);
}

/* A command may count registers from those of its own engine. */
static uint32_t *named_register(struct sim_intel_gpu *gpu, uint32_t offset, bool engine_relative)
{
    enum { RENDER_ENGINE = 0x2000 };
    return sim_intel_register(gpu, offset + (engine_relative ? RENDER_ENGINE : 0));
}

static uint64_t *wide_register(struct sim_intel_gpu *gpu, uint32_t offset)
{
    return (uint64_t *)sim_intel_register(gpu, offset);
}

void sim_intel_tally(struct sim_intel_gpu *gpu, bool is_on, uint32_t offset, uint64_t count)
{
    if (is_on)
        *wide_register(gpu, offset) += count;
}

static void load_immediates(struct sim_intel_gpu *gpu, const uint32_t *pairs, uint32_t dwords, bool engine_relative)
{
    if (dwords % 2)
        sim_fail("a register has no value");
    for (uint32_t i = 0; i < dwords; i += 2) {
        bool only_tunes = pairs[i] == INTEL_REGISTER_STREAMER_CHICKEN || pairs[i] == INTEL_REGISTER_STREAMER_DEBUG ||
                          pairs[i] == INTEL_REGISTER_RASTER_CHICKEN || pairs[i] == INTEL_REGISTER_L3_ALLOCATION;
        if (!only_tunes)
            *named_register(gpu, pairs[i], engine_relative) = pairs[i + 1];
    }
}

struct calculator {
    uint64_t a, b, result, zero, carry;
};

static uint64_t *math_operand(struct sim_intel_gpu *gpu, struct calculator *alu, unsigned operand)
{
    switch (operand) {
    case INTEL_STEP_OPERAND_SOURCE_A: return &alu->a;
    case INTEL_STEP_OPERAND_SOURCE_B: return &alu->b;
    case INTEL_STEP_OPERAND_RESULT: return &alu->result;
    case INTEL_STEP_OPERAND_ZERO: return &alu->zero;
    case INTEL_STEP_OPERAND_CARRY: return &alu->carry;
    default:
        if (operand >= GENERAL_REGISTERS)
            sim_fail("there is no operand 0x%x", operand);
        return wide_register(gpu, INTEL_REGISTER_GENERAL + operand * 8);
    }
}

static void calculate(struct calculator *alu, unsigned operation)
{
    bool carry = false;
    if ((operation == INTEL_STEP_SHIFT_LEFT || operation == INTEL_STEP_SHIFT_RIGHT) &&
        (alu->b > 32 || bit_count(alu->b) != 1))
        sim_fail("the streamer shifts only by a power of two up to 32");
    switch (operation) {
    case INTEL_STEP_ADD: carry = __builtin_add_overflow(alu->a, alu->b, &alu->result); break;
    case INTEL_STEP_SUBTRACT: carry = __builtin_sub_overflow(alu->a, alu->b, &alu->result); break;
    case INTEL_STEP_AND: alu->result = alu->a & alu->b; break;
    case INTEL_STEP_OR: alu->result = alu->a | alu->b; break;
    case INTEL_STEP_XOR: alu->result = alu->a ^ alu->b; break;
    case INTEL_STEP_SHIFT_LEFT: alu->result = alu->a << alu->b; break;
    case INTEL_STEP_SHIFT_RIGHT: alu->result = alu->a >> alu->b; break;
    default: sim_fail("operation 0x%x is not modelled", operation);
    }
    alu->carry = carry ? UINT64_MAX : 0;
    alu->zero = alu->result ? 0 : UINT64_MAX;
}

static void run_math(struct sim_intel_gpu *gpu, const uint32_t *steps, uint32_t count)
{
    struct calculator alu = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct intel_math_step step = intel_unpack_math_step(&steps[i]);
        uint64_t *first = math_operand(gpu, &alu, step.first), second = *math_operand(gpu, &alu, step.second);
        switch (step.operation) {
        case INTEL_STEP_NOOP: break;
        case INTEL_STEP_LOAD:
        case INTEL_STEP_STORE: *first = second; break;
        case INTEL_STEP_LOAD_INVERTED:
        case INTEL_STEP_STORE_INVERTED: *first = ~second; break;
        case INTEL_STEP_LOAD_ZERO: *first = 0; break;
        case INTEL_STEP_LOAD_ONE: *first = UINT64_MAX; break;
        default: calculate(&alu, step.operation);
        }
    }
}

static void set_predicate(struct sim_intel_gpu *gpu, struct intel_predicate command)
{
    uint32_t *predicate = sim_intel_register(gpu, INTEL_REGISTER_PREDICATE_RESULT);
    if (command.compare > INTEL_PREDICATE_COMPARE_EQUAL)
        sim_fail("comparing deltas is not modelled");
    bool value = command.compare == INTEL_PREDICATE_COMPARE_TRUE;
    if (command.compare == INTEL_PREDICATE_COMPARE_EQUAL)
        value = *wide_register(gpu, INTEL_REGISTER_PREDICATE_SOURCE_0) ==
                *wide_register(gpu, INTEL_REGISTER_PREDICATE_SOURCE_1);
    value = command.load == INTEL_PREDICATE_LOAD_KEEP ? *predicate & 1
                                                      : value ^ (command.load == INTEL_PREDICATE_LOAD_INVERTED);
    switch (command.combine) {
    case INTEL_PREDICATE_COMBINE_AND: *predicate &= value; break;
    case INTEL_PREDICATE_COMBINE_OR: *predicate |= value; break;
    case INTEL_PREDICATE_COMBINE_XOR: *predicate ^= value; break;
    default: *predicate = value;
    }
}

static bool semaphore_is_open(struct intel_semaphore_wait wait, uint32_t stored)
{
    switch (wait.compare) {
    case INTEL_SEMAPHORE_GREATER: return stored > wait.value;
    case INTEL_SEMAPHORE_GREATER_OR_EQUAL: return stored >= wait.value;
    case INTEL_SEMAPHORE_LESS: return stored < wait.value;
    case INTEL_SEMAPHORE_LESS_OR_EQUAL: return stored <= wait.value;
    case INTEL_SEMAPHORE_EQUAL: return stored == wait.value;
    case INTEL_SEMAPHORE_NOT_EQUAL: return stored != wait.value;
    default: sim_fail("there is no comparison %u", wait.compare);
    }
}

static void wait_for_semaphore(struct sim_intel_port *port, struct intel_semaphore_wait wait)
{
    const _Atomic uint32_t *stored = sim_intel_read(port, wait.address, 4);
    int64_t deadline = sim_now() + SEMAPHORE_PATIENCE_SECONDS * NANOSECONDS;
    while (!semaphore_is_open(wait, *stored)) {
        if (!wait.poll || sim_now() > deadline)
            sim_fail("the semaphore at 0x%" PRIx64 " is never released", wait.address);
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS / 10000}, NULL);
    }
}

static void store(struct sim_intel_port *port, uint64_t address, const void *data, uint32_t size)
{
    if (size == 8 && address % 8)
        sim_fail("the address 0x%" PRIx64 " of a qword is misaligned", address);
    memmove(sim_intel_write(port, address, size), data, size);
}

static void control_pipe(struct sim_intel_gpu *gpu, struct sim_intel_port *port, struct intel_pipe_control control)
{
    if (control.untyped_flush && !control.hdc_flush)
        sim_fail("the untyped data cache is flushed without the HDC pipeline");
    sim_intel_control_caches(gpu, &control);
    if (control.write == INTEL_WRITE_DEPTH_COUNT)
        control.value = gpu->state->samples_passed;
    if (control.write == INTEL_WRITE_TIMESTAMP)
        control.value = sim_intel_timestamp();
    if (control.write)
        store(port, control.address, &control.value, sizeof control.value);
}

static void store_data(struct sim_intel_port *port, const uint32_t *dwords, uint32_t count)
{
    const uint32_t header = INTEL_DWORDS_store_data - 1;
    struct intel_store_data command = intel_unpack_store_data(dwords);
    if (count - header > 2 || (command.qword && count - header != 2))
        sim_fail("the data is not one dword or one qword");
    /* Two dwords need no more alignment than one. ANV writes the return address of a secondary batch so. */
    uint32_t size = command.qword ? 8 : 4;
    for (uint32_t done = 0; done < (count - header) * 4; done += size)
        store(port, command.address + done, dwords + header + done / 4, size);
}

void sim_intel_run_streamer_command(struct sim_intel_gpu *gpu, enum intel_layout_id id, const uint32_t *dwords,
                                    uint32_t count)
{
    struct sim_intel_port port = {gpu, SIM_INTEL_STREAMER};
    switch (id) {
    case INTEL_LAYOUT_predicate: set_predicate(gpu, intel_unpack_predicate(dwords)); break;
    case INTEL_LAYOUT_math: run_math(gpu, dwords + 1, count - 1); break;
    case INTEL_LAYOUT_semaphore_wait: wait_for_semaphore(&port, intel_unpack_semaphore_wait(dwords)); break;
    case INTEL_LAYOUT_store_data: store_data(&port, dwords, count); break;
    case INTEL_LAYOUT_load_register_immediate:
        load_immediates(gpu, dwords + 1, count - 1, intel_unpack_load_register_immediate(dwords).engine_relative);
        break;
    case INTEL_LAYOUT_pipe_control: control_pipe(gpu, &port, intel_unpack_pipe_control(dwords)); break;
    case INTEL_LAYOUT_store_register: {
        struct intel_store_register command = intel_unpack_store_register(dwords);
        if (!command.predicated || *sim_intel_register(gpu, INTEL_REGISTER_PREDICATE_RESULT) & 1)
            store(&port, command.address, named_register(gpu, command.offset, command.engine_relative), 4);
        break;
    }
    case INTEL_LAYOUT_load_register: {
        struct intel_load_register command = intel_unpack_load_register(dwords);
        *named_register(gpu, command.offset, command.engine_relative) =
            *(const uint32_t *)sim_intel_read(&port, command.address, 4);
        break;
    }
    case INTEL_LAYOUT_copy_register: {
        struct intel_copy_register command = intel_unpack_copy_register(dwords);
        *named_register(gpu, command.to, command.to_relative) =
            *named_register(gpu, command.from, command.from_relative);
        break;
    }
    case INTEL_LAYOUT_copy_dword: {
        struct intel_copy_dword command = intel_unpack_copy_dword(dwords);
        store(&port, command.to, sim_intel_read(&port, command.from, 4), 4);
        break;
    }
    default: break;
    }
}
