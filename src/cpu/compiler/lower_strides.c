/* Finds offsets that rise by a constant from lane to lane, and turns their gathers into vector loads and stores.
 *
 *     offset = (first + lane) * 4          =>      x = load_run base, first * 4
 *     x = load_global base, offset
 *
 * A clamp, a wrap or a division usually keeps the lanes in step, but not at an edge. Such a value gets a test, and its
 * accesses keep their gather for when that fails.
 */
#include "cpu/compiler/lower.h"

/* Elements up to this many words apart are read or written as whole vectors, and shuffled. */
enum { MAX_INTERLEAVE = 4, MAX_LOAD_SHUFFLES = 8 };

enum shape {
    IRREGULAR,
    UNIFORM,
    DERIVED, /* as certain as its sources, and its first lane follows from theirs */
    GUESSED,
};

struct line {
    uint8_t shape; /* enum shape */
    bool wanted;
    int32_t stride;
    ir_ref first; /* in the new code: the value in lane 0 */
    ir_ref guard; /* in the new code: true if the stride holds; IR_NONE if it always does */
};

struct strides {
    struct ir_rewrite rewrite;
    const struct ir_instr *code;
    struct line *lines;
    int32_t width;
};

static struct line line_of(enum shape shape, uint32_t stride)
{
    return (struct line){.shape = shape, .stride = (int32_t)stride};
}

static struct line analyze_lane_constant(const struct strides *s, const struct ir_instr *instr)
{
    uint8_t lanes[CPU_MAX_WIDTH];
    memcpy(lanes, instr->attr, sizeof lanes);
    for (int lane = 2; lane < s->width; lane++) {
        if (lanes[lane] - lanes[lane - 1] != lanes[1] - lanes[0])
            return line_of(IRREGULAR, 0);
    }
    return line_of(DERIVED, lanes[1] - lanes[0]);
}

/* A loop's counter, which every lane steps whether it is active or not. */
static struct line analyze_phi(const struct strides *s, ir_ref ref)
{
    const struct ir_instr *loop = &s->code[s->code[ref].phi.marker];
    unsigned index = s->code[ref].phi.index;
    if (loop->op != IR_OP_LOOP || index >= s->code[loop->flow.end].num_srcs)
        return line_of(IRREGULAR, 0);
    const struct ir_instr *next = &s->code[s->code[loop->flow.end].src[index]];
    bool steps = next->op == IR_OP_IADD && (next->src[0] == ref || next->src[1] == ref) &&
                 !ir_is_divergent(&s->code[next->src[next->src[0] == ref]]);
    struct line start = s->lines[loop->src[index]];
    return line_of(steps && start.shape ? GUESSED : IRREGULAR, start.stride);
}

/* For operations whose first source has a stride, and whose second is uniform. */
static struct line analyze_with_uniform(const struct strides *s, const struct ir_instr *instr, int32_t stride)
{
    const struct ir_instr *other = &s->code[instr->src[1]];
    bool is_const = other->op == IR_OP_LOAD_CONST;
    uint64_t span = (uint64_t)(stride < 0 ? -(int64_t)stride : stride) * s->width, value = is_const ? other->value : 0;
    switch (instr->op) {
    case IR_OP_IMUL: return line_of(is_const ? DERIVED : IRREGULAR, stride * (uint32_t)value);
    case IR_OP_ISHL: return line_of(is_const ? DERIVED : IRREGULAR, (uint32_t)stride << value % 32);
    case IR_OP_IMIN:
    case IR_OP_IMAX:
    case IR_OP_UMIN:
    case IR_OP_UMAX:
    case IR_OP_IXOR:
    case IR_OP_IOR: return line_of(GUESSED, stride);
    case IR_OP_IAND:
        if (is_const && !(value & bit_mask(log2_ceil(span))))
            return line_of(GUESSED, 0);
        return line_of(!is_const || (is_power_of_two(value + 1) && value + 1 >= span) ? GUESSED : IRREGULAR, stride);
    case IR_OP_USHR:
    case IR_OP_ISHR:
        if (is_const && !(stride & bit_mask(value % 32)))
            return line_of(GUESSED, stride >> value % 32);
        return line_of(!is_const || BIT64(value % 32) >= span ? GUESSED : IRREGULAR, 0);
    case IR_OP_UMUL_HIGH:
    case IR_OP_IMUL_HIGH: /* a division */
    case IR_OP_ILT:
    case IR_OP_IGE:
    case IR_OP_ULT:
    case IR_OP_UGE: return line_of(GUESSED, 0);
    default: return line_of(IRREGULAR, 0);
    }
}

