#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Report { uint finished; uint failed_line; uint zeros[32]; };

// Zeros that no compiler knows, so that the device does the work.
#define U (zeros[gl_LocalInvocationIndex])
#define I int(U)
#define F float(U)
#define CHECK(condition) if (!(condition)) atomicMax(failed_line, uint(__LINE__))
#define NEAR(x, y) CHECK(distance(x, y) < 1e-5)
#define FINISH atomicAdd(finished, 1u)

[integers.comp]
#line 1
void main()
{
    CHECK((I - 7) / 2 == -3 && (I + 7) % 3 == 1 && (U + 0xfffffff0u) / 7u == 613566754u && (U + 23u) % 5u == 3u);
    CHECK((I - 8) >> 1 == -4 && (U + 0x80000000u) >> 31 == 1u && (U + 3u) << 30 == 0xc0000000u);
    CHECK(abs(I - 5) == 5 && sign(I - 5) == -1 && clamp(I - 9, -2, 4) == -2 && clamp(U + 9u, 2u, 4u) == 4u);
    CHECK(I - 1 < 0 && U - 1u > 0u && I + 2 <= 2 && U + 2u >= 2u && !(I - 1 >= 0) && !(U - 1u <= 0u));
    CHECK(bitfieldExtract(I + 0x0f80, 4, 8) == -8 && bitfieldExtract(U + 0x0f80u, 4, 8) == 0xf8u);
    CHECK(bitfieldExtract(U + 77u, 0, I + 32) == 77u && bitfieldExtract(I - 1, 3, I) == 0);
    CHECK(bitfieldInsert(uvec2(U + 0xffffu, 0), uvec2(5, 0x1ff), 4, 8) == uvec2(0xf05f, 0xff0));
    CHECK(bitfieldReverse(U + 3u) == 0xc0000000u && bitCount(U + 0xf0f1u) == 9);
    CHECK(findLSB(U + 40u) == 3 && findMSB(U + 40u) == 5 && findMSB(I - 9) == 3 && findLSB(U) == -1);
    uint carry, high, low;
    CHECK(uaddCarry(U + 0xffffffffu, 2u, carry) == 1u && carry == 1u);
    CHECK(usubBorrow(U + 1u, 2u, carry) == 0xffffffffu && carry == 1u);
    umulExtended(U + 0x80000001u, 6u, high, low);
    CHECK(high == 3u && low == 6u);
    int signed_high, signed_low;
    imulExtended(I - 0x40000000, 12, signed_high, signed_low);
    CHECK(signed_high == -3 && signed_low == 0);
    bvec3 flags = lessThan(ivec3(I, 1, 2), ivec3(1));
    CHECK(any(flags) && !all(flags) && not(flags) == bvec3(false, true, true) && (flags.x ^^ flags.y));
    CHECK(mix(ivec3(1, 2, 3), ivec3(4, 5, 6), flags) == ivec3(4, 2, 3));
    FINISH;
}

