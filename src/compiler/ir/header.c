/* The header of a dump. One table gives the order and the format of its lines, for printing and for parsing. Up to
 * "constants" they are the lines that Mesa prints; the rest is what else it takes to read a shader back. */
#include "compiler/ir/header.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "compiler/ir/text.h"
#include "util/debug.h"

/* The info, and the values that are only shown. */
struct header {
    struct ir_shader_info info;
    uint32_t system_values[3];
    uint32_t inputs, outputs, vertices_in, shared;
    int32_t stage;

    /* Vulkan has no atomic counter buffers, and 16-bit values use the ordinary slots. Ray queries are refused. */
    uint32_t none;
};

enum format { DECIMAL, SIGNED, HEX, SHORT_HEX, NAMED, TEXT, SHA1, WORDS };

struct field {
    const char *key;
    uint16_t offset;
    uint8_t size, count; /* of the numbers in it */
    uint8_t format;
    uint8_t stages;
    bool unless_zero;
    const char *const *names; /* ends with NULL */
};

static const char *const stage_names[] = {
    "MESA_SHADER_VERTEX",   "MESA_SHADER_TESS_CTRL", "MESA_SHADER_TESS_EVAL",
    "MESA_SHADER_GEOMETRY", "MESA_SHADER_FRAGMENT",  "MESA_SHADER_COMPUTE",
    "MESA_SHADER_TASK",     "MESA_SHADER_MESH",      NULL,
};
static const char *const primitive_names[] = {
    "UNKNOWN",
    "POINTS",
    "LINES",
    "LINE_STRIP",
    "LINES_ADJACENCY",
    "TRIANGLES",
    "TRIANGLE_STRIP",
    "TRIANGLES_ADJACENCY",
    "QUADS",
    "ISOLINES",
    NULL,
};
static const char *const spacing_names[] = {"UNKNOWN", "EQUAL", "FRACTIONAL_ODD", "FRACTIONAL_EVEN", NULL};
static const char *const winding_names[] = {"UNKNOWN", "CW", "CCW", NULL};
static const char *const depth_layout_names[] = {"ANY", "GREATER", "LESS", "UNCHANGED", NULL};
static const char *const boolean_names[] = {"false", "true", NULL};

enum {
    ALL = BIT(IR_STAGE_COUNT) - 1,
    GEOMETRY = BIT(IR_STAGE_GEOMETRY),
    MESH = BIT(IR_STAGE_MESH),
    TASK_MESH = BIT(IR_STAGE_TASK) | MESH,
    WORKGROUPS = BIT(IR_STAGE_COMPUTE) | TASK_MESH,
};

#define MEMBER_SIZE(member) sizeof(((struct header *)NULL)->member)
#define ONE(member) offsetof(struct header, member), MEMBER_SIZE(member), 1
#define LIST(member, count) offsetof(struct header, member), MEMBER_SIZE(member) / (count), count

