/* The front end inlines every call, so each global variable belongs to the one function that is left.
 *
 *     variable var_0 global float32    ->    variable var_0 local float32
 */
#include "compiler/passes/variables.h"

bool ir_lower_globals_to_locals(struct ir_shader *shader)
{
    bool progress = false;
    array_for_each (variable, &shader->variables) {
        if (variable->mode == IR_MODE_GLOBAL) {
            variable->mode = IR_MODE_LOCAL;
            progress = true;
        }
    }
    return progress;
}
