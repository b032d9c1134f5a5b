/* Finds missing s_waitcnt. A load's data arrives at once here, but its registers count as busy until a wait says that
 * hardware would have it too. An export keeps its sources busy in the same way. */
#include "sim/amd/wave.h"

/* SIM_AMD_COUNTERS if no counter of results follows the instruction. */
static enum sim_amd_counter counter_of(const struct sim_amd_step *step)
{
    switch (step->info->encoding) {
    case AMD_ENCODING_SMEM: return SIM_AMD_WAIT_SCALAR;
    case AMD_ENCODING_DS: return SIM_AMD_WAIT_LDS;
    case AMD_ENCODING_EXP: return SIM_AMD_WAIT_EXPORT;
    default:
        return amd_is_vector_memory(step->info->encoding) && step->result_sizes[0] ? SIM_AMD_WAIT_VECTOR
                                                                                   : SIM_AMD_COUNTERS;
    }
}

static void check_register(const struct sim_amd_wave *wave, const struct sim_amd_step *step, unsigned operand,
                           bool writes)
{
    static const char *const counters[] = {"vmcnt", "lgkmcnt", "lgkmcnt(0)", "expcnt"};
    const struct sim_amd_in_flight *busy = &wave->in_flight[operand];
    if (busy->counter == SIM_AMD_WAIT_EXPORT && !writes)
        return;
    /* A later load of the same kind arrives later. */
    if (writes && busy->counter == counter_of(step) && busy->counter != SIM_AMD_WAIT_SCALAR)
        return;
    bool crosses_lanes = step->info->results[0] == AMD_TYPE_SCALAR || step->instruction.form == AMD_FORM_DPP;
    if (operand >= AMD_V0 && !crosses_lanes && !(busy->lanes & sim_amd_exec(wave)))
        return;
    sim_fail("missing wait: %c%u is %s before s_waitcnt %s has covered its %s", operand >= AMD_V0 ? 'v' : 's',
             operand % AMD_V0, writes ? "written" : "read", counters[busy->counter],
             busy->counter == SIM_AMD_WAIT_EXPORT ? "export" : "load");
}

void sim_amd_check_waits(const struct sim_amd_wave *wave, const struct sim_amd_step *step)
{
    for (unsigned i = 0; i < step->range_count; i++) {
        const struct sim_amd_range range = step->ranges[i];
        for (unsigned operand = range.first; operand < range.first + range.count; operand++)
            if (UNLIKELY(wave->in_flight[operand].number > wave->ended[wave->in_flight[operand].counter]))
                check_register(wave, step, operand, i < step->written_ranges);
    }
}

void sim_amd_note_in_flight(struct sim_amd_wave *wave, const struct sim_amd_step *step)
{
    enum sim_amd_counter counter = counter_of(step);
    if (counter == SIM_AMD_COUNTERS)
        return;
    const struct sim_amd_in_flight busy = {sim_amd_exec(wave), ++wave->issued[counter], counter};
    for (unsigned i = 0; i < (counter == SIM_AMD_WAIT_EXPORT ? step->range_count : step->written_ranges); i++)
        for (unsigned j = 0; j < step->ranges[i].count; j++)
            wave->in_flight[step->ranges[i].first + j] = busy;
    wave->any_in_flight = true;
}

void sim_amd_wait(struct sim_amd_wave *wave, struct amd_wait_counts counts)
{
    const uint32_t allowed[SIM_AMD_COUNTERS] = {counts.vm, counts.lgkm, counts.lgkm ? UINT32_MAX : 0, counts.exp};
    wave->any_in_flight = false;
    for (unsigned i = 0; i < SIM_AMD_COUNTERS; i++) {
        if (wave->issued[i] - wave->ended[i] > allowed[i])
            wave->ended[i] = wave->issued[i] - allowed[i];
        wave->any_in_flight |= wave->issued[i] != wave->ended[i];
    }
}
