/* Random statements. No two invocations race: each writes only its own part of each memory, or adds atomically. */
#include "random_shader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/text.h"
#include "generator.h"

enum { MAX_DEPTH = 4, MAX_PASSED = 4, MAX_STATEMENTS = 120 };

/* Of the private part of the output, the first half takes stores and the second a checksum. */
enum { WORK_SIZE = 32, CHECKSUM_OFFSET = RANDOM_PRIVATE_SIZE / 2 };

static void generate_statements(struct generator *g, unsigned count);

static struct shape generate_shape(struct generator *g)
{
    unsigned components = random_pick(&g->random, 1, 1, 1, 1, 1, 1, 2, 3, 4);
    return (struct shape){components, generate_bit_size(g)};
}

/* An aligned offset of `shape` within `size` bytes, in the forms that indexing gives. */
static ir_ref generate_offset(struct generator *g, ir_ref base, struct shape shape, unsigned size)
{
    unsigned stride = shape.bit_size / 8, places = size / stride - shape.components + 1;
    ir_ref index = ir_imm32(g->b, random_below(&g->random, places));
    if (places >= 4 && random_one_in(&g->random, 3)) {
        unsigned mask = BIT(log2_floor(places) - 1) - 1, constant = random_below(&g->random, places - mask);
        index = ir_iadd_imm(g->b, ir_iand_imm(g->b, pick_value(g, 32), mask), constant);
    }
    return ir_iadd(g->b, base, ir_imul_imm(g->b, index, stride));
}

static void generate_input_load(struct generator *g)
{
    struct shape shape = generate_shape(g);
    ir_ref base = random_one_in(&g->random, 2) ? ir_imm32(g->b, 0) : ir_imul_imm(g->b, g->index, shape.bit_size / 8);
    ir_ref offset = generate_offset(g, base, shape, random_pick(&g->random, 32, RANDOM_INPUT_SIZE / 2));
    offer_value(g, ir_load_ssbo(g->b, shape.components, shape.bit_size, g->inputs, offset, shape.bit_size / 8,
                                random_pick(&g->random, 0, IR_ACCESS_CONSTANT)));
}

static ir_ref shared_base(struct generator *g, ir_ref index)
{
    return ir_imul_imm(g->b, index, WORK_SIZE);
}

static void generate_private_access(struct generator *g, enum ir_op load, enum ir_op store, ir_ref base)
{
    struct shape shape = generate_shape(g);
    ir_ref sources[3], *next = sources;
    if (load == IR_OP_LOAD_SSBO)
        *next++ = g->outputs;
    *next++ = generate_offset(g, base, shape, WORK_SIZE);

    struct ir_instr instr = {.op = store, .src = sources, .attr = {shape.bit_size / 8}};
    if (store == IR_OP_NOP || random_one_in(&g->random, 2)) {
        instr.op = load;
        instr.components = shape.components;
        instr.bit_size = shape.bit_size;
    } else {
        *next++ = pick_vector(g, shape);
    }
    instr.num_srcs = next - sources;
    offer_value(g, ir_emit(g->b, &instr));
}

static void generate_accesses(struct generator *g)
{
    unsigned space = random_below(&g->random, 4);
    for (unsigned count = 1 + random_below(&g->random, 4); count; count--) {
        if (space == 0)
            generate_private_access(g, IR_OP_LOAD_SHARED, IR_OP_STORE_SHARED, shared_base(g, g->index));
        else if (space == 1)
            generate_private_access(g, IR_OP_LOAD_SCRATCH, IR_OP_STORE_SCRATCH, ir_imm32(g->b, 0));
        else
            generate_private_access(g, IR_OP_LOAD_SSBO, IR_OP_STORE_SSBO, g->private_offset);
    }
}

static void generate_atomic(struct generator *g)
{
    ir_ref value = pick_value(g, 32);
    if (random_one_in(&g->random, 2)) {
        ir_ref base = ir_imm32(g->b, RANDOM_OUTPUT_SIZE - RANDOM_PRIVATE_SIZE);
        ir_ref offset = generate_offset(g, base, (struct shape){1, 32}, WORK_SIZE);
        ir_ssbo_atomic(g->b, g->outputs, offset, value, IR_NONE, 4, 0, IR_ATOMIC_ADD);
        return;
    }
    enum ir_atomic atomic = random_below(&g->random, IR_ATOMIC_COMPARE_EXCHANGE + 1);
    ir_ref offset = generate_offset(g, shared_base(g, g->index), (struct shape){1, 32}, WORK_SIZE);
    ir_ref compare = atomic == IR_ATOMIC_COMPARE_EXCHANGE ? pick_value(g, 32) : IR_NONE;
    offer_value(g, ir_shared_atomic(g->b, offset, value, compare, 4, 0, atomic));
}

