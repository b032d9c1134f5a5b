/* How an instruction gets into a function: split, folded, simplified, legalised, and then shared or appended. */
#include "compiler/ir/fold.h"
#include "compiler/ir/workspace.h"

enum { MIN_CAPACITY = 128 };

/* Passes take time and memory in proportion to this, so it bounds what a shader can cost. */
enum { MAX_INSTRUCTIONS = 1 << 20 };

/* Rules emit through the builder, which applies rules again. No useful chain is this long. */
enum { MAX_RULE_DEPTH = 24 };

/* The most sources of an operation that works on each component. */
enum { MAX_SPLIT_SOURCES = 8 };

static void set_bucket_count(struct ir_builder *b, uint32_t count)
{
    struct ir_builder_state *state = b->state;
    if (count > state->bucket_capacity) {
        state->buckets = arena_alloc(b->shader->arena, count * sizeof *state->buckets);
        state->bucket_capacity = count;
    }
    array_reserve(b->shader->arena, &state->shared, count / IR_BUCKETS_A_VALUE);
    state->bucket_count = count;
    memset(state->buckets, 0, count * sizeof *state->buckets);
    for (uint32_t index = 1; index < state->shared.count; index++) {
        uint32_t *bucket = &state->buckets[state->shared.items[index].hash & (count - 1)];
        state->shared.items[index].next = *bucket;
        *bucket = index;
    }
}

void ir_builder_grow_buckets(struct ir_builder *b)
{
    set_bucket_count(b, 2 * b->state->bucket_count);
}

static void check_length(const struct ir_builder *b)
{
    if (b->function.code.count > MAX_INSTRUCTIONS)
        arena_fail(b->shader->arena, "the shader has more than %u instructions once it is lowered", MAX_INSTRUCTIONS);
}

void ir_builder_grow(struct ir_builder *b, size_t source_count)
{
    check_length(b);
    array_reserve(b->shader->arena, &b->function.code, b->function.code.count + (size_t)1);
    array_reserve(b->shader->arena, &b->function.sources, b->function.sources.count + source_count);
}

void ir_builder_hide(struct ir_builder *b, ir_ref first)
{
    struct ir_builder_state *state = b->state;
    while (state->shared.count > 1 && array_last(&state->shared).ref >= first) {
        const struct ir_shared_value *entry = &array_pop(&state->shared);
        state->buckets[entry->hash & (state->bucket_count - 1)] = entry->next;
    }
}

void ir_builder_init(struct ir_builder *b, struct ir_shader *shader, struct ir_function *destination)
{
    struct ir_workspace *workspace = shader->workspace;
    struct ir_builder_state *state = &workspace->builder;
    *b = (struct ir_builder){.shader = shader, .destination = destination, .state = state};

    /* The new function is likely to be about as long as the old one. */
    struct ir_function *function = &b->function;
    uint32_t expected = MAX(destination->code.count, MIN_CAPACITY);
    function->code = workspace->spare.code;
    function->sources = workspace->spare.sources;
    workspace->spare = (struct ir_function){0};
    if (function->code.capacity < expected)
        function->code = (__typeof__(function->code)){0};
    if (!function->code.capacity)
        array_reserve(shader->arena, &function->code, expected + expected / 2);
    array_reserve(shader->arena, &function->sources, 2 * expected);
    function->code.items[0] = (struct ir_instr){.op = IR_OP_NOP};
    function->code.count = 1;
    function->sources.count = 0;

    state->frames.count = state->saved.count = state->breaks.count = 0;
    state->rule_depth = 0;
    state->shared.count = 1;
    set_bucket_count(b, IR_BUCKETS_A_VALUE << log2_ceil(expected));
}

void ir_builder_finish(struct ir_builder *b)
{
    assert(b->state->frames.count == 0);
    if (b->unreachable)
        b->function.code.count = b->state->first_dead;
    check_length(b);
    b->function.name = b->destination->name;
    b->function.simplified = !b->verbatim;
    b->shader->workspace->spare = *b->destination;
    *b->destination = b->function;
}

