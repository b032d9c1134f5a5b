/* Gives spilled temporaries their slots, and stores each one right after its def. */
#include "compiler/backend/moves.h"
#include "compiler/backend/registers.h"

/* Lists of temporaries, linked through one array. An entry is one more than the temporary, so that zero ends a list. */
static void push(uint32_t *list, uint32_t *links, uint32_t temp)
{
    links[temp] = *list;
    *list = temp + 1;
}

static uint32_t pop(uint32_t *list, const uint32_t *links)
{
    uint32_t temp = *list - 1;
    *list = links[temp];
    return temp;
}

/* The edges write a phi that is in memory, so its slot is in use wherever they are. */
static struct mir_lifetime slot_lifetime(const struct allocator *a, uint32_t temp)
{
    struct mir_lifetime life = a->live.temps[temp];
    if (a->code[life.start].op == MIR_LABEL && a->temps[temp].first_reg == MIR_NO_REGISTER) {
        const struct mir_label_info *label = &a->live.labels[a->code[life.start].attr[0]];
        life.start = label->first_edge;
        life.end = MAX(life.end, label->end);
    }
    return life;
}

static void assign_slots(struct allocator *a, uint32_t num_temps, uint32_t num_instrs)
{
    struct mir_program *program = a->program;
    uint32_t *links = arena_new(program->arena, uint32_t, num_temps);
    uint32_t *starting = arena_new(program->arena, uint32_t, num_instrs);
    uint32_t *ending = arena_new(program->arena, uint32_t, num_instrs);
    uint32_t(*free_by_size)[UINT8_MAX + 1] = arena_zalloc(program->arena, program->num_files * sizeof *free_by_size);
    for (uint32_t temp = 0; temp < num_temps; temp++) {
        if (a->temps[temp].spilled)
            push(&starting[slot_lifetime(a, temp).start], links, temp);
    }

    for (uint32_t at = 0; at < num_instrs; at++) {
        while (starting[at]) {
            uint32_t temp = pop(&starting[at], links);
            struct mir_class class = class_of(a, temp);
            uint32_t *free = &free_by_size[class.file][class.size];
            if (*free) {
                program->temps.items[temp].slot = program->temps.items[pop(free, links)].slot;
            } else {
                program->temps.items[temp].slot = program->usage[class.file].slots;
                program->usage[class.file].slots += class.size;
            }
            push(&ending[slot_lifetime(a, temp).end], links, temp);
        }
        while (ending[at]) {
            uint32_t temp = pop(&ending[at], links);
            push(&free_by_size[class_of(a, temp).file][class_of(a, temp).size], links, temp);
        }
    }
}

static void insert_stores(struct allocator *a, uint32_t num_temps, uint32_t num_spilled)
{
    struct mir_program *program = a->program;
    const struct mir_instr *code = program->code.items;
    uint32_t count = program->code.count;
    uint32_t *links = arena_new(program->arena, uint32_t, num_temps);
    uint32_t *stores = arena_new(program->arena, uint32_t, count + 1);
    for (uint32_t temp = 0; temp < num_temps; temp++) {
        if (a->temps[temp].spilled && a->temps[temp].first_reg != MIR_NO_REGISTER)
            push(&stores[a->temps[temp].stored_at], links, temp);
    }

    program->code.count = program->code.capacity = 0;
    array_reserve(program->arena, &program->code, count + num_spilled);
    for (uint32_t at = 0; at < count; at++) {
        while (stores[at]) {
            uint32_t temp = pop(&stores[at], links);
            struct mir_class class = class_of(a, temp);
            struct mir_operand slot = {.kind = MIR_SLOT, .temp = temp, .file = class.file, .size = class.size};
            mir_emit_move(program, slot, mir_register(class.file, a->temps[temp].first_reg, class.size));
        }
        *array_add(program->arena, &program->code) = code[at];
    }
}

void mir_store_spills(struct allocator *a, uint32_t num_temps, uint32_t num_instrs)
{
    uint32_t num_spilled = 0;
    for (uint32_t temp = 0; temp < num_temps; temp++)
        num_spilled += a->temps[temp].spilled;
    if (!num_spilled)
        return;
    assign_slots(a, num_temps, num_instrs);
    insert_stores(a, num_temps, num_spilled);
}