static struct line analyze_arithmetic(const struct strides *s, const struct ir_instr *instr)
{
    uint32_t strides[IR_MAX_COMPONENTS] = {0}, any = 0;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (!s->lines[instr->src[i]].shape)
            return line_of(IRREGULAR, 0);
        any |= strides[i] = s->lines[instr->src[i]].stride;
    }
    if (!any)
        return line_of(DERIVED, 0);
    switch (instr->op) {
    case IR_OP_IADD: return line_of(DERIVED, strides[0] + strides[1]);
    case IR_OP_ISUB: return line_of(DERIVED, strides[0] - strides[1]);
    case IR_OP_INEG: return line_of(DERIVED, -strides[0]);
    case IR_OP_IABS: return line_of(GUESSED, strides[0]);
    case IR_OP_BCSEL:
        return line_of(strides[1] == strides[2] ? DERIVED : GUESSED, strides[1] ? strides[1] : strides[2]);
    default: break;
    }
    if (instr->num_srcs != 2 || (strides[1] && (strides[0] || !ir_has_trait(instr, IR_TRAIT_COMMUTATIVE))))
        return line_of(IRREGULAR, 0);
    struct ir_instr ordered = *instr;
    ordered.src = (const ir_ref[]){instr->src[strides[1] != 0], instr->src[strides[1] == 0]};
    return analyze_with_uniform(s, &ordered, (int32_t)any);
}

static struct line analyze(const struct strides *s, ir_ref ref)
{
    const struct ir_instr *instr = &s->code[ref];
    if (!ir_is_divergent(instr))
        return line_of(UNIFORM, 0);
    if (instr->bit_size != 32 && instr->bit_size != 1)
        return line_of(IRREGULAR, 0);
    if (instr->op == IR_OP_LANE_CONSTANT)
        return analyze_lane_constant(s, instr);
    if (instr->op == IR_OP_PHI)
        return analyze_phi(s, ref);
    return ir_has_trait(instr, IR_TRAIT_ALU) ? analyze_arithmetic(s, instr) : line_of(IRREGULAR, 0);
}

static bool is_store(const struct ir_instr *instr)
{
    return instr->op == IR_OP_STORE_GLOBAL || instr->op == IR_OP_STORE_MASKED;
}

static const struct ir_instr *accessed_value(const struct strides *s, const struct ir_instr *instr)
{
    return is_store(instr) ? &s->code[instr->src[instr->num_srcs - 1]] : instr;
}

static bool is_regular_access(const struct strides *s, const struct ir_instr *instr)
{
    if ((!is_store(instr) && instr->op != IR_OP_LOAD_GLOBAL && instr->op != IR_OP_LOAD_MASKED) ||
        s->lines[instr->src[0]].shape != UNIFORM || s->lines[instr->src[1]].shape <= UNIFORM)
        return false;
    const struct ir_instr *value = accessed_value(s, instr);
    int32_t stride = s->lines[instr->src[1]].stride;
    int32_t word_size = (int32_t)cpu_word_size(value->components, value->bit_size) / 8;
    int32_t words = value->components * value->bit_size / 8 / word_size;
    if (!stride || stride == word_size)
        return !is_store(instr) || (stride && words == 1);
    return word_size == 4 && stride % 4 == 0 && stride >= 4 * words && stride <= 4 * MAX_INTERLEAVE &&
           (is_store(instr) || words * stride / 4 <= MAX_LOAD_SHUFFLES);
}

