/* Lowers image operations. One that names its format becomes code in the shader. The others put their operands into the
 * frame and call the routine for their view and sampler; see texture.h.
 *
 *     v = tex image, sampler, uv           store_lanes frame.coord, uv
 *                                          call_routine slots[hash(key)], texture, sampler, frame, key
 *                                          v = load_lanes frame.value
 */
#include "cpu/shader/images.h"

#include "compiler/ir/rewrite.h"
#include "cpu/shader/routines.h"
#include "cpu/shader/texel.h"

enum { CUBE_FACES = 6 };

enum {
    TEX_IMAGE,
    TEX_SAMPLER,
    TEX_COORD,
    TEX_LOD,
    TEX_COMPARE,
    TEX_OFFSET,
    TEX_DDX,
    TEX_DDY,
    TEX_MIN_LOD,
    TEX_SOURCES
};
enum { TEXEL_IMAGE, TEXEL_COORD, TEXEL_SAMPLE, TEXEL_LOD, TEXEL_VALUE = TEXEL_LOD, TEXEL_COMPARE };

struct call {
    ir_ref frame, image, sampler; /* descriptors; no sampler is IR_NONE */
    union cpu_operation operation;
    unsigned result_count;
};

/* Leaves the rest of `components` as it is. */
static unsigned split(struct ir_builder *b, ir_ref value, ir_ref *components)
{
    unsigned count = value ? ir_get(b, value)->components : 0;
    for (unsigned i = 0; i < count; i++)
        components[i] = count == 1 ? value : ir_extract(b, value, i);
    return count;
}

static ir_ref load_texture(struct ir_builder *b, ir_ref descriptor)
{
    return cpu_load_field(b, descriptor, struct cpu_image_descriptor, texture);
}

static struct call begin_call(struct ir_builder *b, const struct ir_instr *instr, enum cpu_operation_kind kind)
{
    const uint32_t size = CPU_FRAME_VECTORS * CPU_VECTOR_SIZE;
    if (!b->shader->info.call_frame_end)
        b->shader->info.call_frame_end = ir_shader_reserve_frame(b->shader, size) + size;
    struct call call = {
        .frame = ir_frame_address(b, b->shader->info.call_frame_end - size),
        .image = instr->src[0],
        .result_count = instr->components,
    };
    unsigned width = b->shader->info.subgroup_size ? b->shader->info.subgroup_size : cpu_vector_width();
    call.operation.kind = kind;
    call.operation.wide = width == CPU_MAX_WIDTH;
    return call;
}

static bool pass_operand(struct ir_builder *b, const struct call *call, enum cpu_frame_vector first, ir_ref value)
{
    ir_ref components[IR_MAX_COMPONENTS];
    unsigned count = split(b, value, components);
    for (unsigned i = 0; i < count; i++)
        cpu_frame_store(b, call->frame, first + i, components[i]);
    return count;
}

static bool pass_unless_zero(struct ir_builder *b, const struct call *call, enum cpu_frame_vector vector, ir_ref value)
{
    return !(value && ir_is_const(b, value) && !ir_get(b, value)->value) && pass_operand(b, call, vector, value);
}

/* Calls that are far apart may share a hint, which only makes it wrong more often. */
static ir_ref next_hint(struct ir_builder *b, const struct call *call)
{
    const uint32_t size = (CPU_FRAME_VECTORS - CPU_FRAME_HINTS) * CPU_VECTOR_SIZE;
    uint32_t offset = b->shader->info.call_count++ * sizeof(uint32_t) % size;
    return ir_iadd_imm(b, call->frame, CPU_FRAME_HINTS * CPU_VECTOR_SIZE + offset);
}

