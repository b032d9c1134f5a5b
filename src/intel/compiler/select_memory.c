/* Selects messages to the load-store cache: loads, stores, atomics and fences, and the workgroup barrier. */
#include "intel/compiler/selector.h"
#include "intel/hw/layouts.h"

enum space { BUFFER, GLOBAL, SHARED, SCRATCH };

struct message {
    enum space space;
    bool once; /* a uniform load */
    struct intel_lsc_message desc;
    struct mir_operand response, data;
    struct mir_operand address; /* undefined for the instruction's own */
};

static struct mir_operand block_address(struct intel_selector *s, struct mir_operand offset)
{
    if (offset.kind == MIR_TEMP && !offset.offset &&
        s->base.program->temps.items[offset.temp].class.align == INTEL_GRF_DWORDS)
        return offset;
    return intel_unary(s, INTEL_OP_MOV, intel_new_run(s, 1), offset);
}

static struct mir_operand new_pairs(struct intel_selector *s, unsigned values)
{
    return intel_modified(intel_new_run(s, 2 * values * s->program->width), INTEL_PER_LANE);
}

static struct mir_operand message_address(struct intel_selector *s, const struct ir_instr *instr,
                                          const struct message *message)
{
    if (message->address.kind)
        return message->address;
    if (message->space == GLOBAL) {
        struct mir_operand pairs = message->once ? intel_new_run(s, 2) : new_pairs(s, 1);
        intel_append(s, INTEL_MIR_INTERLEAVE, mir_flagged(pairs, MIR_EARLY), 2, s->values[instr->src[0]].parts);
        return pairs;
    }
    struct mir_operand offset = intel_part(s, instr->src[message->space == BUFFER], 0);
    return message->once ? block_address(s, offset) : intel_in_vector(s, offset);
}

static void send(struct intel_selector *s, const struct ir_instr *instr, struct message *message)
{
    static const uint8_t spaces[] = {[BUFFER] = INTEL_LSC_SPACE_BINDLESS, [SCRATCH] = INTEL_LSC_SPACE_SURFACE};
    message->desc.space = spaces[message->space];
    message->desc.address_size = message->space == GLOBAL ? INTEL_LSC_ADDRESS_64 : INTEL_LSC_ADDRESS_32;
    bool is_shared_between_groups =
        ir_access_of(instr) & (IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE) || (instr->components && message->data.kind);
    if (message->space <= GLOBAL && is_shared_between_groups)
        message->desc.caching = INTEL_LSC_CACHING_L3_ONLY;
    struct mir_operand handle = {0};
    uint32_t beyond_handle = 0;
    if (message->space == BUFFER)
        handle = intel_descriptor_half(s, instr->src[0], 0, &beyond_handle);
    struct mir_operand uses[] = {message_address(s, instr, message), message->data, handle};
    struct mir_instr *sent = intel_append(s, INTEL_MIR(INTEL_OP_SEND), message->response, ARRAY_SIZE(uses), uses);
    sent->flags = message->data.kind || ir_access_of(instr) & IR_ACCESS_VOLATILE ? MIR_EFFECT : 0;
    sent->attr[INTEL_ATTR_DESCRIPTOR] = intel_lsc_message_bits(&message->desc);
    sent->attr[INTEL_ATTR_EXTENDED] = beyond_handle;
    sent->attr[INTEL_ATTR_FUNCTION] = message->space == SHARED ? INTEL_UNIT_SHARED : INTEL_UNIT_UNTYPED;
    sent->attr[INTEL_ATTR_CONTROLS] |= message->space == SCRATCH ? INTEL_IN_SCRATCH : 0;
    s->program->bypasses_l1 |= message->data.kind && message->desc.caching;
}

/* Dwords for each lane go as a quad message, whose vector field and the bit above it are a mask. */
static struct intel_lsc_message describe_transfer(const struct ir_instr *shape, bool stores, bool once)
{
    struct intel_lsc_message desc = {.operation = stores ? INTEL_LSC_STORE : INTEL_LSC_LOAD,
                                     .data_size = INTEL_LSC_DATA_32};
    if (shape->bit_size < 32) {
        desc.data_size = shape->bit_size == 8 ? INTEL_LSC_DATA_8_IN_32 : INTEL_LSC_DATA_16_IN_32;
    } else if (once) {
        desc.vector = shape->components - 1;
        desc.transposed = true;
    } else {
        desc.operation = stores ? INTEL_LSC_STORE_QUAD : INTEL_LSC_LOAD_QUAD;
        desc.vector = bit_mask(MIN(shape->components, 3));
        desc.transposed = shape->components == 4;
    }
    return desc;
}

