/* The bit layout of each encoding, and the encoder and decoder that both follow it. */
#include "amd/hw/isa.h"

enum field_kind {
    END,
    PLAIN,
    VGPR,     /* an operand that is always a VGPR */
    INVERTED, /* one bit */
    UNSIGNED_IMMEDIATE,
    SIGNED_IMMEDIATE,
    NUMBER, /* of the opcode */
};

/* `width` bits at `position` of the first two words are a member's bits from `from` up. */
struct field {
    uint8_t kind, member, position, width, from;
};

#define PART(member, position, width, from)                                    \
    {                                                                          \
        PLAIN, offsetof(struct amd_instruction, member), position, width, from \
    }
#define FIELD(member, position, width) PART(member, position, width, 0)
#define FLAG(member, position) PART(member, position, 1, 0)
#define VECTOR(member, position)                                       \
    {                                                                  \
        VGPR, offsetof(struct amd_instruction, member), position, 8, 0 \
    }
#define NOT_VGPR_FLAG(member, position)                                    \
    {                                                                      \
        INVERTED, offsetof(struct amd_instruction, member), position, 1, 8 \
    }
#define OPCODE(position, width, from)    \
    {                                    \
        NUMBER, 0, position, width, from \
    }
#define IMMEDIATE(kind, position, width)        \
    {                                           \
        kind##_IMMEDIATE, 0, position, width, 0 \
    }

struct layout {
    uint32_t mask, match; /* in the first word */
    uint8_t words;
    struct field fields[15];
};

#define BUFFER_FIELDS                                                                                         \
    IMMEDIATE(UNSIGNED, 0, 12), FLAG(buffer.offen, 12), FLAG(buffer.idxen, 13), FLAG(glc, 14), FLAG(dlc, 15), \
        VECTOR(sources[0], 32), VECTOR(results[0], 40), PART(sources[1], 48, 5, 2), FLAG(slc, 54),            \
        FIELD(sources[2], 56, 8)
#define FLAT_FIELDS                                                                                                  \
    OPCODE(18, 7, 0), IMMEDIATE(SIGNED, 0, 12), FLAG(dlc, 12), FLAG(glc, 16), FLAG(slc, 17), VECTOR(sources[0], 32), \
        VECTOR(sources[2], 40), FIELD(sources[1], 48, 7), VECTOR(results[0], 56)
#define VOP3_FIELDS                                                                             \
    VECTOR(results[0], 0), FLAG(clamp, 15), FIELD(sources[0], 32, 9), FIELD(sources[1], 41, 9), \
        FIELD(sources[2], 50, 9), FIELD(neg, 61, 3)

