/* Each line of a dump's header, with exact values, and that dumps read back. */
#include <stdio.h>

#include "run_tool.h"

#define NO_16_BIT_SLOTS                                                                      \
    "inputs_read_16bit: 0x0000\noutputs_written_16bit: 0x0000\noutputs_read_16bit: 0x0000\n" \
    "inputs_read_indirectly_16bit: 0x0000\noutputs_accessed_indirectly_16bit: 0x0000\n"

static void test_vertex_and_fragment(UNUSED void **state)
{
    const char *out = run_tool("compile pair.vert.spv pair.frag.spv").out;
    assert_ptr_equal(out, strstr(out, "shader: MESA_SHADER_VERTEX\nsource_sha1: {0x"));
    assert_has(out, "}\nname: main\nstage: 0\nnext_stage: 4\n"
                    "num_textures: 0\nnum_ubos: 0\nnum_abos: 0\nnum_ssbos: 0\nnum_images: 0\n"
                    "inputs_read: 0x0000000000010000\noutputs_written: 0x0000000100000001\n"
                    "outputs_read: 0x0000000000000000\nsystem_values_read: 0x00000000'00000000'00000a00\n"
                    "per_primitive_inputs: 0x0000000000000000\nper_primitive_outputs: 0x0000000000000000\n"
                    "per_view_outputs: 0x0000000000000000\n" NO_16_BIT_SLOTS
                    "shared: 0\nray queries: 0\ninputs: 1\noutputs: 2\nuniforms: 8\nconstants: 48\n");
    assert_has(out, "\nshader: MESA_SHADER_FRAGMENT\n");
    assert_has(out, "}\nname: main\nstage: 4\nnext_stage: -1\n"
                    "num_textures: 3\nnum_ubos: 2\nnum_abos: 0\nnum_ssbos: 1\nnum_images: 1\n"
                    "inputs_read: 0x0000000100000000\noutputs_written: 0x0000000000000020\n"
                    "outputs_read: 0x0000000000000000\nsystem_values_read: 0x00000000'00000000'00080000\n");
}

static void test_source_hash(UNUSED void **state)
{
    const char *out = run_tool("sha1sum count.comp.spv; compile count.comp.spv").out;
    char expected[128] = "source_sha1: {";
    for (const char *digits = out; digits < out + 40; digits += 8) {
        sprintf(expected + strlen(expected), "0x%.2s%.2s%.2s%.2s%s", digits + 6, digits + 4, digits + 2, digits,
                digits < out + 32 ? ", " : "}\n");
    }
    assert_has(out, expected);
}

static void test_compute(UNUSED void **state)
{
    const char *out = run_tool("compile count.comp.spv").out;
    assert_has(out, "shader: MESA_SHADER_COMPUTE\n");
    assert_has(out, "name: main\nworkgroup-size: 8, 4, 2\nshared-size: 40\nstage: 5\n");
    assert_has(out, "system_values_read: 0x00000000'00000440'00000000\n");
    assert_has(out, NO_16_BIT_SLOTS "shared: 40\nray queries: 0\ninputs: 0\noutputs: 0\nuniforms: 0\nscratch: 1200\n");
}

static void test_geometry(UNUSED void **state)
{
    const char *out = run_tool("compile strips.geom.spv").out;
    assert_has(out, "shader: MESA_SHADER_GEOMETRY\n");
    assert_has(out, "inputs_read: 0x0000000000000001\noutputs_written: 0x0000000000400001\n");
    assert_has(out, "system_values_read: 0x00000000'00000001'00040000\n");
    assert_has(out, "ray queries: 0\ninvocations: 3\nvertices in: 4\nvertices out: 7\n"
                    "input primitive: LINES_ADJACENCY\noutput primitive: TRIANGLE_STRIP\n"
                    "active_stream_mask: 0x1\nuses_end_primitive: 1\ninputs: 1\noutputs: 2\n");
}

static void test_tessellation(UNUSED void **state)
{
    const char *out = run_tool("compile patch.tesc.spv patch.tese.spv").out;
    assert_has(out, "shader: MESA_SHADER_TESS_CTRL\n");
    assert_has(out, "shader: MESA_SHADER_TESS_EVAL\n");
    assert_has(out, "stage: 1\nnext_stage: 2\n");
    assert_has(out, "outputs_written: 0x0000000104000000\noutputs_read: 0x0000000100000000\n"
                    "system_values_read: 0x00000000'00000000'80040000\n");
    assert_has(out, "inputs: 0\noutputs: 3\n");
    assert_int_equal(
        count_in(out, "tess_domain: QUADS\ntess_spacing: FRACTIONAL_ODD\ntess_winding: CW\ntess_vertices_out: 4\n"), 2);
}

static void test_task_and_mesh(UNUSED void **state)
{
    const char *out = run_tool("compile launch.task.spv launch.mesh.spv launch.frag.spv").out;
    assert_has(out, "shader: MESA_SHADER_TASK\n");
    assert_has(out, "shader: MESA_SHADER_MESH\n");
    assert_has(out, "workgroup-size: 32, 1, 1\nshared-size: 4\nstage: 6\nnext_stage: 7\n");
    assert_has(out, NO_16_BIT_SLOTS "task_payload-size: 24\nshared: 4\nray queries: 0\ninputs: 0\n");
    assert_has(out, "workgroup-size: 2, 1, 1\nshared-size: 0\nstage: 7\nnext_stage: 4\n");
    assert_has(out, "per_primitive_inputs: 0x0000000000000000\nper_primitive_outputs: 0x0000000108000000\n");
    assert_has(out, "per_primitive_inputs: 0x0000000100000000\nper_primitive_outputs: 0x0000000000000000\n");
    assert_has(out, "task_payload-size: 24\nshared: 0\nray queries: 0\n"
                    "output primitive: LINES\nmax primitives out: 3\nmax vertices out: 5\ninputs: 0\noutputs: 3\n");
}

static void test_every_dump_reads_back(UNUSED void **state)
{
    struct tool_result result =
        run_tool("for file in *.spv; do NIR_DEBUG=print compile -p final $file; done > $WORK/log 2>&1; cd $WORK;"
                 "csplit -szn 4 log '/^\\/\\/\\/ /' '{*}'; ls xx* | wc -l;"
                 "for dump in xx*; do compile --passes none $dump | diff - <(tail -n +2 $dump) >&2 || exit; done");
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    assert_true(strlen(result.out) > 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_vertex_and_fragment),
        cmocka_unit_test(test_source_hash),
        cmocka_unit_test(test_compute),
        cmocka_unit_test(test_geometry),
        cmocka_unit_test(test_tessellation),
        cmocka_unit_test(test_task_and_mesh),
        cmocka_unit_test(test_every_dump_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
