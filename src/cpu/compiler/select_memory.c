/* Loads, stores, atomics and calls. lower_memory.c has left only the kinds that x86 does directly. */
#include "cpu/compiler/select.h"

enum { PREFETCH_DISTANCE = 128 };

struct address {
    struct mir_operand base, index;
    uint32_t offset;
};

/* Takes a constant that is added to `*ref` out of it. */
static uint32_t peel_constant(const struct cpu_selector *s, ir_ref *ref)
{
    const struct ir_instr *instr = cpu_ir(s, *ref);
    if (instr->op != IR_OP_IADD || instr->bit_size != 32 || !cpu_is_const(s, instr->src[1]))
        return 0;
    *ref = instr->src[0];
    return cpu_ir(s, instr->src[1])->value;
}

static struct address base_address(struct cpu_selector *s, ir_ref base)
{
    const struct ir_instr *instr = cpu_ir(s, base);
    if (instr->op == IR_OP_FRAME_ADDRESS)
        return (struct address){mir_register(CPU_GENERAL, CPU_FRAME, 1),
                                .offset = sizeof(struct cpu_frame) + instr->attr[0]};
    if (instr->op == IR_OP_SHARED_ADDRESS)
        return (struct address){mir_register(CPU_GENERAL, CPU_STACK, 1), .offset = sizeof(struct cpu_stack)};
    if (instr->op == IR_OP_IADD && cpu_is_const(s, instr->src[1]) && cpu_ir(s, instr->src[1])->value <= UINT16_MAX)
        return (struct address){cpu_scalar(s, instr->src[0]), .offset = cpu_ir(s, instr->src[1])->value};
    return (struct address){cpu_scalar(s, base)};
}

/* What is left of an offset without its constant may be negative. */
static struct mir_operand widened_index(struct cpu_selector *s, ir_ref ref)
{
    struct cpu_value *value = &s->values[ref];
    if (value->index_block != s->values[s->current].block) {
        value->index = cpu_general_op(s, X86_MOVSXD, 8, cpu_nothing, cpu_anywhere(s, cpu_scalar(s, ref)), 0).temp;
        value->index_block = s->values[s->current].block;
    }
    return (struct mir_operand){.kind = MIR_TEMP, .temp = value->index, .file = CPU_GENERAL, .size = 1};
}

static struct address address_of(struct cpu_selector *s, ir_ref base, ir_ref offset)
{
    struct address address = base_address(s, base);
    address.offset += peel_constant(s, &offset);
    if (cpu_is_const(s, offset))
        address.offset += cpu_ir(s, offset)->value;
    else
        address.index = widened_index(s, offset);
    return address;
}

static struct address moved(struct address address, uint32_t bytes)
{
    address.offset += bytes;
    return address;
}

static struct mir_instr *append_access(struct cpu_selector *s, enum x86_op op, unsigned num_defs, unsigned size,
                                       struct address address)
{
    struct mir_instr *instr = mir_append(&s->program->mir, CPU_X86 + op, num_defs, CPU_USE_INDEX + 1);
    instr->uses[CPU_USE_BASE] = address.base;
    instr->uses[CPU_USE_INDEX] = address.index;
    instr->attr[CPU_OFFSET] = address.offset;
    instr->attr[CPU_SIZE] = size;
    return instr;
}

static struct mir_instr *load(struct cpu_selector *s, enum x86_op op, enum cpu_file file, unsigned size,
                              struct address address)
{
    struct mir_instr *instr = append_access(s, op, 1, size, address);
    instr->defs[0] = cpu_new_temp(s, file);
    return instr;
}

static struct mir_instr *store(struct cpu_selector *s, enum x86_op op, unsigned size, struct address address,
                               struct mir_operand value)
{
    struct mir_instr *instr = append_access(s, op, 0, size, address);
    instr->uses[CPU_USE_SECOND] = value;
    return instr;
}

static struct mir_operand select_uniform_load(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    struct address address = address_of(s, instr->src[0], instr->src[1]);
    if (instr->bit_size == 32 && !s->values[ref].wants_scalar)
        return load(s, X86_VBROADCASTSS, CPU_VECTOR, s->vector_size, address)->defs[0];
    enum x86_op op = instr->bit_size == 8 ? X86_MOVZX8 : instr->bit_size == 16 ? X86_MOVZX16 : X86_MOV;
    return load(s, op, CPU_GENERAL, instr->bit_size == 64 ? 8 : 4, address)->defs[0];
}

