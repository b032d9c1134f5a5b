/* Inputs and outputs. Structures, and arrays that hold them, are split, so that each IR variable has one set of
 * qualifiers and consecutive slots:
 *
 *     out Block { vec4 a; flat int b[2]; } v[];    ->    out vec4 v.a[];  flat out int v.b[][2];
 */
#include "compiler/spirv/interface.h"

enum { MAX_LOCATIONS = 32, MAX_COLOR_LOCATIONS = 8, MAX_DISTANCES = 8, MAX_VERTICES = 1024, SLOT_WORDS = 4 };

enum {
    BEFORE_RASTER = BIT(IR_STAGE_FRAGMENT) - 1,
    AFTER_VERTEX = BEFORE_RASTER & ~SPIRV_STAGE(VERTEX),
    MESH = SPIRV_STAGE(MESH),
    FRAGMENT = SPIRV_STAGE(FRAGMENT),
    LAST_BEFORE_RASTER = (BEFORE_RASTER & ~SPIRV_STAGE(TESS_CONTROL)) | MESH,
};

struct builtin {
    SpvBuiltIn builtin;
    uint8_t slot, classes, components;
    uint8_t input_stages, output_stages;
    uint16_t max_length; /* of an array of them, which it then must be */
    bool compact, per_view;
};

static const struct builtin builtins[] = {
    {SpvBuiltInPosition, IR_SLOT_POSITION, SPIRV_FLOAT, 4, AFTER_VERTEX, BEFORE_RASTER | MESH},
    {SpvBuiltInPointSize, IR_SLOT_POINT_SIZE, SPIRV_FLOAT, 1, AFTER_VERTEX, BEFORE_RASTER | MESH},
    {SpvBuiltInClipDistance, IR_SLOT_CLIP_DISTANCE, SPIRV_FLOAT, 1, AFTER_VERTEX | FRAGMENT, BEFORE_RASTER | MESH,
     MAX_DISTANCES, true},
    {SpvBuiltInCullDistance, IR_SLOT_CULL_DISTANCE, SPIRV_FLOAT, 1, AFTER_VERTEX | FRAGMENT, BEFORE_RASTER | MESH,
     MAX_DISTANCES, true},
    {SpvBuiltInPrimitiveId, IR_SLOT_PRIMITIVE_ID, SPIRV_INT, 1, FRAGMENT, SPIRV_STAGE(GEOMETRY) | MESH},
    {SpvBuiltInLayer, IR_SLOT_LAYER, SPIRV_INT, 1, 0, LAST_BEFORE_RASTER},
    {SpvBuiltInViewportIndex, IR_SLOT_VIEWPORT, SPIRV_INT, 1, FRAGMENT, LAST_BEFORE_RASTER},
    {SpvBuiltInTessLevelOuter, IR_SLOT_TESS_LEVEL_OUTER, SPIRV_FLOAT, 1, SPIRV_STAGE(TESS_EVAL),
     SPIRV_STAGE(TESS_CONTROL), 4, true},
    {SpvBuiltInTessLevelInner, IR_SLOT_TESS_LEVEL_INNER, SPIRV_FLOAT, 1, SPIRV_STAGE(TESS_EVAL),
     SPIRV_STAGE(TESS_CONTROL), 2, true},
    {SpvBuiltInFragDepth, IR_RESULT_DEPTH, SPIRV_FLOAT, 1, 0, FRAGMENT},
    {SpvBuiltInFragStencilRefEXT, IR_RESULT_STENCIL, SPIRV_INT, 1, 0, FRAGMENT},
    {SpvBuiltInSampleMask, IR_RESULT_SAMPLE_MASK, SPIRV_INT, 1, 0, FRAGMENT, 1},
    {SpvBuiltInTaskCountNV, IR_SLOT_TASK_COUNT, SPIRV_INT, 1, 0, SPIRV_STAGE(TASK)},
    {SpvBuiltInPrimitiveCountNV, IR_SLOT_PRIMITIVE_COUNT, SPIRV_INT, 1, 0, MESH},
    {SpvBuiltInPrimitiveIndicesNV, IR_SLOT_PRIMITIVE_INDICES, SPIRV_INT, 1, 0, MESH, 3 * MAX_VERTICES},
    {SpvBuiltInPrimitivePointIndicesEXT, IR_SLOT_PRIMITIVE_INDICES, SPIRV_INT, 1, 0, MESH},
    {SpvBuiltInPrimitiveLineIndicesEXT, IR_SLOT_PRIMITIVE_INDICES, SPIRV_INT, 2, 0, MESH},
    {SpvBuiltInPrimitiveTriangleIndicesEXT, IR_SLOT_PRIMITIVE_INDICES, SPIRV_INT, 3, 0, MESH},
    {SpvBuiltInPositionPerViewNV, IR_SLOT_POSITION, SPIRV_FLOAT, 4, 0, MESH, .per_view = true},
    {SpvBuiltInClipDistancePerViewNV, IR_SLOT_CLIP_DISTANCE, SPIRV_FLOAT, 1, 0, MESH, MAX_DISTANCES, true, true},
    {SpvBuiltInCullDistancePerViewNV, IR_SLOT_CULL_DISTANCE, SPIRV_FLOAT, 1, 0, MESH, MAX_DISTANCES, true, true},
    {SpvBuiltInLayerPerViewNV, IR_SLOT_LAYER, SPIRV_INT, 1, 0, MESH, .per_view = true},
    {SpvBuiltInCullPrimitiveEXT, IR_SLOT_CULL_PRIMITIVE, SPIRV_BOOL, 1, 0, MESH},
};

