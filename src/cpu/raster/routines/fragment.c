/* The fragment routines: a loop over quads or windows, with the tests, the shader and the colour writes inside. */
#include "cpu/raster/routines/fragment.h"

#include "cpu/compiler/interleave.h"

static ir_ref *output_of(struct fragment_routine *routine, unsigned slot, unsigned component)
{
    switch (slot) {
    case IR_RESULT_DEPTH: return &routine->depth;
    case IR_RESULT_STENCIL: return &routine->stencil;
    case IR_RESULT_SAMPLE_MASK: return &routine->sample_mask;
    default: return &routine->colors[slot - IR_RESULT_COLOR][component];
    }
}

static bool writes_memory(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_STORE_SSBO:
    case IR_OP_SSBO_ATOMIC:
    case IR_OP_STORE_GLOBAL:
    case IR_OP_GLOBAL_ATOMIC:
    case IR_OP_IMAGE_STORE:
    case IR_OP_IMAGE_ATOMIC: return true;
    default: return false;
    }
}

static ir_ref lower_write(struct fragment_routine *routine, const struct ir_instr *instr)
{
    struct ir_builder *b = routine->b;
    ir_push_if(b, ir_inot(b, fragment_is_helper(routine)));
    ir_ref result = cpu_lower_resource(b, instr, &routine->resources);
    if (result == IR_KEEP)
        result = ir_emit(b, instr);
    if (!instr->components) {
        ir_pop_if(b, 0, NULL);
        return IR_REMOVE;
    }
    ir_push_else(b, 1, &result);
    result = ir_imm(b, instr->bit_size, 0);
    ir_pop_if(b, 1, &result);
    return result;
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct fragment_routine *routine = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_INTERPOLATED_INPUT:
    case IR_OP_LOAD_SYSTEM_VALUE: return fragment_load_input(routine, instr);
    case IR_OP_IS_HELPER: return fragment_is_helper(routine);
    case IR_OP_STORE_OUTPUT: *output_of(routine, instr->io.slot, instr->io.component) = instr->src[2]; return IR_REMOVE;
    case IR_OP_DEMOTE:
        ir_store_deref(b, routine->demoted, ir_ior(b, ir_load_deref(b, 1, 1, routine->demoted), instr->src[0]), 1);
        return IR_REMOVE;
    default: break;
    }
    if (writes_memory(instr))
        return lower_write(routine, instr);
    return cpu_lower_resource(b, instr, &routine->resources);
}

/* Ends the `if` around a shader, and carries its outputs out of it. */
static void merge_outputs(struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    ir_ref *outputs[4 * VK_MAX_COLOR_ATTACHMENTS + 3] = {&routine->depth, &routine->stencil, &routine->sample_mask};
    for (unsigned i = 0; i < 4 * VK_MAX_COLOR_ATTACHMENTS; i++)
        outputs[3 + i] = &routine->colors[i / 4][i % 4];

    ir_ref values[ARRAY_SIZE(outputs)];
    unsigned count = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(outputs); i++) {
        if (*outputs[i]) {
            values[count] = *outputs[i];
            outputs[count++] = outputs[i];
        }
    }
    ir_push_else(b, count, values);
    for (unsigned i = 0; i < count; i++)
        values[i] = ir_undef(b, 1, ir_get(b, values[i])->bit_size);
    ir_pop_if(b, count, values);
    for (unsigned i = 0; i < count; i++)
        *outputs[i] = values[i];
}

static void prepare_shader(struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    if (routine->pipeline->fragment_shader->info.uses_demote) {
        struct ir_variable variable = {"demoted", ir_vector_type(b->shader->arena, IR_BASE_TYPE_BOOL, 1, 1),
                                       IR_MODE_LOCAL};
        routine->demoted = ir_deref_var(b, ir_shader_add_variable(b->shader, &variable));
        ir_store_deref(b, routine->demoted, ir_imm_bool(b, false), 1);
    }
    fragment_prepare_inputs(routine);
}

/* Helper lanes get values from outside the triangle, so they run only if they are needed or can do no harm. Those of a
 * whole window are inside. */
