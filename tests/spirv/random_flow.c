#include "random_flow.h"

#include <stdlib.h>

#include "assemble.h"

enum { TURNS = 24, SLOTS = 3, MULTIPLIER = 747796405, TESTED_BIT = 1 << 20, SELECTOR_SHIFT = 29 };

struct generator {
    struct flow_function *function;
    unsigned index, seed;
};

/* Where a branch may go from inside the open constructs; 0 where it may not. */
struct exits {
    unsigned loop_merge, continue_target, switch_merge, selection_merge;
    unsigned depth;
};

static unsigned sequence(struct generator *g, unsigned block, struct exits exits);

static unsigned pick(struct generator *g, unsigned count)
{
    return (unsigned)rand_r(&g->seed) % count;
}

static unsigned new_block(struct generator *g)
{
    assert_true(g->function->count + 1 < FLOW_MAX_BLOCKS);
    return ++g->function->count;
}

static unsigned common_dominator(const struct flow_block *blocks, unsigned a, unsigned b)
{
    while (a != b) {
        if (blocks[a].depth < blocks[b].depth)
            SWAP(a, b);
        a = blocks[a].dominator;
    }
    return a;
}

/* All forward edges to the block exist by now. Returns it, or 0 if there are none. */
static unsigned start(struct generator *g, unsigned number)
{
    struct flow_block *blocks = g->function->blocks, *block = &blocks[number];
    g->function->order[g->function->started++] = number;
    for (unsigned from = 1; from <= g->function->count; from++) {
        if (block->is_edge_from[from])
            block->dominator = block->dominator ? common_dominator(blocks, block->dominator, from) : from;
    }
    block->is_reachable = block->dominator || number == 1;
    block->depth = blocks[block->dominator].depth + 1;
    block->salt = rand_r(&g->seed);
    block->uses = block->dominator;
    while (pick(g, 3) && blocks[block->uses].dominator)
        block->uses = blocks[block->uses].dominator;
    if (g->index + 1 < FLOW_FUNCTIONS && !pick(g, 12))
        block->callee = g->index + 1;
    return block->is_reachable ? number : 0;
}

static void finish(struct generator *g, unsigned number, enum flow_end end, unsigned count, const unsigned *targets)
{
    struct flow_block *block = &g->function->blocks[number];
    if (!number)
        return;
    block->end = end;
    block->target_count = count;
    for (unsigned i = 0; i < count; i++) {
        block->targets[i] = targets[i];
        g->function->blocks[targets[i]].is_edge_from[number] = true;
    }
}

static void branch(struct generator *g, unsigned from, unsigned to)
{
    finish(g, from, FLOW_BRANCH, 1, &to);
}

static void branch_either(struct generator *g, unsigned from, unsigned one, unsigned other)
{
    if (pick(g, 2))
        SWAP(one, other);
    finish(g, from, pick(g, 10) ? FLOW_IF_BIT : FLOW_IF_TRUE, 2, (unsigned[]){one, other});
}

static unsigned pick_exit(struct generator *g, struct exits exits)
{
    return (unsigned[]){exits.loop_merge, exits.continue_target, exits.switch_merge, exits.selection_merge}[pick(g, 4)];
}

/* An arm or a case, which ends at `next` or leaves in another way. */
static void arm(struct generator *g, unsigned block, unsigned next, struct exits exits)
{
    block = sequence(g, start(g, block), exits);
    unsigned exit = pick_exit(g, exits);
    if (pick(g, 3))
        branch(g, block, next);
    else if (exit)
        branch(g, block, exit);
    else
        finish(g, block, FLOW_RETURN, 0, NULL);
}

static unsigned selection(struct generator *g, unsigned header, struct exits exits)
{
    unsigned merge = new_block(g), first = new_block(g),
             second = pick(g, 2)   ? new_block(g)
                      : pick(g, 8) ? merge
                                   : first;
    g->function->blocks[header].merge = exits.selection_merge = merge;
    branch_either(g, header, first, second);
    arm(g, first, merge, exits);
    if (second != merge && second != first)
        arm(g, second, merge, exits);
    return start(g, merge);
}

