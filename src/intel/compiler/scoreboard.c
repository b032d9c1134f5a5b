/* The software scoreboard.
 *
 * The float and integer pipes finish in order, so waiting for the instruction some distance back covers all before it.
 * Sends and math each set a token, and a later instruction waits until its owner has read its sources or is done.
 */
#include "intel/compiler/scoreboard.h"

enum { FLOAT_PIPE, INT_PIPE, RING = 16 };

static inline void add_range(uint64_t set[2], unsigned first, unsigned count)
{
    unsigned __int128 bits = (unsigned __int128)bit_mask(count) << first;
    set[0] |= (uint64_t)bits;
    set[1] |= (uint64_t)(bits >> 64);
}

static inline bool overlap(const uint64_t a[2], const uint64_t b[2])
{
    return (a[0] & b[0]) | (a[1] & b[1]);
}

/* The emitter's regions have no horizontal stride. */
static inline void add_operand(uint64_t set[2], const struct intel_operand *operand, unsigned stride, unsigned channels)
{
    unsigned last_byte =
        operand->byte + ((channels - 1) >> log2_floor(operand->width | 1)) * stride * intel_type_size(operand->type);
    if (operand->file == INTEL_GRF && !operand->indirect)
        add_range(set, operand->number, last_byte / INTEL_GRF_BYTES + 1);
}

static struct intel_footprint find_footprint(const struct intel_line *line)
{
    const struct intel_inst *inst = &line->inst;
    struct intel_footprint footprint = {0};
    if (intel_is_send(inst)) {
        add_range(footprint.reads, inst->src[0].number, line->length);
        add_range(footprint.reads, inst->src[1].number, line->data_length);
        add_range(footprint.writes, inst->dst.number, line->response_length);
        return footprint;
    }
    add_operand(footprint.writes, &inst->dst, inst->dst.hstride, inst->size);
    for (unsigned i = 0; i < intel_opcodes[inst->opcode].sources; i++)
        add_operand(footprint.reads, &inst->src[i], inst->src[i].vstride, inst->size);
    add_range(footprint.reads, line->indirect_first, line->indirect_count);
    return footprint;
}

static bool is_address(const struct intel_operand *operand)
{
    return operand->file == INTEL_ARF && operand->number == INTEL_ARF_ADDRESS;
}

static inline const struct intel_footprint *back(const struct intel_pipe_history *pipe, unsigned distance)
{
    return &pipe->recent[(pipe->next - distance) % RING];
}

/* How far back the nearest conflict is, or 0. Within its own pipe, an instruction waits only for results. */
static unsigned find_distance(const struct intel_pipe_history *pipe, const struct intel_footprint *footprint,
                              bool is_own)
{
    for (unsigned distance = 1; distance <= pipe->count; distance++) {
        const struct intel_footprint *earlier = back(pipe, distance);
        if (overlap(earlier->writes, footprint->reads) ||
            (!is_own && (overlap(earlier->writes, footprint->writes) || overlap(earlier->reads, footprint->writes))))
            return distance;
    }
    return 0;
}

static unsigned nearer(unsigned a, unsigned b)
{
    return a && b ? MIN(a, b) : a | b;
}

static struct intel_swsb wait_for_pipes(struct intel_scoreboard *board, const struct intel_inst *inst,
                                        const struct intel_footprint *footprint, enum intel_pipe own)
{
    unsigned in_float = find_distance(&board->pipes[FLOAT_PIPE], footprint, own == INTEL_PIPE_FLOAT);
    unsigned in_int = find_distance(&board->pipes[INT_PIPE], footprint, own == INTEL_PIPE_INT);
    bool reads_address = intel_is_send(inst) ? inst->ex_desc_in_a0 : inst->src[0].indirect || is_address(&inst->src[0]);
    if (reads_address && board->address_distance <= board->pipes[INT_PIPE].count)
        in_int = nearer(in_int, board->address_distance);
    /* A branch back leaves nothing in the pipes, and an erratum asks the same of the last send. */
    if (inst->end_of_thread || (intel_opcodes[inst->opcode].format == INTEL_FORMAT_BRANCH && inst->jip < 0))
        in_float = in_int = 1;

    struct intel_swsb wait = {MIN(nearer(in_float, in_int), INTEL_MAX_DISTANCE),
                              (in_float ? INTEL_PIPE_FLOAT : 0) | (in_int ? INTEL_PIPE_INT : 0)};
    if (wait.distance && intel_is_send(inst))
        wait.pipe = INTEL_PIPE_ALL;
    for (unsigned pipe = FLOAT_PIPE; pipe <= INT_PIPE; pipe++)
        if (wait.pipe & (INTEL_PIPE_FLOAT << pipe))
            board->pipes[pipe].count = MIN(board->pipes[pipe].count, wait.distance - 1u);
    return wait;
}

