/* Moves values to where they run least often: out of loops that do not change them, and into the only arm that uses
 * them.
 *
 *     s = fsqrt y                      p = fmul x, y
 *     loop                             loop
 *         p = fmul x, y       ->           ...
 *     end_loop                         end_loop
 *     if c                             if c
 *         store s                          s = fsqrt y
 *                                          store s
 *
 * Each hoisted value holds a register all through the loop. If the target has too few, only the much used ones move.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/cost.h"
#include "compiler/passes/opt.h"

/* How many levels of control flow one search crosses. */
enum { MAX_CLIMB = 24 };

/* A value with this many uses leaves even a crowded loop. */
enum { MANY_USES = 4 };

/* A loop's body or an arm of an `if`. Region 0 is the function. They are numbered in the order of the code. */
struct region {
    ir_ref marker;         /* the `loop`, `if` or `else` that opens it */
    uint32_t parent, loop; /* `loop` is the innermost one, which may be this */
    ir_ref first_moved;    /* a list of what goes before the `loop`, or after the `if` or `else` */
    ir_ref outer_guard;
    uint32_t held; /* values that hoisting everything would keep in registers through the loop */
    bool has_effect;
};

struct place {
    uint32_t region;
    uint32_t hoisted_from; /* the outermost loop that it can leave, or 0 */
    uint32_t needed_in;    /* one more than the region that holds all its uses */
    ir_ref next_moved;
    uint8_t uses; /* stops at MANY_USES */
    bool wanted_inside, wanted_outside, pinned, moved;
};

struct pass {
    const struct ir_function *function;
    const struct ir_instr *code;
    struct region *regions;
    struct place *places;
    unsigned max_loop_values;
};

static void find_regions(struct pass *pass)
{
    struct region *regions = pass->regions;
    uint32_t open = 0, count = 1;
    ir_for_each (ref, pass->function) {
        const struct ir_instr *instr = &pass->code[ref];
        pass->places[ref].region = open;
        if (!ir_has_trait(instr, IR_TRAIT_FLOW)) {
            regions[open].has_effect |= ir_has_trait(instr, IR_TRAIT_EFFECT);
            continue;
        }
        if (instr->op == IR_OP_ELSE || instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP) {
            regions[regions[open].parent].has_effect |= regions[open].has_effect;
            open = regions[open].parent;
        }
        if (instr->op == IR_OP_IF || instr->op == IR_OP_ELSE || instr->op == IR_OP_LOOP) {
            regions[count] = (struct region){ref, open, instr->op == IR_OP_LOOP ? count : regions[open].loop};
            open = count++;
        }
    }
}

static bool is_plain_load(const struct ir_instr *instr)
{
    return ir_has_trait(instr, IR_TRAIT_LOAD) && !(ir_access_of(instr) & (IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE));
}

/* `guard` is the last point that may keep the instruction from running. */
static uint32_t find_outermost_loop(const struct pass *pass, ir_ref ref, ir_ref guard)
{
    const struct ir_instr *instr = &pass->code[ref];
    bool pure = ir_is_pure(instr);
    if (!pure && !is_plain_load(instr))
        return 0;
    ir_ref earliest = ir_can_speculate(pass->code, instr) ? 0 : guard;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        uint32_t left = pass->places[instr->src[i]].hoisted_from;
        earliest = MAX(earliest, left ? pass->regions[left].marker : instr->src[i]);
    }

    uint32_t found = 0, loop = pass->regions[pass->places[ref].region].loop;
    for (unsigned step = 0; loop && step < MAX_CLIMB; step++) {
        const struct region *region = &pass->regions[loop];
        if (region->marker < earliest || (region->has_effect && !pure))
            break;
        found = loop;
        loop = pass->regions[region->parent].loop;
    }
    return found;
}

static void find_invariants(struct pass *pass)
{
    ir_ref guard = IR_NONE, last_jump = IR_NONE, last_halt = IR_NONE;
    ir_for_each (ref, pass->function) {
        const struct ir_instr *instr = &pass->code[ref];
        struct region *region = &pass->regions[pass->places[ref].region];
        if (!ir_has_trait(instr, IR_TRAIT_FLOW)) {
            if (region->loop)
                pass->places[ref].hoisted_from = find_outermost_loop(pass, ref, MAX(guard, last_jump));
        } else if (instr->op == IR_OP_IF || instr->op == IR_OP_ELSE) {
            pass->regions[pass->places[ref + 1].region].outer_guard =
                instr->op == IR_OP_IF ? guard : region->outer_guard;
            guard = ref;
        } else if (instr->op == IR_OP_END_IF) {
            guard = region->outer_guard;
        } else if (instr->op == IR_OP_LOOP) {
            pass->regions[pass->places[ref + 1].region].outer_guard = last_jump;
        } else if (instr->op == IR_OP_END_LOOP) {
            last_jump = MAX(region->outer_guard, last_halt);
        } else if (ir_is_jump(instr)) {
            last_jump = ref;
            last_halt = instr->op == IR_OP_BREAK ? last_halt : ref;
        }
    }
}

/* These are free or nearly so where they are used, and outside the loop each would take a register. */
static bool is_free(const struct ir_instr *code, const struct ir_instr *instr)
{
    return !ir_cost(instr) || instr->op == IR_OP_FNEG || instr->op == IR_OP_FABS || instr->bit_size == 1 ||
           (instr->op == IR_OP_IADD && code[instr->src[1]].op == IR_OP_LOAD_CONST);
}

