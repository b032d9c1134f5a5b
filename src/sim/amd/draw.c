/* The front of a draw: index fetch and primitive assembly. */
#include <inttypes.h>

#include "sim/amd/graphics.h"

/* A run of indices between two restarts. */
struct run {
    struct sim_amd_graphics *graphics;
    const struct sim_amd_draw *draw;
    uint32_t instance, first, count;
    uint32_t next_id;
};

unsigned sim_amd_index_size(const struct sim_amd_queue *queue)
{
    enum amd_index_type type = SIM_FIELD(queue, VGT_INDEX_TYPE, INDEX_TYPE);
    return type == AMD_INDEX_32 ? 4 : type == AMD_INDEX_16 ? 2 : 1;
}

static uint32_t fetch_index(const struct run *run, uint32_t position)
{
    struct sim_amd_queue *queue = run->graphics->queue;
    if (!run->draw->indexed)
        return position;
    uint32_t index = 0, size = sim_amd_index_size(queue);
    if (position < run->draw->index_limit)
        memcpy(&index,
               sim_amd_load(&queue->port, run->draw->index_address + (uint64_t)position * size, size, SIM_AMD_L2),
               size);
    return index;
}

static struct sim_amd_input_vertex fetch_vertex(const struct run *run, uint32_t position)
{
    const uint32_t index = fetch_index(run, run->first + position);
    return (struct sim_amd_input_vertex){
        {MIN(index, SIM_REG(run->graphics->queue, GE_MAX_VTX_INDX)), 0, 0, run->instance}};
}

static void emit(struct run *run, const uint32_t *positions, unsigned count)
{
    struct sim_amd_input_vertex vertices[SIM_AMD_PRIMITIVE_VERTICES];
    for (unsigned i = 0; i < count; i++)
        vertices[i] = fetch_vertex(run, positions[i]);
    sim_amd_add_primitive(run->graphics, vertices, count, run->next_id++);
}

static void assemble_patches(struct run *run)
{
    const unsigned size = run->graphics->hull.input_points;
    for (uint32_t first = 0; first + size <= run->count; first += size) {
        struct sim_amd_input_vertex *vertices = sim_amd_add_patch(run->graphics, run->next_id++);
        for (unsigned i = 0; i < size; i++)
            vertices[i] = fetch_vertex(run, first + i);
    }
}

/* Primitives of `size` vertices in a row that start `step` apart. Without a geometry shader, neighbours are dropped. */
static void assemble_in_order(struct run *run, unsigned size, unsigned step, bool has_neighbours)
{
    const bool drops = has_neighbours && !AMD_GET(run->graphics->stages, VGT_SHADER_STAGES_EN, GS_EN);
    for (uint32_t i = 0; i + size <= run->count; i += step) {
        if (drops && size == 4)
            emit(run, (const uint32_t[]){i + 1, i + 2}, 2);
        else if (drops)
            emit(run, (const uint32_t[]){i, i + 2, i + 4}, 3);
        else
            emit(run, (const uint32_t[]){i, i + 1, i + 2, i + 3, i + 4, i + 5}, size);
    }
}

static void assemble_fan(struct run *run)
{
    const bool last_provokes = SIM_FIELD(run->graphics->queue, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    for (uint32_t i = 0; i + 3 <= run->count; i++)
        emit(run, last_provokes ? (const uint32_t[]){0, i + 1, i + 2} : (const uint32_t[]){i + 1, i + 2, 0}, 3);
}

/* The vertex across the edge between two of a strip's corners. Those are at the even places, and counted alone. */
static uint32_t neighbour_of(uint32_t triangle, uint32_t count, uint32_t from, uint32_t to)
{
    const uint32_t low = MIN(from, to) - triangle, high = MAX(from, to) - triangle;
    if (high == 1)
        return triangle ? 2 * triangle - 2 : 1;
    return 2 * triangle + (low == 0 ? 3 : triangle + 1 == count ? 5 : 6);
}

static void assemble_strip(struct run *run, bool has_neighbours)
{
    const bool keeps_neighbours = has_neighbours && AMD_GET(run->graphics->stages, VGT_SHADER_STAGES_EN, GS_EN);
    const uint32_t step = 1 + has_neighbours, count = MAX(run->count / step, 2) - 2;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        uint32_t positions[SIM_AMD_PRIMITIVE_VERTICES], *next = positions;
        for (unsigned i = 0; i < 3; i++) {
            const uint32_t corner = sim_amd_strip_corner(run->graphics, triangle, i);
            *next++ = step * corner;
            if (keeps_neighbours)
                *next++ =
                    neighbour_of(triangle, count, corner, sim_amd_strip_corner(run->graphics, triangle, (i + 1) % 3));
        }
        emit(run, positions, next - positions);
    }
}

