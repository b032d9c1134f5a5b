/* Reads IR text. It bypasses the builder, so that the IR is exactly what was written, and leaves all that is not syntax
 * to the validator. */
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <xxhash.h>

#include "compiler/ir/fold.h"
#include "compiler/ir/lexer.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"

enum { MAX_TYPE_DEPTH = 256, MAX_VARIABLES = 1 << 20, MIN_NAME_SLOTS = 64 };

struct name {
    struct ir_word word;
    ir_ref ref;
};

struct open_construct {
    ir_ref start, loop;
};

struct parser {
    struct ir_lexer lexer;
    struct arena *arena;
    struct ir_shader *shader;
    ARRAY(uint8_t) constant_data;

    struct ir_function function;
    ARRAY(struct ir_place) places; /* by instruction */
    ARRAY(struct open_construct) open;
    ARRAY(ir_ref) sources;
    struct name *names; /* a hash table, at most half full */
    uint32_t name_slots;
};

static struct name *find_name(const struct parser *p, struct ir_word word)
{
    for (uint64_t slot = XXH3_64bits(word.text, word.length);; slot++) {
        struct name *name = &p->names[slot & (p->name_slots - 1)];
        if (!name->ref || (name->word.length == word.length && !memcmp(name->word.text, word.text, word.length)))
            return name;
    }
}

static void resize_names(struct parser *p, uint32_t slots)
{
    const struct name *old = p->names;
    uint32_t old_slots = p->name_slots;
    p->names = arena_new(p->arena, struct name, slots);
    p->name_slots = slots;
    for (uint32_t i = 0; i < old_slots; i++) {
        if (old[i].ref)
            *find_name(p, old[i].word) = old[i];
    }
}

static uint32_t parse_member(struct parser *p, const struct ir_enum_info *info, const char *what)
{
    struct ir_word word = ir_lex_word(&p->lexer, what);
    for (uint32_t i = 0; info && i < info->count; i++) {
        if (info->names[i] && ir_word_is(word, info->names[i]))
            return info->flags ? BIT(i) : i;
    }
    if (info && !isdigit((unsigned char)*word.text))
        ir_lex_fail(&p->lexer, "'%.*s' is not a known %s", word.length, word.text, what);
    return ir_word_number(&p->lexer, word, !info ? UINT32_MAX : info->flags ? bit_mask(info->count) : info->count - 1);
}

static uint32_t parse_enum(struct parser *p, const struct ir_enum_info *info, const char *what)
{
    uint32_t value = parse_member(p, info, what);
    while (info && info->flags && ir_lex_accept(&p->lexer, '|'))
        value |= parse_member(p, info, what);
    return value;
}

static unsigned check_bit_size(const struct parser *p, uint64_t size)
{
    if (size != 1 && size != 8 && size != 16 && size != 32 && size != 64)
        ir_lex_fail(&p->lexer, "the bit size must be 1, 8, 16, 32 or 64");
    return size;
}

static unsigned parse_components(const struct parser *p, struct ir_word word)
{
    unsigned components = ir_word_number(&p->lexer, word, IR_MAX_COMPONENTS);
    if (!components)
        ir_lex_fail(&p->lexer, "a vector needs a component");
    return components;
}

static const struct ir_type *parse_vector_type(struct parser *p)
{
    struct ir_word word = ir_lex_word(&p->lexer, "a type");
    for (enum ir_base_type base = 0; base < IR_BASE_TYPE_COUNT; base++) {
        if (!ir_word_strip(&word, ir_base_type_info.names[base]))
            continue;
        int digits = (int)strspn(word.text, "0123456789");
        unsigned bit_size = check_bit_size(p, ir_word_number(&p->lexer, (struct ir_word){word.text, digits}, 64));
        struct ir_word rest = {word.text + digits, word.length - digits};
        if (rest.length && !ir_word_strip(&rest, "x"))
            ir_lex_fail(&p->lexer, "expected a type such as float32x4");
        return ir_vector_type(p->arena, base, bit_size, rest.length ? parse_components(p, rest) : 1);
    }
    ir_lex_fail(&p->lexer, "'%.*s' is not a type", word.length, word.text);
}

