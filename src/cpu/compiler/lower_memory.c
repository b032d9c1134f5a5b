/* Writes each access to memory with what x86 has: scalar and vector loads and stores, gathers and scatters of every
 * lane, and scalar atomics. The rest becomes a loop over the lanes.
 *
 *     x = load_global base, offset     =>      safe = bcsel mask, offset, (the offset of an active lane)
 *                                              x = gather base, safe
 */
#include "cpu/compiler/lower.h"

/* A loop over all the lanes is unrolled, until a shader has had this many. */
enum { MAX_UNROLLED = 16 };

/* Vectors that a loop over the lanes keeps in the frame: an address, a value, and what an atomic needs besides. */
enum { MAX_STORED_VECTORS = 3 + CPU_MAX_WORDS, STORED_VECTOR_SIZE = 4 * CPU_MAX_WIDTH };

struct access {
    ir_ref base, offset, mask;
    bool base_diverges, offset_diverges;
    uint32_t flags; /* enum ir_access */
};

/* A value that a loop reads one lane at a time: in the frame if it diverges. */
struct stored {
    ir_ref value;
    unsigned slot;
    bool diverges;
};

struct lane_loop {
    struct cpu_masked *m;
    const struct access *access;
    unsigned slots;
    struct stored base, offset, values[CPU_MAX_WORDS], result;
    unsigned count;
    const struct ir_instr *atomic; /* or NULL for a store */
};

static bool is_true(const struct ir_builder *b, ir_ref mask)
{
    return ir_is_const(b, mask) && ir_get(b, mask)->value;
}

static ir_ref load_scalar(struct ir_builder *b, unsigned bit_size, ir_ref base, ir_ref offset, uint32_t flags)
{
    return ir_load_global(b, 1, bit_size, base, offset, 1, flags);
}

static ir_ref slot_address(struct cpu_masked *m, unsigned slot)
{
    if (!m->lane_storage)
        m->lane_storage = 1 + ir_shader_reserve_frame(m->b->shader, MAX_STORED_VECTORS * STORED_VECTOR_SIZE);
    return ir_frame_address(m->b, m->lane_storage - 1 + slot * STORED_VECTOR_SIZE);
}

static struct stored store_vector(struct lane_loop *loop, ir_ref value, bool diverges)
{
    struct ir_builder *b = loop->m->b;
    struct stored stored = {value, loop->slots, diverges};
    ir_ref words[CPU_MAX_WORDS];
    for (unsigned i = 0, count = diverges ? cpu_split_words(b, value, words) : 0; i < count; i++)
        ir_store_lanes(b, slot_address(loop->m, loop->slots++), ir_imm32(b, 0), ir_u2u(b, 32, words[i]), IR_NONE, 4, 0,
                       0, 0);
    return stored;
}

/* `lane` is in bytes. */
static ir_ref read_lane(struct cpu_masked *m, struct stored stored, ir_ref lane)
{
    if (!stored.diverges)
        return stored.value;
    unsigned bit_size = ir_get(m->b, stored.value)->bit_size;
    ir_ref words[2];
    for (unsigned i = 0; i < DIV_ROUND_UP(bit_size, 32); i++)
        words[i] = load_scalar(m->b, MIN(bit_size, 32), slot_address(m, stored.slot + i), lane, 0);
    return cpu_join_words(m->b, words, 1, bit_size);
}

static const enum ir_reduction reductions[IR_ATOMIC_COUNT] = {
    [IR_ATOMIC_ADD] = IR_REDUCTION_IADD,  [IR_ATOMIC_IMIN] = IR_REDUCTION_IMIN, [IR_ATOMIC_UMIN] = IR_REDUCTION_UMIN,
    [IR_ATOMIC_IMAX] = IR_REDUCTION_IMAX, [IR_ATOMIC_UMAX] = IR_REDUCTION_UMAX, [IR_ATOMIC_AND] = IR_REDUCTION_IAND,
    [IR_ATOMIC_OR] = IR_REDUCTION_IOR,    [IR_ATOMIC_XOR] = IR_REDUCTION_IXOR,  [IR_ATOMIC_FADD] = IR_REDUCTION_FADD,
    [IR_ATOMIC_FMIN] = IR_REDUCTION_FMIN, [IR_ATOMIC_FMAX] = IR_REDUCTION_FMAX,
};

