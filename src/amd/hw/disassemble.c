/* Prints instructions as LLVM's assembler reads them. */
#include "amd/hw/isa.h"

struct printer {
    FILE *out;
    const struct amd_instruction *instruction;
    const struct amd_opcode_info *info;
    unsigned wave_size;
    unsigned operands_printed;
};

static void begin_operand(struct printer *printer)
{
    fputs(printer->operands_printed++ ? ", " : " ", printer->out);
}

static void print_operand(const struct printer *printer, unsigned operand, unsigned size)
{
    static const char *const floats[] = {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
    FILE *out = printer->out;
    uint64_t value;
    if (size == 0)
        fputs("off", out);
    else if (operand >= AMD_V0 || operand < AMD_SGPR_COUNT)
        fprintf(out, size == 1 ? "%c%u" : "%c[%u:%u]", operand >= AMD_V0 ? 'v' : 's', operand % AMD_V0,
                operand % AMD_V0 + size - 1);
    else if ((operand & ~1u) == AMD_VCC || (operand & ~1u) == AMD_EXEC)
        fprintf(out, "%s%s", operand < AMD_EXEC ? "vcc" : "exec", size == 2 ? "" : operand & 1 ? "_hi" : "_lo");
    else if (operand == AMD_M0 || operand == AMD_NULL)
        fputs(operand == AMD_M0 ? "m0" : "null", out);
    else if (operand >= AMD_VCCZ && operand <= AMD_SCC)
        fputs((const char *[]){"src_vccz", "src_execz", "src_scc"}[operand - AMD_VCCZ], out);
    else if (operand == AMD_LITERAL)
        fprintf(out, "0x%x", printer->instruction->literal);
    else if (operand == AMD_INVERSE_TWO_PI && size == 2)
        fputs("0.15915494309189532", out);
    else if (operand >= AMD_HALF && operand <= AMD_INVERSE_TWO_PI)
        fputs(floats[operand - AMD_HALF], out);
    else if (amd_inline_constant(operand, 32, &value))
        fprintf(out, "%d", (int32_t)value);
    else
        fprintf(out, "operand_%u", operand);
}

static void print_result(struct printer *printer, unsigned index)
{
    unsigned size = amd_result_size(printer->instruction, index, printer->wave_size);
    if (size) {
        begin_operand(printer);
        print_operand(printer, printer->instruction->results[index], size);
    }
}

static void print_source(struct printer *printer, unsigned index)
{
    const struct amd_instruction *instruction = printer->instruction;
    enum amd_type type = printer->info->sources[index];
    if (type == AMD_TYPE_NONE)
        return;
    bool packed = printer->info->encoding == AMD_ENCODING_VOP3P && type != AMD_TYPE_MIXED;
    bool neg = !packed && instruction->neg >> index & 1;
    bool abs = (type == AMD_TYPE_MIXED ? instruction->neg_hi : instruction->abs) >> index & 1;
    bool sext = instruction->form == AMD_FORM_SDWA && instruction->sdwa.sign_extend >> index & 1;
    /* A minus sign would become part of a number. */
    bool spelled = neg && !abs && instruction->sources[index] >= AMD_ZERO && instruction->sources[index] < AMD_V0;
    begin_operand(printer);
    fprintf(printer->out, "%s%s%s", spelled ? "neg(" : neg ? "-" : "", sext ? "sext(" : "", abs ? "|" : "");
    print_operand(printer, instruction->sources[index], amd_source_size(instruction, index, printer->wave_size));
    fprintf(printer->out, "%s%s%s", abs ? "|" : "", sext ? ")" : "", spelled ? ")" : "");
}

static void print_flag(const struct printer *printer, bool set, const char *name)
{
    if (set)
        fprintf(printer->out, " %s", name);
}

static void print_number(const struct printer *printer, int value, const char *name)
{
    if (value)
        fprintf(printer->out, " %s:%d", name, value);
}

static void print_list(const struct printer *printer, const char *name, unsigned bits, unsigned count, unsigned width)
{
    fprintf(printer->out, " %s:", name);
    for (unsigned i = 0; i < count; i++)
        fprintf(printer->out, "%c%u", i ? ',' : '[', bits >> i * width & (BIT(width) - 1));
    fputc(']', printer->out);
}

static void print_cache_flags(const struct printer *printer)
{
    print_flag(printer, printer->instruction->glc, "glc");
    print_flag(printer, printer->instruction->slc, "slc");
    print_flag(printer, printer->instruction->dlc, "dlc");
}

static void print_all_operands(struct printer *printer)
{
    for (unsigned i = 0; i < AMD_MAX_RESULTS; i++)
        print_result(printer, i);
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++)
        print_source(printer, i);
}

