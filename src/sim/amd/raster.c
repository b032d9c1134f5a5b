/* Hands exported primitives to the rasteriser, with the state that the registers give it. */
#include <math.h>

#include "sim/amd/graphics.h"

enum { VIEWPORT_REGISTERS = 6, SAMPLE_GRID = 16, SAMPLES_PER_REGISTER = 4, ALL_CLIP_RECTANGLES_PASS = 0xffff };
/* The second position export, if there is one for these. */
enum { MISC_POINT_SIZE = 0, MISC_LAYER = 2, MISC_VIEWPORT_SHIFT = 16 };
/* Sizes of points and lines are radii in sixteenths of a pixel. */
enum { RADIUS_UNITS = 16, SLOPE_UNITS = 16 };

static void read_samples(const struct sim_amd_queue *queue, struct sim_raster_state *raster)
{
    raster->samples = BIT(SIM_FIELD(queue, PA_SC_AA_CONFIG, MSAA_NUM_SAMPLES));
    raster->sample_mask = SIM_REG(queue, PA_SC_AA_MASK_X0Y0_X1Y0) & bit_mask(raster->samples);
    if (raster->samples > SIM_MAX_SAMPLES)
        sim_fail("too many samples");
    const bool multisamples = raster->samples > 1 && SIM_FIELD(queue, PA_SC_MODE_CNTL_0, MSAA_ENABLE);
    raster->diamond_lines = raster->projected_lines = !multisamples;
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

/* The slope's factor is in sixteenths; the constant counts the smallest steps of the depth format. */
static struct sim_depth_bias read_depth_bias(const struct sim_amd_queue *queue, uint32_t mode)
{
    const bool enabled = AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLY_OFFSET_FRONT_ENABLE);
    if (enabled != AMD_GET(mode, PA_SU_SC_MODE_CNTL, POLY_OFFSET_BACK_ENABLE) ||
        (enabled && (SIM_REG(queue, PA_SU_POLY_OFFSET_FRONT_SCALE) != SIM_REG(queue, PA_SU_POLY_OFFSET_BACK_SCALE) ||
                     SIM_REG(queue, PA_SU_POLY_OFFSET_FRONT_OFFSET) != SIM_REG(queue, PA_SU_POLY_OFFSET_BACK_OFFSET))))
        sim_fail("a depth bias that differs between the faces is not modelled");
    if (!enabled)
        return (struct sim_depth_bias){0};
    const bool is_float = SIM_FIELD(queue, PA_SU_POLY_OFFSET_DB_FMT_CNTL, DB_IS_FLOAT_FMT);
    return (struct sim_depth_bias){
        .constant = sim_amd_float_register(queue, AMD_REG_PA_SU_POLY_OFFSET_FRONT_OFFSET),
        .slope = sim_amd_float_register(queue, AMD_REG_PA_SU_POLY_OFFSET_FRONT_SCALE) / SLOPE_UNITS,
        .clamp = sim_amd_float_register(queue, AMD_REG_PA_SU_POLY_OFFSET_CLAMP),
        .bits = is_float ? 0 : (uint8_t)-SIM_FIELD(queue, PA_SU_POLY_OFFSET_DB_FMT_CNTL, NEG_NUM_DB_BITS),
    };
}

