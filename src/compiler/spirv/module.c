/* Reads a module's sections in order, then translates the entry point. */
#include "compiler/ir/dump.h"
#include "compiler/spirv/control_flow.h"
#include "compiler/spirv/source_lines.h"

enum { HEADER_WORDS = 5, NEWEST_MINOR_VERSION = 6 };

static void read_header(struct spirv_reader *r)
{
    const uint32_t *words = r->source->words;
    size_t count = r->source->word_count;
    spirv_require(r, count >= HEADER_WORDS, "the module is shorter than its header");
    spirv_require(r, words[0] == SpvMagicNumber, "the magic number is 0x%08x, not 0x%08x", words[0], SpvMagicNumber);
    unsigned major = words[1] >> 16, minor = words[1] >> 8 & 0xff;
    spirv_require(r, major == 1 && minor <= NEWEST_MINOR_VERSION, "version %u.%u is not supported", major, minor);
    spirv_require(r, count <= SPIRV_MAX_WORDS, "the module has more than %u words", SPIRV_MAX_WORDS);
    spirv_require(r, words[3] <= SPIRV_MAX_ID, "the bound %u is above the limit of %u", words[3], SPIRV_MAX_ID);

    r->end = words + count;
    r->bound = words[3];
    r->ids = arena_new(r->arena, struct spirv_id *, r->bound);
    r->source_lines = spirv_find_source_lines(r->arena, words, count);
    if (!r->escaping)
        r->escaping = arena_new(r->arena, uint64_t, BITSET_WORDS(r->bound));
}

static void read_import(struct spirv_reader *r)
{
    static const char non_semantic[] = "NonSemantic.";
    const char *name = spirv_string(r, &(unsigned){0});
    if (strcmp(name, "GLSL.std.450") == 0)
        r->instr.result->kind = SPIRV_ID_GLSL;
    else if (strncmp(name, non_semantic, strlen(non_semantic)) == 0)
        r->instr.result->kind = SPIRV_ID_NON_SEMANTIC;
    else
        spirv_fail(r, "the instruction set %s is not supported", name);
}

static void read_memory_model(struct spirv_reader *r)
{
    uint32_t addressing = spirv_word(r, 0);
    spirv_require(r, addressing == SpvAddressingModelLogical || addressing == SpvAddressingModelPhysicalStorageBuffer64,
                  "addressing model %u is not supported", addressing);
}

/* Reads up to the last entry point, which says what stage the shader is. Returns where it stopped. */
static const uint32_t *read_preamble(struct spirv_reader *r, const uint32_t *words)
{
    while (words < r->end) {
        const uint32_t *next = spirv_decode(r, words);
        if (r->instr.op != SpvOpCapability && r->instr.op != SpvOpExtension)
            spirv_check_capabilities(r);
        switch (r->instr.op) {
        case SpvOpCapability: spirv_read_capability(r); break;
        case SpvOpExtension: spirv_read_extension(r); break;
        case SpvOpExtInstImport: read_import(r); break;
        case SpvOpMemoryModel: read_memory_model(r); break;
        case SpvOpEntryPoint: spirv_read_entry_point(r); break;
        default: return words;
        }
        words = next;
    }
    return words;
}

static void read_declaration(struct spirv_reader *r)
{
    switch (spirv_opcodes[r->instr.op].family) {
    case SPIRV_FAMILY_DEBUG: spirv_read_debug(r); return;
    case SPIRV_FAMILY_ANNOTATION: spirv_read_annotation(r); return;
    case SPIRV_FAMILY_TYPE: spirv_read_type(r); return;
    case SPIRV_FAMILY_CONSTANT: spirv_read_constant(r); return;
    default: break;
    }
    switch (r->instr.op) {
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: array_push(r->arena, &r->execution_modes, r->instr.words); break;
    case SpvOpVariable: spirv_read_global_variable(r); break;
    case SpvOpUndef:
    case SpvOpNop: spirv_read_instruction(r); break;
    case SpvOpExtInst:
        spirv_require(r, spirv_id(r, spirv_word(r, 0))->kind == SPIRV_ID_NON_SEMANTIC, "it is outside a function");
        break;
    default: spirv_fail_unsupported(r);
    }
}

static void require_entry_point(struct spirv_reader *r)
{
    r->instr = (struct spirv_instr){0};
    if (r->source->entry_point)
        spirv_require(r, r->entry_point, "the stage has no entry point named '%s'", r->source->entry_point);
    spirv_require(r, r->entry_point, "the stage has no entry point");
}

static void read_module(struct spirv_reader *r)
{
    read_header(r);
    array_push(r->arena, &r->open_scopes, true);
    const uint32_t *words = read_preamble(r, r->source->words + HEADER_WORDS);
    spirv_check_capabilities(r);
    require_entry_point(r);

    while (words < r->end) {
        const uint32_t *next = spirv_decode(r, words);
        if (r->instr.op == SpvOpFunction)
            next = spirv_declare_function(r, next);
        else
            read_declaration(r);
        words = next;
    }
    spirv_apply_execution_modes(r);
    spirv_initialize_globals(r);
    spirv_emit_entry_point(r);
}

/* SPIR-V lets a value be used wherever it dominates, but the IR only in the arm or loop that made it. Such a value must
 * be stored where it is made, before anything shows that it will be needed. So the first attempt notes these values,
 * and a second one, if there were any, stores them. */
struct ir_shader *spirv_translate(struct arena *arena, const struct target *target,
                                  const struct compiler_source *source)
{
    struct spirv_reader r = {0};
    do {
        struct ir_builder b;
        r = (struct spirv_reader){.arena = arena, .source = source, .b = &b, .escaping = r.escaping};
        r.shader = ir_shader_create(arena, target, source->stage, "");
        r.shader->robust_buffers = source->robust_buffers;
        ir_builder_init(&b, r.shader, &r.shader->main);
        read_module(&r);
        ir_builder_finish(&b);
    } while (r.needs_another_attempt);
    ir_dump_source(r.shader, source->words, source->word_count);
    return r.shader;
}
