/* scoria-compile: compiles and links SPIR-V or dumped IR with no device. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#include "compiler/ir/header.h"
#include "tools/compile/tool.h"
#include "util/debug.h"

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2 };

enum output { OUTPUT_IR = BIT(0), OUTPUT_FINAL = BIT(1), OUTPUT_ASM = BIT(2), OUTPUT_STATS = BIT(3) };

static const char *const output_names[] = {"ir", "final", "asm", "stats"};

static const struct {
    const char *name;
    const struct offline_compiler *compiler;
    enum debug_variable flags;
} targets[] = {
    {"cpu", &cpu_offline_compiler, DEBUG_VARIABLE_SCORIA},
    {"navi21", &amd_offline_compiler, DEBUG_VARIABLE_RADV},
    {"dg2", &intel_offline_compiler, DEBUG_VARIABLE_INTEL},
};

static const char usage[] =
    "usage: scoria-compile [OPTION]... FILE...\n"
    "Compiles and links the stages of one pipeline. A FILE is SPIR-V, a dump of the IR, or - for standard input.\n"
    "\n"
    "  -t, --target NAME        cpu (the default), navi21 or dg2\n"
    "  -p, --print LIST         any of: ir (the default; after linking), final (the IR that code is made from),\n"
    "                           asm, stats; or none\n"
    "      --passes LIST        run only these passes on what was read; none runs nothing, help lists them\n"
    "  -e, --entry NAME         the entry point of each SPIR-V file after it (default: the first)\n"
    "  -c, --constant ID=VALUE  set a specialisation constant: an integer, a float with a point, true or false\n"
    "  -h, --help\n"
    "      --version\n"
    "\n"
    "NIR_DEBUG=help and SCORIA_DEBUG=help list the debug flags, which work as in the driver.\n";

struct input {
    const char *path, *entry_point;
};

struct job {
    const struct offline_compiler *compiler;
    unsigned outputs;
    const char *passes;
    ARRAY(struct input) inputs;
    ARRAY(struct compiler_constant) constants;
    const char *place; /* what a failure is blamed on */
    int argc;
    char **argv;
};

static _Noreturn void usage_error(const char *problem, const char *text, size_t length)
{
    debug_message("%s \"%.*s\"; see scoria-compile --help", problem, (int)length, text);
    exit(EXIT_USAGE);
}

static const struct offline_compiler *parse_target(const char *text)
{
    struct debug_item item = {text, 0};
    debug_list_next(&text, "", &item);
    for (unsigned i = 0; i < ARRAY_SIZE(targets); i++) {
        if (debug_item_is(item, targets[i].name)) {
            debug_read_variable(targets[i].flags);
            return targets[i].compiler;
        }
    }
    usage_error("there is no target", item.text, item.length);
}

static unsigned parse_outputs(const char *list)
{
    unsigned outputs = 0;
    for (struct debug_item item; debug_list_next(&list, DEBUG_SEPARATORS, &item);) {
        unsigned i = 0;
        while (i < ARRAY_SIZE(output_names) && !debug_item_is(item, output_names[i]))
            i++;
        if (i < ARRAY_SIZE(output_names))
            outputs |= BIT(i);
        else if (!debug_item_is(item, "none"))
            usage_error("cannot print", item.text, item.length);
    }
    return outputs;
}

static struct compiler_constant parse_constant(const char *text)
{
    char *end;
    unsigned long id = strtoul(text, &end, 10);
    const char *rest = end + strspn(end, " ");
    struct debug_item value;
    if (end != text && id <= UINT32_MAX && *rest++ == '=' && debug_list_next(&rest, "", &value)) {
        if (debug_item_is(value, "true") || debug_item_is(value, "false"))
            return (struct compiler_constant){id, debug_item_is(value, "true")};
        errno = 0;
        int base = strpbrk(value.text, "xX") ? 16 : 10;
        uint64_t bits =
            strchr(value.text, '.') ? float_to_bits(strtof(value.text, &end)) : strtoull(value.text, &end, base);
        if (end == value.text + value.length && !errno)
            return (struct compiler_constant){id, bits};
    }
    usage_error("expected ID=VALUE, not", text, strlen(text));
}

static const char *parse_passes(const char *list)
{
    struct debug_item unknown;
    if (!tool_find_unknown_pass(list, &unknown))
        return list;
    if (!debug_item_is(unknown, "help"))
        usage_error("there is no pass", unknown.text, unknown.length);
    tool_list_passes();
    exit(EXIT_SUCCESS);
}