[floats.comp]
#line 1
void main()
{
    CHECK(floor(F - 1.5) == -2 && ceil(F - 1.5) == -1 && trunc(F - 1.5) == -1 && roundEven(F + 2.5) == 2);
    CHECK(fract(F - 1.25) == 0.75 && sign(F - 3) == -1 && mod(F - 1, 4.0) == 3 && clamp(F + 3, -1, 2) == 2);
    CHECK(mix(F + 1e9, 3.0, F + 1) == 3 && mix(F + 3, 1e9, F) == 3 && mix(F + 2, 6, 0.25) == 3);
    CHECK(step(vec3(1), vec3(F, 1, 2)) == vec3(0, 1, 1) && smoothstep(F, 4, vec3(-1, 1, 5)) == vec3(0, 0.15625, 1));
    CHECK(cosh(F + 89) > 3e38 && sinh(F - 89) < -3e38);
    CHECK(sin(F - 1.57069123) >= -1);
    CHECK(fma(F + 2, 3, 4) == 10 && ldexp(F + 3, I + 4) == 48 && int(F - 2.75) == -2 && uint(F + 3e9) == 3000000000u);
    float whole;
    int exponent;
    CHECK(modf(F - 2.25, whole) == -0.25 && whole == -2);
    CHECK(frexp(F - 48, exponent) == -0.75 && exponent == 6 && frexp(F, exponent) == 0 && exponent == 0);
    float infinity = uintBitsToFloat(U + 0x7f800000u), nan = uintBitsToFloat(U + 0x7fc00000u);
    CHECK(isinf(-infinity) && !isinf(nan) && isnan(nan) && !isnan(infinity));
    precise float product = (F + 1.000244140625) * (F + 1.000244140625) - 1.00048828125;
    CHECK(product == 0);

    vec3 v = vec3(F + 2, 3, 6), up = vec3(0, F + 1, 0);
    CHECK(dot(v, v) == 49 && cross(v, vec3(5, 7, 11)) == vec3(-9, 8, -1) && length(F - 2) == 2);
    NEAR(length(v), 7);
    NEAR(normalize(v), vec3(2, 3, 6) / 7);
    CHECK(reflect(v, up) == vec3(2, -3, 6) && faceforward(v, up, up) == -v && faceforward(v, up, -up) == v);
    NEAR(refract(vec3(0.8, -0.6, 0), up, 0.75), vec3(0.6, -0.8, 0));
    CHECK(refract(vec3(0.8, -0.6, 0), up, 1.5) == vec3(0));
    NEAR(degrees(radians(F + 3)), 3);

    CHECK(packUnorm4x8(vec4(F - 1, 0.2, 1, 2)) == 0xffff3300u && packSnorm4x8(vec4(F - 2, -1, 1, 0)) == 0x007f8181u);
    CHECK(packUnorm2x16(vec2(F + 0.2, 1)) == 0xffff3333u && packSnorm2x16(vec2(F - 1, 1)) == 0x7fff8001u);
    NEAR(unpackUnorm4x8(U + 0xff003300u), vec4(0, 0.2, 0, 1));
    CHECK(unpackSnorm4x8(U + 0x007f8180u) == vec4(-1, -1, 1, 0) && unpackSnorm2x16(U + 0x7fff8000u) == vec2(-1, 1));
    CHECK(unpackUnorm2x16(U + 0xffff0000u) == vec2(0, 1) && unpackUnorm4x8(U + 0xffu).x == 1);
    CHECK(packHalf2x16(vec2(F + 1, -2)) == 0xc0003c00u && unpackHalf2x16(U + 0xc0003c00u) == vec2(1, -2));
    FINISH;
}

[matrices.comp]
#line 1
void main()
{
    mat2x3 m = mat2x3(F + 1, 2, 3, 4, 5, 6);
    CHECK(m * vec2(1, 10) == vec3(41, 52, 63) && vec3(1, 10, 100) * m == vec2(321, 654));
    CHECK(transpose(m) == mat3x2(1, 4, 2, 5, 3, 6) && transpose(m) * m == mat2(14, 32, 32, 77));
    CHECK(m * 2.0 == mat2x3(2, 4, 6, 8, 10, 12) && outerProduct(m[0], vec2(1, 2)) == mat2x3(1, 2, 3, 2, 4, 6));
    CHECK(m[U + 1u][U + 2u] == 6);
    mat2 two = mat2(F + 1, 2, 3, 4);
    mat3 three = mat3(F + 1, 2, 3, 0, 1, 4, 5, 6, 0);
    mat4 four = mat4(F + 1, 0, 2, 1, 3, 1, 0, 5, 2, 1, 4, 3, 1, 0, 5, 2);
    CHECK(determinant(two) == -2 && determinant(three) == 1 && determinant(four) == 9);
    NEAR(inverse(two) * vec2(7, 10), vec2(1, 2));
    CHECK(distance(inverse(three)[0], vec3(-24, 18, 5)) < 1e-4);
    CHECK(distance(inverse(four) * (four * vec4(1, 2, 3, 4)), vec4(1, 2, 3, 4)) < 1e-4);
    FINISH;
}

