/* The debug flags and the command line, through scoria-compile. */
#include <stdio.h>

#include "run_tool.h"

#define PAIR " pair.vert.spv pair.frag.spv"

static void test_no_flag_no_output(UNUSED void **state)
{
    struct tool_result result = run_tool("NIR_DEBUG=' ,' SCORIA_DEBUG= SCORIA_DUMP_DIR= compile -p none" PAIR);
    assert_int_equal(result.status, 0);
    assert_string_equal(result.out, "");
    assert_string_equal(result.err, "");
}

static void test_print_shows_linking(UNUSED void **state)
{
    struct tool_result result = run_tool("NIR_DEBUG=print compile" PAIR);
    assert_has(result.err, "/// ir_split_io_arrays (vs ");
    assert_has(result.err, " \"parts[2]\" (slot=34");
    assert_has(result.err, "/// ir_remove_unread_outputs (vs ");
    assert_has(result.err, "/// ir_pack_varyings (fs ");
    assert_lacks(result.err, "ir_propagate_outputs");
    assert_int_equal(count_in(result.err, "/// "), count_in(result.err, ")\nshader: MESA_SHADER_"));
    assert_has(result.err, "fsin");
    assert_lacks(result.out, "fsin");
    assert_has(result.out, "load_constant");
}

static void test_print_one_stage(UNUSED void **state)
{
    static const char *const stages[][2] = {
        {"vs", "VERTEX"},   {"tcs", "TESS_CTRL"}, {"tes", "TESS_EVAL"}, {"gs", "GEOMETRY"},
        {"fs", "FRAGMENT"}, {"cs", "COMPUTE"},    {"ts", "TASK"},       {"ms", "MESH"},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(stages); i++) {
        char command[256], line[64];
        sprintf(command,
                "export NIR_DEBUG=print_%s; compile pair.vert.spv patch.*.spv strips.*.spv; compile count.*.spv;"
                "compile launch.*.spv",
                stages[i][0]);
        sprintf(line, "shader: MESA_SHADER_%s\n", stages[i][1]);
        const char *err = run_tool(command).err;
        assert_has(err, line);
        assert_int_equal(count_in(err, line), count_in(err, "shader: "));
    }
}

static void test_spelling(UNUSED void **state)
{
    struct tool_result result = run_tool("NIR_DEBUG=$' Print_FS , bo\\e[2Jgus\\r\\n' compile" PAIR);
    assert_int_equal(result.status, 0);
    assert_has(result.err, "scoria: NIR_DEBUG has no flag \"bo\\x1b[2Jgus\"; NIR_DEBUG=help lists them\n");
    assert_has(result.err, "MESA_SHADER_FRAGMENT");

    const char *help = run_tool("NIR_DEBUG=help SCORIA_DEBUG=HELP NIR_SKIP=help compile --version").err;
    assert_has(help, "\n  print_consts print_const ");
    assert_has(help, "SCORIA_DEBUG takes a list of:\n  spirv ");
    assert_int_equal(count_in(help, "\n  ir_pack_varyings\n"), 1);
    assert_lacks(help, "ir_lower_io");
}

static void test_print_consts(UNUSED void **state)
{
    const char *use = " /*(0x40000000, 0x3f000000) = (2.000000, 0.500000)*/";
    assert_has(run_tool("NIR_DEBUG=print_consts compile --passes none pair.vert.spv").out, use);
    assert_has(run_tool("NIR_DEBUG=print_const compile --passes none pair.vert.spv").out, use);
    assert_lacks(run_tool("NIR_DEBUG=print_const compile --passes none pair.vert.spv | compile --passes none -").out,
                 use);
}

#define DEAD_CODE_SHADER(header)                                                         \
    "printf 'shader: MESA_SHADER_COMPUTE\\n" header "main\\n32 dead = load_const (1)\\n" \
    "32 x = load_const (4)\\nstore_shared x, x (align=4)\\nend\\n' > $WORK/a; "

static void test_diff(UNUSED void **state)
{
    assert_string_equal(
        run_tool(DEAD_CODE_SHADER("name: a\\n") "NIR_DEBUG=diff compile --passes opt_dead_code $WORK/a").err,
        "/// ir_opt_dead_code (cs 00000000 a)\n-    vec1 32 ssa_1 = load_const (0x00000001 /* 0.000000 */)\n");
}

static void test_print_internal(UNUSED void **state)
{
    assert_string_equal(run_tool(DEAD_CODE_SHADER("internal: true\\n") "NIR_DEBUG=print compile $WORK/a").err, "");
    assert_has(run_tool(DEAD_CODE_SHADER("internal: true\\n") "NIR_DEBUG=print,print_internal compile $WORK/a").err,
               "\ninternal: true\n");
}

