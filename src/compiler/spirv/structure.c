/* Arranges a function's blocks in a tree that needs only what the IR has: `if`, `loop` and a `break` of one level.
 *
 * A block that one edge leads to goes where that edge is. One with more follows a scope, and the edges become jumps to
 * that scope's end. Every list of nodes ends in a jump or leaves the function, so a jump costs nothing unless it also
 * passes the end of another scope. Then it sets that scope's flag, which guards the code after it:
 *
 *     if (a) continue;                if a {} else { x }                   the merge has one edge
 *     x;
 *
 *     if (a) { if (b) continue; }     if a { if b { left = true } }        the merge has two
 *     x;                              if left {} else { x }
 *
 * An arm that ends in a real jump (break, return, halt) needs no `else`, and the other arm's code follows the `if`. */
#include "compiler/spirv/control_flow.h"

#define NO_DEPTH UINT32_MAX

struct tree_builder {
    struct spirv_reader *r;
    struct spirv_node *root, *scope, *loop; /* the last two are the innermost open ones */
    bool is_entry_point;
    uint32_t reach; /* the depth of the outermost scope that the code so far runs to the end of */
    uint32_t stamp;
};

/* Where the next node of a list goes. */
struct list {
    struct spirv_node **tail;
};

static void build_path(struct tree_builder *t, struct list *list, struct spirv_block *block);

static struct spirv_node *append(struct tree_builder *t, struct list *list, struct spirv_node node)
{
    spirv_charge(t->r, sizeof node / sizeof(uint64_t));
    struct spirv_node *added = arena_copy(t->r->arena, &node, sizeof node);
    *list->tail = added;
    list->tail = &added->next;
    return added;
}

static void build_jump(struct tree_builder *t, struct list *list, struct spirv_node *target)
{
    struct spirv_node *jump =
        append(t, list, (struct spirv_node){SPIRV_NODE_JUMP, .scope = t->scope, .target = target});
    target->is_reached = true;
    if (t->loop && target->depth < t->loop->depth) {
        spirv_require(t->r, target == t->root, "a branch leaves a loop, but not through its merge block");
        t->loop->left_early = true;
        jump->scope = t->loop;
    } else if (target != t->loop) {
        for (struct spirv_node *passed = t->scope; passed != target; passed = passed->scope)
            passed->left_early = true;
        spirv_charge(t->r, t->scope->depth - target->depth);
        t->reach = MIN(t->reach, target->depth);
    }
}

/* Returns the label that `end` had. */
static struct spirv_node *open_scope(struct tree_builder *t, struct list *list, struct list *body,
                                     struct spirv_block *end)
{
    spirv_nest(t->r);
    t->scope = append(t, list, (struct spirv_node){SPIRV_NODE_SCOPE, .scope = t->scope, .depth = t->scope->depth + 1});
    *body = (struct list){&t->scope->body};
    struct spirv_node *outer_label = end->label;
    end->label = t->scope;
    return outer_label;
}

/* Returns whether anything reaches the end. If so, `list` is where the code after it goes. */
static bool close_scope(struct tree_builder *t, struct list *list, struct spirv_block *end,
                        struct spirv_node *outer_label)
{
    struct spirv_node *scope = t->scope;
    t->scope = scope->scope;
    end->label = outer_label;
    if (t->reach >= scope->depth)
        t->reach = NO_DEPTH;
    if (!scope->is_reached && !scope->is_loop)
        scope->left_early = false;
    if (!scope->left_early) {
        spirv_unnest(t->r);
        return scope->is_reached;
    }

    struct spirv_node *guard =
        append(t, list, (struct spirv_node){SPIRV_NODE_IF, .test = SPIRV_TEST_LEFT_EARLY, .scope = scope});
    if (scope->is_loop)
        build_jump(t, &(struct list){&guard->arms[0]}, t->root);
    if (scope->is_loop && t->loop)
        spirv_unnest(t->r);
    else
        list->tail = &guard->arms[1];
    return scope->is_reached;
}

/* Returns whether the arm can run to its end. */
static bool build_arm(struct tree_builder *t, struct spirv_node **arm, struct list *end, struct spirv_block *block)
{
    uint32_t reach = t->reach;
    t->reach = NO_DEPTH;
    *end = (struct list){arm};
    build_path(t, end, block);
    bool runs_out = t->reach != NO_DEPTH;
    t->reach = MIN(t->reach, reach);
    return runs_out;
}