static void select_load(struct intel_selector *s, ir_ref ref, enum space space)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    bool once = !ir_is_divergent(instr);
    struct message message = {space, once, describe_transfer(instr, false, once),
                              once ? intel_new_run(s, instr->components) : intel_new_vector(s, instr->components)};
    send(s, instr, &message);
    struct mir_operand *parts = intel_define_parts(s, ref, instr->components);
    for (unsigned i = 0; i < instr->components; i++)
        parts[i] = mir_part(message.response, i, 1);
}

struct mir_operand intel_load_uniformly(struct intel_selector *s, const struct ir_instr *load,
                                        struct mir_operand address, unsigned dwords)
{
    struct message message = {BUFFER, true, describe_transfer(load, false, true), intel_new_run(s, dwords),
                              .address = address};
    message.desc.vector = dwords <= 4 ? dwords - 1 : log2_floor(dwords) + 1;
    send(s, load, &message);
    return message.response;
}

static void select_store(struct intel_selector *s, const struct ir_instr *instr, enum space space)
{
    ir_ref value = instr->src[instr->num_srcs - 1];
    struct message message = {.space = space,
                              .desc = describe_transfer(intel_ir(s, value), true, false),
                              .data = intel_collect(s, s->values[value].parts, intel_ir(s, value)->components)};
    send(s, instr, &message);
}

static void send_wide_atomic(struct intel_selector *s, ir_ref ref, struct message *message, const ir_ref *operands,
                             unsigned count)
{
    struct mir_operand halves[4];
    for (unsigned i = 0; i < 2 * count; i++)
        halves[i] = intel_part(s, operands[i / 2], i % 2);
    message->desc.data_size = INTEL_LSC_DATA_64;
    message->data = new_pairs(s, count);
    intel_append(s, INTEL_MIR_INTERLEAVE, mir_flagged(message->data, MIR_EARLY), 2 * count, halves);
    /* The first half of a wide thread is answered before the second asks. */
    struct mir_operand response = new_pairs(s, 1), *parts = intel_define_parts(s, ref, 2);
    if (s->values[ref].uses)
        message->response = mir_flagged(response, MIR_EARLY);
    send(s, intel_ir(s, ref), message);
    for (unsigned half = 0; half < 2 && s->values[ref].uses; half++) {
        parts[half] = intel_new_vector(s, 1);
        intel_append(s, INTEL_MIR_DEINTERLEAVE, parts[half], 1, &response)->attr[INTEL_ATTR_COMPONENT] = half;
    }
}

static bool select_atomic(struct intel_selector *s, ir_ref ref, enum space space)
{
    static const uint8_t operations[] = {
        [IR_ATOMIC_ADD] = INTEL_LSC_ADD,
        [IR_ATOMIC_IMIN] = INTEL_LSC_MIN,
        [IR_ATOMIC_UMIN] = INTEL_LSC_UMIN,
        [IR_ATOMIC_IMAX] = INTEL_LSC_MAX,
        [IR_ATOMIC_UMAX] = INTEL_LSC_UMAX,
        [IR_ATOMIC_AND] = INTEL_LSC_AND,
        [IR_ATOMIC_OR] = INTEL_LSC_OR,
        [IR_ATOMIC_XOR] = INTEL_LSC_XOR,
        [IR_ATOMIC_EXCHANGE] = INTEL_LSC_EXCHANGE,
        [IR_ATOMIC_COMPARE_EXCHANGE] = INTEL_LSC_COMPARE_EXCHANGE,
        [IR_ATOMIC_FADD] = INTEL_LSC_FADD,
    };
    const struct ir_instr *instr = intel_ir(s, ref);
    if (instr->bit_size < 32 || instr->memory.atomic >= ARRAY_SIZE(operations) ||
        (instr->memory.atomic == IR_ATOMIC_FADD && (space == SHARED || instr->bit_size == 64)))
        return false;
    const ir_ref *operands = &instr->src[space == SHARED ? 1 : 2];
    bool compares = instr->memory.atomic == IR_ATOMIC_COMPARE_EXCHANGE;
    struct message message = {
        .space = space,
        .desc = {.operation = operations[instr->memory.atomic], .data_size = INTEL_LSC_DATA_32},
    };
    if (instr->bit_size == 64) {
        send_wide_atomic(s, ref, &message, (ir_ref[]){operands[compares], operands[0]}, 1 + compares);
        return true;
    }
    struct mir_operand data[] = {intel_part(s, operands[compares], 0), intel_part(s, operands[0], 0)};
    message.data = intel_collect(s, data, 1 + compares);
    if (s->values[ref].uses)
        intel_define(s, ref, message.response = intel_new_vector(s, 1));
    send(s, instr, &message);
    return true;
}

