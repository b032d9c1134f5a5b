/* The arithmetic of the vector unit, on half a wave at a time. */
#pragma once

#include <immintrin.h>

#include "sim/amd/wave.h"

/* Each operand is a row of lanes. Its second dword, or a second result, is in the row SIM_AMD_LANES further on.
 * A lane mask is spread out to 0 or 1 in each lane, and a 16-bit value is in the low half. */
struct sim_amd_rows {
    const uint32_t *sources[3];
    uint32_t *result;
    unsigned first_lane;
    bool saturate; /* for integer arithmetic */
};

/* Computes all lanes, active or not. `family` remembers where the opcode was found. */
void sim_amd_compute_rows(enum amd_opcode opcode, uint8_t *family, const struct sim_amd_rows *rows);

static inline float sim_amd_from_half(uint32_t bits)
{
    return _cvtsh_ss(bits);
}

static inline uint16_t sim_amd_to_half(float value)
{
    return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT);
}
