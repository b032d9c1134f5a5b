/* Lowers image operations. One that names its format becomes code in the shader, and so do those whose descriptors an
 * example shows (see example.h). The others put their operands into the frame and call the routine for their view and
 * sampler (see texture.h):
 *
 *     v = tex image, sampler, uv      =>      store_lanes frame.coord, uv
 *                                             call_routine slots[hash(key)], texture, sampler, frame, key, hint
 *                                             v = load_lanes frame.value
 */
#include "cpu/shader/images.h"

#include "compiler/ir/rewrite.h"
#include "cpu/shader/format.h"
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
    ir_ref image, sampler; /* descriptors; no sampler is IR_NONE */
    ir_ref frame, hint;
    ir_ref operands[CPU_FRAME_OPERANDS]; /* IR_NONE where the operation has none */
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
    const uint32_t size = CPU_FRAME_VECTORS * CPU_VECTOR_SIZE, hints = CPU_FRAME_HINTS * CPU_VECTOR_SIZE;
    struct ir_shader_info *info = &b->shader->info;
    if (!info->call_frame_end)
        info->call_frame_end = ir_shader_reserve_frame(b->shader, size) + size;
    /* Calls that are far apart may share a hint, which only makes it wrong more often. */
    uint32_t frame = info->call_frame_end - size, hint = hints + info->call_count++ * sizeof(uint32_t) % (size - hints);
    struct call call = {
        .image = instr->src[0],
        .frame = ir_frame_address(b, frame),
        .hint = ir_frame_address(b, frame + hint),
        .result_count = instr->components,
    };
    call.operation.kind = kind;
    call.operation.wide = (info->subgroup_size ? info->subgroup_size : cpu_vector_width()) == CPU_MAX_WIDTH;
    return call;
}

static bool pass_operand(struct ir_builder *b, struct call *call, enum cpu_frame_vector first, ir_ref value)
{
    return split(b, value, &call->operands[first]);
}

static bool pass_unless_zero(struct ir_builder *b, struct call *call, enum cpu_frame_vector vector, ir_ref value)
{
    return !(value && ir_is_const(b, value) && !ir_get(b, value)->value) && pass_operand(b, call, vector, value);
}

static ir_ref load_sampler(struct ir_builder *b, const struct call *call)
{
    return call->sampler ? cpu_load_field(b, call->sampler, struct cpu_image_descriptor, sampler) : ir_imm(b, 64, 0);
}

static ir_ref load_sampler_key(struct ir_builder *b, const struct call *call)
{
    return call->sampler ? cpu_load_field(b, load_sampler(b, call), struct cpu_sampler_state, key) : ir_imm32(b, 0);
}

static ir_ref load_table(struct ir_builder *b, const struct call *call)
{
    return cpu_load_field(b, load_texture(b, call->image), struct cpu_texture, table);
}

static void store_operands(struct ir_builder *b, const struct call *call)
{
    for (unsigned i = 0; i < CPU_FRAME_OPERANDS; i++) {
        if (call->operands[i])
            cpu_frame_store(b, call->frame, i, call->operands[i]);
    }
}

/* A store writes the lanes that are active here. */
static void emit_call(struct ir_builder *b, const struct call *call, ir_ref *results)
{
    if (call->operation.kind == CPU_OPERATION_STORE)
        cpu_frame_store(b, call->frame, CPU_FRAME_ACTIVE, ir_b2i(b, 32, ir_active_lanes(b)));
    ir_ref key = ir_pack_64(b, ir_imm32(b, call->operation.bits), load_sampler_key(b, call));
    ir_ref slot = ir_u2u(b, 32, ir_ushr_imm(b, ir_imul_imm(b, key, CPU_SLOT_MULTIPLIER), 64 - CPU_SLOT_BITS));
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, slot, sizeof(uint64_t)), offsetof(struct cpu_routine_table, slots));
    ir_ref routine = ir_load_global(b, 1, 64, load_table(b, call), offset, sizeof(uint64_t), 0);
    ir_ref arguments[] = {load_texture(b, call->image), load_sampler(b, call), call->frame, key, call->hint};
    ir_call_routine(b, routine, ARRAY_SIZE(arguments), arguments);
    for (unsigned i = 0; i < call->result_count; i++)
        results[i] = cpu_frame_load(b, call->frame, CPU_FRAME_VALUE + i);
}

static ir_ref join_results(struct ir_builder *b, const struct call *call, const ir_ref *results)
{
    return call->result_count ? ir_vec(b, call->result_count, results) : IR_REMOVE;
}

