/* Shaders, their variables and their types. */
#include "compiler/ir/scratch.h"
#include "compiler/ir/workspace.h"

static const char *copy_name(struct arena *arena, const char *name)
{
    return name ? arena_copy(arena, name, strlen(name) + 1) : NULL;
}

struct ir_shader *ir_shader_create(struct arena *arena, const struct target *target, enum ir_stage stage,
                                   const char *name)
{
    struct ir_shader *shader = arena_new(arena, struct ir_shader, 1);
    shader->arena = arena;
    shader->target = target;
    shader->info.stage = stage;
    shader->info.next_stage = IR_STAGE_NONE;
    shader->info.name = copy_name(arena, name);
    shader->workspace = arena_new(arena, struct ir_workspace, 1);
    array_push(arena, &shader->main.code, (struct ir_instr){.op = IR_OP_NOP});
    return shader;
}

uint32_t ir_shader_add_variable(struct ir_shader *shader, const struct ir_variable *variable)
{
    array_push(shader->arena, &shader->variables, *variable);
    return shader->variables.count - 1;
}

void ir_set_source_line(struct arena *arena, struct ir_function *function, ir_ref ref, const char *line)
{
    while (function->source_lines.count <= ref)
        array_push(arena, &function->source_lines, NULL);
    function->source_lines.items[ref] = line;
}

const struct ir_type *ir_vector_type(UNUSED struct arena *arena, enum ir_base_type base, unsigned bit_size,
                                     unsigned components)
{
#define LENGTHS(base, bits)                                                                                \
    {                                                                                                      \
        {IR_TYPE_VECTOR, base, bits, 1}, {IR_TYPE_VECTOR, base, bits, 2}, {IR_TYPE_VECTOR, base, bits, 3}, \
            {IR_TYPE_VECTOR, base, bits, 4},                                                               \
    }
#define SIZES(base) \
    [base] = {LENGTHS(base, 1), LENGTHS(base, 8), LENGTHS(base, 16), LENGTHS(base, 32), LENGTHS(base, 64)}
    static const struct ir_type types[IR_BASE_TYPE_COUNT][5][IR_MAX_COMPONENTS] = {
        SIZES(IR_BASE_TYPE_FLOAT),
        SIZES(IR_BASE_TYPE_INT),
        SIZES(IR_BASE_TYPE_UINT),
        SIZES(IR_BASE_TYPE_BOOL),
    };
#undef SIZES
#undef LENGTHS
    assert(components >= 1 && components <= IR_MAX_COMPONENTS);
    return &types[base][bit_size == 1 ? 0 : log2_floor(bit_size) - 2][components - 1];
}

const struct ir_type *ir_array_type(struct arena *arena, const struct ir_type *element, uint32_t length)
{
    return arena_copy(arena, &(struct ir_type){.kind = IR_TYPE_ARRAY, .length = length, .element = element},
                      sizeof(struct ir_type));
}

const struct ir_type *ir_deref_type(const struct ir_shader *shader, const struct ir_function *function,
                                    const struct ir_instr *deref)
{
    if (deref->op == IR_OP_DEREF_VAR)
        return deref->deref.index < shader->variables.count ? shader->variables.items[deref->deref.index].type : NULL;

    const struct ir_instr *parent = &function->code.items[deref->src[0]];
    const struct ir_type *type = ir_is_deref(parent) ? parent->deref.type : NULL;
    if (!type || (type->kind == IR_TYPE_STRUCT) != (deref->op == IR_OP_DEREF_STRUCT))
        return NULL;
    if (type->kind == IR_TYPE_STRUCT)
        return deref->deref.index < type->length ? type->members[deref->deref.index] : NULL;
    return type->kind == IR_TYPE_ARRAY ? type->element : ir_vector_type(shader->arena, type->base, type->bit_size, 1);
}

static const struct ir_type *clone_type(struct arena *arena, const struct ir_type *type)
{
    if (!type)
        return NULL;
    struct ir_type *clone = arena_copy(arena, type, sizeof *type);
    if (type->kind == IR_TYPE_ARRAY) {
        clone->element = clone_type(arena, type->element);
    } else if (type->kind == IR_TYPE_STRUCT) {
        const struct ir_type **members = arena_new(arena, const struct ir_type *, type->length);
        for (uint32_t i = 0; i < type->length; i++)
            members[i] = clone_type(arena, type->members[i]);
        clone->members = members;
    }
    return clone;
}

static struct ir_function clone_function(struct ir_shader *shader, const struct ir_function *function)
{
    struct arena *arena = shader->arena;
    uint32_t count = function->code.count;
    struct ir_function clone = *function;
    clone.name = copy_name(arena, function->name);
    clone.code.items = arena_copy(arena, function->code.items, count * sizeof(struct ir_instr));
    clone.code.capacity = count;
    clone.source_lines = (__typeof__(clone.source_lines)){0};
    array_for_each (line, &function->source_lines)
        array_push(arena, &clone.source_lines, copy_name(arena, *line));

    size_t source_count = 0;
    ir_for_each (ref, function)
        source_count += function->code.items[ref].num_srcs;
    ir_ref *sources = clone.sources.items = arena_alloc(arena, source_count * sizeof *sources);
    clone.sources.count = clone.sources.capacity = source_count;

    ir_for_each (ref, &clone) {
        struct ir_instr *instr = &clone.code.items[ref];
        for (unsigned i = 0; i < instr->num_srcs; i++)
            sources[i] = instr->src[i];
        instr->src = sources;
        sources += instr->num_srcs;
        if (ir_is_vector_constant(instr))
            instr->values = arena_copy(arena, instr->values, instr->components * sizeof *instr->values);
        else if (ir_is_deref(instr))
            instr->deref.type = ir_deref_type(shader, &clone, instr);
    }
    return clone;
}

struct ir_shader *ir_shader_clone(struct arena *arena, const struct ir_shader *shader)
{
    struct ir_shader *clone = arena_new(arena, struct ir_shader, 1);
    clone->arena = arena;
    clone->target = shader->target;
    clone->info = shader->info;
    clone->info.name = copy_name(arena, shader->info.name);
    clone->scalar = shader->scalar;
    clone->robust_buffers = shader->robust_buffers;
    clone->workspace = arena_new(arena, struct ir_workspace, 1);
    memcpy(clone->legalizers, shader->legalizers, sizeof clone->legalizers);
    if (shader->constant_data)
        clone->constant_data = arena_copy(arena, shader->constant_data, shader->info.constant_size);

    array_for_each (variable, &shader->variables) {
        struct ir_variable copy = *variable;
        copy.name = copy_name(arena, variable->name);
        copy.type = variable->mode == IR_MODE_REMOVED ? NULL : clone_type(arena, variable->type);
        ir_shader_add_variable(clone, &copy);
    }

    clone->main = clone_function(clone, &shader->main);
    return clone;
}

void ir_scratch_reset(const struct ir_shader *shader)
{
    shader->workspace->scratch.count = 0;
}

/* When the array grows, the tables already handed out stay where they are, and the next pass finds room for all. */
void *ir_scratch_alloc(const struct ir_shader *shader, size_t size)
{
    struct ir_workspace *workspace = shader->workspace;
    size_t first = workspace->scratch.count, end = first + size / sizeof(uint64_t) + 1;
    array_reserve(shader->arena, &workspace->scratch, end);
    workspace->scratch.count = end;
    return memset(workspace->scratch.items + first, 0, size);
}