static void test_skip(UNUSED void **state)
{
    struct tool_result result =
        run_tool("NIR_SKIP='NIR_remove_unread_outputs, lower_io,nothing,pack_varyings' compile" PAIR);
    assert_has(result.out, "outputs_written: 0x0000002700000001\n");
    assert_string_equal(result.err, "scoria: NIR_SKIP: the pass \"lower_io\" is not optional, so it runs\n"
                                    "scoria: NIR_SKIP: there is no pass \"nothing\"; NIR_SKIP=help lists them\n");
}

static void test_time(UNUSED void **state)
{
    const char *err = run_tool("NIR_DEBUG=time compile" PAIR " 2>&1 >/dev/null | tr -s ' '").out;
    assert_has(err, "/// time by pass\npass runs changes microseconds\n");
    assert_has(err, "\nir_lower_io 4 2 ");
    assert_has(err, "\ntotal ");
}

static void test_filter(UNUSED void **state)
{
    const char *err =
        run_tool("SCORIA_DUMP_FILTER=$(sha1sum pair.frag.spv | cut -c1-6) NIR_DEBUG=print compile" PAIR).err;
    assert_has(err, "MESA_SHADER_FRAGMENT");
    assert_lacks(err, "MESA_SHADER_VERTEX");
    assert_has(run_tool("SCORIA_DUMP_FILTER='other, main' NIR_DEBUG=print compile" PAIR).err, "MESA_SHADER_VERTEX");
    assert_string_equal(run_tool("SCORIA_DUMP_FILTER=other NIR_DEBUG=print compile" PAIR).err, "");
}

static void test_dump_directory(UNUSED void **state)
{
    struct tool_result result =
        run_tool("SCORIA_DUMP_DIR=$WORK/new NIR_DEBUG=print compile -p none" PAIR "; ls $WORK/new | wc -l;"
                 "compile --passes none $WORK/new/$(sha1sum pair.frag.spv | cut -c1-40).fs.txt | head -1");
    assert_string_equal(result.err, "");
    assert_string_equal(result.out, "2\nshader: MESA_SHADER_FRAGMENT\n");

    result = run_tool("SCORIA_DUMP_DIR=$WORK/a/b NIR_DEBUG=print compile" PAIR);
    assert_has(result.err, ".txt: No such file or directory\n/// ");
}

static void test_names_stay_text(UNUSED void **state)
{
    struct tool_result result = run_tool(DEAD_CODE_SHADER(
        "name: ../\\e[2J\\\\x0ashader: x\\n") "SCORIA_DUMP_DIR=$WORK/d NIR_DEBUG=print compile -p none $WORK/a;"
                                              "ls $WORK/d | tr -d 0-9a-f; cat $WORK/d/*");
    assert_has(result.out, "-.s.txt\n/// ");
    assert_has(result.out, "\nname: ../\\x1b[2J\\x0ashader: x\n");
    assert_lacks(result.out, "\x1b");
}

/* Only root can make a program run as somebody else, and only where the file system allows it. */
static void test_set_uid_ignores_flags(UNUSED void **state)
{
    struct tool_result result =
        run_tool("cp \"$tool\" $(command -v id) $WORK && chgrp 65534 $WORK/* 2> /dev/null && chmod g+s $WORK/* &&"
                 "[ $($WORK/id -g) != $(id -g) ] || exit 77;"
                 "NIR_DEBUG=print,help SCORIA_DEBUG=spirv NIR_SKIP=x $WORK/scoria-compile -p none" PAIR);
    if (result.status == 77)
        skip();
    assert_int_equal(result.status, 0);
    assert_string_equal(result.err, "");
}

static void test_source_lines(UNUSED void **state)
{
    const char *line = "pair.vert:12: never_read = sin(at.xyxy);\"\n";
    assert_has(run_tool("compile lines.spv").out, line);
    assert_has(run_tool("compile debug_info.spv").out, line);
    assert_string_equal(
        run_tool("code() { compile $1 | grep ssa_; }; diff <(code lines.spv) <(code pair.vert.spv)").out, "");
}

