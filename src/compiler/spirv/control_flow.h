/* From a function's blocks to the IR's control flow, in three steps: blocks.c finds the blocks and the edges that can
 * be taken, structure.c arranges them in a tree, and functions.c emits that tree at each call. */
#pragma once

#include "compiler/spirv/reader.h"

/* What a block passes to a phi of a block after it. */
struct spirv_phi_source {
    const uint32_t *phi;
    uint32_t value;
    const struct spirv_phi_source *next;
};

struct spirv_case {
    uint64_t literal;
    struct spirv_block *target;
    uint32_t rank; /* the target's place in the order of the cases */
};

struct spirv_block {
    uint32_t number;
    const uint32_t *first, *merge_instr, *terminator;
    const struct spirv_phi_source *phi_sources;

    /* Without the edges that a constant rules out. A switch has each target once, and the default last. */
    ARRAY(struct spirv_block *) successors;
    uint32_t predecessors;
    struct spirv_block *merge, *continue_target;
    ARRAY(struct spirv_case) cases;
    uint32_t default_rank;

    const struct spirv_function *function;
    uint32_t stamp; /* marks a block in a search */
    bool placed;
    struct spirv_node *label;          /* the open scope that ends where this block starts */
    struct spirv_block *falls_into;    /* of a case */
    const struct spirv_block *case_of; /* the switch */
    uint32_t rank;                     /* of a case */
    ir_ref selector;                   /* of a branch, or a switch's rank, while it is being emitted */
};

enum spirv_node_kind {
    SPIRV_NODE_BLOCK,
    SPIRV_NODE_IF,
    SPIRV_NODE_SCOPE, /* what a jump can go to the end of */
    SPIRV_NODE_JUMP,
};

enum spirv_test {
    SPIRV_TEST_BRANCH,     /* the condition of `block` */
    SPIRV_TEST_RANK,       /* the switch of `block` chose a case before `rank` */
    SPIRV_TEST_LEFT_EARLY, /* the flag of `scope` */
};

struct spirv_node {
    enum spirv_node_kind kind;
    struct spirv_node *next;
    struct spirv_block *block;
    struct spirv_node *scope; /* of a jump or a scope, the one around it; of an `if`, the one that it tests */

    /* An `if`. With `negated`, the arms are the other way round. */
    enum spirv_test test;
    uint32_t rank;
    bool negated;
    struct spirv_node *arms[2];

    /* A scope. Only a loop's is in the IR; its end is where a break goes. */
    struct spirv_node *body;
    uint32_t depth;
    bool is_loop, is_reached, left_early;
    uint32_t flag; /* the variable that tells if it was left early, while it is being emitted */

    struct spirv_node *target; /* of a jump */
};

struct spirv_function {
    const uint32_t *definition, *parameters;
    struct spirv_block *entry;
    struct spirv_node *tree;
    bool is_running;
};

/* Checks the lengths of a function's instructions, from those after OpFunction. Gives what follows the function. */
const uint32_t *spirv_declare_function(struct spirv_reader *r, const uint32_t *words);
void spirv_find_blocks(struct spirv_reader *r, struct spirv_function *function);
/* In the entry point, the IR's `return` ends a block that returns; elsewhere a jump to the end of the tree does. */
struct spirv_node *spirv_build_tree(struct spirv_reader *r, struct spirv_function *function, bool is_entry_point);

static inline SpvOp spirv_opcode(const uint32_t *words)
{
    return words[0] & SpvOpCodeMask;
}
