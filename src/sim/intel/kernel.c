/* Decodes and checks a kernel once for each batch, and works out where its operands and targets are. */
#include <inttypes.h>

#include "sim/intel/record.h"
#include "sim/intel/thread.h"

struct position {
    const struct sim_intel_kernel *kernel;
    const struct sim_intel_step *step;
};

void sim_intel_describe_step(FILE *out, const struct sim_intel_kernel *kernel, const struct sim_intel_step *step)
{
    fprintf(out, "byte %u of the kernel at 0x%" PRIx64 ": ", step->offset, kernel->address);
    intel_print_inst(out, &step->inst);
}

static void describe_position(FILE *out, const void *data)
{
    const struct position *position = data;
    sim_intel_describe_step(out, position->kernel, position->step);
}

static unsigned decode_at(const struct sim_intel_gpu *gpu, uint64_t kernel, uint32_t offset, struct intel_inst *inst)
{
    const struct intel_base_addresses *bases = &gpu->state->bases;
    if (kernel + offset - bases->instruction >= (uint64_t)bases->instruction_pages * SIM_PAGE_SIZE)
        sim_fail("the kernel at 0x%" PRIx64 " is beyond the size that base_addresses gave", kernel);
    uint64_t bits[2] = {0};
    unsigned length = intel_inst_length(sim_vm_translate(gpu->vm, kernel + offset, INTEL_COMPACT_BYTES, SIM_EXECUTE));
    memcpy(bits, sim_vm_translate(gpu->vm, kernel + offset, length, SIM_EXECUTE), length);
    if (!intel_decode(bits, inst))
        sim_fail("byte %u of the kernel at 0x%" PRIx64 " holds an instruction that is not modelled: %016" PRIx64
                 "%016" PRIx64,
                 offset, kernel, bits[1], bits[0]);
    sim_intel_record_instruction(inst);
    return length;
}

/* A kernel reaches as far as the first end of thread that no branch jumps over. */
static uint32_t count_instructions(const struct sim_intel_gpu *gpu, uint64_t kernel)
{
    int64_t furthest = 0;
    for (uint32_t count = 1, offset = 0;; count++) {
        struct intel_inst inst;
        unsigned length = decode_at(gpu, kernel, offset, &inst);
        if (intel_opcodes[inst.opcode].format == INTEL_FORMAT_BRANCH)
            furthest = MAX(furthest, (int64_t)offset + MAX(inst.jip, inst.uip));
        if (inst.end_of_thread && furthest <= offset)
            return count;
        offset += length;
    }
}

