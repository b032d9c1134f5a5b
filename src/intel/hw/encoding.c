/* Where each part of an instruction lies in its 128 bits. The layout is stated once and run in either direction. */
#include "intel/hw/isa.h"

const struct intel_opcode_info intel_opcodes[INTEL_OPCODE_LIMIT] = {
#define X(constant, name, encoding, format, sources) [encoding] = {name, INTEL_FORMAT_##format, sources},
    INTEL_OPCODES(X)
#undef X
};

/* Inlining gives each direction its own straight code. */
#define LAYOUT static inline __attribute__((always_inline))

enum { COMPACT_BIT = 29, VSTRIDE_PER_ADDRESS = 15 };

struct codec {
    bool encoding;
    uint64_t bits[2];
    uint64_t described[2];
};

/* Encoding stores `value`; both directions return what the field holds. */
LAYOUT uint32_t transfer(struct codec *codec, unsigned high, unsigned low, uint32_t value)
{
    uint64_t mask = bit_mask(high - low + 1);
    codec->described[low / 64] |= mask << low % 64;
    if (codec->encoding) {
        codec->bits[low / 64] |= (value & mask) << low % 64;
        return value & mask;
    }
    return codec->bits[low / 64] >> low % 64 & mask;
}

LAYOUT void field(struct codec *codec, unsigned high, unsigned low, uint8_t *value)
{
    *value = transfer(codec, high, low, *value);
}

/* Bits [shift, shift + high - low] of a value that is spread over several fields. */
LAYOUT void part(struct codec *codec, unsigned high, unsigned low, uint32_t *value, unsigned shift)
{
    *value |= transfer(codec, high, low, *value >> shift) << shift;
}

LAYOUT void ignored(struct codec *codec, unsigned high, unsigned low)
{
    transfer(codec, high, low, 0);
}

/* 1, 2, 4, ... as 0, 1, 2, ... */
LAYOUT void power_field(struct codec *codec, unsigned high, unsigned low, uint8_t *value)
{
    *value = 1u << transfer(codec, high, low, log2_floor(*value | 1));
}

/* 0, 1, 2, 4, ... as 0, 1, 2, 3, ... */
LAYOUT void stride_field(struct codec *codec, unsigned high, unsigned low, uint8_t *value)
{
    unsigned code = *value == INTEL_STRIDE_PER_ADDRESS ? VSTRIDE_PER_ADDRESS : log2_floor(*value * 2 | 1);
    code = transfer(codec, high, low, code);
    *value = code == VSTRIDE_PER_ADDRESS ? INTEL_STRIDE_PER_ADDRESS : (1u << code) / 2;
}

enum {
    SWSB_ALL = 0x08,
    SWSB_FLOAT = 0x10,
    SWSB_INT = 0x18,
    SWSB_WAIT_DST = 0x20,
    SWSB_WAIT_SRC = 0x30,
    SWSB_SET = 0x40,
    SWSB_LONG = 0x50,
    SWSB_BOTH = 0x80,
};

static inline unsigned pack_swsb(struct intel_swsb swsb)
{
    static const uint8_t pipes[] = {0, SWSB_FLOAT, SWSB_INT, SWSB_ALL};
    static const uint8_t uses[] = {0, SWSB_SET, SWSB_WAIT_DST, SWSB_WAIT_SRC};
    if (swsb.distance && swsb.token_use)
        return SWSB_BOTH | swsb.distance << 4 | swsb.token;
    return swsb.distance ? pipes[swsb.pipe] | swsb.distance : uses[swsb.token_use] | swsb.token;
}

