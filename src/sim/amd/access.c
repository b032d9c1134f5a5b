/* What the memory instructions of all kinds share: how data meets registers, and atomic operations. */
#include "sim/amd/access.h"

#include <math.h>
#include <pthread.h>

enum { FORMAT_NUMBERS = AMD_FIELD_MAX(IMAGE1, FORMAT) + 1 };

static struct sim_amd_transfer transfers[AMD_OPCODE_COUNT];
static struct format_info formats[FORMAT_NUMBERS];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static bool has_any(const char *name, const char *first, const char *second)
{
    return strstr(name, first) || strstr(name, second);
}

/* The mnemonics are regular enough to say what each opcode moves. */
static enum sim_amd_atomic atomic_of(const char *name)
{
    bool is_signed = has_any(name, "_sm", "_i32") || strstr(name, "_i64"), is_float = has_any(name, "_fm", "_f32");
    if (has_any(name, "cmpswap", "cmpst"))
        return SIM_AMD_COMPARE_SWAP;
    if (strstr(name, "min"))
        return is_float ? SIM_AMD_FLOAT_MIN : is_signed ? SIM_AMD_SIGNED_MIN : SIM_AMD_UNSIGNED_MIN;
    if (strstr(name, "max"))
        return is_float ? SIM_AMD_FLOAT_MAX : is_signed ? SIM_AMD_SIGNED_MAX : SIM_AMD_UNSIGNED_MAX;
    if (has_any(name, "_add", "_sub"))
        return is_float ? SIM_AMD_FLOAT_ADD : strstr(name, "_add") ? SIM_AMD_ADD : SIM_AMD_SUBTRACT;
    if (has_any(name, "_or", "_xor"))
        return strstr(name, "_or") ? SIM_AMD_OR : SIM_AMD_XOR;
    return strstr(name, "_and") ? SIM_AMD_AND : SIM_AMD_SWAP;
}

static struct sim_amd_transfer describe_transfer(enum amd_opcode opcode)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const struct amd_instruction instruction = {.opcode = opcode, .glc = 1};
    const char *name = info->name;
    unsigned data = info->encoding == AMD_ENCODING_DS ? 1 : info->encoding == AMD_ENCODING_MUBUF ? 3 : 2;
    unsigned bytes = 4 * (amd_result_size(&instruction, 0, 32) ?: amd_source_size(&instruction, data, 32));
    if (info->flags & AMD_OP_TWO_OFFSETS && !(info->flags & AMD_OP_STORE))
        bytes /= 2;
    if (strstr(name, "byte") || has_any(name, "_u8", "_i8") || strstr(name, "_b8"))
        bytes = 1;
    else if (strstr(name, "short") || has_any(name, "_u16", "_i16") || strstr(name, "_b16"))
        bytes = 2;
    return (struct sim_amd_transfer){
        .bytes = bytes,
        .is_signed = has_any(name, "sbyte", "sshort") || has_any(name, "_i8", "_i16"),
        .keeps_other_half = strstr(name, "_d16"),
        .high_half = strstr(name, "_d16_hi"),
        .formatted = strstr(name, "_format"),
        .atomic = atomic_of(name),
    };
}

static void fill_tables(void)
{
    for (enum amd_opcode opcode = AMD_NO_OPCODE + 1; opcode < AMD_OPCODE_COUNT; opcode++)
        transfers[opcode] = describe_transfer(opcode);
    for (unsigned number = 0; number < FORMAT_NUMBERS; number++)
        amd_describe_format(number, &formats[number]);
}

const struct sim_amd_transfer *sim_amd_transfer_of(enum amd_opcode opcode)
{
    pthread_once(&tables_once, fill_tables);
    return &transfers[opcode];
}

const struct format_info *sim_amd_format(unsigned number)
{
    pthread_once(&tables_once, fill_tables);
    if (!formats[number].block_size)
        sim_fail("format %u is not modelled", number);
    return &formats[number];
}

void sim_amd_load_register(uint32_t *lane, const void *source, const struct sim_amd_transfer *transfer)
{
    uint32_t value = 0;
    if (source && transfer->bytes >= sizeof value)
        memcpy(&value, source, sizeof value);
    else if (source)
        memcpy(&value, source, transfer->bytes);
    if (transfer->is_signed)
        value = sign_extend(value, 8 * transfer->bytes);
    if (transfer->keeps_other_half)
        value = transfer->high_half ? value << 16 | (*lane & 0xffff) : (value & 0xffff) | (*lane & 0xffff0000);
    *lane = value;
}

void sim_amd_store_register(void *target, uint32_t value, const struct sim_amd_transfer *transfer)
{
    value >>= transfer->high_half ? 16 : 0;
    if (target)
        memcpy(target, &value, MIN(transfer->bytes, sizeof value));
}

uint64_t sim_amd_read_lane(struct sim_amd_wave *wave, unsigned operand, unsigned lane, unsigned bytes)
{
    return sim_amd_vgpr(wave, operand)[lane] | (bytes == 8 ? (uint64_t)sim_amd_vgpr(wave, operand + 1)[lane] << 32 : 0);
}

