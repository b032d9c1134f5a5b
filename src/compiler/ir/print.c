/* Prints the IR. It must cope with invalid IR too, which is when it is needed most. */
#include <inttypes.h>

#include "compiler/ir/fold.h"
#include "compiler/ir/text.h"
#include "util/debug.h"

enum { INDENT = 4, MAX_INDENT = 64 * INDENT, DATA_BYTES_A_LINE = 32 };

const struct ir_enum_info ir_flag_info = {
    (const char *const[]){"exact", "divergent", "unroll", "dont_unroll", "invariant"}, 5, true};
const struct ir_enum_info ir_mode_info = {(const char *const[]){"removed", "local", "global", "input", "output"}, 5};

const struct ir_io_field ir_io_fields[IR_IO_FIELD_COUNT] = {
    {"slot", offsetof(struct ir_io_info, slot)},
    {"component", offsetof(struct ir_io_info, component)},
    {"interpolation", offsetof(struct ir_io_info, interpolation), false, &ir_interpolation_info},
    {"sampling", offsetof(struct ir_io_info, sampling), false, &ir_sampling_info},
    {"arrayed", offsetof(struct ir_io_info, arrayed), true},
    {"compact", offsetof(struct ir_io_info, compact), true},
    {"per_primitive", offsetof(struct ir_io_info, per_primitive), true},
    {"per_view", offsetof(struct ir_io_info, per_view), true},
    {"invariant", offsetof(struct ir_io_info, invariant), true},
};

static void print_enum(FILE *file, const struct ir_enum_info *info, uint32_t value)
{
    if (info && info->flags && value && value <= bit_mask(info->count)) {
        for_each_bit (bit, value)
            fprintf(file, "%s%s", bit == lowest_bit(value) ? "" : "|", info->names[bit]);
    } else if (info && !info->flags && value < info->count && info->names[value]) {
        fputs(info->names[value], file);
    } else {
        fprintf(file, "%u", value);
    }
}

static void print_name(FILE *file, const char *name)
{
    if (!name)
        return;
    fputs(" \"", file);
    for (;; name++) {
        size_t length = strcspn(name, "\"");
        debug_print_escaped(file, name, length);
        name += length;
        if (!*name)
            break;
        fputs("\\x22", file);
    }
    fputc('"', file);
}

static void print_type(FILE *file, const struct ir_type *type)
{
    for (; type->kind == IR_TYPE_ARRAY; type = type->element)
        fprintf(file, "[%u]", type->length);
    if (type->kind == IR_TYPE_VECTOR) {
        print_enum(file, &ir_base_type_info, type->base);
        fprintf(file, type->length > 1 ? "%ux%u" : "%u", type->bit_size, type->length);
        return;
    }
    fputc('{', file);
    for (uint32_t i = 0; i < type->length; i++) {
        fputs(i ? ", " : "", file);
        print_type(file, type->members[i]);
    }
    fputc('}', file);
}

static void print_io_info(FILE *file, const struct ir_io_info *io)
{
    for (unsigned i = 0; i < IR_IO_FIELD_COUNT; i++) {
        const struct ir_io_field *field = &ir_io_fields[i];
        uint8_t value = ((const uint8_t *)io)[field->offset];
        if (i && !value)
            continue;
        fprintf(file, "%s%s", i ? ", " : " (", field->name);
        if (!field->is_flag) {
            fputc('=', file);
            print_enum(file, field->values, value);
        }
    }
    fputc(')', file);
}

static void print_variable(FILE *file, const struct ir_variable *variable, uint32_t index)
{
    fprintf(file, "variable var_%u ", index);
    print_enum(file, &ir_mode_info, variable->mode);
    fputc(' ', file);
    print_type(file, variable->type);
    print_name(file, variable->name);
    if (variable->mode == IR_MODE_INPUT || variable->mode == IR_MODE_OUTPUT)
        print_io_info(file, &variable->io);
    fputc('\n', file);
}

static void print_constant_data(FILE *file, const uint8_t *data, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++) {
        fprintf(file, "%s%s%02x", i % DATA_BYTES_A_LINE ? "" : "constant_data", i % 4 ? "" : " ", data[i]);
        if (i + 1 == size || (i + 1) % DATA_BYTES_A_LINE == 0)
            fputc('\n', file);
    }
}

static void print_bits(FILE *file, uint64_t bits, unsigned bit_size)
{
    if (bit_size == 1)
        fputs(bits ? "true" : "false", file);
    else
        fprintf(file, "0x%0*" PRIx64, (int)bit_size / 4, bits);
}

