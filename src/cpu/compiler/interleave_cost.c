/* Decides how many vectors to interleave. It pays where waiting for chains of results, and the uniform work and
 * barriers that vectors would share, take about as long as issuing the rest. Otherwise it only costs registers, and
 * cache for more streams of addresses. */
#include "compiler/backend/divergence.h"
#include "cpu/compiler/compiler.h"
#include "cpu/compiler/interleave.h"
#include "util/debug.h"

enum {
    MAX_SIZE = 4000,    /* of the code for all vectors */
    MAX_CARRIED = 6,    /* values round a loop, with which four vectors still fit the registers */
    HIDDEN_CHAIN = 200, /* of code outside loops: the processor itself starts on the next vector */
    MISPREDICTION = 40, /* a share of it for each turn of a loop that lanes leave */
    TURNS = 8,          /* of a loop, as a guess */
    MAX_WEIGHT = TURNS * TURNS * TURNS,
};

/* Sampling is always bound by latency, so only the processor's cache of decoded instructions limits it. */
enum { CACHED_SIZE = 6000, MAX_SIZE_FOR_FOUR_SAMPLERS = 4400 };

/* In half cycles. */
enum { BRANCH_COST = 3, BARRIER_COST = 30 };

struct cost {
    uint32_t latency, issue;
};

struct estimate {
    const struct ir_instr *code;
    uint32_t *chains; /* from the start of the turn to each value; zero if it does not wait for the turn before */
    uint64_t waiting, issuing;
    uint64_t sharing; /* what is issued once for all the vectors */
    unsigned carried;
};

static struct cost cost_of(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_EXTRACT:
    case IR_OP_VEC:
    case IR_OP_FNEG: return (struct cost){0, 0};
    case IR_OP_FDIV:
    case IR_OP_FRCP:
    case IR_OP_FRSQ:
    case IR_OP_FSQRT: return (struct cost){28, 8};
    case IR_OP_FSIN:
    case IR_OP_FCOS:
    case IR_OP_FEXP2:
    case IR_OP_FLOG2:
    case IR_OP_FPOW:
    case IR_OP_UDIV:
    case IR_OP_UMOD: return (struct cost){70, 12};
    case IR_OP_TEX:
    case IR_OP_TEX_FETCH: return (struct cost){0, 200}; /* a call, which nothing overlaps */
    case IR_OP_LOAD_SCRATCH:
    case IR_OP_STORE_SCRATCH:
    case IR_OP_LOAD_SHARED:
    case IR_OP_STORE_SHARED: return (struct cost){30, 2}; /* mostly whole vectors */
    case IR_OP_IMUL: return (struct cost){8, 1};
    case IR_OP_UMUL_HIGH:
    case IR_OP_IMUL_HIGH: return (struct cost){20, 3};
    default: break;
    }
    if (ir_has_trait(instr, IR_TRAIT_ALU))
        return (struct cost){ir_op_infos[instr->op].result.kind == IR_OPERAND_FLOAT ? 8 : 3, 1};
    return ir_has_trait(instr, IR_TRAIT_LOAD | IR_TRAIT_EFFECT) ? (struct cost){90, 30} : (struct cost){0, 1};
}

/* Of the sources that are made at `first` or later. */
static uint32_t longest_chain(const struct estimate *e, const struct ir_instr *instr, ir_ref first)
{
    uint32_t longest = 0;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        longest = MAX(longest, instr->src[i] >= first ? e->chains[instr->src[i]] : 0);
    return longest;
}