/* clang-format off */
static const struct layout layouts[AMD_ENCODING_COUNT] = {
    [AMD_ENCODING_SOP2] = {0xc0000000, 0x80000000, 1,
        {OPCODE(23, 7, 0), FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8), FIELD(results[0], 16, 7)}},
    [AMD_ENCODING_SOPK] = {0xf0000000, 0xb0000000, 1,
        {OPCODE(23, 5, 0), IMMEDIATE(UNSIGNED, 0, 16), FIELD(results[0], 16, 7), FIELD(sources[0], 16, 7)}},
    [AMD_ENCODING_SOP1] = {0xff800000, 0xbe800000, 1,
        {OPCODE(8, 8, 0), FIELD(sources[0], 0, 8), FIELD(results[0], 16, 7)}},
    [AMD_ENCODING_SOPC] = {0xff800000, 0xbf000000, 1,
        {OPCODE(16, 7, 0), FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8)}},
    [AMD_ENCODING_SOPP] = {0xff800000, 0xbf800000, 1, {OPCODE(16, 7, 0), IMMEDIATE(UNSIGNED, 0, 16)}},
    [AMD_ENCODING_SMEM] = {0xfc000000, 0xf4000000, 2,
        {OPCODE(18, 8, 0), PART(sources[0], 0, 6, 1), FIELD(results[0], 6, 7), FLAG(dlc, 14), FLAG(glc, 16),
         IMMEDIATE(SIGNED, 32, 21), FIELD(sources[1], 57, 7)}},
    [AMD_ENCODING_VOP2] = {0x80000000, 0x00000000, 1,
        {OPCODE(25, 6, 0), FIELD(sources[0], 0, 9), VECTOR(sources[1], 9), VECTOR(results[0], 17)}},
    [AMD_ENCODING_VOP1] = {0xfe000000, 0x7e000000, 1,
        {OPCODE(9, 8, 0), FIELD(sources[0], 0, 9), VECTOR(results[0], 17)}},
    [AMD_ENCODING_VOPC] = {0xfe000000, 0x7c000000, 1,
        {OPCODE(17, 8, 0), FIELD(sources[0], 0, 9), VECTOR(sources[1], 9)}},
    [AMD_ENCODING_VOP3] = {0xfc000000, 0xd4000000, 2,
        {OPCODE(16, 10, 0), VOP3_FIELDS, FIELD(omod, 59, 2), FIELD(abs, 8, 3), FIELD(op_sel, 11, 4)}},
    [AMD_ENCODING_VOP3P] = {0xfc000000, 0xcc000000, 2,
        {OPCODE(16, 7, 0), VOP3_FIELDS, FIELD(neg_hi, 8, 3), FIELD(op_sel, 11, 3), PART(op_sel_hi, 14, 1, 2),
         FIELD(op_sel_hi, 59, 2)}},
    [AMD_ENCODING_VINTRP] = {0xfc000000, 0xc8000000, 1,
        {OPCODE(16, 2, 0), VECTOR(sources[0], 0), FIELD(interpolation.channel, 8, 2),
         FIELD(interpolation.attribute, 10, 6), VECTOR(results[0], 18)}},
    [AMD_ENCODING_DS] = {0xfc000000, 0xd8000000, 2,
        {OPCODE(18, 8, 0), IMMEDIATE(UNSIGNED, 0, 16), FLAG(gds, 17), VECTOR(sources[0], 32), VECTOR(sources[1], 40),
         VECTOR(sources[2], 48), VECTOR(results[0], 56)}},
    [AMD_ENCODING_MUBUF] = {0xfc000000, 0xe0000000, 2, {OPCODE(18, 8, 0), BUFFER_FIELDS, VECTOR(sources[3], 40)}},
    [AMD_ENCODING_MTBUF] = {0xfc000000, 0xe8000000, 2,
        {OPCODE(16, 3, 0), OPCODE(53, 1, 3), BUFFER_FIELDS, FIELD(buffer.format, 19, 7)}},
    [AMD_ENCODING_GLOBAL] = {0xfc00c000, 0xdc008000, 2, {FLAT_FIELDS}},
    [AMD_ENCODING_SCRATCH] = {0xfc00c000, 0xdc004000, 2, {FLAT_FIELDS}},
    [AMD_ENCODING_MIMG] = {0xfc000000, 0xf0000000, 2,
        {OPCODE(18, 7, 0), FIELD(image.extra_words, 1, 2), FIELD(image.dim, 3, 3), FLAG(dlc, 7),
         FIELD(image.dmask, 8, 4), FLAG(image.unorm, 12), FLAG(glc, 13), FLAG(slc, 25), VECTOR(sources[0], 32),
         VECTOR(results[0], 40), VECTOR(sources[3], 40), PART(sources[1], 48, 5, 2), PART(sources[2], 53, 5, 2)}},
    [AMD_ENCODING_EXP] = {0xfc000000, 0xf8000000, 2,
        {FIELD(export.enable, 0, 4), FIELD(export.target, 4, 6), FLAG(export.compressed, 10), FLAG(export.done, 11),
         FLAG(export.valid_mask, 12), VECTOR(sources[0], 32), VECTOR(sources[1], 40), VECTOR(sources[2], 48),
         VECTOR(sources[3], 56)}},
};

