/* From SPIR-V to the IR of one stage, ready to link. */
#include "compiler/ir/dump.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/opt.h"
#include "compiler/passes/variables.h"
#include "compiler/spirv/spirv.h"

/* Unrolling makes indices constant, so variables get a second chance before their indexing is lowered. */
void compiler_lower_locals(struct ir_shader *shader)
{
    if (IR_PASS(shader, ir_lower_copies))
        IR_PASS(shader, ir_lower_variables_to_ssa);
    IR_OPTIONAL_PASS(shader, ir_optimize);
    bool changed = IR_PASS(shader, ir_lower_variables_to_ssa);
    changed |= IR_OPTIONAL_PASS(shader, ir_opt_large_constants);
    changed |= IR_PASS(shader, ir_lower_indirect_locals);
    /* Each of those three can make an index constant. */
    if (changed)
        IR_PASS(shader, ir_lower_variables_to_ssa);
    changed |= IR_PASS(shader, ir_remove_dead_locals);
    assert(!ir_has_locals(shader));
    if (changed)
        IR_OPTIONAL_PASS(shader, ir_optimize);
}

void compiler_preprocess(struct ir_shader *shader)
{
    IR_PASS(shader, ir_lower_returns);
    IR_PASS(shader, ir_lower_textures);
    IR_PASS(shader, ir_lower_io_to_temporaries);
    IR_PASS(shader, ir_lower_globals_to_locals);
    IR_PASS(shader, ir_split_copies);
    IR_OPTIONAL_PASS(shader, ir_opt_propagate_copies);
    IR_PASS(shader, ir_lower_variables_to_ssa);
    IR_PASS(shader, ir_lower_to_scalar);
    compiler_lower_locals(shader);
    if (IR_PASS(shader, ir_resolve_invariance))
        IR_OPTIONAL_PASS(shader, ir_optimize);
    IR_PASS(shader, ir_lower_bit_size);
}

struct ir_shader *compiler_load(struct arena *arena, const struct target *target, const struct compiler_source *source)
{
    struct ir_shader *shader = spirv_translate(arena, target, source);
    shader->info.next_stage = compiler_next_stage(shader->info.stage, source->pipeline_stages);
    ir_validate_after(shader, "reading the SPIR-V");
    ir_dump_shader(shader, DEBUG_LOADED_IR);
    compiler_preprocess(shader);
    return shader;
}
