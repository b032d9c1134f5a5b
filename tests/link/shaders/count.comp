#version 450
layout(local_size_x = 8, local_size_y = 4, local_size_z = 2) in;
layout(constant_id = 3) const uint step = 5;
layout(binding = 0) buffer Data { uint data[]; };
shared uint counts[10];
void main() {
    uint private_data[300];
    for (uint i = 0; i < data[0]; i++) private_data[i] = data[i];
    atomicAdd(counts[gl_LocalInvocationIndex % 10], step);
    barrier();
    data[gl_WorkGroupID.x] = counts[3] + private_data[data[1]];
}
