/* What Xe-HPG demands of an instruction beyond its encoding: types, regions and operands. */
#include "sim/intel/thread.h"

enum { MAX_OPERAND_BYTES = 2 * INTEL_GRF_BYTES };

static bool is_float(unsigned type)
{
    return type & INTEL_TYPE_FLOAT;
}

static bool is_vector_immediate(const struct intel_operand *source)
{
    return source->file == INTEL_IMM && intel_type_size(source->type) == 1;
}

static bool is_scalar(const struct intel_operand *source, unsigned channels)
{
    return source->file == INTEL_IMM || channels == 1 || (source->vstride == 0 && source->hstride == 0);
}

/* Bytes are widened to words as they are read. */
static unsigned execution_size(const struct intel_inst *inst)
{
    unsigned size = 2;
    for (unsigned i = 0; i < intel_opcodes[inst->opcode].sources; i++) {
        unsigned type = inst->src[i].type;
        bool widened = type == INTEL_VF || (inst->dst.type != type && (type == INTEL_HF || inst->dst.type == INTEL_HF));
        size = MAX(size, widened ? 4 : intel_type_size(type));
    }
    return size;
}

static const char *check_region(const struct intel_operand *source, unsigned channels)
{
    if (source->width > channels)
        return "a region is wider than the instruction";
    if (source->width == channels && source->hstride && source->vstride != source->width * source->hstride)
        return "a region of one row must have the vertical stride width * horizontal stride";
    if (source->width == 1 && (source->hstride || (channels == 1 && source->vstride)))
        return "a region of width 1 must have no horizontal stride, and one of a single element no stride at all";
    if (source->width > 1 && !source->vstride && !source->hstride)
        return "a region without strides must have width 1";
    for (unsigned row = 0; row < channels && !source->indirect; row += source->width)
        if (intel_source_byte(source, row) / INTEL_GRF_BYTES !=
            intel_source_byte(source, row + source->width - 1) / INTEL_GRF_BYTES)
            return "a row of a region crosses a register boundary";
    return NULL;
}

/* The float pipe has no crossbar: it can only broadcast, or keep each channel at its byte. */
static const char *check_float_source(const struct intel_inst *inst, const struct intel_operand *source)
{
    if (source->file == INTEL_ARF && (source->number & INTEL_ARF_KIND) != INTEL_ARF_ACCUMULATOR)
        return "a float instruction reads an architecture register";
    if (source->indirect)
        return source->vstride == INTEL_STRIDE_PER_ADDRESS ? "a float instruction has an address for each row" : NULL;
    unsigned stride = inst->dst.hstride * intel_type_size(inst->dst.type);
    for (unsigned channel = 0; channel < inst->size && !is_scalar(source, inst->size); channel++)
        if (intel_source_byte(source, channel) != inst->dst.byte + channel * stride)
            return "a float instruction moves a channel to another byte of the register";
    return NULL;
}

static const char *check_source(const struct intel_inst *inst, unsigned index)
{
    const struct intel_operand *source = &inst->src[index];
    const struct intel_opcode_info *info = &intel_opcodes[inst->opcode];
    unsigned size = intel_type_size(source->type);
    if (size == 8 || source->type > INTEL_F || (source->type == INTEL_VF && source->file != INTEL_IMM))
        return "DG2 has no such type";
    if (info->sources > 1 && is_float(source->type) != is_float(inst->src[0].type))
        return "float and integer sources are mixed";
    if (source->file == INTEL_IMM && info->format == INTEL_FORMAT_TERNARY)
        return size == 2 ? NULL : "an immediate of a ternary instruction must have 16 bits";
    if (source->file == INTEL_IMM)
        return index + 1 == info->sources ? NULL : "only the last source may be an immediate";
    if (intel_is_null(source))
        return "a source is null";
    if (size == 1 && index > 0)
        return "only the first source may be a byte";
    if (!source->indirect &&
        (source->byte % size || intel_source_byte(source, inst->size - 1) + size > MAX_OPERAND_BYTES))
        return "a source is misaligned or spans more than two registers";
    if (!source->indirect && source->vstride == INTEL_STRIDE_PER_ADDRESS)
        return "a direct source has an address for each row";
    const char *broken = NULL;
    if (info->format == INTEL_FORMAT_ALU && source->vstride != INTEL_STRIDE_PER_ADDRESS)
        broken = check_region(source, inst->size);
    return !broken && is_float(inst->dst.type) && inst->opcode != INTEL_OP_MATH ? check_float_source(inst, source)
                                                                                : broken;
}

