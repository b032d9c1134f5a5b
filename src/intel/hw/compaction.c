/* The 8-byte form of an instruction: register numbers as they are, and everything else chosen from tables. */
#include "intel/hw/compaction_choices.h"
#include "intel/hw/isa.h"

/* Places in the long form's two words. */
enum { OPCODE_AND_SWSB = 0xff7f, LONG_SRC0_TYPE = 40, LONG_SRC0_IS_IMMEDIATE = 46, LONG_SRC1_IS_IMMEDIATE = 47 };
enum { LONG_DST = 56, LONG_SRC0 = 8, LONG_SRC1_TYPE = 24, LONG_IMMEDIATE = 32, LONG_SRC1 = 40, LONG_SRC2 = 56 };
/* Places in the short form. */
enum { SHORT_DST = 16, SHORT_FLAG = 29, SHORT_SRC0 = 40, SHORT_SRC2 = 48, SHORT_IMMEDIATE = 52, SHORT_SRC1 = 56 };

static uint64_t move_byte(uint64_t bits, unsigned from, unsigned to)
{
    return (bits >> from & 0xff) << to;
}

static bool is_ternary(uint64_t first_word)
{
    return intel_opcodes[first_word % INTEL_OPCODE_LIMIT].format == INTEL_FORMAT_TERNARY;
}

static bool has_immediate(const uint64_t bits[2])
{
    return bits[0] & (BIT64(LONG_SRC0_IS_IMMEDIATE) | BIT64(LONG_SRC1_IS_IMMEDIATE));
}

static enum intel_type immediate_type(const uint64_t bits[2])
{
    return (bits[0] & BIT64(LONG_SRC0_IS_IMMEDIATE) ? bits[0] >> LONG_SRC0_TYPE : bits[1] >> LONG_SRC1_TYPE) & 15;
}

/* The short form has 12 bits: the top of a float, or the bottom of an integer. */
static uint32_t expand_immediate(enum intel_type type, uint32_t bits)
{
    switch (type) {
    case INTEL_F: return bits << 20;
    case INTEL_HF: return (bits << 4) * 0x10001;
    case INTEL_UW: return bits * 0x10001;
    case INTEL_W: return (sign_extend(bits, 12) & 0xffff) * 0x10001;
    case INTEL_D: return sign_extend(bits, 12);
    default: return bits;
    }
}

static void apply(const struct choices *choices, uint64_t compact, uint64_t bits[2])
{
    const uint64_t *pattern = choices->patterns[compact >> choices->shift & (choices->count - 1)];
    bits[0] |= pattern[0];
    bits[1] |= pattern[1];
}

void intel_expand(uint64_t compact, uint64_t bits[2])
{
    bits[0] = (compact & OPCODE_AND_SWSB) | move_byte(compact, SHORT_DST, LONG_DST);
    bits[1] = move_byte(compact, SHORT_SRC0, LONG_SRC0);
    if (is_ternary(compact)) {
        apply(&ternary_controls, compact, bits);
        apply(&ternary_regions, compact, bits);
        apply(&ternary_subregisters, compact, bits);
        bits[1] |= move_byte(compact, SHORT_SRC1, LONG_SRC1) | move_byte(compact, SHORT_SRC2, LONG_SRC2);
        return;
    }
    apply(&controls, compact, bits);
    apply(&types, compact, bits);
    apply(&subregisters, compact, bits);
    apply(&first_regions, compact, bits);
    if (has_immediate(bits)) {
        uint64_t immediate = expand_immediate(immediate_type(bits), compact >> SHORT_IMMEDIATE);
        bits[1] = (uint32_t)bits[1] | immediate << LONG_IMMEDIATE;
    } else {
        apply(&second_regions, compact, bits);
        bits[1] |= move_byte(compact, SHORT_SRC1, LONG_SRC1);
    }
}

/* `visible` masks the second word, whose top an immediate may cover. */
static inline bool choose(const struct choices *choices, const uint64_t bits[2], uint64_t visible, uint64_t *compact)
{
    uint64_t low = bits[0] & choices->mask[0], high = bits[1] & choices->mask[1] & visible;
    for (uint64_t i = 0; i < choices->count; i++) {
        if (choices->patterns[i][0] == low && choices->patterns[i][1] == high) {
            *compact |= i << choices->shift;
            return true;
        }
    }
    return false;
}

static bool choose_ternary(const uint64_t bits[2], uint64_t *compact)
{
    *compact |= move_byte(bits[1], LONG_SRC1, SHORT_SRC1) | move_byte(bits[1], LONG_SRC2, SHORT_SRC2);
    return choose(&ternary_controls, bits, UINT64_MAX, compact) &&
           choose(&ternary_regions, bits, UINT64_MAX, compact) &&
           choose(&ternary_subregisters, bits, UINT64_MAX, compact);
}

static bool choose_binary(const uint64_t bits[2], uint64_t *compact)
{
    uint64_t visible = UINT64_MAX;
    if (has_immediate(bits)) {
        enum intel_type type = immediate_type(bits);
        uint64_t immediate = bits[1] >> LONG_IMMEDIATE;
        *compact |= (type == INTEL_F || type == INTEL_HF ? immediate >> 20 : immediate & 0xfff) << SHORT_IMMEDIATE;
        visible = UINT32_MAX;
    } else if (choose(&second_regions, bits, visible, compact)) {
        *compact |= move_byte(bits[1], LONG_SRC1, SHORT_SRC1);
    } else {
        return false;
    }
    return choose(&subregisters, bits, visible, compact) && choose(&types, bits, visible, compact) &&
           choose(&controls, bits, visible, compact) && choose(&first_regions, bits, visible, compact);
}

bool intel_compact(const uint64_t bits[2], uint64_t *compact)
{
    enum intel_format format = intel_opcodes[bits[0] % INTEL_OPCODE_LIMIT].format;
    if ((format != INTEL_FORMAT_ALU && format != INTEL_FORMAT_TERNARY) || bits[0] % INTEL_OPCODE_LIMIT == INTEL_OP_MATH)
        return false;
    *compact = (bits[0] & OPCODE_AND_SWSB) | BIT64(SHORT_FLAG) | move_byte(bits[0], LONG_DST, SHORT_DST) |
               move_byte(bits[1], LONG_SRC0, SHORT_SRC0);
    if (!(format == INTEL_FORMAT_TERNARY ? choose_ternary(bits, compact) : choose_binary(bits, compact)))
        return false;
    uint64_t expanded[2];
    intel_expand(*compact, expanded);
    return expanded[0] == bits[0] && expanded[1] == bits[1];
}