/* Gives NULL for a system value, and for what is not supported. */
static const struct builtin *find_builtin(const struct spirv_reader *r, SpvBuiltIn number, enum ir_mode mode)
{
    for (const struct builtin *builtin = builtins; builtin < builtins + ARRAY_SIZE(builtins); builtin++) {
        unsigned stages = mode == IR_MODE_INPUT ? builtin->input_stages : builtin->output_stages;
        if (builtin->builtin == number && (stages & BIT(r->shader->info.stage)))
            return builtin;
    }
    return NULL;
}

static const struct spirv_type *innermost(const struct spirv_type *type)
{
    while (type->kind == SPIRV_TYPE_ARRAY || type->kind == SPIRV_TYPE_MATRIX)
        type = type->element;
    return type;
}

static unsigned count_words(const struct spirv_type *vector)
{
    return vector->components * (vector->bit_size == 64 ? 2 : 1);
}

static uint32_t count_locations(const struct spirv_type *type)
{
    if (spirv_is_aggregate(type))
        return type->length * count_locations(type->element);
    return DIV_ROUND_UP(count_words(type), SLOT_WORDS);
}

static void inherit(struct spirv_decorations *to, const struct spirv_decorations *from)
{
    to->flat |= from->flat;
    to->noperspective |= from->noperspective;
    to->centroid |= from->centroid;
    to->sample |= from->sample;
    to->patch |= from->patch;
    to->invariant |= from->invariant;
    to->per_primitive |= from->per_primitive;
    to->per_view |= from->per_view;
    to->builtin = from->builtin;
    to->location = from->location;
    to->component = from->component;
}

static bool asks_for_sample_shading(const struct spirv_decorations *decorations)
{
    return decorations->sample || decorations->builtin == SpvBuiltInSampleId ||
           decorations->builtin == SpvBuiltInSamplePosition;
}

/* Hands out locations from `*location` on, where a part has none of its own. */
static void split(struct spirv_reader *r, struct spirv_interface *node, uint32_t *location)
{
    const struct spirv_type *type = node->type;
    spirv_charge(r, sizeof *node / sizeof(uint32_t));
    if (node->decorations.location != SPIRV_UNSET)
        *location = node->decorations.location;
    node->decorations.location = *location;
    if (r->shader->info.stage == IR_STAGE_FRAGMENT && node->mode == IR_MODE_INPUT)
        r->shader->info.fragment.sample_shading |= asks_for_sample_shading(&node->decorations);

    if (innermost(type)->kind != SPIRV_TYPE_STRUCT) {
        bool per_view = node->decorations.per_view && type->kind == SPIRV_TYPE_ARRAY;
        if (*location <= MAX_LOCATIONS && node->decorations.builtin == SPIRV_UNSET)
            *location += count_locations(per_view ? type->element : type);
        return;
    }
    spirv_require(r, type->length <= SLOT_WORDS * MAX_LOCATIONS, "the variable has too many parts");
    struct spirv_interface whole = *node;
    node->parts = arena_new(r->arena, struct spirv_interface, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        struct spirv_interface *part = &node->parts[i];
        *part = whole;
        part->type = spirv_element_type(type, i);
        part->decorations.location = SPIRV_UNSET;
        const char *name = type->kind == SPIRV_TYPE_STRUCT ? type->members[i].name : NULL;
        if (type->kind == SPIRV_TYPE_STRUCT)
            inherit(&part->decorations, &type->members[i].decorations);
        if (!whole.name || !*whole.name)
            part->name = name;
        else if (name)
            part->name = arena_printf(r->arena, "%.64s.%.64s", whole.name, name);
        else
            part->name = arena_printf(r->arena, "%.64s.%u", whole.name, i);
        split(r, part, location);
    }
}

