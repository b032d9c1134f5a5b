/* Hands exported primitives to the rasteriser, with the state that the registers give it. */
#include <math.h>

#include "sim/amd/graphics.h"

enum { VIEWPORT_REGISTERS = 6, SAMPLE_GRID = 16, SAMPLES_PER_REGISTER = 4, ALL_CLIP_RECTANGLES_PASS = 0xffff };
/* The second position export, if there is one for these. */
enum { MISC_POINT_SIZE = 0, MISC_LAYER = 2, MISC_VIEWPORT_SHIFT = 16 };
/* Sizes of points and lines are radii in sixteenths of a pixel. */
enum { RADIUS_UNITS = 16 };

static void read_samples(const struct sim_amd_queue *queue, struct sim_raster_state *raster)
{
    raster->samples = BIT(SIM_FIELD(queue, PA_SC_AA_CONFIG, MSAA_NUM_SAMPLES));
    raster->sample_mask = SIM_REG(queue, PA_SC_AA_MASK_X0Y0_X1Y0) & bit_mask(raster->samples);
    if (raster->samples > SIM_MAX_SAMPLES)
        sim_fail("too many samples");
    const bool multisamples = raster->samples > 1 && SIM_FIELD(queue, PA_SC_MODE_CNTL_0, MSAA_ENABLE);
    for (unsigned i = 0; i < raster->samples; i++) {
        uint32_t place = multisamples ? SIM_REG_AT(queue, PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0, i / SAMPLES_PER_REGISTER) >>
                                            i % SAMPLES_PER_REGISTER * 8
                                      : 0;
        raster->sample_x[i] = SAMPLE_GRID / 2 + sign_extend(place, 4);
        raster->sample_y[i] = SAMPLE_GRID / 2 + sign_extend(place >> 4, 4);
    }
}

static enum sim_fill translate_fill(enum amd_output_primitive type)
{
    return type == AMD_OUT_POINTS ? SIM_FILL_POINTS : type == AMD_OUT_LINES ? SIM_FILL_LINES : SIM_FILL_SOLID;
}

void sim_amd_prepare_raster(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    const uint32_t clip = SIM_REG(queue, PA_CL_CLIP_CNTL), mode = SIM_REG(queue, PA_SU_SC_MODE_CNTL);
    const bool has_fill_modes = AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLY_MODE);
    if (SIM_REG(queue, PA_SC_CLIPRECT_RULE) != ALL_CLIP_RECTANGLES_PASS)
        sim_fail("clip rectangles are not modelled");
    if (SIM_REG(queue, PA_CL_VTE_CNTL) != AMD_KNOWN_PA_CL_VTE_CNTL || !SIM_FIELD(queue, PA_SU_VTX_CNTL, PIX_CENTER))
        sim_fail("only the whole viewport transform, with pixel centres at halves, is modelled");
    graphics->raster = (struct sim_raster_state){
        .divide = true,
        .clip = true,
        .clip_near = !AMD_GET(clip, PA_CL_CLIP_CNTL, ZCLIP_NEAR_DISABLE),
        .clip_far = !AMD_GET(clip, PA_CL_CLIP_CNTL, ZCLIP_FAR_DISABLE),
        .near_is_minus_w = !AMD_GET(clip, PA_CL_CLIP_CNTL, DX_CLIP_SPACE_DEF),
        .front_fill =
            has_fill_modes ? translate_fill(AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLYMODE_FRONT_PTYPE)) : SIM_FILL_SOLID,
        .back_fill =
            has_fill_modes ? translate_fill(AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLYMODE_BACK_PTYPE)) : SIM_FILL_SOLID,
        .line_width = 2.0f * SIM_FIELD(queue, PA_SU_LINE_CNTL, WIDTH) / RADIUS_UNITS,
        .clip_distances = SIM_FIELD(queue, PA_CL_VS_OUT_CNTL, CLIP_DIST_ENA),
        .cull_distances = SIM_FIELD(queue, PA_CL_VS_OUT_CNTL, CULL_DIST_ENA),
        .cull_front = AMD_GET(mode, PA_SU_SC_MODE_CNTL, CULL_FRONT),
        .cull_back = AMD_GET(mode, PA_SU_SC_MODE_CNTL, CULL_BACK),
        .counter_clockwise_front = !AMD_GET(mode, PA_SU_SC_MODE_CNTL, FACE),
    };
    read_samples(queue, &graphics->raster);
}

