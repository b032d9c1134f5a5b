/* What each vector opcode computes. The compiler turns the loop behind each line into host vector code. */
#include <math.h>

#include "sim/amd/bits.h"
#include "sim/amd/vector.h"

static uint64_t load_pair(const uint32_t *lane)
{
    return lane[0] | (uint64_t)lane[SIM_AMD_LANES] << 32;
}

static void store_pair(uint32_t *lane, uint64_t value)
{
    lane[0] = value;
    lane[SIM_AMD_LANES] = value >> 32;
}

static double bits_to_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t double_to_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* The integer types named `wide` hold a 32-bit value in 64 bits, so that a carry or overflow can be seen. */
#define LOAD_u16(lane) ((uint32_t)(uint16_t) * (lane))
#define LOAD_i16(lane) ((int32_t)(int16_t) * (lane))
#define LOAD_f16(lane) sim_amd_from_half(*(lane))
#define LOAD_u32(lane) (*(lane))
#define LOAD_i32(lane) ((int32_t) * (lane))
#define LOAD_f32(lane) bits_to_float(*(lane))
#define LOAD_uwide(lane) ((int64_t) * (lane))
#define LOAD_iwide(lane) ((int64_t)(int32_t) * (lane))
#define LOAD_u64(lane) load_pair(lane)
#define LOAD_i64(lane) ((int64_t)load_pair(lane))
#define LOAD_f64(lane) bits_to_double(load_pair(lane))

#define STORE_bits(lane, value) (*(lane) = (value))
#define STORE_f16(lane, value) (*(lane) = sim_amd_to_half(value))
#define STORE_f32(lane, value) (*(lane) = float_to_bits(value))
#define STORE_b64(lane, value) store_pair(lane, value)
#define STORE_f64(lane, value) store_pair(lane, double_to_bits(value))
#define STORE_sat_u16(lane, value) (*(lane) = saturate(rows, value, 0, UINT16_MAX))
#define STORE_sat_i16(lane, value) (*(lane) = saturate(rows, value, INT16_MIN, INT16_MAX))
#define STORE_sat_u32(lane, value) (*(lane) = saturate(rows, value, 0, UINT32_MAX))
#define STORE_sat_i32(lane, value) (*(lane) = saturate(rows, value, INT32_MIN, INT32_MAX))
#define STORE_carry(lane, value) store_with_carry(rows, lane, value)

#define EACH_LANE(result_type, a_type, b_type, c_type, expression)                  \
    {                                                                               \
        const uint32_t *restrict row_a = rows->sources[0];                          \
        const uint32_t *restrict row_b = rows->sources[1];                          \
        const uint32_t *restrict row_c = rows->sources[2];                          \
        uint32_t *restrict result = rows->result;                                   \
        INDEPENDENT_ITERATIONS for (unsigned lane = 0; lane < SIM_AMD_HALF; lane++) \
        {                                                                           \
            UNUSED const __auto_type a = LOAD_##a_type(&row_a[lane]);               \
            UNUSED const __auto_type b = LOAD_##b_type(&row_b[lane]);               \
            UNUSED const __auto_type c = LOAD_##c_type(&row_c[lane]);               \
            STORE_##result_type(&result[lane], expression);                         \
        }                                                                           \
        return true;                                                                \
    }
#define MIXED(name, result_type, a_type, b_type, c_type, expression) \
    case AMD_V_##name:                                               \
        EACH_LANE(result_type, a_type, b_type, c_type, expression)
#define OP(name, result_type, source_type, expression) \
    MIXED(name, result_type, source_type, source_type, source_type, expression)

static inline uint32_t saturate(const struct sim_amd_rows *rows, int64_t value, int64_t low, int64_t high)
{
    return rows->saturate ? CLAMP(value, low, high) : value;
}

static inline void store_with_carry(const struct sim_amd_rows *rows, uint32_t *lane, int64_t value)
{
    lane[0] = saturate(rows, value, 0, UINT32_MAX);
    lane[SIM_AMD_LANES] = value >> 32 != 0;
}

