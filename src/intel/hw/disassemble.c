/* Instructions as text, in the syntax of Intel's assembler (iga64), so that the two can be compared. */
#include "intel/hw/isa.h"
#include "intel/hw/layouts.h"

static const char *name_of(const char *const names[16], unsigned index)
{
    return names[index] ? names[index] : "?";
}

static const char *type_name(const struct intel_operand *operand)
{
    static const char *const names[16] = {"ub", "uw", "ud", "uq", "b", "w", "d", "q", NULL, "hf", "f", "df"};
    static const char *const vectors[16] = {[INTEL_UV] = "uv", [INTEL_V] = "v", [INTEL_VF] = "vf"};
    return name_of(operand->file == INTEL_IMM && vectors[operand->type] ? vectors : names, operand->type);
}

static void print_register(FILE *out, const struct intel_operand *operand)
{
    static const char *const kinds[16] = {"null", "a", "acc", "f", "ce", [7] = "sr", "cr"};
    unsigned element = operand->byte / intel_type_size(operand->type);
    if (operand->indirect && operand->displacement)
        fprintf(out, "r[a0.%u,%d]", operand->byte, operand->displacement);
    else if (operand->indirect)
        fprintf(out, "r[a0.%u]", operand->byte);
    else if (operand->file == INTEL_GRF)
        fprintf(out, "r%u.%u", operand->number, element);
    else if (operand->number == INTEL_ARF_NULL || operand->number == INTEL_ARF_CHANNEL_ENABLE)
        fputs(kinds[operand->number >> 4], out);
    else
        fprintf(out, "%s%u.%u", name_of(kinds, operand->number >> 4), operand->number & 15, element);
}

static void print_source(FILE *out, const struct intel_inst *inst, unsigned index)
{
    const struct intel_operand *source = &inst->src[index];
    bool ternary = intel_opcodes[inst->opcode].format == INTEL_FORMAT_TERNARY;
    fputc(' ', out);
    if (source->file == INTEL_IMM && (source->type == INTEL_W || source->type == INTEL_D)) {
        fprintf(out, "%d", (int)sign_extend(source->immediate, 8 * intel_type_size(source->type)));
    } else if (source->file == INTEL_IMM) {
        fprintf(out, "0x%X", source->type == INTEL_UW ? source->immediate & 0xffff : source->immediate);
    } else {
        fprintf(out, "%s%s", !source->negate ? "" : intel_is_logic(inst) ? "~" : "-", source->absolute ? "(abs)" : "");
        print_register(out, source);
        if (ternary && index == 2)
            fprintf(out, "<%u>", source->vstride);
        else if (ternary)
            fprintf(out, "<%u;%u>", source->vstride, source->hstride);
        else if (source->vstride == INTEL_STRIDE_PER_ADDRESS)
            fprintf(out, "<%u,%u>", source->width, source->hstride);
        else
            fprintf(out, "<%u;%u,%u>", source->vstride, source->width, source->hstride);
    }
    fprintf(out, ":%s", type_name(source));
}

static void print_alu_operands(FILE *out, const struct intel_inst *inst)
{
    static const char *const conditions[16] = {NULL, "eq", "ne", "gt", "ge", "lt", "le", NULL, "ov", "un"};
    if (inst->condition)
        fprintf(out, " (%s)f%u.%u", name_of(conditions, inst->condition), inst->flag / 2, inst->flag % 2);
    fputs(inst->saturate ? " (sat)" : " ", out);
    print_register(out, &inst->dst);
    fprintf(out, "<%u>:%s", inst->dst.hstride, type_name(&inst->dst));
    for (unsigned i = 0; i < intel_opcodes[inst->opcode].sources; i++)
        print_source(out, inst, i);
}

static void print_payload(FILE *out, const struct intel_operand *operand)
{
    if (intel_is_null(operand))
        fputs(" null", out);
    else
        fprintf(out, " r%u", operand->number);
}

static void print_send_operands(FILE *out, const struct intel_inst *inst)
{
    print_payload(out, &inst->dst);
    print_payload(out, &inst->src[0]);
    print_payload(out, &inst->src[1]);
    if (inst->ex_desc_in_a0) {
        fprintf(out, " a0.%u", inst->ex_desc);
    } else {
        uint32_t length = intel_unpack_extended_message(&inst->ex_desc).data_length;
        uint32_t rest =
            inst->ex_desc & ~intel_extended_message_bits(&(struct intel_extended_message){.data_length = length});
        fprintf(out, ":%u 0x%X", length, rest);
    }
    if (inst->desc_in_a0)
        fputs(" a0.0", out);
    else
        fprintf(out, " 0x%08X", inst->desc);
}

