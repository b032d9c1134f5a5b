/* Brings the part of a shader's info that follows from its code up to date, before or after I/O is lowered. */
#include "compiler/ir/io.h"

struct gatherer {
    const struct ir_shader *shader;
    struct ir_shader_info *info;
    struct ir_slot_set read, written, read_back, flat;
};

static void count_distances(struct gatherer *gatherer, bool is_input, unsigned slot, unsigned words)
{
    struct ir_shader_info *info = gatherer->info;
    if (is_input != (info->stage == IR_STAGE_FRAGMENT) || slot < IR_SLOT_CLIP_DISTANCE || slot >= IR_SLOT_PRIMITIVE_ID)
        return;
    bool cull = slot >= IR_SLOT_CULL_DISTANCE;
    uint8_t *count = cull ? &info->cull_distances : &info->clip_distances;
    words += (slot - (cull ? IR_SLOT_CULL_DISTANCE : IR_SLOT_CLIP_DISTANCE)) * IR_SLOT_WORDS;
    *count = MAX(*count, MIN(words, 2 * IR_SLOT_WORDS));
}

static void gather_deref(struct gatherer *gatherer, const struct ir_function *function, ir_ref deref, bool writes)
{
    const struct ir_variable *variable = ir_deref_variable(gatherer->shader, function, deref);
    if (!variable || (variable->mode != IR_MODE_INPUT && variable->mode != IR_MODE_OUTPUT))
        return;
    struct ir_io_place place = ir_find_io_place(gatherer->shader, function, deref);
    struct ir_slot_set slots = ir_io_is_aggregate(variable) ? ir_slot_range(variable->io.slot + place.slot,
                                                                            place.reach + ir_type_slots(place.type))
                                                            : ir_variable_slots(variable);

    bool is_input = variable->mode == IR_MODE_INPUT;
    ir_slots_add(is_input ? &gatherer->read : writes ? &gatherer->written : &gatherer->read_back, slots);
    if (variable->io.compact)
        count_distances(gatherer, is_input, variable->io.slot, variable->io.component + place.type->length);
    if (is_input && (variable->io.interpolation == IR_INTERPOLATION_FLAT || variable->io.per_primitive))
        ir_slots_add(&gatherer->flat, slots);
    gatherer->info->uses_sample_shading |= is_input && variable->io.sampling == IR_SAMPLING_SAMPLE;
}

static void gather_slots(struct gatherer *gatherer, const struct ir_instr *instr, struct ir_slot_set *set)
{
    ir_slots_add(set, ir_slot_range(instr->io.slot, ir_io_slot_count(gatherer->shader, instr)));
    count_distances(gatherer, ir_loads_input(instr), instr->io.slot, instr->io.component + 1);
}

static void gather_system_value(struct ir_shader_info *info, enum ir_system_value value)
{
    bitset_set(info->system_values_read, value);
    info->uses_sample_shading |= value == IR_SYSTEM_VALUE_SAMPLE_ID || value == IR_SYSTEM_VALUE_SAMPLE_POSITION;
    info->uses_subgroups |= value == IR_SYSTEM_VALUE_SUBGROUP_INVOCATION || value == IR_SYSTEM_VALUE_SUBGROUP_SIZE ||
                            value == IR_SYSTEM_VALUE_SUBGROUP_ID || value == IR_SYSTEM_VALUE_NUM_SUBGROUPS;
}

