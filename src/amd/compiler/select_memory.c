/* Descriptors, loads, stores, atomics and barriers. */
#include "amd/compiler/select.h"
#include "compiler/backend/divergence.h"

enum { DWORD = sizeof(uint32_t), BUFFER_SIZE_DWORD = 2 };

enum space { SPACE_BUFFER, SPACE_GLOBAL, SPACE_SHARED, SPACE_SCRATCH, SPACE_SCALAR_BUFFER, SPACE_SCALAR_GLOBAL };
enum { BYTE_ACCESS, SHORT_ACCESS, DWORD_ACCESS, ACCESS_SIZES = DWORD_ACCESS + 4 };

/* The opcodes for a byte, two bytes, and one to four dwords. */
static const struct space_info {
    uint16_t loads[ACCESS_SIZES], stores[ACCESS_SIZES];
    uint32_t max_immediate;
    bool wraps; /* the immediate is added modulo 2^32, as the IR's offsets are */
} spaces[] = {
#define VECTOR_MEMORY(kind)                                                                                      \
    {AMD_##kind##_LOAD_UBYTE,   AMD_##kind##_LOAD_USHORT,  AMD_##kind##_LOAD_DWORD,                              \
     AMD_##kind##_LOAD_DWORDX2, AMD_##kind##_LOAD_DWORDX3, AMD_##kind##_LOAD_DWORDX4},                           \
    {                                                                                                            \
        AMD_##kind##_STORE_BYTE, AMD_##kind##_STORE_SHORT, AMD_##kind##_STORE_DWORD, AMD_##kind##_STORE_DWORDX2, \
            AMD_##kind##_STORE_DWORDX3, AMD_##kind##_STORE_DWORDX4                                               \
    }
    [SPACE_BUFFER] = {VECTOR_MEMORY(BUFFER), 4095, true},
    [SPACE_GLOBAL] = {VECTOR_MEMORY(GLOBAL), 2047},
    [SPACE_SCRATCH] = {VECTOR_MEMORY(SCRATCH), 2047},
    [SPACE_SHARED] = {{AMD_DS_READ_U8, AMD_DS_READ_U16, AMD_DS_READ_B32, AMD_DS_READ_B64, AMD_DS_READ_B96,
                       AMD_DS_READ_B128},
                      {AMD_DS_WRITE_B8, AMD_DS_WRITE_B16, AMD_DS_WRITE_B32, AMD_DS_WRITE_B64, AMD_DS_WRITE_B96,
                       AMD_DS_WRITE_B128},
                      65535,
                      true},
    [SPACE_SCALAR_BUFFER] = {{0, 0, AMD_S_BUFFER_LOAD_DWORD, AMD_S_BUFFER_LOAD_DWORDX2, 0, AMD_S_BUFFER_LOAD_DWORDX4},
                             {0},
                             0xfffff},
    [SPACE_SCALAR_GLOBAL] = {{0, 0, AMD_S_LOAD_DWORD, AMD_S_LOAD_DWORDX2, 0, AMD_S_LOAD_DWORDX4}, {0}, 0xfffff},
};

/* The sources that say where an access goes, in the order that its instructions take them. */
struct address {
    enum space space;
    struct mir_operand uses[3];
    unsigned count, align;
    struct amd_attributes attributes;
};

/* Splits an offset into a register, which may be undefined, and an immediate that leaves room for `size` more bytes. */
static struct mir_operand split_offset(struct amd_selector *s, enum space space, ir_ref offset, unsigned size,
                                       int32_t *immediate)
{
    const struct ir_instr *instr = amd_ir(s, offset);
    const uint32_t limit = spaces[space].max_immediate - size;
    *immediate = 0;
    if (instr->op == IR_OP_LOAD_CONST && instr->value <= limit) {
        *immediate = instr->value;
        return AMD_NONE;
    }
    if (instr->op != IR_OP_IADD || amd_ir(s, instr->src[1])->op != IR_OP_LOAD_CONST)
        return amd_value(s, offset);
    /* The scalar unit drops the low bits of each term. */
    const uint32_t constant = amd_ir(s, instr->src[1])->value;
    if (constant > limit || (!spaces[space].wraps && s->bounds[offset] == UINT32_MAX) ||
        (space >= SPACE_SCALAR_BUFFER && constant % DWORD))
        return amd_value(s, offset);
    *immediate = constant;
    return amd_value(s, instr->src[0]);
}

static struct mir_operand or_zero(struct mir_operand operand)
{
    return operand.kind ? operand : mir_constant(0);
}

static struct mir_operand in_sgpr(struct amd_selector *s, struct mir_operand operand)
{
    return operand.kind ? amd_gather(s, AMD_FILE_SCALAR, &operand, 1) : amd_special(AMD_NULL);
}

static void locate_global(struct amd_selector *s, struct address *address, ir_ref base, struct mir_operand offset)
{
    const struct mir_operand *halves = s->parts[base];
    if (!amd_is_vector(halves[0]) && !amd_is_vector(halves[1])) {
        address->uses[0] = amd_in_vgprs(s, or_zero(offset));
        address->uses[1] = amd_gather(s, AMD_FILE_SCALAR, halves, 2);
        return;
    }
    struct mir_operand sum[] = {halves[0], halves[1]};
    if (offset.kind) {
        sum[0] = amd_vector(s, AMD_V_ADD_NC_U32, halves[0], offset);
        struct mir_operand carry = amd_vector(s, AMD_V_CMP_LT_U32, sum[0], offset);
        sum[1] = amd_vector(s, AMD_V_ADD_CO_CI_U32, mir_constant(0), halves[1], carry);
    }
    address->uses[0] = amd_gather(s, AMD_FILE_VECTOR, sum, 2);
    address->uses[1] = amd_special(AMD_NULL);
}

static struct address locate(struct amd_selector *s, const struct ir_instr *instr, enum space space, unsigned size)
{
    const bool has_base = space != SPACE_SHARED && space != SPACE_SCRATCH;
    struct address address = {.space = space, .count = 2, .align = instr->memory.align};
    struct mir_operand offset = split_offset(s, space, instr->src[has_base], size, &address.attributes.immediate);
    switch (space) {
    case SPACE_BUFFER:
        /* A scalar offset is not wrapped, and not every chip checks it against the bounds. */
        address.attributes.offen = offset.kind != MIR_UNDEFINED;
        address.uses[0] = offset.kind ? amd_shared_copy(s, offset) : AMD_NONE;
        address.uses[1] = amd_gather(s, AMD_FILE_SCALAR, s->parts[instr->src[0]], 4);
        address.uses[address.count++] = mir_constant(0);
        break;
    case SPACE_GLOBAL: locate_global(s, &address, instr->src[0], offset); break;
    case SPACE_SHARED:
        address.uses[0] = amd_shared_copy(s, or_zero(offset));
        address.count = 1;
        address.align = MAX(address.align, BIT(s->low_zeros[instr->src[0]]));
        break;
    case SPACE_SCRATCH:
        address.uses[0] = offset.kind && amd_is_vector(offset) ? offset : AMD_NONE;
        address.uses[1] = address.uses[0].kind ? amd_special(AMD_NULL)
                          : offset.kind        ? in_sgpr(s, offset)
                                               : amd_special(AMD_SCRATCH_NO_ADDRESS);
        break;
    default:
        address.uses[0] = amd_gather(s, AMD_FILE_SCALAR, s->parts[instr->src[0]], space == SPACE_SCALAR_BUFFER ? 4 : 2);
        address.uses[1] = in_sgpr(s, offset);
    }
    return address;
}

/* How many dwords the next instruction moves. The LDS is fast only where an access is aligned to its size. */
static unsigned dwords_at_once(enum space space, unsigned left, unsigned align)
{
    unsigned count = MIN(left, 4);
    if (space == SPACE_SHARED)
        return count > 2 && align >= 4 * DWORD ? count : MIN(count, 2);
    return count == 3 && space >= SPACE_SCALAR_BUFFER ? 2 : count;
}

/* Emits the access of `count` parts that starts `skip` bytes in. For a load, `data` is undefined. */
static struct mir_operand emit_access(struct amd_selector *s, struct address address, unsigned bits, unsigned count,
                                      unsigned skip, unsigned align, struct mir_operand data)
{
    const unsigned size = bits < 32 ? bits / 16 : DWORD_ACCESS + count - 1;
    enum amd_opcode opcode = data.kind ? spaces[address.space].stores[size] : spaces[address.space].loads[size];
    struct mir_operand uses[AMD_MAX_SOURCES] = {address.uses[0], address.uses[1], address.uses[2]};
    address.attributes.immediate += skip;
    if (data.kind)
        uses[address.count++] = data;

    if (address.space == SPACE_SHARED && count == 2 && align < 2 * DWORD) {
        unsigned first = address.attributes.immediate / DWORD;
        if (first >= UINT8_MAX || address.attributes.immediate % DWORD) {
            uses[0] = amd_vector(s, AMD_V_ADD_NC_U32, mir_constant(address.attributes.immediate), uses[0]);
            first = 0;
        }
        opcode = AMD_DS_WRITE2_B32;
        address.attributes.immediate = first | (first + 1) << 8;
        uses[1] = mir_part(data, 0, 1);
        uses[address.count++] = mir_part(data, 1, 1);
    }
    struct mir_operand result =
        data.kind ? AMD_NONE
                  : amd_temp(s, address.space >= SPACE_SCALAR_BUFFER ? AMD_FILE_SCALAR : AMD_FILE_VECTOR, count);
    amd_emit(s, opcode, result, uses, address.count, &address.attributes);
    return result;
}

struct amd_attributes amd_load_attributes(const struct ir_instr *instr)
{
    const bool bypasses_caches = ir_access_of(instr) & (IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE);
    return (struct amd_attributes){
        .glc = bypasses_caches, .dlc = bypasses_caches, .constant = ir_is_pure(instr) || instr->op == IR_OP_LOAD_UBO};
}

static void load_parts(struct amd_selector *s, struct address address, unsigned bits, uint32_t wanted,
                       struct mir_operand *results)
{
    for (unsigned done = lowest_bit(wanted), end = log2_floor(wanted) + 1, count; done < end; done += count) {
        const unsigned skip = done * bits / 8, align = BIT(lowest_bit(skip | address.align));
        const bool awaits_pairing = address.space == SPACE_SHARED && align < 2 * DWORD;
        count = bits < 32 || awaits_pairing ? 1 : dwords_at_once(address.space, end - done, align);
        const struct mir_operand result = emit_access(s, address, bits, count, skip, align, AMD_NONE);
        for (unsigned i = 0; i < count; i++)
            results[done + i] = mir_part(result, i, 1);
    }
}

static bool moves_pairs(const struct ir_instr *access, const struct ir_instr *value)
{
    return value->bit_size == 16 && value->components % 2 == 0 && access->memory.align >= DWORD;
}

static void select_load(struct amd_selector *s, ir_ref ref, enum space space)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const bool in_pairs = moves_pairs(instr, instr);
    const unsigned bits = in_pairs ? 32 : MIN(instr->bit_size, 32), parts = amd_dwords(instr) >> in_pairs;

    /* The scalar cache does not see writes, so it serves only memory that none can reach. */
    if (!ir_is_divergent(instr) && bits == 32 && space <= SPACE_GLOBAL && instr->memory.align >= DWORD &&
        (instr->op == IR_OP_LOAD_UBO || instr->memory.access & IR_ACCESS_CONSTANT))
        space += SPACE_SCALAR_BUFFER;
    struct address address = locate(s, instr, space, parts * bits / 8);
    if (space != SPACE_SHARED) {
        const struct amd_attributes load = amd_load_attributes(instr);
        address.attributes.glc = address.attributes.dlc = load.glc;
        address.attributes.constant = load.constant;
    }
    struct mir_operand *results =
        memset(amd_new_parts(s, ref, amd_dwords(instr)), 0, amd_dwords(instr) * sizeof *results);
    const uint32_t read = parts == instr->components ? s->component_masks[ref] & bit_mask(parts) : 0;
    load_parts(s, address, bits, read ?: bit_mask(parts), results);
    for (size_t i = in_pairs ? parts : 0; i-- > 0;) {
        results[2 * i + 1] = amd_high_half(s, results[i]);
        results[2 * i] = results[i];
    }
}