static const struct layout vop3_with_carry = {0xfc000000, 0xd4000000, 2,
    {OPCODE(16, 10, 0), VOP3_FIELDS, FIELD(omod, 59, 2), FIELD(results[1], 8, 7)}};

/* The second word of a short form. The first source moves there, and a marker takes its place. */
enum { MARK_DPP8 = 233, MARK_DPP8_FETCH_INACTIVE = 234, MARK_SDWA = 249, MARK_DPP = 250, MARK_MASK = 0x1ff };

static const struct field dpp_fields[] = {
    VECTOR(sources[0], 32), IMMEDIATE(UNSIGNED, 40, 9), FLAG(dpp.fetch_inactive, 50), FLAG(dpp.bound_ctrl, 51),
    FLAG(neg, 52), FLAG(abs, 53), PART(neg, 54, 1, 1), PART(abs, 55, 1, 1), FIELD(dpp.bank_mask, 56, 4),
    FIELD(dpp.row_mask, 60, 4), {END}};
static const struct field dpp8_fields[] = {VECTOR(sources[0], 32), IMMEDIATE(UNSIGNED, 40, 24), {END}};

#define SDWA_SOURCE_FIELDS                                                                                 \
    FIELD(sources[0], 32, 8), FIELD(sdwa.source_select[0], 48, 3), FLAG(sdwa.sign_extend, 51), FLAG(neg, 52), \
    FLAG(abs, 53), NOT_VGPR_FLAG(sources[0], 55), FIELD(sdwa.source_select[1], 56, 3),                     \
    PART(sdwa.sign_extend, 59, 1, 1), PART(neg, 60, 1, 1), PART(abs, 61, 1, 1)
#define SDWA_RESULT_FIELDS FIELD(sdwa.result_select, 40, 3), FIELD(sdwa.unused, 43, 2), FLAG(clamp, 45), FIELD(omod, 46, 2)

static const struct field sdwa_vop1_fields[] = {SDWA_SOURCE_FIELDS, SDWA_RESULT_FIELDS, {END}};
static const struct field sdwa_vop2_fields[] = {
    SDWA_SOURCE_FIELDS, SDWA_RESULT_FIELDS, NOT_VGPR_FLAG(sources[1], 63), {END}};
static const struct field sdwa_vopc_fields[] = {
    SDWA_SOURCE_FIELDS, FIELD(results[0], 40, 7), FLAG(sdwa.explicit_result, 47), NOT_VGPR_FLAG(sources[1], 63), {END}};
/* clang-format on */

/* Where the short encodings' opcodes are among VOP3's. */
enum { VOP3_FIRST_VOP2 = 0x100, VOP3_AFTER_VOP2 = 0x140, VOP3_FIRST_VOP1 = 0x180, VOP3_AFTER_VOP1 = 0x200 };

static const struct layout *layout_of(const struct amd_instruction *instruction)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    if (instruction->form != AMD_FORM_VOP3 && info->encoding != AMD_ENCODING_VOP3)
        return &layouts[info->encoding];
    return info->results[1] ? &vop3_with_carry : &layouts[AMD_ENCODING_VOP3];
}

/* NULL unless the instruction is a short form with a second word. */
static const struct field *extension_of(const struct amd_instruction *instruction)
{
    enum amd_encoding encoding = amd_opcodes[instruction->opcode].encoding;
    switch (instruction->form) {
    case AMD_FORM_DPP: return dpp_fields;
    case AMD_FORM_DPP8: return dpp8_fields;
    case AMD_FORM_SDWA:
        if (encoding == AMD_ENCODING_VOPC)
            return sdwa_vopc_fields;
        return encoding == AMD_ENCODING_VOP1 ? sdwa_vop1_fields : sdwa_vop2_fields;
    default: return NULL;
    }
}