static void select_uniform_store(struct cpu_selector *s, const struct ir_instr *instr)
{
    unsigned size = cpu_ir(s, instr->src[2])->bit_size / 8;
    struct address address = address_of(s, instr->src[0], instr->src[1]);
    if (size == 4 && s->values[instr->src[2]].in_vector)
        store(s, X86_VMOVD_OUT, QUAD_SIZE, address, cpu_vector(s, instr->src[2]));
    else
        store(s, size == 1 ? X86_STORE8 : X86_STORE, size, address, cpu_scalar(s, instr->src[2]));
}

/* Loads `size` bytes, 16 or 32, into the part of `vector` with this index. */
static struct mir_operand load_part(struct cpu_selector *s, struct mir_operand vector, unsigned index, unsigned size,
                                    struct address address)
{
    if (!index)
        return load(s, X86_VMOVUPS, CPU_VECTOR, size, address)->defs[0];
    struct mir_instr *insert =
        load(s, size == QUAD_SIZE ? X86_VINSERT128 : X86_VINSERT256, CPU_VECTOR, s->vector_size, address);
    insert->uses[CPU_USE_FIRST] = vector;
    insert->attr[CPU_IMM] = index;
    return insert->defs[0];
}

static bool is_always_true(const struct cpu_selector *s, ir_ref mask)
{
    return !mask || (cpu_is_const(s, mask) && cpu_ir(s, mask)->value);
}

static struct mir_operand select_load_lanes(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct address address = address_of(s, instr->src[0], instr->src[1]);
    if (instr->op == IR_OP_LOAD_LANES && instr->lanes.run) {
        struct mir_operand vector = cpu_nothing;
        for (unsigned i = 0; i < s->program->width / instr->lanes.run; i++)
            vector = load_part(s, vector, i, 4 * instr->lanes.run, moved(address, i * instr->lanes.pitch));
        return vector;
    }

    /* The vectors of a workgroup take turns, which hides from the processor that each reads on from the one before. */
    if (address.base.kind == MIR_TEMP && !cpu_is_const(s, instr->src[1]) &&
        ir_function_uses(&s->base.shader->main, IR_OP_YIELD))
        append_access(s, X86_PREFETCH, 0, 1, moved(address, PREFETCH_DISTANCE));

    enum x86_op op = instr->bit_size == 8 ? X86_VPMOVZXBD : instr->bit_size == 16 ? X86_VPMOVZXWD : X86_VMOVUPS;
    if (instr->op == IR_OP_LOAD_LANES || is_always_true(s, instr->src[2]))
        return load(s, op, CPU_VECTOR, s->vector_size, address)->defs[0];
    struct mir_operand mask = cpu_mask(s, instr->src[2]);
    struct mir_instr *masked = load(s, s->avx512 ? op : X86_VPMASKMOVD, CPU_VECTOR, s->vector_size, address);
    masked->uses[s->avx512 ? CPU_USE_EXTRA : CPU_USE_FIRST] = mask;
    masked->attr[CPU_VARIANT] = s->avx512 ? CPU_ZEROING : 0;
    return masked->defs[0];
}

/* The vector that is shuffled can stay in memory, if the instruction before has loaded it just for this. */
static struct mir_operand select_permute(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    const bool is_pair = instr->op == IR_OP_PERMUTE_PAIR;
    const enum x86_op op = is_pair ? X86_VPERMT2D : X86_VPERMD;
    const ir_ref last = instr->src[is_pair];
    const struct ir_instr *loaded = cpu_ir(s, last);
    const struct mir_operand lanes = cpu_vector(s, instr->src[1 + is_pair]);
    const struct mir_operand low = is_pair ? cpu_tied(cpu_vector(s, instr->src[0])) : cpu_nothing;

    struct mir_instr *permute;
    if (last == ref - 1 && loaded->op == IR_OP_LOAD_LANES && !loaded->lanes.run && s->values[last].uses == 1)
        permute = load(s, op, CPU_VECTOR, s->vector_size, address_of(s, loaded->src[0], loaded->src[1]));
    else
        permute = cpu_append(s, op, CPU_VECTOR, s->vector_size, lanes, cpu_anywhere(s, cpu_vector(s, last)), 0);
    permute->uses[CPU_USE_FIRST] = lanes;
    permute->uses[CPU_USE_EXTRA] = low;
    return permute->defs[0];
}