/* The pipe for 64-bit work, which DG2 lacks, unpacks to nothing and so fails to pack again. */
static struct intel_swsb unpack_swsb(unsigned code, bool out_of_order)
{
    static const uint8_t pipes[] = {INTEL_PIPE_NONE, INTEL_PIPE_ALL, INTEL_PIPE_FLOAT, INTEL_PIPE_INT};
    static const uint8_t uses[] = {INTEL_TOKEN_WAIT_DST, INTEL_TOKEN_WAIT_SRC, INTEL_TOKEN_SET};
    if (code & SWSB_BOTH) {
        unsigned use = out_of_order ? INTEL_TOKEN_SET : INTEL_TOKEN_WAIT_DST;
        return (struct intel_swsb){.distance = code >> 4 & 7, .token_use = use, .token = code & 15};
    }
    if (code >= SWSB_LONG)
        return (struct intel_swsb){0};
    if (code >= SWSB_WAIT_DST)
        return (struct intel_swsb){.token_use = uses[(code - SWSB_WAIT_DST) >> 4], .token = code & 15};
    return (struct intel_swsb){.distance = code & 7, .pipe = pipes[code >> 3]};
}

LAYOUT void header(struct codec *codec, struct intel_inst *inst)
{
    field(codec, 6, 0, &inst->opcode);
    unsigned swsb = transfer(codec, 15, 8, pack_swsb(inst->swsb));
    if (!codec->encoding)
        inst->swsb = unpack_swsb(swsb, intel_is_out_of_order(inst));
    power_field(codec, 18, 16, &inst->size);
    inst->first_channel = 4 * transfer(codec, 21, 19, inst->first_channel / 4);
    field(codec, 23, 22, &inst->flag);
    field(codec, 27, 24, &inst->predicate);
    field(codec, 28, 28, &inst->invert);
    field(codec, 31, 31, &inst->no_mask);
}

LAYOUT void result_controls(struct codec *codec, struct intel_inst *inst)
{
    field(codec, 33, 33, &inst->write_accumulator);
    field(codec, 34, 34, &inst->saturate);
    bool has_function = inst->opcode == INTEL_OP_MATH || inst->opcode == INTEL_OP_SYNC;
    field(codec, 95, 92, has_function ? &inst->function : &inst->condition);
}

/* Every operand has 16 bits from `base` up that say where it is. The lowest two are left to the caller. */
LAYOUT void location(struct codec *codec, struct intel_operand *operand, unsigned base)
{
    if (operand->indirect) {
        operand->displacement = sign_extend(transfer(codec, base + 11, base + 2, operand->displacement), 10);
        field(codec, base + 15, base + 12, &operand->byte);
        operand->file = INTEL_GRF;
    } else {
        field(codec, base + 2, base + 2, &operand->file);
        field(codec, base + 7, base + 3, &operand->byte);
        field(codec, base + 15, base + 8, &operand->number);
    }
}

LAYOUT void modifiers(struct codec *codec, struct intel_operand *source, unsigned low)
{
    field(codec, low, low, &source->absolute);
    field(codec, low + 1, low + 1, &source->negate);
}

LAYOUT bool is_immediate(struct codec *codec, struct intel_operand *source, unsigned bit)
{
    if (transfer(codec, bit, bit, source->file == INTEL_IMM))
        source->file = INTEL_IMM;
    return source->file == INTEL_IMM;
}

LAYOUT void alu_source(struct codec *codec, struct intel_operand *source, unsigned base, unsigned immediate_bit)
{
    if (is_immediate(codec, source, immediate_bit)) {
        bool is_word = intel_type_size(source->type) == 2; /* the hardware wants it in both halves */
        uint32_t bits = transfer(codec, 127, 96, is_word ? (source->immediate & 0xffff) * 0x10001 : source->immediate);
        source->immediate = is_word ? bits & 0xffff : bits;
        return;
    }
    stride_field(codec, base + 1, base, &source->hstride);
    field(codec, base + 16, base + 16, &source->indirect);
    location(codec, source, base);
    power_field(codec, base + 19, base + 17, &source->width);
    stride_field(codec, base + 23, base + 20, &source->vstride);
}

