/* Joins loads, and stores, of neighbouring words in straight-line code.
 *
 *     x = load_ssbo d, o                       v = load_ssbo d, o       (two components)
 *     y = load_ssbo d, (iadd o, 4)     ->      x = extract v, 0
 *                                              y = extract v, 1
 *
 * The joined load stands where the first one did, and the joined store where the last one did. With robust access,
 * buffers are left alone: a word in bounds would fail together with its neighbour.
 *
 * For a target that packs narrow values, a run of those moves in the largest pieces that its alignment allows.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/memory_access.h"
#include "compiler/passes/opt.h"

enum { MAX_OPEN_GROUPS = 16, MAX_ELEMENTS = 16, DWORD = sizeof(uint32_t) };

/* Accesses that become one. `whole.ref` is where it goes. */
struct group {
    struct ir_memory_access whole;
    uint32_t align;
    uint8_t stride, members;     /* an element's bytes, and how many accesses, up to 2 */
    ir_ref values[MAX_ELEMENTS]; /* in the new code: the elements, or a load of whole words in the first */
};

struct pass {
    const struct ir_shader *shader;
    const struct ir_instr *code;
    struct group **group_of;             /* by instruction */
    struct group *open[MAX_OPEN_GROUPS]; /* that can still grow, oldest first */
    unsigned open_count;
    uint8_t *zeros; /* ir_low_zeros() of the first `zeros_known` instructions */
    ir_ref zeros_known;
};

static bool try_to_join(const struct pass *pass, struct group *group, const struct ir_memory_access *access)
{
    struct ir_memory_access *whole = &group->whole;
    const struct ir_instr *instr = &pass->code[access->ref], *model = &pass->code[whole->ref];
    unsigned bit_size = pass->code[access->value].bit_size, stride = bit_size / 8;
    if (!ir_same_base(whole, access) || instr->op != model->op || instr->memory.access != model->memory.access ||
        bit_size != pass->code[whole->value].bit_size)
        return false;

    /* Shared memory answers soon, so an early load gains little, and its result holds registers all the way. */
    unsigned max_rise = pass->shader->target->max_shared_rise;
    if (instr->op == IR_OP_LOAD_SHARED && max_rise && access->ref - whole->ref > max_rise)
        return false;

    int64_t distance = (int32_t)(access->offset - whole->offset);
    int64_t size = MAX(distance + access->size, (int64_t)whole->size) - MIN(distance, 0);
    if (distance % stride || size > whole->size + access->size ||
        size > MIN(pass->shader->target->max_access_bytes, IR_MAX_COMPONENTS * MAX(stride, DWORD)))
        return false;
    if (distance < 0) {
        whole->offset = access->offset;
        group->align = instr->memory.align;
    }
    whole->size = size;
    whole->ref = access->writes ? access->ref : whole->ref;
    group->members = 2;
    return true;
}

/* A load that joins later would move above this write, and the group cannot know yet which bytes it will read. */
static bool ends_group(const struct ir_memory_access *whole, const struct ir_memory_access *access)
{
    struct ir_memory_access reach = *whole;
    if (!whole->writes) {
        reach.offset -= IR_MAX_COMPONENTS * sizeof(uint64_t);
        reach.size += 2 * sizeof(uint64_t) * IR_MAX_COMPONENTS;
    }
    return ir_accesses_conflict(&reach, access);
}

static void add_access(struct pass *pass, ir_ref ref)
{
    struct ir_memory_access access = ir_describe_access(pass->code, ref);
    bool is_checked =
        pass->shader->robust_buffers && (access.load_op == IR_OP_LOAD_UBO || access.load_op == IR_OP_LOAD_SSBO);
    unsigned bit_size = pass->code[access.value].bit_size;
    bool can_merge = access.load_op && !is_checked && bit_size >= (pass->shader->target->packs_narrow_access ? 8 : 32);
    struct group *joined = NULL;
    unsigned kept = 0;
    for (unsigned i = 0; i < pass->open_count; i++) {
        struct group *group = pass->open[i];
        if (can_merge && !joined && try_to_join(pass, group, &access))
            joined = group;
        if (group == joined || !ends_group(&group->whole, &access))
            pass->open[kept++] = group;
    }
    pass->open_count = kept;
    pass->group_of[ref] = joined;
    if (joined || !can_merge)
        return;

    if (pass->open_count == MAX_OPEN_GROUPS)
        memmove(pass->open, pass->open + 1, --pass->open_count * sizeof *pass->open);
    struct group *group = ir_scratch_new(pass->shader, struct group, 1);
    *group =
        (struct group){.whole = access, .align = pass->code[ref].memory.align, .stride = bit_size / 8, .members = 1};
    pass->open[pass->open_count++] = pass->group_of[ref] = group;
}

/* Every kind of memory but a pointer's begins at a whole dword. */
static unsigned align_at(struct pass *pass, const struct group *group, unsigned skip)
{
    const struct ir_memory_access *whole = &group->whole;
    unsigned declared = BIT(lowest_bit(group->align | skip));
    if (declared >= DWORD || whole->load_op == IR_OP_LOAD_GLOBAL)
        return declared;
    for (; pass->zeros_known <= whole->base; pass->zeros_known++)
        pass->zeros[pass->zeros_known] = ir_low_zeros(pass->code, pass->zeros, pass->zeros_known);
    uint32_t base = whole->base ? BIT(pass->zeros[whole->base]) : 0;
    return MAX(declared, BIT(lowest_bit(base | (whole->offset + skip) | DWORD)));
}