static void run_shader(struct fragment_routine *routine, unsigned count)
{
    struct ir_builder *b = routine->b;
    const struct ir_shader *shader = routine->pipeline->fragment_shader;
    struct cpu_interleaved vectors[CPU_MAX_INTERLEAVED];
    for (unsigned i = 0; i < count; i++) {
        prepare_shader(&routine[i]);
        vectors[i] = (struct cpu_interleaved){ir_imm_bool(b, true), &routine[i]};
    }

    bool with_helpers = shader->info.uses_derivatives || shader->info.uses_subgroups || count > 1 ||
                        routine->pipeline->fragment_traits.harmless || ir_is_const(b, routine->alive);
    if (!with_helpers)
        ir_push_if(b, routine->alive);
    cpu_embed_interleaved(b, shader, lower, vectors, count);
    if (!with_helpers)
        merge_outputs(routine);
}

static ir_ref alpha_covers(const struct fragment_routine *routine, ir_ref sample)
{
    struct ir_builder *b = routine->b;
    ir_ref alpha = routine->colors[0][3];
    ir_ref threshold = ir_fmul_imm(b, ir_fadd_imm(b, ir_i2f(b, 32, sample), 0.5), 1.0 / routine->key->samples);
    return ir_fge(b, ir_get(b, alpha)->bit_size == 32 ? alpha : ir_f2f(b, 32, alpha), threshold);
}

static void apply_shader_coverage(const struct fragment_routine *routine, struct coverage *coverage)
{
    struct ir_builder *b = routine->b;
    for (unsigned i = 0; i < routine->sample_count; i++) {
        ir_ref sample = routine->sample ? routine->sample : ir_imm32(b, i), covered = coverage->samples[i];
        if (routine->demoted)
            covered = ir_iand(b, covered, ir_inot(b, ir_load_deref(b, 1, 1, routine->demoted)));
        if (routine->sample_mask)
            covered =
                ir_iand(b, covered, ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, routine->sample_mask, sample), 1), 0));
        if (routine->key->alpha_to_coverage && routine->colors[0][3])
            covered = ir_iand(b, covered, alpha_covers(routine, sample));
        coverage->samples[i] = covered;
    }
}

/* While a query is open, everything goes through the general routine. */
static void count_samples(const struct fragment_routine *routine, const struct coverage *coverage)
{
    struct ir_builder *b = routine->b;
    if (routine->whole_windows || routine->prepass)
        return;
    ir_push_if(b, ir_ine_imm(b, TILE_FIELD(routine, counts), 0));
    ir_ref offset = ir_imm32(b, offsetof(struct raster_tile, samples_passed));
    ir_ref total = ir_load_global(b, 1, 32, routine->tile, offset, sizeof(uint32_t), 0);
    for (unsigned sample = 0; sample < routine->sample_count; sample++)
        total = ir_iadd(b, total, ir_bit_count(b, ir_lane_bits(b, coverage->samples[sample])));
    ir_store_global(b, routine->tile, offset, total, sizeof(uint32_t), 0);
    ir_pop_if(b, 0, NULL);
}

static void test_before_shader(struct fragment_routine *routine, enum raster_test_order order)
{
    routine->coverage = routine->rasterised;
    if (order != RASTER_TESTS_LATE)
        fragment_test_depth_and_stencil(routine, &routine->coverage, order == RASTER_TESTS_EARLY);
    if (order == RASTER_TESTS_EARLY)
        count_samples(routine, &routine->coverage);
    routine->alive = fragment_any_sample(routine, &routine->coverage);
}

static void write_results(struct fragment_routine *routine, enum raster_test_order order)
{
    struct coverage *coverage = &routine->coverage;
    if (routine->pipeline->fragment_shader->info.fragment.early_tests)
        routine->depth = routine->stencil = IR_NONE;
    apply_shader_coverage(routine, coverage);
    if (order == RASTER_TESTS_LATE || (order == RASTER_TESTS_TWICE && routine->key->depth_write))
        fragment_test_depth_and_stencil(routine, coverage, true);
    if (order != RASTER_TESTS_EARLY)
        count_samples(routine, coverage);
    for (unsigned attachment = 0; attachment < VK_MAX_COLOR_ATTACHMENTS; attachment++) {
        if (routine->key->colors[attachment].format)
            fragment_write_color(routine, attachment, coverage);
    }
}

