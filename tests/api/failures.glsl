
[count.comp]
layout(binding = 0) buffer Results { uint result; };
void main()
{
    result += 1;
}

[pointer.comp]
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Word { uint value; };
layout(binding = 0) buffer Pointers { Word word; };
void main()
{
    word.value = 1;
}
