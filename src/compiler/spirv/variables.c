/* OpVariable. A global variable gets its place when it is first used, so other entry points' variables cost nothing. */
#include "compiler/spirv/reader.h"

enum {
    BUFFER_ALIGNMENT = 16, /* no device has a smaller minUniformBufferOffsetAlignment or its storage twin */
    MAX_BLOCK_SIZE = 1 << 20,
};

static uint32_t add_variable(struct spirv_reader *r, const struct spirv_type *type, const char *name, enum ir_mode mode)
{
    spirv_require_value_type(r, type);
    spirv_charge(r, 8 + (uint64_t)type->parts);
    return ir_shader_add_variable(r->shader, &(struct ir_variable){.name = name, .type = type->ir, .mode = mode});
}

uint32_t spirv_add_local(struct spirv_reader *r, const struct spirv_type *type, const char *name)
{
    return add_variable(r, type, name, IR_MODE_LOCAL);
}

struct spirv_pointer spirv_local_pointer(struct spirv_reader *r, const struct spirv_type *type, uint32_t variable)
{
    return (struct spirv_pointer){.space = SPIRV_SPACE_VARIABLE, .type = type, .base = ir_deref_var(r->b, variable)};
}

static bool has_initializer(const struct spirv_reader *r)
{
    return r->instr.count > 1;
}

static void read_private_or_local(struct spirv_reader *r, enum ir_mode mode)
{
    const struct spirv_type *type = spirv_pointee(r, r->instr.type);
    struct spirv_pointer pointer = spirv_local_pointer(r, type, add_variable(r, type, r->instr.result->name, mode));
    if (has_initializer(r))
        spirv_store_operand(r, &pointer, 1);
    spirv_set_value(r, spirv_pointer_value(r, &pointer));
}

static SpvStorageClass read_storage(struct spirv_reader *r)
{
    spirv_pointee(r, r->instr.type);
    spirv_require(r, r->instr.type->storage == spirv_word(r, 0), "the storage class differs from the type's");
    return r->instr.type->storage;
}

void spirv_read_local_variable(struct spirv_reader *r)
{
    spirv_require(r, read_storage(r) == SpvStorageClassFunction, "a global variable is inside a function");
    /* Some compilers declare a variable for the result of each function, even one that has none. */
    if (r->instr.type->element->kind != SPIRV_TYPE_VOID)
        read_private_or_local(r, IR_MODE_LOCAL);
}

void spirv_read_global_variable(struct spirv_reader *r)
{
    SpvStorageClass storage = read_storage(r);
    if (storage == SpvStorageClassPrivate) {
        read_private_or_local(r, IR_MODE_GLOBAL);
        return;
    }
    r->instr.result->kind = SPIRV_ID_GLOBAL;
    r->instr.result->type = r->instr.type;
    if (has_initializer(r))
        array_push(r->arena, &r->initialized_variables, r->instr.words);
    if (storage == SpvStorageClassOutput)
        array_push(r->arena, &r->outputs, r->instr.words);
}

/* The end of the last byte that an explicit layout puts the type at. */
static uint64_t explicit_size(struct spirv_reader *r, const struct spirv_type *type,
                              const struct spirv_decorations *member)
{
    spirv_charge(r, 1);
    uint64_t size = 0;
    switch (type->kind) {
    case SPIRV_TYPE_STRUCT:
        for (uint32_t i = 0; i < type->length; i++) {
            const struct spirv_member *inner = &type->members[i];
            uint64_t end = inner->decorations.offset + explicit_size(r, inner->type, &inner->decorations);
            size = MAX(size, end);
        }
        break;
    case SPIRV_TYPE_ARRAY:
        size = (uint64_t)type->stride * (MAX(type->length, 1) - 1) + explicit_size(r, type->element, member);
        break;
    case SPIRV_TYPE_MATRIX: {
        unsigned lines = member->row_major ? type->element->length : type->length;
        size = (uint64_t)member->matrix_stride * (lines - 1) + type->size / lines;
        break;
    }
    default: size = type->size;
    }
    return MIN(size, UINT32_MAX);
}