static unsigned multiway(struct generator *g, unsigned header, struct exits exits)
{
    unsigned merge = new_block(g), count = 1 + pick(g, FLOW_MAX_TARGETS - 1), cases[FLOW_MAX_TARGETS];
    for (unsigned i = 0; i < count; i++)
        cases[i] = i && !pick(g, 5) ? cases[i - 1] : new_block(g);

    /* The default is the merge block or one of the cases, which may also keep its literal. */
    unsigned targets[FLOW_MAX_TARGETS] = {merge}, target_count = 1, chosen = pick(g, count + 1);
    for (unsigned i = 0; i < count; i++) {
        if (i == chosen)
            targets[0] = cases[i];
        if (i != chosen || pick(g, 2))
            targets[target_count++] = cases[i];
    }
    finish(g, header, FLOW_SWITCH, target_count, targets);
    g->function->blocks[header].merge = exits.switch_merge = merge;
    g->function->blocks[header].literal_step = pick(g, 2) ? 1 : 3;
    exits.selection_merge = 0;
    for (unsigned i = 0; i < count; i++) {
        if (i + 1 == count || cases[i] != cases[i + 1])
            arm(g, cases[i], i + 1 < count && pick(g, 2) ? cases[i + 1] : merge, exits);
    }
    return start(g, merge);
}

static unsigned loop(struct generator *g, unsigned before, struct exits exits)
{
    enum { WHILE, DO_WHILE, ONCE, ONE_BLOCK } shape = pick(g, 4);
    unsigned header = new_block(g), merge = new_block(g), last = shape == ONE_BLOCK ? header : new_block(g);
    branch(g, before, header);
    start(g, header);
    g->function->blocks[header].merge = merge;
    g->function->blocks[header].continue_target = last;
    if (shape != ONE_BLOCK) {
        unsigned body = new_block(g);
        finish(g, header, shape == WHILE ? FLOW_IF_TIRED : FLOW_BRANCH, shape == WHILE ? 2 : 1,
               shape == WHILE ? (unsigned[]){merge, body} : &body);
        arm(g, body, last, (struct exits){merge, last, .depth = exits.depth});
        start(g, last);
    }
    if (shape == WHILE || !g->function->blocks[last].is_reachable)
        branch(g, last, header);
    else
        finish(g, last, shape == ONCE ? FLOW_IF_TRUE : FLOW_IF_TIRED, 2, (unsigned[]){merge, header});
    return start(g, merge);
}

/* Returns the block that is still open, or 0. */
static unsigned sequence(struct generator *g, unsigned block, struct exits exits)
{
    enum { MAX_DEPTH = 4, ENOUGH_BLOCKS = 60 };
    exits.depth++;
    for (unsigned left = exits.depth == 1 ? 3 : pick(g, 3); block && left; left--) {
        unsigned kind = pick(g, 8), exit = pick_exit(g, exits);
        if (kind == 0 && exit) {
            unsigned next = new_block(g);
            branch_either(g, block, exit, next);
            block = start(g, next);
        } else if (exits.depth <= MAX_DEPTH && g->function->count < ENOUGH_BLOCKS) {
            block = kind < 5   ? selection(g, block, exits)
                    : kind < 6 ? multiway(g, block, exits)
                               : loop(g, block, exits);
        }
    }
    return block;
}

void flow_generate(struct flow_program *program, unsigned seed)
{
    memset(program, 0, sizeof *program);
    struct generator g = {.seed = seed};
    for (g.index = 0; g.index < FLOW_FUNCTIONS; g.index++) {
        g.function = &program->functions[g.index];
        finish(&g, sequence(&g, start(&g, new_block(&g)), (struct exits){0}), FLOW_RETURN, 0, NULL);
    }
}