void ir_builder_cancel(struct ir_builder *b)
{
    b->shader->workspace->spare = b->function;
}

static const uint64_t *keep_values(struct ir_builder *b, const uint64_t *values, unsigned count)
{
    struct ir_function *function = &b->function;
    uint32_t first = align_up(function->sources.count, 2), end = first + 2 * count;
    array_reserve(b->shader->arena, &function->sources, end);
    function->sources.count = end;
    return memcpy(function->sources.items + first, values, count * sizeof *values);
}

/* Initialising one view of the attributes leaves the rest of them unspecified, and sharing compares them all. Returns
 * their hash. */
static uint64_t copy_attributes(struct ir_builder *b, struct ir_instr *staged, const struct ir_instr *instr)
{
    uint64_t halves[2] = {0};
    if (instr->op == IR_OP_LOAD_CONST) {
        halves[0] = instr->value;
    } else if (ir_is_deref(instr)) {
        halves[0] = instr->op == IR_OP_DEREF_ARRAY ? 0 : instr->deref.index;
        halves[1] = (uintptr_t)ir_deref_type(b->shader, &b->function, instr);
    } else {
        unsigned used = ir_op_infos[instr->op].num_attributes;
        halves[0] = (used > 0 ? instr->attr[0] : 0) | (used > 1 ? (uint64_t)instr->attr[1] << 32 : 0);
        halves[1] = (used > 2 ? instr->attr[2] : 0) | (used > 3 ? (uint64_t)instr->attr[3] << 32 : 0);
    }
    staged->halves[0] = halves[0];
    staged->halves[1] = halves[1];
    if (UNLIKELY(ir_is_vector_constant(instr)))
        return ir_hash_attributes(instr->values[0], instr->values[instr->components - 1]);
    return ir_hash_attributes(halves[0], halves[1]);
}

/* The caller has just written `instr` field by field, so reading it in wider pieces would stall. */
static ir_ref append(struct ir_builder *b, const struct ir_instr *instr)
{
    unsigned count = instr->num_srcs;
    ir_ref *sources = ir_builder_reserve(b, count);
    struct ir_instr *staged = ir_builder_staged(b);
    staged->op = instr->op;
    staged->bit_size = instr->bit_size;
    staged->components = instr->components;
    staged->flags = instr->flags;
    staged->num_srcs = count;
    staged->src = sources;
    uint64_t sum = copy_attributes(b, staged, instr);
    for (unsigned i = 0; i < count; i++)
        sum += ir_hash_source(sources[i] = instr->src[i]);
    return b->verbatim ? ir_builder_commit(b) : ir_builder_share(b, instr->op, sum);
}

static ir_ref split(struct ir_builder *b, const struct ir_instr *instr)
{
    assert(instr->num_srcs <= MAX_SPLIT_SOURCES);
    ir_ref components[IR_MAX_COMPONENTS], sources[MAX_SPLIT_SOURCES];
    struct ir_instr scalar = *instr;
    scalar.components = 1;
    scalar.src = sources;
    for (unsigned c = 0; c < instr->components; c++) {
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            bool per_component = instr->src[i] && ir_source_of(instr, i)->type.shape == IR_SHAPE_SAME;
            sources[i] = per_component ? ir_extract(b, instr->src[i], c) : instr->src[i];
        }
        if (instr->op == IR_OP_LOAD_CONST)
            scalar.value = instr->values[c];
        components[c] = ir_emit(b, &scalar);
    }
    return ir_vec(b, instr->components, components);
}

static ir_ref fold(struct ir_builder *b, const struct ir_instr *instr)
{
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (!ir_is_const(b, instr->src[i]))
            return IR_NONE;
    }
    uint64_t results[IR_MAX_COMPONENTS] = {0}, sources[MAX_SPLIT_SOURCES];
    for (unsigned c = 0; c < instr->components; c++) {
        for (unsigned i = 0; i < instr->num_srcs; i++)
            sources[i] = ir_const_component(ir_get(b, instr->src[i]), c);
        if (!ir_evaluate(instr, ir_get(b, instr->src[0])->bit_size, sources, &results[c]))
            return IR_NONE;
    }
    return ir_imm_vector(b, instr->components, instr->bit_size, results);
}