static void select_store(struct amd_selector *s, const struct ir_instr *instr, enum space space)
{
    const ir_ref stored = instr->src[instr->num_srcs - 1];
    const struct ir_instr *value = amd_ir(s, stored);
    const bool in_pairs = moves_pairs(instr, value);
    const unsigned bits = in_pairs ? 32 : MIN(value->bit_size, 32), parts = amd_dwords(value) >> in_pairs;
    struct mir_operand data[AMD_MAX_PARTS];
    for (size_t i = 0; i < parts; i++)
        data[i] =
            in_pairs ? amd_join_halves(s, s->parts[stored][2 * i], s->parts[stored][2 * i + 1]) : s->parts[stored][i];
    const struct address address = locate(s, instr, space, parts * bits / 8);
    for (unsigned done = 0, count; done < parts; done += count) {
        const unsigned skip = done * bits / 8, align = BIT(lowest_bit(skip | address.align));
        count = bits < 32 ? 1 : dwords_at_once(space, parts - done, align);
        emit_access(s, address, bits, count, skip, align, amd_gather(s, AMD_FILE_VECTOR, data + done, count));
    }
}

static void select_access(struct amd_selector *s, ir_ref ref, enum space space)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    if ((instr->components ? instr : amd_ir(s, instr->src[instr->num_srcs - 1]))->bit_size == 1)
        amd_unsupported(s, ref);
    if (instr->components)
        select_load(s, ref, space);
    else
        select_store(s, instr, space);
}

