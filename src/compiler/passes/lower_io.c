/* Replaces input and output variables with scalar operations on slots.
 *
 *     output vec2 uv[3], slot 33, component 2
 *     store_deref &uv[1], v                      =>   store_output v.x, slot 34, component 2
 *                                                     store_output v.y, slot 34, component 3
 *
 * An array index that is not constant becomes the `offset`, clamped to the array. Vertex, tessellation evaluation and
 * fragment shaders have no offsets, and no operation has a variable component; those indices become selects and ifs.
 */
#include "compiler/passes/link.h"
#include "scoria/target.h"

/* One scalar, in the new code's values. */
struct address {
    const struct ir_variable *variable;
    ir_ref vertex, offset;
    unsigned word;
    unsigned bit_size;
    enum ir_base_type base;
    ir_ref where;
    enum ir_sampling sampling;
};

struct access {
    struct address first;
    struct ir_io_place place;
    ir_ref element;    /* which scalar after `first`, or IR_NONE for all of a vector */
    unsigned elements; /* how many it may be */
};

static ir_ref load_word(struct ir_builder *b, const struct address *at, unsigned word, unsigned bit_size)
{
    const struct ir_io_info *io = &at->variable->io;
    unsigned slot = word / IR_SLOT_WORDS, component = word % IR_SLOT_WORDS;
    if (at->variable->mode == IR_MODE_OUTPUT)
        return ir_load_output(b, 1, bit_size, at->vertex, at->offset, slot, component);

    const struct ir_type *type = at->variable->type;
    while (type->kind == IR_TYPE_ARRAY)
        type = type->element;
    bool is_integer = type->kind == IR_TYPE_VECTOR && type->base != IR_BASE_TYPE_FLOAT;
    if (b->shader->info.stage != IR_STAGE_FRAGMENT || io->interpolation == IR_INTERPOLATION_FLAT || io->per_primitive ||
        is_integer || at->bit_size == 64 || bit_size == 8)
        return ir_load_input(b, 1, bit_size, at->vertex, at->offset, slot, component);
    return ir_load_interpolated_input(b, 1, bit_size, at->where, at->offset, slot, component, io->interpolation,
                                      at->sampling);
}

static bool is_widened(const struct ir_builder *b, const struct address *at)
{
    return at->bit_size == 16 && b->shader->target->widens_interface;
}

static ir_ref resize(struct ir_builder *b, const struct address *at, unsigned bit_size, ir_ref value)
{
    enum ir_op op = at->base == IR_BASE_TYPE_FLOAT ? IR_OP_F2F : at->base == IR_BASE_TYPE_INT ? IR_OP_I2I : IR_OP_U2U;
    return ir_convert(b, op, bit_size, value);
}

static ir_ref load_scalar(struct ir_builder *b, const struct address *at)
{
    if (at->bit_size == 1)
        return ir_ine_imm(b, load_word(b, at, at->word, 32), 0);
    if (is_widened(b, at))
        return resize(b, at, at->bit_size, load_word(b, at, at->word, 32));
    if (at->bit_size != 64)
        return load_word(b, at, at->word, at->bit_size);
    ir_ref low = load_word(b, at, at->word, 32);
    return ir_pack_64(b, low, load_word(b, at, at->word + 1, 32));
}

static void store_word(struct ir_builder *b, const struct address *at, unsigned word, ir_ref value)
{
    ir_store_output(b, at->vertex, at->offset, value, word / IR_SLOT_WORDS, word % IR_SLOT_WORDS);
}

static void store_scalar(struct ir_builder *b, const struct address *at, ir_ref value)
{
    if (ir_get(b, value)->op == IR_OP_UNDEF)
        return;
    if (at->bit_size == 64) {
        store_word(b, at, at->word, ir_unpack_64_low(b, value));
        store_word(b, at, at->word + 1, ir_unpack_64_high(b, value));
    } else if (is_widened(b, at)) {
        store_word(b, at, at->word, resize(b, at, 32, value));
    } else {
        store_word(b, at, at->word, at->bit_size == 1 ? ir_b2i(b, 32, value) : value);
    }
}

static struct address nth_scalar(const struct access *access, unsigned index)
{
    struct address at = access->first;
    at.word += at.bit_size == 64 ? 2 * index : index;
    return at;
}

static ir_ref load_nth(struct ir_builder *b, const struct access *access, unsigned index)
{
    struct address at = nth_scalar(access, index);
    if (!at.offset || ir_stage_has_io_offsets(b->shader->info.stage))
        return load_scalar(b, &at);

    at.offset = IR_NONE;
    ir_ref result = load_scalar(b, &at);
    for (unsigned offset = access->place.stride; offset <= access->place.reach; offset += access->place.stride) {
        at.word += access->place.stride * IR_SLOT_WORDS;
        ir_ref candidate = load_scalar(b, &at);
        result = ir_bcsel(b, ir_ieq_imm(b, access->first.offset, offset), candidate, result);
    }
    return result;
}

static ir_ref load(struct ir_builder *b, const struct access *access, unsigned components)
{
    if (!access->element) {
        ir_ref values[IR_MAX_COMPONENTS];
        for (unsigned i = 0; i < components; i++)
            values[i] = load_nth(b, access, i);
        return ir_vec(b, components, values);
    }
    if (ir_is_const(b, access->element))
        return load_nth(b, access, MIN(ir_get(b, access->element)->value, access->elements - 1));
    ir_ref result = load_nth(b, access, 0);
    for (unsigned i = 1; i < access->elements; i++) {
        ir_ref candidate = load_nth(b, access, i);
        result = ir_bcsel(b, ir_ieq_imm(b, access->element, i), candidate, result);
    }
    return result;
}