/* Returns IR_KEEP if the example does not show what the descriptors are. */
static ir_ref inline_call(struct ir_builder *b, const struct call *call, const struct cpu_example *example)
{
    const struct cpu_assumption *assumed = example ? cpu_assume(b, example, call->image, call->sampler) : NULL;
    if (!assumed)
        return IR_KEEP;

    ir_ref operands[CPU_FRAME_OPERANDS], results[4];
    for (unsigned i = 0; i < CPU_FRAME_OPERANDS; i++)
        operands[i] = call->operands[i] ? call->operands[i] : ir_imm32(b, i == CPU_FRAME_ACTIVE);
    struct cpu_access access = {
        .b = b,
        .view = &assumed->table->view,
        .format = format_describe(assumed->table->view.format),
        .operation = call->operation,
        .sampler_key = assumed->key,
        .hint = call->hint,
        .operands = operands,
        .is_checked = true,
    };
    access.texture = cpu_access_field(&access, call->image, struct cpu_image_descriptor, texture);
    if (call->sampler)
        access.sampler = cpu_access_field(&access, call->sampler, struct cpu_image_descriptor, sampler);
    cpu_emit_access(&access, results);
    return join_results(b, call, results);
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
static ir_ref call_routines(struct ir_builder *b, const struct ir_instr *instr, struct call *call)
{
    ir_ref results[IR_MAX_COMPONENTS];
    store_operands(b, call);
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
    return join_results(b, call, results);
}

static struct call describe_sample(struct ir_builder *b, const struct ir_instr *instr)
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
    return call;
}

static struct call describe_texel(struct ir_builder *b, const struct ir_instr *instr)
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
    return call;
}

static struct call describe_call(struct ir_builder *b, const struct ir_instr *instr)
{
    return instr->op == IR_OP_TEX ? describe_sample(b, instr) : describe_texel(b, instr);
}

static ir_ref inline_or_call(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_example *example)
{
    struct call call = describe_call(b, instr);
    ir_ref value = inline_call(b, &call, example);
    return value == IR_KEEP ? call_routines(b, instr, &call) : value;
}

ir_ref cpu_inline_texture(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_example *example)
{
    const struct call call = describe_call(b, instr);
    return inline_call(b, &call, example);
}

static ir_ref emit_atomic(const struct cpu_access *access, const struct ir_instr *instr, struct cpu_texel texel)
{
    struct ir_builder *b = access->b;
    ir_push_if(b, texel.inside);
    ir_ref old = ir_global_atomic(b, cpu_texture_field(access, texels), texel.offset, instr->src[TEXEL_VALUE],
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
    unsigned nearby = instr->image.dim == IR_DIM_BUFFER ? 0 : cpu_nearby_access(format);
    switch (instr->op) {
    case IR_OP_IMAGE_ATOMIC: return emit_atomic(&access, instr, texel);
    case IR_OP_IMAGE_STORE:
        split(b, instr->src[TEXEL_VALUE], values);
        cpu_write_texel(&access, texel, values);
        return IR_REMOVE;
    default:
        cpu_read_texel(&access, texel, (instr->image.access & ~IR_ACCESS_NON_UNIFORM) | nearby, values);
        return ir_vec(b, instr->components, values);
    }
}

static ir_ref lower_size(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref number = instr->src[1] ? ir_umin(b, instr->src[1], ir_imm32(b, VK_MAX_LEVELS)) : IR_NONE, sizes[3];
    ir_ref level = cpu_texture_level(b, load_texture(b, instr->src[0]), number);
    struct cpu_axes axes = cpu_dim_axes(instr->image.dim);
    for (unsigned i = 0; i < instr->components; i++) {
        sizes[i] = cpu_load_field(b, level, struct cpu_texture_level, size[axes.axes[i]]);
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

ir_ref cpu_lower_image(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_example *example)
{
    switch (instr->op) {
    case IR_OP_TEX:
    case IR_OP_TEX_FETCH: return inline_or_call(b, instr, example);
    case IR_OP_IMAGE_LOAD:
    case IR_OP_IMAGE_STORE:
        return declared_format(instr) ? access_directly(b, instr, declared_format(instr))
                                      : inline_or_call(b, instr, example);
    case IR_OP_IMAGE_ATOMIC:
        return access_directly(b, instr,
                               format_describe(instr->bit_size == 64 ? VK_FORMAT_R64_UINT : VK_FORMAT_R32_UINT));
    case IR_OP_IMAGE_SIZE: return lower_size(b, instr);
    case IR_OP_IMAGE_LEVELS: return cpu_load_field(b, load_texture(b, instr->src[0]), struct cpu_texture, level_count);
    case IR_OP_IMAGE_SAMPLES: return cpu_load_field(b, load_texture(b, instr->src[0]), struct cpu_texture, samples);
    default: return IR_KEEP;
    }
}

bool cpu_gains_from_example(const struct ir_shader *shader)
{
    array_for_each (instr, &shader->main.code) {
        bool is_storage = instr->op == IR_OP_IMAGE_LOAD || instr->op == IR_OP_IMAGE_STORE;
        if (instr->op == IR_OP_TEX || instr->op == IR_OP_TEX_FETCH || (is_storage && !declared_format(instr)))
            return true;
    }
    return false;
}
