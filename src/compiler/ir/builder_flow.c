/* The builder's control flow.
 *
 * Unreachable code is emitted like any other, without markers, so that its values have sizes for the caller to read.
 * It is cut off when its arm ends.
 */
#include "compiler/ir/workspace.h"
#include "util/stack.h"

/* The most that a pass or a back end takes for each level of control flow. Some recurse without building. */
enum { STACK_FOR_A_LEVEL = 384 };

static struct ir_instr *edit(struct ir_builder *b, ir_ref ref)
{
    return &b->function.code.items[ref];
}

static struct ir_shape shape_of(const struct ir_builder *b, ir_ref ref)
{
    return (struct ir_shape){ir_get(b, ref)->components, ir_get(b, ref)->bit_size};
}

/* The number of phis that carry a value of this shape. */
static unsigned parts_of(const struct ir_builder *b, struct ir_shape shape)
{
    return b->shader->scalar && !b->verbatim ? shape.components : 1;
}

static void cut_code(struct ir_builder *b, ir_ref first)
{
    ir_builder_hide(b, first);
    b->function.code.count = first;
}

static void become_unreachable(struct ir_builder *b)
{
    b->unreachable = true;
    b->state->first_dead = b->function.code.count;
}

/* Returns whether the code was unreachable. */
static bool become_reachable(struct ir_builder *b)
{
    bool was_unreachable = b->unreachable;
    if (was_unreachable)
        cut_code(b, b->state->first_dead);
    b->unreachable = false;
    return was_unreachable;
}

/* Emits a marker or a jump. In scalar mode, it passes the components of vectors one by one. */
static ir_ref emit_flow(struct ir_builder *b, enum ir_op op, ir_ref start, unsigned count, const ir_ref *values)
{
    struct ir_builder_state *state = b->state;
    state->scalars.count = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned parts = parts_of(b, shape_of(b, values[i]));
        for (unsigned c = 0; c < parts; c++)
            array_push(b->shader->arena, &state->scalars, parts == 1 ? values[i] : ir_extract(b, values[i], c));
    }
    if (state->scalars.count > UINT16_MAX)
        arena_fail(b->shader->arena, "more than %u values cross one branch or loop", UINT16_MAX);

    ir_ref *sources =
        ir_builder_stage(b, &(struct ir_instr){.op = op, .num_srcs = state->scalars.count, .attr = {start}});
    for (unsigned i = 0; i < state->scalars.count; i++)
        sources[i] = state->scalars.items[i];
    return ir_builder_commit(b);
}

static ir_ref emit_phi(struct ir_builder *b, ir_ref marker, ir_ref like)
{
    struct ir_shape shape = shape_of(b, like);
    ir_builder_stage(b, &(struct ir_instr){.op = IR_OP_PHI,
                                           .bit_size = shape.bit_size,
                                           .components = shape.components,
                                           .attr = {marker, b->function.code.count - marker - 1}});
    return ir_builder_commit(b);
}

static bool is_scalar_constant(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_CONST && instr->components == 1;
}

/* The value that all the `ways` pass in place `index`, if it needs no phi after the construct at `start`. */
static ir_ref common_value(const struct ir_builder *b, ir_ref start, const ir_ref *ways, unsigned count, unsigned index)
{
    ir_ref common = ir_get(b, ways[0])->src[index];
    for (unsigned i = 1; i < count; i++) {
        ir_ref value = ir_get(b, ways[i])->src[index];
        const struct ir_instr *one = ir_get(b, common), *other = ir_get(b, value);
        if (one->op == IR_OP_UNDEF)
            common = value;
        else if (value != common && other->op != IR_OP_UNDEF &&
                 !(is_scalar_constant(one) && is_scalar_constant(other) && one->value == other->value))
            return IR_NONE;
    }
    const struct ir_instr *instr = ir_get(b, common);
    return common < start || instr->op == IR_OP_LOAD_CONST || instr->op == IR_OP_UNDEF ? common : IR_NONE;
}

/* Emits the phis after `marker`, the last instruction, and takes what needs none out of the `ways` that lead there.
 * Leaves in `scalars` what stands for each value passed. */
