/* Puts the loops over workgroups and their vectors around a shader.
 *
 * Invocations that cannot see each other need not stay in their workgroup's vectors. Their vectors run along x through
 * the whole row of workgroups, so that they are full, and neighbours in memory, however the workgroup is shaped.
 *
 * Otherwise the vectors of a workgroup run one after another. If it has barriers, each vector runs the loop over the
 * workgroups for itself, and a barrier yields to the next (see frame.c). */
#include "compiler/ir/io.h"
#include "cpu/compiler/interleave.h"
#include "cpu/compiler/lower.h"

/* With fewer invocations along x, a short row of workgroups would leave most of a vector empty. */
enum { MIN_ROW_WIDTH = 4 };

struct wrapper {
    struct ir_builder b;
    const struct ir_shader *shader;
    struct cpu_inliner inliner;
    const uint16_t *size;
    unsigned width;
    unsigned together; /* vectors that run interleaved, as one step */
    unsigned steps;    /* in a workgroup */
    bool yields;
    bool pairs;          /* each vector is two subgroups */
    ir_ref workgroup[3]; /* in a row, the first */
};

/* Where the invocations of one vector are. */
struct place {
    struct wrapper *w;
    ir_ref workgroup_x, local[3], global_x, index, vector, active;
};

static ir_ref load_argument(struct ir_builder *b, size_t offset)
{
    return ir_load_global(b, 1, 32, ir_load_argument(b, 1, 64, CPU_ARGUMENT_WORKGROUPS), ir_imm32(b, offset), 4,
                          IR_ACCESS_CONSTANT);
}

static ir_ref lower_system_value(const struct place *place, enum ir_system_value value)
{
    struct wrapper *w = place->w;
    struct ir_builder *b = &w->b;
    ir_ref id[3] = {place->global_x};
    switch (value) {
    case IR_SYSTEM_VALUE_WORKGROUP_ID:
        return ir_vec(b, 3, (ir_ref[]){place->workgroup_x, w->workgroup[1], w->workgroup[2]});
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID: return ir_vec(b, 3, place->local);
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX: return place->index;
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, CPU_SUBGROUP_SIZE);
    case IR_SYSTEM_VALUE_SUBGROUP_ID:
        return w->pairs ? ir_udiv(b, place->index, ir_imm32(b, CPU_SUBGROUP_SIZE)) : place->vector;
    case IR_SYSTEM_VALUE_SUBGROUP_INVOCATION:
        return w->pairs ? ir_iand_imm(b, cpu_lane_index(b), CPU_SUBGROUP_SIZE - 1) : IR_KEEP;
    case IR_SYSTEM_VALUE_NUM_SUBGROUPS:
        return ir_imm32(b, DIV_ROUND_UP(ir_workgroup_invocations(&w->shader->info), CPU_SUBGROUP_SIZE));
    case IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID:
        for (unsigned axis = 1; axis < 3; axis++)
            id[axis] = ir_iadd(b, ir_imul_imm(b, w->workgroup[axis], w->size[axis]), place->local[axis]);
        return ir_vec(b, 3, id);
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS:
        for (unsigned axis = 0; axis < 3; axis++)
            id[axis] = load_argument(b, offsetof(struct cpu_workgroups, grid) + 4 * axis);
        return ir_vec(b, 3, id);
    default: return IR_KEEP;
    }
}

/* Shared memory is on the stack. A program that asks for robust access may run shaders that it does not trust. */
static ir_ref shared_offset(struct wrapper *w, const struct ir_instr *instr)
{
    if (!w->shader->robust_buffers)
        return instr->src[0];
    const struct ir_instr *value = instr->components ? instr : ir_get(&w->b, instr->src[1]);
    uint32_t size = w->shader->info.shared_size, bytes = value->components * value->bit_size / 8;
    uint32_t last = (size - MIN(bytes, size)) & ~(instr->memory.align - 1);
    return ir_umin(&w->b, instr->src[0], ir_imm32(&w->b, last));
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct place *place = data;
    struct wrapper *w = place->w;
    const ir_ref *src = instr->src;
    switch (instr->op) {
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(place, instr->attr[0]);
    case IR_OP_LOAD_SHARED:
        return ir_load_global(b, instr->components, instr->bit_size, ir_shared_address(b), shared_offset(w, instr),
                              instr->memory.align, instr->memory.access);
    case IR_OP_STORE_SHARED:
        ir_store_global(b, ir_shared_address(b), shared_offset(w, instr), src[1], instr->memory.align,
                        instr->memory.access);
        return IR_REMOVE;
    case IR_OP_SHARED_ATOMIC:
        return ir_global_atomic(b, ir_shared_address(b), shared_offset(w, instr), src[1], src[2], instr->memory.align,
                                instr->memory.access, instr->memory.atomic);
    case IR_OP_BARRIER:
        if (w->yields && instr->barrier.execution >= IR_SCOPE_WORKGROUP)
            ir_yield(b);
        return IR_KEEP;
    default: return w->pairs ? cpu_pair_subgroups(b, instr) : IR_KEEP;
    }
}