/* A NaN loses against a number, and -0 is below +0. */
static inline double minimum(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double maximum(double a, double b)
{
    return isnan(b) || a > b || (a == b && !signbit(a)) ? a : b;
}

static inline double median(double a, double b, double c)
{
    if (isnan(a) || isnan(b) || isnan(c))
        return minimum(minimum(a, b), c);
    return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))

static inline int64_t to_integer(double value, int64_t low, int64_t high)
{
    return isnan(value) ? 0 : (int64_t)CLAMP(value, (double)low, (double)high);
}

static inline uint32_t to_normalized(float value, float low, float scale)
{
    return to_integer(rintf(CLAMP(value, low, 1) * scale), INT16_MIN, UINT16_MAX) & 0xffff & -!isnan(value);
}

/* The result stays below 1. */
static inline double fraction(double value, double epsilon)
{
    return isfinite(value) ? minimum(value - floor(value), 1 - epsilon / 2) : NAN;
}

static inline int exponent_of(double value)
{
    int exponent = 0;
    return isfinite(value) ? (frexp(value, &exponent), exponent) : 0;
}

static inline double mantissa_of(double value)
{
    int exponent;
    return frexp(value, &exponent);
}

/* The angle is in turns. */
static inline double sine(double turns)
{
    return sin(2 * M_PI * (turns - trunc(turns)));
}

static inline double cosine(double turns)
{
    return cos(2 * M_PI * (turns - trunc(turns)));
}

static inline uint32_t half_towards_zero(float value)
{
    return _cvtss_sh(value, _MM_FROUND_TO_ZERO);
}

enum cube_part { CUBE_FACE, CUBE_S, CUBE_T, CUBE_MAJOR };

static float cube(enum cube_part part, float x, float y, float z)
{
    if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
        return (float[]){z < 0 ? 5 : 4, z < 0 ? -x : x, -y, 2 * z}[part];
    if (fabsf(y) >= fabsf(x))
        return (float[]){y < 0 ? 3 : 2, x, y < 0 ? -z : z, 2 * y}[part];
    return (float[]){x < 0 ? 1 : 0, x < 0 ? z : -z, -y, 2 * x}[part];
}

/* Selectors 0 to 7 take a byte, 8 to 11 spread the sign of a half, 12 is zero and the rest are all ones. */
static uint32_t permute_bytes(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        unsigned selector = selectors >> i & 0xff, byte = selector == 12 ? 0 : 0xff;
        if (selector < 8)
            byte = bytes >> 8 * selector & 0xff;
        else if (selector < 12)
            byte = bytes >> (16 * (selector - 8) + 15) & 1 ? 0xff : 0;
        result |= byte << i;
    }
    return result;
}

static uint32_t byte_distances(uint32_t a, uint32_t b)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < 32; i += 8)
        sum += abs((int)(a >> i & 0xff) - (int)(b >> i & 0xff));
    return sum;
}

static int64_t dot_bytes(uint32_t a, uint32_t b, bool is_signed)
{
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += 8)
        sum += is_signed ? (int8_t)(a >> i) * (int8_t)(b >> i) : (uint8_t)(a >> i) * (uint8_t)(b >> i);
    return sum;
}

static inline int64_t low_24(uint32_t value)
{
    return value & 0xffffff;
}

