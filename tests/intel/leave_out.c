/* Linked into a test program of the CPU device, this leaves out the cases that match LEFT_OUT. */
#include "gpu.h"

__attribute__((constructor)) static void leave_out(void)
{
    cmocka_set_skip_filter(LEFT_OUT);
}