static uint32_t find_target(const struct sim_intel_kernel *kernel, const struct sim_intel_step *step, int32_t distance)
{
    uint32_t low = 0, high = kernel->count - 1, offset = step->offset + distance;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (kernel->steps[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (kernel->steps[low].offset != offset)
        sim_fail("a branch does not lead to an instruction of the kernel");
    return low;
}

static unsigned register_byte(const struct intel_operand *operand, unsigned end, bool written)
{
    static const struct {
        uint8_t number, bytes;
        uint16_t first;
        bool writable;
    } modelled[] = {
        {INTEL_ARF_ADDRESS, 32, SIM_INTEL_ADDRESS_BYTE, true},  {INTEL_ARF_FLAG, 4, SIM_INTEL_FLAG_BYTE, true},
        {INTEL_ARF_FLAG + 1, 4, SIM_INTEL_FLAG_BYTE + 4, true}, {INTEL_ARF_CONTROL, 4, SIM_INTEL_CONTROL_BYTE, true},
        {INTEL_ARF_CHANNEL_ENABLE, 4, SIM_INTEL_ENABLE_BYTE},   {INTEL_ARF_STATE, 16, SIM_INTEL_STATE_BYTE},
    };
    if (operand->file == INTEL_GRF && operand->number * INTEL_GRF_BYTES + end <= SIM_INTEL_ADDRESS_BYTE)
        return operand->number * INTEL_GRF_BYTES;
    for (size_t i = 0; i < ARRAY_SIZE(modelled) && operand->file == INTEL_ARF; i++)
        if (operand->number == modelled[i].number && end <= modelled[i].bytes && (modelled[i].writable || !written))
            return modelled[i].first;
    sim_fail("an operand is in no register that is modelled");
}

/* Returns the general registers that the operand covers. */
static struct sim_intel_registers place_operand(const struct intel_operand *operand, unsigned channels, bool written,
                                                struct sim_intel_operand *out)
{
    unsigned size = intel_type_size(operand->type);
    if (operand->file == INTEL_IMM) {
        out->place = size == 1 ? SIM_INTEL_VECTOR : SIM_INTEL_CONSTANT;
    } else if (operand->indirect) {
        out->place = SIM_INTEL_INDIRECT;
    } else if (operand->file == INTEL_ARF && operand->number == INTEL_ARF_ACCUMULATOR) {
        out->place = SIM_INTEL_ACCUMULATOR;
    } else if (!intel_is_null(operand)) {
        bool packed = size == 4;
        unsigned reach = 0;
        for (unsigned i = 0; i < channels; i++) {
            out->offsets[i] = intel_source_byte(operand, i) - operand->byte;
            packed &= out->offsets[i] == i * size;
            reach = MAX(reach, out->offsets[i]);
        }
        out->base = register_byte(operand, operand->byte + reach + size, written) + operand->byte;
        out->place = !reach && !written ? SIM_INTEL_SCALAR : packed ? SIM_INTEL_PACKED : SIM_INTEL_REGION;
        if (operand->file == INTEL_GRF)
            return sim_intel_register_range(out->base, reach + size);
    }
    return (struct sim_intel_registers){0};
}

static bool is_address(const struct intel_operand *operand)
{
    return operand->indirect || (operand->file == INTEL_ARF && operand->number == INTEL_ARF_ADDRESS);
}

static void prepare_alu(struct sim_intel_step *step)
{
    const struct intel_inst *inst = &step->inst;
    struct intel_operand dst = inst->dst;
    dst.vstride = dst.hstride;
    dst.width = 1;
    step->writes = place_operand(&dst, inst->size, true, &step->dst);
    step->writes_address = is_address(&dst);
    for (unsigned i = 0; i < step->sources; i++) {
        step->reads = sim_intel_union(step->reads, place_operand(&inst->src[i], inst->size, false, &step->src[i]));
        step->reads_address |= is_address(&inst->src[i]);
    }
    /* A plain copy keeps denormals and the bits of a NaN. */
    bool copies = (inst->opcode == INTEL_OP_MOV || inst->opcode == INTEL_OP_SEL) && !inst->saturate && !inst->condition;
    for (unsigned i = 0; i < step->sources; i++)
        copies &= inst->src[i].type == dst.type && !inst->src[i].negate && !inst->src[i].absolute;
    step->computes_floats = inst->src[0].type & INTEL_TYPE_FLOAT && !copies;
    sim_intel_classify_alu(step);
}

static void prepare_step(const struct sim_intel_kernel *kernel, struct sim_intel_step *step)
{
    const struct intel_inst *inst = &step->inst;
    const char *broken = sim_intel_broken_rule(inst);
    if (broken)
        sim_fail("illegal instruction: %s", broken);
    step->format = intel_opcodes[inst->opcode].format;
    step->sources = intel_opcodes[inst->opcode].sources;
    step->pipe = intel_execution_pipe(inst);
    step->awaited_pipe = inst->swsb.pipe ? inst->swsb.pipe : intel_inferred_pipe(inst);
    if (step->format == INTEL_FORMAT_BRANCH) {
        step->jip = find_target(kernel, step, inst->jip);
        step->uip = find_target(kernel, step, inst->uip);
    } else if (step->format == INTEL_FORMAT_SEND) {
        step->reads_address = inst->desc_in_a0 || inst->ex_desc_in_a0;
    } else if (inst->opcode == INTEL_OP_SYNC) {
        step->format = INTEL_FORMAT_NONE;
    } else if (step->format != INTEL_FORMAT_NONE) {
        prepare_alu(step);
    }
}

const struct sim_intel_kernel *sim_intel_load_kernel(struct sim_intel_gpu *gpu, uint64_t offset)
{
    uint64_t address = gpu->state->bases.instruction + offset;
    for (const struct sim_intel_kernel *kernel = gpu->kernels; kernel; kernel = kernel->next)
        if (kernel->address == address)
            return kernel;

    uint32_t count = count_instructions(gpu, address);
    struct sim_intel_kernel *kernel = sim_intel_allocate(gpu, sizeof *kernel + count * sizeof kernel->steps[0]);
    *kernel = (struct sim_intel_kernel){gpu->kernels, address, count};
    for (uint32_t i = 0, at = 0; i < count; i++) {
        kernel->steps[i].offset = at;
        at += decode_at(gpu, address, at, &kernel->steps[i].inst);
    }
    struct position position = {kernel};
    struct sim_place place = {describe_position, &position};
    sim_enter(&place);
    for (uint32_t i = 0; i < count; i++) {
        position.step = &kernel->steps[i];
        prepare_step(kernel, &kernel->steps[i]);
    }
    sim_leave(&place);
    return gpu->kernels = kernel;
}
