/* A whole workgroup runs each instruction together, under a mask, so barriers need no work. */
#include "interpreter.h"

#include "compiler/ir/fold.h"

enum { MAX_TURNS = 1 << 21, UNDEFINED_BYTE = 0xa5 };

struct value {
    uint64_t c[IR_MAX_COMPONENTS];
};

struct machine {
    const struct ir_shader *shader;
    const struct interpreter_job *job;
    const struct ir_instr *code;
    unsigned lanes;
    uint32_t workgroup;
    struct value *values; /* by instruction, then by lane */
    struct value *passing;
    bool *halted;
    uint8_t *shared, *scratch;
};

#define for_each_lane(lane, m, active)                     \
    for (unsigned lane = 0; (lane) < (m)->lanes; (lane)++) \
        if ((active)[lane])

static struct value *value_at(const struct machine *m, ir_ref ref, unsigned lane)
{
    return &m->values[(size_t)ref * m->lanes + lane];
}

static uint64_t source(const struct machine *m, const struct ir_instr *instr, unsigned index, unsigned lane)
{
    return value_at(m, instr->src[index], lane)->c[0];
}

static _Noreturn void fail(const struct machine *m, const struct ir_instr *instr, const char *cause)
{
    arena_fail(m->shader->arena, "ssa_%td (%s): %s", instr - m->code, ir_op_infos[instr->op].name, cause);
}

static uint64_t combine(enum ir_op op, unsigned bit_size, uint64_t x, uint64_t y)
{
    uint64_t result = 0;
    ir_evaluate(&(struct ir_instr){.op = op, .bit_size = bit_size}, bit_size, (uint64_t[]){x, y}, &result);
    return result;
}

static struct interpreter_buffer find_memory(const struct machine *m, const struct ir_instr *instr, unsigned lane,
                                             uint32_t *offset)
{
    const struct ir_shader_info *info = &m->shader->info;
    switch (instr->op) {
    case IR_OP_LOAD_PUSH_CONSTANT: return m->job->push_constants;
    case IR_OP_LOAD_CONSTANT: return (struct interpreter_buffer){(void *)m->shader->constant_data, info->constant_size};
    case IR_OP_LOAD_SHARED:
    case IR_OP_STORE_SHARED:
    case IR_OP_SHARED_ATOMIC: return (struct interpreter_buffer){m->shared, info->shared_size};
    case IR_OP_LOAD_SCRATCH:
    case IR_OP_STORE_SCRATCH:
        return (struct interpreter_buffer){m->scratch + (size_t)lane * info->scratch_size, info->scratch_size};
    default: break;
    }
    for (unsigned i = 0; i < INTERPRETER_MAX_BUFFERS && ir_op_infos[instr->op].offset_source == 1; i++) {
        uint64_t distance = source(m, instr, 0, lane) - (uintptr_t)m->job->buffers[i].bytes;
        if (distance < m->job->buffers[i].size) {
            *offset += distance;
            return m->job->buffers[i];
        }
    }
    fail(m, instr, "there is no such memory");
}