static ir_ref begin_counting(struct ir_builder *b, ir_ref from)
{
    ir_push_loop(b, 1, &from);
    ir_set_loop_flags(b, IR_DONT_UNROLL);
    return from;
}

static void end_counting(struct ir_builder *b, ir_ref counter, unsigned step, ir_ref end)
{
    counter = ir_iadd_imm(b, counter, step);
    ir_break_if(b, ir_uge(b, counter, end), 0, NULL);
    ir_pop_loop(b, 1, &counter, NULL);
}

/* `row` counts the workgroup's rows of invocations along x. */
static void set_row(struct place *place, ir_ref row)
{
    struct wrapper *w = place->w;
    struct ir_builder *b = &w->b;
    ir_ref zero = ir_imm32(b, 0), height = ir_imm32(b, w->size[1]);
    place->local[1] = w->size[1] == 1 ? zero : w->size[2] == 1 ? row : ir_umod(b, row, height);
    place->local[2] = w->size[2] == 1 ? zero : ir_udiv(b, row, height);
}

/* Splits `first + lane` at the workgroup's width. A vector that stays within that has a uniform quotient. */
static ir_ref divide_by_width(struct wrapper *w, ir_ref first, ir_ref *remainder)
{
    struct ir_builder *b = &w->b;
    bool whole = w->size[0] % w->width == 0;
    ir_ref x = whole ? first : ir_iadd(b, first, cpu_lane_index(b)), size = ir_imm32(b, w->size[0]);
    *remainder = whole ? ir_iadd(b, ir_umod(b, x, size), cpu_lane_index(b)) : ir_umod(b, x, size);
    return ir_udiv(b, x, size);
}

static void embed(struct wrapper *w, struct place *places)
{
    struct cpu_interleaved vectors[CPU_MAX_INTERLEAVED];
    for (unsigned i = 0; i < w->together; i++)
        vectors[i] = (struct cpu_interleaved){places[i].active, &places[i]};
    cpu_embed_interleaved(&w->b, w->shader, w->inliner, lower, vectors, w->together);
}

static struct place place_in_row(struct wrapper *w, ir_ref row, ir_ref first, ir_ref length)
{
    struct ir_builder *b = &w->b;
    struct place place = {w};
    ir_ref x = ir_iadd(b, first, cpu_lane_index(b));
    set_row(&place, row);
    place.workgroup_x = ir_iadd(b, w->workgroup[0], divide_by_width(w, first, &place.local[0]));
    place.global_x = ir_iadd(b, ir_imul_imm(b, w->workgroup[0], w->size[0]), x);
    place.index = ir_iadd(b, ir_imul_imm(b, row, w->size[0]), place.local[0]);
    place.active = w->size[0] % (w->together * w->width) ? ir_ult(b, x, length) : ir_imm_bool(b, true);
    return place;
}

static void emit_rows(struct wrapper *w, ir_ref count)
{
    struct ir_builder *b = &w->b;
    unsigned rows = w->size[1] * w->size[2];
    ir_ref length = ir_imul_imm(b, count, w->size[0]);
    ir_ref row = rows > 1 ? begin_counting(b, ir_imm32(b, 0)) : ir_imm32(b, 0);
    ir_ref first = begin_counting(b, ir_imm32(b, 0));
    struct place places[CPU_MAX_INTERLEAVED];
    for (unsigned i = 0; i < w->together; i++)
        places[i] = place_in_row(w, row, ir_iadd_imm(b, first, i * w->width), length);
    embed(w, places);
    end_counting(b, first, w->together * w->width, length);
    if (rows > 1)
        end_counting(b, row, 1, ir_imm32(b, rows));
}