static void join(struct ir_builder *b, ir_ref marker, const ir_ref *ways, unsigned way_count)
{
    struct ir_builder_state *state = b->state;
    ir_ref start = ir_get(b, marker)->flow.start;
    unsigned count = way_count ? ir_get(b, ways[0])->num_srcs : 0, kept = 0;
    array_reserve(b->shader->arena, &state->scalars, count);
    for (unsigned i = 0; i < count; i++) {
        ir_ref value = b->verbatim ? IR_NONE : common_value(b, start, ways, way_count, i);
        if (!value) {
            value = emit_phi(b, marker, ir_get(b, ways[0])->src[i]);
            for (unsigned way = 0; way < way_count; way++) {
                ir_ref *sources = (ir_ref *)ir_get(b, ways[way])->src;
                sources[kept] = sources[i];
            }
            kept++;
        }
        state->scalars.items[i] = value;
    }
    for (unsigned way = 0; way < way_count; way++)
        edit(b, ways[way])->num_srcs = kept;

    /* A constant from inside is no longer visible. */
    for (unsigned i = 0; i < count; i++) {
        if (state->scalars.items[i] > start && state->scalars.items[i] < marker) {
            struct ir_instr constant = *ir_get(b, state->scalars.items[i]);
            state->scalars.items[i] = ir_emit(b, &constant);
        }
    }
}

/* Makes one value of the given shape from the next of `scalars`. */
static ir_ref gather(struct ir_builder *b, struct ir_shape shape, unsigned *next)
{
    unsigned parts = parts_of(b, shape);
    *next += parts;
    return ir_vec(b, parts, &b->state->scalars.items[*next - parts]);
}

static struct ir_frame *push_frame(struct ir_builder *b)
{
    struct ir_builder_state *state = b->state;
    struct ir_frame frame = {
        .dead = b->unreachable,
        .loop = state->frames.count ? array_last(&state->frames).loop : 0,
        .first_saved = state->saved.count,
        .first_break = state->breaks.count,
    };
    array_push(b->shader->arena, &state->frames, frame);
    if (state->frames.count % STACK_CHECK_INTERVAL == 0)
        stack_require(b->shader->arena, (size_t)state->frames.count * STACK_FOR_A_LEVEL);
    return &array_last(&state->frames);
}

static struct ir_frame *innermost_loop(struct ir_builder *b)
{
    uint32_t loop = array_last(&b->state->frames).loop;
    assert(loop);
    return &b->state->frames.items[loop - 1];
}

void ir_push_if(struct ir_builder *b, ir_ref condition)
{
    struct ir_frame *frame = push_frame(b);
    const struct ir_instr *instr = ir_get(b, condition);
    if (frame->dead)
        return;
    if (b->verbatim || instr->op != IR_OP_LOAD_CONST) {
        frame->start = emit_flow(b, IR_OP_IF, b->function.code.count, 1, &condition);
    } else if (instr->value) {
        frame->takes = IR_TAKES_THEN;
    } else {
        frame->takes = IR_TAKES_ELSE;
        become_unreachable(b);
    }
}

static ir_ref end_if(struct ir_builder *b, ir_ref start, unsigned count, const ir_ref *values)
{
    ir_ref end = emit_flow(b, IR_OP_END_IF, start, count, values);
    edit(b, start)->flow.end = end;
    ir_builder_hide(b, start);
    return end;
}

void ir_push_else(struct ir_builder *b, unsigned count, const ir_ref *values)
{
    struct ir_builder_state *state = b->state;
    struct ir_frame *frame = &array_last(&state->frames);
    frame->in_else = true;
    frame->then_jumps = b->unreachable;
    if (frame->dead)
        return;
    if (frame->then_jumps)
        count = 0;
    for (unsigned i = 0; i < count; i++)
        array_push(b->shader->arena, &state->saved, values[i]);

    if (frame->takes == IR_TAKES_THEN) {
        if (!frame->then_jumps)
            become_unreachable(b);
        return;
    }
    become_reachable(b);
    if (frame->takes == IR_TAKES_ELSE)
        return;

    ir_ref middle = emit_flow(b, IR_OP_ELSE, frame->start, count, values);
    edit(b, frame->start)->flow.middle = middle;
    ir_builder_hide(b, frame->start);

    /* The else arm is all that goes on, so it can follow the `if`. */
    if (frame->then_jumps && !b->verbatim) {
        end_if(b, frame->start, 0, NULL);
        frame->start = IR_NONE;
    }
}

