
[count.comp]
layout(binding = 0) buffer Results { uint result; };
void main()
{
    result += 1;
}
