/* 3DPRIMITIVE up to whole triangles: indices, vertex fetch, the vertex shader and primitive assembly. */
#include "sim/intel/draw.h"

enum { CHANNELS = 8, BATCH_TRIANGLES = 8, BATCH_VERTICES = 3 * BATCH_TRIANGLES, SLOTS_PER_LINE = 4, GARBAGE = 0xcd };
enum { URB_MASK_SHIFT = 16, MAX_URB_DATA = 8 };

/* Triangles are gathered until they fill a few threads. */
struct vertex_stage {
    struct sim_intel_draw *draw;
    const struct intel_primitive *primitive;
    struct sim_intel_shader shader;
    struct intel_vertex_shader state;
    const struct sim_intel_kernel *kernel; /* NULL if vertices pass through */
    struct sim_intel_port port;
    uint32_t entry_slots, topology, instance;
    uint32_t vertex_count, triangle_count;
    uint32_t ids[BATCH_VERTICES];
    struct sim_intel_entry entries[BATCH_VERTICES];
    struct {
        uint8_t entries[3], provoking;
    } triangles[BATCH_TRIANGLES];
};

static VkClearColorValue fetch_element(struct vertex_stage *stage, unsigned index, uint32_t id)
{
    const struct sim_intel_state *state = stage->draw->gpu->state;
    const struct intel_vertex_element *element = &state->vertex_elements[index];
    const struct intel_vertex_buffer *buffer = &state->vertex_buffers[element->buffer];
    const struct intel_vertex_instancing *instancing = &state->instancing[index];
    const struct format_info *format = format_describe(intel_surface_format(element->format));
    if (!format || format->compression)
        sim_fail("vertex format %u is not modelled", element->format);
    uint32_t row = id + (stage->primitive->indexed ? stage->primitive->base_vertex : 0);
    if (instancing->enable)
        row = stage->primitive->first_instance + (instancing->rate ? stage->instance / instancing->rate : 0);
    uint64_t offset = (uint64_t)row * buffer->stride + element->offset;
    if (buffer->null || offset + format->block_size > buffer->size)
        return (VkClearColorValue){0};
    return format_unpack(format, sim_intel_read(&stage->port, buffer->address + offset, format->block_size));
}

static void fetch_vertex(struct vertex_stage *stage, uint32_t id, struct sim_intel_entry *entry)
{
    const struct sim_intel_gpu *gpu = stage->draw->gpu;
    for (unsigned index = 0; index < gpu->state->vertex_element_count; index++) {
        const struct intel_vertex_element *element = &gpu->state->vertex_elements[index];
        const uint32_t controls[] = {element->x, element->y, element->z, element->w};
        VkClearColorValue value =
            element->x == INTEL_ELEMENT_SOURCE ? fetch_element(stage, index, id) : (VkClearColorValue){0};
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t choices[] = {value.uint32[i], 0, float_to_bits(1), 1};
            if (!element->valid || controls[i] - INTEL_ELEMENT_SOURCE >= ARRAY_SIZE(choices))
                sim_fail("vertex element %u is not valid, or has a control that is not modelled", index);
            entry->slots[index][i] = choices[controls[i] - INTEL_ELEMENT_SOURCE];
        }
    }
    struct intel_vertex_ids ids = SIM_INTEL_COMMAND(gpu, vertex_ids);
    if (ids.vertex)
        entry->slots[ids.vertex_element][ids.vertex_component] =
            id - (stage->primitive->indexed ? 0 : stage->primitive->first);
    if (ids.instance)
        entry->slots[ids.instance_element][ids.instance_component] = stage->instance;
}