static uint32_t literal(const struct flow_block *block, unsigned target)
{
    return (target - 1) * block->literal_step % 8;
}

static unsigned next_block(const struct flow_block *block, uint32_t word, unsigned *turns)
{
    switch (block->end) {
    case FLOW_IF_BIT: return block->targets[!(word & TESTED_BIT)];
    case FLOW_IF_TIRED: return block->targets[++*turns < TURNS && word >> SELECTOR_SHIFT];
    case FLOW_SWITCH:
        for (unsigned i = 1; i < block->target_count; i++) {
            if (word >> SELECTOR_SHIFT == literal(block, i))
                return block->targets[i];
        }
        return block->targets[0];
    default: return block->targets[0];
    }
}

static uint32_t run(const struct flow_program *program, unsigned function, uint32_t word, unsigned *turns)
{
    uint32_t words[FLOW_MAX_BLOCKS] = {0}, slots[SLOTS] = {0};
    for (unsigned number = 1; number;) {
        const struct flow_block *block = &program->functions[function].blocks[number];
        word = word * MULTIPLIER + block->salt + words[block->uses] + slots[block->salt % SLOTS];
        if (block->salt % 4 == 0)
            slots[block->salt / 4 % SLOTS] = word;
        words[number] = word = block->callee ? run(program, block->callee, word, turns) : word;
        number = next_block(block, word, turns);
    }
    return word;
}

uint32_t flow_run(const struct flow_program *program, uint32_t word)
{
    return run(program, 0, word, &(unsigned){0});
}

/* Prints a line in which '@' stands for the block's own names, and '#' for its function's. */
static void PRINTF_LIKE(4, 5) print(FILE *file, unsigned function, unsigned block, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *c = line; *c; c++) {
        if (*c == '@')
            fprintf(file, "%%f%u_%u_", function, block);
        else if (*c == '#')
            fprintf(file, "%%f%u_", function);
        else
            fputc(*c, file);
    }
    fputc('\n', file);
}

#define PRINT(...) print(file, index, number, __VA_ARGS__)

static void print_work(FILE *file, const struct flow_function *function, unsigned index, unsigned number)
{
    const struct flow_block *block = &function->blocks[number];
    unsigned edges = 0;
    for (unsigned from = 1; from <= function->count; from++)
        edges += block->is_edge_from[from];
    if (number == 1) {
        PRINT("#slots = OpVariable %%to_slots Function %%no_slots");
        PRINT(index ? "@in = OpCopyObject %%uint #parameter"
                    : "%%index = OpLoad %%uint %%index_variable %%own = OpAccessChain %%to_word %%buffer %%u0 %%index "
                      "@in = OpLoad %%uint %%own");
    } else if (edges == 1) {
        PRINT("@in = OpCopyObject %%uint #%u_out", block->dominator);
    } else {
        PRINT("@in = OpPhi %%uint");
        for (unsigned from = 1; from <= function->count; from++) {
            if (block->is_edge_from[from])
                PRINT(function->blocks[from].is_reachable ? "#%u_out #%u_" : "#%u_salt #%u_", from, from);
        }
    }
    PRINT("@from = OpAccessChain %%to_local #slots %%u%u @slot = OpLoad %%uint @from", block->salt % SLOTS);
    PRINT("@a = OpIMul %%uint @in %%multiplier @b = OpIAdd %%uint @a @salt @c = OpIAdd %%uint @b @slot");
    PRINT(block->uses ? "@d = OpIAdd %%uint @c #%u_out" : "@d = OpIAdd %%uint @c %%u%u", block->uses);
    if (block->salt % 4 == 0)
        PRINT("@to = OpAccessChain %%to_local #slots %%u%u OpStore @to @d", block->salt / 4 % SLOTS);
    if (block->callee)
        PRINT("@out = OpFunctionCall %%uint %%function%u @d", block->callee);
    else
        PRINT("@out = OpCopyObject %%uint @d");
    PRINT("@selector = OpShiftRightLogical %%uint @out %%selector_shift");
}

