#extension GL_ARB_shader_viewport_layer_array : require
#extension GL_EXT_multiview : require

[count.frag]
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(1, gl_FrontFacing, 0, 0);
}

[count_samples.frag]
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(equal(ivec4(gl_SampleID % 4), ivec4(0, 1, 2, 3))) * (gl_SampleID < 4 ? 1 : 0.125);
}

[sized.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
void main()
{
    gl_Position = position;
    gl_PointSize = color.x;
}

[point_coord.frag]
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(1, gl_PointCoord, gl_FrontFacing);
}

[distances.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
out float gl_ClipDistance[2];
out float gl_CullDistance[1];
void main()
{
    gl_Position = position;
    gl_ClipDistance[0] = color.x;
    gl_ClipDistance[1] = color.y;
    gl_CullDistance[0] = color.z;
}

[routed.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
void main()
{
    gl_Position = position;
    gl_Layer = int(color.x);
    gl_ViewportIndex = int(color.y);
}

[count_layers.frag]
layout(binding = 0) buffer Counts { uint counts[]; };
void main()
{
    atomicAdd(counts[gl_Layer], 1);
}

[by_view.vert]
layout(location = 0) in vec4 position;
void main()
{
    gl_Position = position + vec4(gl_ViewIndex / 8.0, 0, 0, 0);
}

[by_view.frag]
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(1 + gl_ViewIndex);
}
