/* The order of the CPU's code generator. */
#include "compiler/ir/dump.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/opt.h"
#include "cpu/compiler/lower.h"
#include "cpu/compiler/machine.h"
#include "scoria/compiler.h"

static ir_ref lower_under_mask(struct ir_rewrite *rewrite, ir_ref old, const struct ir_instr *instr, ir_ref mask,
                               void *data)
{
    struct cpu_masked *m = data;
    m->rewrite = rewrite;
    m->b = &rewrite->b;
    m->old = old;
    m->mask = mask;
    ir_ref value = cpu_lower_memory(m, instr);
    return value == IR_KEEP ? cpu_lower_subgroup(m, instr) : value;
}

static const bool *find_used_values(const struct ir_shader *shader)
{
    bool *is_used = arena_new(shader->arena, bool, shader->main.code.count);
    array_for_each (instr, &shader->main.code) {
        for (unsigned i = 0; i < instr->num_srcs; i++)
            is_used[instr->src[i]] = true;
    }
    return is_used;
}

static void make_flow_uniform(struct ir_shader *shader)
{
    ir_analyze_divergence(shader);
    bool changed = IR_OPTIONAL_PASS(shader, cpu_lower_strides);
    changed |= IR_OPTIONAL_PASS(shader, cpu_contain_shared);
    if (changed) {
        IR_PASS(shader, ir_opt_dead_code);
        ir_analyze_divergence(shader);
    }
    struct cpu_masked state = {0};
    if (ir_function_uses(&shader->main, IR_OP_GLOBAL_ATOMIC))
        state.is_used = find_used_values(shader);
    IR_PASS(shader, ir_lower_masks, lower_under_mask, &state);
}

static struct cpu_binary encode(const struct cpu_program *program)
{
    struct debug_dump dump;
    if (!ir_dump_begin(&dump, program->shader, DEBUG_DISASSEMBLY, "disassembly"))
        return cpu_encode(program, NULL);
    struct cpu_binary binary = cpu_encode(program, dump.file);
    ir_dump_end(&dump, program->shader);
    return binary;
}

struct cpu_binary cpu_generate(struct ir_shader *shader)
{
    if (!shader->info.subgroup_size)
        shader->info.subgroup_size = cpu_vector_width();
    struct cpu_program program = {.shader = shader, .width = shader->info.subgroup_size};
    shader->target = program.width == CPU_MAX_WIDTH ? &cpu_target : &cpu_avx2_target;

    compiler_finish(shader);
    IR_PASS(shader, cpu_lower_spaces);
    IR_PASS(shader, cpu_lower_math);
    make_flow_uniform(shader);
    cpu_lower_vector_integers(shader);
    ir_dump_shader(shader, DEBUG_FINAL_IR);

    cpu_select(&program);
    mir_remove_dead_code(&program.mir);
    cpu_schedule(&program);
    mir_allocate(&program.mir);
    mir_move_rare_code(&program.mir);
    cpu_simplify_jumps(&program.mir);
    struct cpu_binary binary = encode(&program);

    const struct ir_statistic statistics[] = {
        {"width", program.width},  {"instructions", binary.instructions}, {"code_bytes", binary.code_size},
        {"spills", binary.spills}, {"reloads", binary.reloads},           {"stack_bytes", binary.stack_size},
    };
    ir_dump_statistics(shader, statistics, ARRAY_SIZE(statistics));
    return binary;
}