static ir_ref updated(struct ir_builder *b, enum ir_atomic kind, ir_ref old, ir_ref value, ir_ref compare)
{
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE)
        return ir_bcsel(b, ir_ieq(b, old, compare), value, old);
    return kind == IR_ATOMIC_EXCHANGE ? value : cpu_combine(b, reductions[kind], old, value);
}

/* One atomic on a uniform address; returns what was there. */
static ir_ref update(struct ir_builder *b, enum ir_atomic kind, ir_ref base, ir_ref offset, ir_ref value,
                     ir_ref compare)
{
    /* One thread runs a whole workgroup. */
    bool is_private = ir_get(b, base)->op == IR_OP_SHARED_ADDRESS;
    if (!is_private && (kind == IR_ATOMIC_ADD || kind == IR_ATOMIC_EXCHANGE || kind == IR_ATOMIC_COMPARE_EXCHANGE))
        return ir_scalar_atomic(b, base, offset, value, compare, 1, 0, kind);

    ir_ref old = load_scalar(b, ir_get(b, value)->bit_size, base, offset, IR_ACCESS_VOLATILE), result;
    if (is_private) {
        ir_store_global(b, base, offset, updated(b, kind, old, value, compare), 1, 0);
        return old;
    }
    ir_push_loop(b, 1, &old);
    ir_ref new = updated(b, kind, old, value, compare);
    ir_break_if(b, ir_ieq(b, new, old), 1, &old);
    ir_ref found = ir_scalar_atomic(b, base, offset, new, old, 1, 0, IR_ATOMIC_COMPARE_EXCHANGE);
    ir_break_if(b, ir_ieq(b, found, old), 1, &old);
    ir_pop_loop(b, 1, &found, &result);
    return result;
}

static void store_words(struct ir_builder *b, ir_ref base, ir_ref offset, const ir_ref *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        ir_store_global(b, base, ir_iadd_imm(b, offset, i * ir_get(b, words[i])->bit_size / 8), words[i], 1, 0);
}

static void visit_lane(const struct lane_loop *loop, ir_ref lane)
{
    struct cpu_masked *m = loop->m;
    struct ir_builder *b = m->b;
    ir_ref base = read_lane(m, loop->base, lane), offset = read_lane(m, loop->offset, lane);
    ir_ref words[CPU_MAX_WORDS] = {0};
    for (unsigned i = 0; i < loop->count; i++)
        words[i] = read_lane(m, loop->values[i], lane);
    if (!loop->atomic) {
        store_words(b, base, offset, words, loop->count);
        return;
    }
    ir_ref old = update(b, loop->atomic->memory.atomic, base, offset, words[0], words[1]);
    for (unsigned i = 0, count = loop->result.diverges ? cpu_split_words(b, old, words) : 0; i < count; i++)
        ir_store_global(b, slot_address(m, loop->result.slot + i), lane, words[i], 4, 0);
}

static struct lane_loop begin_lane_loop(struct cpu_masked *m, const struct access *access)
{
    struct lane_loop loop = {m, access};
    loop.base = store_vector(&loop, access->base, access->base_diverges);
    loop.offset = store_vector(&loop, access->offset, access->offset_diverges);
    return loop;
}