static const char *check_destination(const struct intel_inst *inst)
{
    const struct intel_operand *dst = &inst->dst, *first = &inst->src[0];
    unsigned size = intel_type_size(dst->type), stride = dst->hstride * size, execution = execution_size(inst);
    if (size == 8 || dst->type > INTEL_F || dst->type == INTEL_VF)
        return "DG2 has no such type";
    if (dst->indirect)
        return "an indirect destination is not modelled";
    if (!stride)
        return "the destination has no stride";
    if (dst->byte % size || dst->byte + (inst->size - 1) * stride + size > MAX_OPERAND_BYTES)
        return "the destination is misaligned or spans more than two registers";
    if (is_vector_immediate(first) && (dst->byte % 16 || stride != execution))
        return "a vector immediate needs a packed destination on a 16-byte boundary";
    bool copies_bytes = inst->opcode == INTEL_OP_MOV && size == 1 && intel_type_size(first->type) == 1 &&
                        !inst->saturate && !first->negate && !first->absolute;
    if (size < execution && inst->size > 1 && !copies_bytes && !intel_is_null(dst) &&
        (stride != execution || dst->byte % execution > (size == 1)))
        return "a destination narrower than the sources must have their stride and alignment";
    return NULL;
}

static const char *check_operation(const struct intel_inst *inst)
{
    const struct intel_operand *src = inst->src;
    if (inst->opcode == INTEL_OP_MUL && !is_float(src[0].type)) {
        if (intel_type_size(src[1].type) == 4)
            return "DG2 multiplies integers only by a word, which is the second source";
        if (intel_type_size(src[0].type) == 4 && src[1].file != INTEL_IMM && (src[1].negate || src[1].absolute))
            return "the word that a dword is multiplied by has a modifier";
    }
    if (inst->opcode == INTEL_OP_FRC && inst->saturate)
        return "a fraction cannot be saturated";
    if (inst->opcode == INTEL_OP_CMP && !inst->condition)
        return "a comparison has no condition";
    if (inst->opcode == INTEL_OP_SEL && !inst->condition == !inst->predicate)
        return "a selection needs either a predicate or a condition";
    if (inst->opcode == INTEL_OP_MATH && (!is_float(inst->dst.type) || src[0].type != inst->dst.type))
        return "the math unit takes floats of one type";
    bool uses_accumulator = inst->opcode == INTEL_OP_MACH || inst->opcode == INTEL_OP_ADDC ||
                            inst->opcode == INTEL_OP_SUBB || inst->write_accumulator ||
                            (inst->dst.file == INTEL_ARF && inst->dst.number == INTEL_ARF_ACCUMULATOR);
    bool clears = inst->opcode == INTEL_OP_MOV && src[0].file == INTEL_IMM && !src[0].immediate;
    if (uses_accumulator && !clears && (inst->size > 8 || is_float(inst->dst.type)))
        return "the accumulator is modelled for eight integers";
    return NULL;
}

static const char *check_send(const struct intel_inst *inst)
{
    if (inst->src[0].file != INTEL_GRF || (inst->src[1].file != INTEL_GRF && !intel_is_null(&inst->src[1])) ||
        (inst->dst.file != INTEL_GRF && !intel_is_null(&inst->dst)))
        return "a message uses an architecture register";
    for (unsigned i = 0; i < 2; i++)
        if (inst->end_of_thread && inst->src[i].file == INTEL_GRF && inst->src[i].number < INTEL_FIRST_EOT_GRF)
            return "a thread's last message must leave from r112 to r127";
    return NULL;
}

const char *sim_intel_broken_rule(const struct intel_inst *inst)
{
    const struct intel_opcode_info *info = &intel_opcodes[inst->opcode];
    if (inst->first_channel + inst->size > SIM_INTEL_CHANNELS || inst->first_channel % inst->size)
        return "the channels are not an aligned part of the 32";
    if (inst->predicate > INTEL_PRED_ALL32)
        return "there is no such predicate";
    if (intel_is_out_of_order(inst) != (inst->swsb.token_use == INTEL_TOKEN_SET) && !inst->end_of_thread)
        return "instructions that finish out of order, and only those, must set a token";
    if (info->format == INTEL_FORMAT_SEND)
        return check_send(inst);
    if (inst->opcode == INTEL_OP_SYNC)
        return intel_is_null(&inst->src[0]) ? NULL : "a sync with a mask of tokens is not modelled";
    if (info->format != INTEL_FORMAT_ALU && info->format != INTEL_FORMAT_TERNARY)
        return NULL;
    const char *broken = check_destination(inst);
    for (unsigned i = 0; i < info->sources && !broken; i++)
        broken = check_source(inst, i);
    return broken ? broken : check_operation(inst);
}
