/* What the graphics stages read from their registers alike. */
#include "sim/amd/graphics.h"

/* The fields read here are at the same place in every stage's RSRC2. */
void sim_amd_load_stage(const struct sim_amd_queue *queue, struct sim_amd_stage *stage,
                        struct sim_amd_stage_registers registers)
{
    const uint32_t rsrc2 = sim_amd_read_register(queue, registers.rsrc2);
    sim_amd_configure_program(&stage->program, sim_amd_read_register(queue, registers.address_lo),
                              sim_amd_read_register(queue, registers.address_hi),
                              sim_amd_read_register(queue, registers.rsrc1));
    if (AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, SCRATCH_EN))
        sim_amd_configure_scratch(&stage->program, SIM_REG(queue, SPI_TMPRING_SIZE));

    const unsigned first = registers.user_address ? SIM_AMD_SGPR_USER_DATA : 0;
    const unsigned count = AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, USER_SGPR_MSB)
                               ? SIM_AMD_USER_SGPRS
                               : AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, USER_SGPR);
    stage->sgpr_count = first + count;
    if (registers.user_address)
        sim_amd_read_user_data(queue, registers.user_address, 2, stage->sgprs);
    sim_amd_read_user_data(queue, registers.user_data, count, &stage->sgprs[first]);
}