static const struct field fields[] = {
    {"shader", ONE(info.stage), NAMED, ALL, false, stage_names},
    {"source_sha1", LIST(info.source_sha1, 5), SHA1, ALL},
    {"name", ONE(info.name), TEXT, ALL},
    {"workgroup-size", LIST(info.workgroup_size, 3), DECIMAL, WORKGROUPS},
    {"shared-size", ONE(info.shared_size), DECIMAL, WORKGROUPS},
    {"stage", ONE(stage), SIGNED, ALL},
    {"next_stage", ONE(info.next_stage), SIGNED, ALL},
    {"num_textures", ONE(info.num_textures), DECIMAL, ALL},
    {"num_ubos", ONE(info.num_ubos), DECIMAL, ALL},
    {"num_abos", ONE(none), DECIMAL, ALL},
    {"num_ssbos", ONE(info.num_ssbos), DECIMAL, ALL},
    {"num_images", ONE(info.num_images), DECIMAL, ALL},
    {"inputs_read", ONE(info.inputs_read), HEX, ALL},
    {"outputs_written", ONE(info.outputs_written), HEX, ALL},
    {"outputs_read", ONE(info.outputs_read), HEX, ALL},
    {"system_values_read", LIST(system_values, 3), WORDS, ALL},
    {"per_primitive_inputs", ONE(info.per_primitive_inputs), HEX, ALL},
    {"per_primitive_outputs", ONE(info.per_primitive_outputs), HEX, ALL},
    {"per_view_outputs", ONE(info.per_view_outputs), HEX, ALL},
    {"inputs_read_16bit", offsetof(struct header, none), 2, 1, HEX, ALL},
    {"outputs_written_16bit", offsetof(struct header, none), 2, 1, HEX, ALL},
    {"outputs_read_16bit", offsetof(struct header, none), 2, 1, HEX, ALL},
    {"inputs_read_indirectly_16bit", offsetof(struct header, none), 2, 1, HEX, ALL},
    {"outputs_accessed_indirectly_16bit", offsetof(struct header, none), 2, 1, HEX, ALL},
    {"task_payload-size", ONE(info.task_payload_size), DECIMAL, TASK_MESH},
    {"shared", ONE(shared), DECIMAL, ALL},
    {"ray queries", ONE(none), DECIMAL, ALL},
    {"invocations", ONE(info.geometry.invocations), DECIMAL, GEOMETRY},
    {"vertices in", ONE(vertices_in), DECIMAL, GEOMETRY},
    {"vertices out", ONE(info.geometry.output_vertices), DECIMAL, GEOMETRY},
    {"input primitive", ONE(info.geometry.input_primitive), NAMED, GEOMETRY, false, primitive_names},
    {"output primitive", ONE(info.geometry.output_primitive), NAMED, GEOMETRY, false, primitive_names},
    {"active_stream_mask", ONE(info.active_streams), SHORT_HEX, GEOMETRY},
    {"uses_end_primitive", ONE(info.uses_end_primitive), DECIMAL, GEOMETRY},
    {"output primitive", ONE(info.mesh.output_primitive), NAMED, MESH, false, primitive_names},
    {"max primitives out", ONE(info.mesh.max_primitives), DECIMAL, MESH},
    {"max vertices out", ONE(info.mesh.max_vertices), DECIMAL, MESH},
    {"inputs", ONE(inputs), DECIMAL, ALL},
    {"outputs", ONE(outputs), DECIMAL, ALL},
    {"uniforms", ONE(info.push_constant_size), DECIMAL, ALL},
    {"scratch", ONE(info.scratch_size), DECIMAL, ALL, true},
    {"constants", ONE(info.constant_size), DECIMAL, ALL, true},

    {"frame", ONE(info.frame_size), DECIMAL, ALL, true},
    {"subgroup_size", ONE(info.subgroup_size), DECIMAL, ALL, true},
    {"indexed_inputs", LIST(info.indexed_inputs, 4), WORDS, ALL, true},
    {"indexed_outputs", LIST(info.indexed_outputs, 4), WORDS, ALL, true},
    {"second_color", ONE(info.fragment.second_color), NAMED, ALL, true, boolean_names},
    {"early_fragment_tests", ONE(info.fragment.early_tests), NAMED, ALL, true, boolean_names},
    {"sample_shading", ONE(info.fragment.sample_shading), NAMED, ALL, true, boolean_names},
    {"depth_layout", ONE(info.fragment.depth_layout), NAMED, ALL, true, depth_layout_names},
    {"tess_domain", ONE(info.tess.domain), NAMED, ALL, true, primitive_names},
    {"tess_spacing", ONE(info.tess.spacing), NAMED, ALL, true, spacing_names},
    {"tess_winding", ONE(info.tess.winding), NAMED, ALL, true, winding_names},
    {"tess_point_mode", ONE(info.tess.point_mode), NAMED, ALL, true, boolean_names},
    {"tess_vertices_out", ONE(info.tess.output_vertices), DECIMAL, ALL, true},
    {"nv", ONE(info.mesh.nv), NAMED, ALL, true, boolean_names},
    {"internal", ONE(info.internal), NAMED, ALL, true, boolean_names},
};

/* Mesa's number for each system value. */
static const uint8_t mesa_system_values[][2] = {
    {IR_SYSTEM_VALUE_SUBGROUP_SIZE, 0},         {IR_SYSTEM_VALUE_SUBGROUP_INVOCATION, 1},
    {IR_SYSTEM_VALUE_NUM_SUBGROUPS, 7},         {IR_SYSTEM_VALUE_SUBGROUP_ID, 8},
    {IR_SYSTEM_VALUE_VERTEX_INDEX, 9},          {IR_SYSTEM_VALUE_INSTANCE_INDEX, 11},
    {IR_SYSTEM_VALUE_FIRST_VERTEX, 14},         {IR_SYSTEM_VALUE_BASE_INSTANCE, 16},
    {IR_SYSTEM_VALUE_DRAW_INDEX, 17},           {IR_SYSTEM_VALUE_INVOCATION_ID, 18},
    {IR_SYSTEM_VALUE_FRAG_COORD, 19},           {IR_SYSTEM_VALUE_POINT_COORD, 20},
    {IR_SYSTEM_VALUE_FRONT_FACE, 22},           {IR_SYSTEM_VALUE_SAMPLE_ID, 23},
    {IR_SYSTEM_VALUE_SAMPLE_POSITION, 24},      {IR_SYSTEM_VALUE_SAMPLE_MASK_IN, 26},
    {IR_SYSTEM_VALUE_HELPER_INVOCATION, 27},    {IR_SYSTEM_VALUE_TESS_COORD, 30},
    {IR_SYSTEM_VALUE_PATCH_VERTICES, 31},       {IR_SYSTEM_VALUE_PRIMITIVE_ID, 32},
    {IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID, 37},  {IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX, 38},
    {IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID, 39}, {IR_SYSTEM_VALUE_WORKGROUP_ID, 42},
    {IR_SYSTEM_VALUE_NUM_WORKGROUPS, 44},       {IR_SYSTEM_VALUE_VIEW_INDEX, 50},
};