/* clang-format off */
static bool float_32(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(ADD_F32, f32, f32, a + b)
    OP(SUB_F32, f32, f32, a - b)
    OP(SUBREV_F32, f32, f32, b - a)
    OP(MUL_F32, f32, f32, a * b)
    OP(MUL_LEGACY_F32, f32, f32, a == 0 || b == 0 ? 0 : a * b)
    case AMD_V_FMAC_F32: case AMD_V_FMAAK_F32: OP(FMA_F32, f32, f32, fmaf(a, b, c))
    OP(FMAMK_F32, f32, f32, fmaf(a, c, b))
    case AMD_V_FMAC_LEGACY_F32: OP(FMA_LEGACY_F32, f32, f32, a == 0 || b == 0 ? c + 0.0f : fmaf(a, b, c))
    OP(MIN_F32, f32, f32, minimum(a, b))
    OP(MAX_F32, f32, f32, maximum(a, b))
    OP(MIN3_F32, f32, f32, minimum(minimum(a, b), c))
    OP(MAX3_F32, f32, f32, maximum(maximum(a, b), c))
    OP(MED3_F32, f32, f32, median(a, b, c))
    OP(FRACT_F32, f32, f32, fraction(a, 0x1p-23))
    OP(TRUNC_F32, f32, f32, truncf(a))
    OP(CEIL_F32, f32, f32, ceilf(a))
    OP(FLOOR_F32, f32, f32, floorf(a))
    OP(RNDNE_F32, f32, f32, rintf(a))
    OP(EXP_F32, f32, f32, exp2f(a))
    OP(LOG_F32, f32, f32, log2f(a))
    case AMD_V_RCP_IFLAG_F32: OP(RCP_F32, f32, f32, 1 / a)
    OP(RSQ_F32, f32, f32, 1 / sqrt(a))
    OP(SQRT_F32, f32, f32, sqrtf(a))
    OP(SIN_F32, f32, f32, sine(a))
    OP(COS_F32, f32, f32, cosine(a))
    OP(FREXP_MANT_F32, f32, f32, mantissa_of(a))
    OP(FREXP_EXP_I32_F32, bits, f32, exponent_of(a))
    MIXED(LDEXP_F32, f32, f32, i32, u32, ldexp(a, b))
    OP(CUBEID_F32, f32, f32, cube(CUBE_FACE, a, b, c))
    OP(CUBESC_F32, f32, f32, cube(CUBE_S, a, b, c))
    OP(CUBETC_F32, f32, f32, cube(CUBE_T, a, b, c))
    OP(CUBEMA_F32, f32, f32, cube(CUBE_MAJOR, a, b, c))
    default: return false;
    }
}

static bool integer_32(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(MOV_B32, bits, u32, a)
    OP(CNDMASK_B32, bits, u32, c ? b : a)
    OP(NOT_B32, bits, u32, ~a)
    OP(AND_B32, bits, u32, a & b)
    OP(OR_B32, bits, u32, a | b)
    OP(XOR_B32, bits, u32, a ^ b)
    OP(XNOR_B32, bits, u32, ~(a ^ b))
    OP(OR3_B32, bits, u32, a | b | c)
    OP(XOR3_B32, bits, u32, a ^ b ^ c)
    OP(AND_OR_B32, bits, u32, (a & b) | c)
    OP(BFI_B32, bits, u32, (a & b) | (~a & c))
    OP(LSHLREV_B32, bits, u32, b << a % 32)
    OP(LSHRREV_B32, bits, u32, b >> a % 32)
    OP(ASHRREV_I32, bits, i32, b >> (a & 31))
    OP(LSHL_OR_B32, bits, u32, a << b % 32 | c)
    OP(LSHL_ADD_U32, bits, u32, (a << b % 32) + c)
    OP(ADD_LSHL_U32, bits, u32, (a + b) << c % 32)
    OP(ADD3_U32, bits, u32, a + b + c)
    OP(XAD_U32, bits, u32, (a ^ b) + c)
    OP(ADD_NC_U32, sat_u32, uwide, a + b)
    OP(SUB_NC_U32, sat_u32, uwide, a - b)
    OP(SUBREV_NC_U32, sat_u32, uwide, b - a)
    OP(ADD_NC_I32, sat_i32, iwide, a + b)
    OP(SUB_NC_I32, sat_i32, iwide, a - b)
    OP(ADD_CO_U32, carry, uwide, a + b)
    OP(SUB_CO_U32, carry, uwide, a - b)
    OP(SUBREV_CO_U32, carry, uwide, b - a)
    OP(ADD_CO_CI_U32, carry, uwide, a + b + c)
    OP(SUB_CO_CI_U32, carry, uwide, a - b - c)
    OP(SUBREV_CO_CI_U32, carry, uwide, b - a - c)
    OP(MUL_LO_U32, bits, u32, a * b)
    OP(MUL_HI_U32, bits, u32, (uint64_t)a * b >> 32)
    OP(MUL_HI_I32, bits, iwide, a * b >> 32)
    OP(MUL_U32_U24, sat_u32, u32, low_24(a) * low_24(b))
    OP(MUL_I32_I24, sat_i32, u32, sign_extend(a, 24) * sign_extend(b, 24))
    OP(MUL_HI_U32_U24, bits, u32, low_24(a) * low_24(b) >> 32)
    OP(MUL_HI_I32_I24, bits, u32, sign_extend(a, 24) * sign_extend(b, 24) >> 32)
    OP(MAD_U32_U24, sat_u32, u32, low_24(a) * low_24(b) + c)
    OP(MAD_I32_I24, sat_i32, i32, sign_extend(a, 24) * sign_extend(b, 24) + c)
    MIXED(MAD_U32_U16, sat_u32, u16, u16, uwide, a * b + c)
    MIXED(MAD_I32_I16, sat_i32, i16, i16, iwide, a * b + c)
    OP(MIN_U32, bits, u32, MIN(a, b))
    OP(MIN_I32, bits, i32, MIN(a, b))
    OP(MAX_U32, bits, u32, MAX(a, b))
    OP(MAX_I32, bits, i32, MAX(a, b))
    OP(MIN3_U32, bits, u32, MIN(MIN(a, b), c))
    OP(MIN3_I32, bits, i32, MIN(MIN(a, b), c))
    OP(MAX3_U32, bits, u32, MAX(MAX(a, b), c))
    OP(MAX3_I32, bits, i32, MAX(MAX(a, b), c))
    OP(MED3_U32, bits, u32, MEDIAN(a, b, c))
    OP(MED3_I32, bits, i32, MEDIAN(a, b, c))
    OP(DOT4_U32_U8, sat_u32, u32, dot_bytes(a, b, false) + c)
    OP(DOT4_I32_I8, sat_i32, i32, dot_bytes(a, b, true) + c)
    OP(SAD_U32, sat_u32, uwide, MAX(a, b) - MIN(a, b) + c)
    OP(SAD_U8, sat_u32, uwide, byte_distances(a, b) + c)
    default: return false;
    }
}

