/* Compiles compute, vertex and fragment shaders to Xe-HPG code, and says what such code expects from the driver.
 *
 * Descriptors are surface states in one heap, which is the bindless, the surface and the dynamic base. The heap's first
 * state describes the heap itself. A handle is a state's offset in the form that a message's extended descriptor takes.
 */
#pragma once

#include "intel/hw/surface.h"
#include "scoria/target.h"
#include "vulkan/descriptor.h"

enum { INTEL_HEAP_HANDLE = 0, INTEL_HANDLE_SHIFT = 6 };
enum { INTEL_MIN_WIDTH = 8, INTEL_SUBGROUP_SIZE = 16, INTEL_MAX_WIDTH = 32 };
enum { INTEL_MAX_INVOCATIONS = 1024, INTEL_MAX_SHARED_BYTES = 64 << 10, INTEL_MAX_SCRATCH_BYTES = 256 << 10 };

enum { INTEL_MAX_ATTRIBUTES = 16, INTEL_MAX_VARYINGS = 24, INTEL_FIRST_VARYING_SLOT = 2, INTEL_DISTANCE_SLOTS = 2 };

/* Vulkan's standard places, a byte a sample: sixteenths of a pixel, x above y. */
#define INTEL_ONE_SAMPLE 0x88u
#define INTEL_FOUR_SAMPLES 0xae2ae662u

/* All that a draw or dispatch passes to its shader. It is in the heap, but only for a shader that `reads_root`. */
struct intel_root {
    uint32_t sets[VK_MAX_SETS]; /* handles of their first bytes */
    uint32_t dynamic_buffers;   /* the handle of the first */
    uint32_t groups[3], base_group[3];
    uint32_t view, draw;
    uint32_t constant_data[2]; /* an address */
    _Alignas(16) uint8_t push_constants[VK_MAX_PUSH_CONSTANTS];
};

/* A thread starts with the root's offset in the heap, and then with the dwords of the root that it wants most: as
 * inline data in a dispatch, and as pushed constants in a draw. */
enum { INTEL_INLINE_DWORDS = 7, INTEL_PUSHED_DWORDS = 31 };

struct intel_shader_inputs {
    uint8_t inline_count;
    uint8_t inline_dwords[INTEL_PUSHED_DWORDS]; /* indices into the root */
    bool reads_root, reads_group_count, reads_dynamic_buffers, reads_draw_index;
};

/* What a vertex or fragment shader needs from the fixed stages around it. */
struct intel_interface {
    uint8_t first_register; /* of the pushed constants */
    uint8_t varyings;       /* slots after the position; in a fragment shader the last may be the point's coordinates */

    uint8_t distance_varyings; /* a mask of the four slots of distances; they are the first varyings */
    bool writes_memory;

    uint32_t attributes;    /* locations, each of which is a vertex element */
    bool reads_draw_values; /* one more element: the first vertex and instance, and the vertex and instance counted from
                               them */
    bool writes_point_size, writes_layer, writes_viewport;
    uint8_t clip_distances, cull_distances; /* with any, two slots for them come before the varyings */

    uint32_t flat_varyings;
    uint8_t barycentrics; /* a mask of the windower's modes */
    uint8_t colors;       /* the attachments that it writes */
    bool reads_depth, reads_w, reads_coverage, reads_point_coordinates, per_sample;
    bool kills, writes_depth, writes_stencil, writes_mask, runs_helpers, tests_early;
};

struct intel_shader {
    const uint8_t *code; /* in the shader's arena */
    uint32_t code_size;
    uint32_t width, threads; /* of a workgroup */
    uint32_t shared_size;
    uint32_t scratch_size; /* of a thread */
    bool uses_barrier;
    struct intel_shader_inputs inputs;
    struct intel_interface interface;
    uint32_t instructions, messages, registers, spills, reloads;
};

struct intel_compile_options {
    const struct vk_pipeline_layout *layout; /* NULL for a shader without descriptors */
    uint32_t required_width;                 /* or 0 */
    bool has_base_group;
    uint32_t varyings, distance_varyings; /* that the fragment shader reads, for the stage before it */
    uint32_t attachments;                 /* a mask, for a fragment shader */
    uint8_t samples;
    bool multiview, per_sample, alpha_to_coverage, two_sources;
};

extern const struct target intel_target;

static inline unsigned intel_pushed_registers(const struct intel_shader_inputs *inputs)
{
    return inputs->inline_count || inputs->reads_root ? inputs->inline_count / 8 + 1 : 0;
}

static inline unsigned intel_vertex_elements(const struct intel_interface *interface)
{
    return bit_count(interface->attributes) + interface->reads_draw_values;
}

static inline unsigned intel_first_varying_slot(const struct intel_interface *interface)
{
    return INTEL_FIRST_VARYING_SLOT +
           (interface->clip_distances || interface->cull_distances ? INTEL_DISTANCE_SLOTS : 0);
}

uint32_t intel_descriptor_size(VkDescriptorType type);

/* Takes a shader as compiler_link() leaves it. Runs inside arena_run(). */
void intel_compile(struct ir_shader *shader, const struct intel_compile_options *options, struct intel_shader *result);