static void count_held_values(struct pass *pass)
{
    ir_for_each_reverse (ref, pass->function) {
        const struct ir_instr *instr = &pass->code[ref];
        const struct place *place = &pass->places[ref];
        bool stays = !place->hoisted_from || (place->wanted_inside && is_free(pass->code, instr));
        pass->regions[place->hoisted_from].held += !stays && place->wanted_inside;
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            struct place *source = &pass->places[instr->src[i]];
            source->wanted_inside |= stays;
            source->uses += source->uses < MANY_USES;
        }
    }
}

static bool is_worth_hoisting(const struct pass *pass, ir_ref ref)
{
    const struct place *place = &pass->places[ref];
    const struct region *loop = &pass->regions[place->hoisted_from];
    bool is_crowded = pass->max_loop_values && loop->held + pass->code[loop->marker].num_srcs > pass->max_loop_values;
    return !is_free(pass->code, &pass->code[ref]) && (!is_crowded || place->uses == MANY_USES);
}

/* Such an operation reads invocations that are not active, so what it uses must be computed where they are. */
static bool reads_other_lanes(const struct ir_instr *instr)
{
    return ir_has_trait(instr, IR_TRAIT_CONVERGENT) || ir_is_device_op(instr);
}

static uint32_t common_region(const struct region *regions, uint32_t one, uint32_t other)
{
    for (unsigned step = 0; one != other; step++) {
        if (step == MAX_CLIMB)
            return 0;
        if (one > other)
            one = regions[one].parent;
        else
            other = regions[other].parent;
    }
    return one;
}

/* The innermost arm around all uses that lies in no further loop, or the instruction's own region. */
static uint32_t find_sink(const struct pass *pass, ir_ref ref)
{
    const struct place *place = &pass->places[ref];
    const struct region *regions = pass->regions;
    if (place->needed_in <= place->region + 1 || place->pinned || !ir_is_pure(&pass->code[ref]))
        return place->region;
    uint32_t target = place->needed_in - 1;
    for (unsigned step = 0; regions[target].loop != regions[place->region].loop; step++) {
        if (step == MAX_CLIMB)
            return place->region;
        target = regions[regions[target].loop].parent;
    }
    return target;
}

static void move(struct pass *pass, ir_ref ref, uint32_t region)
{
    pass->places[ref].moved = true;
    pass->places[ref].next_moved = pass->regions[region].first_moved;
    pass->regions[region].first_moved = ref;
}

/* An empty arm costs nothing, so what it passes on counts as used outside. */
static uint32_t region_of_use(const struct pass *pass, ir_ref ref)
{
    uint32_t region = pass->places[ref].region;
    enum ir_op op = pass->code[ref].op;
    bool ends_empty_arm = (op == IR_OP_ELSE || op == IR_OP_END_IF) && pass->regions[region].marker == ref - 1;
    return ends_empty_arm ? pass->regions[region].parent : region;
}

/* Goes backwards, so that all users of a value have their places. Returns whether any real work moves. */
static bool choose_places(struct pass *pass)
{
    bool progress = false;
    ir_for_each_reverse (ref, pass->function) {
        const struct ir_instr *instr = &pass->code[ref];
        struct place *place = &pass->places[ref];
        place->pinned |= reads_other_lanes(instr);
        bool hoisted = place->hoisted_from && (place->wanted_outside || is_worth_hoisting(pass, ref));
        uint32_t region = hoisted ? pass->regions[place->hoisted_from].parent : find_sink(pass, ref);
        if (region != place->region) {
            move(pass, ref, hoisted ? place->hoisted_from : region);
            progress |= ir_cost(instr) > 0;
        } else {
            region = region_of_use(pass, ref);
        }

        for (unsigned i = 0; i < instr->num_srcs; i++) {
            struct place *source = &pass->places[instr->src[i]];
            source->needed_in =
                1 + (source->needed_in ? common_region(pass->regions, source->needed_in - 1, region) : region);
            source->wanted_outside |= hoisted && instr->src[i] > pass->regions[place->hoisted_from].marker;
            source->pinned |= place->pinned;
        }
    }
    return progress;
}

static void copy_moved(struct ir_rewrite *rewrite, const struct pass *pass, ir_ref marker)
{
    const struct region *region = &pass->regions[pass->places[marker + 1].region];
    for (ir_ref ref = region->first_moved; ref; ref = pass->places[ref].next_moved)
        ir_rewrite_copy(rewrite, ref);
}

bool ir_opt_motion(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_has_control_flow(function))
        return false;
    ir_scratch_reset(shader);
    struct pass pass = {
        .function = function,
        .code = function->code.items,
        .regions = ir_scratch_new(shader, struct region, 2 * ir_count_constructs(function) + 1),
        .places = ir_scratch_new(shader, struct place, function->code.count),
        .max_loop_values = shader->target->max_loop_values,
    };
    find_regions(&pass);
    if (ir_function_uses(function, IR_OP_LOOP)) {
        find_invariants(&pass);
        if (pass.max_loop_values && function->code.count > pass.max_loop_values)
            count_held_values(&pass);
    }
    if (!choose_places(&pass))
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, function);
    ir_for_each (ref, &rewrite.old) {
        enum ir_op op = pass.code[ref].op;
        if (op == IR_OP_LOOP)
            copy_moved(&rewrite, &pass, ref);
        if (!pass.places[ref].moved)
            ir_rewrite_copy(&rewrite, ref);
        if (op == IR_OP_IF || op == IR_OP_ELSE)
            copy_moved(&rewrite, &pass, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
