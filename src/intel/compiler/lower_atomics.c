/* Shared memory has no atomics of 64 bits, so each invocation in turn takes a lock.
 *
 *     x = shared_atomic o, v (add)     ->     loop
 *                                                 if (exchange lock, 1) == 0
 *                                                     x = load_shared o; store_shared o, x + v; unlock; break
 *
 * The lock is a dword behind the shader's own shared memory or, if that is full, one of the heap for all workgroups.
 */
#include "intel/compiler/lower.h"

enum { DWORD_BYTES = 4 };

struct lock {
    bool is_shared;
    uint32_t offset;
};

static ir_ref exchange_lock(struct ir_builder *b, const struct lock *lock, bool taken)
{
    ir_ref offset = ir_imm32(b, lock->offset), value = ir_imm32(b, taken);
    if (lock->is_shared)
        return ir_shared_atomic(b, offset, value, IR_NONE, DWORD_BYTES, 0, IR_ATOMIC_EXCHANGE);
    return ir_ssbo_atomic(b, ir_imm(b, 64, INTEL_HEAP_HANDLE), offset, value, IR_NONE, DWORD_BYTES, 0,
                          IR_ATOMIC_EXCHANGE);
}

static ir_ref combine(struct ir_builder *b, const struct ir_instr *atomic, ir_ref old)
{
    static const enum ir_op operations[] = {
        [IR_ATOMIC_ADD] = IR_OP_IADD,  [IR_ATOMIC_IMIN] = IR_OP_IMIN, [IR_ATOMIC_UMIN] = IR_OP_UMIN,
        [IR_ATOMIC_IMAX] = IR_OP_IMAX, [IR_ATOMIC_UMAX] = IR_OP_UMAX, [IR_ATOMIC_AND] = IR_OP_IAND,
        [IR_ATOMIC_OR] = IR_OP_IOR,    [IR_ATOMIC_XOR] = IR_OP_IXOR,
    };
    ir_ref value = atomic->src[1];
    if (atomic->memory.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        return ir_bcsel(b, ir_ieq(b, old, atomic->src[2]), value, old);
    return atomic->memory.atomic < ARRAY_SIZE(operations)
               ? ir_alu(b, operations[atomic->memory.atomic], old, value, IR_NONE)
               : value;
}

static bool needs_lock(const struct ir_instr *instr)
{
    return instr->op == IR_OP_SHARED_ATOMIC && instr->bit_size == 64 &&
           instr->memory.atomic <= IR_ATOMIC_COMPARE_EXCHANGE;
}

static ir_ref update_under_lock(struct ir_builder *b, const struct ir_instr *atomic, const struct lock *lock)
{
    ir_push_loop(b, 0, NULL);
    ir_push_if(b, ir_ieq_imm(b, exchange_lock(b, lock, true), 0));
    ir_ref old = ir_load_shared(b, 1, 64, atomic->src[0], atomic->memory.align, IR_ACCESS_VOLATILE);
    ir_store_shared(b, atomic->src[0], combine(b, atomic, old), atomic->memory.align, IR_ACCESS_VOLATILE);
    if (!lock->is_shared)
        ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_WORKGROUP, IR_SEMANTICS_RELEASE | IR_SEMANTICS_SHARED);
    exchange_lock(b, lock, false);
    ir_break(b, 1, &old);
    ir_pop_if(b, 0, NULL);
    ir_pop_loop(b, 0, NULL, &old);
    return old;
}

bool intel_lower_shared_atomics(struct ir_shader *shader, uint32_t *shared_size)
{
    bool found = false;
    ir_for_each (ref, &shader->main)
        found |= needs_lock(&shader->main.code.items[ref]);
    if (!found)
        return false;

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    struct lock lock = {true, align_up(*shared_size, DWORD_BYTES)};
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    if (lock.offset < INTEL_MAX_SHARED_BYTES) {
        *shared_size = lock.offset + DWORD_BYTES;
        ir_store_shared(b, ir_imm32(b, lock.offset), ir_imm32(b, 0), DWORD_BYTES, 0);
        ir_barrier(b, IR_SCOPE_WORKGROUP, IR_SCOPE_WORKGROUP, IR_SEMANTICS_SHARED);
    } else {
        lock = (struct lock){false, INTEL_HEAP_LOCK};
    }
    ir_for_each (ref, &rewrite.old) {
        if (needs_lock(ir_rewrite_old(&rewrite, ref)) && !b->unreachable) {
            struct ir_instr atomic = ir_rewrite_mapped(&rewrite, ref);
            rewrite.map[ref] = update_under_lock(b, &atomic, &lock);
        } else {
            ir_rewrite_copy(&rewrite, ref);
        }
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