static bool is_arrayed(const struct spirv_reader *r, const struct spirv_interface *root)
{
    const struct spirv_type *inner = innermost(root->type);
    SpvBuiltIn number = root->decorations.builtin;
    if (root->decorations.patch || (inner->block && inner->length && inner->members[0].decorations.patch))
        return false;
    if (root->decorations.builtin != SPIRV_UNSET &&
        (!find_builtin(r, number, root->mode) || number == SpvBuiltInTessLevelOuter ||
         number == SpvBuiltInTessLevelInner || number == SpvBuiltInPrimitiveCountNV ||
         number == SpvBuiltInPrimitiveIndicesNV))
        return false;
    unsigned stages = root->mode == IR_MODE_INPUT ? AFTER_VERTEX : SPIRV_STAGE(TESS_CONTROL) | MESH;
    return stages & BIT(r->shader->info.stage);
}

struct spirv_pointer spirv_interface_pointer(struct spirv_reader *r, const struct spirv_id *id,
                                             const struct spirv_decorations *decorations)
{
    const struct spirv_type *type = id->type->element;
    spirv_require_value_type(r, type);
    struct spirv_interface *root = arena_new(r->arena, struct spirv_interface, 1);
    root->type = type;
    root->name = id->name;
    root->mode = id->type->storage == SpvStorageClassInput ? IR_MODE_INPUT : IR_MODE_OUTPUT;
    root->decorations = *decorations;
    if (is_arrayed(r, root)) {
        spirv_require(r, type->kind == SPIRV_TYPE_ARRAY && type->length <= MAX_VERTICES,
                      "the variable must be an array of at most %u vertices or primitives", MAX_VERTICES);
        root->vertices = type->length;
        root->type = type->element;
    }
    split(r, root, &(uint32_t){SPIRV_UNSET});
    if (root->mode == IR_MODE_OUTPUT && r->shader->info.feedback.enabled && !root->vertices)
        spirv_capture_output(r, root);
    return (struct spirv_pointer){
        .space = SPIRV_SPACE_INTERFACE,
        .type = type,
        .access = root->mode == IR_MODE_INPUT ? IR_ACCESS_CONSTANT : 0,
        .interface = root,
        .at_vertices = root->vertices,
    };
}

static void locate_builtin(struct spirv_reader *r, const struct spirv_interface *node, struct ir_io_info *io)
{
    SpvBuiltIn number = node->decorations.builtin;
    const struct builtin *builtin = find_builtin(r, number, node->mode);
    if (!builtin)
        spirv_fail_unsupported_value(r, "the output built-in", spirv_builtin_name(number), number);
    io->per_view = builtin->per_view && node->type->kind == SPIRV_TYPE_ARRAY;
    const struct spirv_type *type = io->per_view ? node->type->element : node->type;
    bool fits = !builtin->max_length || (type->kind == SPIRV_TYPE_ARRAY && type->length <= builtin->max_length);
    unsigned bit_size = builtin->classes == SPIRV_BOOL ? 1 : 32;
    fits = fits &&
           spirv_type_is(builtin->max_length ? type->element : type, builtin->classes, builtin->components, bit_size);
    spirv_require(r, fits, "the built-in %s has the wrong type", spirv_builtin_name(number));

    io->slot = builtin->slot;
    io->compact = builtin->compact;
    /* In a mesh shader, whatever is no float belongs to a primitive. */
    if (r->shader->info.stage == IR_STAGE_MESH)
        io->per_primitive = node->vertices && builtin->classes != SPIRV_FLOAT;
}