static void store(struct ir_builder *b, const struct access *access, ir_ref value, unsigned write_mask)
{
    unsigned components = ir_get(b, value)->components;
    for (unsigned i = 0; i < access->elements; i++) {
        struct address at = nth_scalar(access, i);
        if (access->element) {
            ir_push_if(b, ir_ieq_imm(b, access->element, i));
            store_scalar(b, &at, value);
            ir_pop_if(b, 0, NULL);
        } else if (i < components && write_mask & BIT(i)) {
            store_scalar(b, &at, components > 1 ? ir_extract(b, value, i) : value);
        }
    }
}

/* The sum of the indices in `deref` that are not constant, in slots. */
static ir_ref build_offset(struct ir_rewrite *rewrite, ir_ref deref, unsigned reach)
{
    struct ir_builder *b = &rewrite->b;
    ir_ref offset = ir_imm32(b, 0);
    for (unsigned left = reach; left;) {
        const struct ir_instr *instr = ir_rewrite_old(rewrite, deref);
        deref = instr->src[0];
        unsigned above = ir_find_io_place(b->shader, &rewrite->old, deref).reach;
        if (above != left)
            offset = ir_iadd(b, offset, ir_imul_imm(b, rewrite->map[instr->src[1]], ir_type_slots(instr->deref.type)));
        left = above;
    }
    return ir_umin(b, offset, ir_imm32(b, reach));
}

static struct access find_access(struct ir_rewrite *rewrite, ir_ref deref)
{
    struct ir_builder *b = &rewrite->b;
    struct ir_io_place place = ir_find_io_place(b->shader, &rewrite->old, deref);
    const struct ir_variable *variable = place.variable;
    struct access access = {
        .first = {.variable = variable,
                  .vertex = place.vertex ? rewrite->map[place.vertex] : IR_NONE,
                  .offset = place.reach ? build_offset(rewrite, deref, place.reach) : IR_NONE,
                  .word = (variable->io.slot + place.slot) * IR_SLOT_WORDS + variable->io.component,
                  .bit_size = ir_rewrite_old(rewrite, deref)->deref.type->bit_size,
                  .base = ir_rewrite_old(rewrite, deref)->deref.type->base,
                  .sampling = variable->io.sampling},
        .place = place,
        .element = place.element ? rewrite->map[place.element] : IR_NONE,
        .elements = place.type->length,
    };
    if (ir_io_is_index_list(variable) && access.element) {
        access.elements = ir_primitive_vertices(b->shader->info.mesh.output_primitive);
        access.first.vertex = ir_udiv(b, access.element, ir_imm32(b, access.elements));
        access.element = ir_umod(b, access.element, ir_imm32(b, access.elements));
    }

    uint64_t words = (uint64_t)access.elements * (access.first.bit_size == 64 ? 2 : 1);
    unsigned end = variable->io.slot < IR_SLOT_PATCH ? IR_SLOT_PATCH : IR_SLOT_COUNT;
    if (access.first.word + place.reach * IR_SLOT_WORDS + words > end * IR_SLOT_WORDS)
        arena_fail(b->shader->arena, "an input or output reaches past location 31");
    return access;
}

static void lower_access(struct ir_rewrite *rewrite, ir_ref ref)
{
    struct ir_builder *b = &rewrite->b;
    const struct ir_instr *instr = ir_rewrite_old(rewrite, ref);
    ir_rewrite_take_source_line(rewrite, ref);
    struct access access = find_access(rewrite, instr->src[0]);
    if (instr->op == IR_OP_INTERPOLATE_DEREF) {
        access.first.where = instr->src[1] ? rewrite->map[instr->src[1]] : IR_NONE;
        access.first.sampling = instr->attr[0];
    }
    if (instr->op != IR_OP_STORE_DEREF) {
        rewrite->map[ref] = load(b, &access, instr->components);
        return;
    }
    /* A mesh shader runs once for each view, as the only one, so its view is element 0. */
    ir_ref view = access.place.view;
    if (view)
        ir_push_if(b, ir_ieq_imm(b, rewrite->map[view], 0));
    store(b, &access, rewrite->map[instr->src[1]], instr->attr[0]);
    if (view)
        ir_pop_if(b, 0, NULL);
}

static bool is_lowered(const struct ir_rewrite *rewrite, ir_ref deref, unsigned modes)
{
    return modes & BIT(ir_deref_variable(rewrite->b.shader, &rewrite->old, deref)->mode);
}

static void remove_variable(struct ir_shader_info *info, struct ir_variable *variable)
{
    ir_note_io_variable(info, variable);
    if (ir_io_is_aggregate(variable)) {
        bool is_input = variable->mode == IR_MODE_INPUT;
        ir_slots_add(is_input ? &info->indexed_inputs : &info->indexed_outputs, ir_variable_slots(variable));
    }
    variable->mode = IR_MODE_REMOVED;
}

bool ir_lower_io(struct ir_shader *shader, unsigned modes)
{
    bool found = false;
    array_for_each (variable, &shader->variables)
        found |= modes & BIT(variable->mode);
    if (!found)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *instr = ir_rewrite_old(&rewrite, ref);
        if (ir_accesses_deref(instr) && is_lowered(&rewrite, instr->src[0], modes)) {
            if (!rewrite.b.unreachable)
                lower_access(&rewrite, ref);
        } else if (!ir_is_deref(instr) || !is_lowered(&rewrite, ref, modes)) {
            ir_rewrite_copy(&rewrite, ref);
        }
    }
    ir_rewrite_finish(&rewrite);

    array_for_each (variable, &shader->variables) {
        if (modes & BIT(variable->mode))
            remove_variable(&shader->info, variable);
    }
    return true;
}