static bool bit_fields(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(BFE_U32, bits, u32, a >> b % 32 & (BIT(c % 32) - 1))
    OP(BFE_I32, bits, i32, sim_amd_signed_field(a, b & 31, c & 31))
    OP(BFM_B32, bits, u32, (BIT(a % 32) - 1) << b % 32)
    OP(BFREV_B32, bits, u32, sim_amd_reverse_bits(a, 32))
    OP(FFBL_B32, bits, u32, sim_amd_first_one(a))
    OP(FFBH_U32, bits, u32, sim_amd_leading_zeros(a, 32))
    OP(FFBH_I32, bits, i32, sim_amd_leading_sign_bits(a, 32))
    OP(BCNT_U32_B32, bits, u32, bit_count(a) + b)
    OP(MBCNT_LO_U32_B32, bits, u32, bit_count(a & bit_mask(rows->first_lane + lane)) + b)
    OP(MBCNT_HI_U32_B32, bits, u32, bit_count(a & bit_mask(rows->first_lane + lane) >> 32) + b)
    OP(ALIGNBIT_B32, bits, u32, ((uint64_t)a << 32 | b) >> c % 32)
    OP(ALIGNBYTE_B32, bits, u32, ((uint64_t)a << 32 | b) >> c % 4 * 8)
    OP(PERM_B32, bits, u32, permute_bytes((uint64_t)a << 32 | b, c))
    default: return false;
    }
}