static void join_arms(struct ir_builder *b, const struct ir_frame *frame, unsigned count, ir_ref *values)
{
    ir_ref start = frame->start, middle = ir_get(b, start)->flow.middle;
    bool else_jumps = become_reachable(b);
    ir_ref end = end_if(b, start, else_jumps ? 0 : count, values);

    ir_ref ways[2];
    unsigned way_count = 0;
    if (!frame->then_jumps)
        ways[way_count++] = middle;
    if (!else_jumps)
        ways[way_count++] = end;
    assert(way_count < 2 || ir_get(b, middle)->num_srcs == ir_get(b, end)->num_srcs);
    join(b, end, ways, way_count);
    if (b->function.code.count == start + 3 && !b->verbatim)
        cut_code(b, start);

    const ir_ref *models = values;
    if (else_jumps) {
        models = b->state->saved.items + frame->first_saved;
        count = MIN(count, b->state->saved.count - frame->first_saved);
    }
    for (unsigned i = 0, next = 0; i < count; i++)
        values[i] = gather(b, shape_of(b, models[i]), &next);
}

void ir_pop_if(struct ir_builder *b, unsigned count, ir_ref *values)
{
    struct ir_builder_state *state = b->state;
    if (!array_last(&state->frames).in_else)
        ir_push_else(b, 0, NULL);
    const struct ir_frame *frame = &array_pop(&state->frames);

    if (frame->start) {
        join_arms(b, frame, count, values);
    } else if (frame->takes == IR_TAKES_THEN && !frame->then_jumps) {
        become_reachable(b);
        for (unsigned i = 0; i < count && frame->first_saved + i < state->saved.count; i++)
            values[i] = state->saved.items[frame->first_saved + i];
    }
    state->saved.count = frame->first_saved;
}

void ir_push_loop(struct ir_builder *b, unsigned count, ir_ref *values)
{
    struct ir_builder_state *state = b->state;
    struct ir_frame *frame = push_frame(b);
    frame->loop = state->frames.count;
    if (frame->dead)
        return;

    ir_ref start = frame->start = emit_flow(b, IR_OP_LOOP, IR_NONE, count, values);
    edit(b, start)->flow.start = start;
    for (unsigned i = 0; i < state->scalars.count; i++)
        state->scalars.items[i] = emit_phi(b, start, state->scalars.items[i]);
    for (unsigned i = 0, next = 0; i < count; i++)
        values[i] = gather(b, shape_of(b, values[i]), &next);
}

void ir_pop_loop(struct ir_builder *b, unsigned count, const ir_ref *values, ir_ref *results)
{
    struct ir_builder_state *state = b->state;
    const struct ir_frame *frame = &array_pop(&state->frames);
    unsigned break_count = state->breaks.count - frame->first_break;

    if (!frame->dead) {
        ir_ref end = emit_flow(b, IR_OP_END_LOOP, frame->start, become_reachable(b) ? 0 : count, values);
        edit(b, frame->start)->flow.end = end;
        ir_builder_hide(b, frame->start);
        join(b, end, break_count ? &state->breaks.items[frame->first_break] : NULL, break_count);
    }
    for (unsigned i = 0, next = 0; i < frame->result_count; i++) {
        struct ir_shape shape = frame->results[i];
        results[i] = break_count ? gather(b, shape, &next) : ir_undef(b, shape.components, shape.bit_size);
    }
    state->breaks.count = frame->first_break;
}

void ir_set_loop_flags(struct ir_builder *b, unsigned flags)
{
    ir_ref start = innermost_loop(b)->start;
    if (start)
        edit(b, start)->flags |= flags & (IR_UNROLL | IR_DONT_UNROLL);
}

void ir_break(struct ir_builder *b, unsigned count, const ir_ref *values)
{
    struct ir_builder_state *state = b->state;
    struct ir_frame *loop = innermost_loop(b);
    if (state->breaks.count == loop->first_break && count) {
        loop->result_count = count;
        loop->results = arena_new(b->shader->arena, struct ir_shape, count);
        for (unsigned i = 0; i < count; i++)
            loop->results[i] = shape_of(b, values[i]);
    }
    if (b->unreachable)
        return;
    assert(count == loop->result_count);
    array_push(b->shader->arena, &state->breaks, emit_flow(b, IR_OP_BREAK, loop->start, count, values));
    become_unreachable(b);
}

void ir_break_if(struct ir_builder *b, ir_ref condition, unsigned count, const ir_ref *values)
{
    ir_push_if(b, condition);
    ir_break(b, count, values);
    ir_pop_if(b, 0, NULL);
}

static void leave(struct ir_builder *b, enum ir_op op)
{
    if (b->unreachable)
        return;
    emit_flow(b, op, IR_NONE, 0, NULL);
    become_unreachable(b);
}

void ir_return(struct ir_builder *b)
{
    leave(b, IR_OP_RETURN);
}

void ir_halt(struct ir_builder *b)
{
    leave(b, IR_OP_HALT);
}
