/* The parts of scoria-compile. */
#pragma once

#include "scoria/compiler.h"
#include "scoria/offline.h"
#include "util/debug.h"

/* Reads SPIR-V, or the last shader in a dump. `source` picks the entry point and constants of SPIR-V. */
struct ir_shader *tool_read_shader(struct arena *arena, const struct target *target, const char *path,
                                   struct compiler_source source);

/* Finds the first name in `list` that is no pass. */
bool tool_find_unknown_pass(const char *list, struct debug_item *unknown);
void tool_list_passes(void);
void tool_run_passes(struct ir_shader *stages[IR_STAGE_COUNT], const char *list);

/* Leaves through arena_fail() if no pipeline has both the shader and the stages that are there. */
void tool_add_stage(struct ir_shader *stages[IR_STAGE_COUNT], struct ir_shader *shader);

/* Adds the stages that linked ones need to form a pipeline. */
void tool_add_stand_ins(struct ir_shader *stages[IR_STAGE_COUNT]);

/* Fills in the bindings from the stages. */
void tool_find_bindings(struct arena *arena, struct offline_pipeline *pipeline);