static void estimate_turn(struct estimate *e, ir_ref first, ir_ref end, uint64_t weight)
{
    bool is_loop = e->code[first - 1].op == IR_OP_LOOP;
    uint32_t wait = 0, merged = 0, carried = 0;
    for (ir_ref ref = first; ref < end; ref++) {
        const struct ir_instr *instr = &e->code[ref];
        uint32_t chain = longest_chain(e, instr, first);
        if (instr->op == IR_OP_LOOP) {
            estimate_turn(e, ref + 1, instr->flow.end, MIN(weight * TURNS, MAX_WEIGHT));
            ref = instr->flow.end;
        } else if (instr->op == IR_OP_PHI) {
            e->chains[ref] = ir_is_divergent(instr) ? merged + 1 : 0;
            carried += ir_is_divergent(instr) && instr->phi.marker == first - 1;
        } else if (ir_has_trait(instr, IR_TRAIT_FLOW)) {
            merged = MAX(merged, chain);
            e->sharing += weight * (instr->op == IR_OP_IF ? BRANCH_COST : 0);
        } else if (ir_is_divergent(instr)) {
            struct cost cost = cost_of(instr);
            e->chains[ref] = chain || !is_loop ? chain + cost.latency : 0;
            e->issuing += weight * cost.issue;
            wait = is_loop ? 0 : MAX(wait, e->chains[ref]);
        } else if (instr->op != IR_OP_LOAD_CONST) {
            e->sharing += weight * (instr->op == IR_OP_BARRIER ? BARRIER_COST : 1);
        }
    }
    if (is_loop && ir_is_divergent(&e->code[first - 1]))
        wait = MAX(merged, longest_chain(e, &e->code[end], first)) + MISPREDICTION;
    else
        wait = is_loop ? longest_chain(e, &e->code[end], first) : wait - MIN(wait, HIDDEN_CHAIN);
    e->waiting += weight * wait;
    e->carried = MAX(e->carried, carried);
}

/* A descriptor's index is taken from the active lanes, which only the vector's own control flow knows. */
static bool indexes_descriptors(const struct ir_function *function)
{
    array_for_each (instr, &function->code) {
        if (instr->op == IR_OP_DESCRIPTOR && ir_is_divergent(instr))
            return true;
    }
    return false;
}

/* The instructions on the fast paths of the texture operations, or zero if one of those remains a call. */
static uint32_t size_of_sampling(const struct ir_function *function)
{
    const struct ir_instr *code = function->code.items;
    uint32_t size = 0;
    array_for_each (instr, &function->code) {
        if (instr->op != IR_OP_TEX && instr->op != IR_OP_TEX_FETCH)
            continue;
        const struct ir_instr *image = &code[instr->src[0]];
        if (image->op != IR_OP_DESCRIPTOR || code[image->src[0]].op != IR_OP_LOAD_CONST)
            return 0;
        bool gathers = instr->image.mode >= IR_TEX_MODE_GATHER_R && instr->image.mode <= IR_TEX_MODE_GATHER_A;
        size += instr->op == IR_OP_TEX && !gathers ? cpu_target.sampling_size : cpu_target.sampling_size / 2u;
    }
    return size;
}

unsigned cpu_vectors_to_interleave(struct arena *arena, const struct ir_shader *shader, struct cpu_inliner inliner)
{
    struct ir_shader analysed = *shader;
    uint32_t size = shader->main.code.count;
    if (shader->info.uses_subgroups || 2 * size > MAX_SIZE)
        return 1;
    analysed.main.code.items = arena_copy(arena, shader->main.code.items, size * sizeof(struct ir_instr));
    ir_analyze_divergence(&analysed);
    if (indexes_descriptors(&analysed.main))
        return 1;
    if (debug_enabled(DEBUG_INTERLEAVE))
        return CPU_MAX_INTERLEAVED;

    uint32_t sampling = inliner.lower ? size_of_sampling(&shader->main) : 0;
    if (sampling)
        return 4 * (size + sampling) <= MAX_SIZE_FOR_FOUR_SAMPLERS ? 4 : 2 * (size + sampling) <= CACHED_SIZE ? 2 : 1;

    struct estimate e = {analysed.main.code.items, arena_new(arena, uint32_t, size)};
    estimate_turn(&e, 1, size, 1);
    uint64_t gain = e.waiting + e.sharing;
    if (5 * gain <= 4 * e.issuing)
        return 1;
    return 2 * gain > 3 * e.issuing && e.carried <= MAX_CARRIED && 4 * size <= MAX_SIZE ? 4 : 2;
}