const char *ir_stage_abbreviation(enum ir_stage stage)
{
    static const char *const abbreviations[] = {"vs", "tcs", "tes", "gs", "fs", "cs", "ts", "ms"};
    return abbreviations[stage];
}

static struct header describe(const struct ir_shader *shader)
{
    struct header header = {ir_current_info(shader), .stage = shader->info.stage};
    struct ir_shader_info *info = &header.info;
    for (unsigned i = 0; i < ARRAY_SIZE(mesa_system_values); i++) {
        if (bitset_test(info->system_values_read, mesa_system_values[i][0]))
            header.system_values[mesa_system_values[i][1] / 32] |= BIT(mesa_system_values[i][1] % 32);
    }
    /* In Mesa the layer is an input. */
    if (bitset_test(info->system_values_read, IR_SYSTEM_VALUE_LAYER))
        info->inputs_read |= BIT64(IR_SLOT_LAYER);
    header.inputs = bit_count(info->inputs_read) + bit_count(info->patch_inputs_read);
    header.outputs = bit_count(info->outputs_written) + bit_count(info->patch_outputs_written);
    header.vertices_in = ir_primitive_vertices(info->geometry.input_primitive);
    header.shared = info->shared_size;
    return header;
}

static uint64_t get_number(const struct header *header, const struct field *field, unsigned index)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)header + field->offset + index * field->size, field->size);
    return value;
}

/* Lists are printed first to last, but the words of a bit set start with the most significant. */
static unsigned list_index(const struct field *field, unsigned position)
{
    return field->format == WORDS ? field->count - 1 - position : position;
}

static void print_number(FILE *file, const struct field *field, unsigned position, uint64_t value)
{
    if (position)
        fputs(field->format == WORDS ? "'" : ", ", file);
    switch (field->format) {
    case DECIMAL: fprintf(file, "%" PRIu64, value); break;
    case SIGNED: fprintf(file, "%" PRId32, (int32_t)value); break;
    case SHORT_HEX: fprintf(file, "0x%" PRIx64, value); break;
    case NAMED: fputs(field->names[value], file); break;
    default: fprintf(file, "%s%0*" PRIx64, field->format == WORDS && position ? "" : "0x", 2 * field->size, value);
    }
}

static void print_field(FILE *file, const struct header *header, const struct field *field)
{
    bool is_zero = true;
    for (unsigned i = 0; i < field->count; i++)
        is_zero &= !get_number(header, field, i);
    if (!(field->stages & BIT(header->stage)) || (field->unless_zero && is_zero))
        return;

    fprintf(file, "%s: %s", field->key, field->format == SHA1 ? "{" : "");
    if (field->format != TEXT) {
        for (unsigned i = 0; i < field->count; i++)
            print_number(file, field, i, get_number(header, field, list_index(field, i)));
    } else if (header->info.name) {
        debug_print_escaped(file, header->info.name, strlen(header->info.name));
    }
    fputs(field->format == SHA1 ? "}\n" : "\n", file);
}

void ir_print_shader(FILE *file, const struct ir_shader *shader)
{
    struct header header = describe(shader);
    for (unsigned i = 0; i < ARRAY_SIZE(fields); i++)
        print_field(file, &header, &fields[i]);
    ir_print_code(file, shader, &(struct ir_print_options){.consts = debug_enabled(DEBUG_CONSTANTS)});
}

struct text_copy {
    char *text;
    size_t size;
};

static void copy_text(struct arena *arena, void *data)
{
    struct text_copy *copy = data;
    copy->text = arena_copy(arena, copy->text, copy->size + 1);
}

const char *ir_shader_to_text(const struct ir_shader *shader)
{
    struct text_copy copy = {0};
    FILE *file = open_memstream(&copy.text, &copy.size);
    if (file)
        ir_print_shader(file, shader);
    bool printed = file && !(ferror(file) | fclose(file));
    char *buffer = copy.text;
    bool copied = printed && arena_run(shader->arena, copy_text, &copy) == ARENA_OK;
    free(buffer);
    if (!copied)
        arena_fail(shader->arena, "no memory to print a shader");
    return copy.text;
}

