/* Emits a function's tree. A call emits the callee in its place, since a pointer argument exists only in the reader.
 * Phis, flags and return values are local variables until ir_lower_variables_to_ssa(). */
#include "compiler/spirv/control_flow.h"

struct call {
    struct spirv_reader *r;
    const struct spirv_type *result_type;
    uint32_t result_variable;
    bool is_entry_point;
    struct spirv_node *loop; /* the innermost open one */
};

static void emit_list(struct call *call, struct spirv_node *node, bool is_outermost);

static struct spirv_pointer phi_pointer(struct spirv_reader *r)
{
    struct spirv_id *phi = r->instr.result;
    if (!phi->variable)
        phi->variable = spirv_add_local(r, r->instr.type, phi->name) + 1;
    return spirv_local_pointer(r, r->instr.type, phi->variable - 1);
}

void spirv_read_phi(struct spirv_reader *r)
{
    struct spirv_pointer pointer = phi_pointer(r);
    spirv_set_value(r, spirv_load(r, &pointer));
}

/* Before the branch, whichever way it goes: a block loads its phis first, and the edge that it came by stored last. */
static void store_phi_sources(struct spirv_reader *r, const struct spirv_block *block)
{
    for (const struct spirv_phi_source *source = block->phi_sources; source; source = source->next) {
        spirv_peek(r, source->phi);
        spirv_charge(r, 4);
        spirv_find_result(r);
        r->instr.operands = &source->value;
        struct spirv_pointer pointer = phi_pointer(r);
        spirv_store(r, &pointer, spirv_operand(r, 0, pointer.type));
    }
}

/* The place of the chosen case in the order that the tree tests. A selector that already is that needs no work. */
static ir_ref emit_rank(struct spirv_reader *r, const struct spirv_block *block)
{
    struct ir_builder *b = r->b;
    ir_ref selector = spirv_vector(r, 0, SPIRV_INT, 1, 0);
    bool is_dense = block->default_rank == block->cases.count && block->default_rank + 1 == block->successors.count &&
                    spirv_bit_size(b, selector) == 32;
    array_for_each (entry, &block->cases)
        is_dense &= entry->literal == entry->rank;
    if (is_dense)
        return selector;

    ir_ref rank = ir_imm32(b, block->default_rank);
    array_for_each (entry, &block->cases) {
        ir_ref matches = ir_ieq_imm(b, selector, entry->literal & bit_mask(spirv_bit_size(b, selector)));
        rank = ir_bcsel(b, matches, ir_imm32(b, entry->rank), rank);
    }
    return rank;
}

static void emit_return(struct call *call, bool is_outermost)
{
    struct spirv_reader *r = call->r;
    bool has_value = r->instr.op == SpvOpReturnValue;
    spirv_require(r, has_value == (call->result_type->kind != SPIRV_TYPE_VOID), "it does not fit the function's type");
    if (has_value) {
        struct spirv_pointer result = spirv_local_pointer(r, call->result_type, call->result_variable);
        spirv_store(r, &result, spirv_operand(r, 0, result.type));
    }
    if (call->is_entry_point && !is_outermost)
        ir_return(r->b);
}

static void emit_terminator(struct call *call, struct spirv_block *block, bool is_outermost)
{
    struct spirv_reader *r = call->r;
    struct ir_builder *b = r->b;
    spirv_decode(r, block->terminator);
    switch (r->instr.op) {
    case SpvOpBranch: break;
    case SpvOpBranchConditional: block->selector = spirv_vector(r, 0, SPIRV_BOOL, 1, 0); break;
    case SpvOpSwitch: block->selector = block->successors.count > 1 ? emit_rank(r, block) : IR_NONE; break;
    case SpvOpReturn:
    case SpvOpReturnValue: emit_return(call, is_outermost); break;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
        spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
        ir_demote(b, ir_imm_bool(b, true));
        ir_halt(b);
        break;
    case SpvOpEmitMeshTasksEXT: {
        spirv_require_stage(r, SPIRV_STAGE(TASK));
        ir_ref groups[3];
        for (unsigned i = 0; i < 3; i++)
            groups[i] = spirv_uint32(r, i, 1);
        if (r->instr.count > 3)
            spirv_pointer(r, 3); /* gives the payload its size */
        ir_launch_mesh_workgroups(b, ir_vec(b, 3, groups));
        ir_halt(b);
        break;
    }
    default: /* Nothing gets to an OpUnreachable, so it may run on into whatever follows. */ break;
    }
}

