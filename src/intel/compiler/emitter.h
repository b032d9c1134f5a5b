/* What the parts of the emitter share: where operands are, and how an instruction covers the lanes. */
#pragma once

#include "intel/compiler/assembly.h"

struct intel_emitter {
    const struct intel_program *program;
    struct intel_assembly assembly;
    unsigned spare_grf, first_scalar_grf, first_vector_grf, bank_grfs;
    unsigned piece; /* the lanes of one instruction: the thread's width, but at most a bank's */
    bool used_accumulator;
    /* What a0.2 was last made of, if that still holds. */
    bool has_descriptor;
    struct mir_operand descriptor_handle;
    uint32_t descriptor_bits;

    /* The same for the controls in the sampler's header. */
    bool has_controls;
    uint32_t controls;
};

/* The lanes of one instruction. */
struct intel_lanes {
    uint8_t first, count;
    bool no_mask;
};

static const struct intel_lanes INTEL_ONE_LANE = {0, 1, true};

/* Declares `lanes` and visits the thread in pieces of `most` lanes, or once if `instr` runs once. */
#define intel_for_each_piece(lanes, e, instr, most)                                              \
    for (struct intel_lanes lanes = (instr)->attr[INTEL_ATTR_CONTROLS] & INTEL_ONCE              \
                                        ? INTEL_ONE_LANE                                         \
                                        : (struct intel_lanes){0, MIN(most, (e)->piece), false}; \
         (lanes).first < (e)->program->width; (lanes).first += (lanes).no_mask ? (e)->program->width : (lanes).count)

/* The pointer is good until the next line. */
struct intel_line *intel_add_line(struct intel_emitter *e, enum intel_opcode opcode, struct intel_lanes lanes);
struct intel_inst *intel_add_alu(struct intel_emitter *e, enum intel_opcode opcode, struct intel_lanes lanes,
                                 struct intel_operand dst, struct intel_operand x, struct intel_operand y);

/* An operand's place for some lanes, as a source. intel_add_alu() turns that into a destination. */
struct intel_operand intel_place(const struct intel_emitter *e, struct mir_operand operand, struct intel_lanes lanes);

void intel_emit_pick_lane(struct intel_emitter *e, const struct mir_instr *instr);
void intel_emit_reduce(struct intel_emitter *e, const struct mir_instr *instr);
void intel_emit_scan(struct intel_emitter *e, const struct mir_instr *instr);

void intel_emit_send(struct intel_emitter *e, const struct mir_instr *instr);
void intel_emit_spill(struct intel_emitter *e, struct mir_operand slot, struct mir_operand vector, bool stores);
void intel_emit_barrier(struct intel_emitter *e);
void intel_emit_end(struct intel_emitter *e, const struct mir_instr *instr);
void intel_add_sync(struct intel_emitter *e, enum intel_sync function);

/* Elements `stride` apart, from a byte of the general registers. */
static inline struct intel_operand intel_grf(unsigned byte, enum intel_type type, unsigned stride)
{
    return (struct intel_operand){INTEL_GRF, type, byte / INTEL_GRF_BYTES, byte % INTEL_GRF_BYTES, stride, 1, 0};
}

static inline struct intel_operand intel_arf(unsigned number, unsigned byte, enum intel_type type)
{
    return (struct intel_operand){INTEL_ARF, type, number, byte, .width = 1};
}

static inline struct intel_operand intel_imm(uint32_t bits, enum intel_type type)
{
    return (struct intel_operand){INTEL_IMM, type, .immediate = bits};
}

static inline struct intel_inst *intel_add_mov(struct intel_emitter *e, struct intel_lanes lanes,
                                               struct intel_operand dst, struct intel_operand x)
{
    return intel_add_alu(e, INTEL_OP_MOV, lanes, dst, x, (struct intel_operand){0});
}

static inline struct intel_operand intel_lane_numbers(const struct intel_emitter *e, struct intel_lanes lanes)
{
    return intel_grf((e->program->payload.end + INTEL_LANES_GRF) * INTEL_GRF_BYTES + lanes.first * 2, INTEL_UW, 1);
}

static inline struct intel_operand intel_header_dword(const struct intel_emitter *e, unsigned dword)
{
    return intel_grf((e->program->payload.end + INTEL_HEADER_GRF) * INTEL_GRF_BYTES + 4 * dword, INTEL_UD, 1);
}
