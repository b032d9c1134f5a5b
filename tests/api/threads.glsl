
[add.comp]
layout(constant_id = 0) const uint THREAD = 0;
layout(constant_id = 1) const uint TERM = 0;
layout(binding = 0) buffer Results { uint results[]; };
void main()
{
    results[THREAD] += TERM;
}
