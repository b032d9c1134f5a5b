/* A shader is stored as its struct, its strings and its instructions. Each instruction is a run of 32-bit words: its
 * header, its sources, and its attributes up to the last that is not zero. */
#include "compiler/ir/serialize.h"

#include "compiler/ir/workspace.h"

struct packed_instr {
    uint16_t op;
    uint8_t bit_size, components;
    uint8_t flags, attribute_count;
    uint16_t num_srcs;
    uint32_t words[];
};

struct sizes {
    uint32_t words, sources;
};

static void write_string(struct blob_writer *writer, const char *text)
{
    const uint64_t size = text ? strlen(text) + 1 : 0;
    blob_write_value(writer, uint64_t, size);
    blob_write(writer, text, size);
}

static const char *read_string(struct blob_reader *reader)
{
    const uint64_t size = *blob_read_value(reader, uint64_t);
    return arena_copy(reader->arena, blob_read(reader, size), size);
}

static unsigned count_attributes(const struct ir_instr *instr)
{
    if (ir_is_vector_constant(instr))
        return instr->components * sizeof *instr->values / sizeof(uint32_t);
    unsigned count = IR_MAX_ATTRIBUTES;
    while (count && !instr->attr[count - 1])
        count--;
    return count;
}

static struct packed_instr *pack(struct packed_instr *packed, const struct ir_instr *instr)
{
    assert(!ir_is_deref(instr) && instr->flags <= UINT8_MAX);
    *packed = (struct packed_instr){instr->op,    instr->bit_size,         instr->components,
                                    instr->flags, count_attributes(instr), instr->num_srcs};
    uint32_t *words = packed->words;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        *words++ = instr->src[i];
    memcpy(words, ir_is_vector_constant(instr) ? (const void *)instr->values : instr->attr,
           packed->attribute_count * sizeof *words);
    return (struct packed_instr *)(words + packed->attribute_count);
}

static void write_code(struct blob_writer *writer, const struct ir_function *function)
{
    struct sizes sizes = {0};
    array_for_each (instr, &function->code) {
        sizes.sources += instr->num_srcs;
        sizes.words += sizeof(struct packed_instr) / sizeof(uint32_t) + instr->num_srcs + count_attributes(instr);
    }
    blob_write(writer, &sizes, sizeof sizes);
    struct packed_instr *packed = blob_append(writer, sizes.words * sizeof(uint32_t));
    array_for_each (instr, &function->code)
        packed = pack(packed, instr);
}

static void read_code(struct blob_reader *reader, struct ir_function *function)
{
    const struct sizes *sizes = blob_read_value(reader, struct sizes);
    const struct packed_instr *packed = blob_read(reader, sizes->words * sizeof(uint32_t));
    ir_ref *sources = function->sources.items = arena_alloc(reader->arena, sizes->sources * sizeof *sources);
    function->sources.count = function->sources.capacity = sizes->sources;
    function->code.items = arena_alloc(reader->arena, function->code.count * sizeof *function->code.items);
    function->code.capacity = function->code.count;
    array_for_each (instr, &function->code) {
        *instr = (struct ir_instr){packed->op,    packed->bit_size, packed->components,
                                   packed->flags, packed->num_srcs, sources};
        const uint32_t *words = packed->words;
        for (unsigned i = 0; i < instr->num_srcs; i++)
            *sources++ = *words++;
        if (ir_is_vector_constant(instr))
            instr->values = arena_copy(reader->arena, words, packed->attribute_count * sizeof *words);
        else
            memcpy(instr->attr, words, packed->attribute_count * sizeof *words);
        packed = (const struct packed_instr *)(words + packed->attribute_count);
    }
}

/* Wherever the library is loaded, its functions are the same distance apart. */
static void move_legalizers(struct ir_shader *shader, uintptr_t distance)
{
    for (unsigned i = 0; i < IR_LEGALIZER_COUNT; i++) {
        if (shader->legalizers[i])
            shader->legalizers[i] = (__typeof__(shader->legalizers[i]))((uintptr_t)shader->legalizers[i] + distance);
    }
}

void ir_write_shader(struct blob_writer *writer, const struct ir_shader *shader)
{
    const struct ir_function *function = &shader->main;
    struct ir_shader *plain = blob_write(writer, shader, sizeof *shader);
    plain->arena = NULL;
    plain->target = NULL;
    plain->workspace = NULL;
    plain->constant_data = NULL;
    plain->info.name = plain->main.name = NULL;
    plain->variables = (__typeof__(plain->variables)){0};
    plain->main.code = (__typeof__(function->code)){.count = function->code.count};
    plain->main.sources = (__typeof__(function->sources)){0};
    plain->main.source_lines = (__typeof__(function->source_lines)){0};
    move_legalizers(plain, -(uintptr_t)ir_read_shader);

    write_string(writer, shader->info.name);
    write_string(writer, function->name);
    blob_write(writer, shader->constant_data, shader->info.constant_size);
    write_code(writer, function);
    blob_write_value(writer, uint32_t, function->source_lines.count);
    array_for_each (line, &function->source_lines)
        write_string(writer, *line);
}

struct ir_shader *ir_read_shader(struct blob_reader *reader, const struct target *target)
{
    struct arena *arena = reader->arena;
    struct ir_shader *shader = arena_copy(arena, blob_read_value(reader, struct ir_shader), sizeof *shader);
    shader->arena = arena;
    shader->target = target;
    shader->workspace = arena_new(arena, struct ir_workspace, 1);
    move_legalizers(shader, (uintptr_t)ir_read_shader);

    shader->info.name = read_string(reader);
    shader->main.name = read_string(reader);
    const uint32_t constant_size = shader->info.constant_size;
    shader->constant_data = arena_copy(arena, blob_read(reader, constant_size), constant_size);
    read_code(reader, &shader->main);
    for (uint32_t lines = *blob_read_value(reader, uint32_t); lines; lines--)
        array_push(arena, &shader->main.source_lines, read_string(reader));
    return shader;
}
