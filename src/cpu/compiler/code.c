/* Executable memory. */
#include <sys/mman.h>

#include "cpu/compiler/compiler.h"

bool cpu_code_load(struct cpu_code *code, const struct cpu_binary *binary)
{
    const size_t size = (size_t)binary->size + CPU_TABLE_OVERRUN;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    memcpy(pages, binary->bytes, binary->size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC)) {
        munmap(pages, size);
        return false;
    }
    *code = (struct cpu_code){(cpu_routine *)pages, size};
    return true;
}

void cpu_code_unload(struct cpu_code *code)
{
    if (code->run)
        munmap((void *)code->run, code->size);
    *code = (struct cpu_code){0};
}
