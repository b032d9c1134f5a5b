/* The routines that average the samples of a tile, one for each format and count. The first sample gets the result. */
#include <stdlib.h>

#include "cpu/raster/routines/common.h"
#include "cpu/raster/tile.h"

struct raster_resolver {
    struct raster_resolver *next;
    const struct format_info *format;
    uint32_t samples;
    struct cpu_code code;
};

static ir_ref word_offset(struct ir_builder *b, ir_ref position, unsigned word, unsigned sample)
{
    return ir_iadd_imm(b, position, (word * RASTER_MAX_SAMPLES + sample) * sizeof(uint32_t[RASTER_PLANE_PITCH]));
}

static void build(struct ir_shader *routine, void *data)
{
    const struct raster_resolver *resolver = data;
    const struct format_info *format = resolver->format;
    struct ir_builder builder, *b = &builder;
    ir_builder_init(b, routine, &routine->main);
    ir_ref planes = raster_pointer_argument(b, 0), position = raster_push_loop(b);

    ir_ref words[CPU_MAX_TEXEL_WORDS], means[4];
    for (unsigned sample = 0; sample < resolver->samples; sample++) {
        ir_ref values[4];
        for (unsigned word = 0; word < cpu_format_words(format); word++)
            words[word] = raster_load_row(b, planes, word_offset(b, position, word, sample), 0);
        cpu_format_decode(b, format, words, values);
        for (unsigned channel = 0; channel < 4; channel++) {
            ir_ref share = ir_fmul_imm(b, values[channel], 1.0 / resolver->samples);
            means[channel] = sample ? ir_fadd(b, means[channel], share) : share;
        }
    }
    cpu_format_encode(b, format, means, words);
    for (unsigned word = 0; word < cpu_format_words(format); word++)
        raster_store_row(b, planes, word_offset(b, position, word, 0), words[word]);

    raster_pop_loop(b, position, raster_row_bytes(b), ir_imm32(b, sizeof(uint32_t[RASTER_PLANE_WORDS])));
    ir_builder_finish(b);
}

cpu_routine *raster_get_resolver(struct cpu_raster *raster, const struct cpu_surface *surface)
{
    for (const struct raster_resolver *resolver = raster->resolvers; resolver; resolver = resolver->next) {
        if (resolver->format == surface->format && resolver->samples == surface->samples)
            return resolver->code.run;
    }
    struct raster_resolver *resolver = malloc(sizeof *resolver);
    if (!resolver)
        return NULL;
    *resolver = (struct raster_resolver){raster->resolvers, surface->format, surface->samples};
    if (!raster_compile(&resolver->code, IR_STAGE_FRAGMENT, cpu_vector_width(), build, resolver)) {
        free(resolver);
        return NULL;
    }
    raster->resolvers = resolver;
    return resolver->code.run;
}

void raster_free_resolvers(struct cpu_raster *raster)
{
    while (raster->resolvers) {
        struct raster_resolver *resolver = raster->resolvers;
        raster->resolvers = resolver->next;
        cpu_code_unload(&resolver->code);
        free(resolver);
    }
}
