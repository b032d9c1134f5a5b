/* Finds a function's blocks, and the edges between them that can be taken. */
#include "compiler/spirv/control_flow.h"

const uint32_t *spirv_declare_function(struct spirv_reader *r, const uint32_t *words)
{
    struct spirv_function *function = arena_new(r->arena, struct spirv_function, 1);
    function->definition = r->instr.words;
    function->parameters = words;
    r->instr.result->kind = SPIRV_ID_FUNCTION;
    r->instr.result->type = r->instr.type;
    r->instr.result->function = function;
    do {
        spirv_require(r, words < r->end, "the module ends inside a function");
        words = spirv_peek(r, words);
        if (r->instr.op == SpvOpStore || (r->instr.op == SpvOpVariable && r->instr.count > 1))
            spirv_prepare_table(r, 1);
    } while (r->instr.op != SpvOpFunctionEnd);
    return words;
}

static bool is_terminator(SpvOp op)
{
    switch (op) {
    case SpvOpBranch:
    case SpvOpBranchConditional:
    case SpvOpSwitch:
    case SpvOpReturn:
    case SpvOpReturnValue:
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpUnreachable: return true;
    default: return false;
    }
}

/* Labels are used before they are defined, so this makes the block if need be. */
static struct spirv_block *get_block(struct spirv_reader *r, const struct spirv_function *function, uint32_t number)
{
    struct spirv_id *id = spirv_id(r, number);
    if (id->kind == SPIRV_ID_UNDEFINED) {
        spirv_charge(r, sizeof *id->block / sizeof(uint32_t));
        id->kind = SPIRV_ID_BLOCK;
        id->block = arena_new(r->arena, struct spirv_block, 1);
        id->block->number = number;
        id->block->function = function;
    }
    spirv_require(r, id->kind == SPIRV_ID_BLOCK && id->block->function == function,
                  "%%%u is not a block of this function", number);
    return id->block;
}

static void note_phi(struct spirv_reader *r, const struct spirv_function *function)
{
    for (unsigned operand = 0; operand < r->instr.count; operand += 2) {
        struct spirv_block *parent = get_block(r, function, spirv_word(r, operand + 1));
        struct spirv_phi_source source = {r->instr.words, spirv_word(r, operand), parent->phi_sources};
        parent->phi_sources = arena_copy(r->arena, &source, sizeof source);
    }
}

static const uint32_t *scan_block(struct spirv_reader *r, struct spirv_block *block, const uint32_t *words)
{
    block->first = words;
    for (;;) {
        words = spirv_peek(r, words);
        SpvOp op = r->instr.op;
        spirv_require(r, op != SpvOpLabel && op != SpvOpFunctionEnd, "block %%%u has no terminator", block->number);
        /* A switch needs the width of its selector before anything is translated. */
        if (spirv_opcodes[op].has_type && spirv_opcodes[op].has_result)
            spirv_id(r, r->instr.words[2])->declared_type = r->instr.words[1];
        if (op == SpvOpPhi) {
            note_phi(r, block->function);
        } else if (op == SpvOpSelectionMerge || op == SpvOpLoopMerge) {
            block->merge_instr = r->instr.words;
            block->merge = get_block(r, block->function, spirv_word(r, 0));
            block->continue_target = op == SpvOpLoopMerge ? get_block(r, block->function, spirv_word(r, 1)) : NULL;
        } else if (is_terminator(op)) {
            block->terminator = r->instr.words;
            return words;
        }
    }
}

static void scan_function(struct spirv_reader *r, struct spirv_function *function)
{
    const uint32_t *words = function->parameters;
    while (spirv_opcode(words) != SpvOpFunctionEnd) {
        words = spirv_decode(r, words);
        SpvOp op = r->instr.op;
        if (op == SpvOpLabel) {
            struct spirv_block *block = get_block(r, function, r->instr.result->number);
            function->entry = function->entry ? function->entry : block;
            words = scan_block(r, block, words);
        } else if (op == SpvOpFunctionParameter) {
            r->instr.result->declared_type = r->instr.words[1];
        } else {
            spirv_require(r, op == SpvOpLine || op == SpvOpNoLine || op == SpvOpExtInst, "it is outside a block");
        }
    }
    spirv_peek(r, function->definition);
    spirv_require(r, function->entry, "the function has no body");
}

static void add_edge(struct spirv_reader *r, struct spirv_block *from, struct spirv_block *to)
{
    spirv_require(r, to->terminator, "block %%%u is never defined", to->number);
    if (to->stamp != from->number)
        array_push(r->arena, &from->successors, to);
    to->stamp = from->number;
}

static void add_switch_edges(struct spirv_reader *r, struct spirv_block *block)
{
    const struct spirv_id *selector = spirv_id(r, spirv_word(r, 0));
    spirv_require(r, selector->declared_type || selector->kind == SPIRV_ID_VALUE, "the selector is not a value");
    const struct spirv_type *type = selector->declared_type ? spirv_type(r, selector->declared_type) : selector->type;
    spirv_require(r, spirv_type_is(type, SPIRV_INT, 1, 0), "the selector must be an integer");
    uint64_t constant;
    bool is_constant = spirv_is_constant(r, selector->number, &constant);

    struct spirv_block *otherwise = get_block(r, block->function, spirv_word(r, 1));
    for (unsigned operand = 2; operand < r->instr.count;) {
        uint64_t literal = spirv_word(r, operand++) & bit_mask(type->bit_size);
        if (type->bit_size == 64)
            literal |= (uint64_t)spirv_word(r, operand++) << 32;
        struct spirv_block *target = get_block(r, block->function, spirv_word(r, operand++));
        if (is_constant && literal == constant)
            otherwise = target;
        if (!is_constant && target != otherwise) {
            array_push(r->arena, &block->cases, (struct spirv_case){literal, target});
            add_edge(r, block, target);
        }
    }
    add_edge(r, block, otherwise);
}

static void add_edges(struct spirv_reader *r, struct spirv_block *block)
{
    spirv_peek(r, block->terminator);
    if (r->instr.op == SpvOpBranch) {
        add_edge(r, block, get_block(r, block->function, spirv_word(r, 0)));
    } else if (r->instr.op == SpvOpSwitch) {
        add_switch_edges(r, block);
    } else if (r->instr.op == SpvOpBranchConditional) {
        uint64_t value;
        bool is_constant = spirv_is_constant(r, spirv_word(r, 0), &value);
        if (!is_constant || value)
            add_edge(r, block, get_block(r, block->function, spirv_word(r, 1)));
        if (!is_constant || !value)
            add_edge(r, block, get_block(r, block->function, spirv_word(r, 2)));
    }
}

void spirv_find_blocks(struct spirv_reader *r, struct spirv_function *function)
{
    scan_function(r, function);
    ARRAY(struct spirv_block *) pending = {0};
    array_push(r->arena, &pending, function->entry);
    function->entry->predecessors = 1;
    while (pending.count) {
        struct spirv_block *block = array_pop(&pending);
        add_edges(r, block);
        array_for_each (successor, &block->successors) {
            if ((*successor)->predecessors++ == 0)
                array_push(r->arena, &pending, *successor);
        }
    }
}
