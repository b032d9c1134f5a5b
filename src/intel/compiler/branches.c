/* Gives branches their targets.
 *
 * A structured branch has two. `uip` is where its channels meet the others again. `jip` is where the thread goes when
 * no channel is left: the next place at which some may come back, which is the end of the arm or loop around the
 * branch.
 */
#include "intel/compiler/assembly.h"

struct construct {
    uint32_t start;    /* of a loop; 0 for an `if`, which its own line ends */
    uint32_t end;      /* the endif or the while */
    uint32_t arm_end;  /* the else, while the first arm is walked, and otherwise `end` */
    uint32_t loop_end; /* the while of the innermost loop */
};

static uint32_t skip_nops(const struct intel_assembly *assembly, uint32_t line)
{
    while (assembly->lines.items[line].inst.opcode == INTEL_OP_NOP && !assembly->lines.items[line].ends_turn)
        line++;
    return line;
}

/* A jump to the next line goes. A conditional one over a plain one becomes its opposite. */
static void shorten_jump(struct intel_assembly *assembly, uint32_t line)
{
    struct intel_line *lines = assembly->lines.items;
    struct intel_inst *jump = &lines[line].inst;
    uint32_t target = skip_nops(assembly, jump->jip), next = skip_nops(assembly, line + 1);
    bool entered = false;
    for (uint32_t between = line + 1; between <= next; between++)
        entered |= lines[between].is_target;
    if (target == next) {
        jump->opcode = INTEL_OP_NOP;
    } else if (jump->predicate && !entered && lines[next].inst.opcode == INTEL_OP_JMPI && !lines[next].inst.predicate &&
               target == skip_nops(assembly, next + 1)) {
        jump->invert ^= 1;
        jump->jip = lines[next].inst.jip;
        lines[next].inst.opcode = INTEL_OP_NOP;
    }
}

/* Walks backwards, so that each construct's end is known inside it. */
static void link_constructs(struct intel_assembly *assembly)
{
    ARRAY(struct construct) open = {0};
    array_push(assembly->arena, &open, (struct construct){0});
    for (uint32_t line = assembly->lines.count; line-- > 0;) {
        while (array_last(&open).start > line)
            open.count--;
        struct construct *inner = &array_last(&open);
        struct intel_inst *inst = &assembly->lines.items[line].inst;
        switch (inst->opcode) {
        case INTEL_OP_JMPI: shorten_jump(assembly, line); break;
        case INTEL_OP_WHILE: array_push(assembly->arena, &open, (struct construct){inst->jip, line, line, line}); break;
        case INTEL_OP_BREAK:
            inst->jip = inner->arm_end;
            inst->uip = inner->loop_end;
            break;
        case INTEL_OP_ENDIF:
            inst->jip = inner->arm_end ? inner->arm_end : line + 1;
            array_push(assembly->arena, &open, (struct construct){0, line, line, inner->loop_end});
            break;
        case INTEL_OP_ELSE:
            inst->jip = inst->uip = inner->end;
            inner->arm_end = line;
            break;
        case INTEL_OP_IF:
            inst->jip = inner->arm_end + (inner->arm_end != inner->end);
            inst->uip = inner->end;
            open.count--;
            break;
        default: break;
        }
    }
}

void intel_resolve_branches(struct intel_assembly *assembly)
{
    array_for_each (line, &assembly->lines) {
        if (line->inst.opcode == INTEL_OP_JMPI || line->inst.opcode == INTEL_OP_WHILE) {
            line->inst.jip = assembly->labels[line->inst.jip];
            assembly->lines.items[line->inst.jip].is_target = true;
        }
    }
    link_constructs(assembly);
}