static void assemble(struct run *run)
{
    const uint32_t first_id = run->next_id;
    enum amd_primitive_type type = SIM_REG(run->graphics->queue, VGT_PRIMITIVE_TYPE);
    if ((type == AMD_PRIM_PATCHES) != AMD_GET(run->graphics->stages, VGT_SHADER_STAGES_EN, HS_EN))
        sim_fail("hang: patches need the hull stage, and it takes nothing else");
    switch (type) {
    case AMD_PRIM_PATCHES: assemble_patches(run); break;
    case AMD_PRIM_POINTS: assemble_in_order(run, 1, 1, false); break;
    case AMD_PRIM_LINES: assemble_in_order(run, 2, 2, false); break;
    case AMD_PRIM_LINE_STRIP: assemble_in_order(run, 2, 1, false); break;
    case AMD_PRIM_TRIANGLES:
    case AMD_PRIM_RECTANGLES: assemble_in_order(run, 3, 3, false); break;
    case AMD_PRIM_LINES_ADJACENCY: assemble_in_order(run, 4, 4, true); break;
    case AMD_PRIM_LINE_STRIP_ADJACENCY: assemble_in_order(run, 4, 1, true); break;
    case AMD_PRIM_TRIANGLES_ADJACENCY: assemble_in_order(run, 6, 6, true); break;
    case AMD_PRIM_TRIANGLE_STRIP: assemble_strip(run, false); break;
    case AMD_PRIM_TRIANGLE_STRIP_ADJACENCY: assemble_strip(run, true); break;
    case AMD_PRIM_TRIANGLE_FAN: assemble_fan(run); break;
    default: sim_fail("primitive type %u is not modelled", type);
    }
    sim_amd_count(run->graphics->queue, AMD_STAT_VERTICES, run->count);
    sim_amd_count(run->graphics->queue, AMD_STAT_PRIMITIVES, run->next_id - first_id);
}

static void draw_instance(struct sim_amd_graphics *graphics, const struct sim_amd_draw *draw, uint32_t instance)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct run run = {graphics, draw, instance};
    if (draw->indexed && SIM_FIELD(queue, GE_MULTI_PRIM_IB_RESET_EN, RESET_EN)) {
        uint32_t restart = SIM_REG(queue, VGT_MULTI_PRIM_IB_RESET_INDX);
        if (!SIM_FIELD(queue, GE_MULTI_PRIM_IB_RESET_EN, MATCH_ALL_BITS))
            restart &= bit_mask(8 * sim_amd_index_size(queue));
        for (uint32_t position = 0; position < draw->count; position++) {
            if (fetch_index(&run, position) == restart) {
                run.count = position - run.first;
                assemble(&run);
                run.first = position + 1;
            }
        }
    }
    run.count = draw->count - run.first;
    assemble(&run);
}

void sim_amd_draw(struct sim_amd_queue *queue, const struct sim_amd_draw *draw)
{
    static struct sim_counter draws = {.name = "draws"};
    if (!queue->graphics)
        queue->graphics = sim_amd_allocate(sizeof *queue->graphics);
    struct sim_amd_graphics *graphics = queue->graphics;
    graphics->queue = queue;
    graphics->stages = SIM_REG(queue, VGT_SHADER_STAGES_EN);
    if (!sim_amd_is_ngg(graphics) && queue->ngg_is_unflushed)
        sim_fail("hang: the legacy stages follow NGG without a VGT_FLUSH");
    queue->ngg_is_unflushed = sim_amd_is_ngg(graphics);
    if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, HS_EN))
        sim_amd_prepare_tessellation(graphics);

    sim_count(&draws, !draw->continues);
    queue->coherence.work += !draw->continues;
    /* Only a driver draws rectangles, for its own ends. */
    if (!draw->continues && SIM_REG(queue, VGT_PRIMITIVE_TYPE) != AMD_PRIM_RECTANGLES)
        sim_record_work(sim_amd_record_graphics_state, queue, "draw of %u vertices and %u instances, primitive type %u",
                        draw->count, draw->instances, SIM_REG(queue, VGT_PRIMITIVE_TYPE));
    if (sim_amd_has_subgroups(graphics))
        sim_amd_prepare_geometry(graphics);
    if (!sim_amd_is_ngg(graphics))
        sim_amd_prepare_vertex_stage(graphics);
    sim_amd_prepare_raster(graphics);
    sim_amd_prepare_output(graphics);
    sim_amd_prepare_pixels(graphics);
    for (uint32_t instance = 0; instance < draw->instances; instance++)
        draw_instance(graphics, draw, instance);
    sim_amd_flush_patches(graphics);
    sim_amd_flush_subgroup(graphics);
}