static struct place place_in_group(struct wrapper *w, ir_ref group, ir_ref vector)
{
    struct ir_builder *b = &w->b;
    unsigned invocations = ir_workgroup_invocations(&w->shader->info);
    ir_ref first = ir_imul_imm(b, vector, w->width);
    struct place place = {w, ir_iadd(b, w->workgroup[0], group), .vector = vector};
    place.local[0] = place.index = ir_iadd(b, first, cpu_lane_index(b));
    set_row(&place, invocations > w->size[0] ? divide_by_width(w, first, &place.local[0]) : IR_NONE);
    place.global_x = ir_iadd(b, ir_imul_imm(b, place.workgroup_x, w->size[0]), place.local[0]);
    place.active = invocations % (w->together * w->width) ? ir_ult(b, place.index, ir_imm32(b, invocations))
                                                          : ir_imm_bool(b, true);
    return place;
}

static void emit_step(struct wrapper *w, ir_ref group, ir_ref step)
{
    struct place places[CPU_MAX_INTERLEAVED];
    for (unsigned i = 0; i < w->together; i++)
        places[i] = place_in_group(w, group, ir_iadd_imm(&w->b, ir_imul_imm(&w->b, step, w->together), i));
    embed(w, places);
}

static ir_ref load_finished(struct ir_builder *b, ir_ref offset)
{
    return ir_load_global(b, 1, 32, ir_shared_address(b), offset, 4, IR_ACCESS_VOLATILE);
}

/* A vector that returns early misses barriers, so the next workgroup starts only when a count says that all are done.
 */
static void emit_turns(struct wrapper *w, ir_ref count)
{
    struct ir_builder *b = &w->b;
    uint32_t *shared_size = &b->shader->info.shared_size;
    ir_ref finished = ir_imm32(b, align_up(*shared_size, 4));
    *shared_size = align_up(*shared_size, 4) + 4;
    ir_push_if(b, ir_ieq_imm(b, ir_vector_index(b), 0));
    ir_store_global(b, ir_shared_address(b), finished, ir_imm32(b, 0), 4, IR_ACCESS_VOLATILE);
    ir_pop_if(b, 0, NULL);

    ir_ref group = begin_counting(b, ir_imm32(b, 0));
    emit_step(w, group, ir_vector_index(b));
    ir_store_global(b, ir_shared_address(b), finished, ir_iadd_imm(b, load_finished(b, finished), 1), 4,
                    IR_ACCESS_VOLATILE);
    ir_push_loop(b, 0, NULL);
    ir_break_if(b, ir_uge(b, load_finished(b, finished), ir_imul_imm(b, ir_iadd_imm(b, group, 1), w->steps)), 0, NULL);
    ir_yield(b);
    ir_pop_loop(b, 0, NULL, NULL);
    end_counting(b, group, 1, count);
}

static void emit_groups(struct wrapper *w, ir_ref count)
{
    struct ir_builder *b = &w->b;
    ir_ref group = begin_counting(b, ir_imm32(b, 0));
    ir_ref step = w->steps > 1 ? begin_counting(b, ir_imm32(b, 0)) : ir_imm32(b, 0);
    emit_step(w, group, step);
    if (w->steps > 1)
        end_counting(b, step, 1, ir_imm32(b, w->steps));
    end_counting(b, group, 1, count);
}

static bool reads(const struct ir_shader_info *info, enum ir_system_value value)
{
    return bitset_test(info->system_values_read, value);
}

static bool sees_subgroups(const struct ir_shader_info *info)
{
    return info->uses_subgroups || reads(info, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION) ||
           reads(info, IR_SYSTEM_VALUE_SUBGROUP_SIZE) || reads(info, IR_SYSTEM_VALUE_SUBGROUP_ID) ||
           reads(info, IR_SYSTEM_VALUE_NUM_SUBGROUPS);
}

/* With two subgroups in a vector, what is uniform only within one diverges. That is cheap for the result of a
 * reduction, but these tend to steer loops and addresses. A descriptor's index, too, has to be uniform only within a
 * subgroup. */