static void emit_barrier(struct generator *g)
{
    ir_barrier(g->b, IR_SCOPE_WORKGROUP, IR_SCOPE_WORKGROUP,
               IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE | IR_SEMANTICS_SHARED);
}

static void generate_exchange(struct generator *g)
{
    ir_ref other = ir_iand_imm(g->b, pick_value(g, 32), RANDOM_INVOCATIONS - 1);
    emit_barrier(g);
    generate_private_access(g, IR_OP_LOAD_SHARED, IR_OP_NOP, shared_base(g, other));
    emit_barrier(g);
}

static unsigned generate_shapes(struct generator *g, struct shape *shapes)
{
    unsigned count = random_below(&g->random, MAX_PASSED + 1);
    for (unsigned i = 0; i < count; i++)
        shapes[i] = random_one_in(&g->random, 5) ? (struct shape){1, 1} : generate_shape(g);
    return count;
}

static void pick_values(struct generator *g, unsigned count, const struct shape *shapes, ir_ref *values)
{
    for (unsigned i = 0; i < count; i++)
        values[i] = pick_vector(g, shapes[i]);
}

static void offer_values(struct generator *g, unsigned count, const ir_ref *values)
{
    for (unsigned i = 0; i < count; i++)
        offer_value(g, values[i]);
}

static void generate_break(struct generator *g)
{
    ir_ref values[MAX_PASSED];
    pick_values(g, g->result_count, g->results, values);
    ir_break(g->b, g->result_count, values);
}

static void generate_arm(struct generator *g, unsigned count, const struct shape *shapes, ir_ref *values, bool breaks)
{
    unsigned visible = g->values.count;
    generate_statements(g, random_pick(&g->random, 0, 1, 1, 2, 3, 6));
    pick_values(g, count, shapes, values);
    if (breaks)
        generate_break(g);
    g->values.count = visible;
}

static void generate_if(struct generator *g)
{
    struct shape shapes[MAX_PASSED];
    ir_ref values[MAX_PASSED];
    unsigned count = generate_shapes(g, shapes), breaking_arm = g->in_loop ? random_below(&g->random, 5) : 2;
    ir_ref condition = generate_condition(g);
    offer_value(g, condition);
    bool all_active = g->all_active;
    g->all_active = false;

    ir_push_if(g->b, condition);
    generate_arm(g, count, shapes, values, breaking_arm == 0);
    ir_push_else(g->b, count, values);
    generate_arm(g, count, shapes, values, breaking_arm == 1);
    ir_pop_if(g->b, count, values);
    offer_values(g, count, values);
    g->all_active = all_active && breaking_arm > 1;
}

/* The loop ends once the counter has reached the limit, if not sooner. */
static void generate_counted_exit(struct generator *g, ir_ref counter, ir_ref limit)
{
    ir_ref stay = ir_ilt(g->b, counter, limit);
    if (!g->all_active && random_one_in(&g->random, 4))
        stay = ir_iand(g->b, stay, generate_condition(g));
    bool in_else = random_one_in(&g->random, 2);
    ir_push_if(g->b, in_else ? stay : ir_inot(g->b, stay));
    if (in_else)
        ir_push_else(g->b, 0, NULL);
    generate_break(g);
    ir_pop_if(g->b, 0, NULL);
}

static void generate_turn(struct generator *g, ir_ref counter, ir_ref limit)
{
    unsigned before = random_pick(&g->random, 0, 0, 0, 2, 4), after = random_pick(&g->random, 0, 1, 3, 5, 8);
    generate_statements(g, before);
    generate_counted_exit(g, counter, limit);
    generate_statements(g, after);
}