LAYOUT void alu(struct codec *codec, struct intel_inst *inst)
{
    result_controls(codec, inst);
    field(codec, 35, 35, &inst->dst.indirect);
    field(codec, 39, 36, &inst->dst.type);
    stride_field(codec, 49, 48, &inst->dst.hstride);
    location(codec, &inst->dst, 48);
    field(codec, 43, 40, &inst->src[0].type);
    modifiers(codec, &inst->src[0], 44);
    alu_source(codec, &inst->src[0], 64, 46);
    if (intel_opcodes[inst->opcode].sources == 2) {
        field(codec, 91, 88, &inst->src[1].type);
        alu_source(codec, &inst->src[1], 96, 47);
        if (inst->src[1].file != INTEL_IMM)
            modifiers(codec, &inst->src[1], 120);
    } else if (inst->src[0].file == INTEL_IMM) {
        ignored(codec, 91, 88);
    } else {
        ignored(codec, 91, 88);
        ignored(codec, 127, 96); /* compaction fills in a second source */
    }
}

/* One bit says for all operands whether they are floats. */
LAYOUT void ternary_type(struct codec *codec, struct intel_operand *operand, unsigned low, bool is_float)
{
    operand->type = transfer(codec, low + 2, low, operand->type) | (is_float ? INTEL_TYPE_FLOAT : 0);
}

/* The first two sources have a vertical stride of 0, 1, 4 or 8 in two separate bits, and no width. */
LAYOUT void ternary_region(struct codec *codec, struct intel_operand *source, unsigned base, unsigned high,
                           unsigned low)
{
    static const uint8_t vstrides[] = {0, 1, 4, 8};
    uint32_t code = source->vstride < 4 ? source->vstride : log2_floor(source->vstride);
    part(codec, low, low, &code, 0);
    part(codec, high, high, &code, 1);
    stride_field(codec, base + 1, base, &source->hstride);
    source->vstride = vstrides[code];
    source->width = source->hstride ? source->vstride / source->hstride : 1;
    if (!source->width)
        source->width = 32;
    location(codec, source, base);
}

LAYOUT void ternary(struct codec *codec, struct intel_inst *inst)
{
    struct intel_operand *src = inst->src;
    result_controls(codec, inst);
    bool is_float = transfer(codec, 39, 39, inst->dst.type >= INTEL_TYPE_FLOAT);
    ternary_type(codec, &inst->dst, 36, is_float);
    ternary_type(codec, &src[0], 40, is_float);
    ternary_type(codec, &src[1], 88, is_float);
    ternary_type(codec, &src[2], 80, is_float);
    power_field(codec, 49, 48, &inst->dst.hstride);
    location(codec, &inst->dst, 48);
    modifiers(codec, &src[0], 44);
    modifiers(codec, &src[1], 86);
    modifiers(codec, &src[2], 84);
    if (is_immediate(codec, &src[0], 46))
        src[0].immediate = transfer(codec, 79, 64, src[0].immediate);
    else
        ternary_region(codec, &src[0], 64, 43, 35);
    ternary_region(codec, &src[1], 96, 91, 83);
    if (is_immediate(codec, &src[2], 47)) {
        src[2].immediate = transfer(codec, 127, 112, src[2].immediate);
    } else {
        stride_field(codec, 113, 112, &src[2].vstride);
        src[2].width = 1;
        location(codec, &src[2], 112);
    }
}

LAYOUT void branch(struct codec *codec, struct intel_inst *inst)
{
    ignored(codec, 45, 36); /* types and a null destination, which some assemblers fill in */
    ignored(codec, 49, 48);
    if (inst->opcode == INTEL_OP_CONT)
        ignored(codec, 63, 56);    /* Mesa names the instruction pointer as its destination */
    transfer(codec, 46, 46, true); /* targets are immediates */
    inst->jip = transfer(codec, 127, 96, inst->jip);
    if (intel_opcodes[inst->opcode].sources == 2) {
        transfer(codec, 47, 47, true);
        inst->uip = transfer(codec, 95, 64, inst->uip);
    } else {
        ignored(codec, 91, 64);
    }
}

LAYOUT void payload(struct codec *codec, struct intel_operand *operand, unsigned base)
{
    field(codec, base + 2, base + 2, &operand->file);
    field(codec, base + 15, base + 8, &operand->number);
}