static void print_wait(const struct printer *printer)
{
    struct amd_wait_counts counts = amd_unpack_wait(printer->instruction->immediate);
    if (counts.vm != AMD_MAX_VMCNT || (counts.exp == AMD_MAX_EXPCNT && counts.lgkm == AMD_MAX_LGKMCNT))
        fprintf(printer->out, " vmcnt(%u)", counts.vm);
    if (counts.exp != AMD_MAX_EXPCNT)
        fprintf(printer->out, " expcnt(%u)", counts.exp);
    if (counts.lgkm != AMD_MAX_LGKMCNT)
        fprintf(printer->out, " lgkmcnt(%u)", counts.lgkm);
}

static void print_scalar(struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    bool has_immediate = printer->info->encoding == AMD_ENCODING_SOPK || printer->info->flags & AMD_OP_IMMEDIATE;
    if (instruction->opcode == AMD_S_WAITCNT) {
        print_wait(printer);
    } else if (printer->info->flags & AMD_OP_BRANCH) {
        fprintf(printer->out, " %d", (int16_t)instruction->immediate);
    } else if (instruction->opcode == AMD_S_SETREG_B32) {
        fprintf(printer->out, " 0x%x,", instruction->immediate);
        print_source(printer, 0);
    } else {
        print_all_operands(printer);
        if (has_immediate) {
            begin_operand(printer);
            fprintf(printer->out, "0x%x", instruction->immediate);
        }
    }
}

static void print_dpp(const struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    static const char *const with_count[8] = {"row_shl", "row_shr", "row_ror", [5] = "row_share", "row_xmask"};
    unsigned control = instruction->immediate;
    if (instruction->form == AMD_FORM_DPP8)
        print_list(printer, "dpp8", control, 8, 3);
    else if (control < AMD_DPP_ROW_SHL)
        print_list(printer, "quad_perm", control, 4, 2);
    else if (control == AMD_DPP_ROW_MIRROR || control == AMD_DPP_ROW_HALF_MIRROR)
        fputs(control == AMD_DPP_ROW_MIRROR ? " row_mirror" : " row_half_mirror", printer->out);
    else
        fprintf(printer->out, " %s:%u", with_count[control / 16 % 8] ?: "unknown", control % 16);
    if (instruction->form == AMD_FORM_DPP)
        fprintf(printer->out, " row_mask:0x%x bank_mask:0x%x", instruction->dpp.row_mask, instruction->dpp.bank_mask);
    print_number(printer, instruction->dpp.bound_ctrl, "bound_ctrl");
    print_number(printer, instruction->dpp.fetch_inactive, "fi");
}

static void print_sdwa(const struct printer *printer)
{
    static const char *const selects[8] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "?"};
    static const char *const unused[4] = {"PAD", "SEXT", "PRESERVE", "?"};
    const struct amd_instruction *instruction = printer->instruction;
    if (printer->info->encoding != AMD_ENCODING_VOPC)
        fprintf(printer->out, " dst_sel:%s dst_unused:UNUSED_%s", selects[instruction->sdwa.result_select],
                unused[instruction->sdwa.unused]);
    for (unsigned i = 0; i < 2 && printer->info->sources[i]; i++)
        fprintf(printer->out, " src%u_sel:%s", i, selects[instruction->sdwa.source_select[i]]);
}

