/* A routine's stack, its entry and its exit.
 *
 * A routine that yields runs all the vectors of a workgroup on one thread. Each has a frame, and the frames form a
 * ring. A yield is a jump to where the next one left off. The first vector to reach the end returns for all. */
#include "cpu/compiler/encoder.h"

const uint8_t cpu_general_registers[CPU_STACK + 1] = {RAX, RCX, RDX, RSI, RDI, R8,  R9,  R10,
                                                      R11, RBX, R12, R13, R14, R15, RBP, RSP};
const uint8_t cpu_argument_registers[CPU_MAX_ARGUMENTS] = {CPU_RDI, CPU_RSI, CPU_RDX, CPU_RCX, CPU_R8, CPU_R9};

static unsigned slot_size(const struct cpu_encoder *e, unsigned file)
{
    return file == CPU_VECTOR ? e->vector_size : sizeof(uint64_t);
}

void cpu_lay_out_stack(struct cpu_encoder *e)
{
    const struct ir_shader *shader = e->program->shader;
    uint64_t size = sizeof(struct cpu_frame) + shader->info.frame_size;
    for (unsigned file = 0; file < CPU_FILE_COUNT; file++) {
        e->first_slot[file] = size;
        size = align_up(size + (uint64_t)e->program->mir.usage[file].slots * slot_size(e, file), IR_FRAME_ALIGNMENT);
    }
    e->frame_size = size;
    e->first_frame = sizeof(struct cpu_stack) + align_up(shader->info.shared_size, IR_FRAME_ALIGNMENT);
    e->num_frames = ir_function_uses(&shader->main, IR_OP_YIELD)
                        ? DIV_ROUND_UP(ir_workgroup_invocations(&shader->info), e->program->width)
                        : 1;
    size = e->first_frame + size * e->num_frames;
    if (size > CPU_MAX_STACK_SIZE)
        arena_fail(shader->arena, "the shader needs %zu KiB of private and shared memory; the limit is %d",
                   (size_t)(size >> 10), CPU_MAX_STACK_SIZE >> 10);
    e->stack_size = size;
}

struct x86_place cpu_slot_place(const struct cpu_encoder *e, const struct mir_operand *operand)
{
    return cpu_frame_place(e->first_slot[operand->file] +
                           mir_slot(&e->program->mir, operand) * slot_size(e, operand->file));
}

static struct x86_place stack_place(size_t offset)
{
    return x86_address(RSP, X86_NO_REGISTER, (int32_t)offset);
}

static void emit64(struct cpu_encoder *e, enum x86_op op, unsigned reg, struct x86_place rm)
{
    cpu_emit(e, op, 8, reg, 0, rm, 0);
}

static void move_arguments(struct cpu_encoder *e, enum x86_op op)
{
    for (unsigned i = 0; i < CPU_MAX_ARGUMENTS; i++)
        emit64(e, op, cpu_general_registers[cpu_argument_registers[i]],
               stack_place(offsetof(struct cpu_stack, arguments) + i * sizeof(uint64_t)));
}

/* Links the frames from the last to the first, which is then the current one. */
static void encode_ring(struct cpu_encoder *e)
{
    uint32_t start = x86_new_label(&e->as), loop = x86_new_label(&e->as);
    move_arguments(e, X86_STORE);
    emit64(e, X86_LEA, RAX, x86_label(start));
    emit64(e, X86_MOV, RDX, x86_register(RBP));
    emit64(e, X86_LEA, RBP, cpu_frame_place(e->frame_size * e->num_frames));
    x86_emit_move_immediate(&e->as, RCX, e->num_frames - 1);

    x86_place_label(&e->as, loop);
    cpu_emit(e, X86_SUB_IMM, 8, 0, 0, x86_register(RBP), (int32_t)e->frame_size);
    emit64(e, X86_STORE, RAX, cpu_frame_place(offsetof(struct cpu_frame, resume)));
    emit64(e, X86_STORE, RDX, cpu_frame_place(offsetof(struct cpu_frame, next)));
    cpu_emit(e, X86_STORE, 4, RCX, 0, cpu_frame_place(offsetof(struct cpu_frame, index)), 0);
    emit64(e, X86_MOV, RDX, x86_register(RBP));
    cpu_emit(e, X86_SUB_IMM, 4, 0, 0, x86_register(RCX), 1);
    x86_emit_jump(&e->as, X86_ABOVE_EQUAL, loop);

    x86_place_label(&e->as, start);
    move_arguments(e, X86_MOV);
}

void cpu_encode_prologue(struct cpu_encoder *e)
{
    emit64(e, X86_PUSH, 0, x86_register(RBP));
    for (unsigned i = CPU_FIRST_PRESERVED; i < e->program->mir.usage[CPU_GENERAL].registers; i++)
        emit64(e, X86_PUSH, 0, x86_register(cpu_general_registers[i]));
    emit64(e, X86_MOV, RAX, x86_register(RSP));
    cpu_emit(e, X86_SUB_IMM, 8, 0, 0, x86_register(RSP), (int32_t)e->stack_size);
    cpu_emit(e, X86_AND_IMM, 8, 0, 0, x86_register(RSP), -IR_FRAME_ALIGNMENT);
    emit64(e, X86_STORE, RAX, stack_place(offsetof(struct cpu_stack, caller)));
    emit64(e, X86_LEA, RBP, stack_place(e->first_frame));
    if (ir_function_uses(&e->program->shader->main, IR_OP_YIELD))
        encode_ring(e);
}

void cpu_encode_epilogue(struct cpu_encoder *e)
{
    emit64(e, X86_MOV, RSP, stack_place(offsetof(struct cpu_stack, caller)));
    for (unsigned i = e->program->mir.usage[CPU_GENERAL].registers; i-- > CPU_FIRST_PRESERVED;)
        emit64(e, X86_POP, 0, x86_register(cpu_general_registers[i]));
    emit64(e, X86_POP, 0, x86_register(RBP));
    x86_emit_vzeroupper(&e->as);
    x86_emit_return(&e->as);
}

void cpu_encode_yield(struct cpu_encoder *e)
{
    uint32_t resume = x86_new_label(&e->as);
    emit64(e, X86_LEA, RAX, x86_label(resume));
    emit64(e, X86_STORE, RAX, cpu_frame_place(offsetof(struct cpu_frame, resume)));
    emit64(e, X86_MOV, RBP, cpu_frame_place(offsetof(struct cpu_frame, next)));
    emit64(e, X86_JMP, 0, cpu_frame_place(offsetof(struct cpu_frame, resume)));
    x86_place_label(&e->as, resume);
}