/* Returns the block that `list` goes on with, if any. */
static struct spirv_block *build_branch(struct tree_builder *t, struct list *list, struct spirv_block *block)
{
    struct spirv_node *node = append(t, list, (struct spirv_node){SPIRV_NODE_IF, .block = block});
    struct spirv_block *first = block->successors.items[0], *second = block->successors.items[1];
    if (first == block->merge || (t->loop && second->label == t->loop)) {
        SWAP(first, second);
        node->negated = true;
    }
    struct list first_end, second_end;
    if (!build_arm(t, &node->arms[0], &first_end, first))
        return second;
    if (!build_arm(t, &node->arms[1], &second_end, second)) {
        node->next = node->arms[0];
        node->arms[0] = node->arms[1];
        node->arms[1] = NULL;
        node->negated = !node->negated;
    }
    return NULL;
}

/* Searches the blocks of one case for an edge to another. */
static struct spirv_block *find_fall_through(struct tree_builder *t, const struct spirv_block *header,
                                             struct spirv_block *start)
{
    ARRAY(struct spirv_block *) pending = {0};
    array_push(t->r->arena, &pending, start);
    start->stamp = --t->stamp;
    while (pending.count) {
        struct spirv_block *block = array_pop(&pending);
        spirv_charge(t->r, 4 * block->successors.count + 1);
        array_for_each (successor, &block->successors) {
            struct spirv_block *next = *successor;
            if (next->stamp == t->stamp || next->label || next == header->merge)
                continue;
            if (next->case_of == header)
                return next;
            next->stamp = t->stamp;
            array_push(t->r->arena, &pending, next);
        }
    }
    return NULL;
}

/* Orders the targets so that each case comes just before the one that it falls into. */
static void rank_cases(struct tree_builder *t, struct spirv_block *header)
{
    bool any_shared = false;
    array_for_each (target, &header->successors) {
        (*target)->case_of = header;
        (*target)->falls_into = NULL;
        (*target)->rank = 0;
        any_shared |= (*target)->predecessors > 1 && !(*target)->label;
    }
    array_for_each (target, &header->successors) {
        if (any_shared && !(*target)->label && *target != header->merge)
            (*target)->falls_into = find_fall_through(t, header, *target);
        if ((*target)->falls_into)
            (*target)->falls_into->rank++;
    }

    /* So far a rank counts the cases that fall into this one. */
    struct spirv_block *otherwise = array_last(&header->successors);
    uint32_t total = header->successors.count, count = 0;
    struct spirv_block **order = arena_new(t->r->arena, struct spirv_block *, total);
    array_for_each (target, &header->successors) {
        spirv_require(t->r, (*target)->rank <= 1, "two cases fall into block %%%u", (*target)->number);
    }
    array_for_each (target, &header->successors) {
        for (struct spirv_block *next = (*target)->rank ? NULL : *target; next; next = next->falls_into)
            order[count++] = next;
    }
    spirv_require(t->r, count == total, "the cases fall into one another in a circle");

    header->successors.items = order;
    for (uint32_t i = 0; i < total; i++)
        order[i]->rank = i;
    array_for_each (entry, &header->cases)
        entry->rank = entry->target->rank;
    header->default_rank = otherwise->rank;
}

/* The rank nearest the middle of (first, end) that starts a run of cases that fall into one another, or 0. */
static uint32_t find_split(struct spirv_block *const *order, uint32_t first, uint32_t end)
{
    uint32_t middle = first + (end - first) / 2;
    for (uint32_t distance = 0; middle + distance < end; distance++) {
        if (!order[middle + distance - 1]->falls_into)
            return middle + distance;
        if (middle - first > distance && !order[middle - distance - 1]->falls_into)
            return middle - distance;
    }
    return 0;
}