static void store_parts(struct cpu_selector *s, const struct ir_instr *instr, struct address address,
                        struct mir_operand value)
{
    unsigned size = 4 * instr->lanes.run;
    store(s, X86_VSTORE, size, address, value);
    for (unsigned i = 1; i < s->vector_size / size; i++)
        store(s, size == QUAD_SIZE ? X86_VEXTRACT128 : X86_VEXTRACT256, s->vector_size,
              moved(address, i * instr->lanes.pitch), value)
            ->attr[CPU_IMM] = i;
}

static void select_store_lanes(struct cpu_selector *s, const struct ir_instr *instr)
{
    unsigned bit_size = cpu_ir(s, instr->src[2])->bit_size;
    struct address address = address_of(s, instr->src[0], instr->src[1]);
    struct mir_operand value = cpu_vector(s, instr->src[2]);
    struct mir_operand mask = is_always_true(s, instr->src[3]) ? cpu_nothing : cpu_mask(s, instr->src[3]);
    if (instr->lanes.run) {
        store_parts(s, instr, address, value);
    } else if (s->avx512) {
        enum x86_op op = bit_size == 8 ? X86_VPMOVDB : bit_size == 16 ? X86_VPMOVDW : X86_VSTORE;
        store(s, op, s->vector_size, address, value)->uses[CPU_USE_EXTRA] = mask;
    } else if (bit_size < 32) {
        store(s, bit_size == 8 ? X86_VMOVQ_OUT : X86_VSTORE, QUAD_SIZE, address, cpu_narrow(s, value, bit_size));
    } else {
        store(s, mask.kind ? X86_VPMASKMOVD_OUT : X86_VSTORE, s->vector_size, address, value)->uses[CPU_USE_FIRST] =
            mask;
    }
}

static struct mir_operand select_load_quads(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand vector = cpu_nothing;
    for (unsigned quad = 0; quad + 1 < instr->num_srcs; quad++)
        vector = load_part(s, vector, quad, QUAD_SIZE,
                           moved(address_of(s, instr->src[0], instr->src[1 + quad]), instr->attr[0]));
    return vector;
}

static void select_xor_quads(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand value = cpu_vector(s, instr->src[1]);
    for (unsigned quad = 0; quad + 2 < instr->num_srcs; quad++) {
        struct address address = moved(address_of(s, instr->src[0], instr->src[2 + quad]), instr->attr[0]);
        struct mir_operand part = quad ? cpu_vector_op(s, X86_VEXTRACT128, cpu_nothing, value, (int32_t)quad) : value;
        struct mir_instr *flip = load(s, X86_VPXOR, CPU_VECTOR, QUAD_SIZE, address);
        flip->uses[CPU_USE_FIRST] = part;
        store(s, X86_VSTORE, QUAD_SIZE, address, flip->defs[0]);
    }
}

/* Stores each lane's offset, or its whole address, where CPU_GATHER looks for it. Returns what they are added to. */
static struct address store_addresses(struct cpu_selector *s, const struct ir_instr *gather)
{
    struct address frame = {mir_register(CPU_GENERAL, CPU_FRAME, 1), .offset = offsetof(struct cpu_frame, addresses)};
    const struct ir_instr *base = cpu_ir(s, gather->src[0]);
    ir_ref offset = gather->src[1];
    if (!ir_is_divergent(base)) {
        struct address address = gather->op == IR_OP_GATHER_ROWS
                                     ? (struct address){cpu_scalar(s, gather->src[0])}
                                     : moved(base_address(s, gather->src[0]), peel_constant(s, &offset));
        store(s, X86_VSTORE, s->vector_size, frame, cpu_vector(s, offset));
        return address;
    }
    assert(cpu_is_const(s, offset));
    struct cpu_pair addresses = cpu_pair(s, gather->src[0]);
    for (unsigned half = 0; half < 2; half++)
        store(s, X86_VSTORE, s->vector_size, moved(frame, half * s->vector_size), addresses.halves[half]);
    return (struct address){.offset = cpu_ir(s, offset)->value};
}