/* The mask is not empty. */
static void run_lane_loop(const struct lane_loop *loop)
{
    struct ir_builder *b = loop->m->b;
    if (is_true(b, loop->access->mask) && loop->m->unrolled++ < MAX_UNROLLED) {
        for (unsigned lane = 0; lane < cpu_width(b); lane++)
            visit_lane(loop, ir_imm32(b, 4 * lane));
        return;
    }
    ir_ref lanes = cpu_mask_bits(b, loop->access->mask);
    ir_push_loop(b, 1, &lanes);
    visit_lane(loop, ir_ishl_imm(b, ir_trailing_zeros(b, lanes), 2));
    lanes = ir_iand(b, lanes, ir_iadd_imm(b, lanes, -1));
    ir_break_if(b, ir_ieq_imm(b, lanes, 0), 0, NULL);
    ir_pop_loop(b, 1, &lanes, NULL);
}

/* An address that diverges as a whole has its offset added. */
static struct access with_one_divergent_part(struct ir_builder *b, struct access access)
{
    if (access.base_diverges && !ir_is_const(b, access.offset)) {
        access.base = ir_iadd(b, access.base, ir_u2u(b, 64, access.offset));
        access.offset = ir_imm32(b, 0);
    }
    return access;
}

static void scatter(struct ir_builder *b, struct access access, const ir_ref *words, unsigned count)
{
    access = with_one_divergent_part(b, access);
    unsigned word_size = ir_get(b, words[0])->bit_size;
    for (unsigned first = 0, taken; first < count; first += taken) {
        taken = word_size == 32 ? MIN(count - first, IR_MAX_COMPONENTS) : 1;
        ir_scatter(b, access.base, ir_iadd_imm(b, access.offset, first * word_size / 8),
                   ir_vec(b, taken, words + first), 1, 0);
    }
}

static void store_by_lane(struct cpu_masked *m, const struct access *access, const ir_ref *words, unsigned count,
                          bool diverge)
{
    struct lane_loop loop = begin_lane_loop(m, access);
    for (; loop.count < count; loop.count++)
        loop.values[loop.count] = store_vector(&loop, words[loop.count], diverge);
    run_lane_loop(&loop);
}

static void store(struct cpu_masked *m, struct access access, ir_ref value, bool value_diverges)
{
    struct ir_builder *b = m->b;
    bool one_address = !access.base_diverges && !access.offset_diverges;
    ir_ref words[CPU_MAX_WORDS] = {value};
    bool whole = one_address && !value_diverges && ir_get(b, value)->components == 1;
    unsigned count = whole ? 1 : cpu_split_words(b, value, words);
    if (one_address) {
        for (unsigned i = 0; value_diverges && i < count; i++)
            words[i] = cpu_value_in_lane(b, words[i], cpu_first_lane(b, access.mask));
        store_words(b, access.base, access.offset, words, count);
        return;
    }

    /* A branch on a mask is often mispredicted. */
    if (ir_get(b, access.base)->op == IR_OP_SHARED_ADDRESS) {
        access.offset = ir_bcsel(b, access.mask, access.offset, ir_imm32(b, -CPU_DUMP_SIZE));
        access.mask = ir_imm_bool(b, true);
    }
    ir_push_if(b, cpu_all(b, access.mask));
    scatter(b, access, words, count);
    ir_push_else(b, 0, NULL);
    if (!b->unreachable)
        store_by_lane(m, &access, words, count, value_diverges);
    ir_pop_if(b, 0, NULL);
}

/* Lanes outside the mask take an address that can be read. */
static ir_ref readable(struct ir_builder *b, const struct access *access, ir_ref x)
{
    if (is_true(b, access->mask))
        return x;
    if (!access->base_diverges &&
        (access->flags & IR_ACCESS_FROM_START || ir_get(b, access->base)->op == IR_OP_SHARED_ADDRESS))
        return ir_bcsel(b, access->mask, x, ir_imm32(b, 0));
    const struct ir_instr *sum = ir_get(b, x);
    if (sum->op == IR_OP_IADD && ir_is_const(b, sum->src[1]))
        return ir_iadd(b, readable(b, access, sum->src[0]), sum->src[1]);
    return ir_bcsel(b, access->mask, x, cpu_permute(b, x, cpu_first_lane(b, access->mask)));
}

