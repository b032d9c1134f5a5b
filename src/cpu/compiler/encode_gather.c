/* Gathers and scatters, as a load or store for each lane. The instructions made for them are microcoded on
 * AMD, and slow on Intel since the Downfall microcode. */
#include "cpu/compiler/encoder.h"

/* Loads are what limits a gather, so one brings the offsets of an even lane and of the next. */
static unsigned paired_offset(struct cpu_encoder *e, const struct mir_instr *gather, unsigned lane)
{
    unsigned first = register_of(&gather->defs[0]), both = register_of(&gather->defs[3]);
    if (lane % 2) {
        cpu_emit(e, X86_SAR_IMM, 8, 0, 0, x86_register(both), 32);
        return both;
    }
    cpu_emit(e, X86_MOV, 8, both, 0, cpu_frame_place(offsetof(struct cpu_frame, addresses) + lane * sizeof(int32_t)),
             0);
    cpu_emit(e, X86_MOVSXD, 8, first, 0, x86_register(both), 0);
    return first;
}

/* Loads the address of a lane, which selection has stored in the frame. */
static struct x86_place lane_address(struct cpu_encoder *e, const struct mir_instr *instr, unsigned lane)
{
    unsigned scratch = register_of(&instr->defs[0]);
    int32_t offset = (int32_t)instr->attr[CPU_OFFSET];
    size_t addresses = offsetof(struct cpu_frame, addresses);
    if (instr->num_defs > 3)
        return x86_address(register_of(&instr->uses[0]), paired_offset(e, instr, lane), offset);
    if (mir_in_register(&instr->uses[0])) {
        cpu_emit(e, X86_MOVSXD, 8, scratch, 0, cpu_frame_place(addresses + 4 * lane), 0);
        return x86_address(register_of(&instr->uses[0]), scratch, offset);
    }
    /* Whole addresses are in the order of a struct cpu_pair. */
    size_t at = (lane & 2 ? e->vector_size : 0) + lane / 4 * QUAD_SIZE + (lane & 1) * sizeof(uint64_t);
    cpu_emit(e, X86_MOV, 8, scratch, 0, cpu_frame_place(addresses + at), 0);
    return x86_address(scratch, X86_NO_REGISTER, offset);
}

static int pieces_in_quad(unsigned size)
{
    return size <= 4 ? 4 : size == 8 ? 2 : 1;
}

static void gather_quad(struct cpu_encoder *e, const struct mir_instr *gather, unsigned quad, unsigned reg)
{
    unsigned size = gather->attr[CPU_SIZE];
    if (size < 4)
        cpu_emit(e, X86_VPXOR, QUAD_SIZE, reg, reg, x86_register(reg), 0);
    for (int piece = 0; piece < pieces_in_quad(size); piece++) {
        struct x86_place from = lane_address(e, gather, cpu_gather_lane(size, gather->attr[CPU_IMM], quad, piece));
        if (mir_in_register(&gather->uses[1])) {
            struct x86_place below = x86_address(register_of(&gather->uses[1]), register_of(&gather->defs[0]), 0);
            cpu_emit(e, X86_VMOVQ, QUAD_SIZE, reg, reg, from, 0);
            cpu_emit(e, X86_VMOVHPS, QUAD_SIZE, reg, reg, below, 0);
            continue;
        }
        switch (size) {
        case 1: cpu_emit(e, X86_VPINSRB, QUAD_SIZE, reg, reg, from, 4 * piece); break;
        case 2: cpu_emit(e, X86_VPINSRW, QUAD_SIZE, reg, reg, from, 2 * piece); break;
        case 4: cpu_emit(e, piece ? X86_VINSERTPS : X86_VMOVD, QUAD_SIZE, reg, reg, from, piece << 4); break;
        case 16: cpu_emit(e, X86_VMOVUPS, QUAD_SIZE, reg, 0, from, 0); break;
        default: cpu_emit(e, piece ? X86_VMOVHPS : X86_VMOVQ, QUAD_SIZE, reg, reg, from, 0); break;
        }
        from.offset += 8;
        if (size == 12)
            cpu_emit(e, X86_VINSERTPS, QUAD_SIZE, reg, reg, from, 2 << 4);
    }
}

void cpu_encode_gather(struct cpu_encoder *e, const struct mir_instr *gather)
{
    unsigned scratch = register_of(&gather->defs[1]), result = register_of(&gather->defs[2]);
    gather_quad(e, gather, 0, result);
    for (unsigned quad = 1; quad < e->program->width / 4; quad++) {
        struct x86_place from = x86_register(scratch);
        if (!mir_in_register(&gather->defs[1]))
            from = lane_address(e, gather, cpu_gather_lane(QUAD_SIZE, gather->attr[CPU_IMM], quad, 0));
        else
            gather_quad(e, gather, quad, scratch);
        cpu_emit(e, X86_VINSERT128, quad == 1 ? 32 : 64, result, result, from, (int32_t)quad);
    }
}

static void store_piece(struct cpu_encoder *e, unsigned size, unsigned reg, int piece, struct x86_place to)
{
    switch (size) {
    case 1: cpu_emit(e, X86_VPEXTRB, QUAD_SIZE, reg, 0, to, 4 * piece); break;
    case 2: cpu_emit(e, X86_VPEXTRW, QUAD_SIZE, reg, 0, to, 2 * piece); break;
    case 4: cpu_emit(e, piece ? X86_VEXTRACTPS : X86_VMOVD_OUT, QUAD_SIZE, reg, 0, to, piece); break;
    case 16: cpu_emit(e, X86_VSTORE, QUAD_SIZE, reg, 0, to, 0); break;
    default: cpu_emit(e, piece ? X86_VMOVHPS_OUT : X86_VMOVQ_OUT, QUAD_SIZE, reg, 0, to, 0); break;
    }
    to.offset += 8;
    if (size == 12)
        cpu_emit(e, X86_VEXTRACTPS, QUAD_SIZE, reg, 0, to, 2);
}

void cpu_encode_scatter(struct cpu_encoder *e, const struct mir_instr *scatter)
{
    unsigned size = scatter->attr[CPU_SIZE];
    unsigned scratch = register_of(&scatter->defs[1]), value = register_of(&scatter->uses[1]);
    for (unsigned quad = 0; quad < e->program->width / 4; quad++) {
        if (quad)
            cpu_emit(e, X86_VEXTRACT128, e->vector_size, value, 0, x86_register(scratch), (int32_t)quad);
        for (int piece = 0; piece < pieces_in_quad(size); piece++) {
            unsigned lane = cpu_gather_lane(size, scatter->attr[CPU_IMM], quad, piece);
            store_piece(e, size, quad ? scratch : value, piece, lane_address(e, scatter, lane));
        }
    }
}