static void parse_options(struct arena *arena, struct job *job)
{
    enum { OPTION_FILE = 1, OPTION_PASSES, OPTION_VERSION };
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'},   {"print", required_argument, NULL, 'p'},
        {"entry", required_argument, NULL, 'e'},    {"passes", required_argument, NULL, OPTION_PASSES},
        {"constant", required_argument, NULL, 'c'}, {"version", no_argument, NULL, OPTION_VERSION},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    const char *entry_point = NULL;
    opterr = 0;
    for (int option; (option = getopt_long(job->argc, job->argv, "-:t:p:e:c:h", options, NULL)) != -1;) {
        const char *argument = job->argv[optind - 1];
        switch (option) {
        case OPTION_FILE: array_push(arena, &job->inputs, (struct input){optarg, entry_point}); break;
        case 't': job->compiler = parse_target(optarg); break;
        case 'p': job->outputs = parse_outputs(optarg); break;
        case 'e': entry_point = optarg; break;
        case 'c': array_push(arena, &job->constants, parse_constant(optarg)); break;
        case OPTION_PASSES: job->passes = parse_passes(optarg); break;
        case OPTION_VERSION: puts("scoria-compile " SCORIA_VERSION); exit(EXIT_SUCCESS);
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        case ':': usage_error("a value is missing after", argument, strlen(argument));
        default: usage_error("there is no option", argument, strlen(argument));
        }
    }
    for (; optind < job->argc; optind++)
        array_push(arena, &job->inputs, (struct input){job->argv[optind], entry_point});
    if (!job->inputs.count) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    /* An entry point that only follows the files is meant for them. */
    array_for_each (input, &job->inputs) {
        if (!array_last(&job->inputs).entry_point)
            input->entry_point = entry_point;
    }
}

static void load_stages(struct arena *arena, struct job *job, struct ir_shader *stages[IR_STAGE_COUNT])
{
    array_for_each (input, &job->inputs) {
        job->place = input->path;
        struct compiler_source source = {.stage = IR_STAGE_NONE,
                                         .entry_point = input->entry_point,
                                         .constants = job->constants.items,
                                         .constant_count = job->constants.count};
        struct ir_shader *shader = tool_read_shader(arena, job->compiler->target, input->path, source);
        tool_add_stage(stages, shader);
        if (!job->passes)
            compiler_preprocess(shader);
    }
    if (job->inputs.count > 1)
        job->place = arena_printf(arena, "%s and the other stages", job->inputs.items[0].path);
}

static void generate_code(struct arena *arena, const struct job *job, struct offline_pipeline *pipeline)
{
    uint32_t flags = (job->outputs & OUTPUT_FINAL ? DEBUG_FINAL_IR : 0) |
                     (job->outputs & OUTPUT_ASM ? DEBUG_DISASSEMBLY : 0) |
                     (job->outputs & OUTPUT_STATS ? DEBUG_STATS : 0);
    debug_settings.flags |= flags;
    debug_settings.results = flags;
    tool_add_stand_ins(pipeline->stages);
    tool_find_bindings(arena, pipeline);
    job->compiler->compile(arena, pipeline);
}

static void run(struct arena *arena, void *data)
{
    struct job *job = data;
    struct offline_pipeline pipeline = {0};
    parse_options(arena, job);
    load_stages(arena, job, pipeline.stages);
    if (job->passes)
        tool_run_passes(pipeline.stages, job->passes);
    else
        compiler_link(pipeline.stages);

    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (pipeline.stages[stage] && job->outputs & OUTPUT_IR)
            ir_print_shader(stdout, pipeline.stages[stage]);
    }
    if (job->passes && !(job->outputs & ~OUTPUT_IR))
        return;
    /* Code can only be made from what has had every pass that is not optional. */
    if (job->passes)
        tool_run_passes(pipeline.stages, "preprocess,link");
    generate_code(arena, job, &pipeline);
}

int main(int argc, char **argv)
{
    struct job job = {targets[0].compiler, OUTPUT_IR, .place = "scoria-compile", .argc = argc, .argv = argv};
    struct arena arena = {0};
    debug_settings.flags |= DEBUG_IDENTIFY;
    bool compiled = arena_run(&arena, run, &job) == ARENA_OK;
    bool written = !fflush(stdout) && !ferror(stdout);
    if (!compiled)
        debug_message("%s:%s%s", job.place, isdigit((unsigned char)*arena.message) ? "" : " ", arena.message);
    else if (!written)
        debug_message("cannot write the output: %s", strerror(errno));
    arena_finish(&arena);
    return compiled && written ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
