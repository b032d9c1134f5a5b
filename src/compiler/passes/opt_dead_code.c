/* Removes what no effect depends on: values, phis, whole ifs and loops, and the last components of loads.
 *
 *     vec4 v = load_ssbo                    vec2 v = load_ssbo
 *     loop zero
 *         i = phi                    ->
 *         ...
 *     end_loop next
 *     store (extract v, 1)                  store (extract v, 1)
 *
 * This runs after most other passes and nothing new can fold, so it closes the gaps in place instead of rewriting.
 * The same search finds what invariant outputs depend on.
 */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/opt.h"

enum { ALL_COMPONENTS = BIT(IR_MAX_COMPONENTS) - 1 };

struct liveness {
    struct ir_function *function;
    struct ir_instr *code;
    uint8_t *used; /* a mask of components; all of them for what has no result. An `if` or `loop` has its markers' */

    ir_ref *parent;     /* the enclosing `if` or `loop` */
    ir_ref *next_break; /* a list that starts at the `loop` */

    /* The scan goes backwards. Only a loop makes something live that it has passed, which then waits here. */
    ir_ref cursor;
    ir_ref *pending;
    uint32_t pending_count;
};

static inline void use(struct liveness *live, ir_ref ref, unsigned components)
{
    if (UNLIKELY(ref > live->cursor) && !live->used[ref])
        live->pending[live->pending_count++] = ref;
    live->used[ref] |= components;
}

/* A load that sees other invocations' writes may be what a loop waits on. */
static inline bool must_stay(const struct ir_instr *instr)
{
    if (ir_has_trait(instr, IR_TRAIT_PURE))
        return false;
    if (ir_has_trait(instr, IR_TRAIT_FLOW))
        return instr->op == IR_OP_RETURN || instr->op == IR_OP_HALT;
    return ir_has_trait(instr, IR_TRAIT_EFFECT) || ir_access_of(instr) & (IR_ACCESS_VOLATILE | IR_ACCESS_COHERENT);
}

static void find_structure(struct liveness *live)
{
    ir_ref open = IR_NONE;
    ir_for_each (ref, live->function) {
        const struct ir_instr *instr = &live->code[ref];
        live->parent[ref] = open;
        if (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP) {
            open = ref;
        } else if (instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP) {
            open = live->parent[open];
        } else if (instr->op == IR_OP_BREAK) {
            live->next_break[ref] = live->next_break[instr->flow.start];
            live->next_break[instr->flow.start] = ref;
        }
    }
}

static void use_passed(struct liveness *live, ir_ref way, unsigned index)
{
    if (index < live->code[way].num_srcs)
        use(live, live->code[way].src[index], ALL_COMPONENTS);
}

static void visit_phi(struct liveness *live, const struct ir_instr *phi)
{
    const struct ir_instr *marker = &live->code[phi->phi.marker];
    ir_ref start = marker->flow.start;
    use(live, start, ALL_COMPONENTS);
    if (marker->op == IR_OP_END_LOOP) {
        for (ir_ref way = live->next_break[start]; way; way = live->next_break[way])
            use_passed(live, way, phi->phi.index);
    } else {
        use_passed(live, marker->op == IR_OP_LOOP ? start : live->code[start].flow.middle, phi->phi.index);
        use_passed(live, live->code[start].flow.end, phi->phi.index);
    }
}

static inline void visit(struct liveness *live, ir_ref ref)
{
    const struct ir_instr *instr = &live->code[ref];
    if (!ir_has_trait(instr, IR_TRAIT_PURE))
        use(live, live->parent[ref], ALL_COMPONENTS);
    switch (instr->op) {
    case IR_OP_PHI: visit_phi(live, instr); break;
    case IR_OP_BREAK: break;
    case IR_OP_EXTRACT: use(live, instr->src[0], BIT(instr->attr[0])); break;
    case IR_OP_LOOP:
        for (ir_ref way = live->next_break[ref]; way; way = live->next_break[way])
            use(live, way, ALL_COMPONENTS);
        break;
    default:
        for (unsigned i = 0; i < instr->num_srcs; i++)
            use(live, instr->src[i], ALL_COMPONENTS);
    }
}

static inline void mark(struct liveness *live, bool (*is_root)(const struct ir_shader *, const struct ir_instr *),
                        const struct ir_shader *shader)
{
    ir_for_each_reverse (ref, live->function) {
        live->cursor = ref;
        if (!live->used[ref]) {
            if (!must_stay(&live->code[ref]) || (is_root && !is_root(shader, &live->code[ref])))
                continue;
            live->used[ref] = ALL_COMPONENTS;
        }
        visit(live, ref);
        while (live->pending_count)
            visit(live, live->pending[--live->pending_count]);
    }
}

static inline bool is_closing_marker(const struct ir_instr *instr)
{
    return instr->op == IR_OP_ELSE || instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP;
}

static inline unsigned needed_components(const struct ir_instr *instr, unsigned used)
{
    if (instr->components <= 1 || ir_op_infos[instr->op].offset_source < 0 || must_stay(instr))
        return instr->components;
    return MIN(instr->components, log2_floor(used) + 1);
}