static void generate_loop(struct generator *g)
{
    struct shape shapes[MAX_PASSED], result_shapes[MAX_PASSED];
    ir_ref values[MAX_PASSED + 1], phis[MAX_PASSED + 1], results[MAX_PASSED];
    unsigned count = generate_shapes(g, shapes);
    bool constant_limit = random_one_in(&g->random, 2);
    ir_ref limit =
        constant_limit ? ir_imm32(g->b, random_below(&g->random, 6)) : ir_iand_imm(g->b, pick_value(g, 32), 5);
    pick_values(g, count, shapes, phis);
    phis[count] = ir_imm32(g->b, random_below(&g->random, 2));

    const struct generator outer = *g;
    g->results = result_shapes;
    g->result_count = generate_shapes(g, result_shapes);
    /* Where all lanes turn together, barriers and shuffles may appear, and so no further breaks. */
    g->all_active = outer.all_active && constant_limit && random_one_in(&g->random, 2);
    g->in_loop = !g->all_active;

    ir_push_loop(g->b, count + 1, phis);
    ir_set_loop_flags(g->b, random_pick(&g->random, 0, 0, IR_UNROLL, IR_DONT_UNROLL));
    offer_values(g, count + 1, phis);
    generate_turn(g, phis[count], limit);
    for (unsigned i = 0; i < count; i++)
        values[i] = random_one_in(&g->random, 6) ? phis[i] : pick_vector(g, shapes[i]);
    values[count] = ir_iadd_imm(g->b, phis[count], 1 + random_one_in(&g->random, 4));
    if (random_one_in(&g->random, 8))
        generate_break(g);
    ir_pop_loop(g->b, count + 1, values, results);

    g->values.count = outer.values.count;
    offer_values(g, g->result_count, results);
    g->results = outer.results;
    g->result_count = outer.result_count;
    g->in_loop = outer.in_loop;
    g->all_active = outer.all_active;
}

static void generate_statement(struct generator *g)
{
    unsigned kind = random_below(&g->random, 24);
    if (kind < 6 && g->depth < MAX_DEPTH) {
        g->depth++;
        (kind < 4 ? generate_if : generate_loop)(g);
        g->depth--;
    } else if (kind == 6 || kind == 7) {
        generate_accesses(g);
    } else if (kind == 8 || kind == 9) {
        generate_input_load(g);
    } else if (kind == 10) {
        (g->all_active && random_one_in(&g->random, 2) ? generate_exchange : generate_atomic)(g);
    } else {
        offer_value(g, kind == 11  ? generate_subgroup_value(g)
                       : kind < 14 ? generate_condition(g)
                       : kind < 16 ? generate_from_floats(g)
                                   : generate_integer(g));
    }
}

static void generate_statements(struct generator *g, unsigned count)
{
    for (; count && g->statements_left; count--) {
        g->statements_left--;
        generate_statement(g);
    }
}

static void generate_start(struct generator *g)
{
    struct ir_builder *b = g->b;
    ir_ref zero = ir_imm32(b, 0);
    g->inputs = ir_descriptor(b, zero, 0, 0, 0);
    g->outputs = ir_descriptor(b, zero, 0, 1, 0);
    g->index = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    ir_ref group = ir_extract(b, ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_WORKGROUP_ID), 0);
    ir_ref invocation = ir_iadd(b, ir_imul_imm(b, group, RANDOM_INVOCATIONS), g->index);
    g->private_offset = ir_imul_imm(b, invocation, RANDOM_PRIVATE_SIZE);

    ir_ref filler = ir_splat(b, invocation, 4);
    for (unsigned offset = 0; offset < WORK_SIZE; offset += 16) {
        ir_store_shared(b, ir_iadd_imm(b, shared_base(g, g->index), offset), filler, 16, 0);
        ir_store_scratch(b, ir_imm32(b, offset), filler, 16, 0);
    }
    offer_value(g, group);
    offer_value(g, ir_load_ssbo(b, 2, 32, g->inputs, zero, 16, IR_ACCESS_CONSTANT));
    offer_value(g, invocation);
    offer_value(g, ir_load_ssbo(b, 1, 32, g->inputs, ir_ishl_imm(b, invocation, 2), 4, IR_ACCESS_CONSTANT));
}