/* Returns whether any access is regular. */
static bool find_lines(struct strides *s, const struct ir_function *function)
{
    bool any = false;
    ir_for_each (ref, function)
        s->lines[ref] = analyze(s, ref);
    ir_for_each_reverse (ref, function) {
        const struct ir_instr *instr = &s->code[ref];
        if (is_regular_access(s, instr))
            any = s->lines[instr->src[1]].wanted = true;
        for (unsigned i = 0; s->lines[ref].wanted && s->lines[ref].shape == DERIVED && i < instr->num_srcs; i++)
            s->lines[instr->src[i]].wanted = true;
        if (s->lines[ref].wanted && s->lines[ref].shape == GUESSED && instr->op == IR_OP_PHI)
            s->lines[s->code[instr->phi.marker].src[instr->phi.index]].wanted = true;
    }
    return any;
}

static void derive_first(struct strides *s, ir_ref ref)
{
    struct ir_builder *b = &s->rewrite.b;
    struct line *line = &s->lines[ref];
    struct ir_instr scalar = s->code[ref];
    if (scalar.op == IR_OP_LANE_CONSTANT) {
        line->first = ir_imm32(b, scalar.attr[0] & 0xff);
        return;
    }
    ir_ref firsts[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < scalar.num_srcs; i++) {
        const struct line *source = &s->lines[scalar.src[i]];
        firsts[i] = source->first;
        if (source->guard)
            line->guard = line->guard ? ir_iand(b, line->guard, source->guard) : source->guard;
    }
    scalar.src = firsts;
    line->first = ir_emit(b, &scalar);
}

static bool is_certain(const struct strides *s, ir_ref ref)
{
    const struct ir_instr *instr = &s->code[ref];
    return instr->op == IR_OP_PHI && !s->lines[s->code[instr->phi.marker].src[instr->phi.index]].guard;
}

static void emit_line(struct strides *s, ir_ref ref)
{
    struct ir_builder *b = &s->rewrite.b;
    struct line *line = &s->lines[ref];
    ir_ref value = s->rewrite.map[ref];
    if (line->shape == DERIVED) {
        derive_first(s, ref);
        return;
    }
    line->first = line->shape == UNIFORM ? value : cpu_value_in_lane(b, value, ir_imm32(b, 0));
    if (line->shape == UNIFORM || is_certain(s, ref))
        return;
    if (line->stride)
        value = ir_isub(b, value, ir_imul_imm(b, cpu_lane_index(b), line->stride));
    line->guard = cpu_all(b, ir_ieq(b, value, line->first));
}

/* An access of `words` words for each lane, `step` words apart, as `step` whole vectors. */
struct window {
    ir_ref base, offset, mask;
    unsigned words, step;
};

/* The words of one of those vectors that the access touches. */
static ir_ref window_mask(struct ir_builder *b, const struct window *window, unsigned vector)
{
    unsigned width = cpu_width(b), bits = 0;
    uint8_t owners[CPU_MAX_WIDTH] = {0};
    for (unsigned lane = 0; lane < width; lane++) {
        unsigned word = vector * width + lane;
        owners[lane] = word / window->step;
        bits |= word % window->step < window->words ? BIT(lane) : 0;
    }
    ir_ref touched = bits == bit_mask(width) ? ir_imm_bool(b, true) : ir_inverse_ballot(b, ir_imm32(b, bits));
    return ir_iand(b, touched, cpu_permute(b, window->mask, cpu_by_lane(b, owners)));
}

static void load_window(struct ir_builder *b, const struct window *window, uint32_t access, ir_ref *words)
{
    unsigned width = cpu_width(b);
    for (unsigned vector = 0; vector < window->step; vector++) {
        ir_ref loaded = ir_load_run(b, 32, window->base, ir_iadd_imm(b, window->offset, 4 * width * vector),
                                    window_mask(b, window, vector), 4, access);
        for (unsigned word = 0; word < window->words; word++) {
            uint8_t places[CPU_MAX_WIDTH] = {0};
            unsigned here = 0;
            for (unsigned lane = 0; lane < width; lane++) {
                places[lane] = (lane * window->step + word) % width;
                here |= (lane * window->step + word) / width == vector ? BIT(lane) : 0;
            }
            ir_ref part = ir_permute_lanes(b, loaded, cpu_by_lane(b, places));
            words[word] = vector ? ir_bcsel(b, ir_inverse_ballot(b, ir_imm32(b, here)), part, words[word]) : part;
        }
    }
}

