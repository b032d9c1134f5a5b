/* Atomics and barriers. An atomic is relaxed in the IR, with its ordering as barriers before and after it. */
#include "compiler/spirv/reader.h"

static enum ir_scope read_scope(struct spirv_reader *r, unsigned operand)
{
    uint32_t scope = spirv_constant(r, operand);
    switch (scope) {
    case SpvScopeInvocation: return IR_SCOPE_NONE;
    case SpvScopeSubgroup: return IR_SCOPE_SUBGROUP;
    case SpvScopeWorkgroup: return IR_SCOPE_WORKGROUP;
    case SpvScopeQueueFamily:
    case SpvScopeDevice: return IR_SCOPE_DEVICE;
    default: spirv_fail_unsupported_value(r, "scope", NULL, scope);
    }
}

static uint32_t read_semantics(struct spirv_reader *r, unsigned operand)
{
    static const uint32_t meanings[][2] = {
        {SpvMemorySemanticsAcquireMask, IR_SEMANTICS_ACQUIRE},
        {SpvMemorySemanticsReleaseMask, IR_SEMANTICS_RELEASE},
        {SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
         IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE},
        {SpvMemorySemanticsUniformMemoryMask, IR_SEMANTICS_BUFFER},
        {SpvMemorySemanticsWorkgroupMemoryMask, IR_SEMANTICS_SHARED},
        {SpvMemorySemanticsImageMemoryMask, IR_SEMANTICS_IMAGE},
        {SpvMemorySemanticsOutputMemoryMask, IR_SEMANTICS_OUTPUT},
    };
    uint32_t mask = spirv_constant(r, operand), semantics = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(meanings); i++)
        semantics |= mask & meanings[i][0] ? meanings[i][1] : 0;
    return semantics;
}

enum { ORDERING = IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE };

static void emit_barrier(struct ir_builder *b, enum ir_scope execution, enum ir_scope memory, uint32_t semantics)
{
    if (memory != IR_SCOPE_NONE && (semantics & ORDERING) && (semantics & ~ORDERING))
        ir_barrier(b, execution, memory, semantics);
    else if (execution != IR_SCOPE_NONE)
        ir_barrier(b, execution, IR_SCOPE_NONE, 0);
}

void spirv_read_barrier(struct spirv_reader *r)
{
    bool control = r->instr.op == SpvOpControlBarrier;
    if (!control && r->instr.op != SpvOpMemoryBarrier)
        spirv_fail_unsupported(r);
    enum ir_scope execution = control ? read_scope(r, 0) : IR_SCOPE_NONE, memory = read_scope(r, control);
    uint32_t semantics = read_semantics(r, control + 1);
    spirv_require(r, execution != IR_SCOPE_DEVICE, "invocations cannot wait for the whole device");

    if (execution == IR_SCOPE_WORKGROUP) {
        spirv_require_stage(r, SPIRV_WORKGROUP_STAGES | SPIRV_STAGE(TESS_CONTROL));
        /* Where invocations share outputs, this barrier orders them unasked. Compilers have also long left out the
         * shared memory that GLSL's barrier() orders. */
        enum ir_stage stage = r->shader->info.stage;
        semantics |= ORDERING | (stage != IR_STAGE_COMPUTE ? IR_SEMANTICS_OUTPUT : 0) |
                     (stage != IR_STAGE_TESS_CONTROL ? IR_SEMANTICS_SHARED : 0);
        memory = MAX(memory, IR_SCOPE_WORKGROUP);
    }
    emit_barrier(r->b, execution, memory, semantics);
}

static enum ir_atomic atomic_for(struct spirv_reader *r)
{
    switch (r->instr.op) {
    case SpvOpAtomicExchange: return IR_ATOMIC_EXCHANGE;
    case SpvOpAtomicCompareExchange: return IR_ATOMIC_COMPARE_EXCHANGE;
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicIAdd:
    case SpvOpAtomicISub: return IR_ATOMIC_ADD;
    case SpvOpAtomicSMin: return IR_ATOMIC_IMIN;
    case SpvOpAtomicUMin: return IR_ATOMIC_UMIN;
    case SpvOpAtomicSMax: return IR_ATOMIC_IMAX;
    case SpvOpAtomicUMax: return IR_ATOMIC_UMAX;
    case SpvOpAtomicAnd: return IR_ATOMIC_AND;
    case SpvOpAtomicOr: return IR_ATOMIC_OR;
    case SpvOpAtomicXor: return IR_ATOMIC_XOR;
    case SpvOpAtomicFAddEXT: return IR_ATOMIC_FADD;
    case SpvOpAtomicFMinEXT: return IR_ATOMIC_FMIN;
    case SpvOpAtomicFMaxEXT: return IR_ATOMIC_FMAX;
    default: spirv_fail_unsupported(r);
    }
}