/* `routine` is the first of `count` vectors that run together. */
static void shade(struct fragment_routine *routine, unsigned count)
{
    struct ir_builder *b = routine->b;
    enum raster_test_order order = raster_order_tests(routine->pipeline, routine->key);
    ir_ref alive = ir_imm_bool(b, false);
    for (unsigned i = 0; i < count; i++) {
        test_before_shader(&routine[i], order);
        alive = ir_ior(b, alive, routine[i].alive);
    }
    if (!routine->pipeline->fragment_shader || routine->prepass)
        return;

    bool may_be_empty =
        !ir_is_const(b, alive) && (routine->coverage.samples[0] != routine->rasterised.samples[0] || routine->sample);
    ir_push_if(b, may_be_empty ? ir_ine_imm(b, ir_lane_bits(b, alive), 0) : ir_imm_bool(b, true));
    run_shader(routine, count);
    for (unsigned i = 0; i < count; i++)
        write_results(&routine[i], order);
    ir_pop_if(b, 0, NULL);
}

/* Each lane's `quad` has its coverage from bit `shift` on. It is IR_NONE if every sample is covered. */
static void shade_samples(struct fragment_routine *routine, ir_ref quad, unsigned shift)
{
    struct ir_builder *b = routine->b;
    routine->planes = routine->tile;
    if (routine->key->sample_shading) {
        routine->sample = raster_push_loop(b);
        ir_ref skipped = ir_imul_imm(b, routine->sample, RASTER_PLANE_PITCH * sizeof(uint32_t));
        routine->planes = ir_iadd(b, routine->tile, ir_u2u(b, 64, skipped));
        quad = quad ? ir_ushr(b, quad, ir_ishl_imm(b, routine->sample, 2)) : IR_NONE;
    }
    for (unsigned sample = 0; sample < routine->sample_count; sample++) {
        ir_ref bit = ir_ishl_imm(b, raster_lane_pattern(b, (uint8_t[]){1, 2, 4, 8}, 4), shift + 4 * sample);
        routine->rasterised.samples[sample] = quad ? ir_ine_imm(b, ir_iand(b, quad, bit), 0) : ir_imm_bool(b, true);
    }
    struct fragment_routine rows[CPU_MAX_INTERLEAVED] = {*routine};
    for (unsigned i = 1; i < routine->rows; i++) {
        rows[i] = *routine;
        rows[i].offsets[0] = ir_iadd_imm(b, routine->offsets[0], i * RASTER_QUAD_ROW_BYTES);
        rows[i].y = ir_fadd_imm(b, routine->y, 2 * i);
    }
    shade(rows, routine->rows);
    if (routine->sample)
        raster_pop_loop(b, routine->sample, 1, ir_imm32(b, routine->key->samples));
}

/* Twice the number of the quad, from the bits of its offset at `shift`. */
static ir_ref quad_coordinate(struct ir_builder *b, ir_ref offset, unsigned shift)
{
    return ir_iand_imm(b, ir_ushr_imm(b, offset, shift - 1), RASTER_TILE_SIZE - 2);
}