static void locate_generic(struct spirv_reader *r, const struct spirv_interface *node, struct ir_io_info *io)
{
    const struct spirv_decorations *decorations = &node->decorations;
    const struct spirv_type *type = io->per_view ? node->type->element : node->type, *vector = innermost(type);
    enum ir_stage stage = r->shader->info.stage;
    spirv_require_stage(r, node->mode == IR_MODE_INPUT ? BEFORE_RASTER | FRAGMENT : BEFORE_RASTER | FRAGMENT | MESH);
    spirv_require(r, spirv_type_is(vector, SPIRV_NUMBER, 0, 0) && vector->bit_size >= 16,
                  "an input or output must hold numbers of 16 bits or more");
    spirv_require(r, decorations->location != SPIRV_UNSET, "an input or output has no location");

    unsigned first = IR_SLOT_GENERIC, limit = MAX_LOCATIONS;
    if (stage == IR_STAGE_VERTEX && node->mode == IR_MODE_INPUT) {
        first = IR_ATTRIBUTE_GENERIC;
    } else if (stage == IR_STAGE_FRAGMENT && node->mode == IR_MODE_OUTPUT) {
        first = decorations->index == 1 ? IR_RESULT_SECOND_COLOR : IR_RESULT_COLOR;
        limit = decorations->index == 1 ? 1 : MAX_COLOR_LOCATIONS;
        r->shader->info.fragment.second_color |= decorations->index == 1;
    } else if (decorations->patch) {
        spirv_require_stage(r, node->mode == IR_MODE_INPUT ? SPIRV_STAGE(TESS_EVAL) : SPIRV_STAGE(TESS_CONTROL));
        first = IR_SLOT_PATCH;
    }
    spirv_require(r, (uint64_t)decorations->location + count_locations(type) <= limit,
                  "an input or output at location %u ends past the limit of %u", decorations->location, limit);
    uint32_t component = decorations->component == SPIRV_UNSET ? 0 : decorations->component;
    spirv_require(r, !component || (uint64_t)component + count_words(vector) <= SLOT_WORDS,
                  "an input or output does not fit at component %u", component);
    io->slot = first + decorations->location;
    io->component = component;
}

struct ir_io_info spirv_locate_interface(struct spirv_reader *r, const struct spirv_interface *node)
{
    const struct spirv_decorations *decorations = &node->decorations;
    struct ir_io_info io = {
        .arrayed = node->vertices,
        .invariant = decorations->invariant,
        .per_primitive = decorations->per_primitive,
        .per_view = decorations->per_view && node->type->kind == SPIRV_TYPE_ARRAY,
    };
    if (decorations->builtin != SPIRV_UNSET)
        locate_builtin(r, node, &io);
    else
        locate_generic(r, node, &io);
    return io;
}

static uint32_t add_variable(struct spirv_reader *r, const struct spirv_interface *node)
{
    const struct spirv_decorations *decorations = &node->decorations;
    struct ir_variable variable = {node->name, node->type->ir, node->mode, spirv_locate_interface(r, node)};
    struct ir_io_info *io = &variable.io;
    if (r->shader->info.stage == IR_STAGE_FRAGMENT && node->mode == IR_MODE_INPUT) {
        const struct spirv_type *vector = innermost(node->type);
        if (decorations->flat || io->per_primitive || vector->base != IR_BASE_TYPE_FLOAT || vector->bit_size == 64)
            io->interpolation = IR_INTERPOLATION_FLAT;
        else if (decorations->noperspective)
            io->interpolation = IR_INTERPOLATION_NOPERSPECTIVE;
        io->sampling = decorations->sample     ? IR_SAMPLING_SAMPLE
                       : decorations->centroid ? IR_SAMPLING_CENTROID
                                               : IR_SAMPLING_CENTER;
    }
    if (node->vertices)
        variable.type = ir_array_type(r->arena, variable.type, node->vertices);
    return ir_shader_add_variable(r->shader, &variable);
}