static bool conversions(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(CVT_F32_I32, f32, i32, a)
    OP(CVT_F32_U32, f32, u32, a)
    OP(CVT_F32_F16, f32, f16, a)
    OP(CVT_F32_F64, f32, f64, a)
    OP(CVT_F64_I32, f64, i32, a)
    OP(CVT_F64_U32, f64, u32, a)
    OP(CVT_F64_F32, f64, f32, a)
    OP(CVT_F16_F32, f16, f32, a)
    OP(CVT_F16_U16, f16, u16, a)
    OP(CVT_F16_I16, f16, i16, a)
    OP(CVT_I32_F32, bits, f32, to_integer(a, INT32_MIN, INT32_MAX))
    OP(CVT_U32_F32, bits, f32, to_integer(a, 0, UINT32_MAX))
    OP(CVT_I32_F64, bits, f64, to_integer(a, INT32_MIN, INT32_MAX))
    OP(CVT_U32_F64, bits, f64, to_integer(a, 0, UINT32_MAX))
    OP(CVT_I16_F16, bits, f16, to_integer(a, INT16_MIN, INT16_MAX))
    OP(CVT_U16_F16, bits, f16, to_integer(a, 0, UINT16_MAX))
    OP(CVT_RPI_I32_F32, bits, f32, to_integer(floor(a + 0.5), INT32_MIN, INT32_MAX))
    OP(CVT_FLR_I32_F32, bits, f32, to_integer(floorf(a), INT32_MIN, INT32_MAX))
    OP(CVT_OFF_F32_I4, f32, u32, sign_extend(a, 4) / 16.0f)
    case AMD_V_CVT_F32_UBYTE0 ... AMD_V_CVT_F32_UBYTE3:
        EACH_LANE(f32, u32, u32, u32, a >> 8 * (opcode - AMD_V_CVT_F32_UBYTE0) & 0xff)
    OP(CVT_PKRTZ_F16_F32, bits, f32, half_towards_zero(a) | half_towards_zero(b) << 16)
    OP(CVT_PKNORM_U16_F32, bits, f32, to_normalized(a, 0, UINT16_MAX) | to_normalized(b, 0, UINT16_MAX) << 16)
    OP(CVT_PKNORM_I16_F32, bits, f32, to_normalized(a, -1, INT16_MAX) | to_normalized(b, -1, INT16_MAX) << 16)
    OP(CVT_PKNORM_U16_F16, bits, f16, to_normalized(a, 0, UINT16_MAX) | to_normalized(b, 0, UINT16_MAX) << 16)
    OP(CVT_PKNORM_I16_F16, bits, f16, to_normalized(a, -1, INT16_MAX) | to_normalized(b, -1, INT16_MAX) << 16)
    OP(CVT_PK_U16_U32, bits, u32, MIN(a, UINT16_MAX) | MIN(b, UINT16_MAX) << 16)
    OP(CVT_PK_I16_I32, bits, iwide, (CLAMP(a, INT16_MIN, INT16_MAX) & 0xffff) | (CLAMP(b, INT16_MIN, INT16_MAX) & 0xffff) << 16)
    MIXED(CVT_PK_U8_F32, bits, f32, u32, u32, (c & ~(0xffu << b % 4 * 8)) | to_integer(rintf(a), 0, UINT8_MAX) << b % 4 * 8)
    OP(PACK_B32_F16, bits, u16, a | b << 16)
    default: return false;
    }
}

