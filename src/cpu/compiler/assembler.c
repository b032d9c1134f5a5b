#include "cpu/compiler/assembler.h"

enum {
    LEGACY = X86_LEGACY,
    GENERAL = X86_GENERAL,
    MASK_OP = X86_MASK_OP,
    EVEX_ONLY = X86_EVEX_ONLY,
    WIDE = X86_WIDE,
    EVEX_WIDE = X86_EVEX_WIDE,
    ALWAYS_64 = X86_ALWAYS_64,
    IMM8 = X86_IMM8,
    IMM32 = X86_IMM32,
    SHORT_FORM = X86_SHORT_FORM,
    CONDITIONAL = X86_CONDITIONAL,
    FOURTH_REGISTER = X86_FOURTH_REGISTER,
    TO_RM = X86_TO_RM,
    VVVV_LAST = X86_VVVV_LAST,
    BROADCASTS = X86_BROADCASTS,
    COMMUTES = X86_COMMUTES,
    RM_IN_OPCODE = X86_RM_IN_OPCODE,
};

const struct x86_op_info x86_op_infos[X86_OP_COUNT] = {
#define OP(name, ...) {__VA_ARGS__},
#include "cpu/compiler/x86_ops.inc"
#undef OP
};

enum { MAX_INSTRUCTION_SIZE = 16, CONSTANT_BUCKETS = 256, MAX_CONSTANT_PROBES = 8, CONSTANT_ALIGNMENT = 64 };

#define UNPLACED UINT32_MAX

/* Four bytes at `at` become the distance from `from` to the label. */
struct x86_fixup {
    uint32_t at, from, label;
};

struct x86_constant {
    const void *bytes;
    uint32_t size, label;
    uint32_t next; /* one more than the next in its bucket */
};

unsigned x86_operand_size(char letter, unsigned size)
{
    switch (letter) {
    case 'b': return 1;
    case 'w': return 2;
    case 'd': return 4;
    case 'x': return 16;
    case 'y': return 32;
    case 'h': return size / 2;
    case 'q': return size / 4;
    default: return size;
    }
}

static uint8_t *begin_instruction(struct x86_assembler *as)
{
    array_reserve(as->arena, &as->code, as->code.count + MAX_INSTRUCTION_SIZE);
    as->instructions++;
    return as->code.items + as->code.count;
}

static void end_instruction(struct x86_assembler *as, const uint8_t *end)
{
    as->code.count = end - as->code.items;
}

