/* Cuts loads and stores into what one message moves: up to four dwords, or one byte or word.
 *
 *     16x4 x = load_shared o (align 8)     ->     32x2 w = load_shared o, and x is the halves of w
 *     8x3 y = load_shared o (align 1)      ->     three loads of a byte
 *
 * It also gives a global access its whole address as the base, and private memory the place of the lane.
 */
#include "intel/compiler/lower.h"

enum { MAX_DWORDS = 2 * IR_MAX_COMPONENTS };

struct access {
    struct ir_builder *b;
    const struct ir_instr *instr;
    bool is_scratch, is_global;
    unsigned offset_index;
};

static ir_ref scratch_offset(struct ir_builder *b, ir_ref offset, bool is_dword)
{
    ir_ref lane = ir_ishl_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION), 2);
    ir_ref row = ir_imul_imm(b, is_dword ? offset : ir_iand_imm(b, offset, ~3u), intel_scratch_lanes(&b->shader->info));
    return ir_iadd(b, is_dword ? lane : ir_iadd(b, lane, ir_iand_imm(b, offset, 3)), row);
}

/* Emits the access for the part that begins `skip` bytes in. `value` is what a store writes. */
static ir_ref emit_part(const struct access *access, unsigned skip, unsigned components, unsigned bit_size,
                        ir_ref value)
{
    struct ir_builder *b = access->b;
    struct ir_instr part = *access->instr;
    ir_ref sources[4], *offset = &sources[access->offset_index];
    memcpy(sources, part.src, part.num_srcs * sizeof *sources);
    part.src = sources;
    part.memory.align = skip ? MIN(part.memory.align, BIT(lowest_bit(skip))) : part.memory.align;
    *offset = ir_iadd_imm(b, *offset, skip);
    if (access->is_scratch)
        *offset = scratch_offset(b, *offset, bit_size == 32);
    if (access->is_global) {
        sources[0] = ir_iadd(b, sources[0], ir_u2u(b, 64, *offset));
        *offset = ir_imm32(b, 0);
    }
    if (value) {
        offset[1] = value;
    } else {
        part.components = components;
        part.bit_size = bit_size;
    }
    return ir_emit(b, &part);
}

static void split_into_dwords(struct ir_builder *b, ir_ref value, ir_ref *dwords)
{
    unsigned bits = ir_get(b, value)->bit_size, components = ir_get(b, value)->components;
    for (unsigned i = 0; i < components; i++) {
        ir_ref component = ir_extract(b, value, i), *dword = &dwords[i * bits / 32];
        unsigned shift = i * bits % 32;
        if (bits == 64) {
            dword[0] = ir_unpack_64_low(b, component);
            dword[1] = ir_unpack_64_high(b, component);
        } else {
            ir_ref placed = ir_ishl_imm(b, ir_u2u(b, 32, component), shift);
            *dword = shift ? ir_ior(b, *dword, placed) : placed;
        }
    }
}

static ir_ref join_dwords(struct ir_builder *b, const ir_ref *dwords, unsigned components, unsigned bits)
{
    ir_ref parts[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < components; i++) {
        const ir_ref *dword = &dwords[i * bits / 32];
        parts[i] =
            bits == 64 ? ir_pack_64(b, dword[0], dword[1]) : ir_u2u(b, bits, ir_ushr_imm(b, *dword, i * bits % 32));
    }
    return ir_vec(b, components, parts);
}

static ir_ref move_dwords(const struct access *access, unsigned components, unsigned bits, ir_ref value)
{
    struct ir_builder *b = access->b;
    ir_ref dwords[MAX_DWORDS];
    unsigned count = components * bits / 32, most = access->is_scratch ? 1 : IR_MAX_COMPONENTS;
    if (value)
        split_into_dwords(b, value, dwords);
    for (unsigned first = 0; first < count; first += most) {
        unsigned length = MIN(most, count - first);
        ir_ref part = emit_part(access, first * 4, length, 32, value ? ir_vec(b, length, &dwords[first]) : IR_NONE);
        for (unsigned i = 0; i < length && !value; i++)
            dwords[first + i] = ir_extract(b, part, i);
    }
    return value ? IR_REMOVE : join_dwords(b, dwords, components, bits);
}

static ir_ref move_elements(const struct access *access, unsigned components, unsigned bits, ir_ref value)
{
    ir_ref parts[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < components; i++)
        parts[i] = emit_part(access, i * bits / 8, 1, bits, value ? ir_extract(access->b, value, i) : IR_NONE);
    return value ? IR_REMOVE : ir_vec(access->b, components, parts);
}

static ir_ref lower_access(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    struct access access = {
        .b = b,
        .instr = instr,
        .is_scratch = instr->op == IR_OP_LOAD_SCRATCH || instr->op == IR_OP_STORE_SCRATCH,
        .is_global =
            instr->op == IR_OP_LOAD_GLOBAL || instr->op == IR_OP_STORE_GLOBAL || instr->op == IR_OP_GLOBAL_ATOMIC,
        .offset_index = ir_get(b, instr->src[0])->bit_size == 64,
    };
    if (instr->op == IR_OP_GLOBAL_ATOMIC)
        return emit_part(&access, 0, 1, instr->bit_size, IR_NONE);
    ir_ref value = instr->components ? IR_NONE : instr->src[access.offset_index + 1];
    const struct ir_instr *shape = value ? ir_get(b, value) : instr;
    unsigned components = shape->components, bits = shape->bit_size;
    if (!access.is_scratch && !access.is_global && (bits == 32 || (bits < 32 && components == 1)))
        return IR_KEEP;
    bool in_dwords = bits >= 32 || (instr->memory.align >= 4 && components * bits % 32 == 0);
    return (in_dwords ? move_dwords : move_elements)(&access, components, bits, value);
}

bool intel_lower_access(struct ir_shader *shader)
{
    return ir_lower(shader,
                    IR_OPS(IR_OP_LOAD_UBO, IR_OP_LOAD_SSBO, IR_OP_STORE_SSBO, IR_OP_LOAD_SHARED, IR_OP_STORE_SHARED,
                           IR_OP_LOAD_SCRATCH, IR_OP_STORE_SCRATCH, IR_OP_LOAD_GLOBAL, IR_OP_STORE_GLOBAL,
                           IR_OP_GLOBAL_ATOMIC),
                    lower_access, NULL);
}

/* The rounding mode is a thread's, and changing it drains the pipes. So this rounds to nearest, and steps back. */
static ir_ref lower_rounding(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    b->flags = IR_EXACT;
    ir_ref x = instr->src[0], nearest = ir_f2f(b, instr->bit_size, x);
    ir_ref overshot = ir_flt(b, ir_fabs(b, x), ir_fabs(b, ir_f2f(b, ir_get(b, x)->bit_size, nearest)));
    return ir_isub(b, nearest, ir_b2i(b, instr->bit_size, overshot));
}

bool intel_lower_rounding(struct ir_shader *shader)
{
    return ir_lower(shader, IR_OPS(IR_OP_F2F_RTZ), lower_rounding, NULL);
}
