/* What the host can do, and what the shared compiler needs to know about it. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/compiler/lower.h"

/* For AVX512VL, the header of glibc 2.36 shifts a signed 1 by 31 places. */
__attribute__((no_sanitize("shift"))) static inline bool x86_cpu_active(unsigned);
#include <sys/platform/x86.h>

/* A narrow value is zero-extended in its lane, which these operations keep so. */
static unsigned widen(const struct ir_instr *instr, UNUSED unsigned bit_size)
{
    switch (instr->op) {
    case IR_OP_BCSEL:
    case IR_OP_IAND:
    case IR_OP_IOR:
    case IR_OP_IXOR:
    case IR_OP_IEQ:
    case IR_OP_INE:
    case IR_OP_ULT:
    case IR_OP_UGE:
    case IR_OP_UMIN:
    case IR_OP_UMAX:
    case IR_OP_B2I: return 0;
    default: return 32;
    }
}

#define TARGET(more_lowerings)                                                                                         \
    {                                                                                                                  \
        .name = "cpu",                                                                                                 \
        .lowerings = TARGET_LOWER_FFRACT | TARGET_LOWER_SIGN | TARGET_LOWER_LDEXP | TARGET_LOWER_IDIV |                \
                     TARGET_LOWER_BITFIELD | (more_lowerings),                                                         \
        .widen = widen, .max_unrolled_size = 1024, .max_select_size = 16, .max_indexed_size = 8, .sampling_size = 200, \
        .max_access_bytes = 16, .zeroes_variables = true,                                                              \
    }

const struct target cpu_target = TARGET(0);
const struct target cpu_avx2_target = TARGET(TARGET_LOWER_UNSIGNED_CONVERSION);

/* The C library has asked the processor already, which in a virtual machine is slow. */
bool cpu_is_supported(void)
{
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(F16C);
}

static unsigned vector_width;

static void choose_width(void)
{
    bool has_avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512VL) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                      CPU_FEATURE_ACTIVE(AVX512DQ);
    const char *isa = secure_getenv("SCORIA_CPU_ISA");
    vector_width = has_avx512 && !(isa && strcasestr(isa, "avx2")) ? CPU_MAX_WIDTH : CPU_SUBGROUP_SIZE;
}

unsigned cpu_vector_width(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_width);
    return vector_width;
}