static void store_window(struct ir_builder *b, const struct window *window, const ir_ref *words)
{
    unsigned width = cpu_width(b);
    for (unsigned vector = 0; vector < window->step; vector++) {
        ir_ref merged = IR_NONE;
        for (unsigned word = 0; word < window->words; word++) {
            uint8_t owners[CPU_MAX_WIDTH] = {0};
            unsigned here = 0;
            for (unsigned lane = 0; lane < width; lane++) {
                owners[lane] = (vector * width + lane) / window->step;
                here |= (vector * width + lane) % window->step == word ? BIT(lane) : 0;
            }
            ir_ref part = cpu_permute(b, words[word], cpu_by_lane(b, owners));
            merged = word ? ir_bcsel(b, ir_inverse_ballot(b, ir_imm32(b, here)), part, merged) : part;
        }
        ir_store_lanes(b, window->base, ir_iadd_imm(b, window->offset, 4 * width * vector), merged,
                       window_mask(b, window, vector), 4, 0, 0, 0);
    }
}

static ir_ref emit_regular_access(struct ir_builder *b, const struct ir_instr *instr, const struct line *line)
{
    bool is_masked = instr->op == IR_OP_LOAD_MASKED || instr->op == IR_OP_STORE_MASKED;
    if (!line->stride) {
        struct ir_instr uniform = *instr;
        uniform.src = (const ir_ref[]){instr->src[0], line->first, is_masked ? instr->src[2] : IR_NONE};
        return ir_emit(b, &uniform);
    }

    ir_ref words[CPU_MAX_WORDS];
    struct window window = {instr->src[0], line->first, ir_active_lanes(b), .step = line->stride / 4};
    if (is_masked)
        window.mask = ir_iand(b, window.mask, instr->src[2]);
    if (is_store(instr)) {
        window.words = cpu_split_words(b, instr->src[instr->num_srcs - 1], words);
        if (window.step > 1)
            store_window(b, &window, words);
        else
            ir_store_lanes(b, window.base, window.offset, words[0], window.mask, 1, 0, 0, 0);
        return IR_NONE;
    }

    unsigned word_size = cpu_word_size(instr->components, instr->bit_size);
    window.words = instr->components * instr->bit_size / word_size;
    if (window.step > 1)
        load_window(b, &window, instr->memory.access, words);
    for (unsigned i = 0; window.step <= 1 && i < window.words; i++)
        words[i] = ir_load_run(b, word_size, window.base, ir_iadd_imm(b, window.offset, i * word_size / 8), window.mask,
                               1, instr->memory.access);
    return cpu_join_words(b, words, instr->components, instr->bit_size);
}

static void lower_access(struct strides *s, ir_ref ref)
{
    struct ir_builder *b = &s->rewrite.b;
    const struct line *line = &s->lines[s->code[ref].src[1]];
    struct ir_instr instr = ir_rewrite_mapped(&s->rewrite, ref);
    ir_push_if(b, line->guard ? line->guard : ir_imm_bool(b, true));
    ir_ref value = emit_regular_access(b, &instr, line);
    ir_push_else(b, !is_store(&instr), &value);
    /* Lanes that are out of step tend to be close still, and shared memory may be read beyond them. */
    if (ir_get(b, instr.src[0])->op == IR_OP_SHARED_ADDRESS && line->stride)
        instr.memory.access |= IR_ACCESS_NEARBY;
    value = ir_emit(b, &instr);
    ir_pop_if(b, !is_store(&instr), &value);
    s->rewrite.map[ref] = is_store(&instr) ? IR_NONE : value;
}

bool cpu_lower_strides(struct ir_shader *shader)
{
    struct strides s = {.code = shader->main.code.items,
                        .lines = arena_new(shader->arena, struct line, shader->main.code.count),
                        .width = shader->info.subgroup_size};
    if (!find_lines(&s, &shader->main))
        return false;

    ir_rewrite_begin(&s.rewrite, shader, &shader->main);
    ir_for_each (ref, &s.rewrite.old) {
        if (is_regular_access(&s, &s.code[ref]))
            lower_access(&s, ref);
        else
            ir_rewrite_copy(&s.rewrite, ref);
        if (s.lines[ref].wanted)
            emit_line(&s, ref);
    }
    ir_rewrite_finish(&s.rewrite);
    return true;
}
