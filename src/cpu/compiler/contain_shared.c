/* Keeps every access to shared memory, which is on the stack, inside a window around it.
 *
 *     x = load_run shared, index + 16      =>      x = load_run shared, ((index + bias) & mask) + (16 + margin)
 *
 * A clamp of the whole offset would cost each access two instructions, and a vector access a test of its lanes. This
 * runs once those are known, and accesses that differ by a constant share one mask. The window is several times the
 * size of the memory, but only a bad index touches the rest.
 */
#include "compiler/ir/rule_helpers.h"
#include "cpu/compiler/lower.h"

/* How far a vector access reaches. It may start that far before the memory, if its first lanes are off. */
enum { VECTOR_REACH = 16 * CPU_MAX_WIDTH, MOST_SOURCES = 4 };

struct window {
    uint32_t size;          /* of the shader's own memory */
    uint32_t ahead, behind; /* the largest constants that are added to an index and subtracted from one */
    uint32_t bias, mask;
};

struct offset {
    ir_ref index; /* or IR_NONE */
    int32_t constant;
};

static bool is_shared(const struct ir_instr *code, const struct ir_instr *instr)
{
    return instr->num_srcs >= 2 && code[instr->src[0]].op == IR_OP_SHARED_ADDRESS;
}

static struct offset split(const struct ir_instr *code, ir_ref offset, uint32_t size)
{
    const struct ir_instr *instr = &code[offset];
    if (instr->op == IR_OP_LOAD_CONST)
        return (struct offset){IR_NONE, (int32_t)CLAMP((int64_t)(int32_t)instr->value, -VECTOR_REACH, (int64_t)size)};
    if (instr->op == IR_OP_IADD && code[instr->src[1]].op == IR_OP_LOAD_CONST) {
        uint32_t constant = code[instr->src[1]].value;
        if (constant + size <= 2 * size)
            return (struct offset){instr->src[0], (int32_t)constant};
    }
    return (struct offset){offset, 0};
}

static struct window measure(const struct ir_shader *shader)
{
    const struct ir_instr *code = shader->main.code.items;
    struct window window = {shader->info.shared_size};
    array_for_each (instr, &shader->main.code) {
        struct offset offset = is_shared(code, instr) ? split(code, instr->src[1], window.size) : (struct offset){0};
        if (offset.index) {
            window.ahead = MAX((int32_t)window.ahead, offset.constant);
            window.behind = MAX((int32_t)window.behind, -offset.constant);
        }
    }
    window.behind = align_up(window.behind, IR_FRAME_ALIGNMENT);
    window.bias = align_up(window.ahead + VECTOR_REACH, IR_FRAME_ALIGNMENT);
    window.mask = bit_mask(log2_ceil(window.bias + window.size + window.behind + 1));
    return window;
}

static ir_ref contain(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct window *window = data;
    const struct ir_instr *code = b->function.code.items;
    if (!is_shared(code, instr))
        return IR_KEEP;
    struct offset offset = split(code, instr->src[1], window->size);
    ir_ref index = offset.index ? offset.index : ir_imm32(b, 0);
    bool fits = ir_possible_bits(b->function.code.items, ir_get(b, index)) <= window->mask - window->bias;
    index = ir_iadd_imm(b, index, window->bias);

    ir_ref sources[MOST_SOURCES];
    struct ir_instr contained = *instr;
    contained.src = memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);
    sources[1] = ir_iadd_imm(b, fits ? index : ir_iand_imm(b, index, window->mask), offset.constant + window->behind);
    ir_ref value = ir_emit(b, &contained);
    return instr->components ? value : IR_REMOVE;
}

bool cpu_contain_shared(struct ir_shader *shader)
{
    if (!ir_function_uses(&shader->main, IR_OP_SHARED_ADDRESS))
        return false;
    struct window window = measure(shader);
    shader->info.shared_size = window.behind + window.mask + window.ahead + VECTOR_REACH;
    return ir_lower(shader, NULL, contain, &window);
}