static ir_ref find_replacement(struct ir_builder *b, const struct ir_instr *instr)
{
    uint16_t outer_flags = b->flags;
    b->flags = instr->flags;
    b->state->rule_depth++;
    ir_ref replacement = b->state->rule_depth < MAX_RULE_DEPTH ? ir_apply_rules(b, instr) : IR_NONE;
    for (unsigned i = 0; i < IR_LEGALIZER_COUNT && !replacement; i++) {
        if (b->shader->legalizers[i])
            replacement = b->shader->legalizers[i](b, instr, NULL);
    }
    b->state->rule_depth--;
    b->flags = outer_flags;
    return replacement;
}

static ir_ref emit_alu(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref sources[MAX_SPLIT_SOURCES];
    struct ir_instr adjusted;
    bool starts_with_constant = ir_is_const(b, instr->src[0]);
    ir_ref folded = starts_with_constant ? fold(b, instr) : IR_NONE;
    if (folded)
        return folded;

    /* A constant comes second, where rules and instruction selection look for it. */
    bool swap = starts_with_constant && ir_has_trait(instr, IR_TRAIT_COMMUTATIVE) && !ir_is_const(b, instr->src[1]);
    uint16_t flags = (instr->flags | b->flags) & IR_STRICT_FLAGS;
    if (swap || flags != instr->flags) {
        adjusted = *instr;
        adjusted.flags = flags;
        adjusted.src = memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);
        if (swap)
            SWAP(sources[0], sources[1]);
        instr = &adjusted;
    }
    ir_ref replacement = find_replacement(b, instr);
    return replacement ? replacement : append(b, instr);
}

static ir_ref simplify_extract(struct ir_builder *b, ir_ref vector, unsigned component)
{
    const struct ir_instr *source = ir_get(b, vector);
    if (source->components == 1)
        return vector;
    switch (source->op) {
    case IR_OP_VEC: return source->src[component];
    case IR_OP_LOAD_CONST: return ir_imm(b, source->bit_size, source->values[component]);
    case IR_OP_UNDEF: return ir_undef(b, 1, source->bit_size);
    default: return IR_NONE;
    }
}

static ir_ref simplify_vec(struct ir_builder *b, const struct ir_instr *vec)
{
    if (vec->num_srcs == 1)
        return vec->src[0];
    const struct ir_instr *first = ir_get(b, vec->src[0]);
    uint64_t values[IR_MAX_COMPONENTS];
    for (unsigned c = 0; c < vec->num_srcs; c++) {
        const struct ir_instr *component = ir_get(b, vec->src[c]);
        if (component->op != first->op ||
            (first->op == IR_OP_EXTRACT && (component->src[0] != first->src[0] || component->attr[0] != c)))
            return IR_NONE;
        values[c] = component->value;
    }
    if (first->op == IR_OP_EXTRACT)
        return ir_get(b, first->src[0])->components == vec->components ? first->src[0] : IR_NONE;
    if (first->op == IR_OP_LOAD_CONST && !b->shader->scalar)
        return ir_imm_vector(b, vec->components, vec->bit_size, values);
    return IR_NONE;
}

ir_ref ir_emit(struct ir_builder *b, const struct ir_instr *instr)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    assert(!(info->traits & IR_TRAIT_FLOW));
    if (!b->verbatim) {
        if (instr->components > 1 && b->shader->scalar &&
            (info->result.shape == IR_SHAPE_SAME || instr->op == IR_OP_LOAD_CONST || instr->op == IR_OP_UNDEF))
            return split(b, instr);
        if (info->traits & IR_TRAIT_ALU)
            return emit_alu(b, instr);
        ir_ref simpler = instr->op == IR_OP_EXTRACT ? simplify_extract(b, instr->src[0], instr->attr[0])
                         : instr->op == IR_OP_VEC   ? simplify_vec(b, instr)
                                                    : IR_NONE;
        if (simpler)
            return simpler;
    }
    if (ir_is_vector_constant(instr)) {
        struct ir_instr constant = *instr;
        constant.values = keep_values(b, instr->values, instr->components);
        return append(b, &constant);
    }
    return append(b, instr);
}

