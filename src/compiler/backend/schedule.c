/* List scheduling from the bottom up. It keeps the order that it finds, but where an instruction would hold up the one
 * that uses it, it first takes some from further up. So loads rise, and independent chains interleave.
 *
 *     a = sqrt x               a = sqrt x
 *     b = add a, 1      =>     c = sqrt y
 *     c = sqrt y               b = add a, 1
 *     d = add c, 1             d = add c, 1
 */
#include "compiler/backend/schedule.h"

#include "util/bitset.h"

/* These keep the time linear. */
enum { MAX_LENGTH = 2048, MAX_CANDIDATES = 12 };

struct node {
    struct mir_instr instr;
    struct mir_timing timing;
    uint32_t waiting;    /* for how many instructions below it */
    uint32_t not_before; /* counted from the bottom */
    uint32_t last_write; /* one more than the write to memory above it */
};

struct value {
    uint32_t stretch; /* the last that mentions it */
    uint32_t def;     /* one more than its node there */
    bool live;
};

struct scheduler {
    struct mir_program *program;
    const struct mir_schedule_options *options;
    struct node *nodes;
    struct value *values;
    uint32_t *last_uses;
    uint32_t stretch, now;
    unsigned pressure[MIR_MAX_FILES];
    uint64_t ready[BITSET_WORDS(MAX_LENGTH)];
};

static struct mir_timing timing_of(const struct scheduler *s, const struct mir_instr *instr)
{
    if (instr->op == MIR_LABEL || instr->op == MIR_EDGE || instr->flags & MIR_CALL)
        return (struct mir_timing){.order = MIR_FENCE};
    return instr->op < MIR_FIRST_TARGET_OP ? (struct mir_timing){0} : s->options->timing(instr);
}

/* NULL for what takes no register of its own. */
static struct value *value_of(struct scheduler *s, const struct mir_operand *operand)
{
    if (operand->kind != MIR_TEMP || s->program->temps.items[operand->temp].is_constant)
        return NULL;
    struct value *value = &s->values[operand->temp];
    if (value->stretch != s->stretch)
        *value = (struct value){.stretch = s->stretch};
    return value;
}

static unsigned size_of(const struct scheduler *s, const struct mir_operand *operand)
{
    return s->program->temps.items[operand->temp].class.size;
}

static void set_live(struct scheduler *s, struct value *value, const struct mir_operand *operand, bool live)
{
    s->pressure[operand->file] += (live - value->live) * size_of(s, operand);
    value->live = live;
}

/* `end` is where the stretch ends in the program. */
static void add_node(struct scheduler *s, uint32_t index, uint32_t end)
{
    const struct mir_instr *instr = &s->nodes[index].instr;
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        const struct value *value = value_of(s, use);
        if (value && value->def)
            s->nodes[value->def - 1].waiting++;
    }
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        struct value *value = value_of(s, def);
        if (value) {
            value->def = index + 1;
            set_live(s, value, def, s->last_uses[def->temp] >= end);
        }
    }
}

/* A read holds back the write above it. A write holds back that too, and the reads in between. */
static void count_memory_order(struct scheduler *s, uint32_t index, void (*change)(struct scheduler *, uint32_t))
{
    const struct node *node = &s->nodes[index];
    if (node->timing.order != MIR_ANY_ORDER && node->last_write)
        change(s, node->last_write - 1);
    for (uint32_t read = node->last_write; node->timing.order == MIR_WRITES_MEMORY && read < index; read++) {
        if (s->nodes[read].timing.order == MIR_READS_MEMORY)
            change(s, read);
    }
}

static void hold(struct scheduler *s, uint32_t index)
{
    s->nodes[index].waiting++;
}

static void release(struct scheduler *s, uint32_t index)
{
    if (!--s->nodes[index].waiting)
        bitset_set(s->ready, index);
}