static void gather(struct ir_builder *b, ir_ref base, ir_ref offset, unsigned word_size, ir_ref *words, unsigned count)
{
    for (unsigned first = 0, taken; first < count; first += taken) {
        taken = word_size == 32 ? MIN(count - first, IR_MAX_COMPONENTS) : 1;
        ir_ref gathered = ir_gather(b, taken, word_size, base, ir_iadd_imm(b, offset, first * word_size / 8), 1, 0);
        for (unsigned i = 0; i < taken; i++)
            words[first + i] = taken > 1 ? ir_extract(b, gathered, i) : gathered;
    }
}

/* The mask is not empty. Lanes outside it get anything. */
static ir_ref load(struct ir_builder *b, const struct access *access, unsigned components, unsigned bit_size)
{
    ir_ref base = access->base, offset = access->offset, words[CPU_MAX_WORDS];
    if (!access->base_diverges && !access->offset_diverges) {
        for (unsigned i = 0; i < components; i++)
            words[i] = load_scalar(b, bit_size, base, ir_iadd_imm(b, offset, i * bit_size / 8), access->flags);
        return ir_vec(b, components, words);
    }

    unsigned word_size = cpu_word_size(components, bit_size), count = components * bit_size / word_size;
    if (cpu_look_up_table(b, base, offset, word_size, words, count))
        return cpu_join_words(b, words, components, bit_size);

    struct access joined = with_one_divergent_part(b, *access);
    base = joined.base_diverges ? readable(b, access, joined.base) : base;
    offset = joined.base_diverges ? joined.offset : readable(b, access, offset);
    bool may_be_nearby = access->flags & IR_ACCESS_NEARBY && !joined.base_diverges && (word_size == 32 || count == 1);
    if (may_be_nearby) {
        struct cpu_nearby nearby = cpu_push_nearby(b, offset, word_size / 8);
        for (unsigned i = 0; i < count; i++)
            words[i] = ir_u2u(b, word_size, cpu_nearby_word(b, &nearby, base, i, false));
        ir_push_else(b, count, words);
    }
    gather(b, base, offset, word_size, words, count);
    if (may_be_nearby)
        ir_pop_if(b, count, words);
    return cpu_join_words(b, words, components, bit_size);
}

static ir_ref lower_gather_rows(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref words[4];
    struct cpu_nearby nearby = cpu_push_nearby(b, instr->src[1], instr->attr[0]);
    for (unsigned i = 0; i < 4; i++)
        words[i] = cpu_nearby_word(b, &nearby, instr->src[i < 2 ? 0 : 2], i % 2, true);
    ir_push_else(b, 4, words);
    ir_ref gathered = ir_emit(b, instr);
    for (unsigned i = 0; i < 4; i++)
        words[i] = ir_extract(b, gathered, i);
    ir_pop_if(b, 4, words);
    return ir_vec(b, 4, words);
}

static ir_ref update_by_lane(struct cpu_masked *m, const struct access *access, const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    struct lane_loop loop = begin_lane_loop(m, access);
    loop.atomic = instr;
    for (; loop.count < 2 && instr->src[2 + loop.count]; loop.count++)
        loop.values[loop.count] =
            store_vector(&loop, instr->src[2 + loop.count], cpu_source_is_divergent(m, 2 + loop.count));
    loop.result = (struct stored){.slot = loop.slots, .diverges = m->is_used[m->old]};
    run_lane_loop(&loop);

    ir_ref words[2];
    for (unsigned i = 0; i < instr->bit_size / 32u; i++)
        words[i] = ir_load_lanes(b, 32, slot_address(m, loop.result.slot + i), ir_imm32(b, 0), 4, 0, 0, 0);
    return cpu_join_words(b, words, 1, instr->bit_size);
}

