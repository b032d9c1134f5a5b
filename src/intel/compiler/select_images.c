/* Selects messages to the sampler, and the typed messages that load, store and update storage images. */
#include "intel/compiler/lower.h"
#include "intel/compiler/selector.h"

enum {
    MAX_PARAMETERS = 8,
    MAX_WIDE_PARAMETERS = 5,
    COMPRESSION_WORDS = 4,
    HEADER_CONTROLS_DWORD = 2,
    COORDINATES = 4, /* before a least level */
};

struct parameters {
    struct mir_operand values[MAX_PARAMETERS];
    unsigned count;
};

static void add_parameters(struct parameters *parameters, const struct intel_selector *s, ir_ref ref, unsigned first,
                           unsigned end)
{
    for (unsigned i = first; i < end; i++)
        parameters->values[parameters->count++] =
            i < intel_ir(s, ref)->components ? intel_part(s, ref, i) : intel_immediate(0, INTEL_UD);
}

static void add_value(struct parameters *parameters, const struct intel_selector *s, ir_ref ref)
{
    add_parameters(parameters, s, ref, 0, ref ? intel_ir(s, ref)->components : 0);
}

static bool is_zero(const struct intel_selector *s, ir_ref ref)
{
    return !ref || (intel_ir(s, ref)->op == IR_OP_LOAD_CONST && !intel_ir(s, ref)->value);
}

/* `uses` leaves the place of the handle free. */
static struct mir_instr *send(struct intel_selector *s, ir_ref ref, enum intel_unit unit, uint32_t desc,
                              struct mir_operand response, struct mir_operand *uses, unsigned count)
{
    uint32_t beyond_handle;
    uses[INTEL_SEND_USES - 1] = intel_descriptor_half(s, intel_ir(s, ref)->src[0], 0, &beyond_handle);
    struct mir_instr *sent = intel_append(s, INTEL_MIR(INTEL_OP_SEND), response, count, uses);
    sent->attr[INTEL_ATTR_DESCRIPTOR] = desc;
    sent->attr[INTEL_ATTR_EXTENDED] = beyond_handle;
    sent->attr[INTEL_ATTR_FUNCTION] = unit;
    return sent;
}

static struct mir_operand pack_words(struct intel_selector *s, const struct parameters *parameters)
{
    unsigned halves = DIV_ROUND_UP(s->program->width, INTEL_BANK_LANES);
    struct mir_operand run =
        intel_modified(intel_new_run(s, halves * parameters->count * INTEL_GRF_DWORDS), INTEL_PER_LANE);
    intel_append(s, INTEL_MIR_PACK_NARROW, mir_flagged(run, MIR_EARLY), parameters->count, parameters->values)
        ->attr[0] = INTEL_UW;
    return run;
}

static struct mir_operand new_eights(struct intel_selector *s, unsigned components)
{
    return intel_modified(intel_new_run(s, components * s->program->width), INTEL_PER_LANE);
}

static struct mir_operand pack_eights(struct intel_selector *s, const struct parameters *parameters)
{
    if (!parameters->count)
        return (struct mir_operand){0};
    struct mir_operand run = new_eights(s, parameters->count);
    intel_append(s, INTEL_MIR_PACK_EIGHTS, mir_flagged(run, MIR_EARLY), parameters->count, parameters->values);
    return run;
}

static struct mir_operand unpack_eights(struct intel_selector *s, struct mir_operand response, unsigned component)
{
    struct mir_operand vector = intel_new_vector(s, 1);
    intel_append(s, INTEL_MIR_UNPACK_EIGHTS, vector, 1, &response)->attr[INTEL_ATTR_COMPONENT] = component;
    return vector;
}

/* `controls` is undefined for a message without a header. A response that is too short for four components leaves out
 * the last. With many parameters, a message has room for only eight lanes. */
static void sample(struct intel_selector *s, ir_ref ref, unsigned operation, struct mir_operand controls,
                   const struct parameters *parameters)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    bool has_words = operation == INTEL_SAMPLE_FETCH_SAMPLE;
    bool in_eights = !has_words && parameters->count > MAX_WIDE_PARAMETERS && s->program->width > INTEL_MIN_WIDTH;
    struct intel_sampler_message desc = {
        .surface = INTEL_BINDING_BINDLESS,
        .operation = operation,
        .width = in_eights ? 1 : MIN(s->program->width, INTEL_BANK_LANES) / INTEL_GRF_DWORDS,
        .has_header = controls.kind != MIR_UNDEFINED,
        .half_inputs = has_words,
    };
    struct mir_operand values = has_words   ? pack_words(s, parameters)
                                : in_eights ? pack_eights(s, parameters)
                                            : intel_collect(s, parameters->values, parameters->count);
    struct mir_operand uses[INTEL_USES_WITH_HEADER] = {values};
    if (desc.has_header) {
        uint32_t beyond;
        uses[0] = mir_register(INTEL_PAYLOAD_FILE, (s->program->payload.end + INTEL_HEADER_GRF) * INTEL_GRF_DWORDS,
                               INTEL_GRF_DWORDS);
        uses[1] = values;
        uses[INTEL_USE_CONTROLS] = controls;
        uses[INTEL_USE_SAMPLER] = intel_descriptor_half(s, instr->src[INTEL_TEX_SAMPLER], 1, &beyond);
        uses[INTEL_USE_SAMPLER + 1] = intel_immediate(beyond, INTEL_UD);
        s->program->uses_sampler_header = true;
    }
    struct mir_operand response = (in_eights ? new_eights : intel_new_vector)(s, instr->components);
    send(s, ref, INTEL_UNIT_SAMPLER, intel_sampler_message_bits(&desc),
         in_eights ? mir_flagged(response, MIR_EARLY) : response, uses,
         desc.has_header ? INTEL_USES_WITH_HEADER : INTEL_SEND_USES);
    intel_define_parts(s, ref, instr->components);
    for (unsigned i = 0; i < instr->components; i++)
        s->values[ref].parts[i] = in_eights ? unpack_eights(s, response, i) : mir_part(response, i, 1);
}