static void emit_block(struct call *call, struct spirv_block *block, bool is_outermost)
{
    struct spirv_reader *r = call->r;
    for (const uint32_t *words = block->first; words != block->terminator;) {
        if (r->source_lines)
            r->b->source_line = r->source_lines[words - r->source->words];
        words = spirv_decode(r, words);
        spirv_read_instruction(r);
    }
    store_phi_sources(r, block);
    emit_terminator(call, block, is_outermost);
}

static void set_flag(struct ir_builder *b, const struct spirv_node *scope, bool value)
{
    ir_ref flag = ir_deref_var(b, scope->flag);
    ir_store_deref(b, flag, ir_imm_bool(b, value), 1);
}

/* The builder cuts off code that it knows to be unreachable, while ids may still name that code's values. So it is not
 * told of constant conditions; the next pass sees them. */
static void push_kept_if(struct ir_builder *b, ir_ref condition)
{
    b->verbatim = true;
    ir_push_if(b, condition);
    b->verbatim = false;
}

static void emit_nested(struct call *call, struct spirv_node *list)
{
    uint32_t outer = spirv_open_scope(call->r);
    emit_list(call, list, false);
    spirv_close_scope(call->r, outer);
}

static void emit_if(struct call *call, const struct spirv_node *node)
{
    struct ir_builder *b = call->r->b;
    ir_ref condition;
    if (node->test == SPIRV_TEST_LEFT_EARLY)
        condition = ir_load_deref(b, 1, 1, ir_deref_var(b, node->scope->flag));
    else if (node->test == SPIRV_TEST_RANK)
        condition = ir_ult(b, node->block->selector, ir_imm32(b, node->rank));
    else
        condition = node->block->selector;

    push_kept_if(b, node->negated ? ir_inot(b, condition) : condition);
    emit_nested(call, node->arms[0]);
    ir_push_else(b, 0, NULL);
    emit_nested(call, node->arms[1]);
    ir_pop_if(b, 0, NULL);
}

static void emit_loop(struct call *call, struct spirv_node *loop)
{
    struct ir_builder *b = call->r->b;
    uint32_t control = loop->block->merge_instr[3];
    struct spirv_node *outer = call->loop;
    call->loop = loop;
    ir_push_loop(b, 0, NULL);
    if (control & (SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask))
        ir_set_loop_flags(b, control & SpvLoopControlDontUnrollMask ? IR_DONT_UNROLL : IR_UNROLL);
    emit_nested(call, loop->body);
    ir_pop_loop(b, 0, NULL, NULL);
    call->loop = outer;
}

static void emit_scope(struct call *call, struct spirv_node *scope, bool is_outermost)
{
    struct spirv_reader *r = call->r;
    if (scope->left_early) {
        struct spirv_type boolean = {.parts = 1, .ir = ir_vector_type(r->arena, IR_BASE_TYPE_BOOL, 1, 1)};
        scope->flag = spirv_add_local(r, &boolean, "left_early");
        set_flag(r->b, scope, false);
    }
    if (scope->is_loop)
        emit_loop(call, scope);
    else
        emit_list(call, scope->body, is_outermost && !scope->next);
}

static void emit_jump(struct call *call, const struct spirv_node *jump)
{
    struct ir_builder *b = call->r->b;
    const struct spirv_node *loop = call->loop;
    if (loop && jump->target->depth <= loop->depth) {
        if (jump->target != loop)
            set_flag(b, loop, true);
        ir_break(b, 0, NULL);
        return;
    }
    spirv_charge(call->r, jump->scope->depth - jump->target->depth);
    for (const struct spirv_node *passed = jump->scope; passed != jump->target; passed = passed->scope) {
        if (passed->left_early)
            set_flag(b, passed, true);
    }
}