static void print_definition(FILE *file, const struct ir_instr *constant)
{
    for (unsigned c = 0; c < constant->components; c++) {
        uint64_t bits = ir_const_component(constant, c);
        fputs(c ? ", " : " (", file);
        print_bits(file, bits, constant->bit_size);
        if (constant->bit_size >= 16)
            fprintf(file, " /* %f */", ir_float_value(bits, constant->bit_size));
    }
    fputc(')', file);
}

static void print_use(FILE *file, const struct ir_instr *constant)
{
    for (unsigned c = 0; c < constant->components; c++) {
        fputs(c ? ", " : " /*(", file);
        print_bits(file, ir_const_component(constant, c), constant->bit_size);
    }
    for (unsigned c = 0; c < constant->components && constant->bit_size >= 16; c++)
        fprintf(file, "%s%f", c ? ", " : ") = (", ir_float_value(ir_const_component(constant, c), constant->bit_size));
    fputs(")*/", file);
}

/* Where some sources are optional, all have their names, and the absent ones are left out. */
static void print_sources(FILE *file, const struct ir_function *function, const struct ir_instr *instr, bool consts)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    bool named = false;
    for (unsigned i = 0; i < info->num_srcs; i++)
        named |= info->srcs[i].type.optional;

    const char *separator = " ";
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        ir_ref source = instr->src[i];
        if (named && !source)
            continue;
        fprintf(file, "%s%s%sssa_%u", separator, named ? ir_source_of(instr, i)->name : "", named ? "=" : "", source);
        if (consts && source < function->code.count && function->code.items[source].op == IR_OP_LOAD_CONST)
            print_use(file, &function->code.items[source]);
        separator = ", ";
    }
}

static void print_attributes(FILE *file, const struct ir_instr *instr)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    bool any = false;
    for (unsigned i = 0; i < info->num_attributes; i++) {
        const struct ir_attribute_info *attribute = &info->attributes[i];
        if (attribute->values && attribute->values->flags && !instr->attr[i])
            continue;
        fprintf(file, "%s%s=", any ? ", " : " (", attribute->name);
        print_enum(file, attribute->values, instr->attr[i]);
        any = true;
    }
    fputs(any ? ")" : "", file);
}

static void print_instr(FILE *file, const struct ir_shader *shader, const struct ir_function *function, ir_ref ref,
                        bool consts)
{
    const struct ir_instr *instr = &function->code.items[ref];
    if (instr->components)
        fprintf(file, "vec%u %u ssa_%u = ", instr->components, instr->bit_size, ref);
    fputs(ir_op_infos[instr->op].name, file);
    print_sources(file, function, instr, consts);
    if (instr->op == IR_OP_LOAD_CONST)
        print_definition(file, instr);
    print_attributes(file, instr);
    if (instr->flags) {
        fputs(" [", file);
        print_enum(file, &ir_flag_info, instr->flags);
        fputc(']', file);
    }
    if (instr->op == IR_OP_DEREF_VAR && instr->deref.index < shader->variables.count &&
        shader->variables.items[instr->deref.index].name) {
        fputs(" //", file);
        print_name(file, shader->variables.items[instr->deref.index].name);
    }
    fputc('\n', file);
}

static void print_function(FILE *file, const struct ir_shader *shader, const struct ir_function *function, bool consts)
{
    fputs("main", file);
    print_name(file, function->name);
    fputc('\n', file);
    int depth = 1;
    const char *source_line = "";
    ir_for_each (ref, function) {
        enum ir_op op = function->code.items[ref].op;
        if (ir_source_line(function, ref) && strcmp(ir_source_line(function, ref), source_line) != 0) {
            source_line = ir_source_line(function, ref);
            fprintf(file, "%*ssource", CLAMP(depth * INDENT, 0, MAX_INDENT), "");
            print_name(file, source_line);
            fputc('\n', file);
        }
        depth -= op == IR_OP_ELSE || op == IR_OP_END_IF || op == IR_OP_END_LOOP;
        fprintf(file, "%*s", CLAMP(depth * INDENT, 0, MAX_INDENT), "");
        print_instr(file, shader, function, ref, consts);
        depth += op == IR_OP_IF || op == IR_OP_ELSE || op == IR_OP_LOOP;
    }
    fputs("end\n", file);
}

void ir_print_code(FILE *file, const struct ir_shader *shader, const struct ir_print_options *options)
{
    bool consts = options && options->consts;
    if (shader->scalar)
        fputs("scalar\n", file);
    if (shader->robust_buffers)
        fputs("robust_buffers\n", file);
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        if (shader->variables.items[i].mode != IR_MODE_REMOVED)
            print_variable(file, &shader->variables.items[i], i);
    }
    if (shader->constant_data)
        print_constant_data(file, shader->constant_data, shader->info.constant_size);

    print_function(file, shader, &shader->main, consts);
}
