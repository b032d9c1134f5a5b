[reach.comp]
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) buffer Missing { uint missing[]; };
layout(local_size_x = 4) in;
void main()
{
    uint index = gl_LocalInvocationIndex;
    results[index] = missing[index << 24] + 1;
    missing[(index << 24) + 1] = index;
}