static ir_ref find_first_change(const struct liveness *live)
{
    ir_for_each (ref, live->function) {
        const struct ir_instr *instr = &live->code[ref];
        if (live->used[ref] ? needed_components(instr, live->used[ref]) != instr->components
                            : !is_closing_marker(instr))
            return ref;
    }
    return IR_NONE;
}

/* Leaves out of a marker or a break what it passes to dead phis. */
static void drop_dead_sources(const struct liveness *live, struct ir_instr *instr, ir_ref old_target)
{
    ir_ref *sources = (ir_ref *)instr->src;
    unsigned kept = 0;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (live->used[old_target + 1 + i])
            sources[kept++] = sources[i];
    }
    instr->num_srcs = kept;
}

/* An open construct keeps its old `end` until that is reached. */
static void relink(const struct liveness *live, const ir_ref *map, ir_ref old_ref, ir_ref ref)
{
    struct ir_instr *instr = &live->code[ref];
    if (instr->op == IR_OP_PHI) {
        instr->phi.marker = map[instr->phi.marker];
        instr->phi.index = ref - instr->phi.marker - 1;
        return;
    }
    if (instr->op == IR_OP_RETURN || instr->op == IR_OP_HALT)
        return;
    ir_ref old_start = instr->flow.start;
    instr->flow.start = map[old_start];
    struct ir_instr *start = &live->code[instr->flow.start];
    if (instr->op == IR_OP_LOOP || instr->op == IR_OP_END_LOOP)
        drop_dead_sources(live, instr, old_start);
    else if (instr->op != IR_OP_IF)
        drop_dead_sources(live, instr, start->flow.end);

    if (instr->op == IR_OP_ELSE)
        start->flow.middle = ref;
    else if (old_ref == start->flow.end)
        start->flow.end = ref;
}

static void sweep(const struct liveness *live, ir_ref *map)
{
    struct ir_function *function = live->function;
    struct ir_op_set ops = {0};
    ir_ref next = 1;
    ir_for_each (ref, function) {
        const struct ir_instr *old = &live->code[ref];
        if (!live->used[ref] && !(is_closing_marker(old) && live->used[old->flow.start]))
            continue;
        if (old->op == IR_OP_EXTRACT && live->code[map[old->src[0]]].components == 1) {
            map[ref] = map[old->src[0]];
            continue;
        }
        struct ir_instr *instr = &live->code[next];
        *instr = *old;
        instr->components = needed_components(instr, live->used[ref]);
        map[ref] = next;
        if (ir_has_trait(instr, IR_TRAIT_FLOW))
            relink(live, map, ref, next);
        for (unsigned i = 0; i < instr->num_srcs; i++)
            ((ir_ref *)instr->src)[i] = map[instr->src[i]];
        if (UNLIKELY(next < function->source_lines.count))
            function->source_lines.items[next] = ir_source_line(function, ref);
        bitset_set(ops.words, instr->op);
        next++;
    }
    function->code.count = next;
    function->ops = ops;
}

static struct liveness start_search(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    uint32_t count = function->code.count;
    ir_scratch_reset(shader);
    struct liveness live = {
        .function = function,
        .code = function->code.items,
        .used = ir_scratch_new(shader, uint8_t, count),
        .parent = ir_scratch_new(shader, ir_ref, count),
    };
    if (ir_function_uses(function, IR_OP_LOOP)) {
        live.next_break = ir_scratch_new(shader, ir_ref, count);
        live.pending = ir_scratch_new(shader, ir_ref, count);
    }
    if (ir_has_control_flow(function))
        find_structure(&live);
    return live;
}

static bool is_variant_output(const struct ir_shader *shader, ir_ref deref)
{
    const struct ir_variable *variable = &shader->variables.items[ir_deref_root(&shader->main, deref)];
    return variable->mode == IR_MODE_OUTPUT && !variable->io.invariant;
}

/* Whatever is written to memory might be read back on the way to an invariant output. */
static bool may_feed_invariant(const struct ir_shader *shader, const struct ir_instr *effect)
{
    return effect->op != IR_OP_STORE_DEREF || !is_variant_output(shader, effect->src[0]);
}

bool ir_resolve_invariance(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    uint16_t flags = 0;
    array_for_each (instr, &function->code)
        flags |= instr->flags;
    if (!(flags & IR_INVARIANT))
        return false;

    bool reads_outputs = false;
    array_for_each (instr, &function->code)
        reads_outputs |= instr->op == IR_OP_LOAD_DEREF && is_variant_output(shader, instr->src[0]);
    struct liveness live = start_search(shader);
    mark(&live, reads_outputs ? NULL : may_feed_invariant, shader);
    ir_for_each (ref, function) {
        struct ir_instr *instr = &live.code[ref];
        if (instr->flags & IR_INVARIANT)
            instr->flags = (instr->flags & ~IR_INVARIANT) | (live.used[ref] ? IR_EXACT : 0);
    }
    function->simplified = function->optimized = false;
    return true;
}

bool ir_opt_dead_code(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (function->swept)
        return false;
    struct liveness live = start_search(shader);
    mark(&live, NULL, shader);

    bool progress = find_first_change(&live);
    if (progress)
        sweep(&live, live.parent);
    function->swept = true;
    return progress;
}