static ir_ref modify(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    struct ir_builder *b = r->b;
    SpvOp op = r->instr.op;
    enum ir_atomic atomic = atomic_for(r);
    unsigned size = pointer->type->bit_size;
    unsigned classes = atomic == IR_ATOMIC_EXCHANGE ? SPIRV_NUMBER : atomic >= IR_ATOMIC_FADD ? SPIRV_FLOAT : SPIRV_INT;
    ir_ref value, compare = IR_NONE;
    if (op == SpvOpAtomicIIncrement || op == SpvOpAtomicIDecrement) {
        value = ir_imm(b, size, op == SpvOpAtomicIIncrement ? 1 : bit_mask(size));
    } else if (op == SpvOpAtomicCompareExchange) {
        value = spirv_vector(r, 4, classes, 1, size);
        compare = spirv_vector(r, 5, classes, 1, size);
    } else {
        value = spirv_vector(r, 3, classes, 1, size);
    }
    if (op == SpvOpAtomicISub)
        value = ir_ineg(b, value);

    if (pointer->space != SPIRV_SPACE_TEXEL)
        return spirv_memory_atomic(r, pointer, atomic, value, compare);
    return ir_image_atomic(b, pointer->base, pointer->index, pointer->element, value, compare,
                           pointer->outer->image.dim, pointer->type->base, pointer->access, atomic);
}

static ir_ref load(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    if (pointer->space != SPIRV_SPACE_TEXEL)
        return spirv_load(r, pointer).ref;
    const struct spirv_type *image = pointer->outer;
    ir_ref texel = ir_image_load(r->b, 4, 32, pointer->base, pointer->index, pointer->element, image->image.dim,
                                 pointer->type->base, pointer->access, image->image.format);
    return ir_extract(r->b, spirv_join_texel(r->b, image, texel), 0);
}

static void store(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    ir_ref value = spirv_vector(r, 3, SPIRV_NUMBER, 1, pointer->type->bit_size);
    const struct spirv_type *image = pointer->outer;
    if (pointer->space != SPIRV_SPACE_TEXEL)
        spirv_store(r, pointer, spirv_ssa(value));
    else
        ir_image_store(r->b, pointer->base, pointer->index, pointer->element, spirv_split_texel(r->b, value),
                       image->image.dim, pointer->type->base, pointer->access, image->image.format);
}

void spirv_read_atomic(struct spirv_reader *r)
{
    SpvOp op = r->instr.op;
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    spirv_require(r, spirv_type_is(pointer.type, SPIRV_NUMBER, 1, 0) && pointer.type->bit_size >= 32,
                  "the pointee must be a number of 32 or 64 bits");
    spirv_require(r, pointer.space == SPIRV_SPACE_TEXEL || pointer.space >= SPIRV_SPACE_SSBO,
                  "the storage class has no atomics");
    enum ir_scope scope = read_scope(r, 1);
    uint32_t semantics = read_semantics(r, 2);
    if (op == SpvOpAtomicLoad || op == SpvOpAtomicStore)
        spirv_inherit_access(&pointer, &(struct spirv_decorations){.access = IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE});

    emit_barrier(r->b, IR_SCOPE_NONE, scope, semantics & ~IR_SEMANTICS_ACQUIRE);
    if (op == SpvOpAtomicStore)
        store(r, &pointer);
    else
        spirv_set_result(r, op == SpvOpAtomicLoad ? load(r, &pointer) : modify(r, &pointer));
    emit_barrier(r->b, IR_SCOPE_NONE, scope, semantics & ~IR_SEMANTICS_RELEASE);
}
