layout(local_size_x = 1) in;
layout(set = 0, binding = 0) buffer Results { uint results[]; };
layout(push_constant) uniform Push { uint at; };

[gather.comp]
layout(set = 1, binding = 1) uniform Pair { uint value; } pair[2];
layout(set = 1, binding = 4) uniform Single { uint value; } single;
void main()
{
    results[at] = pair[0].value * 10000 + pair[1].value * 100 + single.value;
}

[block.comp]
layout(set = 1, binding = 4) uniform Block { uvec4 words; };
void main()
{
    results[at] = words.x * 1000 + words.y * 100 + words.z * 10 + words.w;
}

[mixed.comp]
layout(set = 1, binding = 0) uniform Blocks { uint value; } blocks[2];
layout(set = 1, binding = 0) uniform usamplerBuffer texels[2];
void main()
{
    results[at] = blocks[0].value * 100 + texelFetch(texels[1], 0).x;
}
