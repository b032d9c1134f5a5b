/* Links seeded random pairs of a vertex and a fragment shader. The interpreter runs both, with buffers in place of the
 * slots, and each input must hold what the matching output was given. */
#include "compiler/ir/pass.h"
#include "compiler/passes/link.h"
#include "library/interpreter.h"
#include "library/random.h"
#include "library/testing.h"
#include "scoria/compiler.h"

enum { SEEDS = 1000, UNIFORMS = 12, MAX_RESULTS = 1024, SLOTS_BUFFER = 0, RESULTS_BUFFER = 1 };

/* An array of `length` vectors, and the word that each component holds. */
struct varying {
    struct ir_variable variable;
    unsigned length, components;
    uint32_t values[4][IR_MAX_COMPONENTS];
};

struct pair {
    struct random random;
    ARRAY(struct varying) varyings;
    uint32_t expected[MAX_RESULTS];
    unsigned result_count;
};

/* Push constant `i` is `i`, which the compiler cannot know. */
static ir_ref opaque(struct ir_builder *b, uint32_t value)
{
    return ir_load_push_constant(b, 1, 32, ir_imm32(b, value * sizeof(uint32_t)), sizeof(uint32_t), IR_ACCESS_CONSTANT);
}

static ir_ref buffer(struct ir_builder *b, uint32_t binding)
{
    return ir_descriptor(b, ir_imm32(b, 0), 0, binding, 0);
}

static void choose_varyings(struct arena *arena, struct pair *pair)
{
    struct random *random = &pair->random;
    for (unsigned slot = IR_SLOT_GENERIC, length; slot + 4 <= IR_SLOT_PATCH; slot += length + random_below(random, 4)) {
        length = random_pick(random, 1, 1, 2, 4);
        enum ir_interpolation interpolation = random_below(random, IR_INTERPOLATION_COUNT);
        for (unsigned component = random_below(random, 2), count; component < IR_SLOT_WORDS; component += count) {
            count = 1 + random_below(random, IR_SLOT_WORDS - component);
            struct varying varying = {.length = 1 + random_below(random, length), .components = count};
            varying.variable.type =
                ir_array_type(arena, ir_vector_type(arena, IR_BASE_TYPE_FLOAT, 32, count), varying.length);
            varying.variable.io = (struct ir_io_info){slot, component, interpolation};
            array_push(arena, &pair->varyings, varying);
        }
    }
}

static ir_ref declare(struct ir_builder *b, const struct varying *varying, enum ir_mode mode)
{
    struct ir_variable variable = varying->variable;
    variable.mode = mode;
    return ir_deref_var(b, ir_shader_add_variable(b->shader, &variable));
}

/* Few distinct values, so that many are constant or equal. What is not written must read as zero. */
static void write_varying(struct ir_builder *b, struct random *random, struct varying *varying)
{
    ir_ref array = declare(b, varying, IR_MODE_OUTPUT);
    for (unsigned i = 0; i < varying->length; i++) {
        ir_ref values[IR_MAX_COMPONENTS];
        unsigned mask = random_one_in(random, 3) ? random_below(random, 16) : 15;
        for (unsigned c = 0; c < varying->components; c++) {
            uint32_t value = 1 + random_below(random, UNIFORMS - 1);
            values[c] = random_one_in(random, 4) ? ir_imm32(b, value) : opaque(b, value);
            varying->values[i][c] = mask & BIT(c) ? value : 0;
        }
        mask &= bit_mask(varying->components);
        if (mask)
            ir_store_deref(b, ir_deref_array(b, array, ir_imm32(b, i)), ir_vec(b, varying->components, values), mask);
    }
}

static void read_varying(struct ir_builder *b, struct pair *pair, const struct varying *varying)
{
    ir_ref array = declare(b, varying, IR_MODE_INPUT);
    for (unsigned reads = random_below(&pair->random, 5); reads; reads--) {
        unsigned i = random_below(&pair->random, varying->length), c = random_below(&pair->random, varying->components);
        ir_ref element = ir_deref_array(b, array, random_one_in(&pair->random, 8) ? opaque(b, i) : ir_imm32(b, i));
        ir_ref value = ir_extract(b, ir_load_deref(b, varying->components, 32, element), c);
        ir_store_ssbo(b, buffer(b, RESULTS_BUFFER), ir_imm32(b, pair->result_count * sizeof(uint32_t)), value,
                      sizeof(uint32_t), 0);
        pair->expected[pair->result_count++] = varying->values[i][c];
    }
}

