/* Notes which words of a stage's outputs transform feedback captures, and where in their buffers they go. */
#include "compiler/spirv/interface.h"

enum { MAX_STREAMS = 4, SLOT_WORDS = 4 };

struct placement {
    uint32_t buffer, stride, stream;
    uint32_t offset; /* of the next part, or SPIRV_UNSET if that is not captured */
};

static void override(uint32_t *value, uint32_t decoration)
{
    if (decoration != SPIRV_UNSET)
        *value = decoration;
}

static void decorate(struct placement *at, const struct spirv_decorations *decorations)
{
    override(&at->buffer, decorations->xfb_buffer);
    override(&at->stride, decorations->xfb_stride);
    override(&at->stream, decorations->stream);
}

static bool holds_64_bits(const struct spirv_type *type)
{
    if (type->kind != SPIRV_TYPE_STRUCT && type->kind != SPIRV_TYPE_ARRAY && type->kind != SPIRV_TYPE_MATRIX)
        return type->bit_size == 64;
    for (uint32_t i = 0; i < (type->kind == SPIRV_TYPE_STRUCT ? type->length : 1); i++) {
        if (holds_64_bits(spirv_element_type(type, i)))
            return true;
    }
    return false;
}

/* `word` counts from the first component of slot 0, and moves on to where the next element is. */
static void capture_words(struct spirv_reader *r, const struct spirv_type *type, bool compact, uint32_t *word,
                          struct placement *at)
{
    struct ir_feedback *feedback = &r->shader->info.feedback;
    if (type->kind != SPIRV_TYPE_VECTOR) {
        for (uint32_t i = 0; i < type->length; i++)
            capture_words(r, type->element, compact, word, at);
        return;
    }
    uint32_t count = type->components * type->bit_size / 32;
    spirv_require(r, type->bit_size >= 32, "transform feedback captures only 32-bit and 64-bit values");
    spirv_require(r,
                  at->offset <= IR_FEEDBACK_MAX_BYTES - count * sizeof(uint32_t) &&
                      *word + count <= IR_SLOT_PATCH * SLOT_WORDS,
                  "a captured output ends past byte %u of its vertex", IR_FEEDBACK_MAX_BYTES);
    for (uint32_t i = *word; i < *word + count; i++, at->offset += sizeof(uint32_t)) {
        feedback->words[i] = (struct ir_feedback_word){BIT(at->buffer), at->offset / sizeof(uint32_t)};
        feedback->slots |= BIT64(i / SLOT_WORDS);
    }
    *word += compact ? count : align_up(count, SLOT_WORDS);
}

static void capture_variable(struct spirv_reader *r, const struct spirv_interface *node, struct placement *at)
{
    struct ir_feedback *feedback = &r->shader->info.feedback;
    spirv_require(r,
                  at->buffer < IR_FEEDBACK_BUFFERS && at->stride <= IR_FEEDBACK_MAX_STRIDE && at->stream < MAX_STREAMS,
                  "a captured output needs a buffer below %u, a stride up to %u and a stream below %u",
                  IR_FEEDBACK_BUFFERS, IR_FEEDBACK_MAX_STRIDE, MAX_STREAMS);
    feedback->strides[at->buffer] = at->stride;
    feedback->streams[at->buffer] = at->stream;
    struct ir_io_info io = spirv_locate_interface(r, node);
    capture_words(r, node->type, io.compact, &(uint32_t){io.slot * SLOT_WORDS + io.component}, at);
}

/* Only the members of a block have offsets of their own. Everything else follows what came before it. */
static void capture(struct spirv_reader *r, const struct spirv_interface *node, struct placement *at)
{
    const struct spirv_type *type = node->type;
    uint32_t alignment = at->offset != SPIRV_UNSET && holds_64_bits(type) ? sizeof(uint64_t) : 1;
    at->offset = align_up(at->offset, alignment);
    if (!node->parts && at->offset != SPIRV_UNSET)
        capture_variable(r, node, at);

    for (uint32_t i = 0; node->parts && i < type->length; i++) {
        struct placement part = *at;
        if (type->kind == SPIRV_TYPE_STRUCT && type->block) {
            decorate(&part, &type->members[i].decorations);
            override(&part.offset, type->members[i].decorations.offset);
        }
        capture(r, &node->parts[i], &part);
        /* Each block in an array has a buffer of its own. */
        bool is_block = node->parts[i].type->block;
        at->buffer = type->block ? at->buffer : part.buffer + is_block;
        at->offset = at->offset == SPIRV_UNSET || is_block ? at->offset : part.offset;
    }
    at->offset = align_up(at->offset, alignment);
}

void spirv_capture_output(struct spirv_reader *r, const struct spirv_interface *root)
{
    struct placement at = {SPIRV_UNSET, SPIRV_UNSET, 0, root->decorations.offset};
    decorate(&at, &root->decorations);
    capture(r, root, &at);
}
