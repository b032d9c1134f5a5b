/* Writes the lines of --record, with the names that layouts.txt gives. */
#include "sim/intel/record.h"

enum { NARROW_WIDTH = 1 };

static bool is_enumerated(const struct intel_field *field)
{
    return strcmp(field->name, "operation") == 0 || strcmp(field->name, "topology") == 0;
}

void sim_intel_record_fields(enum intel_layout_id id, const uint32_t *dwords)
{
    const struct intel_layout *layout = &intel_layouts[id];
    if (sim_record_is_new(layout, 0))
        sim_record_use("%s", layout->name);
    for (const struct intel_field *field = layout->fields; field->name; field++) {
        uint64_t value = intel_field_value(field, dwords);
        if (sim_record_is_new(field, value))
            sim_record_field_use(layout->name, field->name, is_enumerated(field) ? NARROW_WIDTH : field->width, value);
    }
}

void sim_intel_record_instruction(const struct intel_inst *inst)
{
    if (sim_record_is_new(&intel_opcodes[inst->opcode], inst->function))
        sim_record_use(inst->function ? "%s.%u" : "%s", intel_opcodes[inst->opcode].name, inst->function);
}

static void record_state(enum intel_layout_id id, const uint32_t *dwords)
{
    const struct intel_layout *layout = &intel_layouts[id];
    if (!layout->fields->name)
        sim_record_state(true, "%s", layout->name);
    for (const struct intel_field *field = layout->fields; field->name; field++)
        sim_record_state(intel_field_value(field, dwords), "%s.%s", layout->name, field->name);
}

static void record_commands(const struct sim_intel_gpu *gpu, unsigned first, unsigned end)
{
    for (unsigned id = first; id < end; id++)
        if (gpu->state->was_sent[id])
            record_state(id, gpu->state->commands[id]);
}

struct dispatch {
    const struct sim_intel_gpu *gpu;
    uint32_t walker[INTEL_DWORDS_compute_walker];
};

static void record_compute_state(const void *data)
{
    const struct dispatch *dispatch = data;
    record_commands(dispatch->gpu, INTEL_LAYOUT_pipeline_select, INTEL_LAYOUT_compute_walker);
    record_state(INTEL_LAYOUT_compute_walker, dispatch->walker);
}

void sim_intel_record_dispatch(const struct sim_intel_gpu *gpu, const struct intel_compute_walker *walker)
{
    struct dispatch dispatch = {gpu};
    intel_pack_compute_walker(dispatch.walker, walker);
    sim_record_work(record_compute_state, &dispatch, "dispatch of %ux%ux%u groups", walker->groups_x, walker->groups_y,
                    walker->groups_z);
}

static void record_graphics_state(const void *gpu)
{
    record_commands(gpu, INTEL_LAYOUT_pipeline_select, INTEL_LAYOUT_compute_front_end);
    record_commands(gpu, INTEL_LAYOUT_primitive, INTEL_COMMAND_COUNT);
}

/* Only a driver draws rectangles, for its own ends. */
void sim_intel_record_draw(const struct sim_intel_gpu *gpu, const struct intel_primitive *primitive)
{
    if (sim_record_file && SIM_INTEL_COMMAND(gpu, topology).topology != INTEL_TOPOLOGY_RECTANGLES)
        sim_record_work(record_graphics_state, gpu, "draw of %u vertices and %u instances", primitive->count,
                        primitive->instances);
}

void sim_intel_record_meshes(const struct sim_intel_gpu *gpu, const struct sim_intel_mesh_draw *draw)
{
    sim_record_work(record_graphics_state, gpu, "draw of %ux%ux%u groups", draw->groups[0], draw->groups[1],
                    draw->groups[2]);
}
