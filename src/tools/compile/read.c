/* Reads a shader from a file. */
#include <errno.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>

#include "compiler/ir/dump.h"
#include "compiler/ir/header.h"
#include "compiler/ir/pass.h"
#include "compiler/spirv/spirv.h"
#include "tools/compile/tool.h"

enum { MAX_FILE_MEBIBYTES = 256, READ_SIZE = 1 << 16 };

struct file_contents {
    FILE *file;
    ARRAY(char) bytes; /* followed by a zero */
};

static void read_contents(struct arena *arena, void *data)
{
    struct file_contents *contents = data;
    while (!feof(contents->file)) {
        if (contents->bytes.count > MAX_FILE_MEBIBYTES << 20)
            arena_fail(arena, "the file is larger than %d MiB", MAX_FILE_MEBIBYTES);
        array_reserve(arena, &contents->bytes, contents->bytes.count + READ_SIZE + 1);
        contents->bytes.count += fread(contents->bytes.items + contents->bytes.count, 1, READ_SIZE, contents->file);
        if (ferror(contents->file))
            arena_fail(arena, "%s", strerror(errno));
    }
    contents->bytes.items[contents->bytes.count] = 0;
}

static struct file_contents read_file(struct arena *arena, const char *path)
{
    struct file_contents contents = {strcmp(path, "-") ? fopen(path, "rb") : stdin};
    if (!contents.file)
        arena_fail(arena, "%s", strerror(errno));
    enum arena_status status = arena_run(arena, read_contents, &contents);
    if (contents.file != stdin)
        fclose(contents.file);
    if (status != ARENA_OK)
        arena_fail(arena, "%s", arena_printf(arena, "%s", arena->message));
    return contents;
}

static char *next_line(char *line)
{
    char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

/* A log holds many dumps, each under a title. */
static struct ir_shader *parse_last_dump(struct arena *arena, const struct target *target, char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf", first_key[] = "shader:";
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark)))
        text += strlen(byte_order_mark);
    unsigned number = 1, first_line = 1;
    for (char *line = text; *line; line = next_line(line), number++) {
        if (!strncmp(line, first_key, strlen(first_key))) {
            text = line;
            first_line = number;
        }
    }
    char *next_title = strstr(text, "\n/// ");
    if (next_title)
        next_title[1] = 0;
    return ir_parse_shader(arena, target, text, first_line);
}

struct ir_shader *tool_read_shader(struct arena *arena, const struct target *target, const char *path,
                                   struct compiler_source source)
{
    struct file_contents contents = read_file(arena, path);
    char *bytes = contents.bytes.items;
    uint32_t size = contents.bytes.count, magic = 0;
    memcpy(&magic, bytes, MIN(size, sizeof magic));
    if (!size)
        arena_fail(arena, "the file is empty");

    if (magic != SpvMagicNumber && magic != __builtin_bswap32(SpvMagicNumber)) {
        if (strlen(bytes) != size)
            arena_fail(arena, "byte 0: neither SPIR-V's magic number nor the text of a dump");
        return parse_last_dump(arena, target, bytes);
    }

    if (size % sizeof magic)
        arena_fail(arena, "byte %u: the SPIR-V ends inside a word", size);
    uint32_t *words = (uint32_t *)bytes;
    source.words = words;
    source.word_count = size / sizeof magic;
    for (size_t i = 0; magic != SpvMagicNumber && i < source.word_count; i++)
        words[i] = __builtin_bswap32(words[i]);
    struct ir_shader *shader = spirv_translate(arena, target, &source);
    ir_validate_after(shader, "reading the SPIR-V");
    ir_dump_shader(shader, DEBUG_LOADED_IR);
    return shader;
}
