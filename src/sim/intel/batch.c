/* The command streamer's parser: follows a batch, checks each command, and keeps the state that commands set. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sim/intel/cache.h"
#include "sim/intel/record.h"

enum { MAX_COMMAND_DWORDS = 513, MAX_COMMANDS = 1 << 30, PIPELINE_MASK = 3 };

struct sim_intel_allocation {
    struct sim_intel_allocation *next;
    size_t size;
    max_align_t data[];
};

struct parser {
    struct sim_intel_gpu *gpu;
    uint64_t address, next, return_address;
    const char *name;
};

/* Most of it is never touched, and calloc() might clear it all. */
void *sim_intel_allocate(struct sim_intel_gpu *gpu, size_t size)
{
    struct sim_intel_allocation *allocation =
        mmap(NULL, sizeof *allocation + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (allocation == MAP_FAILED)
        sim_fail("the simulator is out of memory");
    allocation->size = sizeof *allocation + size;
    allocation->next = gpu->state->allocations;
    gpu->state->allocations = allocation;
    return allocation->data;
}

void sim_intel_end_batch(struct sim_intel_state *state)
{
    while (state->allocations) {
        struct sim_intel_allocation *first = state->allocations;
        state->allocations = first->next;
        munmap(first, first->size);
    }
}

void sim_intel_reset_state(struct sim_intel_state *state)
{
    if (state) {
        free(state->history);
        *state = (struct sim_intel_state){0};
    }
}

const uint32_t *sim_intel_check_bits(enum intel_layout_id id, const uint32_t *dwords)
{
    const struct intel_layout *layout = &intel_layouts[id];
    for (unsigned i = 0; i < layout->dwords; i++)
        if (UNLIKELY(dwords[i] & ~layout->known_bits[i]))
            sim_fail("bits 0x%x in dword %u of %s are not modelled", dwords[i] & ~layout->known_bits[i], i,
                     layout->name);
    if (UNLIKELY(sim_record_file))
        sim_intel_record_fields(id, dwords);
    return dwords;
}

const uint32_t *sim_intel_command(const struct sim_intel_gpu *gpu, enum intel_layout_id id)
{
    if (!gpu->state->was_sent[id])
        sim_fail("the state of %s is used but was never set", intel_layouts[id].name);
    return gpu->state->commands[id];
}

const uint32_t *sim_intel_dynamic_state(const struct sim_intel_gpu *gpu, uint32_t offset, uint32_t dwords)
{
    const struct intel_base_addresses *bases = &gpu->state->bases;
    if (offset + dwords * UINT64_C(4) > (uint64_t)bases->dynamic_pages * SIM_PAGE_SIZE)
        sim_fail("dynamic state at 0x%x is beyond the size that base_addresses gave", offset);
    return sim_vm_translate(gpu->vm, bases->dynamic + offset, dwords * UINT64_C(4), SIM_READ);
}

#define UPDATE_IF(condition, member) (bases->member = update.condition ? update.member : bases->member)

static void set_base_addresses(struct intel_base_addresses *bases, struct intel_base_addresses update)
{
    UPDATE_IF(set_general, general);
    UPDATE_IF(set_surface, surface);
    UPDATE_IF(set_dynamic, dynamic);
    UPDATE_IF(set_instruction, instruction);
    UPDATE_IF(set_bindless, bindless);
    UPDATE_IF(set_bindless, last_bindless_surface);
    UPDATE_IF(set_bindless_sampler, bindless_sampler);
    UPDATE_IF(set_general_size, general_pages);
    UPDATE_IF(set_dynamic_size, dynamic_pages);
    UPDATE_IF(set_instruction_size, instruction_pages);
}

static uint32_t checked_index(uint32_t index, uint32_t limit, const char *what)
{
    if (index >= limit)
        sim_fail("there is no %s %u", what, index);
    return index;
}

static uint32_t count_entries(uint32_t dwords, uint32_t entry_dwords)
{
    if (dwords % entry_dwords)
        sim_fail("the command ends within an entry");
    return dwords / entry_dwords;
}

static void set_vertex_buffers(struct sim_intel_state *state, const uint32_t *entries, uint32_t dwords)
{
    for (uint32_t i = 0; i < count_entries(dwords, INTEL_DWORDS_vertex_buffer); i++) {
        struct intel_vertex_buffer buffer = SIM_INTEL_UNPACK(vertex_buffer, entries + i * INTEL_DWORDS_vertex_buffer);
        struct intel_vertex_buffer *slot =
            &state->vertex_buffers[checked_index(buffer.index, SIM_INTEL_VERTEX_BUFFERS, "vertex buffer")];
        if (!buffer.set_address)
            buffer.address = slot->address;
        *slot = buffer;
    }
}

static void set_vertex_elements(struct sim_intel_state *state, const uint32_t *entries, uint32_t dwords)
{
    state->vertex_element_count = count_entries(dwords, INTEL_DWORDS_vertex_element);
    for (uint32_t i = 0; i < state->vertex_element_count; i++) {
        struct intel_vertex_element element =
            SIM_INTEL_UNPACK(vertex_element, entries + i * INTEL_DWORDS_vertex_element);
        checked_index(element.buffer, SIM_INTEL_VERTEX_BUFFERS, "vertex buffer");
        state->vertex_elements[checked_index(i, SIM_INTEL_VERTEX_ELEMENTS, "vertex element")] = element;
    }
}

static void set_all_constants(struct sim_intel_state *state, const uint32_t *dwords, uint32_t count)
{
    struct intel_constants_all header = intel_unpack_constants_all(dwords);
    uint32_t range_count = count_entries(count - INTEL_DWORDS_constants_all, INTEL_DWORDS_constant_range);
    if (range_count != bit_count(header.buffers))
        sim_fail("the mask of constant buffers does not match their number");
    struct intel_constant_range ranges[SIM_INTEL_CONSTANT_RANGES] = {0};
    for (uint32_t i = 0; i < range_count; i++)
        ranges[i] = intel_unpack_constant_range(dwords + INTEL_DWORDS_constants_all + i * INTEL_DWORDS_constant_range);
    for_each_bit (stage, header.stages)
        memcpy(state->constants[stage], ranges, sizeof ranges);
}

static void set_constants(struct intel_constant_range *ranges, struct intel_constants_vertex constants)
{
    const uint64_t addresses[] = {constants.address_0, constants.address_1, constants.address_2, constants.address_3};
    for (unsigned i = 0; i < SIM_INTEL_CONSTANT_RANGES; i++)
        ranges[i] = (struct intel_constant_range){(uint16_t)(constants.lengths >> 16 * i), addresses[i]};
}

static void set_state(struct sim_intel_state *state, enum intel_layout_id id, const uint32_t *dwords, uint32_t count)
{
    if (id == INTEL_LAYOUT_pipeline_select &&
        (intel_unpack_pipeline_select(dwords).mask & PIPELINE_MASK) != PIPELINE_MASK)
        return;
    state->was_sent[id] = true;
    memcpy(state->commands[id], dwords, intel_layouts[id].dwords * sizeof *dwords);
    if (id == INTEL_LAYOUT_base_addresses) {
        set_base_addresses(&state->bases, intel_unpack_base_addresses(dwords));
    } else if (id == INTEL_LAYOUT_vertex_buffers) {
        set_vertex_buffers(state, dwords + 1, count - 1);
    } else if (id == INTEL_LAYOUT_vertex_elements) {
        set_vertex_elements(state, dwords + 1, count - 1);
    } else if (id == INTEL_LAYOUT_vertex_instancing) {
        struct intel_vertex_instancing instancing = intel_unpack_vertex_instancing(dwords);
        state->instancing[checked_index(instancing.element, SIM_INTEL_VERTEX_ELEMENTS, "vertex element")] = instancing;
    } else if (id >= INTEL_LAYOUT_stream_buffer && id <= INTEL_LAYOUT_stream_buffer_3) {
        if (intel_unpack_stream_buffer(dwords).set_offset)
            state->registers[INTEL_REGISTER_STREAM_OFFSET / 4 + id - INTEL_LAYOUT_stream_buffer] =
                intel_unpack_stream_buffer(dwords).offset;
    } else if (id == INTEL_LAYOUT_stream_declarations) {
        sim_intel_declare_streams(state, dwords, count);
    } else if (id == INTEL_LAYOUT_constants_all) {
        set_all_constants(state, dwords, count);
    } else if (id >= INTEL_LAYOUT_constants_vertex && id <= INTEL_LAYOUT_constants_pixel) {
        set_constants(state->constants[id - INTEL_LAYOUT_constants_vertex], intel_unpack_constants_vertex(dwords));
    }
}

/* False if the predicate skips the action. */
static bool begin_action(struct sim_intel_gpu *gpu, unsigned pipeline, bool predicated)
{
    if (SIM_INTEL_COMMAND(gpu, pipeline_select).pipeline != pipeline)
        sim_fail("pipeline_select has chosen another pipeline");
    gpu->action++;
    return !predicated || *sim_intel_register(gpu, INTEL_REGISTER_PREDICATE_RESULT) & 1;
}

static void dispatch(struct sim_intel_gpu *gpu, struct intel_compute_walker walker)
{
    if (walker.indirect) {
        walker.groups_x = *sim_intel_register(gpu, INTEL_REGISTER_DISPATCH_X);
        walker.groups_y = *sim_intel_register(gpu, INTEL_REGISTER_DISPATCH_Y);
        walker.groups_z = *sim_intel_register(gpu, INTEL_REGISTER_DISPATCH_Z);
    }
    sim_intel_record_dispatch(gpu, &walker);
    if (begin_action(gpu, INTEL_PIPELINE_COMPUTE, walker.predicated))
        sim_intel_dispatch(gpu, &walker);
    gpu->action++;
}

static void draw(struct sim_intel_gpu *gpu, struct intel_primitive primitive)
{
    if (primitive.indirect) {
        primitive.count = *sim_intel_register(gpu, INTEL_REGISTER_DRAW_VERTEX_COUNT);
        primitive.first = *sim_intel_register(gpu, INTEL_REGISTER_DRAW_START_VERTEX);
        primitive.instances = *sim_intel_register(gpu, INTEL_REGISTER_DRAW_INSTANCE_COUNT);
        primitive.first_instance = *sim_intel_register(gpu, INTEL_REGISTER_DRAW_START_INSTANCE);
        primitive.base_vertex = *sim_intel_register(gpu, INTEL_REGISTER_DRAW_BASE_VERTEX);
    }
    sim_intel_record_draw(gpu, &primitive);
    if (begin_action(gpu, INTEL_PIPELINE_3D, primitive.predicated))
        sim_intel_draw(gpu, &primitive);
    gpu->action++;
}

static void draw_meshes(struct sim_intel_gpu *gpu, enum intel_layout_id id, const uint32_t *dwords, uint32_t count)
{
    bool has_dimensions = id == INTEL_LAYOUT_mesh_draw;
    struct intel_mesh_draw_1d command = intel_unpack_mesh_draw_1d(dwords);
    if (count - command.has_parameter != intel_layouts[id].dwords)
        sim_fail("the command's length does not match its parameters");
    struct sim_intel_mesh_draw draw = {
        {command.groups, 1, 1}, command.first_group, dwords[count - 1], has_dimensions, command.has_parameter};
    if (command.indirect) {
        draw.groups[0] = *sim_intel_register(gpu, INTEL_REGISTER_GROUP_COUNT);
        draw.first_group = *sim_intel_register(gpu, INTEL_REGISTER_FIRST_GROUP);
        draw.parameter = *sim_intel_register(gpu, INTEL_REGISTER_EXTENDED_0);
    }
    if (has_dimensions) {
        struct intel_mesh_draw box = intel_unpack_mesh_draw(dwords);
        draw.groups[1] = box.indirect ? *sim_intel_register(gpu, INTEL_REGISTER_EXTENDED_1) : box.groups_y;
        draw.groups[2] = box.indirect ? *sim_intel_register(gpu, INTEL_REGISTER_EXTENDED_2) : box.groups_z;
        draw.first_group = 0;
    }
    sim_intel_record_meshes(gpu, &draw);
    if (begin_action(gpu, INTEL_PIPELINE_3D, command.predicated))
        sim_intel_draw_meshes(gpu, &draw);
    gpu->action++;
}

static void jump(struct parser *parser, struct intel_batch_start start)
{
    if (!start.process_space)
        sim_fail("a program's batch may not jump into the global address space");
    if (start.call && parser->return_address)
        sim_fail("a second-level batch calls another");
    if (start.call)
        parser->return_address = parser->next;
    parser->next = start.address;
}

/* False at the end of the batch. */
static bool run_command(struct parser *parser, struct sim_intel_port *port)
{
    parser->address = parser->next;
    parser->name = "the command";
    uint32_t header = *(const uint32_t *)sim_intel_read(port, parser->address, 4);
    const struct intel_layout *layout = intel_identify_command(header);
    if (!layout)
        sim_fail("command 0x%08x is not modelled", header);
    enum intel_layout_id id = layout - intel_layouts;
    parser->name = layout->name;
    uint32_t count = intel_command_dwords(layout, header), dwords[MAX_COMMAND_DWORDS];
    if (count < layout->dwords || (count > layout->dwords && !layout->can_grow))
        sim_fail("the command has %u dwords, not %u", count, layout->dwords);
    memcpy(dwords, sim_intel_read(port, parser->address, count * 4), count * sizeof *dwords);
    sim_intel_check_bits(id, dwords);
    parser->next += count * sizeof *dwords;

    if (id == INTEL_LAYOUT_batch_end) {
        parser->next = parser->return_address;
        parser->return_address = 0;
        return parser->next != 0;
    }
    if (id == INTEL_LAYOUT_batch_start)
        jump(parser, intel_unpack_batch_start(dwords));
    else if (id == INTEL_LAYOUT_compute_walker)
        dispatch(parser->gpu, intel_unpack_compute_walker(dwords));
    else if (id == INTEL_LAYOUT_primitive)
        draw(parser->gpu, intel_unpack_primitive(dwords));
    else if (id == INTEL_LAYOUT_mesh_draw || id == INTEL_LAYOUT_mesh_draw_1d)
        draw_meshes(parser->gpu, id, dwords, count);
    else if (id <= INTEL_LAYOUT_pipe_control)
        sim_intel_run_streamer_command(parser->gpu, id, dwords, count);
    else
        set_state(parser->gpu->state, id, dwords, count);
    return true;
}

static void describe_command(FILE *out, const void *data)
{
    const struct parser *parser = data;
    fprintf(out, "%s at 0x%" PRIx64, parser->name, parser->address & SIM_ADDRESS_MASK);
}

void sim_intel_run_batch(struct sim_intel_state *state, const struct sim_vm *vm, uint64_t address)
{
    static struct sim_counter commands = {.name = "commands"};
    struct sim_intel_gpu gpu = {.state = state, .vm = vm};
    sim_intel_init_caches(&gpu);
    struct parser parser = {.gpu = &gpu, .next = address};
    struct sim_intel_port port = {&gpu, SIM_INTEL_STREAMER};
    struct sim_place place = {describe_command, &parser};
    sim_enter(&place);
    uint32_t count = 1;
    while (run_command(&parser, &port))
        if (++count == MAX_COMMANDS)
            sim_fail("the batch does not end");
    sim_leave(&place);
    state->actions = gpu.action;
    sim_count(&commands, count);
}
