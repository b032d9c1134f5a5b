/* Builds and prints machine IR. */
#include "compiler/backend/mir.h"

#include <inttypes.h>

struct mir_instr *mir_append(struct mir_program *program, unsigned op, unsigned num_defs, unsigned num_uses)
{
    struct mir_operand *operands = arena_new(program->arena, struct mir_operand, num_defs + num_uses);
    struct mir_instr *instr = array_add(program->arena, &program->code);
    *instr = (struct mir_instr){
        .op = op, .num_defs = num_defs, .num_uses = num_uses, .defs = operands, .uses = operands + num_defs};
    return instr;
}

struct mir_operand mir_new_temp(struct mir_program *program, struct mir_class class)
{
    *array_add(program->arena, &program->temps) = (struct mir_temp){.class = class};
    return (struct mir_operand){
        .kind = MIR_TEMP, .temp = program->temps.count - 1, .file = class.file, .size = class.size};
}

struct mir_operand mir_new_constant_temp(struct mir_program *program, struct mir_class class, uint64_t constant)
{
    struct mir_operand operand = mir_new_temp(program, class);
    array_last(&program->temps).is_constant = true;
    array_last(&program->temps).constant = constant;
    return operand;
}

uint32_t mir_new_label(struct mir_program *program, enum mir_graph graphs)
{
    *array_add(program->arena, &program->labels) = (struct mir_label){.graphs = graphs};
    return program->labels.count - 1;
}

static bool is_needed(const struct mir_instr *instr, const bool *used)
{
    if (!instr->num_defs || instr->op == MIR_LABEL || instr->flags & (MIR_EFFECT | MIR_CALL))
        return instr->op != MIR_NOP;
    for (unsigned i = 0; i < instr->num_defs; i++) {
        if (instr->defs[i].kind == MIR_REGISTER || (instr->defs[i].kind == MIR_TEMP && used[instr->defs[i].temp]))
            return true;
    }
    return false;
}

void mir_remove_dead_code(struct mir_program *program)
{
    bool *used = arena_new(program->arena, bool, program->temps.count);
    struct mir_instr *code = program->code.items;
    uint32_t first = program->code.count;
    for (uint32_t i = program->code.count; i-- > 0;) {
        if (!is_needed(&code[i], used))
            continue;
        for (unsigned u = 0; u < code[i].num_uses; u++) {
            if (code[i].uses[u].kind == MIR_TEMP)
                used[code[i].uses[u].temp] = true;
        }
        code[--first] = code[i];
    }
    program->code.items += first;
    program->code.count -= first;
    program->code.capacity -= first;
}

void mir_move_rare_code(struct mir_program *program)
{
    ARRAY(struct mir_instr) rare = {0};
    uint32_t kept = 0, until = 0;
    array_for_each (instr, &program->code) {
        if (instr->op == MIR_LABEL && (!until || until == instr->attr[0] + 1))
            until = program->labels.items[instr->attr[0]].rare_until;
        *(until ? array_add(program->arena, &rare) : &program->code.items[kept++]) = *instr;
    }
    array_for_each (instr, &rare)
        program->code.items[kept++] = *instr;
}

static void print_operand(const struct mir_program *program, const struct mir_operand *operand, FILE *file)
{
    char letter = program->files[operand->file].letter;
    switch ((enum mir_kind)operand->kind) {
    case MIR_UNDEFINED: fputs("_", file); return;
    case MIR_CONSTANT: fprintf(file, "#0x%" PRIx64, operand->constant); return;
    case MIR_TEMP: fprintf(file, "%%%u:%c%u", operand->temp, letter, operand->reg); break;
    case MIR_REGISTER: fprintf(file, "%c%u", letter, operand->reg); break;
    case MIR_SLOT: fprintf(file, "%%%u:%c[%u]", operand->temp, letter, mir_slot(program, operand)); break;
    }
    if (operand->size > 1)
        fprintf(file, "x%u", operand->size);
}

static void print_operands(const struct mir_program *program, const struct mir_operand *operands, unsigned count,
                           FILE *file)
{
    for (unsigned i = 0; i < count; i++) {
        fputs(i ? ", " : "", file);
        print_operand(program, &operands[i], file);
    }
}

void mir_print(const struct mir_program *program, FILE *file)
{
    static const char *const names[] = {"nop", "label", "edge", "collect", "move", "swap"};
    array_for_each (instr, &program->code) {
        fputs(instr->op == MIR_LABEL ? "" : "    ", file);
        print_operands(program, instr->defs, instr->num_defs, file);
        fprintf(file, "%s%s ", instr->num_defs ? " = " : "",
                instr->op < MIR_FIRST_TARGET_OP ? names[instr->op] : program->op_name(instr->op));
        print_operands(program, instr->uses, instr->num_uses, file);
        if (instr->op == MIR_LABEL || instr->op == MIR_EDGE)
            fprintf(file, " L%u", instr->attr[0]);
        else if (instr->attr[0] | instr->attr[1] | instr->attr[2] | instr->attr[3])
            fprintf(file, " (0x%x, 0x%x, 0x%x, 0x%x)", instr->attr[0], instr->attr[1], instr->attr[2], instr->attr[3]);
        fputc('\n', file);
    }
}
