/* Every opcode of the table, in each of its forms, has the encoding and the operand sizes that LLVM gives it. */
#include "rig.h"

enum { MAX_WORDS = 1 << 15, FIRST_SGPR = 16, SOME_LITERAL = 0x1234 };

struct listing {
    uint32_t words[MAX_WORDS];
    size_t count;
    unsigned wave_size;
};

static void append(struct listing *listing, struct amd_instruction instruction)
{
    struct amd_instruction decoded;
    uint32_t *words = &listing->words[listing->count];
    unsigned length = amd_encode(&instruction, words);
    assert_int_equal(amd_decode(words, length, &decoded), length);
    assert_int_equal(decoded.opcode, instruction.opcode);
    assert_int_equal(decoded.form, instruction.form);
    assert_int_equal(amd_decode(words, length - 1, &decoded), 0);
    listing->count += length;
}

static bool is_scalar_source(const struct amd_opcode_info *info, unsigned index)
{
    const enum amd_type type = info->sources[index];
    if (info->encoding <= AMD_ENCODING_SMEM || type == AMD_TYPE_MASK || type == AMD_TYPE_SCALAR ||
        type == AMD_TYPE_BASE)
        return true;
    return (index == 1 || index == 2) && info->encoding != AMD_ENCODING_GLOBAL &&
           info->encoding != AMD_ENCODING_SCRATCH && amd_is_vector_memory(info->encoding);
}

/* Each operand gets a register of its own. */
static struct amd_instruction with_operands(enum amd_opcode opcode, enum amd_form form)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const bool implies_vcc = form != AMD_FORM_VOP3 && info->encoding != AMD_ENCODING_VOP3;
    struct amd_instruction instruction = {opcode, form};
    for (unsigned i = 0; i < AMD_MAX_RESULTS && info->results[i]; i++) {
        bool is_scalar = info->encoding <= AMD_ENCODING_SMEM || info->results[i] == AMD_TYPE_SCALAR ||
                         info->results[i] == AMD_TYPE_MASK;
        instruction.results[i] = info->results[i] == AMD_TYPE_MASK && implies_vcc ? AMD_VCC
                                 : is_scalar                                      ? 4 * FIRST_SGPR
                                                                                  : AMD_V0 + 131;
    }
    if (info->flags & AMD_OP_WRITES_EXEC && info->encoding == AMD_ENCODING_VOPC)
        instruction.results[0] = AMD_EXEC;
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++)
        if (info->sources[i])
            instruction.sources[i] = is_scalar_source(info, i) ? FIRST_SGPR + 8 * i : AMD_V0 + 17 + 50 * i;
    if (info->sources[3] && info->results[0])
        instruction.results[0] = instruction.sources[3];
    if (info->flags & AMD_OP_CONSTANT) {
        instruction.sources[2] = AMD_LITERAL;
        instruction.literal = SOME_LITERAL;
    }
    return instruction;
}

static bool is_float(enum amd_type type)
{
    return type == AMD_TYPE_F16 || type == AMD_TYPE_F32 || type == AMD_TYPE_F64;
}

static void add_extended_forms(struct listing *listing, enum amd_opcode opcode)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const uint16_t floats = opcode != AMD_V_CNDMASK_B32 && is_float(info->sources[0]);
    struct amd_instruction instruction = with_operands(opcode, AMD_FORM_DPP);
    instruction.immediate = AMD_DPP_ROW_SHR + 3;
    instruction.neg = floats;
    instruction.dpp.row_mask = 5;
    instruction.dpp.bank_mask = 14;
    instruction.dpp.bound_ctrl = 1;
    if (info->encoding != AMD_ENCODING_VOPC) {
        append(listing, instruction);
        instruction = with_operands(opcode, AMD_FORM_DPP8);
        instruction.immediate = 012345670;
        instruction.dpp.fetch_inactive = 1;
        append(listing, instruction);
    }
    if (info->flags & AMD_OP_TIED || opcode == AMD_V_CVT_PKRTZ_F16_F32)
        return;
    instruction = with_operands(opcode, AMD_FORM_SDWA);
    instruction.sources[0] = FIRST_SGPR;
    instruction.abs = floats;
    instruction.sdwa.source_select[0] = AMD_SDWA_WORD_1;
    instruction.sdwa.source_select[1] = info->sources[1] ? AMD_SDWA_DWORD : 0;
    if (info->encoding == AMD_ENCODING_VOPC) {
        instruction.results[0] = 0;
    } else {
        instruction.sdwa.result_select = AMD_SDWA_WORD_0;
        instruction.sdwa.unused = AMD_SDWA_PRESERVE;
    }
    append(listing, instruction);
}

static void add_vector_forms(struct listing *listing, enum amd_opcode opcode)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    const bool is_short = info->encoding <= AMD_ENCODING_VOPC;
    struct amd_instruction instruction = with_operands(opcode, AMD_FORM_PLAIN);
    if (info->encoding == AMD_ENCODING_VOP3P) {
        instruction.op_sel = info->sources[0] == AMD_TYPE_B32 ? 0 : 1;
        instruction.op_sel_hi = info->sources[0] == AMD_TYPE_B32 ? 7 : 6;
    }
    append(listing, instruction);
    if (info->flags & AMD_OP_CONSTANT || !info->sources[0] || info->results[0] == AMD_TYPE_SCALAR ||
        opcode == AMD_V_SWAP_B32 || opcode == AMD_V_PK_FMAC_F16 || info->encoding == AMD_ENCODING_VOP3P)
        return;

    instruction = with_operands(opcode, is_short ? AMD_FORM_VOP3 : AMD_FORM_PLAIN);
    instruction.neg = is_float(info->sources[0]);
    instruction.abs = is_float(info->sources[1]) << 1;
    instruction.clamp = instruction.omod = info->results[0] == AMD_TYPE_F32 && info->sources[0] == AMD_TYPE_F32;
    if (info->sources[1] == AMD_TYPE_B32 || info->sources[1] == AMD_TYPE_F32) {
        instruction.sources[1] = AMD_LITERAL;
        instruction.literal = SOME_LITERAL;
    }
    append(listing, instruction);
    if (is_short && amd_source_size(&instruction, 0, listing->wave_size) == 1 && info->results[0] != AMD_TYPE_F64 &&
        opcode != AMD_V_FMAC_LEGACY_F32)
        add_extended_forms(listing, opcode);
}