static uint32_t block_size(struct spirv_reader *r, const struct spirv_pointer *pointer, uint32_t start)
{
    spirv_require(r, !pointer->explicit_layout || pointer->type->kind == SPIRV_TYPE_STRUCT, "a block is needed");
    uint64_t end = start + (pointer->explicit_layout ? explicit_size(r, pointer->type, NULL) : pointer->type->size);
    spirv_require(r, end <= MAX_BLOCK_SIZE, "the variable has no valid layout, or ends past %u bytes", MAX_BLOCK_SIZE);
    return end;
}

static void place_resource(struct spirv_reader *r, struct spirv_pointer *pointer, SpvStorageClass storage,
                           const struct spirv_decorations *decorations)
{
    spirv_require(r, decorations->set != SPIRV_UNSET && decorations->binding != SPIRV_UNSET,
                  "the variable needs a descriptor set and a binding");
    pointer->set = decorations->set;
    pointer->binding = decorations->binding;
    pointer->at_binding = pointer->explicit_layout = true;

    const struct spirv_type *type = pointer->type;
    uint32_t count = 1;
    for (; type->kind == SPIRV_TYPE_ARRAY; type = type->element)
        count *= MAX(type->length, 1);
    struct ir_shader_info *info = &r->shader->info;
    if (storage == SpvStorageClassUniformConstant) {
        spirv_require(r, type->kind >= SPIRV_TYPE_IMAGE && type->kind <= SPIRV_TYPE_SAMPLED_IMAGE,
                      "the variable must be an image or a sampler");
        pointer->space = SPIRV_SPACE_HANDLE;
        if (type->kind != SPIRV_TYPE_SAMPLER)
            *(type->image.storage ? &info->num_images : &info->num_textures) += count;
        return;
    }
    spirv_require(r, type->block || type->buffer_block, "a block is needed");
    if (storage == SpvStorageClassUniform && !type->buffer_block) {
        pointer->space = SPIRV_SPACE_UBO;
        pointer->access |= IR_ACCESS_CONSTANT;
        info->num_ubos += count;
    } else {
        pointer->space = SPIRV_SPACE_SSBO;
        info->num_ssbos += count;
    }
}

/* With an explicit layout, all variables lie on top of one another. */
static void place_shared(struct spirv_reader *r, struct spirv_pointer *pointer)
{
    spirv_require_stage(r, SPIRV_WORKGROUP_STAGES);
    struct ir_shader_info *info = &r->shader->info;
    pointer->space = SPIRV_SPACE_SHARED;
    pointer->explicit_layout = r->has_explicit_shared && pointer->type->block;
    r->shared_has_layout |= pointer->explicit_layout;
    if (!pointer->explicit_layout)
        pointer->offset = align_up(info->shared_size, MAX(pointer->type->align, sizeof(uint32_t)));
    uint32_t end = align_up(block_size(r, pointer, pointer->offset), sizeof(uint32_t));
    info->shared_size = MAX(info->shared_size, end);
}

static void place_payload(struct spirv_reader *r, struct spirv_pointer *pointer, bool explicit_layout)
{
    spirv_require_stage(r, SPIRV_STAGE(TASK) | SPIRV_STAGE(MESH));
    struct ir_shader_info *info = &r->shader->info;
    pointer->space = SPIRV_SPACE_PAYLOAD;
    pointer->explicit_layout = explicit_layout;
    if (info->stage == IR_STAGE_MESH)
        pointer->access |= IR_ACCESS_CONSTANT;
    uint32_t size = align_up(block_size(r, pointer, 0), sizeof(uint32_t));
    info->task_payload_size = MAX(info->task_payload_size, size);
}