static uint8_t *put32(uint8_t *out, uint32_t value)
{
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static uint8_t *put_label(struct x86_assembler *as, uint8_t *out, uint32_t label, unsigned bytes_after)
{
    uint32_t at = out - as->code.items;
    array_push(as->arena, &as->fixups, (struct x86_fixup){at, at + 4 + bytes_after, label});
    return put32(out, 0);
}

static bool fits_byte(int64_t value)
{
    return value >= INT8_MIN && value <= INT8_MAX;
}

/* With EVEX, a one-byte displacement counts in units of `scale`. */
static uint8_t *put_modrm(struct x86_assembler *as, uint8_t *out, unsigned reg, struct x86_place rm, int scale,
                          unsigned immediate_size)
{
    reg = (reg & 7) << 3;
    if (rm.kind == X86_IN_REGISTER) {
        *out = 0xc0 | reg | (rm.reg & 7);
        return out + 1;
    }
    if (rm.kind == X86_AT_LABEL) {
        *out = reg | RBP;
        return put_label(as, out + 1, rm.offset, immediate_size);
    }

    bool is_short = !(rm.offset & (scale - 1)) && fits_byte(rm.offset >> lowest_bit(scale));
    unsigned mod = !rm.offset && (rm.reg & 7) != RBP ? 0 : is_short ? 1 : 2;
    bool has_sib = rm.index != X86_NO_REGISTER || (rm.reg & 7) == RSP;
    *out++ = mod << 6 | reg | (has_sib ? RSP : rm.reg & 7);
    if (has_sib)
        *out++ = (rm.index == X86_NO_REGISTER ? RSP : rm.index & 7) << 3 | (rm.reg & 7);
    if (mod == 1)
        *out++ = rm.offset >> lowest_bit(scale);
    return mod == 2 ? put32(out, rm.offset) : out;
}

/* The bits R, X and B, which extend the register numbers. */
static unsigned extension_bits(unsigned reg, struct x86_place rm)
{
    unsigned x = rm.kind == X86_IN_REGISTER ? rm.reg >> 4 : rm.index != X86_NO_REGISTER && rm.index & 8;
    return (reg & 8) >> 1 | x << 1 | (rm.reg & 8) >> 3;
}

static uint8_t *put_legacy_prefixes(uint8_t *out, const struct x86_instr *instr, unsigned reg)
{
    const struct x86_op_info *info = &x86_op_infos[instr->op];
    if (instr->size == 2)
        *out++ = 0x66;
    if (info->prefix)
        *out++ = info->prefix;
    unsigned rex = (instr->size == 8 && !(info->flags & X86_ALWAYS_64)) << 3 | extension_bits(reg, instr->rm);
    /* Without REX, byte registers 4 to 7 are AH to BH. */
    bool low_byte = (info->operands[0] == 'b' && reg >= RSP) ||
                    (info->operands[2] == 'b' && instr->rm.kind == X86_IN_REGISTER && instr->rm.reg >= RSP);
    if (rex || low_byte)
        *out++ = 0x40 | rex;
    if (info->map)
        *out++ = info->map;
    return out;
}

static uint8_t *put_vector_prefix(uint8_t *out, const struct x86_instr *instr, unsigned reg, bool evex)
{
    const struct x86_op_info *info = &x86_op_infos[instr->op];
    unsigned pp = info->prefix == 0x66 ? 1 : info->prefix == 0xf3 ? 2 : info->prefix == 0xf2 ? 3 : 0;
    unsigned map = info->map == 0x0f ? 1 : info->map == 0x38 ? 2 : 3;
    unsigned w =
        info->flags & (X86_WIDE | (evex ? X86_EVEX_WIDE : 0)) || (info->flags & X86_GENERAL && instr->size == 8);
    unsigned length = info->flags & X86_MASK_OP ? info->operands[1] == 'k' : instr->size / 32;
    unsigned rxb = extension_bits(reg, instr->rm), vvvv = info->operands[1] == '-' ? 0 : instr->vvvv;

    if (evex) {
        *out++ = 0x62;
        *out++ = (~rxb & 7) << 5 | (~reg & 16) | map;
        *out++ = w << 7 | (~vvvv & 15) << 3 | 4 | pp;
        *out++ = instr->zeroing << 7 | length << 5 | instr->rm.broadcast << 4 | (~vvvv & 16) >> 1 | instr->mask;
    } else if (map == 1 && !w && !(rxb & 3)) {
        *out++ = 0xc5;
        *out++ = (~rxb & 4) << 5 | (~vvvv & 15) << 3 | length << 2 | pp;
    } else {
        *out++ = 0xc4;
        *out++ = (~rxb & 7) << 5 | map;
        *out++ = w << 7 | (~vvvv & 15) << 3 | length << 2 | pp;
    }
    return out;
}

static bool needs_evex(const struct x86_instr *instr)
{
    unsigned flags = x86_op_infos[instr->op].flags;
    unsigned registers = instr->reg | instr->vvvv | (instr->rm.kind == X86_IN_REGISTER ? instr->rm.reg : 0);
    return !(flags & (X86_LEGACY | X86_GENERAL | X86_MASK_OP)) &&
           (instr->size == 64 || registers & 16 || instr->mask || instr->rm.broadcast || flags & X86_EVEX_ONLY);
}

void x86_emit(struct x86_assembler *as, const struct x86_instr *instr)
{
    const struct x86_op_info *info = &x86_op_infos[instr->op];
    unsigned reg = info->operands[0] <= '7' ? info->operands[0] - '0' : instr->reg;
    bool evex = needs_evex(instr), is_short = info->flags & X86_SHORT_FORM && fits_byte(instr->imm);
    unsigned immediate_size = is_short || info->flags & (X86_IMM8 | X86_FOURTH_REGISTER) ? 1
                              : info->flags & X86_IMM32                                  ? 4
                                                                                         : 0;
    uint8_t *out = begin_instruction(as);
    out = info->flags & X86_LEGACY ? put_legacy_prefixes(out, instr, reg) : put_vector_prefix(out, instr, reg, evex);
    *out++ = info->opcode + (is_short ? 2 : 0) + (info->flags & X86_CONDITIONAL ? instr->imm : 0);
    if (info->flags & X86_RM_IN_OPCODE)
        out[-1] += instr->rm.reg & 7;
    else
        out = put_modrm(as, out, reg, instr->rm, evex ? (int)x86_memory_size(instr) : 1, immediate_size);
    put32(out, info->flags & X86_FOURTH_REGISTER ? instr->imm << 4 : instr->imm);
    end_instruction(as, out + immediate_size);
    if (UNLIKELY(as->listing))
        x86_print(as->listing, instr, evex);
}

void x86_emit_move_immediate(struct x86_assembler *as, unsigned reg, uint64_t value)
{
    bool wide = value > UINT32_MAX;
    uint8_t *out = begin_instruction(as);
    if (wide || reg & 8)
        *out++ = 0x40 | wide << 3 | reg >> 3;
    *out++ = 0xb8 + (reg & 7);
    memcpy(out, &value, sizeof value);
    end_instruction(as, out + (wide ? 8 : 4));
    if (UNLIKELY(as->listing))
        x86_print_move_immediate(as->listing, reg, value);
}

void x86_emit_jump(struct x86_assembler *as, enum x86_condition condition, uint32_t label)
{
    uint8_t *out = begin_instruction(as);
    int64_t distance = (int64_t)as->labels.items[label] - (as->code.count + 2);
    if (fits_byte(distance)) {
        *out++ = condition == X86_ALWAYS ? 0xeb : 0x70 + condition;
        *out++ = distance;
    } else {
        if (condition != X86_ALWAYS)
            *out++ = 0x0f;
        *out++ = condition == X86_ALWAYS ? 0xe9 : 0x80 + condition;
        out = put_label(as, out, label, 0);
    }
    end_instruction(as, out);
    if (UNLIKELY(as->listing))
        x86_print_jump(as->listing, condition, label);
}

static void emit_fixed(struct x86_assembler *as, const char *mnemonic, const uint8_t *bytes, size_t size)
{
    end_instruction(as, (uint8_t *)memcpy(begin_instruction(as), bytes, size) + size);
    if (UNLIKELY(as->listing))
        fprintf(as->listing, "    %s\n", mnemonic);
}

void x86_emit_vzeroupper(struct x86_assembler *as)
{
    emit_fixed(as, "vzeroupper", (const uint8_t[]){0xc5, 0xf8, 0x77}, 3);
}

void x86_emit_return(struct x86_assembler *as)
{
    emit_fixed(as, "ret", (const uint8_t[]){0xc3}, 1);
}

uint32_t x86_new_label(struct x86_assembler *as)
{
    array_push(as->arena, &as->labels, UNPLACED);
    return as->labels.count - 1;
}

void x86_place_label(struct x86_assembler *as, uint32_t label)
{
    as->labels.items[label] = as->code.count;
    if (UNLIKELY(as->listing))
        fprintf(as->listing, ".L%u:\n", label);
}

struct x86_place x86_constant(struct x86_assembler *as, const void *bytes, uint32_t size)
{
    if (!as->constant_buckets)
        as->constant_buckets = arena_new(as->arena, uint32_t, CONSTANT_BUCKETS);
    uint32_t first = 0;
    memcpy(&first, bytes, MIN(size, sizeof first));
    uint32_t *bucket = &as->constant_buckets[((first + size) * 0x9e3779b1u >> 16) % CONSTANT_BUCKETS];

    /* Sharing only saves space, so the search is cut short where a shader has very many. */
    for (uint32_t entry = *bucket, probes = 0; entry && probes < MAX_CONSTANT_PROBES; probes++) {
        const struct x86_constant *known = &as->constants.items[entry - 1];
        if (known->size == size && (known->bytes == bytes || !memcmp(known->bytes, bytes, size)))
            return x86_label(known->label);
        entry = known->next;
    }
    const void *kept = size <= CONSTANT_ALIGNMENT ? arena_copy(as->arena, bytes, size) : bytes;
    array_push(as->arena, &as->constants, (struct x86_constant){kept, size, x86_new_label(as), *bucket});
    *bucket = as->constants.count;
    return x86_label(array_last(&as->constants).label);
}

static void append_constant(struct x86_assembler *as, const struct x86_constant *constant)
{
    uint32_t start = align_up(as->code.count, MIN(BIT(log2_ceil(constant->size)), CONSTANT_ALIGNMENT));
    array_reserve(as->arena, &as->code, start + constant->size);
    memset(as->code.items + as->code.count, 0, start - as->code.count);
    memcpy(as->code.items + start, constant->bytes, constant->size);
    as->labels.items[constant->label] = start;
    as->code.count = start + constant->size;
    if (!as->listing)
        return;
    fprintf(as->listing, ".L%u:", constant->label);
    for (uint32_t i = 0; i < constant->size; i += 4) {
        uint32_t word = 0;
        memcpy(&word, (const uint8_t *)constant->bytes + i, MIN(4, constant->size - i));
        fprintf(as->listing, "%s0x%08x", i % 32 ? ", " : "\n    .long ", word);
    }
    fputc('\n', as->listing);
}

uint32_t x86_finish(struct x86_assembler *as)
{
    uint32_t code_size = as->code.count;
    /* Vectors first, so that the single words need no padding. */
    for (int words = 0; words <= 1; words++) {
        array_for_each (constant, &as->constants) {
            if ((constant->size <= 4) == words)
                append_constant(as, constant);
        }
    }
    array_for_each (fixup, &as->fixups)
        put32(as->code.items + fixup->at, as->labels.items[fixup->label] - fixup->from);
    return code_size;
}
