/* One draw, as its stages share it. Primitives go from vertex.c through tessellation.c and geometry.c, or from mesh.c,
 * to draw.c, and their pixels through pixel.c to target.c. */
#pragma once

#include "sim/intel/thread.h"
#include "sim/pipe/raster.h"

enum { SIM_INTEL_MAX_PUSH_REGISTERS = 64, SIM_INTEL_MAX_QUADS = 8, SIM_INTEL_WIDTHS = 3 };
enum { SIM_INTEL_VERTEX_CHANNELS = 8, SIM_INTEL_MAX_CORNERS = 32 };

/* A vertex in the unified return buffer: a header, the position, and then whatever the stages agree on. Offsets that
 * commands give are in rows of two slots. A mesh's primitive has a header like a vertex's. */
enum { SIM_INTEL_HEADER_SLOT, SIM_INTEL_POSITION_SLOT, SIM_INTEL_DISTANCE_SLOT, SIM_INTEL_ROW_SLOTS = 2 };
enum { SIM_INTEL_HEADER_LAYER = 1, SIM_INTEL_HEADER_VIEWPORT, SIM_INTEL_HEADER_POINT_SIZE, SIM_INTEL_HEADER_CULL = 3 };

/* An entry of the URB, or a part of one. */
struct sim_intel_entry {
    uint32_t (*slots)[4];
    uint32_t size; /* in slots */
};

enum { SIM_INTEL_URB_HANDLES = 1024, SIM_INTEL_URB_SLOTS = 1 << 17 };

/* Entries come and go as on a stack. A handle is an index. */
struct sim_intel_urb {
    uint32_t entry_sizes[SIM_INTEL_ALL_STAGES];
    uint32_t count;
    uint32_t starts[SIM_INTEL_URB_HANDLES + 1];
    const struct sim_intel_program *writers[SIM_INTEL_URB_HANDLES];
    uint32_t slots[SIM_INTEL_URB_SLOTS][4];
};

/* A primitive or patch on its way between stages. */
struct sim_intel_assembled {
    uint32_t id;
    uint8_t count, provoking;
    bool is_odd;    /* in a strip of triangles */
    bool continues; /* a strip of lines */
    uint16_t handles[SIM_INTEL_MAX_CORNERS];
};

/* Primitives are gathered until there is one for each channel of a thread. Their vertices, with the indices in `ids`,
 * have the handles from `first_handle` on. */
struct sim_intel_batch {
    uint32_t count, vertex_count, first_handle;
    struct sim_intel_assembled primitives[SIM_INTEL_VERTEX_CHANNELS];
    uint32_t ids[SIM_INTEL_VERTEX_CHANNELS * SIM_INTEL_MAX_CORNERS];
};

/* What the rasteriser gets. */
struct sim_intel_shape {
    struct sim_intel_entry vertices[3];
    struct sim_intel_entry own; /* a mesh primitive's data */
    const uint32_t *header;     /* with the layer and the viewport; NULL for the provoking vertex's */
    uint32_t id;
    uint8_t count, provoking;
    bool is_odd, continues, is_rectangle;
};

/* A shader stage of the draw. */
struct sim_intel_shader {
    struct sim_intel_program program;
    const struct sim_intel_kernel *kernel; /* NULL if the stage is off */
    uint32_t push_registers;
    uint32_t push_data[SIM_INTEL_MAX_PUSH_REGISTERS * INTEL_GRF_BYTES / 4];
};

/* The quads of one triangle that make up a pixel thread. */
struct sim_intel_pixels {
    const struct sim_triangle *triangle;
    struct sim_quad quads[SIM_INTEL_MAX_QUADS];
    struct sim_quad covered[SIM_INTEL_MAX_QUADS]; /* for the shader's input, with all of each pixel's samples */
    uint8_t samples[SIM_INTEL_MAX_QUADS];         /* if the shader runs for each */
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
    struct intel_mesh_attributes reads; /* without a mesh shader, from `attributes` */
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
    struct sim_intel_urb urb;
    struct sim_intel_shader vertex, hull, domain, geometry;
    struct tess_patch *patch;
    bool is_mesh, discards;
    struct intel_stream_output streams;
    struct intel_primitive_replication replication;
    struct intel_setup setup;
    struct intel_clip clip;
    struct sim_raster_state raster;
    struct sim_stipple stipple;
    struct intel_depth_range depth_range;
    const struct sim_intel_shape *shape;
    uint32_t viewport, layer; /* of that */
    struct sim_intel_pixel_stage pixel;
    struct sim_intel_output_stage output;
};