static void wait_for_token(struct intel_scoreboard *board, unsigned token, bool until_done, struct intel_waits *waits)
{
    waits->extra[waits->extra_count++] =
        (struct intel_swsb){.token_use = until_done ? INTEL_TOKEN_WAIT_DST : INTEL_TOKEN_WAIT_SRC, .token = token};
    struct intel_footprint *pending = &board->tokens[token];
    pending->reads[0] = pending->reads[1] = 0;
    if (until_done || !(pending->writes[0] | pending->writes[1]))
        board->busy_tokens &= ~BIT(token);
}

/* The field holds a distance or a token, or both if the pipe is the one that the instruction implies. */
static void fill_own_field(const struct intel_inst *inst, struct intel_swsb distance, unsigned token,
                           struct intel_waits *waits)
{
    bool combines = !distance.distance || distance.pipe == intel_inferred_pipe(inst);
    struct intel_swsb *own = &waits->own;
    *own = distance;
    if (intel_is_out_of_order(inst) && !inst->end_of_thread) {
        if (!combines)
            waits->extra[waits->extra_count++] = distance;
        *own = (struct intel_swsb){combines ? distance.distance : 0, .token_use = INTEL_TOKEN_SET, .token = token};
        return;
    }
    for (unsigned i = 0; i < waits->extra_count && !inst->end_of_thread; i++) {
        if (!distance.distance || (combines && waits->extra[i].token_use == INTEL_TOKEN_WAIT_DST)) {
            *own = (struct intel_swsb){distance.distance, .token_use = waits->extra[i].token_use,
                                       .token = waits->extra[i].token};
            waits->extra[i] = waits->extra[--waits->extra_count];
            return;
        }
    }
}

void intel_schedule(struct intel_scoreboard *board, const struct intel_line *line, unsigned token,
                    struct intel_waits *waits)
{
    const struct intel_inst *inst = &line->inst;
    struct intel_footprint footprint = find_footprint(line);
    /* Branches are not counted. If the hardware does count them, a distance only reaches a later instruction. */
    enum intel_pipe own =
        intel_opcodes[inst->opcode].format == INTEL_FORMAT_BRANCH ? INTEL_PIPE_NONE : intel_execution_pipe(inst);
    bool sets_token = intel_is_out_of_order(inst) && !inst->end_of_thread;
    if (inst->opcode == INTEL_OP_SYNC && inst->function == INTEL_SYNC_ALL_WRITES)
        board->busy_tokens = 0;
    if (sets_token)
        board->busy_tokens &= ~BIT(token); /* setting a token waits for its last owner */

    waits->extra_count = 0;
    for_each_bit (busy, board->busy_tokens) {
        const struct intel_footprint *pending = &board->tokens[busy];
        bool until_done = overlap(pending->writes, footprint.reads) || overlap(pending->writes, footprint.writes);
        if (until_done || overlap(pending->reads, footprint.writes))
            wait_for_token(board, busy, until_done, waits);
    }
    fill_own_field(inst, wait_for_pipes(board, inst, &footprint, own), token, waits);

    if (sets_token) {
        board->busy_tokens |= BIT(token);
        board->tokens[token] = footprint;
    } else if (own != INTEL_PIPE_NONE) {
        struct intel_pipe_history *pipe = &board->pipes[own == INTEL_PIPE_INT];
        pipe->recent[pipe->next++ % RING] = footprint;
        pipe->count = MIN(pipe->count + 1, INTEL_PIPE_DEPTH);
        if (own == INTEL_PIPE_INT)
            board->address_distance = is_address(&inst->dst) ? 1 : board->address_distance + !!board->address_distance;
    }
}

void intel_settle_tokens(struct intel_scoreboard *board, const struct intel_scoreboard *expected,
                         struct intel_waits *waits)
{
    waits->extra_count = 0;
    for_each_bit (token, board->busy_tokens) {
        const struct intel_footprint *pending = &board->tokens[token];
        if (!(expected->busy_tokens & BIT(token)) || memcmp(pending, &expected->tokens[token], sizeof *pending) != 0)
            wait_for_token(board, token, pending->writes[0] | pending->writes[1], waits);
    }
}

static void merge_footprints(struct intel_footprint *footprint, const struct intel_footprint *other, bool keeps)
{
    for (unsigned i = 0; i < 2; i++) {
        footprint->reads[i] = (keeps ? footprint->reads[i] : 0) | other->reads[i];
        footprint->writes[i] = (keeps ? footprint->writes[i] : 0) | other->writes[i];
    }
}

void intel_merge_scoreboards(struct intel_scoreboard *board, const struct intel_scoreboard *other)
{
    for (unsigned i = FLOAT_PIPE; i <= INT_PIPE; i++) {
        struct intel_pipe_history *pipe = &board->pipes[i];
        for (unsigned distance = 1; distance <= other->pipes[i].count; distance++)
            merge_footprints(&pipe->recent[(pipe->next - distance) % RING], back(&other->pipes[i], distance),
                             distance <= pipe->count);
        pipe->count = MAX(pipe->count, other->pipes[i].count);
    }
    board->address_distance = nearer(board->address_distance, other->address_distance);
    for_each_bit (token, other->busy_tokens)
        merge_footprints(&board->tokens[token], &other->tokens[token], board->busy_tokens & BIT(token));
    board->busy_tokens |= other->busy_tokens;
}
