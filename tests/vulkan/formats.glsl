#extension GL_EXT_shader_image_load_formatted : require
layout(local_size_x = 16, local_size_y = 4) in;
layout(binding = 0) buffer Values { uvec4 values[]; };
#define PLACE ivec2(gl_GlobalInvocationID.xy)
#define INDEX (PLACE.y * 32 + PLACE.x)
#define VALUE values[INDEX]
#define SHADER(type, statement) layout(binding = 1) uniform type texels; void main() { statement; }

[sample_float.comp]
SHADER(sampler2D, VALUE = floatBitsToUint(textureLod(texels, (PLACE + 0.5) / textureSize(texels, 0), 0)))
[sample_uint.comp]
SHADER(usampler2D, VALUE = textureLod(texels, (PLACE + 0.5) / textureSize(texels, 0), 0))
[sample_sint.comp]
SHADER(isampler2D, VALUE = textureLod(texels, (PLACE + 0.5) / textureSize(texels, 0), 0))
[buffer_float.comp]
SHADER(textureBuffer, VALUE = floatBitsToUint(texelFetch(texels, INDEX)))
[buffer_uint.comp]
SHADER(utextureBuffer, VALUE = texelFetch(texels, INDEX))
[buffer_sint.comp]
SHADER(itextureBuffer, VALUE = texelFetch(texels, INDEX))
[store_float.comp]
SHADER(writeonly image2D, imageStore(texels, PLACE, uintBitsToFloat(VALUE)))
[store_uint.comp]
SHADER(writeonly uimage2D, imageStore(texels, PLACE, VALUE))
[store_sint.comp]
SHADER(writeonly iimage2D, imageStore(texels, PLACE, ivec4(VALUE)))
