#version 460
// The picture that scripts/run renders without a display: a lump of scoria, still glowing, on a cooling lava field.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) writeonly buffer Output { uint pixels[]; };

const vec3 ROCK = vec3(0, 0.95, 0);
const vec3 MOON = normalize(vec3(-0.6, 0.7, 0.45));
const vec3 EMBER = vec3(1, 0.2, 0.025);
const float FAR = 24;

vec3 hash(vec3 cell)
{
    uvec3 bits = uvec3(ivec3(cell)) * 1664525u + 1013904223u;
    bits += bits.yzx * bits.zxy;
    bits ^= bits >> 16;
    bits.x += bits.y * bits.z;
    bits.y += bits.z * bits.x;
    bits.z += bits.x * bits.y;
    return vec3(bits >> 8) / 16777216.0;
}

// The distance to the nearest of many bubbles, one at each corner of a grid.
float bubbles(vec3 point)
{
    vec3 cell = floor(point);
    float nearest = 1;
    for (int i = 0; i < 8; i++) {
        vec3 corner = cell + vec3(i & 1, i >> 1 & 1, i >> 2);
        float size = hash(corner).x;
        nearest = min(nearest, distance(point, corner) - 0.12 - 0.48 * size);
    }
    return nearest;
}

float waves(vec3 point)
{
    return sin(point.x + 1.3 * sin(point.y * 1.7)) * sin(point.y + 1.1 * sin(point.z * 1.3)) * sin(point.z + sin(point.x * 1.9));
}

float lump(vec3 point)
{
    return length((point - ROCK) * vec3(0.9, 1.08, 1)) - 1 + 0.11 * waves(point * 2.1 + 1);
}

float rock(vec3 point)
{
    const mat3 turn = mat3(0, 0.8, 0.6, -0.8, 0.36, -0.48, -0.6, -0.48, 0.64);
    float depth = lump(point);
    if (depth > 0.15)
        return depth;
    float size = 0.3;
    for (int i = 0; i < 3; i++, size *= 0.42) {
        point = turn * point;
        depth = max(depth, -bubbles(point / size) * size);
    }
    return depth;
}

// 0 in the cracks between the plates of the crust, and growing towards their middles.
float plates(vec2 point)
{
    point += 0.07 * vec2(waves(vec3(point * 5, 1)), waves(vec3(2, point * 5)));
    float first = 4, second = 4;
    for (int i = 0; i < 9; i++) {
        vec2 cell = floor(point) + vec2(i % 3, i / 3) - 1;
        float reach = distance(point, cell + hash(vec3(cell, 7)).xy);
        second = min(second, max(first, reach));
        first = min(first, reach);
    }
    return second - first;
}

float march(vec3 from, vec3 direction, float limit)
{
    float along = 0;
    for (int i = 0; i < 90 && along < limit; i++) {
        float gap = rock(from + along * direction);
        if (gap < 0.001)
            return along;
        along += 0.8 * gap;
    }
    return FAR;
}

vec3 heat(float amount)
{
    return 4 * amount * vec3(1, 0.1 + 0.28 * amount, 0.01 + 0.05 * amount * amount);
}

vec3 sky(vec3 direction)
{
    return vec3(0.004, 0.006, 0.016) + 0.3 * EMBER * exp(-9 * max(direction.y, 0)) + vec3(0.02, 0.012, 0.025) * exp(-3 * direction.y);
}

vec3 shade_rock(vec3 point, vec3 direction)
{
    const vec2 step = vec2(0.002, 0);
    vec3 normal = normalize(vec3(rock(point + step.xyy), rock(point + step.yxy), rock(point + step.yyx)) - rock(point));
    float depth = max(-lump(point), 0);
    float lit = march(point + 0.012 * normal, MOON, 2) == FAR ? max(dot(normal, MOON), 0) : 0;
    vec3 light = vec3(1.3, 1.45, 1.9) * lit + vec3(0.1, 0.12, 0.2) * (0.5 + 0.5 * normal.y) + 1.8 * EMBER * (0.5 - 0.5 * normal.y);
    float shine = pow(max(dot(reflect(direction, normal), MOON), 0), 16);
    return vec3(0.07, 0.05, 0.045) * light * exp(-6 * depth) + 0.04 * shine * lit + heat(smoothstep(0.035, 0.26, depth));
}

vec3 shade_ground(vec3 point, float along)
{
    float inside = plates(point.xz * 0.9);
    float grain = bubbles(point * 13 + waves(point * 7));
    float lit = march(point, MOON, 4) == FAR ? 1 : 0.15;
    float warmth = (0.62 + 0.38 * waves(vec3(point.xz * 0.8, 2))) * exp(-inside * 42 / (1 + 0.1 * along));
    return vec3(0.016, 0.016, 0.022) * lit * (0.5 + 1.3 * max(grain, 0)) + 0.05 * EMBER * exp(-7 * inside) + heat(warmth * warmth);
}

vec3 trace(vec2 screen)
{
    const vec3 eye = vec3(0.4, 1.5, 4.6);
    vec3 forward = normalize(ROCK - vec3(0, 0.08, 0) - eye), right = normalize(cross(forward, vec3(0, 1, 0)));
    vec3 direction = normalize(screen.x * right + screen.y * cross(right, forward) + 3 * forward);
    float ground = direction.y < 0 ? min(-eye.y / direction.y, FAR) : FAR;
    float along = march(eye, direction, min(ground, 7));
    if (along < ground)
        return shade_rock(eye + along * direction, direction);
    if (ground == FAR)
        return sky(direction);
    return mix(shade_ground(eye + ground * direction, ground), sky(direction), pow(ground / FAR, 2));
}

void main()
{
    vec2 size = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    vec3 color = vec3(0);
    for (int i = 0; i < 4; i++) {
        vec2 pixel = gl_GlobalInvocationID.xy + fract(vec2(0.125, 0.375) + i * vec2(0.25, 0.5));
        color += 1 - exp(-1.5 * trace(vec2(1, -1) * (2 * pixel - size) / size.y));
    }
    pixels[gl_GlobalInvocationID.y * uint(size.x) + gl_GlobalInvocationID.x] = packUnorm4x8(vec4(pow(color / 4, vec3(1 / 2.2)), 1));
}