LAYOUT void send(struct codec *codec, struct intel_inst *inst)
{
    field(codec, 34, 34, &inst->end_of_thread);
    field(codec, 95, 92, &inst->function);
    payload(codec, &inst->dst, 48);
    payload(codec, &inst->src[0], 64);
    payload(codec, &inst->src[1], 96);
    field(codec, 48, 48, &inst->desc_in_a0);
    field(codec, 49, 49, &inst->ex_desc_in_a0);
    if (!inst->desc_in_a0) {
        part(codec, 91, 81, &inst->desc, 0);
        part(codec, 121, 113, &inst->desc, 11);
        part(codec, 55, 51, &inst->desc, 20);
        part(codec, 71, 67, &inst->desc, 25);
        part(codec, 123, 122, &inst->desc, 30);
    }
    if (inst->ex_desc_in_a0) {
        part(codec, 42, 40, &inst->ex_desc, 0);
    } else {
        part(codec, 103, 99, &inst->ex_desc, 6);
        part(codec, 47, 35, &inst->ex_desc, 11);
        part(codec, 65, 64, &inst->ex_desc, 24);
        part(codec, 97, 96, &inst->ex_desc, 26);
        part(codec, 127, 124, &inst->ex_desc, 28);
    }
}

LAYOUT void instruction(struct codec *codec, struct intel_inst *inst)
{
    header(codec, inst);
    switch (intel_opcodes[inst->opcode].format) {
    case INTEL_FORMAT_ALU: alu(codec, inst); break;
    case INTEL_FORMAT_TERNARY: ternary(codec, inst); break;
    case INTEL_FORMAT_BRANCH: branch(codec, inst); break;
    case INTEL_FORMAT_SEND: send(codec, inst); break;
    default: break;
    }
}

void intel_encode(const struct intel_inst *inst, uint64_t bits[2])
{
    struct codec codec = {.encoding = true};
    struct intel_inst copy = *inst;
    instruction(&codec, &copy);
    bits[0] = codec.bits[0];
    bits[1] = codec.bits[1];
}

unsigned intel_inst_length(const void *code)
{
    return ((const uint8_t *)code)[COMPACT_BIT / 8] & BIT(COMPACT_BIT % 8) ? INTEL_COMPACT_BYTES : INTEL_INST_BYTES;
}

unsigned intel_decode(const void *code, struct intel_inst *inst)
{
    struct codec codec = {.encoding = false};
    unsigned length = intel_inst_length(code);
    memcpy(codec.bits, code, length);
    if (length == INTEL_COMPACT_BYTES)
        intel_expand(codec.bits[0], codec.bits);
    *inst = (struct intel_inst){0};
    instruction(&codec, inst);
    /* A compacted instruction takes whole groups of bits from tables, those that it has no use for too. */
    bool stray =
        length == INTEL_INST_BYTES && ((codec.bits[0] & ~codec.described[0]) || (codec.bits[1] & ~codec.described[1]));
    bool scoreboard_known = pack_swsb(inst->swsb) == (codec.bits[0] >> 8 & 0xff);
    return intel_opcodes[inst->opcode].name && scoreboard_known && !stray ? length : 0;
}

enum intel_pipe intel_execution_pipe(const struct intel_inst *inst)
{
    if (intel_is_out_of_order(inst) || inst->opcode == INTEL_OP_SYNC || inst->opcode == INTEL_OP_NOP)
        return INTEL_PIPE_NONE;
    return inst->dst.type & INTEL_TYPE_FLOAT ? INTEL_PIPE_FLOAT : INTEL_PIPE_INT;
}

enum intel_pipe intel_inferred_pipe(const struct intel_inst *inst)
{
    if (intel_is_send(inst))
        return INTEL_PIPE_ALL;
    for (unsigned i = 0; i < intel_opcodes[inst->opcode].sources; i++)
        if (!(inst->src[i].type & INTEL_TYPE_FLOAT))
            return INTEL_PIPE_INT;
    return INTEL_PIPE_FLOAT;
}
