#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

#define ME gl_LocalInvocationIndex
#define UNROLLED(i, count) [[unroll]] for (uint i = 0; i < count; i++)

layout(local_size_x = 32) in;

[narrow.comp]
layout(constant_id = 0) const uint STRIDE = 1;
layout(constant_id = 1) const uint SKIP = 0;
layout(binding = 0) readonly buffer Bytes { int8_t bytes[]; };
layout(binding = 1) writeonly buffer Shorts { int16_t shorts[]; };
shared int8_t passed[32 * STRIDE + SKIP];
void main()
{
    int8_t own[13];
    UNROLLED(i, 13) own[i] = bytes[ME * STRIDE + SKIP + i];
    UNROLLED(i, 13) passed[ME * STRIDE + SKIP + i] = own[12 - i];
    barrier();
    UNROLLED(i, 13) shorts[ME * STRIDE + SKIP + i] = int16_t(passed[(31 - ME) * STRIDE + SKIP + i] * 3);
}

[dots.comp]
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int signed_dot(uint x, uint y, spirv_literal int format);
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4451)
uint unsigned_dot(uint x, uint y, spirv_literal int format);
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
void main()
{
    int sum = 0;
    uint unsigned_sum = unsigned_dot(words[0], 0x01ff0280u, 0);
    UNROLLED(i, 8) {
        sum += signed_dot(words[ME * 8 + i], words[i], 0);
        unsigned_sum += unsigned_dot(words[ME * 8 + i], words[i], 0);
    }
    sums[ME * 2] = sum;
    sums[ME * 2 + 1] = unsigned_sum;
}

[product.comp]
/* Each invocation multiplies the first four rows of a matrix by eight others. The rows are padded, and far in. */
layout(constant_id = 0) const bool SUMS_HALVES = false;
layout(binding = 0) readonly buffer Bytes { int8_t bytes[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
const uint FIRST = 230, STRIDE = 9;
shared f16vec2 rows[FIRST + 32 * STRIDE];
void main()
{
    for (uint i = 0; i < 8; i++)
        rows[FIRST + ME * STRIDE + i] = f16vec2(bytes[ME * 16 + 2 * i] >> 5, bytes[ME * 16 + 2 * i + 1] >> 5);
    barrier();
    float singles[32];
    float16_t halves[32];
    UNROLLED(i, 32) singles[i] = halves[i] = float16_t(0);
    [[dont_unroll]] for (uint k = 0; k < 8; k++) {
        UNROLLED(i, 32) {
            f16vec2 x = rows[FIRST + i / 8 * STRIDE + k], y = rows[FIRST + (ME % 24 + i % 8) * STRIDE + k];
            singles[i] = fma(float(x.x), float(y.x), fma(-float(x.y), abs(float(y.y)), singles[i]));
            halves[i] = fma(x.x, y.x, halves[i] - x.y * abs(y).y);
        }
    }
    UNROLLED(i, 32) sums[ME * 32 + i] = SUMS_HALVES ? float(halves[i]) : singles[i];
}

[invariants.comp]
/* The loop has more invariant values than there are registers. */
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
void main()
{
    uint sum = 0, own = words[ME];
    [[dont_unroll]] for (uint turn = 0; turn < 3; turn++)
        UNROLLED(i, 300) sum = (sum << 1 | sum >> 31) + (own ^ i * 0x10101);
    sums[ME] = sum;
}
