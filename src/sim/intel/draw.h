/* One draw, as its vertex half (vertex.c) and its pixel half (pixel.c, target.c) share it. */
#pragma once

#include "sim/intel/thread.h"
#include "sim/pipe/raster.h"

enum { SIM_INTEL_ENTRY_SLOTS = 64, SIM_INTEL_MAX_PUSH_REGISTERS = 64, SIM_INTEL_MAX_QUADS = 8, SIM_INTEL_WIDTHS = 3 };

/* A vertex in the unified return buffer: a header, the position, and then whatever the stages agree on. */
enum { SIM_INTEL_HEADER_SLOT, SIM_INTEL_POSITION_SLOT, SIM_INTEL_DISTANCE_SLOT };
enum { SIM_INTEL_HEADER_LAYER = 1, SIM_INTEL_HEADER_VIEWPORT };

struct sim_intel_entry {
    uint32_t slots[SIM_INTEL_ENTRY_SLOTS][4];
};

/* A shader stage of the draw. */
struct sim_intel_shader {
    struct sim_intel_program program;
    uint32_t push_registers;
    uint32_t push_data[SIM_INTEL_MAX_PUSH_REGISTERS * INTEL_GRF_BYTES / 4];
};

/* The quads of one triangle that make up a pixel thread. */
struct sim_intel_pixels {
    const struct sim_triangle *triangle;
    struct sim_quad quads[SIM_INTEL_MAX_QUADS];
    uint32_t count;
    uint32_t tested; /* the channels that have been through the depth and stencil tests */
};

struct sim_intel_pixel_stage {
    struct sim_intel_shader shader;
    struct intel_pixel_shader state;
    struct intel_pixel_extra extra;
    struct intel_windower windower;
    struct intel_attributes attributes;
    const struct sim_intel_kernel *kernels[SIM_INTEL_WIDTHS]; /* for 8, 16 and 32 channels; NULL if off */
    uint32_t first_registers[SIM_INTEL_WIDTHS];
    uint32_t max_quads;
    bool tests_early;
    const struct sim_intel_entry *vertices[3];
    unsigned provoking;
    struct sim_intel_pixels pixels;
};

struct sim_intel_output_stage {
    struct intel_depth_stencil tests;
    struct intel_depth_bounds bounds;
    VkStencilOpState stencil_faces[2]; /* front, back */
    struct sim_intel_surface depth, stencil;
    bool depth_writable, stencil_writable;
};

struct sim_intel_draw {
    struct sim_intel_gpu *gpu;
    struct sim_intel_thread thread;
    struct intel_clip clip;
    struct sim_raster_state raster;
    struct intel_depth_range depth_range;
    uint32_t viewport, layer; /* of the triangle at hand */
    struct sim_intel_pixel_stage pixel;
    struct sim_intel_output_stage output;
};

/* Fills in what all stages have: bindings, samplers and pushed constants. */
void sim_intel_begin_shader(struct sim_intel_shader *shader, struct sim_intel_gpu *gpu, enum sim_intel_stage stage);
/* Starts the draw's thread with register 0 and, from `first_register`, the constants. Returns the register after them.
 */
uint32_t sim_intel_start_shader(struct sim_intel_draw *draw, const struct sim_intel_shader *shader,
                                const struct sim_intel_kernel *kernel, uint32_t channels, uint32_t first_register);
void sim_intel_finish_shader(struct sim_intel_draw *draw);

void sim_intel_begin_raster(struct sim_intel_draw *draw);
void sim_intel_rasterize(struct sim_intel_draw *draw, const struct sim_intel_entry *const vertices[3],
                         unsigned provoking, bool is_rectangle);

void sim_intel_begin_pixels(struct sim_intel_draw *draw);
void sim_intel_add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad);
void sim_intel_shade_quads(void *data, const struct sim_triangle *triangle);

void sim_intel_begin_output(struct sim_intel_draw *draw);
/* Tests and writes depth and stencil, and takes the samples that fail out of the quad. `depth` may be NULL. */
void sim_intel_test_pixel(struct sim_intel_draw *draw, const struct sim_triangle *triangle, struct sim_quad *quad,
                          unsigned pixel, const float *depth);
void sim_intel_write_target(struct sim_intel_thread *thread, const struct sim_intel_message *message);