unsigned amd_atomic_offset(const struct amd_selector *s, ir_ref ref, enum ir_atomic atomic)
{
    static const enum ir_atomic in_order[] = {IR_ATOMIC_EXCHANGE, IR_ATOMIC_COMPARE_EXCHANGE,
                                              IR_ATOMIC_ADD,      [5] = IR_ATOMIC_IMIN,
                                              IR_ATOMIC_UMIN,     IR_ATOMIC_IMAX,
                                              IR_ATOMIC_UMAX,     IR_ATOMIC_AND,
                                              IR_ATOMIC_OR,       IR_ATOMIC_XOR};
    for (unsigned offset = 0; offset < ARRAY_SIZE(in_order); offset++)
        if (in_order[offset] == atomic)
            return offset;
    amd_unsupported(s, ref);
}

static enum amd_opcode atomic_after(const struct amd_selector *s, ir_ref ref, enum amd_opcode swap,
                                    enum ir_atomic atomic)
{
    return amd_opcode_by_number[amd_opcodes[swap].encoding]
                               [amd_opcodes[swap].number + amd_atomic_offset(s, ref, atomic)];
}

enum amd_opcode amd_buffer_atomic(const struct amd_selector *s, ir_ref ref, enum ir_atomic atomic)
{
    return atomic_after(s, ref, amd_ir(s, ref)->bit_size == 64 ? AMD_BUFFER_ATOMIC_SWAP_X2 : AMD_BUFFER_ATOMIC_SWAP,
                        atomic);
}