/* Most values reach the output; the rest are dead code. */
static void generate_checksum(struct generator *g)
{
    struct ir_builder *b = g->b;
    ir_ref sum = ir_imm32(b, 0);
    array_for_each (value, &g->values) {
        unsigned bit_size = ir_get(b, *value)->bit_size;
        if (random_one_in(&g->random, 4))
            continue;
        sum = ir_imul_imm(b, sum, 31);
        sum = ir_ixor(b, sum, ir_convert(b, bit_size == 1 ? IR_OP_B2I : IR_OP_U2U, 32, *value));
        if (bit_size == 64)
            sum = ir_iadd(b, sum, ir_unpack_64_high(b, *value));
    }
    ir_store_ssbo(b, g->outputs, ir_iadd_imm(b, g->private_offset, CHECKSUM_OFFSET), sum, 4, 0);
}

struct ir_shader *random_shader(struct arena *arena, const struct target *target, unsigned features, uint64_t seed)
{
    struct ir_shader *shader = ir_shader_create(arena, target, IR_STAGE_COMPUTE, "random");
    memcpy(shader->info.workgroup_size, (uint16_t[]){RANDOM_INVOCATIONS, 1, 1}, sizeof shader->info.workgroup_size);
    shader->info.shared_size = RANDOM_INVOCATIONS * WORK_SIZE;
    shader->info.scratch_size = WORK_SIZE;

    struct generator g = {.b = &g.builder,
                          .random = {seed},
                          .features = features,
                          .statements_left = 1 + seed % MAX_STATEMENTS,
                          .all_active = true};
    ir_builder_init(g.b, shader, &shader->main);
    g.b->verbatim = true;
    generate_start(&g);
    generate_statements(&g, MAX_STATEMENTS);
    generate_checksum(&g);
    ir_builder_finish(g.b);
    return shader;
}

void random_memory_init(struct random_memory *memory, uint64_t seed)
{
    struct random random = {~seed};
    memset(memory->output, 0, sizeof memory->output);
    for (unsigned offset = 0; offset < RANDOM_INPUT_SIZE; offset += sizeof(uint32_t))
        memcpy(memory->input + offset, &(uint32_t){random_integer(&random, 32)}, sizeof(uint32_t));
}

void random_memory_interpret(struct random_memory *memory, const struct ir_shader *shader, unsigned subgroup_size)
{
    interpret(shader, &(struct interpreter_job){
                          .buffers = {{memory->input, RANDOM_INPUT_SIZE}, {memory->output, RANDOM_OUTPUT_SIZE}},
                          .workgroups = RANDOM_WORKGROUPS,
                          .subgroup_size = subgroup_size,
                      });
}

void random_memory_compare(struct arena *arena, const struct random_memory *expected,
                           const struct random_memory *actual, const char *step)
{
    for (unsigned i = 0; i < RANDOM_OUTPUT_SIZE; i++) {
        if (expected->output[i] != actual->output[i])
            arena_fail(arena, "after %s, byte %u of invocation %u is 0x%02x instead of 0x%02x", step,
                       i % RANDOM_PRIVATE_SIZE, i / RANDOM_PRIVATE_SIZE, actual->output[i], expected->output[i]);
    }
}

struct trial {
    const struct target *target;
    unsigned features;
    random_check *check;
    uint64_t seed;
};

static void run_trial(struct arena *arena, void *data)
{
    const struct trial *trial = data;
    trial->check(random_shader(arena, trial->target, trial->features, trial->seed), trial->seed);
}

bool random_seeds_pass(const struct target *target, unsigned features, uint64_t first, unsigned count,
                       random_check *check)
{
    struct trial trial = {target, features, check, first};
    enum { MOST_FAILURES = 20 };
    unsigned failures = 0;
    for (; count-- && failures < MOST_FAILURES; trial.seed++) {
        struct arena arena = {0};
        if (arena_run(&arena, run_trial, &trial) != ARENA_OK) {
            if (!failures++)
                ir_print_code(stderr, random_shader(&arena, target, features, trial.seed), NULL);
            fprintf(stderr, "SCORIA_TEST_SEEDS=%" PRIu64 ": %s\n", trial.seed, arena.message);
        }
        arena_finish(&arena);
    }
    return !failures;
}

bool random_shaders_pass(const struct target *target, unsigned features, unsigned count, random_check *check)
{
    char *choice = getenv("SCORIA_TEST_SEEDS");
    uint64_t first = choice ? strtoull(choice, &choice, 10) : 0;
    if (choice)
        count = *choice == ',' ? strtoul(choice + 1, NULL, 10) : 1;
    return random_seeds_pass(target, features, first, count, check);
}