static void test_scoria_debug(UNUSED void **state)
{
    const char *err = run_tool("SCORIA_DEBUG=spirv compile count.comp.spv").err;
    assert_has(err, "/// SPIR-V (cs ");
    assert_has(err, "\nOpCapability 1\n");
    assert_has(err, "\nOpEntryPoint 5 4 \"main\"");
    assert_int_equal(
        run_tool("SCORIA_DUMP_DIR=$WORK SCORIA_DEBUG=spirv compile count.comp.spv; cmp count.comp.spv $WORK/*.spv")
            .status,
        0);
    assert_has(run_tool("SCORIA_DEBUG=preoptir compile count.comp.spv").err, "/// loaded IR (cs ");
    assert_has(run_tool("SCORIA_DEBUG=sharedpayload compile launch.task.spv").out, "\nshared-size: 40\n");
}

static void test_targets(UNUSED void **state)
{
    static const char *const targets[][3] = {
        {"cpu", "SCORIA_DEBUG=shaders,stats", "ret"},
        {"navi21", "RADV_DEBUG=shaders,shaderstats", "s_endpgm"},
        {"DG2", "INTEL_DEBUG=cs SCORIA_DEBUG=stats", "EOT"},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(targets); i++) {
        char command[256];
        sprintf(command, "%s compile -t %s -p none count.comp.spv", targets[i][1], targets[i][0]);
        const char *err = run_tool(command).err;
        assert_has(err, "/// final IR (cs ");
        assert_has(err, "/// disassembly (cs ");
        assert_has(err, targets[i][2]);
        assert_has(err, "\ninstructions: ");

        sprintf(command, "compile -t %s -p stats count.comp.spv", targets[i][0]);
        struct tool_result result = run_tool(command);
        assert_ptr_equal(result.out, strstr(result.out, "/// statistics (cs "));
        assert_string_equal(result.err, "");
    }
    assert_string_equal(run_tool("RADV_DEBUG=shaders INTEL_DEBUG=cs compile count.comp.spv").err, "");
}

static void test_constants(UNUSED void **state)
{
    assert_has(run_tool("compile -c 3=0x1234 count.comp.spv").out, "load_const (0x00001234");
}

static void test_bad_input(UNUSED void **state)
{
    static const struct {
        const char *command;
        int status;
        const char *message;
    } cases[] = {
        {"compile missing", 1, "scoria: missing: No such file or directory\n"},
        {"compile .", 1, "scoria: .: Is a directory\n"},
        {"compile - < /dev/null", 1, "-: the file is empty\n"},
        {"head -c 101 pair.vert.spv | compile -", 1, "-: byte 101: the SPIR-V ends inside a word\n"},
        {"head -c 400 pair.vert.spv | compile -", 1, "scoria: -: "},
        {"echo hello | compile -", 1, "-:1: expected a first line such as"},
        {"printf 'shader: MESA_SHADER_MESH\\nshared-size: x\\n' | compile -", 1,
         "-:2: \"shared-size\" cannot be \"x\""},
        {"printf 'shader: MESA_SHADER_MESH\\n\\nmain\\n  jump\\nend\\n' | compile -", 1, "-:4:3: "},
        {"compile pair.frag.spv launch.frag.spv", 1, "launch.frag.spv: a pipeline has one fs stage"},
        {"compile pair.frag.spv count.comp.spv", 1, "count.comp.spv: no pipeline has both this stage and"},
        {"compile pair.frag.spv | sed s/slot=5/slot=12/ | compile -", 1, "can have no such store_output of slot 12"},
        {"compile -e other pair.vert.spv", 1, "other"},
        {"compile pair.vert.spv > /dev/full", 1, "cannot write the output"},
        {"compile -t z80 pair.vert.spv", 2, "there is no target \"z80\""},
        {"compile --passes optimize,fast pair.vert.spv", 2, "there is no pass \"fast\""},
        {"compile -c 3 pair.vert.spv", 2, "expected ID=VALUE"},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        struct tool_result result = run_tool(cases[i].command);
        assert_has(result.err, cases[i].message);
        assert_int_equal(result.status, cases[i].status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_flag_no_output),
        cmocka_unit_test(test_print_shows_linking),
        cmocka_unit_test(test_print_one_stage),
        cmocka_unit_test(test_spelling),
        cmocka_unit_test(test_print_consts),
        cmocka_unit_test(test_diff),
        cmocka_unit_test(test_print_internal),
        cmocka_unit_test(test_skip),
        cmocka_unit_test(test_time),
        cmocka_unit_test(test_filter),
        cmocka_unit_test(test_dump_directory),
        cmocka_unit_test(test_names_stay_text),
        cmocka_unit_test(test_set_uid_ignores_flags),
        cmocka_unit_test(test_source_lines),
        cmocka_unit_test(test_scoria_debug),
        cmocka_unit_test(test_targets),
        cmocka_unit_test(test_constants),
        cmocka_unit_test(test_bad_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