/* The new value, then any value to compare with. They are an atomic's last two sources. */
static struct mir_operand atomic_data(struct amd_selector *s, const struct ir_instr *instr)
{
    struct mir_operand parts[4];
    unsigned count = 0;
    for (unsigned source = instr->num_srcs - 2; source < instr->num_srcs && instr->src[source]; source++)
        for (unsigned i = 0; i < amd_dwords(instr); i++)
            parts[count++] = s->parts[instr->src[source]][i];
    return amd_gather(s, AMD_FILE_VECTOR, parts, count);
}

static void emit_with_result(struct amd_selector *s, ir_ref ref, enum amd_opcode opcode, const struct mir_operand *uses,
                             unsigned count, unsigned result_size, const struct amd_attributes *attributes)
{
    struct mir_operand result = s->use_counts[ref] ? amd_temp(s, AMD_FILE_VECTOR, result_size) : AMD_NONE;
    amd_emit(s, opcode, result, uses, count, attributes)->flags |= MIR_EFFECT;
    if (result.kind)
        amd_define(s, ref, result);
}

void amd_emit_atomic(struct amd_selector *s, ir_ref ref, enum amd_opcode opcode, struct mir_operand uses[4],
                     struct amd_attributes attributes)
{
    attributes.glc = s->use_counts[ref] != 0;
    uses[3] = mir_flagged(atomic_data(s, amd_ir(s, ref)), attributes.glc ? MIR_TIED : 0);
    attributes.dmask = bit_mask(uses[3].size);
    emit_with_result(s, ref, opcode, uses, 4, uses[3].size, &attributes);
}

