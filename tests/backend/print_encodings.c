/* Prints each x86 instruction with random operands, as its listing and then its bytes, for encodings.py. */
#include "common.h"
#include "cpu/compiler/assembler.h"

static bool is_one_of(enum x86_op op, const enum x86_op *ops)
{
    while (*ops != X86_OP_COUNT && *ops != op)
        ops++;
    return *ops == op;
}

#define IS(op, ...) is_one_of(op, (const enum x86_op[]){__VA_ARGS__, X86_OP_COUNT})

static unsigned random_register(char letter, bool evex)
{
    return letter <= '7' ? 0 : below(letter == 'k' ? 8 : evex && strchr("vhqxy", letter) ? 32 : 16);
}

static unsigned random_size(enum x86_op op, bool evex)
{
    const struct x86_op_info *info = &x86_op_infos[op];
    if (info->flags & X86_ALWAYS_64 || op == X86_MOVSXD)
        return 8;
    if (info->flags & (X86_LEGACY | X86_GENERAL))
        return IS(op, X86_STORE8, X86_SET, X86_PREFETCH) ? 1 : 4 << below(2);
    return info->operands[0] == 'x' ? 16 : evex ? 64 : 32;
}

static struct x86_place random_place(enum x86_op op, bool evex)
{
    const struct x86_op_info *info = &x86_op_infos[op];
    bool register_only = (info->flags & X86_MASK_OP && !IS(op, X86_KMOV, X86_KSTORE)) ||
                         info->flags & X86_RM_IN_OPCODE ||
                         IS(op, X86_VMOVMSKPS, X86_VPBROADCASTD, X86_VCOMPRESSPS, X86_VPMOVM2Q) ||
                         (info->operands[1] == 'v' && info->operands[0] <= '7');
    bool memory_only = info->operands[2] == 'm' || IS(op, X86_KSTORE, X86_VPMASKMOVD, X86_VPMASKMOVD_OUT, X86_PREFETCH,
                                                      X86_XCHG, X86_XADD, X86_CMPXCHG);
    if (register_only || (!memory_only && below(2)))
        return x86_register(random_register(info->operands[2], evex));
    static const int32_t offsets[] = {0, 4, -8, 64, 127, 128, 8128, 8192, -8192, 0x12345};
    unsigned index = below(16);
    struct x86_place place = x86_address(below(16), index == RSP ? X86_NO_REGISTER : index, offsets[below(10)]);
    place.broadcast = evex && info->flags & X86_BROADCASTS && below(2);
    return place;
}

static void print_instruction(struct arena *arena, enum x86_op op)
{
    const struct x86_op_info *info = &x86_op_infos[op];
    bool vex_only = info->flags & (X86_LEGACY | X86_GENERAL | X86_MASK_OP) ||
                    IS(op, X86_VPMASKMOVD, X86_VPMASKMOVD_OUT, X86_VMOVMSKPS, X86_VTESTPS, X86_VCMPPS, X86_VCMPPD,
                       X86_VBLENDVPS, X86_VPCMPEQD, X86_VPCMPGTD);
    bool evex = !vex_only && (info->flags & X86_EVEX_ONLY || strpbrk(info->operands, "ky") || below(2));
    struct x86_instr instr = {
        .op = op,
        .size = random_size(op, evex),
        .reg = random_register(info->operands[0], evex),
        .vvvv = random_register(info->operands[1], evex),
        .mask = evex && IS(op, X86_VMOVUPS, X86_VBLENDMPS, X86_VPMOVDB, X86_VCOMPRESSPS) ? below(8) : 0,
        .imm = info->flags & X86_IMM32 && below(2) ? 1000 : 2 + (int)below(6),
        .rm = random_place(op, evex),
    };
    /* LLVM would swap these sources where that saves a byte. */
    if (!evex && info->operands[1] == 'v' && instr.rm.kind == X86_IN_REGISTER)
        instr.vvvv |= instr.rm.reg & 8;
    instr.zeroing = instr.mask && op == X86_VMOVUPS;

    struct x86_assembler as = {.arena = arena, .listing = stdout};
    x86_emit(&as, &instr);
    array_for_each (byte, &as.code)
        printf("0x%02x ", *byte);
    printf("\n");
}

int main(void)
{
    struct arena arena = {0};
    srandom(1);
    for (unsigned op = 0; op < X86_OP_COUNT; op++) {
        for (unsigned i = 0; i < 40; i++)
            print_instruction(&arena, op);
    }
    arena_finish(&arena);
    return 0;
}