static void apply_scissor(struct sim_raster_state *raster, uint32_t top_left, uint32_t bottom_right)
{
    raster->min_x = MAX(raster->min_x, (int32_t)AMD_GET(top_left, PA_SC_WINDOW_SCISSOR_TL, X));
    raster->min_y = MAX(raster->min_y, (int32_t)AMD_GET(top_left, PA_SC_WINDOW_SCISSOR_TL, Y));
    raster->end_x = MIN(raster->end_x, (int32_t)AMD_GET(bottom_right, PA_SC_WINDOW_SCISSOR_BR, X));
    raster->end_y = MIN(raster->end_y, (int32_t)AMD_GET(bottom_right, PA_SC_WINDOW_SCISSOR_BR, Y));
}

static void select_viewport(struct sim_amd_graphics *graphics, unsigned viewport)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_raster_state *raster = &graphics->raster;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t index = AMD_REG_PA_CL_VPORT_XSCALE + viewport * VIEWPORT_REGISTERS + 2 * axis;
        raster->scale[axis] = sim_amd_float_register(queue, index);
        raster->offset[axis] = sim_amd_float_register(queue, index + 1);
    }
    const bool clamps = !SIM_FIELD(queue, DB_RENDER_OVERRIDE, DISABLE_VIEWPORT_CLAMP);
    for (unsigned i = 0; i < 2; i++)
        graphics->depth_range[i] = clamps ? sim_amd_float_register(queue, AMD_REG_PA_SC_VPORT_ZMIN + 2 * viewport + i)
                                   : i    ? INFINITY
                                          : -INFINITY;
    raster->min_x = raster->min_y = 0;
    raster->end_x = raster->end_y = INT16_MAX;
    apply_scissor(raster, SIM_REG(queue, PA_SC_WINDOW_SCISSOR_TL), SIM_REG(queue, PA_SC_WINDOW_SCISSOR_BR));
    if (SIM_FIELD(queue, PA_SC_MODE_CNTL_0, VPORT_SCISSOR_ENABLE))
        apply_scissor(raster, SIM_REG_AT(queue, PA_SC_VPORT_SCISSOR_0_TL, 2 * viewport),
                      SIM_REG_AT(queue, PA_SC_VPORT_SCISSOR_0_TL, 2 * viewport + 1));
}

/* The slope's factor is in sixteenths; the constant counts the smallest steps of the depth format. */
static double depth_offset(const struct sim_amd_graphics *graphics, const struct sim_triangle *triangle,
                           const struct sim_quad *quad)
{
    const struct sim_amd_queue *queue = graphics->queue;
    const uint32_t mode = SIM_REG(queue, PA_SU_SC_MODE_CNTL), format = SIM_REG(queue, PA_SU_POLY_OFFSET_DB_FMT_CNTL);
    if (!graphics->primitive.is_polygon ||
        !(triangle->front_facing ? AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLY_OFFSET_FRONT_ENABLE)
                                 : AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLY_OFFSET_BACK_ENABLE)))
        return 0;
    uint32_t first =
        triangle->front_facing ? AMD_REG_PA_SU_POLY_OFFSET_FRONT_SCALE : AMD_REG_PA_SU_POLY_OFFSET_BACK_SCALE;
    int exponent = sign_extend(AMD_GET(format, PA_SU_POLY_OFFSET_DB_FMT_CNTL, NEG_NUM_DB_BITS), 8);
    if (AMD_GET(format, PA_SU_POLY_OFFSET_DB_FMT_CNTL, DB_IS_FLOAT_FMT))
        exponent += ilogb(fmax(fabs(sim_plane_at(&triangle->z, quad->x, quad->y)), 0x1p-126));
    double offset = fmax(fabs(triangle->z.dx), fabs(triangle->z.dy)) * sim_amd_float_register(queue, first) / 16 +
                    ldexp(sim_amd_float_register(queue, first + 1), exponent);
    float limit = sim_amd_float_register(queue, AMD_REG_PA_SU_POLY_OFFSET_CLAMP);
    return limit > 0 ? fmin(offset, limit) : limit < 0 ? fmax(offset, limit) : offset;
}