static void print_end(FILE *file, const struct flow_block *block, unsigned index, unsigned number)
{
    if (block->end == FLOW_IF_BIT)
        PRINT("@bit = OpBitwiseAnd %%uint @out %%tested_bit @test = OpINotEqual %%bool @bit %%u0");
    if (block->end == FLOW_IF_TIRED)
        PRINT("@old = OpLoad %%uint %%turns @new = OpIAdd %%uint @old %%u1 OpStore %%turns @new "
              "@spent = OpUGreaterThanEqual %%bool @new %%most_turns @bored = OpIEqual %%bool @selector %%u0 "
              "@test = OpLogicalOr %%bool @spent @bored");
    if (block->continue_target)
        PRINT("OpLoopMerge #%u_ #%u_ None", block->merge, block->continue_target);
    else if (block->merge)
        PRINT("OpSelectionMerge #%u_ None", block->merge);

    const unsigned *targets = block->targets;
    switch (block->end) {
    case FLOW_UNREACHABLE: PRINT("OpUnreachable"); break;
    case FLOW_RETURN: PRINT(index ? "OpReturnValue @out" : "OpStore %%own @out OpReturn"); break;
    case FLOW_BRANCH: PRINT("OpBranch #%u_", targets[0]); break;
    case FLOW_IF_TRUE: PRINT("OpBranchConditional %%true #%u_ #%u_", targets[0], targets[1]); break;
    case FLOW_SWITCH:
        PRINT("OpSwitch @selector #%u_", targets[0]);
        for (unsigned i = 1; i < block->target_count; i++)
            PRINT("%u #%u_", literal(block, i), targets[i]);
        break;
    default: PRINT("OpBranchConditional @test #%u_ #%u_", targets[0], targets[1]);
    }
}

static void print_function(FILE *file, const struct flow_function *function, unsigned index)
{
    if (index)
        print(file, index, 0, "%%function%u = OpFunction %%uint None %%mixer #parameter = OpFunctionParameter %%uint",
              index);
    else
        fputs("%main = OpFunction %void None %action\n", file);
    for (unsigned i = 0; i < function->started; i++) {
        unsigned number = function->order[i];
        PRINT("@ = OpLabel");
        if (function->blocks[number].is_reachable)
            print_work(file, function, index, number);
        print_end(file, &function->blocks[number], index, number);
    }
    fputs("OpFunctionEnd\n", file);
}

void flow_print(const struct flow_program *program, FILE *file)
{
    static_assert(FLOW_INVOCATIONS == 32 && SLOTS == 3, "the text has these numbers");
    fputs(MODULE_HEAD MODULE_ENTRY(32) MODULE_TYPES
          "%mixer = OpTypeFunction %uint %uint %slots = OpTypeArray %uint %u3 %no_slots = OpConstantNull %slots\n"
          "%to_slots = OpTypePointer Function %slots %to_private = OpTypePointer Private %uint\n"
          "%turns = OpVariable %to_private Private %u0\n",
          file);
    fprintf(file, "%%multiplier = OpConstant %%uint %u %%tested_bit = OpConstant %%uint %u\n", MULTIPLIER, TESTED_BIT);
    fprintf(file, "%%selector_shift = OpConstant %%uint %u %%most_turns = OpConstant %%uint %u\n", SELECTOR_SHIFT,
            TURNS);
    for (unsigned index = 0; index < FLOW_FUNCTIONS; index++) {
        for (unsigned number = 1; number <= program->functions[index].count; number++)
            PRINT("@salt = OpConstant %%uint %u", program->functions[index].blocks[number].salt);
    }
    for (unsigned index = 0; index < FLOW_FUNCTIONS; index++)
        print_function(file, &program->functions[index], index);
}
