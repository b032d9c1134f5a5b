#version 450
layout(location = 0) in vec2 parts[3];
layout(location = 1) out vec4 color;
layout(binding = 0) uniform sampler2D textures[3];
layout(binding = 1, r32f) uniform writeonly image2D image;
layout(binding = 2) uniform First { vec4 scale; };
layout(binding = 3) uniform Second { vec4 bias; };
layout(binding = 4) buffer Counter { uint count; };
void main() {
    color = texture(textures[2], parts[2]) * scale + bias;
    imageStore(image, ivec2(gl_FragCoord.xy), vec4(count));
}
