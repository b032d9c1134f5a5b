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

/* The order keeps both the winding and the provoking vertex's place. */
static void assemble_connected(struct run *run, bool is_fan)
{
    const bool last_provokes = SIM_FIELD(run->graphics->queue, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    for (uint32_t i = 0; i + 3 <= run->count; i++) {
        uint32_t odd = i % 2;
        if (is_fan)
            emit(run, last_provokes ? (const uint32_t[]){0, i + 1, i + 2} : (const uint32_t[]){i + 1, i + 2, 0}, 3);
        else
            emit(run,
                 last_provokes ? (const uint32_t[]){i + odd, i + 1 - odd, i + 2}
                               : (const uint32_t[]){i, i + 1 + odd, i + 2 - odd},
                 3);
    }
}

static void assemble(struct run *run)
{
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
    case AMD_PRIM_TRIANGLE_STRIP:
    case AMD_PRIM_TRIANGLE_FAN: assemble_connected(run, type == AMD_PRIM_TRIANGLE_FAN); break;
    default: sim_fail("primitive type %u is not modelled", type);
    }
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
    if (!AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, PRIMGEN_EN))
        sim_fail("the legacy geometry stages are not modelled, only NGG");
    if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, HS_EN))
        sim_amd_prepare_tessellation(graphics);

    sim_count(&draws, !draw->continues);
    queue->coherence.work += !draw->continues;
    /* Only a driver draws rectangles, for its own ends. */
    if (!draw->continues && SIM_REG(queue, VGT_PRIMITIVE_TYPE) != AMD_PRIM_RECTANGLES)
        sim_record_work(sim_amd_record_graphics_state, queue, "draw of %u vertices and %u instances, primitive type %u",
                        draw->count, draw->instances, SIM_REG(queue, VGT_PRIMITIVE_TYPE));
    sim_amd_prepare_geometry(graphics);
    sim_amd_prepare_raster(graphics);
    sim_amd_prepare_output(graphics);
    sim_amd_prepare_pixels(graphics);
    for (uint32_t instance = 0; instance < draw->instances; instance++)
        draw_instance(graphics, draw, instance);
    sim_amd_flush_patches(graphics);
    sim_amd_flush_subgroup(graphics);
}