/* A binary search among the cases of ranks [first, end). */
static void build_cases(struct tree_builder *t, struct list list, struct spirv_block *header, uint32_t first,
                        uint32_t end)
{
    struct spirv_block *const *order = header->successors.items, *last = order[end - 1];
    if (end - first == 1) {
        build_path(t, &list, last);
        return;
    }
    uint32_t nesting = t->r->nesting, split = find_split(order, first, end);
    spirv_nest(t->r);
    spirv_charge(t->r, end - first);
    struct spirv_node test = {SPIRV_NODE_IF, .block = header, .test = SPIRV_TEST_RANK, .rank = split ? split : end - 1};
    struct list body = list;
    struct spirv_node *outer_label = split ? NULL : open_scope(t, &list, &body, last);
    struct spirv_node *node = append(t, &body, test);
    build_cases(t, (struct list){&node->arms[0]}, header, first, test.rank);
    build_cases(t, (struct list){&node->arms[1]}, header, test.rank, end);
    if (!split && close_scope(t, &list, last, outer_label))
        build_path(t, &list, last);
    t->r->nesting = nesting;
}

/* The block's code and its way out. Returns the block that `list` goes on with, if any. */
static struct spirv_block *build_block(struct tree_builder *t, struct list *list, struct spirv_block *block)
{
    append(t, list, (struct spirv_node){SPIRV_NODE_BLOCK, .block = block});
    spirv_peek(t->r, block->terminator);
    SpvOp op = t->r->instr.op;
    if (block->successors.count == 1)
        return block->successors.items[0];
    if (op == SpvOpBranchConditional)
        return build_branch(t, list, block);
    if (op == SpvOpSwitch) {
        rank_cases(t, block);
        build_cases(t, *list, block, 0, block->successors.count);
    } else if (!t->is_entry_point && (op == SpvOpReturn || op == SpvOpReturnValue)) {
        build_jump(t, list, t->root);
    }
    return NULL;
}

/* `header`, and all from it up to `end`, where several edges may meet. Returns the block to go on with, if any. */
static struct spirv_block *build_up_to(struct tree_builder *t, struct list *list, struct spirv_block *header,
                                       struct spirv_block *end)
{
    if (!end || end->predecessors <= 1 || end->label)
        return build_block(t, list, header);
    struct list body;
    struct spirv_node *outer_label = open_scope(t, list, &body, end);
    uint32_t nesting = t->r->nesting;
    build_path(t, &body, build_block(t, &body, header));
    t->r->nesting = nesting;
    return close_scope(t, list, end, outer_label) ? end : NULL;
}

static struct spirv_block *build_loop(struct tree_builder *t, struct list *list, struct spirv_block *header)
{
    /* Without a back edge, as in `do {} while (false)`, it is only a scope. */
    bool repeats = header->predecessors > 1;
    struct list loop_body, turn;
    struct spirv_node *outer_loop = t->loop, *outer_label = open_scope(t, list, &loop_body, header->merge);
    if (repeats) {
        t->loop = t->scope;
        t->loop->is_loop = true;
        t->loop->block = header;
    }
    open_scope(t, &loop_body, &turn, header);
    uint32_t nesting = t->r->nesting;
    build_path(t, &turn, build_up_to(t, &turn, header, header->continue_target));
    t->r->nesting = nesting;
    t->scope->is_reached = false; /* no code follows it */
    close_scope(t, &loop_body, header, NULL);
    t->loop = outer_loop;
    return close_scope(t, list, header->merge, outer_label) ? header->merge : NULL;
}

static void build_path(struct tree_builder *t, struct list *list, struct spirv_block *block)
{
    uint32_t nesting = t->r->nesting;
    spirv_nest(t->r);
    while (block && !block->label) {
        spirv_require(t->r, !block->placed, "the control flow is not structured at block %%%u", block->number);
        block->placed = true;
        block = block->continue_target ? build_loop(t, list, block) : build_up_to(t, list, block, block->merge);
    }
    if (block)
        build_jump(t, list, block->label);
    t->r->nesting = nesting;
}

struct spirv_node *spirv_build_tree(struct spirv_reader *r, struct spirv_function *function, bool is_entry_point)
{
    struct spirv_node *root = arena_new(r->arena, struct spirv_node, 1);
    root->kind = SPIRV_NODE_SCOPE;
    struct tree_builder t = {r, root, root, .is_entry_point = is_entry_point, .reach = NO_DEPTH};
    build_path(&t, &(struct list){&root->body}, function->entry);
    return root;
}