static bool has_literal(const struct amd_instruction *instruction)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++)
        if (info->sources[i] && instruction->sources[i] == AMD_LITERAL)
            return true;
    return false;
}

static uint64_t pack(const struct field *field, const struct amd_instruction *instruction, unsigned number)
{
    uint64_t bits = 0;
    for (; field->kind != END; field++) {
        uint32_t value = *(const uint16_t *)((const char *)instruction + field->member);
        if (field->kind == INVERTED)
            value = ~value;
        else if (field->kind == NUMBER)
            value = number;
        else if (field->kind >= UNSIGNED_IMMEDIATE)
            value = instruction->immediate;
        bits |= (value >> field->from & (BIT64(field->width) - 1)) << field->position;
    }
    return bits;
}

static unsigned marker_of(const struct amd_instruction *instruction)
{
    if (instruction->form == AMD_FORM_DPP8)
        return instruction->dpp.fetch_inactive ? MARK_DPP8_FETCH_INACTIVE : MARK_DPP8;
    return instruction->form == AMD_FORM_DPP ? MARK_DPP : MARK_SDWA;
}

unsigned amd_encode(const struct amd_instruction *instruction, uint32_t *words)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    unsigned number = info->number;
    if (instruction->form == AMD_FORM_VOP3 && info->encoding != AMD_ENCODING_VOPC)
        number += info->encoding == AMD_ENCODING_VOP1 ? VOP3_FIRST_VOP1 : VOP3_FIRST_VOP2;

    const struct layout *layout = layout_of(instruction);
    const struct field *extension = extension_of(instruction);
    uint64_t bits = layout->match | pack(layout->fields, instruction, number);
    if (extension)
        bits = (bits & ~(uint64_t)MARK_MASK) | marker_of(instruction) | pack(extension, instruction, 0);

    unsigned count = 0;
    words[count++] = bits;
    if (layout->words == 2 || extension)
        words[count++] = bits >> 32;
    if (info->encoding == AMD_ENCODING_MIMG) {
        memcpy(&words[count], instruction->image.extra_addresses, instruction->image.extra_words * sizeof *words);
        count += instruction->image.extra_words;
    } else if (has_literal(instruction)) {
        words[count++] = instruction->literal;
    }
    return count;
}

static void unpack(const struct field *field, uint64_t bits, struct amd_instruction *instruction)
{
    for (; field->kind != END; field++) {
        uint16_t *member = (uint16_t *)((char *)instruction + field->member);
        uint32_t mask = bit_mask(field->width), value = bits >> field->position & mask;
        switch (field->kind) {
        case INVERTED: value ^= 1; /* fallthrough */
        case PLAIN: *member = (*member & ~(mask << field->from)) | value << field->from; break;
        case VGPR: *member = AMD_V0 + value; break;
        case UNSIGNED_IMMEDIATE: instruction->immediate = value; break;
        case SIGNED_IMMEDIATE: instruction->immediate = sign_extend(value, field->width); break;
        default: break;
        }
    }
}

/* Some encodings take over opcodes of others, so the one with the longest match counts. */
static enum amd_encoding encoding_of(uint32_t word)
{
    enum amd_encoding best = AMD_ENCODING_COUNT;
    for (enum amd_encoding encoding = 0; encoding < AMD_ENCODING_COUNT; encoding++)
        if ((word & layouts[encoding].mask) == layouts[encoding].match &&
            (best == AMD_ENCODING_COUNT || layouts[encoding].mask > layouts[best].mask))
            best = encoding;
    return best;
}

static enum amd_form form_of_marker(unsigned marker)
{
    if (marker == MARK_DPP8 || marker == MARK_DPP8_FETCH_INACTIVE)
        return AMD_FORM_DPP8;
    if (marker == MARK_DPP)
        return AMD_FORM_DPP;
    return marker == MARK_SDWA ? AMD_FORM_SDWA : AMD_FORM_PLAIN;
}