static bool narrow(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(ADD_F16, f16, f16, a + b)
    OP(SUB_F16, f16, f16, a - b)
    OP(SUBREV_F16, f16, f16, b - a)
    OP(MUL_F16, f16, f16, a * b)
    case AMD_V_FMAC_F16: case AMD_V_FMAAK_F16: OP(FMA_F16, f16, f16, fmaf(a, b, c))
    OP(FMAMK_F16, f16, f16, fmaf(a, c, b))
    OP(MIN_F16, f16, f16, minimum(a, b))
    OP(MAX_F16, f16, f16, maximum(a, b))
    OP(MIN3_F16, f16, f16, minimum(minimum(a, b), c))
    OP(MAX3_F16, f16, f16, maximum(maximum(a, b), c))
    OP(MED3_F16, f16, f16, median(a, b, c))
    OP(FRACT_F16, f16, f16, fraction(a, 0x1p-10))
    OP(TRUNC_F16, f16, f16, truncf(a))
    OP(CEIL_F16, f16, f16, ceilf(a))
    OP(FLOOR_F16, f16, f16, floorf(a))
    OP(RNDNE_F16, f16, f16, rintf(a))
    OP(EXP_F16, f16, f16, exp2f(a))
    OP(LOG_F16, f16, f16, log2f(a))
    OP(RCP_F16, f16, f16, 1 / a)
    OP(RSQ_F16, f16, f16, 1 / sqrtf(a))
    OP(SQRT_F16, f16, f16, sqrtf(a))
    OP(SIN_F16, f16, f16, sine(a))
    OP(COS_F16, f16, f16, cosine(a))
    OP(FREXP_MANT_F16, f16, f16, mantissa_of(a))
    OP(FREXP_EXP_I16_F16, bits, f16, exponent_of(a))
    MIXED(LDEXP_F16, f16, f16, i16, u32, ldexpf(a, b))
    OP(ADD_NC_U16, sat_u16, u16, a + b)
    OP(SUB_NC_U16, sat_u16, u16, (int64_t)a - b)
    OP(ADD_NC_I16, sat_i16, i16, a + b)
    OP(SUB_NC_I16, sat_i16, i16, a - b)
    OP(MUL_LO_U16, sat_u16, u16, a * b)
    OP(MAD_U16, sat_u16, u16, a * b + c)
    OP(MAD_I16, sat_i16, i16, a * b + c)
    OP(LSHLREV_B16, bits, u16, b << a % 16)
    OP(LSHRREV_B16, bits, u16, b >> a % 16)
    OP(ASHRREV_I16, bits, i16, b >> (a & 15))
    OP(MIN_U16, bits, u16, MIN(a, b))
    OP(MIN_I16, bits, i16, MIN(a, b))
    OP(MAX_U16, bits, u16, MAX(a, b))
    OP(MAX_I16, bits, i16, MAX(a, b))
    OP(MIN3_U16, bits, u16, MIN(MIN(a, b), c))
    OP(MIN3_I16, bits, i16, MIN(MIN(a, b), c))
    OP(MAX3_U16, bits, u16, MAX(MAX(a, b), c))
    OP(MAX3_I16, bits, i16, MAX(MAX(a, b), c))
    OP(MED3_U16, bits, u16, MEDIAN(a, b, c))
    OP(MED3_I16, bits, i16, MEDIAN(a, b, c))
    default: return false;
    }
}

static void store_wide_sum(uint32_t *lane, unsigned __int128 sum)
{
    store_pair(lane, sum);
    lane[2 * SIM_AMD_LANES] = sum >> 64 & 1;
}
#define STORE_wide_sum(lane, value) store_wide_sum(lane, value)

static bool wide(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    switch (opcode) {
    OP(ADD_F64, f64, f64, a + b)
    OP(MUL_F64, f64, f64, a * b)
    OP(FMA_F64, f64, f64, fma(a, b, c))
    OP(MIN_F64, f64, f64, minimum(a, b))
    OP(MAX_F64, f64, f64, maximum(a, b))
    OP(FRACT_F64, f64, f64, fraction(a, 0x1p-52))
    OP(TRUNC_F64, f64, f64, trunc(a))
    OP(CEIL_F64, f64, f64, ceil(a))
    OP(FLOOR_F64, f64, f64, floor(a))
    OP(RNDNE_F64, f64, f64, rint(a))
    OP(RCP_F64, f64, f64, 1 / a)
    OP(RSQ_F64, f64, f64, 1 / sqrt(a))
    OP(SQRT_F64, f64, f64, sqrt(a))
    OP(FREXP_MANT_F64, f64, f64, mantissa_of(a))
    OP(FREXP_EXP_I32_F64, bits, f64, exponent_of(a))
    MIXED(LDEXP_F64, f64, f64, i32, u32, ldexp(a, b))
    MIXED(LSHLREV_B64, b64, u32, u64, u32, b << a % 64)
    MIXED(LSHRREV_B64, b64, u32, u64, u32, b >> a % 64)
    MIXED(ASHRREV_I64, b64, u32, i64, u32, b >> a % 64)
    MIXED(MAD_U64_U32, wide_sum, u32, u32, u64, (unsigned __int128)a * b + c)
    MIXED(MAD_I64_I32, wide_sum, i32, i32, i64, (__int128)a * b + c)
    default: return false;
    }
}
/* clang-format on */

