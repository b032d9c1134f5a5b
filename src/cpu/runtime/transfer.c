/* Copies, fills and clears, on all cores. */
#include <immintrin.h>

#include "cpu/runtime/blocks.h"
#include "cpu/runtime/command.h"
#include "cpu/runtime/image.h"
#include "scoria/backend.h"

enum {
    PIECE_SIZE = 128 << 10, /* what a thread takes at a time: a few microseconds */
    CACHE_SIZE = 32 << 20,  /* a copy that touches this much would only flush the caches, so it goes past them */
    LONG_RUN = 1 << 10,     /* below this, the faster ways to write do not make up for starting */
    PATTERN_SIZE = 16,
    DECODED_BLOCKS_PER_PIECE = 2048,
};

struct box {
    uint64_t row_size;
    uint32_t rows, slices;
};

struct transfer {
    struct cpu_command command;
    struct box box;
    struct vk_texel_memory to, from; /* a fill has no source address */
    uint8_t pattern[PATTERN_SIZE];
};

struct decode {
    struct cpu_command command;
    VkFormat format;
    uint32_t columns, rows, slices; /* of blocks */
    struct vk_texel_memory to, from;
};

static uint8_t *row_address(const struct vk_texel_memory *memory, uint64_t slice, uint64_t row)
{
    return (uint8_t *)memory->address + slice * memory->slice_pitch + row * memory->row_pitch;
}

__attribute__((target("avx2"))) static void fill(uint8_t *to, size_t size, const uint8_t *pattern)
{
    uint64_t halves[2];
    memcpy(halves, pattern, sizeof halves);
    size_t done = 0;
    if (size >= LONG_RUN && halves[0] == halves[1]) {
        /* A string store takes whole cache lines without reading them first. */
        uint8_t *next = to;
        size_t words = size / sizeof *halves;
        __asm__ volatile("rep stosq" : "+D"(next), "+c"(words) : "a"(halves[0]) : "memory");
        done = next - to;
    }
    __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)pattern));
    for (; done + sizeof twice <= size; done += sizeof twice)
        _mm256_storeu_si256((__m256i *)(to + done), twice);
    for (; done < size; done++)
        to[done] = pattern[done % PATTERN_SIZE];
}

__attribute__((target("avx2"))) static void stream(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t done = -(uintptr_t)to % CPU_CACHE_LINE, end = done + (size - done) / CPU_CACHE_LINE * CPU_CACHE_LINE;
    memcpy(to, from, done);
    for (; done < end; done += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + done), _mm256_loadu_si256((const __m256i *)(from + done)));
    memcpy(to + end, from + end, size - end);
}

static uint64_t box_size(const struct box *box)
{
    return box->row_size * box->rows * box->slices;
}

/* Pieces cut the box's bytes in order. A texel's size divides PIECE_SIZE, so a fill's pattern stays in step. */
static void transfer_piece(void *data, uint32_t index, UNUSED unsigned thread)
{
    const struct transfer *transfer = data;
    const struct box *box = &transfer->box;
    uint64_t start = (uint64_t)index * PIECE_SIZE, left = MIN(PIECE_SIZE, box_size(box) - start);
    uint64_t column = start % box->row_size, row = start / box->row_size % box->rows;
    uint64_t slice = start / box->row_size / box->rows;
    bool streams = 2 * box_size(box) >= CACHE_SIZE;
    while (left) {
        size_t size = MIN(left, box->row_size - column);
        uint8_t *to = row_address(&transfer->to, slice, row) + column;
        if (!transfer->from.address)
            fill(to, size, transfer->pattern);
        else if (streams && size >= LONG_RUN)
            stream(to, row_address(&transfer->from, slice, row) + column, size);
        else
            memcpy(to, row_address(&transfer->from, slice, row) + column, size);
        left -= size;
        column = 0;
        if (++row == box->rows) {
            row = 0;
            slice++;
        }
    }
    if (streams)
        _mm_sfence();
}

static void execute_transfer(struct cpu_executor *executor, const struct cpu_command *command)
{
    struct transfer *transfer = (struct transfer *)command;
    cpu_jobs_run(executor->jobs, DIV_ROUND_UP(box_size(&transfer->box), PIECE_SIZE), transfer_piece, transfer);
}

static struct transfer *add_transfer(struct vk_command_buffer *cmd, struct box box, struct vk_texel_memory to,
                                     struct vk_texel_memory from)
{
    struct transfer *transfer = cpu_cmd_add(cmd, "transfer", execute_transfer, sizeof *transfer);
    if (!transfer)
        return NULL;
    if (to.row_pitch == box.row_size && (!from.address || from.row_pitch == box.row_size)) {
        box.row_size *= box.rows;
        box.rows = 1;
    }
    transfer->box = box;
    transfer->to = to;
    transfer->from = from;
    return transfer;
}

static void add_fill(struct vk_command_buffer *cmd, struct box box, struct vk_texel_memory to, const void *texel,
                     unsigned texel_size)
{
    struct transfer *transfer = add_transfer(cmd, box, to, (struct vk_texel_memory){0});
    for (unsigned i = 0; transfer && i < PATTERN_SIZE; i += texel_size)
        memcpy(transfer->pattern + i, texel, texel_size);
}