static uint64_t combine(enum sim_amd_atomic atomic, unsigned bits, uint64_t old, uint64_t data, uint64_t expected)
{
    const bool signed_less = sign_extend(data, bits) < sign_extend(old, bits);
    switch (atomic) {
    case SIM_AMD_SWAP: return data;
    case SIM_AMD_COMPARE_SWAP: return old == expected ? data : old;
    case SIM_AMD_ADD: return old + data;
    case SIM_AMD_SUBTRACT: return old - data;
    case SIM_AMD_SIGNED_MIN: return signed_less ? data : old;
    case SIM_AMD_SIGNED_MAX: return signed_less ? old : data;
    case SIM_AMD_UNSIGNED_MIN: return MIN(old, data);
    case SIM_AMD_UNSIGNED_MAX: return MAX(old, data);
    case SIM_AMD_AND: return old & data;
    case SIM_AMD_OR: return old | data;
    case SIM_AMD_XOR: return old ^ data;
    case SIM_AMD_FLOAT_MIN: return float_to_bits(fminf(bits_to_float(old), bits_to_float(data)));
    case SIM_AMD_FLOAT_MAX: return float_to_bits(fmaxf(bits_to_float(old), bits_to_float(data)));
    default: return float_to_bits(bits_to_float(old) + bits_to_float(data));
    }
}

static bool exchange(void *target, unsigned bytes, uint64_t *old, uint64_t value)
{
    if (bytes == 8)
        return atomic_compare_exchange_strong((_Atomic uint64_t *)target, old, value);
    uint32_t seen = *old;
    bool done = atomic_compare_exchange_strong((_Atomic uint32_t *)target, &seen, value);
    *old = seen;
    return done;
}

void sim_amd_run_atomic(struct sim_amd_wave *wave, const struct sim_amd_step *step, unsigned lane, void *target,
                        unsigned bytes)
{
    const uint16_t *sources = step->instruction.sources;
    const enum sim_amd_atomic atomic = sim_amd_transfer_of(step->instruction.opcode)->atomic;
    const bool compares = atomic == SIM_AMD_COMPARE_SWAP;
    unsigned data = step->info->sources[3] ? sources[3] : sources[2], expected = data + bytes / 4;
    if (step->info->encoding == AMD_ENCODING_DS) { /* the LDS takes the value to compare with first */
        data = sources[compares ? 2 : 1];
        expected = sources[1];
    }
    if ((uintptr_t)target % bytes)
        sim_fail("the atomic operation's address is misaligned");

    const uint64_t operand = sim_amd_read_lane(wave, data, lane, bytes);
    const uint64_t wanted = compares ? sim_amd_read_lane(wave, expected, lane, bytes) : 0;
    uint64_t old = 0;
    while (target && !exchange(target, bytes, &old, combine(atomic, 8 * bytes, old, operand, wanted)))
        continue;
    for (unsigned i = 0; step->result_sizes[0] && i < bytes / 4; i++)
        sim_amd_vgpr(wave, step->instruction.results[0] + i)[lane] = old >> 32 * i;
}

const void *sim_amd_vector_load(struct sim_amd_wave *wave, const struct sim_amd_step *step, uint64_t address,
                                unsigned size)
{
    wave->worker->bytes_loaded += size;
    return sim_amd_load(&wave->worker->port, address, size,
                        step->instruction.glc ? SIM_AMD_UNCHECKED : SIM_AMD_VECTOR_CACHE);
}

void *sim_amd_vector_store(struct sim_amd_wave *wave, uint64_t address, unsigned size)
{
    wave->worker->bytes_stored += size;
    wave->has_stores_in_flight |= !wave->step->result_sizes[0];
    return sim_amd_store(&wave->worker->port, address, size, wave->program->writer);
}

static enum amd_select select_of(unsigned selects, unsigned component)
{
    return selects >> component * AMD_SELECT_BITS & (BIT(AMD_SELECT_BITS) - 1);
}

VkClearColorValue sim_amd_select(VkClearColorValue channels, unsigned selects, bool is_integer)
{
    VkClearColorValue components = {0};
    for (unsigned i = 0; i < 4; i++) {
        enum amd_select select = select_of(selects, i);
        if (select >= AMD_SELECT_X)
            components.uint32[i] = channels.uint32[select - AMD_SELECT_X];
        else if (select == AMD_SELECT_1)
            components.uint32[i] = is_integer ? 1 : float_to_bits(1);
    }
    return components;
}

VkClearColorValue sim_amd_unselect(VkClearColorValue components, unsigned selects)
{
    VkClearColorValue channels = {0};
    for (unsigned i = 4; i-- > 0;)
        if (select_of(selects, i) >= AMD_SELECT_X)
            channels.uint32[select_of(selects, i) - AMD_SELECT_X] = components.uint32[i];
    return channels;
}
