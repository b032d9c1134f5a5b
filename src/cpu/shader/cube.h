/* The geometry of cube maps, as IR. */
#pragma once

#include "compiler/ir/builder.h"

/* The face that a direction points at. */
struct cpu_cube_face {
    ir_ref is_y, is_z; /* the major axis; x if neither */
    ir_ref sign;       /* 1.0 or -1.0 */
    ir_ref index;
};

struct cpu_cube_face cpu_cube_select(struct ir_builder *b, const ir_ref direction[3]);

/* Turns a direction, or its derivative, in place into what goes across, down and out of the face. */
void cpu_cube_project(struct ir_builder *b, const struct cpu_cube_face *face, ir_ref vector[3]);

/* Moves a texel that is one beyond an edge of its face to the face next to it, and returns the index of the face that
 * it is on. One beyond a corner becomes one of the three texels that meet there. */
ir_ref cpu_cube_fold(struct ir_builder *b, const struct cpu_cube_face *face, ir_ref size, ir_ref texel[2]);
