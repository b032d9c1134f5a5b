/* Decodes each instruction once, and checks what can be known about it without running it. */
#include <inttypes.h>
#include <stdlib.h>

#include "sim/amd/wave.h"

/* The instruction prefetcher reads up to three cache lines ahead, and faults like any other read. */
enum { PREFETCH_BYTES = 3 * 64, CONSTANT_BUS_LIMIT = 2 };

static void run_export(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    if (!wave->program->export)
        sim_fail("this stage cannot export");
    wave->program->export(wave, &step->instruction);
}

static void choose_unit(struct sim_amd_step *step)
{
    switch (step->info->encoding) {
    case AMD_ENCODING_SOPP: step->run = sim_amd_run_control; break;
    case AMD_ENCODING_SMEM: step->run = sim_amd_run_scalar_load; break;
    case AMD_ENCODING_VINTRP: step->run = sim_amd_run_interpolation; break;
    case AMD_ENCODING_DS: step->run = sim_amd_run_lds; break;
    case AMD_ENCODING_MUBUF:
    case AMD_ENCODING_MTBUF: step->run = sim_amd_run_buffer; break;
    case AMD_ENCODING_GLOBAL:
    case AMD_ENCODING_SCRATCH: step->run = sim_amd_run_flat; break;
    case AMD_ENCODING_MIMG: step->run = sim_amd_run_image; break;
    case AMD_ENCODING_EXP: step->run = run_export; break;
    default: step->run = amd_is_valu(step->info->encoding) ? sim_amd_run_vector : sim_amd_run_scalar;
    }
}

static void add_range(struct sim_amd_step *step, unsigned operand, unsigned size)
{
    if (!size || operand == AMD_NULL || (operand >= SIM_AMD_SCALARS && operand < AMD_V0))
        return;
    /* RADV exports an undefined position from a VGPR that the wave lacks. Hardware then reads another. */
    if (operand >= AMD_V0) {
        if (step->info->encoding != AMD_ENCODING_EXP || operand != AMD_V0 + AMD_ZERO)
            step->vgprs_needed = MAX(step->vgprs_needed, operand - AMD_V0 + size);
    } else {
        bool is_special =
            ((operand & ~1u) == AMD_VCC || (operand & ~1u) == AMD_EXEC) ? size <= 2 : operand == AMD_M0 && size == 1;
        if (operand % MIN(size, 4) || (operand + size > AMD_SGPR_COUNT && !is_special))
            sim_fail("scalar operand %u of %u dwords is misaligned or does not exist", operand, size);
    }
    step->ranges[step->range_count++] = (struct sim_amd_range){operand, size};
}

static void find_ranges(struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    for (unsigned i = 0; i < AMD_MAX_RESULTS; i++) {
        step->result_sizes[i] = amd_result_size(instruction, i, step->wave_size);
        add_range(step, instruction->results[i], step->result_sizes[i]);
    }
    step->written_ranges = step->range_count;
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++) {
        step->source_sizes[i] = amd_source_size(instruction, i, step->wave_size);
        bool is_scattered = i == 0 && step->info->encoding == AMD_ENCODING_MIMG && instruction->image.extra_words;
        add_range(step, instruction->sources[i], is_scattered ? 1 : step->source_sizes[i]);
        if (is_scattered && step->source_sizes[0] > 1 + instruction->image.extra_words * sizeof(uint32_t))
            sim_fail("the instruction names too few addresses");
        for (unsigned extra = 1; is_scattered && extra < step->source_sizes[0]; extra++)
            add_range(step, AMD_V0 + instruction->image.extra_addresses[extra - 1], 1);
    }
}

/* A vector instruction can read two different SGPRs or literals; a 64-bit shift only one. */
static void check_vector_sources(const struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    unsigned used = 0;
    for (unsigned i = 0; i < AMD_MAX_SOURCES && step->info->sources[i]; i++) {
        unsigned source = instruction->sources[i];
        bool repeats = (i > 0 && source == instruction->sources[0]) || (i > 1 && source == instruction->sources[1]);
        used += !repeats && source != AMD_NULL && (source < SIM_AMD_SCALARS || source == AMD_LITERAL);
        if (source >= AMD_V0 && (step->info->sources[i] == AMD_TYPE_SCALAR || step->info->sources[i] == AMD_TYPE_MASK))
            sim_fail("source %u cannot be a VGPR", i);
    }
    bool is_long_shift = instruction->opcode >= AMD_V_LSHLREV_B64 && instruction->opcode <= AMD_V_ASHRREV_I64;
    if (used > (is_long_shift ? 1 : CONSTANT_BUS_LIMIT))
        sim_fail("the instruction reads %u scalar values, more than the constant bus carries", used);
}

static void describe_decoded(FILE *out, const void *data)
{
    const struct sim_amd_step *step = data;
    fprintf(out, "the instruction at 0x%" PRIx64 ": ", step->address);
    amd_print_instruction(out, &step->instruction, step->wave_size);
}

static struct sim_amd_step decode(const struct sim_vm *vm, uint64_t address, unsigned wave_size)
{
    struct sim_amd_step step = {.address = address, .wave_size = wave_size};
    const uint32_t *words = sim_vm_translate(vm, address, PREFETCH_BYTES, SIM_EXECUTE);
    if (!(step.words = amd_decode(words, AMD_MAX_INSTRUCTION_WORDS, &step.instruction)))
        sim_fail("unknown instruction %08x %08x at 0x%" PRIx64, words[0], words[1], address);
    step.info = &amd_opcodes[step.instruction.opcode];
    if (sim_record_is_new(step.info, 0))
        sim_record_use("%s", step.info->name);

    struct sim_place place = {describe_decoded, &step};
    sim_enter(&place);
    choose_unit(&step);
    find_ranges(&step);
    if (amd_is_valu(step.info->encoding))
        check_vector_sources(&step);
    sim_leave(&place);
    return step;
}

struct sim_amd_step *sim_amd_fetch(struct sim_amd_worker *worker, uint64_t address, unsigned wave_size)
{
    address &= SIM_ADDRESS_MASK;
    struct sim_amd_step **bucket = &worker->steps[address / sizeof(uint32_t) % ARRAY_SIZE(worker->steps)];
    for (struct sim_amd_step *step = *bucket; step; step = step->same_hash)
        if (step->address == address && step->wave_size == wave_size)
            return step;
    struct sim_amd_step decoded = decode(worker->port.queue->vm, address, wave_size);
    decoded.same_hash = *bucket;
    *bucket = sim_amd_allocate(sizeof decoded);
    **bucket = decoded;
    return *bucket;
}

void sim_amd_forget_code(struct sim_amd_worker *worker)
{
    for (size_t i = 0; worker && i < ARRAY_SIZE(worker->steps); i++)
        for (struct sim_amd_step *step; (step = worker->steps[i]); free(step))
            worker->steps[i] = step->same_hash;
}
