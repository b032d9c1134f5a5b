/* The vertex routine: a loop around the shader that decodes fetched attributes and writes blocks of outputs. */
#include "cpu/raster/assembly.h"
#include "cpu/raster/routines/common.h"

struct vertex_routine {
    const struct cpu_graphics_pipeline *pipeline;
    const struct raster_vertex_key *key;
    struct cpu_resources resources;
    bool mixes_instances;
    ir_ref first; /* the number of the vector's first vertex */
};

/* Where a row of the current block is, if blocks have `row_count` rows. */
static ir_ref row_offset(struct ir_builder *b, const struct vertex_routine *routine, unsigned row_count, unsigned row)
{
    return ir_iadd_imm(b, ir_imul_imm(b, routine->first, row_count * sizeof(uint32_t)), row * raster_row_bytes(b));
}

static ir_ref load_attribute(struct ir_builder *b, const struct vertex_routine *routine, const struct ir_instr *instr)
{
    uint32_t location = instr->io.slot - IR_ATTRIBUTE_GENERIC, attributes = routine->pipeline->attribute_mask;
    const struct format_info *format = format_describe(routine->key->formats[location]);
    if (!format)
        return ir_imm(b, instr->bit_size, 0);

    ir_ref words[CPU_MAX_TEXEL_WORDS], values[4];
    unsigned first_row = 4 * bit_count(attributes & bit_mask(location));
    for (unsigned word = 0; word < cpu_format_words(format); word++) {
        words[word] =
            raster_load_row(b, raster_pointer_argument(b, RASTER_ARGUMENT_ATTRIBUTES),
                            row_offset(b, routine, 4 * bit_count(attributes), first_row + word), IR_ACCESS_CONSTANT);
    }
    cpu_format_decode(b, format, words, values);
    ir_ref value = values[instr->io.component];
    if (instr->bit_size == 32)
        return value;
    return format_is_integer(format) ? ir_u2u(b, instr->bit_size, value) : ir_f2f(b, instr->bit_size, value);
}

static ir_ref load_system_value(struct ir_builder *b, const struct vertex_routine *routine, enum ir_system_value value)
{
    ir_ref values = raster_pointer_argument(b, RASTER_ARGUMENT_VERTEX_VALUES);
#define FIELD(name) offsetof(struct raster_vertex_values, name)
    switch (value) {
    case IR_SYSTEM_VALUE_VERTEX_INDEX:
        return raster_load_row(b, raster_pointer_argument(b, RASTER_ARGUMENT_VERTEX_INDICES),
                               row_offset(b, routine, 1, 0), IR_ACCESS_CONSTANT);
    case IR_SYSTEM_VALUE_INSTANCE_INDEX:
        if (!routine->mixes_instances)
            return raster_load_field(b, values, FIELD(instance_index));
        values = ir_load_global(b, 1, 64, values, ir_imm32(b, FIELD(instance_indices)), 8, IR_ACCESS_CONSTANT);
        return raster_load_row(b, values, row_offset(b, routine, 1, 0), IR_ACCESS_CONSTANT);
    case IR_SYSTEM_VALUE_FIRST_VERTEX: return raster_load_field(b, values, FIELD(first_vertex));
    case IR_SYSTEM_VALUE_BASE_INSTANCE: return raster_load_field(b, values, FIELD(base_instance));
    case IR_SYSTEM_VALUE_DRAW_INDEX: return raster_load_field(b, values, FIELD(draw_index));
    case IR_SYSTEM_VALUE_VIEW_INDEX: return raster_load_field(b, values, FIELD(view_index));
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, CPU_SUBGROUP_SIZE);
    default: return IR_KEEP;
    }
#undef FIELD
}

static ir_ref store_output(struct ir_builder *b, const struct vertex_routine *routine, const struct ir_instr *instr)
{
    const struct raster_layout *layout = &routine->pipeline->vertex_layout;
    unsigned row = layout->rows[instr->io.slot][instr->io.component];
    raster_store_row(b, raster_pointer_argument(b, RASTER_ARGUMENT_OUTPUTS),
                     row_offset(b, routine, layout->row_count, row), raster_output_word(b, layout, row, instr->src[2]));
    return IR_REMOVE;
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct vertex_routine *routine = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT: return load_attribute(b, routine, instr);
    case IR_OP_LOAD_SYSTEM_VALUE: return load_system_value(b, routine, instr->attr[0]);
    case IR_OP_STORE_OUTPUT: return store_output(b, routine, instr);
    default: return cpu_lower_resource(b, instr, &routine->resources);
    }
}

void raster_build_vertex_routine(struct ir_shader *shader, const struct raster_variant *variant,
                                 enum raster_routine kind)
{
    const struct ir_shader *source = variant->pipeline->vertex_shader;
    struct ir_builder builder, *b = &builder;
    ir_builder_init(b, shader, &shader->main);
    ir_ref count = raster_word_argument(b, RASTER_ARGUMENT_VERTEX_COUNT);
    struct vertex_routine routine = {variant->pipeline, &variant->key.vertex, variant->pipeline->resources,
                                     kind == RASTER_ROUTINE_INSTANCES, raster_push_loop(b)};

    /* Spare lanes repeat the last vertex, which matters only if that can be seen. */
    ir_ref lane = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    bool observable = source->info.writes_memory || source->info.uses_subgroups;
    ir_push_if(b, observable ? ir_ult(b, ir_iadd(b, routine.first, lane), count) : ir_imm_bool(b, true));
    ir_embed(b, source, lower, &routine);
    ir_pop_if(b, 0, NULL);

    raster_pop_loop(b, routine.first, shader->info.subgroup_size, count);
    ir_builder_finish(b);
}
