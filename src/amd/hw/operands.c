/* The sizes of an instruction's operands, and inline constants. */
#include "amd/hw/isa.h"

/* The low bits of a sampling opcode's number. */
enum { SAMPLE_FIRST = 32, SAMPLE_LOD_MODE = 7, SAMPLE_COMPARE = 8, SAMPLE_OFFSET = 16 };
enum lod_mode {
    LOD_AUTO,
    LOD_CLAMP,
    LOD_GRADIENT,
    LOD_GRADIENT_CLAMP,
    LOD_EXPLICIT,
    LOD_BIAS,
    LOD_BIAS_CLAMP,
    LOD_ZERO
};

struct amd_image_address amd_image_address(const struct amd_instruction *instruction)
{
    static const uint8_t coordinates[] = {1, 2, 3, 3, 2, 3, 3, 4}, axes[] = {1, 2, 3, 2, 1, 2, 2, 2};
    struct amd_image_address address = {.coordinates = coordinates[instruction->image.dim]};
    if (instruction->opcode == AMD_IMAGE_GET_RESINFO)
        return (struct amd_image_address){.lod = 1};
    unsigned number = amd_opcodes[instruction->opcode].number;
    if (number < SAMPLE_FIRST) {
        address.lod = instruction->opcode == AMD_IMAGE_LOAD_MIP || instruction->opcode == AMD_IMAGE_STORE_MIP;
        return address;
    }
    enum lod_mode mode = number & SAMPLE_LOD_MODE;
    address.offset = (number & SAMPLE_OFFSET) != 0;
    address.bias = mode == LOD_BIAS || mode == LOD_BIAS_CLAMP;
    address.compare = (number & SAMPLE_COMPARE) != 0;
    address.gradients = mode == LOD_GRADIENT || mode == LOD_GRADIENT_CLAMP ? 2 * axes[instruction->image.dim] : 0;
    address.lod = mode == LOD_EXPLICIT;
    address.clamp = mode == LOD_CLAMP || mode == LOD_GRADIENT_CLAMP || mode == LOD_BIAS_CLAMP;
    address.lod_zero = mode == LOD_ZERO;
    return address;
}

static unsigned base_size(const struct amd_instruction *instruction)
{
    if (instruction->sources[1] == AMD_NULL || instruction->sources[1] == AMD_SCRATCH_NO_ADDRESS)
        return 0;
    return amd_opcodes[instruction->opcode].encoding == AMD_ENCODING_GLOBAL ? 2 : 1;
}

static unsigned address_size(const struct amd_instruction *instruction)
{
    switch (amd_opcodes[instruction->opcode].encoding) {
    case AMD_ENCODING_GLOBAL: return base_size(instruction) ? 1 : 2;
    case AMD_ENCODING_SCRATCH: return instruction->sources[1] == AMD_NULL;
    case AMD_ENCODING_MIMG: {
        struct amd_image_address parts = amd_image_address(instruction);
        return parts.offset + parts.bias + parts.compare + parts.gradients + parts.coordinates + parts.lod +
               parts.clamp;
    }
    default: return instruction->buffer.offen + instruction->buffer.idxen;
    }
}

static unsigned type_size(const struct amd_instruction *instruction, enum amd_type type, unsigned wave_size)
{
    switch (type) {
    case AMD_TYPE_NONE: return 0;
    case AMD_TYPE_B64:
    case AMD_TYPE_F64: return 2;
    case AMD_TYPE_X3: return 3;
    case AMD_TYPE_X4: return 4;
    case AMD_TYPE_X8: return 8;
    case AMD_TYPE_X16: return 16;
    case AMD_TYPE_MASK: return wave_size / 32;
    case AMD_TYPE_ADDRESS: return address_size(instruction);
    case AMD_TYPE_BASE: return base_size(instruction);
    case AMD_TYPE_TEXEL: return bit_count(instruction->image.dmask);
    default: return 1;
    }
}

unsigned amd_result_size(const struct amd_instruction *instruction, unsigned index, unsigned wave_size)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    if (info->flags & AMD_OP_ATOMIC && info->encoding != AMD_ENCODING_DS && !instruction->glc)
        return 0;
    return type_size(instruction, info->results[index], wave_size);
}

unsigned amd_source_size(const struct amd_instruction *instruction, unsigned index, unsigned wave_size)
{
    if (instruction->opcode != AMD_EXP)
        return type_size(instruction, amd_opcodes[instruction->opcode].sources[index], wave_size);
    if (instruction->export.compressed)
        return (instruction->export.enable >> 2 * index & 3) != 0;
    return instruction->export.enable >> index & 1;
}

enum { FLOAT_CONSTANTS = AMD_INVERSE_TWO_PI - AMD_HALF + 1, MAX_INTEGER = 64, MIN_INTEGER = -16 };

/* By the operand's bits / 32. */
static const uint64_t float_constants[3][FLOAT_CONSTANTS] = {
    {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118},
    {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983},
    {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000, 0xbff0000000000000, 0x4000000000000000,
     0xc000000000000000, 0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882},
};

bool amd_inline_constant(unsigned operand, unsigned bits, uint64_t *value)
{
    if (operand >= AMD_ZERO && operand <= AMD_ZERO + MAX_INTEGER)
        *value = operand - AMD_ZERO;
    else if (operand >= AMD_MINUS_ONE && operand < AMD_MINUS_ONE - MIN_INTEGER)
        *value = ~(uint64_t)(operand - AMD_MINUS_ONE) & bit_mask(bits);
    else if (operand >= AMD_HALF && operand <= AMD_INVERSE_TWO_PI)
        *value = float_constants[bits / 32][operand - AMD_HALF];
    else
        return false;
    return true;
}

unsigned amd_constant_operand(uint64_t value, unsigned bits)
{
    int64_t integer = sign_extend(value, bits);
    if (integer >= MIN_INTEGER && integer <= MAX_INTEGER)
        return integer >= 0 ? AMD_ZERO + integer : AMD_MINUS_ONE - 1 - integer;
    for (unsigned i = 0; i < FLOAT_CONSTANTS; i++)
        if (float_constants[bits / 32][i] == value)
            return AMD_HALF + i;
    return AMD_LITERAL;
}