static void add_memory_forms(struct listing *listing, struct amd_instruction instruction)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction.opcode];
    if (info->sources[0]) {
        instruction.immediate = info->encoding == AMD_ENCODING_MIMG     ? 0
                                : info->encoding == AMD_ENCODING_GLOBAL ? -20
                                                                        : 0x124;
        instruction.glc = info->encoding != AMD_ENCODING_DS;
        instruction.dlc = instruction.glc && info->results[0] && !(info->flags & AMD_OP_ATOMIC);
    }
    if (info->encoding == AMD_ENCODING_MIMG) {
        const bool compares = instruction.opcode == AMD_IMAGE_ATOMIC_CMPSWAP;
        instruction.image.dim = AMD_DIM_2D_ARRAY;
        instruction.image.dmask = compares                                                         ? 3
                                  : info->flags & AMD_OP_ATOMIC || info->results[0] == AMD_TYPE_X4 ? 1
                                                                                                   : 0xd;
    } else if (info->encoding == AMD_ENCODING_SCRATCH) {
        instruction.sources[1] = AMD_NULL;
    } else if (info->sources[0] && (info->encoding == AMD_ENCODING_MUBUF || info->encoding == AMD_ENCODING_MTBUF)) {
        instruction.buffer.offen = instruction.buffer.idxen = 1;
        instruction.buffer.format = info->encoding == AMD_ENCODING_MTBUF ? 64 : 0;
    }
    if (!info->sources[0] && info->encoding == AMD_ENCODING_SMEM)
        instruction.sources[1] = 0;
    append(listing, instruction);

    const unsigned addresses = amd_source_size(&instruction, 0, listing->wave_size);
    if (info->encoding == AMD_ENCODING_MIMG && addresses > 1) {
        instruction.image.extra_words = DIV_ROUND_UP(addresses - 1, 4);
        for (unsigned i = 0; i + 1 < addresses; i++)
            instruction.image.extra_addresses[i] = 200 - 3 * i;
        append(listing, instruction);
    }
}

static void add_opcode(struct listing *listing, enum amd_opcode opcode)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode];
    struct amd_instruction instruction = with_operands(opcode, AMD_FORM_PLAIN);
    if (amd_is_valu(info->encoding)) {
        add_vector_forms(listing, opcode);
    } else if (info->encoding == AMD_ENCODING_EXP) {
        instruction.export.enable = 0xf;
        instruction.export.target = AMD_EXPORT_POS0 + 1;
        instruction.export.done = 1;
        append(listing, instruction);
    } else if (info->encoding == AMD_ENCODING_SMEM || info->encoding >= AMD_ENCODING_DS) {
        add_memory_forms(listing, instruction);
    } else if (opcode != AMD_S_CODE_END) {
        instruction.immediate = info->flags & AMD_OP_IMMEDIATE || info->encoding == AMD_ENCODING_SOPK ? 3 : 0;
        if (info->encoding == AMD_ENCODING_VINTRP)
            instruction.interpolation.attribute = 5;
        append(listing, instruction);
    }
}

static void llvm_agrees_with_every_opcode(UNUSED void **state)
{
    static struct listing listing;
    for (unsigned wave_size = 32; wave_size <= 64; wave_size *= 2) {
        listing.count = 0;
        listing.wave_size = wave_size;
        for (enum amd_opcode opcode = AMD_NO_OPCODE + 1; opcode < AMD_OPCODE_COUNT; opcode++)
            add_opcode(&listing, opcode);
        assert_true(rig_llvm_agrees(listing.words, listing.count, wave_size));
    }
}

static void unknown_bits_do_not_decode(UNUSED void **state)
{
    enum { DS_RESERVED_BIT = 16 };
    uint32_t words[AMD_MAX_INSTRUCTION_WORDS];
    struct amd_instruction instruction = with_operands(AMD_DS_READ_B32, AMD_FORM_PLAIN);
    unsigned length = amd_encode(&instruction, words);
    words[0] |= BIT(DS_RESERVED_BIT);
    assert_int_equal(amd_decode(words, length, &instruction), 0);
}

static void inline_constants_round_trip(UNUSED void **state)
{
    for (unsigned bits = 16; bits <= 64; bits *= 2) {
        uint64_t value;
        for (unsigned operand = 0; operand < AMD_V0; operand++)
            if (amd_inline_constant(operand, bits, &value))
                assert_int_equal(amd_constant_operand(value, bits), operand);
        assert_int_equal(amd_constant_operand(65, bits), AMD_LITERAL);
    }
    assert_int_equal(amd_constant_operand(float_to_bits(-4), 32), AMD_HALF + 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(llvm_agrees_with_every_opcode),
                                       cmocka_unit_test(unknown_bits_do_not_decode),
                                       cmocka_unit_test(inline_constants_round_trip)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