static const struct ir_type *parse_type(struct parser *p, unsigned depth)
{
    if (depth == MAX_TYPE_DEPTH)
        ir_lex_fail(&p->lexer, "types nest more than %u deep", MAX_TYPE_DEPTH);
    if (ir_lex_accept(&p->lexer, '[')) {
        uint32_t length = ir_lex_number(&p->lexer, UINT32_MAX);
        ir_lex_expect(&p->lexer, ']');
        return ir_array_type(p->arena, parse_type(p, depth + 1), length);
    }
    if (!ir_lex_accept(&p->lexer, '{'))
        return parse_vector_type(p);

    ARRAY(const struct ir_type *) members = {0};
    while (!ir_lex_accept(&p->lexer, '}')) {
        if (members.count)
            ir_lex_expect(&p->lexer, ',');
        array_push(p->arena, &members, parse_type(p, depth + 1));
    }
    struct ir_type type = {.kind = IR_TYPE_STRUCT, .length = members.count, .members = members.items};
    return arena_copy(p->arena, &type, sizeof type);
}

static void parse_io_field(struct parser *p, struct ir_io_info *io)
{
    struct ir_word word = ir_lex_word(&p->lexer, "a property");
    const struct ir_io_field *field = ir_io_fields;
    while (!ir_word_is(word, field->name)) {
        if (++field == ir_io_fields + IR_IO_FIELD_COUNT)
            ir_lex_fail(&p->lexer, "a variable has no property '%.*s'", word.length, word.text);
    }
    uint8_t value = 1;
    if (!field->is_flag) {
        ir_lex_expect(&p->lexer, '=');
        value = field->values ? parse_enum(p, field->values, field->name) : ir_lex_number(&p->lexer, UINT8_MAX);
    }
    ((uint8_t *)io)[field->offset] = value;
}

static void parse_variable(struct parser *p)
{
    struct ir_word word = ir_lex_word(&p->lexer, "var_NUMBER");
    if (!ir_word_strip(&word, "var_"))
        ir_lex_fail(&p->lexer, "expected var_NUMBER");
    uint32_t index = ir_word_number(&p->lexer, word, MAX_VARIABLES);
    if (index < p->shader->variables.count)
        ir_lex_fail(&p->lexer, "variables must be declared in rising order");
    while (p->shader->variables.count < index)
        ir_shader_add_variable(p->shader, &(struct ir_variable){.mode = IR_MODE_REMOVED});

    struct ir_variable variable = {.mode = parse_enum(p, &ir_mode_info, "mode")};
    variable.type = parse_type(p, 0);
    variable.name = ir_lex_string(&p->lexer);
    if (ir_lex_accept(&p->lexer, '(')) {
        do
            parse_io_field(p, &variable.io);
        while (ir_lex_accept(&p->lexer, ','));
        ir_lex_expect(&p->lexer, ')');
    }
    ir_shader_add_variable(p->shader, &variable);
}

static void parse_constant_data(struct parser *p)
{
    while (ir_lex_at_word(&p->lexer)) {
        struct ir_word word = ir_lex_word(&p->lexer, "bytes");
        for (int i = 0; i < word.length; i += 2)
            array_push(p->arena, &p->constant_data, ir_hex_byte(&p->lexer, word.text + i));
    }
}

/* The program's locale may have another decimal point. */
static uint64_t parse_float(const struct parser *p, struct ir_word word, unsigned bit_size)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end = NULL;
    double value = plain ? strtod_l(word.text, &end, plain) : 0;
    if (plain)
        freelocale(plain);
    if (end != word.text + word.length || bit_size < 16)
        ir_lex_fail(&p->lexer, "'%.*s' is not a float of %u bits", word.length, word.text, bit_size);
    return ir_float_bits(value, bit_size);
}

static uint64_t parse_constant(struct parser *p, unsigned bit_size)
{
    struct ir_word word = ir_lex_word(&p->lexer, "a constant");
    uint64_t all = bit_mask(bit_size);
    if (ir_word_is(word, "true") || ir_word_is(word, "false"))
        return ir_word_is(word, "true");
    if (memchr(word.text, '.', word.length))
        return parse_float(p, word, bit_size);
    if (ir_word_strip(&word, "-"))
        return -ir_word_number(&p->lexer, word, all / 2 + 1) & all;

    return ir_word_number(&p->lexer, word, all);
}

static void parse_constants(struct parser *p, struct ir_instr *instr)
{
    uint64_t values[IR_MAX_COMPONENTS] = {0};
    for (unsigned c = 0; c < instr->components; c++) {
        ir_lex_expect(&p->lexer, c ? ',' : '(');
        values[c] = parse_constant(p, instr->bit_size);
    }
    ir_lex_expect(&p->lexer, ')');
    if (instr->components == 1)
        instr->value = values[0];
    else
        instr->values = arena_copy(p->arena, values, sizeof values);
}