/* Each register of data holds one component for all eight channels. */
static void write_urb(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct vertex_stage *stage = thread->program->data;
    struct intel_urb_message desc = SIM_INTEL_UNPACK(urb_message, &message->desc);
    const uint32_t(*registers)[CHANNELS] = (const void *)message->payload;
    unsigned header = 1 + desc.has_offsets + desc.has_masks, count = message->length + message->data_length - header;
    if (desc.operation != INTEL_URB_WRITE || message->inst->size != CHANNELS || !desc.has_header ||
        count - 1 >= MAX_URB_DATA)
        sim_fail("a vertex thread can only write one to eight components of eight entries");
    for_each_bit (channel, message->mask) {
        uint32_t handle = registers[0][channel];
        uint64_t slot = desc.offset + (uint64_t)(desc.has_offsets ? registers[1][channel] : 0);
        uint32_t components =
            (desc.has_masks ? registers[header - 1][channel] >> URB_MASK_SHIFT : UINT32_MAX) & bit_mask(count);
        for_each_bit (component, components) {
            if (handle >= stage->vertex_count || slot + component / 4 >= stage->entry_slots)
                sim_fail("the write is outside the thread's URB entries, which have %u slots", stage->entry_slots);
            stage->entries[handle].slots[slot + component / 4][component % 4] = registers[header + component][channel];
        }
    }
}

static void shade_vertices(struct vertex_stage *stage, uint32_t first, uint32_t count)
{
    struct sim_intel_thread *thread = &stage->draw->thread;
    uint32_t inputs = sim_intel_start_shader(stage->draw, &stage->shader, stage->kernel, bit_mask(count),
                                             stage->state.first_register);
    uint32_t first_slot = 2 * stage->state.read_offset, slots = 2 * stage->state.read_length;
    if (inputs + 4 * slots > INTEL_GRF_COUNT || first_slot + slots > stage->entry_slots)
        sim_fail("the vertex shader reads more than its registers or its URB entry hold");
    for (uint32_t channel = 0; channel < count; channel++) {
        sim_intel_grf(thread, 1)[channel] = first + channel;
        for (uint32_t i = 0; i < 4 * slots; i++)
            sim_intel_grf(thread, inputs + i)[channel] =
                stage->entries[first + channel].slots[first_slot + i / 4][i % 4];
    }
    sim_intel_finish_shader(stage->draw);
}

static void flush_triangles(struct vertex_stage *stage)
{
    for (uint32_t i = 0; i < stage->vertex_count; i++) {
        memset(&stage->entries[i], GARBAGE, stage->entry_slots * sizeof stage->entries[i].slots[0]);
        fetch_vertex(stage, stage->ids[i], &stage->entries[i]);
    }
    for (uint32_t first = 0; first < stage->vertex_count && stage->kernel; first += CHANNELS)
        shade_vertices(stage, first, MIN(CHANNELS, stage->vertex_count - first));
    bool discards = SIM_INTEL_COMMAND(stage->draw->gpu, stream_output).discard;
    for (uint32_t i = 0; i < stage->triangle_count && !discards; i++) {
        const uint8_t *at = stage->triangles[i].entries;
        const struct sim_intel_entry *const corners[] = {&stage->entries[at[0]], &stage->entries[at[1]],
                                                         &stage->entries[at[2]]};
        sim_intel_rasterize(stage->draw, corners, stage->triangles[i].provoking,
                            stage->topology == INTEL_TOPOLOGY_RECTANGLES);
    }
    stage->vertex_count = stage->triangle_count = 0;
}

static void add_triangle(struct vertex_stage *stage, const uint32_t ids[3], unsigned provoking)
{
    for (unsigned corner = 0; corner < 3; corner++) {
        uint32_t entry = 0;
        while (entry < stage->vertex_count && stage->ids[entry] != ids[corner])
            entry++;
        stage->ids[entry] = ids[corner];
        stage->vertex_count = MAX(stage->vertex_count, entry + 1);
        stage->triangles[stage->triangle_count].entries[corner] = entry;
    }
    stage->triangles[stage->triangle_count++].provoking = provoking % 3;
    if (stage->triangle_count == BATCH_TRIANGLES)
        flush_triangles(stage);
}

static uint32_t read_index(struct vertex_stage *stage, uint64_t position)
{
    struct intel_index_buffer buffer = SIM_INTEL_COMMAND(stage->draw->gpu, index_buffer);
    uint32_t index = 0, size = MIN(BIT(buffer.log_index_size), sizeof index);
    if ((position + 1) * size <= buffer.size)
        memcpy(&index, sim_intel_read(&stage->port, buffer.address + position * size, size), size);
    return index;
}

