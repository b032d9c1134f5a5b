/* What --record says of commands, state, messages and instructions, field by field. */
#pragma once

#include "intel/hw/isa.h"
#include "sim/intel/gpu.h"
#include "sim/kernel/record.h"

void sim_intel_record_fields(enum intel_layout_id id, const uint32_t *dwords);
void sim_intel_record_instruction(const struct intel_inst *inst);
void sim_intel_record_dispatch(const struct sim_intel_gpu *gpu, const struct intel_compute_walker *walker);
void sim_intel_record_draw(const struct sim_intel_gpu *gpu, const struct intel_primitive *primitive);
void sim_intel_record_meshes(const struct sim_intel_gpu *gpu, const struct sim_intel_mesh_draw *draw);