/* The bytes of a run of narrow values that one access can move from `skip` on. */
static unsigned piece_at(struct pass *pass, const struct group *group, unsigned skip)
{
    unsigned left = group->whole.size - skip, align = align_at(pass, group, skip);
    return MIN(left, align) >= DWORD ? left / DWORD * DWORD : MIN(left, align) >= 2 ? 2 : group->stride;
}

static bool is_worthwhile(struct pass *pass, const struct group *group)
{
    if (group->stride >= DWORD)
        return group->members > 1;
    for (unsigned skip = 0; skip + group->stride < group->whole.size; skip += group->stride) {
        if (piece_at(pass, group, skip) > group->stride)
            return true;
    }
    return false;
}

/* A part of a group's bytes, and the shape that it moves in. */
struct piece {
    unsigned skip, align, components, bit_size;
};

static ir_ref emit_piece(struct ir_rewrite *rewrite, const struct group *group, struct piece piece, ir_ref *stored)
{
    struct ir_builder *b = &rewrite->b;
    const struct ir_memory_access *whole = &group->whole;
    uint32_t offset = whole->offset + piece.skip;
    ir_ref sources[3], *next = sources;
    if (whole->resource)
        *next++ = rewrite->map[whole->resource];
    *next++ = whole->base ? ir_iadd_imm(b, rewrite->map[whole->base], offset) : ir_imm32(b, offset);

    struct ir_instr instr = *ir_rewrite_old(rewrite, whole->ref);
    if (whole->writes) {
        *next = ir_vec(b, piece.components, stored);
    } else {
        instr.components = piece.components;
        instr.bit_size = piece.bit_size;
    }
    instr.src = sources;
    instr.memory.align = piece.align;
    return ir_emit(b, &instr);
}

static void emit_packed(struct ir_rewrite *rewrite, struct group *group, struct piece piece)
{
    struct ir_builder *b = &rewrite->b;
    unsigned bits = group->stride * 8, per_word = piece.bit_size / bits, count = piece.components * per_word;
    ir_ref words[IR_MAX_COMPONENTS], *elements = &group->values[piece.skip / group->stride];
    for (unsigned i = 0; group->whole.writes && i < count; i++) {
        ir_ref *word = &words[i / per_word], placed = ir_ishl_imm(b, ir_u2u(b, 32, elements[i]), i % per_word * bits);
        *word = i % per_word ? ir_ior(b, *word, placed) : placed;
        if ((i + 1) % per_word == 0)
            *word = ir_u2u(b, piece.bit_size, *word);
    }
    ir_ref loaded = emit_piece(rewrite, group, piece, words);
    for (unsigned i = 0; !group->whole.writes && i < count; i++) {
        ir_ref word = ir_u2u(b, 32, ir_extract(b, loaded, i / per_word));
        elements[i] = ir_u2u(b, bits, ir_ushr_imm(b, word, i % per_word * bits));
    }
}

static void emit_group(struct pass *pass, struct ir_rewrite *rewrite, struct group *group)
{
    if (group->stride >= DWORD) {
        struct piece whole = {0, group->align, group->whole.size / group->stride, group->stride * 8};
        group->values[0] = emit_piece(rewrite, group, whole, group->values);
        return;
    }
    for (unsigned skip = 0, size; skip < group->whole.size; skip += size) {
        size = piece_at(pass, group, skip);
        emit_packed(rewrite, group,
                    (struct piece){skip, align_at(pass, group, skip), DIV_ROUND_UP(size, DWORD), MIN(size, DWORD) * 8});
    }
}

static void copy_member(struct pass *pass, struct ir_rewrite *rewrite, ir_ref ref)
{
    struct group *group = pass->group_of[ref];
    struct ir_memory_access access = ir_describe_access(pass->code, ref);
    unsigned components = pass->code[access.value].components;
    unsigned first = (access.offset - group->whole.offset) / group->stride;
    ir_rewrite_take_source_line(rewrite, ref);
    for (unsigned c = 0; access.writes && c < components; c++)
        group->values[first + c] = ir_extract(&rewrite->b, rewrite->map[access.value], c);
    if (ref == group->whole.ref)
        emit_group(pass, rewrite, group);
    if (!access.writes)
        rewrite->map[ref] = group->stride < DWORD ? ir_vec(&rewrite->b, components, &group->values[first])
                                                  : ir_extract_range(&rewrite->b, group->values[0], first, components);
}

bool ir_opt_merge_access(struct ir_shader *shader)
{
    if (!shader->target->max_access_bytes)
        return false;
    ir_scratch_reset(shader);
    struct pass pass = {.shader = shader,
                        .code = shader->main.code.items,
                        .group_of = ir_scratch_new(shader, struct group *, shader->main.code.count),
                        .zeros = ir_scratch_new(shader, uint8_t, shader->main.code.count)};
    ir_for_each (ref, &shader->main) {
        if (ir_has_trait(&pass.code[ref], IR_TRAIT_FLOW))
            pass.open_count = 0;
        else if (ir_has_trait(&pass.code[ref], IR_TRAIT_LOAD | IR_TRAIT_EFFECT))
            add_access(&pass, ref);
    }
    bool progress = false;
    ir_for_each (ref, &shader->main) {
        if (pass.group_of[ref] && !is_worthwhile(&pass, pass.group_of[ref]))
            pass.group_of[ref] = NULL;
        progress |= pass.group_of[ref] != NULL;
    }
    if (!progress)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        if (pass.group_of[ref])
            copy_member(&pass, &rewrite, ref);
        else
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