static void assemble_instance(struct vertex_stage *stage)
{
    const struct intel_primitive *primitive = stage->primitive;
    struct intel_setup setup = SIM_INTEL_COMMAND(stage->draw->gpu, setup);
    struct intel_vertex_fetch fetch = {0};
    if (primitive->indexed)
        fetch = SIM_INTEL_COMMAND(stage->draw->gpu, vertex_fetch);
    uint32_t first = 0, older = 0, old = 0, seen = 0;
    for (uint64_t position = primitive->first; position < (uint64_t)primitive->first + primitive->count; position++) {
        uint32_t id = primitive->indexed ? read_index(stage, position) : position;
        if (fetch.restart && id == fetch.restart_index) {
            seen = 0;
            continue;
        }
        if (stage->topology == INTEL_TOPOLOGY_TRIANGLE_FAN && seen >= 2)
            add_triangle(stage, (uint32_t[]){first, old, id}, setup.fan_provoking);
        else if (stage->topology == INTEL_TOPOLOGY_TRIANGLE_STRIP && seen >= 2 && seen % 2)
            add_triangle(stage, (uint32_t[]){older, id, old}, 3 - setup.provoking);
        else if (stage->topology == INTEL_TOPOLOGY_TRIANGLE_STRIP ? seen >= 2 : seen % 3 == 2)
            add_triangle(stage, (uint32_t[]){older, old, id}, setup.provoking);
        first = seen++ ? first : id;
        older = old;
        old = id;
    }
    flush_triangles(stage);
}

static void check_stages(const struct sim_intel_gpu *gpu, uint32_t topology)
{
    if (SIM_INTEL_COMMAND(gpu, hull_shader).enable || SIM_INTEL_COMMAND(gpu, tessellator).enable ||
        SIM_INTEL_COMMAND(gpu, domain_shader).enable || SIM_INTEL_COMMAND(gpu, geometry_shader).enable ||
        SIM_INTEL_COMMAND(gpu, stream_output).enable)
        sim_fail("tessellation, geometry shaders and stream output are not modelled");
    if ((topology < INTEL_TOPOLOGY_TRIANGLES || topology > INTEL_TOPOLOGY_TRIANGLE_FAN) &&
        topology != INTEL_TOPOLOGY_RECTANGLES)
        sim_fail("topology %u is not modelled", topology);
}

void sim_intel_draw(struct sim_intel_gpu *gpu, const struct intel_primitive *primitive)
{
    static struct sim_counter draws = {.name = "draws"};
    if (!gpu->draw)
        gpu->draw = sim_intel_allocate(gpu, sizeof *gpu->draw);
    gpu->draw->gpu = gpu;
    struct vertex_stage stage = {
        .draw = gpu->draw,
        .primitive = primitive,
        .state = SIM_INTEL_COMMAND(gpu, vertex_shader),
        .port = {gpu, SIM_INTEL_VERTEX_CACHE},
        .entry_slots = (SIM_INTEL_COMMAND(gpu, urb_vertex).last_entry_line + 1) * SLOTS_PER_LINE,
        .topology = SIM_INTEL_COMMAND(gpu, topology).topology,
    };
    check_stages(gpu, stage.topology);
    if (stage.entry_slots > SIM_INTEL_ENTRY_SLOTS || stage.entry_slots < gpu->state->vertex_element_count)
        sim_fail("URB entries of %u slots are too small for the vertex elements, or too large", stage.entry_slots);
    if (stage.state.enable) {
        sim_intel_begin_shader(&stage.shader, gpu, SIM_INTEL_VERTEX);
        stage.shader.program.scratch_surface = stage.state.scratch_surface;
        stage.shader.program.last_unit = INTEL_UNIT_URB;
        stage.shader.program.receive = write_urb;
        stage.shader.program.data = &stage;
        stage.kernel = sim_intel_load_kernel(gpu, stage.state.kernel);
    }
    if (!SIM_INTEL_COMMAND(gpu, stream_output).discard)
        sim_intel_begin_raster(gpu->draw);
    for (; stage.instance < primitive->instances; stage.instance++)
        assemble_instance(&stage);
    sim_count(&draws, 1);
}