static void print_half_selects(const struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    unsigned count = printer->info->sources[2] ? 3 : 2;
    if (printer->info->encoding == AMD_ENCODING_VOP3P && printer->info->sources[0] != AMD_TYPE_B32) {
        print_list(printer, "op_sel", instruction->op_sel, count, 1);
        print_list(printer, "op_sel_hi", instruction->op_sel_hi, count, 1);
        if (printer->info->sources[0] != AMD_TYPE_MIXED && (instruction->neg || instruction->neg_hi)) {
            print_list(printer, "neg_lo", instruction->neg, count, 1);
            print_list(printer, "neg_hi", instruction->neg_hi, count, 1);
        }
    } else if (instruction->op_sel && printer->info->sources[1] == AMD_TYPE_SCALAR) {
        print_list(printer, "op_sel", instruction->op_sel, 2, 1);
    } else if (instruction->op_sel) {
        /* The result's bit comes right after the last source's. */
        print_list(printer, "op_sel", (instruction->op_sel & 7) | instruction->op_sel >> 3 << count, count + 1, 1);
    }
}

static void print_vector(struct printer *printer)
{
    static const char *const suffixes[] = {"", "_e64", "_dpp", "_dpp", "_sdwa"};
    const struct amd_instruction *instruction = printer->instruction;
    fputs(suffixes[instruction->form], printer->out);
    if (!(printer->info->flags & AMD_OP_WRITES_EXEC))
        print_result(printer, 0);
    print_result(printer, 1);
    bool constant_in_middle = instruction->opcode == AMD_V_FMAMK_F32 || instruction->opcode == AMD_V_FMAMK_F16;
    print_source(printer, 0);
    print_source(printer, constant_in_middle ? 2 : 1);
    print_source(printer, constant_in_middle ? 1 : 2);
    print_half_selects(printer);
    print_flag(printer, instruction->clamp, "clamp");
    print_flag(printer, instruction->omod, (const char *[]){"", "mul:2", "mul:4", "div:2"}[instruction->omod]);
    if (instruction->form == AMD_FORM_SDWA)
        print_sdwa(printer);
    else if (instruction->form == AMD_FORM_DPP || instruction->form == AMD_FORM_DPP8)
        print_dpp(printer);
}

static void print_interpolation(struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    print_all_operands(printer);
    if (instruction->opcode == AMD_V_INTERP_MOV_F32)
        fprintf(printer->out, ", %s", (const char *[]){"p10", "p20", "p0", "?"}[instruction->sources[0] % 4]);
    fprintf(printer->out, ", attr%u.%c", instruction->interpolation.attribute,
            "xyzw"[instruction->interpolation.channel]);
}

static void print_shared(struct printer *printer)
{
    int offset = printer->instruction->immediate;
    print_all_operands(printer);
    if (printer->info->flags & AMD_OP_TWO_OFFSETS) {
        print_number(printer, offset & 0xff, "offset0");
        print_number(printer, offset >> 8, "offset1");
    } else {
        print_number(printer, offset, "offset");
    }
}

/* Buffer and image instructions name their data once, whichever way it moves. */
static void print_data(struct printer *printer)
{
    if (printer->info->sources[3])
        print_source(printer, 3);
    else
        print_result(printer, 0);
}

static void print_buffer(struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    print_data(printer);
    for (unsigned i = 0; i < 3; i++)
        print_source(printer, i);
    if (printer->info->encoding == AMD_ENCODING_MTBUF)
        fprintf(printer->out, " format:%u", instruction->buffer.format);
    print_flag(printer, instruction->buffer.idxen, "idxen");
    print_flag(printer, instruction->buffer.offen, "offen");
}

static void print_flat(struct printer *printer)
{
    print_result(printer, 0);
    print_source(printer, 0);
    print_source(printer, 2);
    print_source(printer, 1);
}