/* A store writes the lanes that are active here. */
static void emit_call(struct ir_builder *b, const struct call *call, ir_ref *results)
{
    ir_ref texture = load_texture(b, call->image), sampler = texture, key = ir_imm(b, 64, call->operation.bits);
    if (call->sampler) {
        sampler = cpu_load_field(b, call->sampler, struct cpu_image_descriptor, sampler);
        key =
            ir_pack_64(b, ir_imm32(b, call->operation.bits), cpu_load_field(b, sampler, struct cpu_sampler_state, key));
    }
    if (call->operation.kind == CPU_OPERATION_STORE)
        pass_operand(b, call, CPU_FRAME_ACTIVE, ir_b2i(b, 32, ir_active_lanes(b)));

    ir_ref slot = ir_u2u(b, 32, ir_ushr_imm(b, ir_imul_imm(b, key, CPU_SLOT_MULTIPLIER), 64 - CPU_SLOT_BITS));
    ir_ref table = cpu_load_field(b, texture, struct cpu_texture, table);
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, slot, sizeof(uint64_t)), offsetof(struct cpu_routine_table, slots));
    ir_ref arguments[] = {texture, sampler, call->frame, key, next_hint(b, call)};
    ir_call_routine(b, ir_load_global(b, 1, 64, table, offset, sizeof(uint64_t), 0), ARRAY_SIZE(arguments), arguments);
    for (unsigned i = 0; i < call->result_count; i++)
        results[i] = cpu_frame_load(b, call->frame, CPU_FRAME_VALUE + i);
}

/* Replaces a descriptor with the first active lane's, and returns which lanes have that one. */
static ir_ref take_first(struct ir_builder *b, ir_ref *descriptor)
{
    ir_ref own = *descriptor;
    if (!own)
        return ir_imm_bool(b, true);
    *descriptor = ir_read_first_invocation(b, own);
    return ir_ieq(b, own, *descriptor);
}

/* A routine serves one pair of descriptors, so lanes that differ take turns. The frame has the operands of all. */
static ir_ref finish_call(struct ir_builder *b, const struct ir_instr *instr, struct call *call)
{
    ir_ref results[IR_MAX_COMPONENTS];
    if (instr->image.access & IR_ACCESS_NON_UNIFORM) {
        ir_push_loop(b, 0, NULL);
        ir_ref same_image = take_first(b, &call->image);
        ir_push_if(b, ir_iand(b, same_image, take_first(b, &call->sampler)));
        emit_call(b, call, results);
        ir_break(b, call->result_count, results);
        ir_pop_if(b, 0, NULL);
        ir_pop_loop(b, 0, NULL, results);
    } else {
        take_first(b, &call->image);
        take_first(b, &call->sampler);
        emit_call(b, call, results);
    }
    return call->result_count ? ir_vec(b, call->result_count, results) : IR_REMOVE;
}

static ir_ref call_sample(struct ir_builder *b, const struct ir_instr *instr)
{
    const ir_ref *src = instr->src;
    struct call call = begin_call(b, instr, CPU_OPERATION_SAMPLE);
    call.sampler = src[TEX_SAMPLER];
    call.operation.mode = instr->image.mode;
    call.operation.has_lod = pass_unless_zero(b, &call, CPU_FRAME_LOD, src[TEX_LOD]);
    call.operation.has_compare = pass_operand(b, &call, CPU_FRAME_COMPARE, src[TEX_COMPARE]);
    call.operation.has_offset = pass_operand(b, &call, CPU_FRAME_OFFSET, src[TEX_OFFSET]);
    call.operation.has_min_lod = pass_operand(b, &call, CPU_FRAME_MIN_LOD, src[TEX_MIN_LOD]);
    pass_operand(b, &call, CPU_FRAME_COORD, src[TEX_COORD]);
    pass_operand(b, &call, CPU_FRAME_DDX, src[TEX_DDX]);
    pass_operand(b, &call, CPU_FRAME_DDY, src[TEX_DDY]);
    return finish_call(b, instr, &call);
}

static ir_ref call_texel(struct ir_builder *b, const struct ir_instr *instr)
{
    bool store = instr->op == IR_OP_IMAGE_STORE;
    struct call call = begin_call(b, instr, store ? CPU_OPERATION_STORE : CPU_OPERATION_FETCH);
    call.operation.dim = instr->image.dim;
    pass_operand(b, &call, CPU_FRAME_COORD, instr->src[TEXEL_COORD]);
    pass_operand(b, &call, CPU_FRAME_SAMPLE, instr->src[TEXEL_SAMPLE]);
    if (instr->op == IR_OP_TEX_FETCH)
        call.operation.has_lod = pass_unless_zero(b, &call, CPU_FRAME_LOD, instr->src[TEXEL_LOD]);
    if (store)
        pass_operand(b, &call, CPU_FRAME_VALUE, instr->src[TEXEL_VALUE]);
    return finish_call(b, instr, &call);
}

