/* Compiles compute shaders to Xe-HPG code, and says what such code expects from the driver.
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

/* All that a dispatch passes to its shader. It is in the heap, but only for a shader that `reads_root`. */
struct intel_root {
    uint32_t sets[VK_MAX_SETS]; /* handles of their first bytes */
    uint32_t dynamic_buffers;   /* the handle of the first */
    uint32_t groups[3], base_group[3];
    uint32_t constant_data[2]; /* an address */
    _Alignas(16) uint8_t push_constants[VK_MAX_PUSH_CONSTANTS];
};

/* A thread starts with eight dwords in register 1: the root's offset in the heap, and then parts of the root. */
enum { INTEL_INLINE_DWORDS = 7 };

struct intel_shader_inputs {
    uint8_t inline_count;
    uint8_t inline_dwords[INTEL_INLINE_DWORDS]; /* indices into the root */
    bool reads_root, reads_group_count, reads_dynamic_buffers;
};

struct intel_shader {
    const uint8_t *code; /* in the shader's arena */
    uint32_t code_size;
    uint32_t width, threads; /* of a workgroup */
    uint32_t shared_size;
    uint32_t scratch_size; /* of a thread */
    bool uses_barrier;
    struct intel_shader_inputs inputs;
    uint32_t instructions, messages, registers, spills, reloads;
};

struct intel_compile_options {
    const struct vk_pipeline_layout *layout; /* NULL for a shader without descriptors */
    uint32_t required_width;                 /* or 0 */
    bool has_base_group;
};

extern const struct target intel_target;

uint32_t intel_descriptor_size(VkDescriptorType type);

/* Takes a shader as compiler_link() leaves it. Runs inside arena_run(). */
void intel_compile(struct ir_shader *shader, const struct intel_compile_options *options, struct intel_shader *result);
