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

/* Helper lanes get values from outside the triangle, so they run only if they are needed or can do no harm. */
static bool runs_helpers(const struct cpu_graphics_pipeline *pipeline)
{
    const struct ir_shader_info *info = &pipeline->fragment_shader->info;
    return info->uses_derivatives || info->uses_subgroups || pipeline->fragment_traits.harmless;
}

static void run_shader(struct fragment_routine *routine, unsigned count)
{
    struct ir_builder *b = routine->b;
    const struct ir_shader *shader = routine->pipeline->fragment_shader;
    struct cpu_interleaved vectors[CPU_MAX_INTERLEAVED];
    for (unsigned i = 0; i < count; i++) {
        prepare_shader(&routine[i]);
        vectors[i] = (struct cpu_interleaved){ir_imm_bool(b, true), &routine[i]};
    }

    bool with_helpers = runs_helpers(routine->pipeline) || count > 1 || ir_is_const(b, routine->alive);
    if (!with_helpers)
        ir_push_if(b, routine->alive);
    cpu_embed_interleaved(b, shader, cpu_texture_inliner(&routine->resources), lower, vectors, count);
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

/* `quads` has a value for each vector, in which a lane's coverage starts at bit `shift`. It is NULL if every sample is
 * covered. */
static void shade_samples(struct fragment_routine *vectors, const ir_ref *quads, unsigned shift)
{
    struct ir_builder *b = vectors->b;
    ir_ref own = vectors->key->sample_shading ? raster_push_loop(b) : IR_NONE, zero = ir_imm32(b, 0);
    ir_ref skipped = ir_imul_imm(b, own ? own : zero, RASTER_PLANE_PITCH * sizeof(uint32_t));
    for (unsigned i = 0; i < vectors->together; i++) {
        vectors[i].sample = own;
        vectors[i].planes = ir_iadd(b, vectors->tile, ir_u2u(b, 64, skipped));
        ir_ref quad = quads ? ir_ushr(b, quads[i], ir_ishl_imm(b, own ? own : zero, 2)) : IR_NONE;
        for (unsigned sample = 0; sample < vectors->sample_count; sample++) {
            ir_ref bit = ir_ishl_imm(b, raster_lane_pattern(b, (uint8_t[]){1, 2, 4, 8}, 4), shift + 4 * sample);
            vectors[i].rasterised.samples[sample] =
                quad ? ir_ine_imm(b, ir_iand(b, quad, bit), 0) : ir_imm_bool(b, true);
        }
    }
    shade(vectors, vectors->together);
    if (own)
        raster_pop_loop(b, own, 1, ir_imm32(b, vectors->key->samples));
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

/* Returns the words of the quads at this position in the list. */
static ir_ref place_quads(struct fragment_routine *routine, ir_ref position)
{
    struct ir_builder *b = routine->b;
    ir_ref list = raster_pointer_argument(b, RASTER_ARGUMENT_QUADS);
    for (unsigned i = 0; i < routine->pipeline->width / 4; i++) {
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
    return quad;
}

static void loop_over_quads(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    const unsigned step = routine->pipeline->width / 4 * sizeof(uint32_t);
    ir_ref end = ir_imul_imm(b, raster_word_argument(b, RASTER_ARGUMENT_QUAD_COUNT), sizeof(uint32_t));

    ir_ref position = raster_push_loop(b), quads[RASTER_QUAD_VECTORS];
    struct fragment_routine vectors[RASTER_QUAD_VECTORS] = {0};
    for (unsigned i = 0; i < routine->together; i++) {
        vectors[i] = *routine;
        quads[i] = place_quads(&vectors[i], ir_iadd_imm(b, position, i * step));
    }
    bool has_full_coverage = routine->key->samples > RASTER_QUAD_SAMPLES;
    if (has_full_coverage)
        quads[0] =
            load_for_quads(b, routine->tile, ir_iadd_imm(b, position, offsetof(struct raster_tile, full_coverage)));
    shade_samples(vectors, quads, has_full_coverage ? 0 : RASTER_QUAD_COVERAGE_SHIFT);
    raster_pop_loop(b, position, routine->together * step, end);
}

/* A vector is part of a row of quads. The list has an entry for each column of vectors, which runs down a window. */
static void loop_over_windows(struct fragment_routine *routine)
{
    static const uint8_t lane_x[] = {0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7};
    struct ir_builder *b = routine->b;
    ir_ref list = raster_pointer_argument(b, RASTER_ARGUMENT_WINDOWS);
    ir_ref end = ir_imul_imm(b, raster_word_argument(b, RASTER_ARGUMENT_WINDOW_COUNT), sizeof(uint32_t));
    routine->triangle = raster_word_argument(b, RASTER_ARGUMENT_TRIANGLE);
    const unsigned rows = routine->together;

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
    struct fragment_routine vectors[CPU_MAX_INTERLEAVED] = {0};
    for (unsigned i = 0; i < rows; i++) {
        vectors[i] = *routine;
        vectors[i].offsets[0] = ir_iadd_imm(b, values[0], i * RASTER_QUAD_ROW_BYTES);
        vectors[i].y = i ? ir_fadd_imm(b, values[1], 2 * i) : values[1];
    }
    shade_samples(vectors, NULL, 0);
    ir_break_if(b, ir_ieq(b, values[0], last), 0, NULL);
    ir_pop_loop(
        b, 2, (ir_ref[]){ir_iadd_imm(b, values[0], rows * RASTER_QUAD_ROW_BYTES), ir_fadd_imm(b, values[1], 2 * rows)},
        NULL);

    raster_pop_loop(b, position, sizeof(uint32_t), end);
}

/* Vectors that run together may cover the same samples. All are tested before the first is shaded, and written in order
 * after the last. */
static bool quads_may_interleave(const struct cpu_graphics_pipeline *pipeline, const struct raster_fragment_key *key)
{
    bool may_pass_later = raster_order_tests(pipeline, key) == RASTER_TESTS_TWICE && key->depth_write &&
                          (key->depth_compare == VK_COMPARE_OP_NOT_EQUAL || key->depth_bounds_test);
    return runs_helpers(pipeline) && !pipeline->fragment_traits.reads_attachments && !may_pass_later &&
           key->samples <= RASTER_QUAD_SAMPLES;
}

/* The helper lanes of a whole window are inside the triangle. */
static unsigned choose_together(const struct fragment_routine *routine, enum raster_routine kind)
{
    const struct ir_shader *shader = routine->pipeline->fragment_shader;
    bool is_quads = kind == RASTER_ROUTINE_QUADS;
    if (!shader || !(is_quads ? quads_may_interleave(routine->pipeline, routine->key) : kind == RASTER_ROUTINE_WINDOWS))
        return 1;
    unsigned together =
        cpu_vectors_to_interleave(routine->b->shader->arena, shader, cpu_texture_inliner(&routine->resources));
    return is_quads ? MIN(together, RASTER_QUAD_VECTORS) : together;
}

void raster_build_fragment_routine(struct ir_shader *shader, const struct raster_variant *variant,
                                   enum raster_routine kind, const struct cpu_example *example)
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
        .sample_count = key->sample_shading ? 1 : key->samples,
        .tile = raster_pointer_argument(&b, RASTER_ARGUMENT_TILE),
    };
    routine.resources.example = example;
    routine.together = choose_together(&routine, kind);
    if (routine.whole_windows)
        loop_over_windows(&routine);
    else
        loop_over_quads(&routine);
    ir_builder_finish(&b);
}