/* Most minima, maxima and probes of a table change nothing. One gather finds those lanes, and fetches the lines of the
 * others all at once, which locked instructions would do one after another. */
static ir_ref update_changing_lanes(struct cpu_masked *m, struct access access, const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    ir_ref seen = load(b, &access, 1, instr->bit_size);
    ir_ref changes = ir_ine(b, updated(b, instr->memory.atomic, seen, instr->src[2], instr->src[3]), seen);
    access.mask = ir_iand(b, access.mask, changes);
    ir_push_if(b, ir_any_lane(b, access.mask));
    ir_ref old = ir_bcsel(b, changes, update_by_lane(m, &access, instr), seen);
    ir_push_else(b, 1, &old);
    ir_pop_if(b, 1, &seen);
    return seen;
}

static bool often_changes_nothing(enum ir_atomic kind)
{
    return kind != IR_ATOMIC_ADD && kind != IR_ATOMIC_FADD && kind != IR_ATOMIC_XOR && kind != IR_ATOMIC_EXCHANGE;
}

static ir_ref lower_atomic(struct cpu_masked *m, const struct access *access, const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    enum ir_atomic kind = instr->memory.atomic;
    if (!access->base_diverges && !access->offset_diverges && kind < IR_ATOMIC_EXCHANGE) {
        ir_ref total = cpu_reduce(b, instr->src[2], access->mask, reductions[kind], 0);
        ir_ref old = update(b, kind, access->base, access->offset, total, IR_NONE);
        return cpu_combine(b, reductions[kind], old, cpu_scan(b, instr->src[2], access->mask, reductions[kind], false));
    }
    bool spread = access->base_diverges || access->offset_diverges;
    return spread && often_changes_nothing(kind) ? update_changing_lanes(m, *access, instr)
                                                 : update_by_lane(m, access, instr);
}

/* `wanted` is the instruction's own mask, which may be empty. */
static ir_ref load_masked(struct cpu_masked *m, struct access access, ir_ref wanted, bool wanted_diverges,
                          const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    if (wanted_diverges)
        access.mask = ir_iand(b, access.mask, wanted);
    ir_push_if(b, wanted_diverges ? ir_any_lane(b, access.mask) : wanted);
    ir_ref value = load(b, &access, instr->components, instr->bit_size);
    if (wanted_diverges)
        value = ir_bcsel(b, ir_splat(b, wanted, instr->components), value, ir_imm_like(b, value, 0));
    ir_push_else(b, 1, &value);
    value = ir_splat(b, ir_imm(b, instr->bit_size, 0), instr->components);
    ir_pop_if(b, 1, &value);
    return value;
}

static void store_masked(struct cpu_masked *m, struct access access, ir_ref wanted, bool wanted_diverges, ir_ref value,
                         bool value_diverges)
{
    if (wanted_diverges)
        access.mask = ir_iand(m->b, access.mask, wanted);
    ir_push_if(m->b, wanted_diverges ? ir_any_lane(m->b, access.mask) : wanted);
    store(m, access, value, value_diverges);
    ir_pop_if(m->b, 0, NULL);
}

/* The same access, with an offset for each lane. */
static struct access spread_out(struct ir_builder *b, struct access access, unsigned bit_size, unsigned run,
                                uint32_t pitch)
{
    ir_ref lane = cpu_lane_index(b), within = run ? ir_iand_imm(b, lane, run - 1) : lane;
    access.offset = ir_iadd(b, access.offset, ir_imul_imm(b, within, bit_size / 8));
    if (run)
        access.offset = ir_iadd(b, access.offset, ir_imul_imm(b, ir_ushr_imm(b, lane, log2_floor(run)), pitch));
    access.offset_diverges = true;
    access.mask = ir_imm_bool(b, true);
    return access;
}