static struct sim_stipple *read_stipple(struct sim_amd_graphics *graphics)
{
    if (!SIM_FIELD(graphics->queue, PA_SC_MODE_CNTL_0, LINE_STIPPLE_ENABLE))
        return NULL;
    graphics->stipple = (struct sim_stipple){SIM_FIELD(graphics->queue, PA_SC_LINE_STIPPLE, LINE_PATTERN),
                                             SIM_FIELD(graphics->queue, PA_SC_LINE_STIPPLE, REPEAT_COUNT) + 1};
    return &graphics->stipple;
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
        .rectangular_lines = SIM_FIELD(queue, PA_SC_LINE_CNTL, PERPENDICULAR_ENDCAP_ENA),
        .stipple = read_stipple(graphics),
        .bias = read_depth_bias(queue, mode),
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
        graphics->primitive.depth_range[i] =
            clamps ? sim_amd_float_register(queue, AMD_REG_PA_SC_VPORT_ZMIN + 2 * viewport + i)
            : i    ? INFINITY
                   : -INFINITY;
    raster->min_x = raster->min_y = 0;
    raster->end_x = raster->end_y = INT16_MAX;
    apply_scissor(raster, SIM_REG(queue, PA_SC_WINDOW_SCISSOR_TL), SIM_REG(queue, PA_SC_WINDOW_SCISSOR_BR));
    if (SIM_FIELD(queue, PA_SC_MODE_CNTL_0, VPORT_SCISSOR_ENABLE))
        apply_scissor(raster, SIM_REG_AT(queue, PA_SC_VPORT_SCISSOR_0_TL, 2 * viewport),
                      SIM_REG_AT(queue, PA_SC_VPORT_SCISSOR_0_TL, 2 * viewport + 1));
}

static void add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad)
{
    struct sim_amd_graphics *graphics = data;
    struct sim_amd_quads *waiting = &graphics->waiting;
    if (!waiting->last_is_open) {
        graphics->primitive.triangle = *triangle;
        waiting->primitives[waiting->primitive_count++] = graphics->primitive;
        waiting->last_is_open = true;
    }
    waiting->owners[waiting->count] = waiting->primitive_count - 1;
    waiting->quads[waiting->count++] = *quad;
    if (waiting->count == SIM_AMD_QUAD_BATCH)
        sim_amd_shade_quads(graphics);
}

static void end_triangle(void *data, UNUSED const struct sim_triangle *triangle)
{
    struct sim_amd_graphics *graphics = data;
    graphics->waiting.last_is_open = false;
    if (graphics->waiting.count * SIM_QUAD_PIXELS >= graphics->pixel.program.wave_size)
        sim_amd_shade_quads(graphics);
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

/* Unless the pattern starts again with each line, it runs on through a strip. */
static void draw_line(struct sim_amd_graphics *graphics, const struct sim_vertex ends[2],
                      const struct sim_quad_sink *sink)
{
    const uint32_t *start = graphics->primitive.vertices[0]->positions[0];
    if (graphics->raster.stipple &&
        (SIM_FIELD(graphics->queue, PA_SC_LINE_STIPPLE, AUTO_RESET_CNTL) != AMD_STIPPLE_RESET_EACH_PACKET ||
         memcmp(start, graphics->line_end, sizeof graphics->line_end) != 0))
        graphics->stipple.distance = 0;
    memcpy(graphics->line_end, ends[1].position, sizeof graphics->line_end);
    sim_rasterize_line(&graphics->raster, ends, sink);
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
    sim_amd_count(graphics->queue, AMD_STAT_CLIPPER_INPUT, 1);
    if (SIM_FIELD(queue, PA_CL_CLIP_CNTL, DX_RASTERIZATION_KILL))
        return;

    sim_amd_count(graphics->queue, AMD_STAT_CLIPPER_OUTPUT, 1);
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
    for (unsigned i = count; i < 3; i++)
        primitive->vertices[i] = primitive->vertices[0];
    primitive->provoking =
        primitive->vertices[SIM_FIELD(queue, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST) ? count - 1 : 0];
    choose_layer_and_viewport(graphics, control);

    const struct sim_quad_sink sink = {add_quad, end_triangle, graphics};
    switch (type) {
    case AMD_OUT_POINTS: sim_rasterize_point(&graphics->raster, vertices, &sink); break;
    case AMD_OUT_LINES: draw_line(graphics, vertices, &sink); break;
    case AMD_OUT_TRIANGLES: sim_rasterize_triangle(&graphics->raster, vertices, &sink); break;
    case AMD_OUT_RECTANGLES: sim_rasterize_rectangle(&graphics->raster, vertices, &sink); break;
    default: sim_fail("unknown output primitive %u", type);
    }
}