static struct spirv_pointer place(struct spirv_reader *r, const struct spirv_id *id)
{
    const struct spirv_type *type = id->type->element;
    struct spirv_decorations decorations = spirv_decorations(r, id);
    struct spirv_pointer pointer = {.type = type, .align = BUFFER_ALIGNMENT, .aliased = decorations.aliased};
    SpvStorageClass storage = id->type->storage;
    switch (storage) {
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        if (!decorations.per_task && !(type->block && type->length && type->members[0].decorations.per_task))
            return spirv_interface_pointer(r, id, &decorations);
        place_payload(r, &pointer, true);
        break;
    case SpvStorageClassTaskPayloadWorkgroupEXT: place_payload(r, &pointer, false); break;
    case SpvStorageClassWorkgroup: place_shared(r, &pointer); break;
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        place_resource(r, &pointer, storage, &decorations);
        spirv_inherit_access(&pointer, &decorations);
        break;
    case SpvStorageClassPushConstant:
        pointer.space = SPIRV_SPACE_PUSH_CONSTANT;
        pointer.explicit_layout = true;
        pointer.access = IR_ACCESS_CONSTANT;
        r->shader->info.push_constant_size = MAX(r->shader->info.push_constant_size, block_size(r, &pointer, 0));
        break;
    default: spirv_fail_unsupported_value(r, "storage class", spirv_storage_class_name(storage), storage);
    }
    return pointer;
}

void spirv_place_global(struct spirv_reader *r, struct spirv_id *id)
{
    struct spirv_instr user = r->instr;
    spirv_peek(r, id->definition);
    struct spirv_pointer pointer = place(r, id);
    id->kind = SPIRV_ID_VALUE;
    id->value = spirv_pointer_value(r, &pointer);
    r->instr = user;
}

/* The invocations take turns, a word each. */
static void zero_shared_memory(struct ir_builder *b)
{
    const struct ir_shader_info *info = &b->shader->info;
    unsigned invocations = info->workgroup_size[0] * info->workgroup_size[1] * info->workgroup_size[2];
    ir_ref offset = ir_imul_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX), 4);
    ir_push_loop(b, 1, &offset);
    ir_break_if(b, ir_uge(b, offset, ir_imm32(b, info->shared_size)), 0, NULL);
    ir_store_shared(b, offset, ir_imm32(b, 0), 4, 0);
    offset = ir_iadd_imm(b, offset, 4 * invocations);
    ir_pop_loop(b, 1, &offset, NULL);
    ir_barrier(b, IR_SCOPE_WORKGROUP, IR_SCOPE_WORKGROUP,
               IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE | IR_SEMANTICS_SHARED);
}

/* A captured output takes its room in a buffer even if nothing writes it. */
static void place_captured_outputs(struct spirv_reader *r)
{
    array_for_each (words, &r->outputs) {
        spirv_decode(r, *words);
        if (r->instr.result->in_interface)
            spirv_value_id(r, r->instr.result->number);
    }
}

void spirv_initialize_globals(struct spirv_reader *r)
{
    enum { VERSION_1_4 = 0x10400 };
    bool interface_lists_all = r->source->words[1] >= VERSION_1_4;
    array_for_each (words, &r->initialized_variables) {
        spirv_decode(r, *words);
        struct spirv_id *id = r->instr.result;
        if (id->type->storage == SpvStorageClassWorkgroup) {
            /* The only initializer allowed is null. */
            if ((BIT(r->shader->info.stage) & SPIRV_WORKGROUP_STAGES) && (id->in_interface || !interface_lists_all))
                spirv_value_id(r, id->number);
            continue;
        }
        spirv_require(r, id->type->storage == SpvStorageClassOutput, "the storage class allows no initializer");
        if (id->in_interface) {
            const struct spirv_pointer *pointer = spirv_value_id(r, id->number)->value.pointer;
            spirv_store(r, pointer, spirv_operand(r, 1, pointer->type));
        }
    }
    if (r->shader->info.feedback.enabled)
        place_captured_outputs(r);
    if (r->shader->info.shared_size)
        zero_shared_memory(r->b);
}