static void select_shared_atomic(struct amd_selector *s, ir_ref ref, const struct address *address)
{
    /* The opcodes that return a value, and those on 64 bits, are so much further on. */
    enum { RETURNING = 32, WIDE = 64 };
    static const enum amd_opcode opcodes[] = {
        [IR_ATOMIC_ADD] = AMD_DS_ADD_U32,        [IR_ATOMIC_IMIN] = AMD_DS_MIN_I32,
        [IR_ATOMIC_UMIN] = AMD_DS_MIN_U32,       [IR_ATOMIC_IMAX] = AMD_DS_MAX_I32,
        [IR_ATOMIC_UMAX] = AMD_DS_MAX_U32,       [IR_ATOMIC_AND] = AMD_DS_AND_B32,
        [IR_ATOMIC_OR] = AMD_DS_OR_B32,          [IR_ATOMIC_XOR] = AMD_DS_XOR_B32,
        [IR_ATOMIC_EXCHANGE] = AMD_DS_WRITE_B32, [IR_ATOMIC_COMPARE_EXCHANGE] = AMD_DS_CMPST_B32,
        [IR_ATOMIC_FADD] = AMD_DS_ADD_F32};
    const struct ir_instr *instr = amd_ir(s, ref);
    if (instr->memory.atomic >= ARRAY_SIZE(opcodes) ||
        (instr->memory.atomic == IR_ATOMIC_FADD && instr->bit_size != 32))
        amd_unsupported(s, ref);
    const unsigned size = amd_dwords(instr);
    const unsigned returning = instr->memory.atomic == IR_ATOMIC_FADD
                                   ? amd_opcodes[AMD_DS_ADD_RTN_F32].number - amd_opcodes[AMD_DS_ADD_F32].number
                                   : RETURNING;
    const unsigned number = amd_opcodes[opcodes[instr->memory.atomic]].number + (s->use_counts[ref] ? returning : 0) +
                            (size == 2 ? WIDE : 0);
    struct mir_operand uses[3] = {address->uses[0]};
    unsigned count = 1;
    for (unsigned source = 2; source > 0; source--)
        if (instr->src[source])
            uses[count++] = amd_gather(s, AMD_FILE_VECTOR, s->parts[instr->src[source]], size);
    emit_with_result(s, ref, amd_opcode_by_number[AMD_ENCODING_DS][number], uses, count, size, &address->attributes);
}