[sizes.comp]
#line 1
void main()
{
    CHECK(int8_t(I + 100) + int8_t(100) == int8_t(-56) && uint(uint8_t(I - 1)) == 255u && int(int16_t(I - 3)) == -3);
    CHECK(uint16_t(U + 0x8001u) << 1 == uint16_t(2) && int16_t(I - 8) >> int64_t(2) == int16_t(-2));
    CHECK((int64_t(I) - 3L) * 0x100000001L == -0x300000003L && (uint64_t(U) + 0x500000000UL) >> 33 == 2UL);
    CHECK(unpack8(U + 0x04030201u) == u8vec4(1, 2, 3, 4) && pack32(u8vec4(U + 1u, 2, 3, 4)) == 0x04030201u);
    CHECK(pack64(u16vec4(U + 1u, 2, 3, 4)) == 0x0004000300020001UL);
    CHECK(unpack16(uint64_t(U) + 0x0004000300020001UL) == u16vec4(1, 2, 3, 4));
    CHECK(float16_t(F + 2048) + 1.0HF == 2048.0HF);
    int exponent;
    CHECK(frexp(float16_t(F + 0.375), exponent) == 0.75HF && exponent == -1);
    CHECK(abs(float(atan(float16_t(F + 1))) - 0.7854) < 1e-3);
    CHECK(pow(float16_t(F + 1e9), float16_t(F + 0.01)) > 65504.hf);
    FINISH;
}

[doubles.comp]
#line 1
void main()
{
    CHECK(packDouble2x32(uvec2(U, 0x40080000u)) == 3.0LF && unpackDouble2x32(double(F) - 2.0LF).y == 0xc0000000u);
    CHECK(double(F + 16777216) + 1.0LF == 16777217.0LF);
    int exponent;
    CHECK(frexp(double(F) + 48.0LF, exponent) == 0.75LF && exponent == 6);
    FINISH;
}

[variables.comp]
#line 1
struct Inner { bool flag; vec3 direction; int counts[3]; };
struct Outer { float first; Inner inner[2]; mat2 turn; };
const int primes[12] = int[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37);
const uint digits[20] = uint[](3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4);
const Inner choices[2] = Inner[](Inner(true, vec3(1, 2, 3), int[](4, 5, 6)), Inner(false, vec3(7), int[](8, 9, 10)));
layout(constant_id = 0) const uint size = 1u;
layout(constant_id = 1) const bool enabled = false;
layout(constant_id = 2) const float kept = 2.5;
const uint derived = enabled ? size * 2u + 1u : 0u;
int calls = 5;

int sum_of_two(int values[40], int at) { return values[at] + values[at + 1]; }
int overwrite(int values[40]) { values[I] = 1000; return values[I + 1] + values[I]; }
void bump(inout int value, out int before) { before = value++; calls++; }

void main()
{
    uint lane = gl_LocalInvocationIndex;
    CHECK(primes[I + 11] == 37 && primes[I + 4] == 11 && choices[I].flag && choices[I + 1].counts[I + 2] == 10);
    uint changed[20] = digits, kept_digits[20] = digits;
    changed[I + 5] = 0u;
    CHECK(digits[I + 5] == 9u && digits[I + 19] == 4u && changed[5] == 0u && changed[I + 7] == 6u && kept_digits[5] == 9u);
    CHECK(derived == 15u && kept == 2.5);
    uint sized[derived];
    CHECK(sized.length() == 15);

    int squares[40];
    for (int i = I; i < 40; i++)
        squares[i] = i * i + int(lane);
    CHECK(sum_of_two(squares, I + 3) == 25 + 2 * lane && overwrite(squares) == 1001 + lane && squares[I] == lane);
    int snapshot[40] = squares;
    squares[I + 2] = -1;
    CHECK(snapshot[I + 2] == 4 + lane && squares[I + 2] == -1);

    Outer outer = Outer(F, choices, mat2(1));
    outer.inner[lane % 2u].counts[lane % 3u] = 77;
    outer.inner[I].direction[I + 1] = 20;
    Outer copy = outer;
    outer.first = 9;
    CHECK(copy.inner[lane % 2u].counts[lane % 3u] == 77 && copy.inner[1u - lane % 2u].counts[0] == 8 - lane % 2u * 4u);
    CHECK(copy.first == 0 && copy.inner[0].direction == vec3(1, 20, 3) && copy.turn[1] == vec2(0, 1));

    int value = I + 4, before;
    bump(value, before);
    bump(value, before);
    CHECK(value == 6 && before == 5 && calls == 7);
    FINISH;
}