static uint64_t apply_atomic(const struct machine *m, const struct ir_instr *instr, unsigned lane, uint64_t old)
{
    static const enum ir_op ops[] = {
        [IR_ATOMIC_ADD] = IR_OP_IADD,  [IR_ATOMIC_IMIN] = IR_OP_IMIN, [IR_ATOMIC_UMIN] = IR_OP_UMIN,
        [IR_ATOMIC_IMAX] = IR_OP_IMAX, [IR_ATOMIC_UMAX] = IR_OP_UMAX, [IR_ATOMIC_AND] = IR_OP_IAND,
        [IR_ATOMIC_OR] = IR_OP_IOR,    [IR_ATOMIC_XOR] = IR_OP_IXOR,  [IR_ATOMIC_FADD] = IR_OP_FADD,
        [IR_ATOMIC_FMIN] = IR_OP_FMIN, [IR_ATOMIC_FMAX] = IR_OP_FMAX,
    };
    uint64_t operand = source(m, instr, instr->num_srcs - 2, lane);
    if (instr->memory.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        return old == source(m, instr, instr->num_srcs - 1, lane) ? operand : old;
    return instr->memory.atomic == IR_ATOMIC_EXCHANGE
               ? operand
               : combine(ops[instr->memory.atomic], instr->bit_size, old, operand);
}

static struct value access_memory(const struct machine *m, const struct ir_instr *instr, unsigned lane)
{
    unsigned index = ir_op_infos[instr->op].offset_source;
    const struct ir_instr *data = instr->components ? instr : &m->code[instr->src[index + 1]];
    size_t stride = DIV_ROUND_UP(MIN(data->bit_size, 64), 8);
    uint32_t offset = source(m, instr, index, lane);
    struct interpreter_buffer memory = find_memory(m, instr, lane, &offset);
    if (offset + stride * data->components > memory.size || offset % instr->memory.align)
        fail(m, instr, "out of bounds, or not aligned");

    struct value result = {0};
    for (unsigned c = 0; c < data->components; c++) {
        uint8_t *place = (uint8_t *)memory.bytes + offset + c * stride;
        uint64_t loaded = 0;
        memcpy(&loaded, place, stride);
        result.c[c] = loaded;
        if (ir_has_trait(instr, IR_TRAIT_EFFECT)) {
            uint64_t stored = instr->components ? apply_atomic(m, instr, lane, result.c[c])
                                                : value_at(m, instr->src[index + 1], lane)->c[c];
            memcpy(place, &stored, stride);
        }
    }
    return result;
}

static struct value system_value(const struct machine *m, const struct ir_instr *instr, unsigned lane)
{
    const uint16_t *size = m->shader->info.workgroup_size;
    unsigned width = m->job->subgroup_size;
    struct value local = {{lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]}};
    switch (instr->attr[0]) {
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID: return local;
    case IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID: local.c[0] += (uint64_t)m->workgroup * size[0]; return local;
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX: return (struct value){{lane}};
    case IR_SYSTEM_VALUE_WORKGROUP_ID: return (struct value){{m->workgroup}};
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS: return (struct value){{m->job->workgroups, 1, 1}};
    case IR_SYSTEM_VALUE_SUBGROUP_INVOCATION: return (struct value){{lane % width}};
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return (struct value){{width}};
    case IR_SYSTEM_VALUE_SUBGROUP_ID: return (struct value){{lane / width}};
    case IR_SYSTEM_VALUE_NUM_SUBGROUPS: return (struct value){{DIV_ROUND_UP(m->lanes, width)}};
    default: fail(m, instr, "a compute shader has no such value");
    }
}

static uint64_t identity(enum ir_op op, unsigned bit_size)
{
    switch (op) {
    case IR_OP_IMUL: return 1;
    case IR_OP_FMUL: return ir_float_bits(1, bit_size);
    case IR_OP_IMIN: return bit_mask(bit_size - 1);
    case IR_OP_IMAX: return BIT64(bit_size - 1);
    case IR_OP_UMIN:
    case IR_OP_IAND: return bit_mask(bit_size);
    case IR_OP_FMIN: return ir_float_bits(__builtin_inf(), bit_size);
    case IR_OP_FMAX: return ir_float_bits(-__builtin_inf(), bit_size);
    default: return 0;
    }
}

/* `peers` has a bit for each active lane of the subgroup, which starts at `first`. */
static struct value reduce(const struct machine *m, const struct ir_instr *instr, unsigned first, unsigned place,
                           uint64_t peers)
{
    static const enum ir_op ops[IR_REDUCTION_COUNT] = {IR_OP_IADD, IR_OP_FADD, IR_OP_IMUL, IR_OP_FMUL, IR_OP_IMIN,
                                                       IR_OP_UMIN, IR_OP_FMIN, IR_OP_IMAX, IR_OP_UMAX, IR_OP_FMAX,
                                                       IR_OP_IAND, IR_OP_IOR,  IR_OP_IXOR};
    unsigned cluster = instr->attr[1];
    if (instr->op != IR_OP_REDUCE)
        peers &= bit_mask(place + (instr->op == IR_OP_INCLUSIVE_SCAN));
    else if (cluster)
        peers &= bit_mask(cluster) << place / cluster * cluster;

    struct value result = {0};
    enum ir_op op = ops[instr->attr[0]];
    for (unsigned c = 0; c < instr->components; c++) {
        result.c[c] = identity(op, instr->bit_size);
        for_each_bit (peer, peers)
            result.c[c] = combine(op, instr->bit_size, result.c[c], value_at(m, instr->src[0], first + peer)->c[c]);
    }
    return result;
}

