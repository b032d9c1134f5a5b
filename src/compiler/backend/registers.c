#include "compiler/backend/registers.h"

#include "compiler/backend/moves.h"

/* A value that goes into a phi that goes into a phi... is followed this far. */
enum { MAX_PARTNER_STEPS = 4 };

struct mir_operand mir_locate(struct allocator *a, struct mir_operand use)
{
    if (use.kind != MIR_TEMP)
        return use;
    struct temp_state *state = &a->temps[use.temp];
    const struct mir_temp *temp = &a->program->temps.items[use.temp];
    if (state->reg != MIR_NO_REGISTER) {
        use.kind = MIR_REGISTER;
        use.reg = state->reg + use.offset;
    } else if (temp->is_constant) {
        use.kind = MIR_CONSTANT;
        use.constant = temp->constant;
    } else {
        use.kind = MIR_SLOT;
        state->spilled = true;
    }
    return use;
}

struct mir_operand mir_locate_temp(struct allocator *a, uint32_t temp)
{
    struct mir_class class = class_of(a, temp);
    return mir_locate(a, (struct mir_operand){.kind = MIR_TEMP, .temp = temp, .file = class.file, .size = class.size});
}

uint32_t mir_idle_time(const struct allocator *a, uint32_t temp)
{
    uint64_t next = a->live.temps[temp].next_use;
    uint32_t last = a->temps[temp].last_used;
    if (a->loop && next > a->loop->end) {
        bool comes_round = last > a->loop->position && a->live.temps[temp].start < a->loop->position;
        next = comes_round ? a->loop->end + (last - a->loop->position) : next + (a->loop->end - a->loop->position);
    }
    /* What is in memory already costs a load, but no store. */
    bool in_memory = a->temps[temp].spilled || a->program->temps.items[temp].is_constant;
    return MIN((next - a->at + 1) << in_memory, UINT32_MAX - 1);
}

static uint64_t blocked_word(const struct register_file *file, unsigned word, bool early)
{
    return file->written.words[word] | (early ? file->read.words[word] : 0);
}

static bool is_blocked(const struct register_file *file, unsigned reg, bool early)
{
    return blocked_word(file, reg / 64, early) >> reg % 64 & 1;
}

bool mir_is_free(const struct allocator *a, struct mir_class class, unsigned reg, bool early)
{
    const struct register_file *file = &a->files[class.file];
    if (reg + class.size > a->program->files[class.file].count || reg & (class.align - 1))
        return false;
    for (unsigned i = reg; i < reg + class.size; i++) {
        if (bitset_test(file->taken.words, i) || is_blocked(file, i, early))
            return false;
    }
    return true;
}

static unsigned find_run(const struct allocator *a, struct mir_class class, bool early, bool polite)
{
    const struct register_file *file = &a->files[class.file];
    unsigned count = a->program->files[class.file].count;
    for (unsigned word = 0; word < file->words; word++) {
        uint64_t busy =
            file->taken.words[word] | blocked_word(file, word, early) | (polite ? file->wanted.words[word] : 0);
        for_each_bit (bit, ~busy) {
            unsigned reg = word * 64 + bit;
            if (reg >= count)
                break;
            if ((class.size == 1 && class.align == 1) || mir_is_free(a, class, reg, early))
                return reg;
        }
    }
    return MIR_NO_REGISTER;
}

static unsigned find_any_run(const struct allocator *a, struct mir_class class, bool early)
{
    unsigned reg = find_run(a, class, early, true);
    return reg != MIR_NO_REGISTER ? reg : find_run(a, class, early, false);
}

/* The first part of a collection to get a register decides where all of it will be. */
static void plan_collection(struct allocator *a, uint32_t collection)
{
    struct mir_class class = class_of(a, collection);
    unsigned reg = find_any_run(a, class, false);
    a->temps[collection].first_reg = reg;
    if (reg != MIR_NO_REGISTER)
        mark_registers(&a->files[class.file].wanted, reg, class.size);
}

unsigned mir_preferred_register(struct allocator *a, uint32_t temp)
{
    if (a->temps[temp].first_reg != MIR_NO_REGISTER && !a->live.temps[temp].partner)
        return a->temps[temp].first_reg;
    unsigned offset = 0;
    for (unsigned step = 0; step < MAX_PARTNER_STEPS && a->live.temps[temp].partner; step++) {
        offset += a->live.temps[temp].partner_offset;
        temp = a->live.temps[temp].partner - 1;
        if (a->temps[temp].first_reg == MIR_NO_REGISTER && a->code[a->live.temps[temp].start].op == MIR_COLLECT)
            plan_collection(a, temp);
        if (a->temps[temp].first_reg != MIR_NO_REGISTER)
            return a->temps[temp].first_reg + offset;
    }
    return MIR_NO_REGISTER;
}

unsigned mir_find_register(struct allocator *a, uint32_t temp, bool early)
{
    struct mir_class class = class_of(a, temp);
    unsigned preferred = mir_preferred_register(a, temp);
    if (preferred != MIR_NO_REGISTER && mir_is_free(a, class, preferred, early))
        return preferred;
    return find_any_run(a, class, early);
}

void mir_displace(struct allocator *a, uint32_t temp)
{
    struct mir_class class = class_of(a, temp);
    bool worth_a_move = !a->program->temps.items[temp].is_constant;
    unsigned reg = worth_a_move ? find_any_run(a, class, true) : MIR_NO_REGISTER;
    if (reg != MIR_NO_REGISTER)
        mir_emit_move(a->program, mir_register(class.file, reg, class.size), mir_locate_temp(a, temp));
    mir_vacate(a, temp);
    if (reg != MIR_NO_REGISTER)
        mir_occupy(a, temp, reg);
}

/* How long the values in a run can wait; zero if the run cannot be had. */
static uint32_t idle_time_of_run(const struct allocator *a, struct mir_class class, unsigned reg, bool early)
{
    const struct register_file *file = &a->files[class.file];
    uint32_t idle = UINT32_MAX;
    for (unsigned i = reg; i < reg + class.size && idle; i++) {
        if (is_blocked(file, i, early))
            return 0;
        if (bitset_test(file->taken.words, i))
            idle = MIN(idle, mir_idle_time(a, file->owners[i]));
    }
    return idle;
}

unsigned mir_claim_register(struct allocator *a, uint32_t temp, bool early)
{
    unsigned best = mir_find_register(a, temp, early);
    if (LIKELY(best != MIR_NO_REGISTER))
        return best;

    struct mir_class class = class_of(a, temp);
    struct register_file *file = &a->files[class.file];
    uint32_t longest = 0;
    for (unsigned reg = 0; reg + class.size <= a->program->files[class.file].count; reg += class.align) {
        uint32_t idle = idle_time_of_run(a, class, reg, early);
        if (idle > longest) {
            longest = idle;
            best = reg;
        }
    }
    if (!longest)
        arena_fail(a->program->arena, "an instruction needs more '%c' registers than there are",
                   a->program->files[class.file].letter);

    mark_registers(&file->written, best, class.size);
    for (unsigned reg = best; reg < best + class.size; reg++) {
        if (bitset_test(file->taken.words, reg))
            mir_displace(a, file->owners[reg]);
    }
    unmark_registers(&file->written, best, class.size);
    return best;
}

void mir_reload(struct allocator *a, uint32_t temp)
{
    struct mir_class class = class_of(a, temp);
    unsigned reg = mir_claim_register(a, temp, true);
    mir_emit_move(a->program, mir_register(class.file, reg, class.size), mir_locate_temp(a, temp));
    mir_occupy(a, temp, reg);
}