[layouts.comp]
#line 1
// Word i of the buffer holds the float i.
struct Pair { float a; vec2 b; };
layout(binding = 1, std140) uniform Padded { float one; vec3 three; float list[3]; layout(row_major) mat2x3 rows; Pair pairs[2]; } padded;
layout(binding = 2, scalar) buffer Tight { float one; vec3 three; mat3 columns; layout(row_major) mat3x2 rows[2]; vec3 rest[]; } tight;
layout(push_constant) uniform Push { layout(offset = 8) vec2 pushed[2]; };

void main()
{
    CHECK(padded.three == vec3(4, 5, 6) && padded.list[I + 2] == 16 && padded.rows == mat2x3(20, 24, 28, 21, 25, 29));
    CHECK(padded.rows[I + 1][I + 2] == 29 && padded.pairs[I + 1] == Pair(36, vec2(38, 39)) && pushed[I + 1].y == 5);
    CHECK(tight.three == vec3(1, 2, 3) && tight.columns[I + 2] == vec3(10, 11, 12) && tight.rows[I + 1][2] == vec2(21, 24));
    CHECK(tight.rest.length() == 34 && tight.rest[I + 2].z == 33);
    barrier();
    if (gl_LocalInvocationIndex == 0u)
        tight.rows[I][I + 1] = vec2(-1, -2);
    memoryBarrierBuffer();
    barrier();
    CHECK(tight.rows[0] == mat3x2(13, 16, -1, -2, 15, 18));
    FINISH;
}

[addresses.comp]
#line 1
layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Node { Node next; uint value; uint more[]; };
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Word { uint value; };
layout(push_constant) uniform Push { Node first; };

void main()
{
    // Node i starts at word 4 * i and leads to the next, up to the eighth. Other words hold their number.
    uint sum = 0u;
    for (Node node = first; uint64_t(node) != 0UL; node = node.next)
        sum += node.value;
    CHECK(sum == 128u && first.more[I + 3] == 6u);
    Word word = Word(uvec2(first) + uvec2(40, 0));
    CHECK(word.value == 10u && word[I - 3].value == 7u);
    uint lane = gl_LocalInvocationIndex;
    CHECK(atomicAdd(first.more[29u + lane], 5u) == 32u + lane && atomicOr(first.more[29u + lane], 0u) == 37u + lane);
    FINISH;
}

[shared_memory.comp]
#line 1
struct Cell { bool used; uvec3 data; };
shared Cell cells[32];
shared uint counter = {};
shared int bounds[2] = {};