/* A word for each quad, in all of its lanes. */
static ir_ref load_for_quads(struct ir_builder *b, ir_ref base, ir_ref offset)
{
    static const uint8_t quad_of_lane[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    return ir_permute_lanes(b, raster_load_row(b, base, offset, IR_ACCESS_CONSTANT),
                            raster_lane_pattern(b, quad_of_lane, CPU_MAX_WIDTH));
}

static void loop_over_quads(struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    const unsigned quad_count = routine->pipeline->width / 4;
    ir_ref list = raster_pointer_argument(b, RASTER_ARGUMENT_QUADS);
    ir_ref end = ir_imul_imm(b, raster_word_argument(b, RASTER_ARGUMENT_QUAD_COUNT), sizeof(uint32_t));

    ir_ref position = raster_push_loop(b);
    for (unsigned i = 0; i < quad_count; i++) {
        ir_ref word = raster_load_word(b, list, ir_iadd_imm(b, position, i * sizeof(uint32_t)));
        routine->offsets[i] = ir_iand_imm(b, word, RASTER_QUAD_OFFSET);
    }
    ir_ref quad = load_for_quads(b, list, position);
    routine->triangle = quad;
    routine->x = ir_i2f(
        b, 32, ir_ior(b, quad_coordinate(b, quad, RASTER_QUAD_X_SHIFT), raster_lane_pattern(b, (uint8_t[]){0, 1}, 2)));
    routine->y = ir_i2f(
        b, 32,
        ir_ior(b, quad_coordinate(b, quad, RASTER_QUAD_Y_SHIFT), raster_lane_pattern(b, (uint8_t[]){0, 0, 1, 1}, 4)));
    if (routine->key->samples > RASTER_QUAD_SAMPLES) {
        ir_ref offset = ir_iadd_imm(b, position, offsetof(struct raster_tile, full_coverage));
        shade_samples(routine, load_for_quads(b, routine->tile, offset), 0);
    } else {
        shade_samples(routine, quad, RASTER_QUAD_COVERAGE_SHIFT);
    }
    raster_pop_loop(b, position, quad_count * sizeof(uint32_t), end);
}

/* A vector is part of a row of quads. The list has an entry for each column of vectors, which runs down a window. */
static void loop_over_windows(struct fragment_routine *routine)
{
    static const uint8_t lane_x[] = {0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7};
    struct ir_builder *b = routine->b;
    ir_ref list = raster_pointer_argument(b, RASTER_ARGUMENT_WINDOWS);
    ir_ref end = ir_imul_imm(b, raster_word_argument(b, RASTER_ARGUMENT_WINDOW_COUNT), sizeof(uint32_t));
    routine->triangle = raster_word_argument(b, RASTER_ARGUMENT_TRIANGLE);
    const struct ir_shader *shader = routine->prepass ? NULL : routine->pipeline->fragment_shader;
    unsigned rows = routine->rows = shader ? cpu_vectors_to_interleave(b->shader->arena, shader) : 1;

    ir_ref position = raster_push_loop(b);
    ir_ref first = raster_load_word(b, list, position);
    routine->x = ir_i2f(
        b, 32,
        ir_ior(b, quad_coordinate(b, first, RASTER_QUAD_X_SHIFT), raster_lane_pattern(b, lane_x, CPU_MAX_WIDTH)));
    ir_ref top =
        ir_ior(b, quad_coordinate(b, first, RASTER_QUAD_Y_SHIFT), raster_lane_pattern(b, (uint8_t[]){0, 0, 1, 1}, 4));
    ir_ref last = ir_iadd_imm(b, first, (RASTER_WINDOW_SIZE / 2 - rows) * RASTER_QUAD_ROW_BYTES);

    ir_ref values[] = {first, ir_i2f(b, 32, top)};
    ir_push_loop(b, 2, values);
    ir_set_loop_flags(b, IR_DONT_UNROLL);
    routine->offsets[0] = values[0];
    routine->y = values[1];
    shade_samples(routine, IR_NONE, 0);
    ir_break_if(b, ir_ieq(b, values[0], last), 0, NULL);
    ir_pop_loop(
        b, 2, (ir_ref[]){ir_iadd_imm(b, values[0], rows * RASTER_QUAD_ROW_BYTES), ir_fadd_imm(b, values[1], 2 * rows)},
        NULL);

    raster_pop_loop(b, position, sizeof(uint32_t), end);
}

void raster_build_fragment_routine(struct ir_shader *shader, const struct raster_variant *variant,
                                   enum raster_routine kind, const struct cpu_bindings *example)
{
    const struct raster_fragment_key *key = &variant->key.fragment;
    struct ir_builder b;
    ir_builder_init(&b, shader, &shader->main);
    struct fragment_routine routine = {
        .b = &b,
        .pipeline = variant->pipeline,
        .resources = variant->pipeline->resources,
        .key = key,
        .whole_windows = kind == RASTER_ROUTINE_WINDOWS || kind == RASTER_ROUTINE_PREPASS_WINDOWS,
        .prepass = kind == RASTER_ROUTINE_PREPASS || kind == RASTER_ROUTINE_PREPASS_WINDOWS,
        .rows = 1,
        .sample_count = key->sample_shading ? 1 : key->samples,
        .tile = raster_pointer_argument(&b, RASTER_ARGUMENT_TILE),
    };
    routine.resources.example = example;
    if (routine.whole_windows)
        loop_over_windows(&routine);
    else
        loop_over_quads(&routine);
    ir_builder_finish(&b);
}