static ir_ref find_value(const struct parser *p, struct ir_word word, struct ir_place place)
{
    ir_ref ref = find_name(p, word)->ref;
    if (!ref)
        ir_lex_fail(&(struct ir_lexer){.arena = p->arena, .place = place}, "'%.*s' is not defined", word.length,
                    word.text);
    return ref;
}

static void parse_source(struct parser *p, const struct ir_op_info *info)
{
    struct ir_word word = ir_lex_word(&p->lexer, "a value");
    struct ir_place place = p->lexer.place;
    if (ir_lex_accept(&p->lexer, '=')) {
        while (p->sources.count < info->num_srcs && !ir_word_is(word, info->srcs[p->sources.count].name))
            array_push(p->arena, &p->sources, IR_NONE);
        if (p->sources.count >= info->num_srcs)
            ir_lex_fail(&p->lexer, "%s has no source '%.*s' at this place", info->name, word.length, word.text);
        word = ir_lex_word(&p->lexer, "a value");
        place = p->lexer.place;
    }
    if (p->sources.count == UINT16_MAX)
        ir_lex_fail(&p->lexer, "there are more than %u sources", UINT16_MAX);
    array_push(p->arena, &p->sources, find_value(p, word, place));
}

static void parse_sources(struct parser *p, struct ir_instr *instr)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    p->sources.count = 0;
    for (bool more = ir_lex_at_word(&p->lexer); more; more = ir_lex_accept(&p->lexer, ','))
        parse_source(p, info);
    while (p->sources.count < info->num_srcs && info->srcs[p->sources.count].type.optional)
        array_push(p->arena, &p->sources, IR_NONE);
    instr->num_srcs = p->sources.count;
    instr->src = arena_copy(p->arena, p->sources.items, p->sources.count * sizeof(ir_ref));
}

static void parse_attribute(struct parser *p, struct ir_instr *instr)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    struct ir_word word = ir_lex_word(&p->lexer, "an attribute");
    for (unsigned i = 0; i < info->num_attributes; i++) {
        if (ir_word_is(word, info->attributes[i].name)) {
            ir_lex_expect(&p->lexer, '=');
            instr->attr[i] = parse_enum(p, info->attributes[i].values, info->attributes[i].name);
            return;
        }
    }
    ir_lex_fail(&p->lexer, "%s has no attribute '%.*s'", info->name, word.length, word.text);
}

static void parse_operands(struct parser *p, struct ir_instr *instr)
{
    parse_sources(p, instr);
    if (instr->op == IR_OP_LOAD_CONST && instr->components) {
        parse_constants(p, instr);
    } else if (ir_lex_accept(&p->lexer, '(')) {
        do
            parse_attribute(p, instr);
        while (ir_lex_accept(&p->lexer, ','));
        ir_lex_expect(&p->lexer, ')');
    }
    if (ir_lex_accept(&p->lexer, '[')) {
        instr->flags = parse_enum(p, &ir_flag_info, "flag");
        ir_lex_expect(&p->lexer, ']');
    }
}

/* Ties a marker, break or phi to what it belongs to. The validator reports what does not fit. */
static void link_flow(struct parser *p, ir_ref ref)
{
    struct ir_instr *code = p->function.code.items, *instr = &code[ref];
    struct open_construct open = p->open.count ? array_last(&p->open) : (struct open_construct){0};
    switch (instr->op) {
    case IR_OP_IF:
    case IR_OP_LOOP:
        instr->flow.start = ref;
        array_push(p->arena, &p->open, (struct open_construct){ref, instr->op == IR_OP_LOOP ? ref : open.loop});
        break;
    case IR_OP_ELSE:
        instr->flow.start = open.start;
        if (open.start && !code[open.start].flow.middle)
            code[open.start].flow.middle = ref;
        break;
    case IR_OP_END_IF:
    case IR_OP_END_LOOP:
        instr->flow.start = open.start;
        if (open.start)
            code[array_pop(&p->open).start].flow.end = ref;
        break;
    case IR_OP_BREAK: instr->flow.start = open.loop; break;
    case IR_OP_PHI:
        instr->phi.marker = instr[-1].op == IR_OP_PHI ? instr[-1].phi.marker : ref - 1;
        instr->phi.index = ref - instr->phi.marker - 1;
        break;
    default: break;
    }
}