struct parser {
    struct arena *arena;
    struct header header;
    unsigned line;
};

static const char *parse_name(struct arena *arena, const char *text)
{
    char *name = arena_copy(arena, text, strlen(text) + 1), *end = name;
    for (; *text; text++) {
        if (text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) && isxdigit((uint8_t)text[3])) {
            *end++ = (char)strtoul((char[]){text[2], text[3], 0}, NULL, 16);
            text += 3;
        } else {
            *end++ = *text;
        }
    }
    *end = 0;
    return name;
}

static bool parse_number(const struct field *field, struct debug_item item, uint64_t *value)
{
    if (field->format == NAMED) {
        for (*value = 0; field->names[*value] && !debug_item_is(item, field->names[*value]);)
            ++*value;
        return field->names[*value];
    }
    char *end;
    *value = strtoull(item.text, &end, field->format == DECIMAL || field->format == SIGNED ? 10 : 16);
    if (end != item.text + item.length)
        return false;
    if (field->format == SIGNED)
        return (int64_t)*value >= IR_STAGE_NONE && (int64_t)*value < IR_STAGE_COUNT;
    return *value <= bit_mask(8 * field->size);
}

static void parse_field(struct parser *parser, const struct field *field, const char *text)
{
    if (field->format == TEXT) {
        parser->header.info.name = parse_name(parser->arena, text + (*text == ' '));
        return;
    }
    struct debug_item item;
    unsigned count = 0;
    for (uint64_t value; debug_list_next(&text, ",'{}", &item); count++) {
        if (count == field->count || !parse_number(field, item, &value))
            arena_fail(parser->arena, "%u: \"%s\" cannot be \"%.*s\"", parser->line, field->key,
                       (int)MIN(item.length, 40), item.text);
        memcpy((char *)&parser->header + field->offset + list_index(field, count) * field->size, &value, field->size);
    }
    if (count != field->count)
        arena_fail(parser->arena, "%u: \"%s\" needs %u values", parser->line, field->key, field->count);
}

/* Returns false if the line is not of the form "key: value". */
static bool parse_line(struct parser *parser, const char *line)
{
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_- ");
    struct debug_item key = {line, length};
    if (line[length] != ':')
        return false;
    enum ir_stage stage = parser->header.info.stage;
    for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
        if (debug_item_is(key, field->key) && (stage == IR_STAGE_NONE ? field == fields : field->stages & BIT(stage))) {
            parse_field(parser, field, line + length + 1);
            return true;
        }
    }
    if (stage == IR_STAGE_NONE)
        return false;
    arena_fail(parser->arena, "%u: the header of a %s has no \"%.*s\"", parser->line, stage_names[stage],
               (int)MIN(length, 40), line);
}

static void check_header(const struct parser *parser)
{
    const struct ir_shader_info *info = &parser->header.info;
    if (info->stage == IR_STAGE_NONE)
        arena_fail(parser->arena, "%u: expected a first line such as \"shader: %s\"", parser->line, stage_names[0]);
    if (parser->header.stage != IR_STAGE_NONE && parser->header.stage != info->stage)
        arena_fail(parser->arena, "%u: \"stage\" and \"shader\" disagree", parser->line - 1);
    uint64_t invocations = (uint64_t)info->workgroup_size[0] * info->workgroup_size[1] * info->workgroup_size[2];
    if (!invocations || invocations > UINT16_MAX)
        arena_fail(parser->arena, "%u: the workgroup size is out of range", parser->line - 1);
    if (info->subgroup_size && (!is_power_of_two(info->subgroup_size) || info->subgroup_size > 32))
        arena_fail(parser->arena, "%u: the subgroup size is out of range", parser->line - 1);
}

struct ir_shader *ir_parse_shader(struct arena *arena, const struct target *target, const char *text,
                                  unsigned first_line)
{
    struct ir_shader_info defaults = {IR_STAGE_NONE, IR_STAGE_NONE, "", .workgroup_size = {1, 1, 1}};
    struct parser parser = {arena, {defaults, .stage = IR_STAGE_NONE}, first_line};
    for (; *text; parser.line++) {
        const char *start = text + strspn(text, " \t"), *end = strchrnul(text, '\n');
        const char *line = arena_printf(arena, "%.*s", (int)strcspn(start, "\r\n"), start);
        if (*line && strncmp(line, "//", 2) != 0 && !parse_line(&parser, line))
            break;
        text = *end ? end + 1 : end;
    }
    check_header(&parser);

    struct ir_shader *shader = ir_shader_create(arena, target, parser.header.info.stage, parser.header.info.name);
    shader->info = parser.header.info;
    ir_parse_code(shader, text, parser.line);
    ir_gather_info(shader);
    return shader;
}