static struct value subgroup_value(const struct machine *m, const struct ir_instr *instr, unsigned lane,
                                   const bool *active)
{
    unsigned place = lane % m->job->subgroup_size, first = lane - place, from;
    uint64_t peers = 0, votes = 0;
    for (unsigned i = 0; i < m->job->subgroup_size && first + i < m->lanes; i++) {
        peers |= (uint64_t)active[first + i] << i;
        votes |= (uint64_t)(active[first + i] && instr->num_srcs && source(m, instr, 0, first + i)) << i;
    }
    switch (instr->op) {
    case IR_OP_ELECT: return (struct value){{place == lowest_bit(peers)}};
    case IR_OP_VOTE_ANY: return (struct value){{votes != 0}};
    case IR_OP_VOTE_ALL: return (struct value){{votes == peers}};
    case IR_OP_BALLOT: return (struct value){{votes}};
    case IR_OP_REDUCE:
    case IR_OP_INCLUSIVE_SCAN:
    case IR_OP_EXCLUSIVE_SCAN: return reduce(m, instr, first, place, peers);
    case IR_OP_READ_FIRST_INVOCATION: from = lowest_bit(peers); break;
    case IR_OP_READ_INVOCATION:
    case IR_OP_SHUFFLE: from = source(m, instr, 1, lane); break;
    case IR_OP_QUAD_SWIZZLE: from = place / 4 * 4 + (instr->attr[0] >> place % 4 * 2 & 3); break;
    default: fail(m, instr, "the interpreter does not run this");
    }
    if (from >= m->job->subgroup_size || !(peers >> from & 1))
        fail(m, instr, "it reads a lane that is not active");
    return *value_at(m, instr->src[0], first + from);
}

static uint64_t component_value(const struct machine *m, const struct ir_instr *instr, unsigned lane, unsigned c)
{
    switch (instr->op) {
    case IR_OP_LOAD_CONST: return ir_const_component(instr, c);
    case IR_OP_UNDEF: return UINT64_MAX / UINT8_MAX * UNDEFINED_BYTE & bit_mask(instr->bit_size);
    case IR_OP_VEC: return source(m, instr, c, lane);
    case IR_OP_EXTRACT: return value_at(m, instr->src[0], lane)->c[instr->attr[0]];
    case IR_OP_INVERSE_BALLOT: return source(m, instr, 0, lane) >> lane % m->job->subgroup_size & 1;
    case IR_OP_DESCRIPTOR: return (uintptr_t)m->job->buffers[instr->descriptor.binding % INTERPRETER_MAX_BUFFERS].bytes;
    default: break;
    }
    uint64_t sources[4], result;
    for (unsigned i = 0; i < MIN(instr->num_srcs, ARRAY_SIZE(sources)); i++)
        sources[i] = value_at(m, instr->src[i], lane)->c[c];
    if (!instr->num_srcs || !ir_evaluate(instr, m->code[instr->src[0]].bit_size, sources, &result))
        fail(m, instr, "the interpreter does not run this");
    return result;
}

static struct value evaluate(const struct machine *m, const struct ir_instr *instr, unsigned lane, const bool *active)
{
    if (ir_op_infos[instr->op].offset_source >= 0)
        return access_memory(m, instr, lane);
    if (ir_has_trait(instr, IR_TRAIT_CONVERGENT))
        return subgroup_value(m, instr, lane, active);
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE)
        return system_value(m, instr, lane);
    if (!instr->components && instr->op != IR_OP_BARRIER && instr->op != IR_OP_NOP)
        fail(m, instr, "the interpreter does not run this");
    struct value result = {0};
    for (unsigned c = 0; c < instr->components; c++)
        result.c[c] = component_value(m, instr, lane, c);
    return result;
}