static void print_mask(FILE *out, const struct intel_inst *inst)
{
    static const char *const groups[16] = {"",       "",       ".anyv",  ".allv",   ".any2h",  ".all2h",  ".any4h",
                                           ".all4h", ".any8h", ".all8h", ".any16h", ".all16h", ".any32h", ".all32h"};
    if (inst->predicate)
        fprintf(out, "(%s%sf%u.%u%s) ", inst->no_mask ? "W&" : "", inst->invert ? "~" : "", inst->flag / 2,
                inst->flag % 2, name_of(groups, inst->predicate));
    else if (inst->no_mask)
        fputs("(W) ", out);
}

static void print_mnemonic(FILE *out, const struct intel_inst *inst)
{
    static const char *const maths[16] = {NULL, "inv", "log", "exp", "sqt", "rsqt", "sin", "cos"};
    static const char *const syncs[16] = {"nop", NULL, "allrd", "allwr", [INTEL_SYNC_BARRIER] = "bar"};
    static const char *const units[16] = {[2] = "smpl", "gtwy", "dc2", "rc",  "urb", [9] = "dcro",
                                          "dc0",        "pixi", "dc1", "tgm", "slm", "ugm"};
    fputs(intel_opcodes[inst->opcode].name, out);
    if (inst->opcode == INTEL_OP_SYNC)
        fprintf(out, ".%s", name_of(syncs, inst->function));
    else if (intel_is_out_of_order(inst))
        fprintf(out, ".%s", name_of(intel_is_send(inst) ? units : maths, inst->function));
    if (inst->opcode != INTEL_OP_SYNC && inst->opcode != INTEL_OP_NOP && inst->opcode != INTEL_OP_JMPI)
        fprintf(out, " (%u|M%u)", inst->size, inst->first_channel);
}

static void print_options(FILE *out, const struct intel_inst *inst)
{
    static const char *const pipes[] = {"", "F", "I", "A"};
    static const char *const uses[] = {"", "", ".dst", ".src"};
    struct intel_swsb swsb = inst->swsb;
    const char *separator = " {";
    if (inst->write_accumulator || inst->end_of_thread) {
        fprintf(out, "%s%s", separator, inst->end_of_thread ? "EOT" : "AccWrEn");
        separator = ",";
    }
    if (swsb.distance) {
        fprintf(out, "%s%s@%u", separator,
                pipes[!swsb.token_use       ? swsb.pipe
                      : intel_is_send(inst) ? INTEL_PIPE_ALL
                                            : 0],
                swsb.distance);
        separator = ",";
    }
    if (swsb.token_use) {
        fprintf(out, "%s$%u%s", separator, swsb.token, uses[swsb.token_use]);
        separator = ",";
    }
    if (*separator == ',')
        fputc('}', out);
}

void intel_print_inst(FILE *out, const struct intel_inst *inst)
{
    const struct intel_opcode_info *info = &intel_opcodes[inst->opcode];
    print_mask(out, inst);
    print_mnemonic(out, inst);
    if (inst->opcode == INTEL_OP_SYNC)
        fputs(" null", out);
    else if (info->format == INTEL_FORMAT_SEND)
        print_send_operands(out, inst);
    else if (info->format == INTEL_FORMAT_BRANCH && info->sources == 2)
        fprintf(out, " %d %d", inst->jip, inst->uip);
    else if (info->format == INTEL_FORMAT_BRANCH)
        fprintf(out, " %d", inst->jip);
    else if (info->format != INTEL_FORMAT_NONE)
        print_alu_operands(out, inst);
    print_options(out, inst);
}

void intel_disassemble(FILE *out, const void *code, size_t size)
{
    const uint8_t *bytes = code;
    for (size_t at = 0; at + INTEL_COMPACT_BYTES <= size && at + intel_inst_length(bytes + at) <= size;
         at += intel_inst_length(bytes + at)) {
        struct intel_inst inst;
        fprintf(out, "%6zu  ", at);
        if (intel_decode(bytes + at, &inst))
            intel_print_inst(out, &inst);
        else
            fputs("illegal", out);
        fputs("  // ", out);
        for (unsigned i = 0; i < intel_inst_length(bytes + at); i++)
            fprintf(out, "%02x", bytes[at + i]);
        fputc('\n', out);
    }
}