static enum ir_op find_op(const struct parser *p, struct ir_word word)
{
    for (enum ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (*ir_op_infos[op].name == tolower(*word.text) && ir_word_is(word, ir_op_infos[op].name))
            return op;
    }
    ir_lex_fail(&p->lexer, "'%.*s' is not an operation", word.length, word.text);
}

static void parse_instr(struct parser *p, struct ir_word word)
{
    struct ir_instr instr = {.attr = {0}};
    struct ir_word name = {0};
    ir_ref ref = p->function.code.count;
    array_push(p->arena, &p->places, p->lexer.place);
    if (2 * ref >= p->name_slots)
        resize_names(p, 2 * p->name_slots);

    bool is_vector = ir_word_strip(&word, "vec");
    if (is_vector || isdigit((unsigned char)*word.text)) {
        instr.components = is_vector ? parse_components(p, word) : 1;
        word = is_vector ? ir_lex_word(&p->lexer, "a bit size") : word;
        instr.bit_size = check_bit_size(p, ir_word_number(&p->lexer, word, 64));
        name = ir_lex_word(&p->lexer, "a name");
        if (find_name(p, name)->ref)
            ir_lex_fail(&p->lexer, "'%.*s' is defined twice", name.length, name.text);
        ir_lex_expect(&p->lexer, '=');
        word = ir_lex_word(&p->lexer, "an operation");
    }
    instr.op = find_op(p, word);
    parse_operands(p, &instr);
    if (ir_is_deref(&instr) && (instr.op == IR_OP_DEREF_VAR || instr.num_srcs))
        instr.deref.type = ir_deref_type(p->shader, &p->function, &instr);

    if (name.text)
        *find_name(p, name) = (struct name){name, ref};
    array_push(p->arena, &p->function.code, instr);
    bitset_set(p->function.ops.words, instr.op);
    link_flow(p, ref);
}

static struct ir_function parse_function(struct parser *p)
{
    p->function = (struct ir_function){.name = ir_lex_string(&p->lexer)};

    resize_names(p, MIN_NAME_SLOTS);
    array_push(p->arena, &p->function.code, (struct ir_instr){.op = IR_OP_NOP});
    array_push(p->arena, &p->places, p->lexer.place);

    for (const char *source_line = NULL;;) {
        ir_lex_end_statement(&p->lexer);
        ir_lex_next_statement(&p->lexer);
        struct ir_word word = ir_lex_word(&p->lexer, "an instruction or `end`");
        if (ir_word_is(word, "end"))
            break;
        if (ir_word_is(word, "source")) {
            source_line = ir_lex_string(&p->lexer);
            continue;
        }
        if (source_line)
            ir_set_source_line(p->arena, &p->function, p->function.code.count, source_line);
        parse_instr(p, word);
    }

    struct ir_fault fault;
    if (!ir_check_function(p->shader, &p->function, &fault)) {
        p->lexer.place = p->places.items[fault.ref];
        ir_lex_fail(&p->lexer, "%s: %s", ir_op_infos[p->function.code.items[fault.ref].op].name, fault.cause);
    }
    return p->function;
}

/* Returns whether it was the main function, which comes last. */
static bool parse_declaration(struct parser *p)
{
    struct ir_word word = ir_lex_word(&p->lexer, "a declaration or `main`");
    if (ir_word_is(word, "scalar"))
        p->shader->scalar = true;
    else if (ir_word_is(word, "robust_buffers"))
        p->shader->robust_buffers = true;
    else if (ir_word_is(word, "variable"))
        parse_variable(p);
    else if (ir_word_is(word, "constant_data"))
        parse_constant_data(p);

    else if (ir_word_is(word, "main"))
        p->shader->main = parse_function(p);
    else
        ir_lex_fail(&p->lexer, "expected a declaration or `main` instead of '%.*s'", word.length, word.text);
    ir_lex_end_statement(&p->lexer);
    return ir_word_is(word, "main");
}

void ir_parse_code(struct ir_shader *shader, const char *text, unsigned first_line)
{
    struct parser p = {
        .lexer = {.arena = shader->arena, .at = text, .line_start = text, .line = first_line},
        .arena = shader->arena,
        .shader = shader,
    };
    do
        ir_lex_next_statement(&p.lexer);
    while (!parse_declaration(&p));
    if (ir_lex_next_statement(&p.lexer))
        ir_lex_fail(&p.lexer, "nothing may follow the main function");
    shader->constant_data = p.constant_data.items;
    shader->info.constant_size = p.constant_data.count;
}