void intel_wait_for_messages(struct intel_selector *s)
{
    struct mir_instr *sync = mir_append(s->base.program, INTEL_MIR(INTEL_OP_SYNC), 0, 0);
    sync->attr[INTEL_ATTR_FUNCTION] = INTEL_SYNC_ALL_WRITES;
    sync->attr[INTEL_ATTR_CONTROLS] = INTEL_ONCE;
}

void intel_send_fence(struct intel_selector *s, enum intel_unit unit, uint32_t desc)
{
    struct mir_operand uses[3] = {mir_register(INTEL_PAYLOAD_FILE, 0, INTEL_GRF_DWORDS)};
    struct mir_instr *fence = intel_append(s, INTEL_MIR(INTEL_OP_SEND), intel_new_run(s, 1), ARRAY_SIZE(uses), uses);
    fence->flags = MIR_EFFECT;
    fence->attr[INTEL_ATTR_DESCRIPTOR] = desc;
    fence->attr[INTEL_ATTR_FUNCTION] = unit;
}

static void send_fence(struct intel_selector *s, enum intel_unit unit, unsigned scope, unsigned flush)
{
    intel_send_fence(
        s, unit, intel_lsc_fence_bits(&(struct intel_lsc_fence){INTEL_LSC_FENCE, INTEL_LSC_ADDRESS_32, scope, flush}));
}

static void select_barrier(struct intel_selector *s, const struct ir_instr *instr)
{
    bool alone = ir_workgroup_invocations(&s->base.shader->info) <= s->program->width;
    /* One thread's messages to shared memory stay in order. */
    bool shared = instr->barrier.semantics & IR_SEMANTICS_SHARED && !alone;
    bool buffers = instr->barrier.semantics & IR_SEMANTICS_BUFFER,
         images = instr->barrier.semantics & IR_SEMANTICS_IMAGE;
    /* An acquire must not refill a cache before the atomic that it follows is done, and an erratum lets a fence on
     * shared memory overtake earlier messages (14014063774). */
    if (shared || ((buffers || images) && instr->barrier.semantics & IR_SEMANTICS_ACQUIRE))
        intel_wait_for_messages(s);
    if (shared) {
        send_fence(s, INTEL_UNIT_SHARED, INTEL_LSC_SCOPE_GROUP, INTEL_LSC_FLUSH_EVICT);
    }
    unsigned scope = instr->barrier.memory == IR_SCOPE_DEVICE ? INTEL_LSC_SCOPE_TILE : INTEL_LSC_SCOPE_GROUP;
    if (buffers)
        send_fence(s, INTEL_UNIT_UNTYPED, scope, INTEL_LSC_FLUSH_EVICT);
    if (images)
        send_fence(s, INTEL_UNIT_TYPED, scope, INTEL_LSC_FLUSH_EVICT);
    if (shared || buffers || images)
        intel_wait_for_messages(s);
    if (instr->barrier.execution >= IR_SCOPE_WORKGROUP && !alone) {
        mir_append(s->base.program, INTEL_MIR_BARRIER, 0, 0);
        s->program->uses_barrier = true;
    }
}

bool intel_select_memory(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    switch (instr->op) {
    case IR_OP_LOAD_UBO:
        if (s->values[ref].block)
            intel_select_from_block(s, ref);
        else
            select_load(s, ref, BUFFER);
        break;
    case IR_OP_LOAD_SSBO: select_load(s, ref, BUFFER); break;
    case IR_OP_LOAD_GLOBAL: select_load(s, ref, GLOBAL); break;
    case IR_OP_LOAD_SHARED: select_load(s, ref, SHARED); break;
    case IR_OP_LOAD_SCRATCH: select_load(s, ref, SCRATCH); break;
    case IR_OP_STORE_SSBO: select_store(s, instr, BUFFER); break;
    case IR_OP_STORE_GLOBAL: select_store(s, instr, GLOBAL); break;
    case IR_OP_STORE_SHARED: select_store(s, instr, SHARED); break;
    case IR_OP_STORE_SCRATCH: select_store(s, instr, SCRATCH); break;
    case IR_OP_SSBO_ATOMIC: return select_atomic(s, ref, BUFFER);
    case IR_OP_GLOBAL_ATOMIC: return select_atomic(s, ref, GLOBAL);
    case IR_OP_SHARED_ATOMIC: return select_atomic(s, ref, SHARED);
    case IR_OP_BARRIER: select_barrier(s, instr); break;
    default: return false;
    }
    return true;
}