static void select_atomic(struct amd_selector *s, ir_ref ref, enum space space)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    if (instr->bit_size < 32)
        amd_unsupported(s, ref);
    struct address address = locate(s, instr, space, 0);
    struct mir_operand uses[AMD_MAX_SOURCES] = {address.uses[0], address.uses[1], address.uses[2]};
    if (space == SPACE_SHARED) {
        select_shared_atomic(s, ref, &address);
    } else if (space == SPACE_BUFFER) {
        amd_emit_atomic(s, ref, amd_buffer_atomic(s, ref, instr->memory.atomic), uses, address.attributes);
    } else {
        const enum amd_opcode swap = instr->bit_size == 64 ? AMD_GLOBAL_ATOMIC_SWAP_X2 : AMD_GLOBAL_ATOMIC_SWAP;
        uses[2] = atomic_data(s, instr);
        address.attributes.glc = s->use_counts[ref] != 0;
        emit_with_result(s, ref, atomic_after(s, ref, swap, instr->memory.atomic), uses, 3, amd_dwords(instr),
                         &address.attributes);
    }
}

/* A combined image and sampler is two loads, of which one may turn out unused. */
static void select_descriptor(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref), *index = amd_ir(s, instr->src[0]);
    const struct vk_pipeline_layout *layout = s->options->layout;
    const struct vk_binding_layout *binding = amd_find_binding(s->base.shader, layout, instr);

    const bool is_dynamic = vk_descriptor_is_dynamic(binding->type);
    const uint32_t set = instr->descriptor.set, size = is_dynamic ? AMD_BUFFER_DESCRIPTOR_SIZE : binding->stride;
    uint32_t start = is_dynamic ? (layout->dynamic_start[set] + binding->dynamic_index) * size : binding->offset;

    /* The load may run where the access does not, so the index must stay inside the binding. */
    struct mir_operand offset = AMD_NONE;
    if (index->op == IR_OP_LOAD_CONST)
        start += MIN(index->value, binding->count - 1) * size;
    else
        offset = amd_scalar(s, AMD_S_MUL_I32,
                            amd_scalar(s, AMD_S_MIN_U32, amd_value(s, instr->src[0]), mir_constant(binding->count - 1)),
                            mir_constant(size));
    if (start + size > spaces[SPACE_SCALAR_GLOBAL].max_immediate) {
        offset = amd_scalar(s, AMD_S_ADD_U32, or_zero(offset), mir_constant(start));
        start = 0;
    }
    const struct mir_operand pointer = is_dynamic ? s->upload : s->sets[set];
    struct mir_operand *parts = amd_new_parts(s, ref, size / DWORD);
    for (unsigned done = 0, count; done < size / DWORD; done += count) {
        count = size - done * DWORD >= AMD_IMAGE_DESCRIPTOR_SIZE ? 8 : 4;
        struct mir_operand result = amd_temp(s, AMD_FILE_SCALAR, count);
        amd_emit(s, count == 8 ? AMD_S_LOAD_DWORDX8 : AMD_S_LOAD_DWORDX4, result, AMD_USES(pointer, in_sgpr(s, offset)),
                 &(struct amd_attributes){.immediate = start + done * DWORD});
        for (unsigned i = 0; i < count; i++)
            parts[done + i] = mir_part(result, i, 1);
    }
}

static void emit_plain(struct amd_selector *s, enum amd_opcode opcode, int32_t immediate)
{
    amd_emit(s, opcode, AMD_NONE, NULL, 0, &(struct amd_attributes){.immediate = immediate});
}

/* One barrier that does the work of all those in a row up to `last`. */
static struct ir_instr join_barriers(const struct amd_selector *s, ir_ref last)
{
    struct ir_instr joined = *amd_ir(s, last);
    for (const struct ir_instr *other; (other = amd_ir(s, --last))->op == IR_OP_BARRIER;) {
        joined.barrier.execution = MAX(joined.barrier.execution, other->barrier.execution);
        joined.barrier.memory = MAX(joined.barrier.memory, other->barrier.memory);
        joined.barrier.semantics |= other->barrier.semantics;
    }
    return joined;
}