static bool fits(struct scheduler *s, const struct mir_instr *instr)
{
    int growth[MIR_MAX_FILES] = {0};
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        const struct value *value = value_of(s, use);
        growth[use->file] += value && !value->live ? (int)size_of(s, use) : 0;
    }
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        const struct value *value = value_of(s, def);
        growth[def->file] -= value && value->live ? (int)size_of(s, def) : 0;
    }
    for (unsigned file = 0; file < s->program->num_files; file++) {
        if (growth[file] > 0 && s->pressure[file] + growth[file] > s->options->max_pressure[file])
            return false;
    }
    return true;
}

/* The lowest instruction that is due; or else the one that will be first. `lowest` is the lowest that is left. */
static uint32_t choose(struct scheduler *s, uint32_t lowest)
{
    uint32_t best = lowest, candidates = 0;
    for (int word = (int)lowest / 64; word >= 0; word--) {
        for (uint64_t left = s->ready[word]; left; left &= ~BIT64(log2_floor(left))) {
            if (s->nodes[best].not_before <= s->now || ++candidates > MAX_CANDIDATES)
                return best;
            uint32_t index = word * 64 + log2_floor(left);
            if (s->options->max_distance && lowest - index > s->options->max_distance)
                return best;
            if (s->nodes[index].not_before < s->nodes[best].not_before && fits(s, &s->nodes[index].instr))
                best = index;
        }
    }
    return best;
}

static void place(struct scheduler *s, uint32_t index)
{
    struct node *node = &s->nodes[index];
    const struct mir_instr *instr = &node->instr;
    bitset_clear(s->ready, index);
    s->now = MAX(s->now, node->not_before) + 1;
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        struct value *value = value_of(s, def);
        if (value)
            set_live(s, value, def, false);
    }
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        struct value *value = value_of(s, use);
        if (value)
            set_live(s, value, use, true);
        if (value && value->def) {
            struct node *source = &s->nodes[value->def - 1];
            source->not_before = MAX(source->not_before, s->now + source->timing.latency);
            release(s, value->def - 1);
        }
    }
    count_memory_order(s, index, release);
}

/* The nodes have their instructions and timings. */
static void schedule_stretch(struct scheduler *s, uint32_t end, uint32_t count)
{
    s->stretch++;
    s->now = 0;
    memset(s->pressure, 0, sizeof s->pressure);
    for (uint32_t i = 0, last_write = 0; i < count; i++) {
        s->nodes[i].last_write = last_write;
        add_node(s, i, end);
        count_memory_order(s, i, hold);
        last_write = s->nodes[i].timing.order == MIR_WRITES_MEMORY ? i + 1 : last_write;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!s->nodes[i].waiting)
            bitset_set(s->ready, i);
    }

    for (uint32_t lowest = count - 1; count--;) {
        while (!bitset_test(s->ready, lowest))
            lowest--;
        uint32_t index = choose(s, lowest);
        place(s, index);
        s->program->code.items[--end] = s->nodes[index].instr;
    }
}

static void prepare(struct scheduler *s)
{
    const struct mir_program *program = s->program;
    s->values = arena_new(program->arena, struct value, program->temps.count);
    s->last_uses = arena_new(program->arena, uint32_t, program->temps.count);
    for (uint32_t at = 0; at < program->code.count; at++) {
        const struct mir_instr *instr = &program->code.items[at];
        for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
            if (use->kind == MIR_TEMP)
                s->last_uses[use->temp] = at;
        }
    }
}

void mir_schedule(struct mir_program *program, const struct mir_schedule_options *options)
{
    if (program->code.count < options->min_length)
        return;
    struct scheduler s = {program, options};
    s.nodes = arena_alloc(program->arena, MIN(program->code.count, MAX_LENGTH) * sizeof *s.nodes);
    for (uint32_t at = 0, count = 0; at <= program->code.count; at++) {
        const struct mir_instr *instr = &program->code.items[at];
        struct mir_timing timing = at < program->code.count ? timing_of(&s, instr) : (struct mir_timing){0, MIR_FENCE};
        if (timing.order != MIR_FENCE && count < MAX_LENGTH) {
            s.nodes[count++] = (struct node){*instr, timing};
            continue;
        }
        if (count >= MAX(options->min_length, 2)) {
            if (!s.values)
                prepare(&s);
            schedule_stretch(&s, at, count);
        }
        count = 0;
    }
}