static void flush_quads(void *data, const struct sim_triangle *triangle)
{
    struct sim_amd_graphics *graphics = data;
    if (!graphics->quad_count)
        return;
    graphics->triangle = triangle;
    graphics->depth_offset = depth_offset(graphics, triangle, &graphics->quads[0]);
    sim_amd_shade_quads(graphics);
    graphics->quad_count = 0;
}

static void add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad)
{
    struct sim_amd_graphics *graphics = data;
    graphics->quads[graphics->quad_count++] = *quad;
    if (graphics->quad_count == SIM_AMD_QUAD_BATCH)
        flush_quads(graphics, triangle);
}

static float point_size(const struct sim_amd_queue *queue, const struct sim_amd_exports *exports)
{
    float radius = SIM_FIELD(queue, PA_SU_POINT_SIZE, WIDTH);
    if (SIM_FIELD(queue, PA_CL_VS_OUT_CNTL, USE_VTX_POINT_SIZE))
        radius = CLAMP(bits_to_float(exports->positions[1][MISC_POINT_SIZE]) / 2 * RADIUS_UNITS,
                       SIM_FIELD(queue, PA_SU_POINT_MINMAX, MIN_SIZE), SIM_FIELD(queue, PA_SU_POINT_MINMAX, MAX_SIZE));
    return 2 * radius / RADIUS_UNITS;
}

/* The position exports that are in use are numbered without gaps. */
static struct sim_vertex read_vertex(uint32_t control, const struct sim_amd_exports *exports)
{
    struct sim_vertex vertex = {0};
    unsigned next = 1 + AMD_GET(control, PA_CL_VS_OUT_CNTL, VS_OUT_MISC_VEC_ENA);
    memcpy(vertex.position, exports->positions[0], sizeof vertex.position);
    if (AMD_GET(control, PA_CL_VS_OUT_CNTL, VS_OUT_CCDIST0_VEC_ENA))
        memcpy(&vertex.distances[0], exports->positions[next++], sizeof exports->positions[0]);
    if (AMD_GET(control, PA_CL_VS_OUT_CNTL, VS_OUT_CCDIST1_VEC_ENA))
        memcpy(&vertex.distances[4], exports->positions[next], sizeof exports->positions[0]);
    return vertex;
}

/* A point or line is two triangles. Each corner takes its values from one end, moved by some pixels. */
struct corner {
    unsigned end;
    float shift[2], sprite[2];
};

static void draw_band(struct sim_amd_graphics *graphics, const struct sim_vertex *ends, const struct corner corners[4],
                      const struct sim_quad_sink *sink)
{
    struct sim_raster_state raster = graphics->raster;
    const struct sim_amd_exports *exports[2] = {graphics->primitive.vertices[0], graphics->primitive.vertices[1]};
    raster.cull_front = raster.cull_back = false;
    raster.front_fill = raster.back_fill = SIM_FILL_SOLID;
    for (unsigned first = 0; first < 2; first++) {
        struct sim_vertex vertices[3];
        for (unsigned i = 0; i < 3; i++) {
            const struct corner *corner = &corners[first + i];
            vertices[i] = ends[corner->end];
            for (unsigned axis = 0; axis < 2; axis++)
                vertices[i].position[axis] += corner->shift[axis] / raster.scale[axis] * vertices[i].position[3];
            graphics->primitive.vertices[i] = exports[corner->end];
            memcpy(graphics->primitive.corner_weights[i], corner->sprite, sizeof corner->sprite);
        }
        sim_rasterize_triangle(&raster, vertices, sink);
    }
}

static void draw_point(struct sim_amd_graphics *graphics, const struct sim_vertex *vertex,
                       const struct sim_quad_sink *sink)
{
    const float radius = vertex->point_size / 2;
    const struct corner corners[4] = {{0, {-radius, -radius}, {0, 0}},
                                      {0, {radius, -radius}, {1, 0}},
                                      {0, {-radius, radius}, {0, 1}},
                                      {0, {radius, radius}, {1, 1}}};
    draw_band(graphics, vertex, corners, sink);
}

