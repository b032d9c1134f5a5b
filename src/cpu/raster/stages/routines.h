/* Building the routines of the optional stages. Each function returns a routine that still has descriptors. */
#pragma once

#include "compiler/ir/io.h"
#include "cpu/raster/stages/stages.h"

struct ir_shader *raster_build_control(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader);
struct ir_shader *raster_build_eval(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader);
struct ir_shader *raster_build_geometry(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader,
                                        const struct raster_layout *inputs);
/* For a task or a mesh shader. */
struct ir_shader *raster_build_mesh(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader);

/* What they share. */

/* Starts an empty routine with the shader's stage and name. */
void raster_begin_stage(struct ir_builder *b, const struct ir_shader *shader, unsigned width);

/* A member of the struct at `pointer`, which does not change while the routine runs. */
#define raster_member(b, pointer, type, member) \
    raster_load_member(b, pointer, offsetof(type, member), sizeof(((type *)NULL)->member))
#define raster_call_member(b, type, member) \
    raster_member(b, ir_load_argument(b, 1, 64, RASTER_ARGUMENT_CALL), type, member)

ir_ref raster_load_member(struct ir_builder *b, ir_ref pointer, size_t offset, size_t size);

/* Between an output of `shader` and the 32-bit word that holds it in a row. */
ir_ref raster_stored_word(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *store,
                          const struct raster_layout *layout);
ir_ref raster_loaded_value(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *load,
                           const struct raster_layout *layout, ir_ref word);

/* The row of the word that an I/O operation of `shader` names, which may depend on its offset. IR_NONE if the layout
 * has none. */
ir_ref raster_find_row(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *instr,
                       const struct raster_layout *layout);

/* The primitives that a control or geometry shader reads. */
struct raster_stage_input {
    const struct ir_shader *shader;
    const struct raster_layout *layout;
    unsigned width;
    ir_ref mesh;      /* a `const struct raster_mesh *` */
    ir_ref primitive; /* each lane's */
};

/* Lowers loads of inputs, and of the system values that follow from the primitive. */
ir_ref raster_lower_stage_input(struct ir_builder *b, const struct ir_instr *instr,
                                const struct raster_stage_input *input);

/* Outputs and payloads are global memory here, so a barrier must order that. */
ir_ref raster_lower_stage_barrier(struct ir_builder *b, const struct ir_instr *barrier);