static bool is_system_value(const struct spirv_reader *r, const struct spirv_interface *node)
{
    return node->mode == IR_MODE_INPUT && node->decorations.builtin != SPIRV_UNSET &&
           !find_builtin(r, node->decorations.builtin, node->mode);
}

void spirv_resolve_interface(struct spirv_reader *r, struct spirv_pointer *pointer)
{
    struct spirv_interface *node = pointer->interface;
    if (pointer->space != SPIRV_SPACE_INTERFACE || pointer->at_vertices ||
        innermost(node->type)->kind == SPIRV_TYPE_STRUCT || is_system_value(r, node))
        return;
    if (!node->variable)
        node->variable = add_variable(r, node) + 1;
    pointer->space = SPIRV_SPACE_VARIABLE;
    pointer->base = ir_deref_var(r->b, node->variable - 1);
    if (pointer->element)
        pointer->base = ir_deref_array(r->b, pointer->base, pointer->element);
    pointer->element = IR_NONE;
}

void spirv_step_in_interface(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    const struct spirv_type *type = pointer->type;
    struct spirv_interface *parts = pointer->interface->parts;
    if (pointer->at_vertices) {
        pointer->at_vertices = false;
        pointer->element = index;
    } else if (parts && ir_is_const(r->b, index)) {
        pointer->interface = &parts[MIN(ir_get(r->b, index)->value, type->length - 1)];
    } else if (parts) {
        spirv_charge(r, type->length * sizeof *pointer / sizeof(uint64_t));
        struct spirv_pointer *choices = arena_new(r->arena, struct spirv_pointer, type->length);
        for (uint32_t i = 0; i < type->length; i++) {
            choices[i] = *pointer;
            choices[i].interface = &parts[i];
            choices[i].type = type->element;
        }
        *pointer = (struct spirv_pointer){.space = SPIRV_SPACE_CHOICE,
                                          .access = pointer->access,
                                          .index = index,
                                          .choices = choices,
                                          .choice_count = type->length};
    }
    /* What is left is a system value that is an array, with only one element that matters. */
}

ir_ref spirv_load_system_value(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    SpvBuiltIn builtin = pointer->interface->decorations.builtin;
    const struct spirv_type *type = pointer->index ? pointer->outer : pointer->type;
    ir_ref value = spirv_system_value(r, builtin);
    spirv_require(r, spirv_type_is(type, SPIRV_ANY, spirv_components(r->b, value), spirv_bit_size(r->b, value)),
                  "the built-in %s has the wrong type", spirv_builtin_name(builtin));
    return value;
}

/* The instruction names no variable, and the module need not declare one. */
static uint32_t find_primitive_indices(struct spirv_reader *r)
{
    struct ir_shader *shader = r->shader;
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = &shader->variables.items[i];
        if (variable->mode == IR_MODE_OUTPUT && variable->io.slot == IR_SLOT_PRIMITIVE_INDICES && !variable->io.arrayed)
            return i;
    }
    enum ir_primitive primitive = shader->info.mesh.output_primitive;
    unsigned corners = primitive == IR_PRIMITIVE_POINTS ? 1 : primitive == IR_PRIMITIVE_LINES ? 2 : 3;
    const struct ir_type *index = ir_vector_type(r->arena, IR_BASE_TYPE_UINT, 32, 1);
    struct ir_variable variable = {
        .name = "primitive_indices",
        .type = ir_array_type(r->arena, index, MAX(corners * shader->info.mesh.max_primitives, 1)),
        .mode = IR_MODE_OUTPUT,
        .io.slot = IR_SLOT_PRIMITIVE_INDICES,
    };
    return ir_shader_add_variable(shader, &variable);
}

void spirv_read_packed_indices(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    spirv_require_stage(r, MESH);
    spirv_charge(r, r->shader->variables.count);
    ir_ref first = spirv_vector(r, 0, SPIRV_INT, 1, 32), packed = spirv_vector(r, 1, SPIRV_INT, 1, 32);
    ir_ref indices = ir_deref_var(b, find_primitive_indices(r));
    for (unsigned i = 0; i < 4; i++) {
        ir_ref element = ir_deref_array(b, indices, ir_iadd_imm(b, first, i));
        ir_store_deref(b, element, ir_iand_imm(b, ir_ushr_imm(b, packed, 8 * i), UINT8_MAX), 1);
    }
}
