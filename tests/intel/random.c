/* Random shaders give the interpreter's result as Xe-HPG code on the simulator, at each width. Intel's assembler must
 * read that code as our disassembler does, and decoding must give back what was encoded. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/passes/opt.h"
#include "engine.h"
#include "intel/compiler/compiler.h"
#include "library/random_shader.h"
#include "vulkan/offline_layout.h"

enum { SET_SURFACE = 1, SCRATCH_SURFACE = 8, SCRATCH_THREADS = 2048, SURFACE_POINTER_SHIFT = 4 };

static FILE *all_code;

static struct intel_shader compile(struct ir_shader *shader, unsigned width)
{
    const struct offline_binding bindings[] = {{0, {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}},
                                               {0, {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}}};
    const struct offline_pipeline pipeline = {.bindings = bindings, .binding_count = ARRAY_SIZE(bindings)};
    struct vk_pipeline_layout layout = vk_offline_layout(shader->arena, &pipeline, intel_descriptor_size);
    struct intel_shader result;
    ir_lower_to_scalar(shader);
    ir_optimize(shader);
    intel_compile(shader, &(struct intel_compile_options){&layout, width}, &result);
    return result;
}

static void run(struct arena *arena, const struct intel_shader *shader, struct random_memory *memory)
{
    struct engine engine;
    engine_begin(&engine);
    uint32_t pitch = align_up(shader->scratch_size + 1, INTEL_SURFACE_STATE_BYTES);
    memcpy(engine.memory + ENGINE_DATA, memory, sizeof *memory);
    memcpy(engine.memory + ENGINE_CODE, shader->code, shader->code_size);
    /* The layout has the highest binding first. */
    engine_set_surface(&engine, SET_SURFACE + 1, INTEL_SURFACE_BUFFER, ENGINE_DATA, sizeof memory->input, 1);
    engine_set_surface(&engine, SET_SURFACE, INTEL_SURFACE_BUFFER, ENGINE_DATA + offsetof(struct random_memory, output),
                       sizeof memory->output, 1);
    engine_set_surface(&engine, SCRATCH_SURFACE, INTEL_SURFACE_SCRATCH, ENGINE_SCRATCH, SCRATCH_THREADS, pitch);
    ENGINE_EMIT(&engine, compute_front_end, .max_threads = SCRATCH_THREADS,
                .scratch_surface = SCRATCH_SURFACE * INTEL_SURFACE_STATE_BYTES >> SURFACE_POINTER_SHIFT);
    /* The set's handle is all that these shaders take from the root. */
    uint64_t set = SET_SURFACE * INTEL_SURFACE_STATE_BYTES << INTEL_HANDLE_SHIFT;
    ENGINE_EMIT(&engine, compute_walker, .has_inline_data = true, .inline_0 = set << 32,
                .width = log2_floor(shader->width / 8), .last_thread_mask = bit_mask(RANDOM_INVOCATIONS),
                .groups_x = RANDOM_WORKGROUPS, .groups_y = 1, .groups_z = 1, .kernel = ENGINE_CODE,
                .threads = shader->threads, .shared_size = 3, .barriers = shader->uses_barrier);
    if (!engine_run(&engine))
        arena_fail(arena, "%s", engine.fault);
    memcpy(memory, engine.memory + ENGINE_DATA, sizeof *memory);
}

static void check(struct ir_shader *shader, uint64_t seed)
{
    unsigned width = INTEL_MIN_WIDTH << seed % 3;
    struct random_memory expected, actual;
    random_memory_init(&expected, seed);
    actual = expected;
    random_memory_interpret(&expected, shader, width);
    struct intel_shader compiled = compile(shader, width);
    run(shader->arena, &compiled, &actual);
    random_memory_compare(shader->arena, &expected, &actual, "code generation");
}

static void machine_code_keeps_results(UNUSED void **state)
{
    assert_true(random_shaders_pass(&intel_target, RANDOM_ALL_FEATURES & ~RANDOM_FLOAT64, 300, check));
}

static void keep_code(struct ir_shader *shader, uint64_t seed)
{
    struct intel_shader compiled = compile(shader, INTEL_MIN_WIDTH << seed % 3);
    assert_int_equal(fwrite(compiled.code, 1, compiled.code_size, all_code), compiled.code_size);
}

/* Without spaces, comments and the note that an instruction is compacted. */
static void strip(char *line)
{
    char *out = line;
    for (const char *in = line; *in && strncmp(in, "//", 2) != 0; in++) {
        if (strncmp(in, "Compacted", strlen("Compacted")) == 0)
            in += strlen("Compacted") - (in[strlen("Compacted")] != ',');
        else if (!isspace((unsigned char)*in))
            *out++ = *in;
    }
    if (out - line >= 2 && out[-1] == '}' && (out[-2] == '{' || out[-2] == ',')) {
        out -= 2;
        if (*out == ',')
            *out++ = '}';
    }
    *out = '\0';
}

static void compare_instruction(const uint64_t *code, char *theirs)
{
    struct intel_inst inst;
    uint64_t bits[2], original[2] = {code[0], code[1]};
    unsigned length = intel_decode(code, &inst);
    assert_int_not_equal(length, 0);
    if (length == INTEL_COMPACT_BYTES)
        intel_expand(code[0], original);
    intel_encode(&inst, bits);
    assert_memory_equal(bits, original, sizeof bits);

    char ours[256] = "";
    FILE *text = fmemopen(ours, sizeof ours, "w");
    assert_non_null(text);
    intel_print_inst(text, &inst);
    fclose(text);
    strip(ours);
    strip(theirs);
    assert_string_equal(ours, theirs);
}

static void intels_assembler_reads_the_same(UNUSED void **state)
{
    if (!getenv("IGA"))
        skip();
    char path[] = "/tmp/scoria-code-XXXXXX", line[512];
    all_code = fdopen(mkstemp(path), "w+");
    assert_non_null(all_code);
    assert_true(random_shaders_pass(&intel_target, RANDOM_ALL_FEATURES & ~RANDOM_FLOAT64, 60, keep_code));
    long size = ftell(all_code), at = 0;
    uint64_t *code = test_calloc(1, size + INTEL_INST_BYTES);
    rewind(all_code);
    assert_int_equal(fread(code, 1, size, all_code), size);

    snprintf(line, sizeof line, "\"$IGA\" -p=12p71 -d -n -Xprint-hex-floats %s", path);
    FILE *theirs = popen(line, "r");
    assert_non_null(theirs);
    for (; at < size && fgets(line, sizeof line, theirs); at += intel_inst_length(&code[at / 8]))
        compare_instruction(&code[at / 8], line);
    assert_int_equal(at, size);
    assert_int_equal(pclose(theirs), 0);
    test_free(code);
    fclose(all_code);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(machine_code_keeps_results),
                                       cmocka_unit_test(intels_assembler_reads_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