/* `is_outermost` says that the end of the list is the end of the function, outside all control flow. */
static void emit_list(struct call *call, struct spirv_node *node, bool is_outermost)
{
    spirv_nest(call->r);
    for (; node; node = node->next) {
        spirv_charge(call->r, 1);
        switch (node->kind) {
        case SPIRV_NODE_BLOCK: emit_block(call, node->block, is_outermost); break;
        case SPIRV_NODE_IF: emit_if(call, node); break;
        case SPIRV_NODE_SCOPE: emit_scope(call, node, is_outermost); break;
        case SPIRV_NODE_JUMP: emit_jump(call, node); break;
        }
    }
    spirv_unnest(call->r);
}

static struct spirv_function *find_function(struct spirv_reader *r, const struct spirv_id *id)
{
    spirv_require(r, id->kind == SPIRV_ID_FUNCTION, "%%%u is not a function", id->number);
    spirv_require(r, !id->function->is_running, "function %%%u is recursive", id->number);
    return id->function;
}

/* The arguments are the current instruction's operands. */
static void pass_arguments(struct spirv_reader *r, const struct spirv_function *function)
{
    struct spirv_instr caller = r->instr;
    unsigned count = 0;
    for (const uint32_t *words = function->parameters;
         spirv_opcode(words) != SpvOpLabel && spirv_opcode(words) != SpvOpFunctionEnd;) {
        words = spirv_decode(r, words);
        struct spirv_instr parameter = r->instr;
        r->instr = caller;
        if (parameter.op != SpvOpFunctionParameter)
            continue;
        spirv_define(r, parameter.result, parameter.type, spirv_operand(r, count, parameter.type));
        parameter.result->access = spirv_id(r, spirv_word(r, count++))->access;
    }
    spirv_require(r, count == caller.count, "the function takes %u arguments, not %u", count, caller.count);
}

static void emit_body(struct call *call, struct spirv_function *function)
{
    if (!function->tree) {
        spirv_find_blocks(call->r, function);
        function->tree = spirv_build_tree(call->r, function, call->is_entry_point);
    }
    function->is_running = true;
    if (call->is_entry_point || function->tree->is_reached) {
        emit_list(call, function->tree->body, true);
    } else {
        /* It never returns, but its caller has more code. */
        push_kept_if(call->r->b, ir_imm_bool(call->r->b, true));
        emit_nested(call, function->tree->body);
        ir_pop_if(call->r->b, 0, NULL);
    }
    function->is_running = false;
}

void spirv_read_call(struct spirv_reader *r)
{
    const struct spirv_id *callee = spirv_id(r, spirv_word(r, 0));
    struct spirv_function *function = find_function(r, callee);
    spirv_require(r, spirv_types_match(r, r->instr.type, callee->type), "the result has the wrong type");
    spirv_skip_operands(r, 1);
    pass_arguments(r, function);

    struct spirv_instr caller = r->instr;
    struct call call = {r, callee->type};
    struct spirv_value value = {.kind = SPIRV_VALUE_UNDEF};
    struct spirv_pointer result = {0};
    if (callee->type->kind != SPIRV_TYPE_VOID) {
        /* The first store shows that no value comes from an earlier turn of a loop. */
        call.result_variable = spirv_add_local(r, callee->type, callee->name);
        result = spirv_local_pointer(r, callee->type, call.result_variable);
        spirv_store(r, &result, value);
    }
    emit_body(&call, function);
    r->instr = caller;
    spirv_set_value(r, result.type ? spirv_load(r, &result) : value);
}

void spirv_emit_entry_point(struct spirv_reader *r)
{
    r->instr = (struct spirv_instr){0};
    struct spirv_function *function = find_function(r, r->entry_point);
    spirv_require(r, r->entry_point->type->kind == SPIRV_TYPE_VOID, "the entry point must return void");
    spirv_open_scope(r);
    emit_body(&(struct call){r, r->entry_point->type, .is_entry_point = true}, function);
}