static void gather_instr(struct gatherer *gatherer, const struct ir_function *function, const struct ir_instr *instr)
{
    struct ir_shader_info *info = gatherer->info;
    switch (instr->op) {
    case IR_OP_LOAD_DEREF:
    case IR_OP_INTERPOLATE_DEREF: gather_deref(gatherer, function, instr->src[0], false); break;
    case IR_OP_STORE_DEREF: gather_deref(gatherer, function, instr->src[0], true); break;
    case IR_OP_COPY_DEREF:
        gather_deref(gatherer, function, instr->src[0], true);
        gather_deref(gatherer, function, instr->src[1], false);
        break;
    case IR_OP_LOAD_INPUT:
        gather_slots(gatherer, instr, &gatherer->read);
        gather_slots(gatherer, instr, &gatherer->flat);
        break;
    case IR_OP_LOAD_INTERPOLATED_INPUT:
        gather_slots(gatherer, instr, &gatherer->read);
        info->uses_sample_shading |= instr->io.sampling == IR_SAMPLING_SAMPLE;
        break;
    case IR_OP_LOAD_OUTPUT: gather_slots(gatherer, instr, &gatherer->read_back); break;
    case IR_OP_STORE_OUTPUT: gather_slots(gatherer, instr, &gatherer->written); break;
    case IR_OP_LOAD_SYSTEM_VALUE: gather_system_value(info, instr->attr[0]); break;
    case IR_OP_DESCRIPTOR: info->descriptor_sets |= bit_mask(32) & BIT64(MIN(instr->descriptor.set, 32)); break;
    case IR_OP_DEMOTE: info->uses_demote = true; break;
    case IR_OP_END_PRIMITIVE: info->uses_end_primitive = true; break;
    case IR_OP_EMIT_VERTEX: info->active_streams |= BIT(instr->attr[0] % 4); break;
    case IR_OP_BARRIER: info->uses_barrier |= instr->barrier.execution >= IR_SCOPE_WORKGROUP; break;
    case IR_OP_STORE_SSBO:
    case IR_OP_SSBO_ATOMIC:
    case IR_OP_STORE_GLOBAL:
    case IR_OP_GLOBAL_ATOMIC:
    case IR_OP_IMAGE_STORE:
    case IR_OP_IMAGE_ATOMIC: info->writes_memory = true; break;
    case IR_OP_TEX:
        info->uses_derivatives |= instr->image.mode == IR_TEX_MODE_IMPLICIT || instr->image.mode == IR_TEX_MODE_BIAS ||
                                  instr->image.mode == IR_TEX_MODE_QUERY_LOD;
        break;
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
    case IR_OP_DDX_COARSE:
    case IR_OP_DDY_COARSE: info->uses_derivatives = true; break;
    case IR_OP_QUAD_SWIZZLE: info->uses_derivatives = info->uses_subgroups = true; break;
    case IR_OP_INVERSE_BALLOT: info->uses_subgroups = true; break;
    default: info->uses_subgroups |= ir_has_trait(instr, IR_TRAIT_CONVERGENT); break;
    }
}

static void gather_function(struct gatherer *gatherer, const struct ir_function *function)
{
    ir_for_each (ref, function)
        gather_instr(gatherer, function, &function->code.items[ref]);
}

void ir_note_io_variable(struct ir_shader_info *info, const struct ir_variable *variable)
{
    uint64_t slots = ir_variable_slots(variable).words[0];
    bool is_input = variable->mode == IR_MODE_INPUT;
    bool is_indices = info->stage == IR_STAGE_MESH && variable->io.slot == IR_SLOT_PRIMITIVE_INDICES;
    if (variable->io.per_primitive || is_indices)
        *(is_input ? &info->per_primitive_inputs : &info->per_primitive_outputs) |= slots;
    if (variable->io.per_view && !is_input)
        info->per_view_outputs |= slots;
}

struct ir_shader_info ir_current_info(const struct ir_shader *shader)
{
    struct ir_shader_info info = shader->info;
    size_t gathered = offsetof(struct ir_shader_info, inputs_read);
    memset((char *)&info + gathered, 0, sizeof info - gathered);

    struct gatherer gatherer = {shader, &info};
    gather_function(&gatherer, &shader->main);

    array_for_each (variable, &shader->variables) {
        if (variable->mode == IR_MODE_INPUT || variable->mode == IR_MODE_OUTPUT)
            ir_note_io_variable(&info, variable);
    }

    info.inputs_read = gatherer.read.words[0];
    info.outputs_written = gatherer.written.words[0];
    info.outputs_read = gatherer.read_back.words[0];
    info.patch_inputs_read = gatherer.read.words[1];
    info.patch_outputs_written = gatherer.written.words[1];
    info.patch_outputs_read = gatherer.read_back.words[1];
    info.uses_sample_shading |= info.fragment.sample_shading;
    info.flat_inputs = info.stage == IR_STAGE_FRAGMENT ? gatherer.flat.words[0] : 0;
    info.per_primitive_inputs &= info.inputs_read;
    info.per_primitive_outputs &= info.outputs_written | info.outputs_read;
    info.per_view_outputs &= info.outputs_written | info.outputs_read;
    return info;
}

void ir_gather_info(struct ir_shader *shader)
{
    shader->info = ir_current_info(shader);
}