/* Lowering has left only constants that fit. */
static int32_t texel_offset(struct intel_selector *s, ir_ref offset, unsigned axis)
{
    return offset && axis < intel_ir(s, offset)->components ? (int32_t)intel_part(s, offset, axis).constant : 0;
}

static struct mir_operand header_controls(struct intel_selector *s, const struct ir_instr *instr, unsigned gathered)
{
    ir_ref offset = instr->src[INTEL_TEX_OFFSET];
    uint32_t dwords[INTEL_DWORDS_sampler_header];
    intel_pack_sampler_header(dwords, &(struct intel_sampler_header){.offset_x = texel_offset(s, offset, 0),
                                                                     .offset_y = texel_offset(s, offset, 1),
                                                                     .offset_z = texel_offset(s, offset, 2),
                                                                     .skipped = 15 & ~bit_mask(instr->components),
                                                                     .gathered = gathered});
    return intel_immediate(dwords[HEADER_CONTROLS_DWORD], INTEL_UD);
}

static void select_gradients(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    struct parameters parameters = {.count = 0};
    for (unsigned axis = 0; axis < 2; axis++) {
        add_parameters(&parameters, s, instr->src[INTEL_TEX_COORD], axis, axis + 1);
        add_parameters(&parameters, s, instr->src[INTEL_TEX_DDX], axis, axis + 1);
        add_parameters(&parameters, s, instr->src[INTEL_TEX_DDY], axis, axis + 1);
    }
    sample(s, ref, INTEL_SAMPLE_GRADIENTS, header_controls(s, instr, 0), &parameters);
}

static void select_sampling(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    bool gathers = instr->image.mode >= IR_TEX_MODE_GATHER_R && instr->image.mode <= IR_TEX_MODE_GATHER_A;
    bool compares = instr->src[INTEL_TEX_COMPARE], has_lod = !gathers && !is_zero(s, instr->src[INTEL_TEX_LOD]);
    ir_ref coord = instr->src[INTEL_TEX_COORD], min_lod = instr->src[INTEL_TEX_MIN_LOD];
    struct parameters parameters = {.count = 0};
    add_value(&parameters, s, instr->src[INTEL_TEX_COMPARE]);
    add_value(&parameters, s, has_lod ? instr->src[INTEL_TEX_LOD] : IR_NONE);
    add_parameters(&parameters, s, coord, 0, min_lod ? COORDINATES : intel_ir(s, coord)->components);
    add_value(&parameters, s, min_lod);
    add_value(&parameters, s, has_lod ? min_lod : IR_NONE); /* with a bias, an erratum asks for it twice */
    static const uint8_t operations[][2] = {
        {INTEL_SAMPLE_LOD_ZERO, INTEL_SAMPLE_LOD_ZERO_COMPARE}, {INTEL_SAMPLE_LOD, INTEL_SAMPLE_LOD_COMPARE},
        {INTEL_SAMPLE_IMPLICIT, INTEL_SAMPLE_COMPARE},          {INTEL_SAMPLE_BIAS, INTEL_SAMPLE_BIAS_COMPARE},
        {INTEL_SAMPLE_GATHER, INTEL_SAMPLE_GATHER_COMPARE},
    };
    unsigned operation = operations[gathers ? 4 : 2 * (instr->image.mode != IR_TEX_MODE_LOD) + has_lod][compares];
    if (instr->image.mode == IR_TEX_MODE_QUERY_LOD)
        operation = INTEL_SAMPLE_QUERY_LOD;
    sample(s, ref, operation, header_controls(s, instr, gathers ? instr->image.mode - IR_TEX_MODE_GATHER_R : 0),
           &parameters);
}