/* The low bits of a comparison's number say for which outcomes it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
#define ORDERED_OUTCOME(a, b) (((a) < (b) ? LESS : 0) | ((a) == (b) ? EQUAL : 0) | ((a) > (b) ? GREATER : 0))
#define COMPARE(type) EACH_LANE(bits, type, type, u32, (ORDERED_OUTCOME(a, b) & outcomes & ~UNORDERED) != 0)
#define COMPARE_FLOAT(type) EACH_LANE(bits, type, type, u32, ((ORDERED_OUTCOME(a, b) ?: UNORDERED) & outcomes) != 0)

/* The bit of v_cmp_class: signalling and quiet NaN, then from minus infinity up through the kinds of number. */
static unsigned class_of(uint64_t bits, unsigned size, unsigned mantissa_bits)
{
    uint64_t magnitude = bits & bit_mask(size - 1), infinity = bit_mask(size - 1) & ~bit_mask(mantissa_bits);
    if (magnitude > infinity)
        return bits >> (mantissa_bits - 1) & 1;
    unsigned rank = magnitude == infinity ? 3 : magnitude >> mantissa_bits ? 2 : magnitude != 0;
    return bits >> (size - 1) & 1 ? 5 - rank : 6 + rank;
}

static bool comparisons(enum amd_opcode opcode, const struct sim_amd_rows *rows)
{
    unsigned outcomes = amd_opcodes[opcode].number % 16;
    if (amd_opcodes[opcode].sources[0] == AMD_TYPE_F16) /* the two halves of their list lie apart */
        outcomes =
            outcomes % UNORDERED | (amd_opcodes[opcode].number >= amd_opcodes[AMD_V_CMP_U_F16].number ? UNORDERED : 0);
    /* clang-format off */
    switch (opcode) {
    case AMD_V_CMP_F_F32 ... AMD_V_CMPX_TRU_F32: COMPARE_FLOAT(f32)
    case AMD_V_CMP_F_F64 ... AMD_V_CMPX_TRU_F64: COMPARE_FLOAT(f64)
    case AMD_V_CMP_F_F16 ... AMD_V_CMPX_TRU_F16: COMPARE_FLOAT(f16)
    case AMD_V_CMP_F_I32 ... AMD_V_CMPX_T_I32: COMPARE(i32)
    case AMD_V_CMP_F_U32 ... AMD_V_CMPX_T_U32: COMPARE(u32)
    case AMD_V_CMP_F_I64 ... AMD_V_CMP_T_I64: case AMD_V_CMPX_F_I64 ... AMD_V_CMPX_T_I64: COMPARE(i64)
    case AMD_V_CMP_F_U64 ... AMD_V_CMP_T_U64: case AMD_V_CMPX_F_U64 ... AMD_V_CMPX_T_U64: COMPARE(u64)
    case AMD_V_CMP_LT_I16 ... AMD_V_CMP_GE_I16: case AMD_V_CMPX_LT_I16 ... AMD_V_CMPX_GE_I16: COMPARE(i16)
    case AMD_V_CMP_LT_U16 ... AMD_V_CMP_GE_U16: case AMD_V_CMPX_LT_U16 ... AMD_V_CMPX_GE_U16: COMPARE(u16)
    MIXED(CMP_CLASS_F16, bits, u16, u32, u32, b >> class_of(a, 16, 10) & 1)
    MIXED(CMP_CLASS_F32, bits, u32, u32, u32, b >> class_of(a, 32, 23) & 1)
    MIXED(CMP_CLASS_F64, bits, u64, u32, u32, b >> class_of(a, 64, 52) & 1)
    default: return false;
    }
    /* clang-format on */
}

void sim_amd_compute_rows(enum amd_opcode opcode, uint8_t *family, const struct sim_amd_rows *rows)
{
    static bool (*const families[])(enum amd_opcode, const struct sim_amd_rows *) = {
        float_32, integer_32, bit_fields, conversions, narrow, wide, comparisons};
    while (!families[*family](opcode, rows))
        if (++*family == ARRAY_SIZE(families))
            sim_fail("the instruction is not modelled");
}