/* Checks the division of the URB among `stages`, a mask, and empties it. */
void sim_intel_begin_urb(struct sim_intel_draw *draw, uint32_t stages);
/* Returns the handle of an entry full of garbage, which only `writer` may change. Setting urb.count frees entries. */
uint32_t sim_intel_new_entry(struct sim_intel_draw *draw, enum sim_intel_stage stage,
                             const struct sim_intel_program *writer);
struct sim_intel_entry sim_intel_entry(struct sim_intel_draw *draw, uint32_t handle);
/* A fault unless the entry has these slots. */
struct sim_intel_entry sim_intel_part(struct sim_intel_entry entry, uint64_t first, uint32_t count);
void sim_intel_access_urb(struct sim_intel_thread *thread, const struct sim_intel_message *message);
/* Copies rows of an entry to one channel of as many registers as they have dwords. Returns the next register. */
uint32_t sim_intel_push_rows(struct sim_intel_thread *thread, uint32_t first_register, unsigned channel,
                             struct sim_intel_entry entry, uint32_t first_row, uint32_t rows);
/* Adds a primitive, with entries for the vertices that the batch lacks. True if the batch is then full. */
bool sim_intel_gather(struct sim_intel_draw *draw, struct sim_intel_batch *batch, enum sim_intel_stage stage,
                      struct sim_intel_assembled primitive, const uint32_t *ids);
void sim_intel_empty_batch(struct sim_intel_draw *draw, struct sim_intel_batch *batch);

/* Sets up the rasteriser and all that follows it. */
struct sim_intel_draw *sim_intel_begin_draw(struct sim_intel_gpu *gpu, bool is_mesh);
/* Fills in what all stages have: bindings, samplers and pushed constants. The stage's threads end in the URB. */
void sim_intel_begin_shader(struct sim_intel_draw *draw, struct sim_intel_shader *shader, enum sim_intel_stage stage,
                            uint32_t scratch_surface);
/* Starts a thread with register 0 and, from `first_register`, the constants; the caller's part of the payload ends at
 * `payload_end`. Returns the register after the constants. */
uint32_t sim_intel_start_shader(struct sim_intel_thread *thread, const struct sim_intel_shader *shader,
                                uint32_t channels, uint32_t payload_end, uint32_t first_register);
void sim_intel_finish_shader(struct sim_intel_draw *draw);

/* Each of these is called only if its stage is on. */
void sim_intel_begin_tessellation(struct sim_intel_draw *draw);
void sim_intel_tessellate(struct sim_intel_draw *draw, const struct sim_intel_batch *patches);
void sim_intel_begin_geometry(struct sim_intel_draw *draw);
/* Through the geometry shader, if there is one, to the rasteriser. */
void sim_intel_finish_primitives(struct sim_intel_draw *draw, const struct sim_intel_batch *batch, bool rectangles);

/* Which corner gives its flat values to a point, line or triangle. An odd triangle of a strip has its last two corners
 * swapped. */
unsigned sim_intel_provoking(const struct sim_intel_draw *draw, unsigned corners, bool is_odd);
/* Through stream output to the rasteriser. */
void sim_intel_output_primitive(struct sim_intel_draw *draw, const struct sim_intel_shape *shape, unsigned stream);
void sim_intel_rasterize(struct sim_intel_draw *draw, const struct sim_intel_shape *shape);

void sim_intel_begin_pixels(struct sim_intel_draw *draw);
void sim_intel_add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad);
void sim_intel_shade_quads(void *data, const struct sim_triangle *triangle);

void sim_intel_begin_output(struct sim_intel_draw *draw);
/* Tests and writes depth and stencil, and takes the samples that fail out of the quad. `depth` and `stencil` are the
 * shader's, and may be NULL. */
void sim_intel_test_pixel(struct sim_intel_draw *draw, const struct sim_triangle *triangle, struct sim_quad *quad,
                          unsigned pixel, const float *depth, const uint8_t *stencil);
void sim_intel_write_target(struct sim_intel_thread *thread, const struct sim_intel_message *message);
