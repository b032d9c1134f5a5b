/* Decides which shaders are dumped, and gives their dumps a title and a file. */
#include "compiler/ir/dump.h"

#include <inttypes.h>
#include <sha1.h>
#include <strings.h>

#include "compiler/ir/header.h"
#include "compiler/spirv/print.h"

enum { SHA1_TEXT_SIZE = 2 * SHA1_DIGEST_LENGTH + 1, SHORTEST_HASH = 4 };

/* As sha1sum prints it. */
static void format_hash(char text[SHA1_TEXT_SIZE], const uint8_t digest[SHA1_DIGEST_LENGTH])
{
    for (unsigned i = 0; i < SHA1_DIGEST_LENGTH; i++)
        sprintf(text + 2 * i, "%02x", digest[i]);
}

/* A hash is the start of what sha1sum prints, or the first word of the header's source_sha1. */
static bool matches_hash(struct debug_item item, const struct ir_shader_info *info)
{
    char text[SHA1_TEXT_SIZE];
    const uint8_t *digest = info->source_sha1;
    format_hash(text, digest);
    if (item.length >= SHORTEST_HASH && !strncasecmp(item.text, text, item.length))
        return true;
    sprintf(text, "0x%02x%02x%02x%02x", digest[3], digest[2], digest[1], digest[0]);
    return debug_item_is(item, text) || debug_item_is(item, text + 2);
}

static bool passes_filter(const struct ir_shader_info *info)
{
    const char *list = debug_settings.filter;
    for (struct debug_item item; debug_list_next(&list, ",{}\r\n", &item);) {
        if (matches_hash(item, info) || (info->name && debug_item_is(item, info->name)))
            return true;
    }
    return !debug_settings.filter;
}

bool ir_dump_selects(const struct ir_shader *shader, enum debug_flag flag)
{
    if (flag & debug_settings.results && !shader->info.internal)
        return true;
    unsigned stages = UINT8_MAX;
    if (flag & (DEBUG_PRINT | DEBUG_DIFF) && debug_settings.print_stages)
        stages = debug_settings.print_stages;
    else if (flag & (DEBUG_FINAL_IR | DEBUG_DISASSEMBLY) && debug_settings.code_stages)
        stages = debug_settings.code_stages;
    return stages & BIT(shader->info.stage) && (!shader->info.internal || debug_enabled(DEBUG_INTERNAL)) &&
           passes_filter(&shader->info);
}

bool ir_dump_begin(struct debug_dump *dump, const struct ir_shader *shader, enum debug_flag flag, const char *title)
{
    if (!ir_dump_wanted(shader, flag) || !debug_dump_begin(dump))
        return false;
    dump->is_result = flag & debug_settings.results;
    char hash[SHA1_TEXT_SIZE];
    format_hash(hash, shader->info.source_sha1);
    fprintf(dump->file, "/// %s (%s %.8s ", title, ir_stage_abbreviation(shader->info.stage), hash);
    if (shader->info.name)
        debug_print_escaped(dump->file, shader->info.name, strlen(shader->info.name));
    fputs(")\n", dump->file);
    return true;
}

void ir_dump_end(struct debug_dump *dump, const struct ir_shader *shader)
{
    /* A module may hold several entry points, and the driver's shaders have no source; their names tell them apart. */
    const struct ir_shader_info *info = &shader->info;
    char hash[SHA1_TEXT_SIZE], name_hash[SHA1_DIGEST_STRING_LENGTH] = "", file_name[64];
    format_hash(hash, info->source_sha1);
    if (info->name && strcmp(info->name, "main") != 0)
        SHA1Data((const uint8_t *)info->name, strlen(info->name), name_hash);
    snprintf(file_name, sizeof file_name, "%s%s%.8s.%s.txt", hash, *name_hash ? "-" : "", name_hash,
             ir_stage_abbreviation(info->stage));
    debug_dump_end(dump, file_name);
}

static void dump_spirv(const struct ir_shader *shader, const uint32_t *words, size_t word_count)
{
    struct debug_dump dump;
    if (!ir_dump_begin(&dump, shader, DEBUG_SPIRV, "SPIR-V"))
        return;
    spirv_print(dump.file, words, word_count);
    ir_dump_end(&dump, shader);
    if (debug_settings.dump_directory) {
        char hash[SHA1_TEXT_SIZE];
        format_hash(hash, shader->info.source_sha1);
        debug_write_file(arena_printf(shader->arena, "%s.spv", hash), words, word_count * sizeof *words);
    }
}

void ir_dump_source(struct ir_shader *shader, const uint32_t *words, size_t word_count)
{
    if (!debug_enabled(DEBUG_SHADER_DUMPS | DEBUG_IDENTIFY))
        return;
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, (const uint8_t *)words, word_count * sizeof *words);
    SHA1Final(shader->info.source_sha1, &context);
    dump_spirv(shader, words, word_count);
}

void ir_dump_shader(struct ir_shader *shader, enum debug_flag flag)
{
    struct debug_dump dump;
    if (ir_dump_begin(&dump, shader, flag, flag == DEBUG_LOADED_IR ? "loaded IR" : "final IR")) {
        ir_print_shader(dump.file, shader);
        ir_dump_end(&dump, shader);
    }
}

void ir_dump_statistics(const struct ir_shader *shader, const struct ir_statistic *statistics, unsigned count)
{
    struct debug_dump dump;
    if (!ir_dump_begin(&dump, shader, DEBUG_STATS, "statistics"))
        return;
    for (unsigned i = 0; i < count; i++)
        fprintf(dump.file, "%s: %" PRIu64 "\n", statistics[i].name, statistics[i].value);
    ir_dump_end(&dump, shader);
}