/* A workgroup's waves are spread over two compute units, each with an L0 cache of its own. */
static void select_barrier(struct amd_selector *s, ir_ref ref)
{
    if (ref + 1 < s->base.shader->main.code.count && amd_ir(s, ref + 1)->op == IR_OP_BARRIER)
        return;
    const struct ir_instr joined = join_barriers(s, ref), *instr = &joined;
    const struct ir_shader_info *info = &s->base.shader->info;
    const bool is_one_wave = ir_stage_has_workgroups(info->stage)
                                 ? ir_workgroup_invocations(info) <= AMD_WAVE_SIZE
                                 : info->stage != IR_STAGE_GEOMETRY || s->binary->stage == AMD_STAGE_LEGACY_GEOMETRY;
    const enum ir_scope scope = instr->barrier.memory;
    const bool reaches_others = scope == IR_SCOPE_DEVICE || (scope == IR_SCOPE_WORKGROUP && !is_one_wave);
    const uint32_t semantics = reaches_others ? instr->barrier.semantics : 0;
    const bool orders_memory = semantics & (IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    if (orders_memory || semantics & IR_SEMANTICS_SHARED)
        emit_plain(s, AMD_S_WAITCNT,
                   amd_pack_wait((struct amd_wait_counts){orders_memory ? 0 : AMD_MAX_VMCNT, 0, AMD_MAX_EXPCNT}));
    if (orders_memory)
        amd_emit(s, AMD_S_WAITCNT_VSCNT, AMD_NONE, AMD_USES(amd_special(AMD_NULL)), NULL);
    if (instr->barrier.execution >= IR_SCOPE_WORKGROUP && !is_one_wave)
        emit_plain(s, AMD_S_BARRIER, 0);
    if (orders_memory && semantics & IR_SEMANTICS_ACQUIRE) {
        if (scope == IR_SCOPE_DEVICE)
            emit_plain(s, AMD_BUFFER_GL1_INV, 0);
        emit_plain(s, AMD_BUFFER_GL0_INV, 0);
    }
}

bool amd_select_memory(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    switch (instr->op) {
    case IR_OP_DESCRIPTOR: select_descriptor(s, ref); break;
    case IR_OP_AMD_LOAD_DESCRIPTOR:
        amd_define(s, ref,
                   amd_emit(s, AMD_S_LOAD_DWORDX4, amd_temp(s, AMD_FILE_SCALAR, 4),
                            AMD_USES(amd_value(s, instr->src[0]), amd_special(AMD_NULL)), NULL)
                       ->defs[0]);
        break;
    case IR_OP_BUFFER_SIZE: s->parts[ref] = &s->parts[instr->src[0]][BUFFER_SIZE_DWORD]; break;
    case IR_OP_LOAD_UBO:
    case IR_OP_LOAD_SSBO:
    case IR_OP_STORE_SSBO: select_access(s, ref, SPACE_BUFFER); break;
    case IR_OP_LOAD_GLOBAL:
    case IR_OP_STORE_GLOBAL: select_access(s, ref, SPACE_GLOBAL); break;
    case IR_OP_LOAD_SHARED:
    case IR_OP_STORE_SHARED: select_access(s, ref, SPACE_SHARED); break;
    case IR_OP_LOAD_SCRATCH:
    case IR_OP_STORE_SCRATCH: select_access(s, ref, SPACE_SCRATCH); break;
    case IR_OP_SSBO_ATOMIC: select_atomic(s, ref, SPACE_BUFFER); break;
    case IR_OP_GLOBAL_ATOMIC: select_atomic(s, ref, SPACE_GLOBAL); break;
    case IR_OP_SHARED_ATOMIC: select_atomic(s, ref, SPACE_SHARED); break;
    case IR_OP_BARRIER: select_barrier(s, ref); break;
    case IR_OP_CONSTANT_ADDRESS:
        amd_define(s, ref,
                   amd_emit(s, AMD_PSEUDO_CONSTANT_ADDRESS, amd_temp(s, AMD_FILE_SCALAR, 2), NULL, 0, NULL)->defs[0]);
        break;
    default: return false;
    }
    return true;
}