/* A parallelogram, widened along the axis in which the line moves least. */
static void draw_line(struct sim_amd_graphics *graphics, const struct sim_vertex ends[2],
                      const struct sim_quad_sink *sink)
{
    float length[2], radius = (float)SIM_FIELD(graphics->queue, PA_SU_LINE_CNTL, WIDTH) / RADIUS_UNITS;
    for (unsigned axis = 0; axis < 2; axis++)
        length[axis] =
            fabsf((ends[1].position[axis] * ends[0].position[3] - ends[0].position[axis] * ends[1].position[3]) *
                  graphics->raster.scale[axis]);
    const float x = length[0] < length[1] ? radius : 0, y = radius - x;
    draw_band(graphics, ends, (const struct corner[]){{0, {-x, -y}}, {0, {x, y}}, {1, {-x, -y}}, {1, {x, y}}}, sink);
}

static void choose_layer_and_viewport(struct sim_amd_graphics *graphics, uint32_t control)
{
    struct sim_amd_primitive *primitive = &graphics->primitive;
    const uint32_t misc = primitive->provoking->positions[1][MISC_LAYER];
    if (AMD_GET(control, PA_CL_VS_OUT_CNTL, USE_VTX_RENDER_TARGET_INDX))
        primitive->layer = misc & AMD_FIELD_MAX(CB_COLOR_VIEW, SLICE_START);
    if (AMD_GET(control, PA_CL_VS_OUT_CNTL, USE_VTX_VIEWPORT_INDX))
        primitive->viewport = (misc >> MISC_VIEWPORT_SHIFT) % SIM_AMD_VIEWPORTS;
    if (SIM_FIELD(graphics->queue, VGT_DRAW_PAYLOAD_CNTL, EN_PRIM_PAYLOAD)) {
        primitive->layer |= AMD_GET(primitive->own->primitive[1], PRIMITIVE_PAYLOAD, LAYER);
        primitive->viewport |= AMD_GET(primitive->own->primitive[1], PRIMITIVE_PAYLOAD, VIEWPORT);
    }
    select_viewport(graphics, primitive->viewport);
}

void sim_amd_rasterize(struct sim_amd_graphics *graphics, const struct sim_amd_exports *own)
{
    static struct sim_counter primitives = {.name = "primitives"};
    const struct sim_amd_queue *queue = graphics->queue;
    const enum amd_output_primitive type = SIM_FIELD(queue, VGT_GS_OUT_PRIM_TYPE, OUTPRIM_TYPE);
    const uint32_t control = SIM_REG(queue, PA_CL_VS_OUT_CNTL), packed = own->primitive[0];
    const unsigned count = MIN(type + 1, 3);
    const unsigned indices[3] = {AMD_GET(packed, PRIMITIVE, INDEX0), AMD_GET(packed, PRIMITIVE, INDEX1),
                                 AMD_GET(packed, PRIMITIVE, INDEX2)};
    sim_count(&primitives, 1);
    if (SIM_FIELD(queue, PA_CL_CLIP_CNTL, DX_RASTERIZATION_KILL))
        return;

    struct sim_amd_primitive *primitive = &graphics->primitive;
    struct sim_vertex vertices[3];
    *primitive = (struct sim_amd_primitive){.own = own, .is_point = type == AMD_OUT_POINTS, .is_polygon = count == 3};
    for (unsigned i = 0; i < count; i++) {
        if (indices[i] >= graphics->subgroup.vertices_out)
            sim_fail("a primitive names vertex %u of %u", indices[i], graphics->subgroup.vertices_out);
        primitive->vertices[i] = &graphics->subgroup.exports[indices[i]];
        vertices[i] = read_vertex(control, primitive->vertices[i]);
        vertices[i].point_size = point_size(queue, primitive->vertices[i]);
    }
    primitive->provoking =
        primitive->vertices[SIM_FIELD(queue, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST) ? count - 1 : 0];
    choose_layer_and_viewport(graphics, control);

    const struct sim_quad_sink sink = {add_quad, flush_quads, graphics};
    switch (type) {
    case AMD_OUT_POINTS: draw_point(graphics, vertices, &sink); break;
    case AMD_OUT_LINES: draw_line(graphics, vertices, &sink); break;
    case AMD_OUT_TRIANGLES: sim_rasterize_triangle(&graphics->raster, vertices, &sink); break;
    case AMD_OUT_RECTANGLES: sim_rasterize_rectangle(&graphics->raster, vertices, &sink); break;
    default: sim_fail("unknown output primitive %u", type);
    }
}