static struct ir_shader *build_stage(struct arena *arena, struct pair *pair, enum ir_stage stage)
{
    struct ir_shader *shader = ir_shader_create(arena, &full_target, stage, "random");
    struct ir_builder b;
    shader->scalar = true;
    ir_builder_init(&b, shader, &shader->main);
    array_for_each (varying, &pair->varyings) {
        if (stage == IR_STAGE_VERTEX)
            write_varying(&b, &pair->random, varying);
        else
            read_varying(&b, pair, varying);
    }
    ir_builder_finish(&b);
    return shader;
}

/* `data` has the interpolation of each slot, plus one, once it is known. */
static ir_ref slots_to_buffer(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    ir_ref offset = ir_imm32(b, ir_io_word(instr) * sizeof(uint32_t));
    assert_int_equal(instr->src[IR_IO_OFFSET], IR_NONE);
    if (instr->op == IR_OP_STORE_OUTPUT) {
        ir_store_ssbo(b, buffer(b, SLOTS_BUFFER), offset, instr->src[IR_IO_VALUE], sizeof(uint32_t), 0);
        return IR_REMOVE;
    }
    uint8_t *known = (uint8_t *)data + instr->io.slot;
    unsigned interpolation = 1 + (instr->op == IR_OP_LOAD_INPUT ? IR_INTERPOLATION_FLAT : instr->io.interpolation);
    assert_true(!*known || *known == interpolation);
    *known = interpolation;
    return ir_load_ssbo(b, 1, 32, buffer(b, SLOTS_BUFFER), offset, sizeof(uint32_t), 0);
}

static void check(const struct pair *pair, struct ir_shader *const stages[IR_STAGE_COUNT])
{
    uint32_t slots[IR_WORD_COUNT] = {0}, results[MAX_RESULTS], uniforms[UNIFORMS];
    uint8_t interpolations[IR_SLOT_COUNT] = {0};
    for (uint32_t i = 0; i < UNIFORMS; i++)
        uniforms[i] = i;
    struct interpreter_job job = {
        {{slots, sizeof slots}, {results, sizeof results}}, {uniforms, sizeof uniforms}, 1, 8};
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (!stages[stage])
            continue;
        struct ir_shader *shader = ir_shader_clone(stages[stage]->arena, stages[stage]);
        ir_lower_io(shader, BIT(IR_MODE_INPUT) | BIT(IR_MODE_OUTPUT));
        ir_lower(shader, IR_OPS(IR_OP_STORE_OUTPUT, IR_OP_LOAD_INPUT, IR_OP_LOAD_INTERPOLATED_INPUT), slots_to_buffer,
                 interpolations);
        shader->info.workgroup_size[0] = shader->info.workgroup_size[1] = shader->info.workgroup_size[2] = 1;
        interpret(shader, &job);
    }
    assert_memory_equal(results, pair->expected, pair->result_count * sizeof *results);
}

static void run_seed(struct arena *arena, void *seed)
{
    struct pair pair = {{*(const unsigned *)seed}};
    choose_varyings(arena, &pair);
    struct ir_shader *vertex = build_stage(arena, &pair, IR_STAGE_VERTEX);
    struct ir_shader *fragment = build_stage(arena, &pair, IR_STAGE_FRAGMENT);
    struct ir_shader *linked[IR_STAGE_COUNT] = {
        [IR_STAGE_VERTEX] = ir_shader_clone(arena, vertex), [IR_STAGE_FRAGMENT] = ir_shader_clone(arena, fragment)};
    struct ir_shader *alone[IR_STAGE_COUNT] = {[IR_STAGE_VERTEX] = ir_shader_clone(arena, vertex)};
    compiler_link(linked);
    check(&pair, linked);
    compiler_link_whole(alone);
    assert_int_equal(alone[IR_STAGE_VERTEX]->info.outputs_written, 0);

    struct ir_shader *stages[IR_STAGE_COUNT] = {[IR_STAGE_VERTEX] = vertex, [IR_STAGE_FRAGMENT] = fragment};
    check(&pair, stages);
    ir_split_interface(vertex, fragment);
    check(&pair, stages);
    IR_PASS(vertex, ir_lower_io, BIT(IR_MODE_OUTPUT));
    IR_PASS(fragment, ir_lower_io, BIT(IR_MODE_INPUT));
    IR_PASS(fragment, ir_remove_unwritten_inputs, vertex);
    check(&pair, stages);
    IR_PASS(fragment, ir_propagate_outputs, vertex);
    check(&pair, stages);
    IR_PASS(vertex, ir_remove_unread_outputs, fragment);
    check(&pair, stages);
    ir_pack_interface(vertex, fragment);
    check(&pair, stages);
}

static void test_random_pairs(UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct arena arena = {0};
        if (arena_run(&arena, run_seed, &seed) != ARENA_OK)
            fail_msg("seed %u: %s", seed, arena.message);
        arena_finish(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_pairs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