static bool has_values_by_subgroup(const struct ir_shader *shader)
{
    const struct ir_function *function = &shader->main;
    if (!sees_subgroups(&shader->info))
        return false;
    array_for_each (instr, &function->code) {
        if (instr->op == IR_OP_DESCRIPTOR && function->code.items[instr->src[0]].op != IR_OP_LOAD_CONST)
            return true;
    }
    return ir_function_uses(function, IR_OP_READ_FIRST_INVOCATION) || ir_function_uses(function, IR_OP_READ_INVOCATION);
}

static bool has_workgroup_barrier(const struct ir_function *function)
{
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op == IR_OP_BARRIER && instr->barrier.execution >= IR_SCOPE_WORKGROUP)
            return true;
    }
    return false;
}

static bool suits_rows(const struct ir_shader_info *info, unsigned width)
{
    unsigned size_x = info->workgroup_size[0], invocations = ir_workgroup_invocations(info);
    if (size_x % width == 0)
        return true;
    bool would_lose_uniform_id = reads(info, IR_SYSTEM_VALUE_WORKGROUP_ID) && invocations % width == 0;
    return !would_lose_uniform_id && (size_x >= MIN_ROW_WIDTH || invocations < width);
}

/* A wide vector that spans two rows of the workgroup would gather where two narrow ones load. */
static unsigned width_for_groups(const struct ir_shader_info *info, unsigned widest)
{
    unsigned size_x = info->workgroup_size[0], invocations = ir_workgroup_invocations(info);
    bool narrow = invocations <= CPU_SUBGROUP_SIZE || (invocations > size_x && size_x % widest == CPU_SUBGROUP_SIZE);
    return narrow ? CPU_SUBGROUP_SIZE : widest;
}

/* Vectors that run together are in one workgroup, unless the shader cannot tell. */
static unsigned choose_together(const struct wrapper *w, bool by_rows)
{
    const struct ir_shader_info *info = &w->shader->info;
    unsigned together = sees_subgroups(info) ? 1 : cpu_vectors_to_interleave(w->shader->arena, w->shader, w->inliner);
    if (by_rows && !reads(info, IR_SYSTEM_VALUE_WORKGROUP_ID))
        return together;
    while (together > 1 && (by_rows ? info->workgroup_size[0] : ir_workgroup_invocations(info)) % (together * w->width))
        together /= 2;
    return together;
}

struct ir_shader *cpu_wrap_workgroups(struct ir_shader *shader, const struct cpu_inliner *interleaving)
{
    const struct ir_shader_info *info = &shader->info;
    bool has_barrier = has_workgroup_barrier(&shader->main);
    unsigned widest = has_values_by_subgroup(shader) ? CPU_SUBGROUP_SIZE : cpu_vector_width();
    bool by_rows = !has_barrier && !info->shared_size && !sees_subgroups(info) && suits_rows(info, widest);

    struct wrapper w = {.shader = shader, .size = info->workgroup_size};
    if (interleaving)
        w.inliner = *interleaving;
    w.width = by_rows ? widest : width_for_groups(info, widest);
    w.together = interleaving ? choose_together(&w, by_rows) : 1;
    w.steps = DIV_ROUND_UP(ir_workgroup_invocations(info), w.together * w.width);
    w.pairs = w.width > CPU_SUBGROUP_SIZE && sees_subgroups(info);
    w.yields = has_barrier && w.steps > 1;

    struct ir_shader *routine = ir_shader_create(shader->arena, shader->target, info->stage, info->name);
    routine->info = *info;
    routine->info.subgroup_size = w.width;
    if (w.yields) /* each step is one vector to the code that takes turns */
        memcpy(routine->info.workgroup_size, (uint16_t[]){w.steps * w.width, 1, 1}, sizeof info->workgroup_size);
    routine->scalar = true;
    ir_builder_init(&w.b, routine, &routine->main);
    for (unsigned axis = 0; axis < 3; axis++)
        w.workgroup[axis] = load_argument(&w.b, offsetof(struct cpu_workgroups, id) + 4 * axis);
    ir_ref count = load_argument(&w.b, offsetof(struct cpu_workgroups, count));
    (by_rows ? emit_rows : w.yields ? emit_turns : emit_groups)(&w, count);
    ir_builder_finish(&w.b);
    return routine;
}