void main()
{
    uint lane = gl_LocalInvocationIndex;
    CHECK(atomicLoad(counter, gl_ScopeWorkgroup, 0, 0) == 0u && bounds[lane % 2u] == 0);
    barrier();
    cells[lane] = Cell(lane % 3u == 0u, uvec3(lane, 2u * lane, 7));
    atomicAdd(counter, lane, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    atomicMin(bounds[0], 5 - int(lane));
    atomicMax(bounds[1], 5 - int(lane));
    barrier();
    CHECK(cells[31u - lane] == Cell(lane % 3u == 1u, uvec3(31u - lane, 62u - 2u * lane, 7)));
    CHECK(counter == 496u && bounds == int[](-26, 5));
    barrier();
    CHECK(atomicCompSwap(cells[lane].data.z, 8u, 1u) == 7u && atomicCompSwap(cells[lane].data.z, 7u, 12u) == 7u);
    CHECK(atomicXor(cells[lane].data.z, 5u) == 12u && atomicAnd(cells[lane].data.z, 3u) == 9u);
    CHECK(atomicExchange(cells[lane].data.z, 0u) == 1u);
    FINISH;
}

[wide_atomics.comp]
#line 1
shared uint64_t wide = {};
void main()
{
    atomicOr(wide, 1UL << 2u * gl_LocalInvocationIndex);
    barrier();
    CHECK(wide == 0x5555555555555555UL);
    FINISH;
}

[shared_bounds.comp]
#line 1
shared uint words[32];
void main()
{
    uint far = U + (gl_LocalInvocationIndex + 1u << 20);
    words[gl_LocalInvocationIndex] = 7u;
    barrier();
    words[far] = 7u;
    atomicOr(words[-far], 7u);
    barrier();
    CHECK(words[far + 1u] == 7u);
    FINISH;
}

[subgroups.comp]
#line 1
void main()
{
    uint lane = gl_SubgroupInvocationID, size = gl_SubgroupSize, all = ~0u >> 32u - size;
    CHECK(subgroupElect() == (lane == 0u) && subgroupAny(lane == 2u) && !subgroupAll(lane != 2u));
    CHECK(subgroupAllEqual(vec2(F, 1)) && !subgroupAllEqual(uvec2(1, lane)) && subgroupAllEqual(lane < size));
    uvec4 odd = subgroupBallot(lane % 2u == 1u);
    CHECK(odd == uvec4(0xaaaaaaaau & all, 0, 0, 0) && subgroupInverseBallot(odd) == (lane % 2u == 1u));
    CHECK(subgroupBallotBitCount(uvec4(~U)) == size && subgroupBallotBitExtract(odd, 3u));
    CHECK(subgroupBallotInclusiveBitCount(odd) == (lane + 1u) / 2u && subgroupBallotExclusiveBitCount(odd) == lane / 2u);
    CHECK(subgroupBallotFindLSB(odd) == 1u && subgroupBallotFindMSB(uvec4(~U)) == size - 1u);
    CHECK(gl_SubgroupEqMask.x == 1u << lane && gl_SubgroupLtMask.x == (1u << lane) - 1u && gl_SubgroupLtMask.y == 0u);
    CHECK((gl_SubgroupLeMask ^ gl_SubgroupGtMask).x == all && (gl_SubgroupGeMask & gl_SubgroupLeMask) == gl_SubgroupEqMask);

    uvec3 got = uvec3(subgroupBroadcast(lane * 3u, 2u), subgroupShuffle(lane, size - 1u - lane), subgroupShuffleXor(lane, 3u));
    CHECK(got == uvec3(6, size - 1u - lane, lane ^ 3u));
    uint up = subgroupShuffleUp(lane, 1u), down = subgroupShuffleDown(lane, 1u);
    CHECK((lane == 0u || up == lane - 1u) && (lane == size - 1u || down == lane + 1u));
    got = uvec3(subgroupQuadSwapHorizontal(lane), subgroupQuadSwapVertical(lane), subgroupQuadSwapDiagonal(lane));
    CHECK(got == (uvec3(lane) ^ uvec3(1, 2, 3)));
    got = uvec3(subgroupQuadBroadcast(lane, 2u), subgroupQuadBroadcast(lane, subgroupBroadcastFirst(U) + 1u), subgroupClusteredAdd(lane, 4u));
    CHECK(got == uvec3(lane / 4u * 4u + 2u, lane / 4u * 4u + 1u, lane / 4u * 16u + 6u));
    got = uvec3(subgroupAdd(lane), subgroupInclusiveAdd(lane), subgroupExclusiveAdd(1u));
    CHECK(got == uvec3(size * (size - 1u) / 2u, lane * (lane + 1u) / 2u, lane));
    CHECK(ivec3(subgroupMin(2 - int(lane)), subgroupMax(float(lane)), subgroupMul(lane < 3u ? 2 : 1)) == ivec3(3 - int(size), size - 1u, 8));
    CHECK(bvec3(subgroupExclusiveAnd(false), subgroupInclusiveXor(true), subgroupOr(lane == 1u)) == bvec3(lane == 0u, lane % 2u == 0u, true));
    if (lane >= 3u) {
        uvec2 inside = uvec2(subgroupBroadcastFirst(lane), subgroupAdd(1u));
        CHECK(inside == uvec2(3, size - 3u));
    }
    FINISH;
}

[functions.comp]
layout(binding = 1) buffer Samples { vec2 samples[]; };
layout(constant_id = 0) const int function = 0;

float evaluate(float x, float y)
{
    switch (function) {
    case 0: return tan(x);
    case 1: return asin(x);
    case 2: return acos(x);
    case 3: return atan(x);
    case 4: return atan(x, y);
    case 5: return sinh(x);
    case 6: return cosh(x);
    case 7: return tanh(x);
    case 8: return asinh(x);
    case 9: return acosh(x);
    case 10: return atanh(x);
    case 11: return exp(x);
    default: return log(x);
    }
}

void main()
{
    uint i = gl_GlobalInvocationID.x;
    samples[i].x = evaluate(samples[i].x, samples[i].y);
}