/* Samples count as slices. */
static struct vk_texel_memory region_memory(const struct vk_image_region *region, struct box *box)
{
    struct cpu_surface surface = cpu_region_surface(region);
    const struct format_info *format = surface.format;
    *box = (struct box){
        .row_size = (uint64_t)DIV_ROUND_UP(region->width, format->block_width) * format->block_size,
        .rows = DIV_ROUND_UP(region->height, format->block_height),
        .slices = region->slice_count * surface.samples,
    };
    return (struct vk_texel_memory){(uintptr_t)surface.texels, surface.row_pitch, surface.sample_pitch};
}

static uint32_t decoded_rows_per_piece(const struct decode *decode)
{
    return DIV_ROUND_UP(DECODED_BLOCKS_PER_PIECE, decode->columns);
}

static void decode_piece(void *data, uint32_t index, UNUSED unsigned thread)
{
    const struct decode *decode = data;
    uint32_t first = index * decoded_rows_per_piece(decode);
    uint32_t end = MIN(first + decoded_rows_per_piece(decode), decode->rows * decode->slices);
    for (uint32_t i = first; i < end; i++) {
        uint32_t slice = i / decode->rows, row = i % decode->rows;
        cpu_decode_blocks(decode->format, row_address(&decode->from, slice, row), decode->columns,
                          row_address(&decode->to, slice, (uint64_t)row * FORMAT_BC_SIDE), decode->to.row_pitch);
    }
}

static void execute_decode(struct cpu_executor *executor, const struct cpu_command *command)
{
    struct decode *decode = (struct decode *)command;
    uint32_t pieces = DIV_ROUND_UP(decode->rows * decode->slices, decoded_rows_per_piece(decode));
    cpu_jobs_run(executor->jobs, pieces, decode_piece, decode);
}

/* Brings the decoded planes of a compressed image up to date. */
static void add_decodes(struct vk_command_buffer *cmd, const struct vk_image_region *region)
{
    const struct cpu_image *image = (const struct cpu_image *)region->image;
    if (format_describe(image->base.format)->compression == FORMAT_UNCOMPRESSED)
        return;
    for (uint32_t plane = 1; plane < image->plane_count; plane++) {
        struct decode *decode = cpu_cmd_add(cmd, "decode blocks", execute_decode, sizeof *decode);
        if (!decode)
            return;
        const struct cpu_level *level = &image->levels[plane][region->level];
        struct box box;
        decode->format = image->plane_formats[plane];
        decode->from = region_memory(region, &box);
        decode->columns = DIV_ROUND_UP(region->width, FORMAT_BC_SIDE);
        decode->rows = box.rows;
        decode->slices = box.slices;
        decode->to =
            (struct vk_texel_memory){image->base.address + level->offset, level->row_pitch, level->slice_pitch};
        decode->to.address = (uintptr_t)row_address(&decode->to, region->first_slice, region->y) +
                             (uint64_t)region->x * format_describe(format_bc_decoded(decode->format))->block_size;
    }
}

void backend_cmd_copy_memory(struct vk_command_buffer *cmd, uint64_t to, uint64_t from, uint64_t size)
{
    add_transfer(cmd, (struct box){size, 1, 1}, (struct vk_texel_memory){to}, (struct vk_texel_memory){from});
}

void backend_cmd_fill_memory(struct vk_command_buffer *cmd, struct vk_range range, uint32_t value)
{
    add_fill(cmd, (struct box){range.size, 1, 1}, (struct vk_texel_memory){range.address}, &value, sizeof value);
}

void backend_cmd_copy_memory_to_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                                      const struct vk_texel_memory *from)
{
    struct box box;
    struct vk_texel_memory memory = region_memory(to, &box);
    add_transfer(cmd, box, memory, *from);
    add_decodes(cmd, to);
}

void backend_cmd_copy_image_to_memory(struct vk_command_buffer *cmd, const struct vk_texel_memory *to,
                                      const struct vk_image_region *from)
{
    struct box box;
    struct vk_texel_memory memory = region_memory(from, &box);
    add_transfer(cmd, box, *to, memory);
}

void backend_cmd_copy_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from)
{
    struct box box;
    struct vk_texel_memory memory = region_memory(from, &box);
    backend_cmd_copy_memory_to_image(cmd, to, &memory);
}

void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value)
{
    VkClearColorValue color = value->color;
    if (region->aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        color.uint32[0] = value->depthStencil.stencil & UINT8_MAX;

    const struct format_info *format = format_describe(format_of_aspect(region->image->format, region->aspect));
    uint8_t texel[PATTERN_SIZE];
    format_pack(format, &color, texel);

    /* Whole levels are cleared, so the padding of their rows may be too. */
    struct box box;
    struct vk_texel_memory memory = region_memory(region, &box);
    box.row_size = memory.row_pitch;
    add_fill(cmd, box, memory, texel, format->block_size);
}