/* Loads and stores of consecutive elements. AVX2 cannot mask narrow ones, and runs must be whole parts of a vector. */
static ir_ref lower_lanes(struct cpu_masked *m, struct access access, const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    bool is_store = instr->op == IR_OP_STORE_LANES;
    unsigned bit_size = is_store ? ir_get(b, instr->src[2])->bit_size : instr->bit_size;
    unsigned run = instr->op == IR_OP_LOAD_RUN || instr->lanes.run >= cpu_width(b) ? 0 : instr->lanes.run;
    uint32_t pitch = run ? instr->lanes.pitch : 0;
    ir_ref mask =
        instr->op == IR_OP_LOAD_LANES || !instr->src[2 + is_store] ? ir_imm_bool(b, true) : instr->src[2 + is_store];
    if (access.base_diverges)
        access.base = cpu_value_in_lane(b, access.base, cpu_first_lane(b, m->mask));
    if (access.offset_diverges)
        access.offset = cpu_value_in_lane(b, access.offset, cpu_first_lane(b, m->mask));
    access.base_diverges = false;

    bool can_mask = !run && (bit_size == 32 || cpu_width(b) == 16);
    bool is_direct = bit_size <= 32 && (!run || (bit_size == 32 && run >= 4));
    ir_ref value = IR_NONE, direct_mask = can_mask ? mask : ir_imm_bool(b, true);
    ir_push_if(b, can_mask || !is_direct ? ir_imm_bool(b, is_direct) : cpu_all(b, mask));
    if (is_store)
        ir_store_lanes(b, access.base, access.offset, instr->src[2], direct_mask, 1, 0, run, pitch);
    else if (run)
        value = ir_load_lanes(b, bit_size, access.base, access.offset, 1, access.flags, run, pitch);
    else
        value = ir_load_run(b, bit_size, access.base, access.offset, direct_mask, 1, access.flags);
    ir_push_else(b, !is_store, &value);
    if (!b->unreachable && is_store)
        store_masked(m, spread_out(b, access, bit_size, run, pitch), mask, true, instr->src[2], true);
    else if (!b->unreachable)
        value = load_masked(m, spread_out(b, access, bit_size, run, pitch), mask, true, instr);
    ir_pop_if(b, !is_store, &value);
    return is_store ? IR_REMOVE : value;
}

static struct access access_of(const struct cpu_masked *m, const struct ir_instr *instr)
{
    return (struct access){
        instr->src[0],       instr->src[1], m->mask, cpu_source_is_divergent(m, 0), cpu_source_is_divergent(m, 1),
        instr->memory.access};
}

ir_ref cpu_lower_memory(struct cpu_masked *m, const struct ir_instr *instr)
{
    struct access access;
    switch (instr->op) {
    case IR_OP_LOAD_GLOBAL:
        access = access_of(m, instr);
        if (!access.base_diverges && !access.offset_diverges && instr->components == 1)
            return IR_KEEP;
        return load(m->b, &access, instr->components, instr->bit_size);
    case IR_OP_STORE_GLOBAL:
        access = access_of(m, instr);
        store(m, access, instr->src[2], cpu_source_is_divergent(m, 2));
        return IR_REMOVE;
    case IR_OP_LOAD_MASKED:
        return load_masked(m, access_of(m, instr), instr->src[2], cpu_source_is_divergent(m, 2), instr);
    case IR_OP_STORE_MASKED:
        store_masked(m, access_of(m, instr), instr->src[2], cpu_source_is_divergent(m, 2), instr->src[3],
                     cpu_source_is_divergent(m, 3));
        return IR_REMOVE;
    case IR_OP_GLOBAL_ATOMIC: access = access_of(m, instr); return lower_atomic(m, &access, instr);
    case IR_OP_GATHER_ROWS: return lower_gather_rows(m->b, instr);
    case IR_OP_LOAD_LANES:
    case IR_OP_LOAD_RUN:
    case IR_OP_STORE_LANES: return lower_lanes(m, access_of(m, instr), instr);
    default: return IR_KEEP;
    }
}
