/* Prints instructions in the Intel syntax that assemblers read. */
#include <inttypes.h>

#include "cpu/compiler/assembler.h"

static const char *const condition_names[] = {"o",  "no", "b",  "ae", "e",  "ne", "be", "a", "s",
                                              "ns", "p",  "np", "l",  "ge", "le", "g",  "mp"};

static void print_general(FILE *file, unsigned reg, unsigned size)
{
    static const char *const names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    if (reg >= R8)
        fprintf(file, "r%u%s", reg, size == 1 ? "b" : size == 2 ? "w" : size == 4 ? "d" : "");
    else if (size == 1)
        fprintf(file, "%.*sl", reg < RSP ? 1 : 2, names[reg]);
    else
        fprintf(file, "%s%s", size == 2 ? "" : size == 4 ? "e" : "r", names[reg]);
}

static void print_register(FILE *file, char letter, unsigned reg, unsigned instruction_size)
{
    unsigned size = x86_operand_size(letter, instruction_size);
    if (letter == 'k')
        fprintf(file, "k%u", reg);
    else if (strchr("rbwd", letter))
        print_general(file, reg, size);
    else
        fprintf(file, "%cmm%u", size == 64 ? 'z' : size == 32 ? 'y' : 'x', reg);
}

static void print_rm(FILE *file, const struct x86_instr *instr)
{
    static const char *const sizes[] = {"byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"};
    struct x86_place rm = instr->rm;
    if (rm.kind == X86_IN_REGISTER) {
        print_register(file, x86_op_infos[instr->op].operands[2], rm.reg, instr->size);
        return;
    }
    if (instr->op != X86_LEA)
        fprintf(file, "%s ptr ", sizes[lowest_bit(x86_memory_size(instr))]);
    fputc('[', file);
    if (rm.kind == X86_AT_LABEL) {
        fprintf(file, "rip + .L%d", rm.offset);
    } else {
        print_general(file, rm.reg, 8);
        if (rm.index != X86_NO_REGISTER) {
            fputs(" + ", file);
            print_general(file, rm.index, 8);
        }
        if (rm.offset)
            fprintf(file, " %c %u", rm.offset < 0 ? '-' : '+', rm.offset < 0 ? 0u - rm.offset : 0u + rm.offset);
    }
    fputc(']', file);
    if (rm.broadcast)
        fprintf(file, "{1to%u}", instr->size / 4);
}

void x86_print(FILE *file, const struct x86_instr *instr, bool evex)
{
    const struct x86_op_info *info = &x86_op_infos[instr->op];
    fprintf(file, "    %s%s ", evex && info->evex_mnemonic ? info->evex_mnemonic : info->mnemonic,
            info->flags & X86_CONDITIONAL ? condition_names[instr->imm] : "");

    const char *order = info->flags & X86_TO_RM ? "\2\1\0" : info->flags & X86_VVVV_LAST ? "\0\2\1" : "\0\1\2";
    for (unsigned i = 0, printed = 0; i < 3; i++) {
        char letter = info->operands[(int)order[i]];
        if (letter <= '7')
            continue;
        fputs(printed ? ", " : "", file);
        if (order[i] == 2)
            print_rm(file, instr);
        else
            print_register(file, letter, order[i] ? instr->vvvv : instr->reg, instr->size);
        if (!printed++ && instr->mask)
            fprintf(file, " {k%u}%s", instr->mask, instr->zeroing ? " {z}" : "");
    }
    if (info->flags & X86_FOURTH_REGISTER) {
        fputs(", ", file);
        print_register(file, 'v', instr->imm, instr->size);
    } else if (info->flags & (X86_IMM8 | X86_IMM32)) {
        fprintf(file, ", %d", instr->imm);
    }
    fputc('\n', file);
}

void x86_print_move_immediate(FILE *file, unsigned reg, uint64_t value)
{
    fputs(value > UINT32_MAX ? "    movabs " : "    mov ", file);
    print_general(file, reg, value > UINT32_MAX ? 8 : 4);
    fprintf(file, ", 0x%" PRIx64 "\n", value);
}

void x86_print_jump(FILE *file, enum x86_condition condition, uint32_t label)
{
    fprintf(file, "    j%s .L%u\n", condition_names[condition], label);
}