/* Gives the sources of `way` to the phis after `target`, all at once. */
static void pass_values(const struct machine *m, ir_ref way, ir_ref target, const bool *active)
{
    const struct ir_instr *instr = &m->code[way];
    for_each_lane (lane, m, active) {
        for (unsigned i = 0; i < instr->num_srcs; i++)
            m->passing[i] = *value_at(m, instr->src[i], lane);
        for (unsigned i = 0; i < instr->num_srcs; i++)
            *value_at(m, target + 1 + i, lane) = m->passing[i];
    }
}

static void run(const struct machine *m, ir_ref ref, ir_ref end, bool *active);

static void run_if(const struct machine *m, ir_ref ref, bool *active)
{
    const struct ir_instr *start = &m->code[ref];
    bool taken[m->lanes];
    for (unsigned lane = 0; lane < m->lanes; lane++) {
        taken[lane] = active[lane] && source(m, start, 0, lane);
        active[lane] &= !taken[lane];
    }
    run(m, ref + 1, start->flow.middle, taken);
    pass_values(m, start->flow.middle, start->flow.end, taken);
    run(m, start->flow.middle + 1, start->flow.end, active);
    pass_values(m, start->flow.end, start->flow.end, active);
    for (unsigned lane = 0; lane < m->lanes; lane++)
        active[lane] |= taken[lane];
}

static void run_loop(const struct machine *m, ir_ref ref, bool *active)
{
    ir_ref end = m->code[ref].flow.end;
    bool turning[m->lanes];
    memcpy(turning, active, m->lanes);
    pass_values(m, ref, ref, turning);
    for (unsigned turn = 0; memchr(turning, true, m->lanes); turn++) {
        if (turn == MAX_TURNS)
            fail(m, &m->code[ref], "it does not end");
        run(m, ref + 1, end, turning);
        pass_values(m, end, ref, turning);
    }
    for (unsigned lane = 0; lane < m->lanes; lane++)
        active[lane] &= !m->halted[lane];
}

/* Lanes that jump are taken out of `active`. */
static void run(const struct machine *m, ir_ref ref, ir_ref end, bool *active)
{
    for (; ref < end && memchr(active, true, m->lanes); ref++) {
        const struct ir_instr *instr = &m->code[ref];
        if (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP) {
            (instr->op == IR_OP_IF ? run_if : run_loop)(m, ref, active);
            ref = instr->flow.end;
        } else if (ir_is_jump(instr)) {
            if (instr->op == IR_OP_BREAK)
                pass_values(m, ref, m->code[instr->flow.start].flow.end, active);
            for_each_lane (lane, m, active) {
                m->halted[lane] = instr->op != IR_OP_BREAK;
                active[lane] = false;
            }
        } else if (instr->op != IR_OP_PHI) {
            for_each_lane (lane, m, active)
                *value_at(m, ref, lane) = evaluate(m, instr, lane, active);
        }
    }
}

void interpret(const struct ir_shader *shader, const struct interpreter_job *job)
{
    const struct ir_shader_info *info = &shader->info;
    uint32_t count = shader->main.code.count;
    unsigned lanes = info->workgroup_size[0] * info->workgroup_size[1] * info->workgroup_size[2];
    struct machine m = {
        .shader = shader,
        .job = job,
        .code = shader->main.code.items,
        .lanes = lanes,
        .values = arena_new(shader->arena, struct value, (size_t)count * lanes),
        .passing = arena_new(shader->arena, struct value, count),
        .halted = arena_new(shader->arena, bool, lanes),
        .shared = arena_alloc(shader->arena, info->shared_size),
        .scratch = arena_alloc(shader->arena, (size_t)info->scratch_size * lanes),
    };
    for (; m.workgroup < job->workgroups; m.workgroup++) {
        bool active[lanes];
        memset(active, true, lanes);
        memset(m.halted, false, lanes);
        memset(m.shared, UNDEFINED_BYTE, info->shared_size);
        memset(m.scratch, UNDEFINED_BYTE, (size_t)info->scratch_size * lanes);
        run(&m, 1, count, active);
    }
}