static struct mir_instr *append_part(struct cpu_selector *s, enum cpu_op op, struct address address,
                                     struct mir_operand second, unsigned size, unsigned part)
{
    bool is_gather = op == CPU_GATHER;
    bool pairs_offsets = is_gather && size <= 8 && mir_in_register(&address.base);
    struct mir_instr *instr = mir_append(&s->program->mir, op, 2 + is_gather + pairs_offsets, 2);
    if (pairs_offsets)
        instr->defs[3] = mir_flagged(cpu_new_temp(s, CPU_GENERAL), MIR_EARLY);
    instr->defs[0] = mir_flagged(cpu_new_temp(s, CPU_GENERAL), MIR_EARLY);
    if (size != QUAD_SIZE || mir_in_register(&second))
        instr->defs[1] = mir_flagged(cpu_new_temp(s, CPU_VECTOR), is_gather ? 0 : MIR_EARLY);
    instr->flags = is_gather ? 0 : MIR_EFFECT;
    instr->uses[0] = address.base;
    instr->uses[1] = second;
    instr->attr[CPU_OFFSET] = address.offset;
    instr->attr[CPU_SIZE] = size;
    instr->attr[CPU_IMM] = part;
    return instr;
}

static struct mir_operand shuffle(struct cpu_selector *s, const struct mir_operand pair[2], int32_t pattern)
{
    return cpu_vector_op(s, X86_VSHUFPS, pair[0], pair[1], pattern);
}

enum { LOW_HALVES = SHUFFLE(0, 1, 0, 1), HIGH_HALVES = SHUFFLE(2, 3, 2, 3) };

/* The components become consecutive temporaries, and the first stands for them all. */
static struct mir_operand select_gather(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct address address = store_addresses(s, instr);
    unsigned size = instr->components * instr->bit_size / 8;
    struct mir_operand below = instr->op == IR_OP_GATHER_ROWS ? cpu_scalar(s, instr->src[2]) : cpu_nothing;
    struct mir_operand parts[4], pairs[2][2];
    for (unsigned part = 0; part < (size > 8 ? 4u : instr->components); part++)
        parts[part] = append_part(s, CPU_GATHER, address, below, size, part)->defs[2] = cpu_new_temp(s, CPU_VECTOR);
    if (instr->components == 1)
        return parts[0];

    for (unsigned half = 0; half < 2; half++) {
        pairs[0][half] = size > 8 ? shuffle(s, &parts[2 * half], LOW_HALVES) : parts[half];
        pairs[1][half] = size > 8 ? shuffle(s, &parts[2 * half], HIGH_HALVES) : cpu_nothing;
    }
    for (unsigned i = 0; i < instr->components; i++)
        parts[i] = shuffle(s, pairs[i / 2], i & 1 ? SHUFFLE(1, 3, 1, 3) : SHUFFLE(0, 2, 0, 2));
    return parts[0];
}

static struct mir_operand component_of(struct cpu_selector *s, ir_ref ref, unsigned component)
{
    const struct ir_instr *value = cpu_ir(s, ref);
    component = MIN(component, value->components - 1u);
    if (value->op == IR_OP_VEC)
        return cpu_vector(s, value->src[component]);
    if (value->op == IR_OP_LOAD_CONST)
        return cpu_constant(s, CPU_VECTOR, ir_const_component(value, component));
    return value->components > 1 ? cpu_temp(s, s->values[ref].vector - 1 + component) : cpu_vector(s, ref);
}

static void select_scatter(struct cpu_selector *s, const struct ir_instr *instr)
{
    const struct ir_instr *value = cpu_ir(s, instr->src[2]);
    unsigned size = value->components * value->bit_size / 8;
    struct mir_operand words[4], pairs[2];
    for (unsigned i = 0; i < 4; i++)
        words[i] = component_of(s, instr->src[2], i);
    struct address address = store_addresses(s, instr);
    for (unsigned part = 0; part < (size > 8 ? 4u : value->components); part++) {
        enum x86_op interleave = (size > 8 ? part / 2 : part) ? X86_VUNPCKHPS : X86_VUNPCKLPS;
        for (unsigned i = 0; size > 4 && (size == 8 || part % 2 == 0) && i < 2; i++)
            pairs[i] = cpu_vector_op(s, interleave, words[2 * i], words[2 * i + 1], 0);
        struct mir_operand pieces = size > 8    ? shuffle(s, pairs, part % 2 ? HIGH_HALVES : LOW_HALVES)
                                    : size == 8 ? pairs[0]
                                                : words[0];
        append_part(s, CPU_SCATTER, address, pieces, size, part);
    }
}