static void identify(uint64_t bits, struct amd_instruction *instruction)
{
    enum amd_encoding encoding = encoding_of(bits);
    if (encoding == AMD_ENCODING_COUNT)
        return;
    unsigned number = 0;
    for (const struct field *field = layouts[encoding].fields; field->kind == NUMBER; field++)
        number |= (bits >> field->position & bit_mask(field->width)) << field->from;

    if (encoding >= AMD_ENCODING_VOP2 && encoding <= AMD_ENCODING_VOPC) {
        instruction->form = form_of_marker(bits & MARK_MASK);
        instruction->dpp.fetch_inactive = (bits & MARK_MASK) == MARK_DPP8_FETCH_INACTIVE;
    } else if (encoding == AMD_ENCODING_VOP3 && number < VOP3_AFTER_VOP2) {
        instruction->form = AMD_FORM_VOP3;
        encoding = number < VOP3_FIRST_VOP2 ? AMD_ENCODING_VOPC : AMD_ENCODING_VOP2;
        number %= VOP3_FIRST_VOP2;
    } else if (encoding == AMD_ENCODING_VOP3 && number >= VOP3_FIRST_VOP1 && number < VOP3_AFTER_VOP1) {
        instruction->form = AMD_FORM_VOP3;
        encoding = AMD_ENCODING_VOP1;
        number -= VOP3_FIRST_VOP1;
    }
    instruction->opcode = amd_opcode_by_number[encoding][number];
}

static void add_implied_operands(struct amd_instruction *instruction)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    if (info->results[0] == AMD_TYPE_SCALAR || info->results[0] == AMD_TYPE_MASK)
        instruction->results[0] %= AMD_V0;
    if (instruction->form == AMD_FORM_VOP3)
        return;
    if (info->encoding == AMD_ENCODING_VOPC &&
        !(instruction->form == AMD_FORM_SDWA && instruction->sdwa.explicit_result))
        instruction->results[0] = info->flags & AMD_OP_WRITES_EXEC ? AMD_EXEC : AMD_VCC;
    if (info->encoding == AMD_ENCODING_VOP2 && info->results[1])
        instruction->results[1] = AMD_VCC;
    if (info->encoding == AMD_ENCODING_VOP2 && info->sources[2])
        instruction->sources[2] = info->flags & AMD_OP_CONSTANT ? AMD_LITERAL : AMD_VCC;
}

unsigned amd_decode(const uint32_t *words, size_t count, struct amd_instruction *instruction)
{
    uint32_t padded[AMD_MAX_INSTRUCTION_WORDS] = {0}, again[AMD_MAX_INSTRUCTION_WORDS];
    memcpy(padded, words, MIN(count, ARRAY_SIZE(padded)) * sizeof *words);
    uint64_t bits = padded[0] | (uint64_t)padded[1] << 32;

    *instruction = (struct amd_instruction){0};
    identify(bits, instruction);
    if (instruction->opcode == AMD_NO_OPCODE)
        return 0;
    unpack(layout_of(instruction)->fields, bits, instruction);
    if (extension_of(instruction))
        unpack(extension_of(instruction), bits, instruction);
    if (amd_opcodes[instruction->opcode].encoding == AMD_ENCODING_MIMG)
        memcpy(instruction->image.extra_addresses, &padded[2], instruction->image.extra_words * sizeof *words);

    /* A bit that no field accounts for shows as a difference. */
    amd_encode(instruction, again);
    unsigned fixed_words = extension_of(instruction) ? 2 : layout_of(instruction)->words;
    if (memcmp(again, padded, fixed_words * sizeof *words) != 0)
        return 0;

    add_implied_operands(instruction);
    if (has_literal(instruction))
        instruction->literal = padded[fixed_words];
    unsigned length = amd_encode(instruction, again);
    return length <= count ? length : 0;
}