static void print_image(struct printer *printer)
{
    static const char *const dims[] = {"1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    const struct amd_instruction *instruction = printer->instruction;
    print_data(printer);
    if (instruction->image.extra_words) {
        fprintf(printer->out, ", [v%u", instruction->sources[0] - AMD_V0);
        for (unsigned i = 1; i < amd_source_size(instruction, 0, printer->wave_size); i++)
            fprintf(printer->out, ", v%u", instruction->image.extra_addresses[i - 1]);
        fputc(']', printer->out);
    } else {
        print_source(printer, 0);
    }
    print_source(printer, 1);
    print_source(printer, 2);
    fprintf(printer->out, " dmask:0x%x dim:SQ_RSRC_IMG_%s", instruction->image.dmask, dims[instruction->image.dim]);
    print_flag(printer, instruction->image.unorm, "unorm");
}

static void print_export(struct printer *printer)
{
    const struct amd_instruction *instruction = printer->instruction;
    unsigned target = instruction->export.target;
    if (target >= AMD_EXPORT_PARAM0)
        fprintf(printer->out, " param%u", target - AMD_EXPORT_PARAM0);
    else if (target == AMD_EXPORT_PRIM)
        fputs(" prim", printer->out);
    else if (target >= AMD_EXPORT_POS0)
        fprintf(printer->out, " pos%u", target - AMD_EXPORT_POS0);
    else if (target >= AMD_EXPORT_MRTZ)
        fputs(target == AMD_EXPORT_MRTZ ? " mrtz" : " null", printer->out);
    else
        fprintf(printer->out, " mrt%u", target);
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++)
        print_source(printer, instruction->export.compressed ? i / 2 : i);
    print_flag(printer, instruction->export.done, "done");
    print_flag(printer, instruction->export.compressed, "compr");
    print_flag(printer, instruction->export.valid_mask, "vm");
}

void amd_print_instruction(FILE *out, const struct amd_instruction *instruction, unsigned wave_size)
{
    struct printer printer = {out, instruction, &amd_opcodes[instruction->opcode], wave_size};
    enum amd_encoding encoding = printer.info->encoding;
    fputs(printer.info->name, out);
    switch (encoding) {
    case AMD_ENCODING_SMEM: print_all_operands(&printer); break;
    case AMD_ENCODING_VINTRP: print_interpolation(&printer); break;
    case AMD_ENCODING_DS:
        print_shared(&printer);
        fputs(instruction->gds ? " gds" : "", out);
        break;
    case AMD_ENCODING_MUBUF:
    case AMD_ENCODING_MTBUF: print_buffer(&printer); break;
    case AMD_ENCODING_GLOBAL:
    case AMD_ENCODING_SCRATCH: print_flat(&printer); break;
    case AMD_ENCODING_MIMG: print_image(&printer); break;
    case AMD_ENCODING_EXP: print_export(&printer); break;
    default: (amd_is_valu(encoding) ? print_vector : print_scalar)(&printer);
    }
    if (encoding == AMD_ENCODING_SMEM || amd_is_vector_memory(encoding)) {
        print_number(&printer, instruction->immediate, "offset");
        print_cache_flags(&printer);
    }
}

void amd_disassemble(FILE *out, const uint32_t *words, size_t count, unsigned wave_size)
{
    enum { TEXT_COLUMNS = 72 };
    for (size_t at = 0, length; at < count; at += length) {
        struct amd_instruction instruction;
        length = amd_decode(&words[at], count - at, &instruction);
        if (length && instruction.opcode == AMD_S_CODE_END)
            return;
        char text[256] = "";
        FILE *line = fmemopen(text, sizeof text, "w");
        if (!line)
            return;
        if (length)
            amd_print_instruction(line, &instruction, wave_size);
        else
            fprintf(line, ".long 0x%08x", words[at]);
        fclose(line);
        length = MAX(length, 1);
        fprintf(out, "    %-*s ; %04zx:", TEXT_COLUMNS, text, at * sizeof *words);
        for (size_t i = 0; i < length; i++)
            fprintf(out, " %08x", words[at + i]);
        fputc('\n', out);
    }
}