static struct mir_operand select_atomic(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum ir_atomic kind = instr->memory.atomic;
    struct address address = address_of(s, instr->src[0], instr->src[1]);
    struct mir_operand value = cpu_scalar(s, instr->src[2]);
    struct mir_operand compare = instr->src[3] ? cpu_scalar(s, instr->src[3]) : cpu_nothing;
    enum x86_op op = kind == IR_ATOMIC_ADD ? X86_XADD : kind == IR_ATOMIC_EXCHANGE ? X86_XCHG : X86_CMPXCHG;
    struct mir_instr *atomic = load(s, op, CPU_GENERAL, instr->bit_size / 8, address);
    atomic->flags = MIR_EFFECT;
    atomic->uses[CPU_USE_SECOND] = op == X86_CMPXCHG ? value : cpu_tied(value);
    if (op == X86_CMPXCHG) {
        atomic->uses[CPU_USE_FIRST] = mir_fixed(compare, CPU_RAX);
        atomic->defs[0] = mir_fixed(atomic->defs[0], CPU_RAX);
    }
    return atomic->defs[0];
}

static void select_call(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand operands[1 + CPU_MAX_ARGUMENTS];
    if (instr->num_srcs > ARRAY_SIZE(operands))
        cpu_refuse(s, instr);
    for (unsigned i = 0; i < instr->num_srcs; i++)
        operands[i] = mir_fixed(cpu_scalar(s, instr->src[i]), i ? cpu_argument_registers[i - 1] : CPU_RAX);
    struct mir_instr *call = mir_append(&s->program->mir, CPU_CALL, 0, instr->num_srcs);
    call->flags = MIR_CALL;
    memcpy(call->uses, operands, instr->num_srcs * sizeof *operands);
}

static struct mir_operand select_vector_index(struct cpu_selector *s)
{
    struct address address = {mir_register(CPU_GENERAL, CPU_FRAME, 1), .offset = offsetof(struct cpu_frame, index)};
    return load(s, X86_MOV, CPU_GENERAL, 4, address)->defs[0];
}

bool cpu_select_memory(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    switch (instr->op) {
    case IR_OP_FRAME_ADDRESS:
    case IR_OP_SHARED_ADDRESS:
        cpu_define(s, ref, load(s, X86_LEA, CPU_GENERAL, 8, base_address(s, ref))->defs[0]);
        break;
    case IR_OP_VECTOR_INDEX: cpu_define(s, ref, select_vector_index(s)); break;
    case IR_OP_LOAD_GLOBAL: cpu_define(s, ref, select_uniform_load(s, ref)); break;
    case IR_OP_LOAD_RUN:
    case IR_OP_LOAD_LANES: cpu_define(s, ref, select_load_lanes(s, instr)); break;
    case IR_OP_PERMUTE_LANES:
    case IR_OP_PERMUTE_PAIR: cpu_define(s, ref, select_permute(s, ref)); break;
    case IR_OP_LOAD_QUADS: cpu_define(s, ref, select_load_quads(s, instr)); break;
    case IR_OP_GATHER_ROWS:
    case IR_OP_GATHER: cpu_define(s, ref, select_gather(s, instr)); break;
    case IR_OP_SCALAR_ATOMIC: cpu_define(s, ref, select_atomic(s, instr)); break;
    case IR_OP_STORE_GLOBAL: select_uniform_store(s, instr); break;
    case IR_OP_STORE_LANES: select_store_lanes(s, instr); break;
    case IR_OP_SCATTER: select_scatter(s, instr); break;
    case IR_OP_XOR_QUADS: select_xor_quads(s, instr); break;
    case IR_OP_PREFETCH: append_access(s, X86_PREFETCH, 0, 1, address_of(s, instr->src[0], instr->src[1])); break;
    case IR_OP_CALL_ROUTINE: select_call(s, instr); break;
    case IR_OP_YIELD: mir_append(&s->program->mir, CPU_YIELD, 0, 0)->flags = MIR_CALL; break;
    default: return false;
    }
    return true;
}