static ir_ref emit_atomic(const struct cpu_access *access, const struct ir_instr *instr, struct cpu_texel texel)
{
    struct ir_builder *b = access->b;
    ir_push_if(b, texel.inside);
    ir_ref old = ir_global_atomic(b, cpu_access_texels(access), texel.offset, instr->src[TEXEL_VALUE],
                                  instr->src[TEXEL_COMPARE], instr->bit_size / 8, 0, instr->image.atomic);
    ir_push_else(b, 1, &old);
    old = ir_imm(b, instr->bit_size, 0);
    ir_pop_if(b, 1, &old);
    return old;
}

static ir_ref access_directly(struct ir_builder *b, const struct ir_instr *instr, const struct format_info *format)
{
    struct cpu_access access = {.b = b, .format = format, .texture = load_texture(b, instr->src[TEXEL_IMAGE])};
    ir_ref zero = ir_imm32(b, 0), coord[IR_MAX_COMPONENTS] = {zero, zero, zero}, values[4] = {zero, zero, zero, zero};
    split(b, instr->src[TEXEL_COORD], coord);
    struct cpu_texel texel = cpu_locate_texel(&access, instr->image.dim, coord, instr->src[TEXEL_SAMPLE], IR_NONE);
    switch (instr->op) {
    case IR_OP_IMAGE_ATOMIC: return emit_atomic(&access, instr, texel);
    case IR_OP_IMAGE_STORE:
        split(b, instr->src[TEXEL_VALUE], values);
        cpu_write_texel(&access, texel, values);
        return IR_REMOVE;
    default:
        cpu_read_texel(&access, texel, instr->image.access & ~IR_ACCESS_NON_UNIFORM, values);
        return ir_vec(b, instr->components, values);
    }
}

static ir_ref lower_size(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref number = instr->src[1] ? ir_umin(b, instr->src[1], ir_imm32(b, VK_MAX_LEVELS)) : IR_NONE, sizes[3];
    ir_ref level = cpu_texture_level(b, load_texture(b, instr->src[0]), number);
    struct cpu_axes axes = cpu_dim_axes(instr->image.dim);
    for (unsigned i = 0; i < instr->components; i++) {
        sizes[i] = cpu_level_field(b, level, size[axes.axes[i]]);
        if (i == 2 && instr->image.dim == IR_DIM_CUBE_ARRAY)
            sizes[i] = ir_udiv(b, sizes[i], ir_imm32(b, CUBE_FACES));
    }
    return ir_vec(b, instr->components, sizes);
}

/* NULL unless the shader names a format that can be read and written directly. */
static const struct format_info *declared_format(const struct ir_instr *instr)
{
    const struct format_info *format = format_describe(instr->image.format);
    return format && format->channels[0].bits <= 32 ? format : NULL;
}

ir_ref cpu_lower_image(struct ir_builder *b, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_TEX: return call_sample(b, instr);
    case IR_OP_TEX_FETCH: return call_texel(b, instr);
    case IR_OP_IMAGE_LOAD:
    case IR_OP_IMAGE_STORE:
        return declared_format(instr) ? access_directly(b, instr, declared_format(instr)) : call_texel(b, instr);
    case IR_OP_IMAGE_ATOMIC:
        return access_directly(b, instr,
                               format_describe(instr->bit_size == 64 ? VK_FORMAT_R64_UINT : VK_FORMAT_R32_UINT));
    case IR_OP_IMAGE_SIZE: return lower_size(b, instr);
    case IR_OP_IMAGE_LEVELS: return cpu_load_field(b, load_texture(b, instr->src[0]), struct cpu_texture, level_count);
    case IR_OP_IMAGE_SAMPLES: return cpu_load_field(b, load_texture(b, instr->src[0]), struct cpu_texture, samples);
    default: return IR_KEEP;
    }
}
