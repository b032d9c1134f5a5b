/* Reads both kinds of line information: OpLine with OpSource, and NonSemantic.Shader.DebugInfo.100. */
#include "compiler/spirv/source_lines.h"

#include <ctype.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/spirv.h>

#include "util/debug.h"

enum { HEADER_WORDS = 5, BOUND_WORD = 3, MAX_SHOWN_LENGTH = 160, MAX_TEXT_SIZE = 1 << 24 };

struct source_file {
    const char *name; /* or any other string */
    ARRAY(char) text;
    ARRAY(const char *) lines; /* from line 1 on; made when first needed */
    bool is_split;
};

struct debug_id {
    struct source_file *file;
    uint32_t constant;
};

struct line_reader {
    struct arena *arena;
    struct debug_id *ids;
    uint32_t bound, debug_set;
    const uint32_t *words; /* of the instruction */
    uint32_t length;
    size_t text_size; /* of all files */
    struct source_file *continued;
    const char *line;
};

static uint32_t word(const struct line_reader *reader, unsigned index)
{
    return index < reader->length ? reader->words[index] : 0;
}

/* No instruction defines id 0, so it stands for those that are missing or out of range. */
static struct debug_id *id_at(const struct line_reader *reader, unsigned index)
{
    return &reader->ids[word(reader, index) < reader->bound ? word(reader, index) : 0];
}

static const char *string_at(const struct line_reader *reader, unsigned index)
{
    int room = index < reader->length ? (reader->length - index) * sizeof(uint32_t) : 0;
    return arena_printf(reader->arena, "%.*s", room, room ? (const char *)(reader->words + index) : "");
}

static const char *string_of_id_at(const struct line_reader *reader, unsigned index)
{
    return id_at(reader, index)->file ? id_at(reader, index)->file->name : "";
}

static void append_text(struct line_reader *reader, struct source_file *file, const char *text)
{
    reader->continued = file;
    if (!file || file->is_split || reader->text_size > MAX_TEXT_SIZE)
        return;
    size_t length = strlen(text);
    array_reserve(reader->arena, &file->text, file->text.count + length + 1);
    memcpy(file->text.items + file->text.count, text, length + 1);
    file->text.count += length;
    reader->text_size += length;
}

static void split_lines(struct arena *arena, struct source_file *file)
{
    static const char preamble[] = "// OpModuleProcessed", restart[] = "#line 1\n";
    char *text = file->text.items;
    file->is_split = true;
    if (text && !strncmp(text, preamble, strlen(preamble)) && strstr(text, restart))
        text = strstr(text, restart) + strlen(restart);
    /* After any other such directive, numbers are no longer places in the text. */
    if (text && strstr(text, "#line"))
        return;
    while (text)
        array_push(arena, &file->lines, strsep(&text, "\n"));
}

static void set_line(struct line_reader *reader, struct source_file *file, uint32_t number)
{
    if (!file)
        return;
    if (!file->is_split)
        split_lines(reader->arena, file);
    const char *text = number - 1 < file->lines.count ? file->lines.items[number - 1] : "";
    for (unsigned i = 0; i < MAX_SHOWN_LENGTH && isspace((unsigned char)*text); i++)
        text++;
    int length = strnlen(text, MAX_SHOWN_LENGTH);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    reader->line = arena_printf(reader->arena, "%.*s:%u%s%.*s", MAX_SHOWN_LENGTH, file->name, number,
                                length ? ": " : "", length, text);
}

static struct source_file *add_file(struct line_reader *reader, unsigned id_index, const char *name)
{
    struct source_file *file = arena_new(reader->arena, struct source_file, 1);
    file->name = name;
    return id_at(reader, id_index)->file = file;
}

static void read_debug_instruction(struct line_reader *reader)
{
    enum { RESULT = 2, NUMBER = 4, FIRST, SECOND };
    switch (word(reader, NUMBER)) {
    case NonSemanticShaderDebugInfo100DebugSource:
        append_text(reader, add_file(reader, RESULT, string_of_id_at(reader, FIRST)), string_of_id_at(reader, SECOND));
        break;
    case NonSemanticShaderDebugInfo100DebugSourceContinued:
        append_text(reader, reader->continued, string_of_id_at(reader, FIRST));
        break;
    case NonSemanticShaderDebugInfo100DebugLine:
        set_line(reader, id_at(reader, FIRST)->file, id_at(reader, SECOND)->constant);
        break;
    default: break;
    }
}

static void read_instruction(struct line_reader *reader)
{
    switch (reader->words[0] & SpvOpCodeMask) {
    case SpvOpString: add_file(reader, 1, string_at(reader, 2)); break;
    case SpvOpSource: append_text(reader, id_at(reader, 3)->file, string_at(reader, 4)); break;
    case SpvOpSourceContinued: append_text(reader, reader->continued, string_at(reader, 1)); break;
    case SpvOpLine: set_line(reader, id_at(reader, 1)->file, word(reader, 2)); break;
    case SpvOpConstant: id_at(reader, 2)->constant = word(reader, 3); break;
    case SpvOpFunctionEnd: reader->line = NULL; break;
    case SpvOpExtInstImport:
        if (!strcmp(string_at(reader, 2), "NonSemantic.Shader.DebugInfo.100"))
            reader->debug_set = word(reader, 1);
        break;
    case SpvOpExtInst:
        if (word(reader, 3) == reader->debug_set)
            read_debug_instruction(reader);
        break;
    default: break;
    }
}

const char **spirv_find_source_lines(struct arena *arena, const uint32_t *words, size_t word_count)
{
    if (!debug_enabled(DEBUG_SHADER_DUMPS | DEBUG_IDENTIFY))
        return NULL;
    const char **lines = arena_new(arena, const char *, word_count);
    struct line_reader reader = {arena, arena_new(arena, struct debug_id, words[BOUND_WORD] + 1), words[BOUND_WORD]};
    for (size_t at = HEADER_WORDS; at < word_count; at += reader.length) {
        reader.words = words + at;
        reader.length = words[at] >> SpvWordCountShift;
        if (!reader.length || reader.length > word_count - at)
            break;
        read_instruction(&reader);
        lines[at] = reader.line;
    }
    return lines;
}