/* The level comes between the second and the third coordinate. */
static void select_fetch(struct intel_selector *s, ir_ref ref)
{
    ir_ref coord = intel_ir(s, ref)->src[1], lod = intel_ir(s, ref)->src[3];
    struct parameters parameters = {.count = 0};
    if (intel_ir(s, ref)->src[2]) { /* a sample, of a surface that has no compression data */
        add_value(&parameters, s, intel_ir(s, ref)->src[2]);
        add_parameters(&parameters, s, IR_NONE, 0, COMPRESSION_WORDS);
        add_value(&parameters, s, coord);
        sample(s, ref, INTEL_SAMPLE_FETCH_SAMPLE, (struct mir_operand){0}, &parameters);
        return;
    }
    add_parameters(&parameters, s, coord, 0, 2);
    add_value(&parameters, s, is_zero(s, lod) ? IR_NONE : lod);
    add_parameters(&parameters, s, coord, 2, intel_ir(s, coord)->components);
    sample(s, ref, is_zero(s, lod) ? INTEL_SAMPLE_FETCH_LOD_ZERO : INTEL_SAMPLE_FETCH, (struct mir_operand){0},
           &parameters);
}

/* A typed message takes eight lanes, so its parts do not lie as vector registers do. */
static void send_typed(struct intel_selector *s, ir_ref ref, struct intel_typed_message desc,
                       const struct parameters *data, unsigned results)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    struct parameters coordinates = {.count = 0};
    add_value(&coordinates, s, instr->src[1]);
    struct mir_operand uses[INTEL_SEND_USES] = {pack_eights(s, &coordinates), pack_eights(s, data)};
    struct mir_operand response = results ? mir_flagged(new_eights(s, results), MIR_EARLY) : (struct mir_operand){0};
    desc.surface = INTEL_BINDING_BINDLESS;
    send(s, ref, INTEL_UNIT_DATA_CACHE_1, intel_typed_message_bits(&desc), response, uses, INTEL_SEND_USES)->flags =
        data->count ? MIR_EFFECT : 0;
    response.flags = 0;
    intel_define_parts(s, ref, MAX(results, 1));
    for (unsigned i = 0; i < results; i++)
        s->values[ref].parts[i] = unpack_eights(s, response, i);
}

static bool select_image_atomic(struct intel_selector *s, ir_ref ref)
{
    static const uint8_t operations[] = {
        [IR_ATOMIC_ADD] = INTEL_ATOMIC_ADD,
        [IR_ATOMIC_IMIN] = INTEL_ATOMIC_MIN,
        [IR_ATOMIC_UMIN] = INTEL_ATOMIC_UMIN,
        [IR_ATOMIC_IMAX] = INTEL_ATOMIC_MAX,
        [IR_ATOMIC_UMAX] = INTEL_ATOMIC_UMAX,
        [IR_ATOMIC_AND] = INTEL_ATOMIC_AND,
        [IR_ATOMIC_OR] = INTEL_ATOMIC_OR,
        [IR_ATOMIC_XOR] = INTEL_ATOMIC_XOR,
        [IR_ATOMIC_EXCHANGE] = INTEL_ATOMIC_EXCHANGE,
        [IR_ATOMIC_COMPARE_EXCHANGE] = INTEL_ATOMIC_COMPARE_EXCHANGE,
    };
    const struct ir_instr *instr = intel_ir(s, ref);
    if (instr->bit_size != 32 || instr->image.atomic >= ARRAY_SIZE(operations))
        return false;
    struct parameters data = {.count = 0};
    add_value(&data, s, instr->src[4]);
    add_value(&data, s, instr->src[3]);
    bool answers = s->values[ref].uses;
    struct intel_typed_message desc = {
        .operation = INTEL_TYPED_ATOMIC, .control = operations[instr->image.atomic], .second = answers};
    send_typed(s, ref, desc, &data, answers);
    return true;
}

bool intel_select_image(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    struct parameters data = {.count = 0};
    if ((instr->op == IR_OP_IMAGE_LOAD || instr->op == IR_OP_IMAGE_STORE || instr->op == IR_OP_IMAGE_ATOMIC) &&
        instr->src[2])
        return false; /* storage images have one sample */
    switch (instr->op) {
    case IR_OP_TEX:
        (instr->image.mode == IR_TEX_MODE_GRADIENT ? select_gradients : select_sampling)(s, ref);
        return true;
    case IR_OP_TEX_FETCH: select_fetch(s, ref); return true;
    case IR_OP_IMAGE_ATOMIC: return select_image_atomic(s, ref);
    case IR_OP_IMAGE_LOAD:
        send_typed(
            s, ref,
            (struct intel_typed_message){.operation = INTEL_TYPED_LOAD, .control = 15 & ~bit_mask(instr->components)},
            &data, instr->components);
        return true;
    case IR_OP_IMAGE_STORE:
        add_value(&data, s, instr->src[3]);
        send_typed(s, ref,
                   (struct intel_typed_message){.operation = INTEL_TYPED_STORE, .control = 15 & ~bit_mask(data.count)},
                   &data, 0);
        return true;
    default: return false;
    }
}
