/* The passes of compiler_link(). Each returns whether it changed anything. */
#pragma once

#include "compiler/ir/io.h"

/* For devices: writes the system values of workgroups and subgroups in terms of those in `native`, a mask of
 * BIT64(IR_SYSTEM_VALUE_...). It must have the workgroup id, and the local id, the local index, or the subgroup id and
 * subgroup invocation. Values about subgroups need info.subgroup_size. */
bool ir_lower_compute_values(struct ir_shader *shader, uint64_t native);

/* Input and output variables. `mode` is IR_MODE_INPUT or IR_MODE_OUTPUT. */

/* Adds the slots of the variables that have an index which is not constant. */
void ir_find_indexed_io(const struct ir_shader *shader, enum ir_mode mode, struct ir_slot_set *indexed);
bool ir_split_io_arrays(struct ir_shader *shader, enum ir_mode mode, const struct ir_slot_set *indexed);
/* `modes` is a mask of BIT(mode). */
bool ir_lower_io(struct ir_shader *shader, unsigned modes);

static inline bool ir_stage_has_io_offsets(enum ir_stage stage)
{
    return stage != IR_STAGE_VERTEX && stage != IR_STAGE_TESS_EVAL && stage != IR_STAGE_FRAGMENT;
}

/* Leaves through arena_fail() if a lowered input or output is not one that the stage can have. */
void ir_check_interface(const struct ir_shader *shader);

/* Varyings, once both sides are lowered. A word is a component of a slot. */

enum { IR_WORD_COUNT = IR_SLOT_COUNT * IR_SLOT_WORDS };

static inline unsigned ir_io_word(const struct ir_instr *instr)
{
    return instr->io.slot * IR_SLOT_WORDS + instr->io.component;
}

/* What one stage does with each word of its inputs, or of its outputs. */
struct ir_word_use {
    uint8_t bit_size; /* 0 if it is not touched */
    uint8_t interpolation;
    bool read, written;
    bool varies;  /* it is not always written with `value` */
    ir_ref value; /* valid until the next pass on that stage */
};

struct ir_interface {
    const struct ir_shader *shader;
    struct ir_word_use words[IR_WORD_COUNT];
};

void ir_scan_interface(struct ir_interface *interface, const struct ir_shader *shader, enum ir_mode mode);

bool ir_remove_unwritten_inputs(struct ir_shader *consumer, const struct ir_shader *producer);
bool ir_propagate_outputs(struct ir_shader *consumer, const struct ir_shader *producer);
bool ir_remove_unread_outputs(struct ir_shader *producer, const struct ir_shader *consumer);

struct ir_packing {
    uint16_t words[IR_WORD_COUNT]; /* where each word goes */
    uint64_t per_primitive;        /* the generic slots that are, afterwards */
};

/* Returns false if nothing moves. */
bool ir_plan_packing(struct ir_packing *packing, const struct ir_shader *producer, const struct ir_shader *consumer);
bool ir_pack_varyings(struct ir_shader *shader, enum ir_mode mode, const struct ir_packing *packing);

/* The stage that reads this one's outputs, or NULL. */
struct ir_shader *ir_find_consumer(struct ir_shader *const stages[IR_STAGE_COUNT], enum ir_stage stage);

/* Each runs its pass on both sides. */
void ir_split_interface(struct ir_shader *producer, struct ir_shader *consumer);
void ir_pack_interface(struct ir_shader *producer, struct ir_shader *consumer);

/* Needs lowered outputs. */
bool ir_clamp_indices(struct ir_shader *shader);

/* Task and mesh shaders, once their outputs are lowered. */

bool ir_lower_nv_count(struct ir_shader *shader);
bool ir_append_empty_launch(struct ir_shader *shader);
/* Whether the shader has an access to the payload that target->payload_needs_shared is about. */
bool ir_payload_access_is_special(const struct ir_shader *shader);
bool ir_move_payload_to_shared(struct ir_shader *shader);
bool ir_halt_after_launch(struct ir_shader *shader);

static inline void ir_shared_memory_barrier(struct ir_builder *b)
{
    ir_barrier(b, IR_SCOPE_WORKGROUP, IR_SCOPE_WORKGROUP,
               IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE | IR_SEMANTICS_SHARED);
}
