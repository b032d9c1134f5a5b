/* Where a stage's outputs lie in a vertex of the URB.
 *
 * For the rasteriser a vertex has a header, the position, any distances, and then the fragment shader's inputs. For
 * another shader it has only the slots which that reads, in their order.
 */
#include "intel/compiler/lower.h"

enum { POSITION_DWORD = 4, DISTANCE_DWORD = 4 * INTEL_FIRST_VARYING_SLOT };

uint64_t intel_used_outputs(const struct ir_shader_info *info)
{
    return info->outputs_written | info->outputs_read | info->indexed_outputs.words[0];
}

void intel_describe_vertices(const struct ir_shader_info *info, const struct intel_compile_options *options,
                             struct intel_interface *interface)
{
    interface->feeds_shader = options->feeds_shader;
    interface->output_slots = options->passed_slots;
    if (options->feeds_shader) {
        interface->vertex_slots = MAX(bit_count(options->passed_slots), 1);
        return;
    }
    interface->writes_point_size = info->outputs_written & BIT64(IR_SLOT_POINT_SIZE);
    interface->writes_layer = options->multiview || info->outputs_written & BIT64(IR_SLOT_LAYER);
    interface->writes_viewport = info->outputs_written & BIT64(IR_SLOT_VIEWPORT);
    interface->writes_primitive_id = info->outputs_written & BIT64(IR_SLOT_PRIMITIVE_ID);
    interface->clip_distances = info->clip_distances;
    interface->cull_distances = info->cull_distances;
    /* Varyings are read in pairs, and at least one. */
    uint64_t generic = (intel_used_outputs(info) & ~info->per_primitive_outputs) >> IR_SLOT_GENERIC;
    unsigned varyings = MAX(interface->varyings, bit_count(interface->distance_varyings) + log2_ceil(generic + 1));
    interface->vertex_slots = intel_first_varying_slot(interface) + align_up(MAX(varyings, 1), 2);
    if (info->feedback.slots & BIT64(IR_SLOT_PRIMITIVE_ID)) {
        interface->captured_id_slot = interface->vertex_slots;
        interface->vertex_slots += 2;
    }
}

unsigned intel_vertex_places(const struct intel_interface *interface, unsigned slot, unsigned component,
                             unsigned dwords[2])
{
    if (interface->feeds_shader) {
        dwords[0] = 4 * bit_count(interface->output_slots & bit_mask(slot)) + component;
        return (interface->output_slots & BIT64(slot)) != 0;
    }
    unsigned count = 0, first_varying = intel_first_varying_slot(interface), special = slot - IR_SLOT_CLIP_DISTANCE;
    unsigned clip = 4 * special + component, cull = 4 * (slot - IR_SLOT_CULL_DISTANCE) + component;
    if (slot >= IR_SLOT_GENERIC)
        dwords[count++] =
            4 * (first_varying + bit_count(interface->distance_varyings) + slot - IR_SLOT_GENERIC) + component;
    else if (slot == IR_SLOT_POSITION)
        dwords[count++] = POSITION_DWORD + component;
    else if (slot == IR_SLOT_LAYER || slot == IR_SLOT_VIEWPORT)
        dwords[count++] = slot == IR_SLOT_LAYER ? INTEL_HEADER_LAYER : INTEL_HEADER_VIEWPORT;
    else if (slot == IR_SLOT_POINT_SIZE)
        dwords[count++] = INTEL_HEADER_POINT_SIZE;
    else if (slot == IR_SLOT_PRIMITIVE_ID && interface->captured_id_slot)
        dwords[count++] = 4 * interface->captured_id_slot;
    else if (clip < interface->clip_distances)
        dwords[count++] = DISTANCE_DWORD + clip;
    else if (cull < interface->cull_distances)
        dwords[count++] = DISTANCE_DWORD + interface->clip_distances + cull;
    if (special < INTEL_SPECIAL_VARYINGS && interface->distance_varyings & BIT(special))
        dwords[count++] = 4 * (first_varying + bit_count(interface->distance_varyings & bit_mask(special))) + component;
    return count;
}