ir_ref ir_imm(struct ir_builder *b, unsigned bit_size, uint64_t value)
{
    value &= bit_mask(bit_size);
    ir_ref *sources = ir_builder_reserve(b, 0);
    *ir_builder_staged(b) = (struct ir_instr){
        .op = IR_OP_LOAD_CONST, .bit_size = bit_size, .components = 1, .src = sources, .halves = {value, 0}};
    return b->verbatim ? ir_builder_commit(b) : ir_builder_share(b, IR_OP_LOAD_CONST, ir_hash_attributes(value, 0));
}

ir_ref ir_imm_vector(struct ir_builder *b, unsigned components, unsigned bit_size, const uint64_t *values)
{
    if (components == 1)
        return ir_imm(b, bit_size, values[0]);
    uint64_t masked[IR_MAX_COMPONENTS];
    for (unsigned c = 0; c < components; c++)
        masked[c] = values[c] & bit_mask(bit_size);
    return ir_emit(b, &(struct ir_instr){
                          .op = IR_OP_LOAD_CONST, .bit_size = bit_size, .components = components, .values = masked});
}

ir_ref ir_imm_float(struct ir_builder *b, unsigned bit_size, double value)
{
    return ir_imm(b, bit_size, ir_float_bits(value, bit_size));
}

ir_ref ir_imm_like(struct ir_builder *b, ir_ref like, uint64_t value)
{
    const struct ir_instr *model = ir_get(b, like);
    return ir_imm_vector(b, model->components, model->bit_size, (uint64_t[]){value, value, value, value});
}

ir_ref ir_imm_float_like(struct ir_builder *b, ir_ref like, double value)
{
    return ir_imm_like(b, like, ir_float_bits(value, ir_get(b, like)->bit_size));
}

ir_ref ir_vec(struct ir_builder *b, unsigned count, const ir_ref *components)
{
    if (count == 1)
        return components[0];
    return ir_emit(b, &(struct ir_instr){.op = IR_OP_VEC,
                                         .bit_size = ir_get(b, components[0])->bit_size,
                                         .components = count,
                                         .num_srcs = count,
                                         .src = components});
}

ir_ref ir_extract_range(struct ir_builder *b, ir_ref vector, unsigned first, unsigned count)
{
    ir_ref components[IR_MAX_COMPONENTS];
    for (unsigned c = 0; c < count; c++)
        components[c] = ir_extract(b, vector, first + c);
    return ir_vec(b, count, components);
}

ir_ref ir_splat(struct ir_builder *b, ir_ref scalar, unsigned components)
{
    return ir_vec(b, components, (ir_ref[]){scalar, scalar, scalar, scalar});
}

ir_ref ir_alu(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y, ir_ref z)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    const struct ir_instr *model = ir_get(b, op == IR_OP_BCSEL ? y : x);
    return ir_emit(b,
                   &(struct ir_instr){.op = op,
                                      .bit_size = info->result.size == IR_SIZE_N ? model->bit_size : info->result.size,
                                      .components = model->components,
                                      .flags = b->flags,
                                      .num_srcs = info->num_srcs,
                                      .src = (ir_ref[]){x, y, z}});
}

ir_ref ir_convert(struct ir_builder *b, enum ir_op op, unsigned bit_size, ir_ref x)
{
    return ir_emit(
        b, &(struct ir_instr){
               .op = op, .bit_size = bit_size, .components = ir_get(b, x)->components, .num_srcs = 1, .src = &x});
}
