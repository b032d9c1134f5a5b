/* Every value is a boolean or an unsigned integer, cast where a float is needed. Its id follows from its number, and so
 * do the ids of a phi's variable and of a construct's blocks. */
#include "spirv_writer.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

#include "compiler/ir/fold.h"
#include "random_shader.h"

enum { SPIRV_1_5 = 0x10500, MAX_WORDS = 10, SIZES = 5, BUFFERS = 2 };

/* The ids that each instruction has. A marker's value is the block after it, and its spare another one. */
enum { ID_VALUE, ID_SPARE, IDS_AN_INSTRUCTION };

struct writer {
    const struct ir_shader *shader;
    const struct ir_instr *code;
    struct spirv_words decorations, globals, locals, body, interface;
    uint32_t next_id, glsl, main;
    uint32_t integers[SIZES], floats[SIZES], products[SIZES], buffers[BUFFERS][SIZES];
    uint32_t vectors[IR_MAX_COMPONENTS + 1], built_ins[IR_SYSTEM_VALUE_COUNT], shared, scratch;
};

static void add_words(struct writer *w, struct spirv_words *to, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_push(w->shader->arena, to, words[i]);
}

static void add_instruction(struct writer *w, struct spirv_words *to, uint32_t *words, size_t count)
{
    words[0] |= count << SpvWordCountShift;
    add_words(w, to, words, count);
}

#define ADD(w, to, ...) add_instruction(w, to, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)
#define CODE(w, ...) ADD(w, &(w)->body, __VA_ARGS__)

/* `words` lacks the result's id, which goes to `place`. */
static uint32_t add_result(struct writer *w, struct spirv_words *to, unsigned place, const uint32_t *words,
                           size_t count)
{
    uint32_t all[MAX_WORDS] = {0};
    for (size_t i = 0; i < count; i++)
        all[i + (i >= place)] = words[i];
    all[place] = w->next_id;
    add_instruction(w, to, all, count + 1);
    return w->next_id++;
}

#define RESULT(w, to, place, ...) \
    add_result(w, to, place, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)
#define TYPE(w, ...) RESULT(w, &(w)->globals, 1, __VA_ARGS__)
#define GLOBAL(w, ...) RESULT(w, &(w)->globals, 2, __VA_ARGS__)
#define VALUE(w, ...) RESULT(w, &(w)->body, 2, __VA_ARGS__)

static uint32_t id_of(ir_ref ref, unsigned which)
{
    return ref * IDS_AN_INSTRUCTION + which;
}

static unsigned size_index(unsigned bit_size)
{
    return bit_size == 1 ? 0 : log2_floor(bit_size) - 2;
}

static uint32_t integer_type(struct writer *w, unsigned bit_size)
{
    uint32_t *type = &w->integers[size_index(bit_size)];
    return *type ? *type : (*type = bit_size == 1 ? TYPE(w, SpvOpTypeBool) : TYPE(w, SpvOpTypeInt, bit_size, 0));
}

static uint32_t float_type(struct writer *w, unsigned bit_size)
{
    uint32_t *type = &w->floats[size_index(bit_size)];
    return *type ? *type : (*type = TYPE(w, SpvOpTypeFloat, bit_size));
}

static uint32_t word_type(struct writer *w, unsigned components)
{
    uint32_t word = integer_type(w, 32), *type = &w->vectors[components];
    return *type ? *type : (*type = components == 1 ? word : TYPE(w, SpvOpTypeVector, word, components));
}

static uint32_t constant(struct writer *w, unsigned bit_size, uint64_t value)
{
    uint32_t type = integer_type(w, bit_size);
    if (bit_size == 1)
        return GLOBAL(w, value ? SpvOpConstantTrue : SpvOpConstantFalse, type);
    return bit_size == 64 ? GLOBAL(w, SpvOpConstant, type, value, value >> 32) : GLOBAL(w, SpvOpConstant, type, value);
}

static uint32_t global_variable(struct writer *w, SpvStorageClass storage, uint32_t type)
{
    uint32_t variable = GLOBAL(w, SpvOpVariable, TYPE(w, SpvOpTypePointer, storage, type), storage);
    add_words(w, &w->interface, &variable, 1);
    return variable;
}

/* A binding has one variable for each size of element. */
static uint32_t buffer_variable(struct writer *w, unsigned binding, unsigned bit_size)
{
    uint32_t *variable = &w->buffers[binding][size_index(bit_size)];
    if (*variable)
        return *variable;
    uint32_t array = TYPE(w, SpvOpTypeRuntimeArray, integer_type(w, bit_size)), block = TYPE(w, SpvOpTypeStruct, array);
    *variable = global_variable(w, SpvStorageClassStorageBuffer, block);
    ADD(w, &w->decorations, SpvOpDecorate, array, SpvDecorationArrayStride, bit_size / 8);
    ADD(w, &w->decorations, SpvOpDecorate, block, SpvDecorationBlock);
    ADD(w, &w->decorations, SpvOpMemberDecorate, block, 0, SpvDecorationOffset, 0);
    ADD(w, &w->decorations, SpvOpDecorate, *variable, SpvDecorationDescriptorSet, 0);
    ADD(w, &w->decorations, SpvOpDecorate, *variable, SpvDecorationBinding, binding);
    ADD(w, &w->decorations, SpvOpDecorate, *variable, binding ? SpvDecorationAliased : SpvDecorationNonWritable);
    return *variable;
}

static uint32_t word_array(struct writer *w, SpvStorageClass storage, uint32_t size)
{
    uint32_t length = constant(w, 32, size / 4);
    return global_variable(w, storage, TYPE(w, SpvOpTypeArray, word_type(w, 1), length));
}

static uint32_t source_id(const struct ir_instr *instr, unsigned index)
{
    return id_of(instr->src[index], ID_VALUE);
}

static uint32_t write_pointer(struct writer *w, const struct ir_instr *instr, unsigned bit_size)
{
    bool in_buffer = ir_op_infos[instr->op].offset_source == 1;
    bool in_scratch = instr->op == IR_OP_LOAD_SCRATCH || instr->op == IR_OP_STORE_SCRATCH;
    SpvStorageClass storage = in_buffer    ? SpvStorageClassStorageBuffer
                              : in_scratch ? SpvStorageClassPrivate
                                           : SpvStorageClassWorkgroup;
    uint32_t type = TYPE(w, SpvOpTypePointer, storage, integer_type(w, bit_size));
    uint32_t shift = constant(w, 32, log2_floor(bit_size / 8));
    uint32_t index = VALUE(w, SpvOpShiftRightLogical, word_type(w, 1), source_id(instr, in_buffer), shift);
    if (!in_buffer)
        return VALUE(w, SpvOpAccessChain, type, in_scratch ? w->scratch : w->shared, index);
    uint32_t variable = buffer_variable(w, w->code[instr->src[0]].descriptor.binding, bit_size);
    return VALUE(w, SpvOpAccessChain, type, variable, constant(w, 32, 0), index);
}

static uint32_t write_access(struct writer *w, const struct ir_instr *instr)
{
    static const SpvOp atomics[] = {SpvOpAtomicIAdd, SpvOpAtomicSMin, SpvOpAtomicUMin,
                                    SpvOpAtomicSMax, SpvOpAtomicUMax, SpvOpAtomicAnd,
                                    SpvOpAtomicOr,   SpvOpAtomicXor,  SpvOpAtomicExchange};
    unsigned operand = ir_op_infos[instr->op].offset_source + 1;
    unsigned bit_size = instr->components ? instr->bit_size : w->code[instr->src[operand]].bit_size;
    uint32_t pointer = write_pointer(w, instr, bit_size), type = integer_type(w, bit_size);
    if (!instr->components) {
        CODE(w, SpvOpStore, pointer, source_id(instr, operand));
        return 0;
    }
    if (ir_has_trait(instr, IR_TRAIT_LOAD))
        return VALUE(w, SpvOpLoad, type, pointer);
    uint32_t scope = constant(w, 32, instr->op == IR_OP_SHARED_ATOMIC ? SpvScopeWorkgroup : SpvScopeDevice);
    uint32_t relaxed = constant(w, 32, 0), value = source_id(instr, operand);
    if (instr->memory.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        return VALUE(w, SpvOpAtomicCompareExchange, type, pointer, scope, relaxed, relaxed, value,
                     source_id(instr, operand + 1));
    return VALUE(w, atomics[instr->memory.atomic], type, pointer, scope, relaxed, value);
}

static uint32_t write_system_value(struct writer *w, const struct ir_instr *instr)
{
    uint32_t type = word_type(w, instr->components), *variable = &w->built_ins[instr->attr[0]];
    if (!*variable) {
        *variable = global_variable(w, SpvStorageClassInput, type);
        ADD(w, &w->decorations, SpvOpDecorate, *variable, SpvDecorationBuiltIn,
            instr->attr[0] == IR_SYSTEM_VALUE_WORKGROUP_ID             ? SpvBuiltInWorkgroupId
            : instr->attr[0] == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX ? SpvBuiltInLocalInvocationIndex
                                                                       : SpvBuiltInSubgroupLocalInvocationId);
    }
    return VALUE(w, SpvOpLoad, type, *variable);
}

static uint32_t write_subgroup(struct writer *w, const struct ir_instr *instr)
{
    static const SpvOp reductions[] = {
        [IR_REDUCTION_IADD] = SpvOpGroupNonUniformIAdd,       [IR_REDUCTION_IMUL] = SpvOpGroupNonUniformIMul,
        [IR_REDUCTION_IMIN] = SpvOpGroupNonUniformSMin,       [IR_REDUCTION_UMIN] = SpvOpGroupNonUniformUMin,
        [IR_REDUCTION_IMAX] = SpvOpGroupNonUniformSMax,       [IR_REDUCTION_UMAX] = SpvOpGroupNonUniformUMax,
        [IR_REDUCTION_IAND] = SpvOpGroupNonUniformBitwiseAnd, [IR_REDUCTION_IOR] = SpvOpGroupNonUniformBitwiseOr,
        [IR_REDUCTION_IXOR] = SpvOpGroupNonUniformBitwiseXor,
    };
    uint32_t type = integer_type(w, instr->bit_size), scope = constant(w, 32, SpvScopeSubgroup);
    if (instr->op == IR_OP_ELECT)
        return VALUE(w, SpvOpGroupNonUniformElect, type, scope);
    uint32_t x = source_id(instr, 0);
    switch (instr->op) {
    case IR_OP_VOTE_ANY: return VALUE(w, SpvOpGroupNonUniformAny, type, scope, x);
    case IR_OP_VOTE_ALL: return VALUE(w, SpvOpGroupNonUniformAll, type, scope, x);
    case IR_OP_BALLOT:
        return VALUE(w, SpvOpCompositeExtract, type, VALUE(w, SpvOpGroupNonUniformBallot, word_type(w, 4), scope, x),
                     0);
    case IR_OP_READ_FIRST_INVOCATION: return VALUE(w, SpvOpGroupNonUniformBroadcastFirst, type, scope, x);
    case IR_OP_READ_INVOCATION: return VALUE(w, SpvOpGroupNonUniformBroadcast, type, scope, x, source_id(instr, 1));
    case IR_OP_SHUFFLE: return VALUE(w, SpvOpGroupNonUniformShuffle, type, scope, x, source_id(instr, 1));
    default: break;
    }
    if (instr->attr[1])
        return VALUE(w, reductions[instr->attr[0]], type, scope, SpvGroupOperationClusteredReduce, x,
                     constant(w, 32, instr->attr[1]));
    return VALUE(w, reductions[instr->attr[0]], type, scope,
                 instr->op == IR_OP_REDUCE           ? SpvGroupOperationReduce
                 : instr->op == IR_OP_INCLUSIVE_SCAN ? SpvGroupOperationInclusiveScan
                                                     : SpvGroupOperationExclusiveScan,
                 x);
}

#define CORE(name, opcode) [IR_OP_##name] = {SpvOp##opcode}
#define LOGIC(name, opcode, logical) [IR_OP_##name] = {SpvOp##opcode, SpvOpLogical##logical}
#define GLSL(name, function) [IR_OP_##name] = {SpvOpExtInst, .extended = GLSLstd450##function}

/* clang-format off */
static const struct {
    uint16_t opcode, on_booleans, extended;
} direct[IR_OP_COUNT] = {
    CORE(BCSEL, Select), CORE(FNEG, FNegate), CORE(FADD, FAdd), CORE(FSUB, FSub), CORE(FMUL, FMul), CORE(FDIV, FDiv),
    GLSL(FABS, FAbs), GLSL(FSIGN, FSign), GLSL(FFLOOR, Floor), GLSL(FCEIL, Ceil), GLSL(FTRUNC, Trunc), GLSL(FFMA, Fma),
    GLSL(FROUND_EVEN, RoundEven), GLSL(FFRACT, Fract), GLSL(FMIN, FMin), GLSL(FMAX, FMax), GLSL(LDEXP, Ldexp),
    GLSL(FSAT, FClamp), CORE(FLT, FOrdLessThan), CORE(FGE, FOrdGreaterThanEqual), CORE(FEQ, FOrdEqual),
    CORE(FNEU, FUnordNotEqual), CORE(INEG, SNegate), CORE(IADD, IAdd), CORE(ISUB, ISub), CORE(IMUL, IMul),
    CORE(IDIV, SDiv), CORE(UDIV, UDiv), CORE(IREM, SRem), CORE(IMOD, SMod), CORE(UMOD, UMod), GLSL(IABS, SAbs),
    GLSL(ISIGN, SSign), GLSL(IMIN, SMin), GLSL(IMAX, SMax), GLSL(UMIN, UMin), GLSL(UMAX, UMax), LOGIC(INOT, Not, Not),
    LOGIC(IAND, BitwiseAnd, And), LOGIC(IOR, BitwiseOr, Or), LOGIC(IXOR, BitwiseXor, NotEqual), CORE(IEQ, IEqual),
    CORE(INE, INotEqual), CORE(ILT, SLessThan), CORE(IGE, SGreaterThanEqual), CORE(ULT, ULessThan),
    CORE(UGE, UGreaterThanEqual), CORE(ISHL, ShiftLeftLogical), CORE(ISHR, ShiftRightArithmetic),
    CORE(USHR, ShiftRightLogical), CORE(BITFIELD_REVERSE, BitReverse), CORE(BIT_COUNT, BitCount),
    GLSL(FIND_LSB, FindILsb), GLSL(UFIND_MSB, FindUMsb), GLSL(IFIND_MSB, FindSMsb), CORE(UBFE, BitFieldUExtract),
    CORE(IBFE, BitFieldSExtract), CORE(BITFIELD_INSERT, BitFieldInsert), CORE(F2F, FConvert), CORE(F2I, ConvertFToS),
    CORE(F2U, ConvertFToU), CORE(I2F, ConvertSToF), CORE(U2F, ConvertUToF), CORE(I2I, SConvert), CORE(U2U, UConvert),
};
/* clang-format on */

static uint32_t write_operand(struct writer *w, const struct ir_instr *instr, unsigned index)
{
    if (index == 1 && instr->op >= IR_OP_ISHL && instr->op <= IR_OP_USHR) {
        uint32_t mask = constant(w, 32, instr->bit_size - 1);
        return VALUE(w, SpvOpBitwiseAnd, word_type(w, 1), source_id(instr, index), mask);
    }
    if (ir_source_of(instr, index)->type.kind != IR_OPERAND_FLOAT)
        return source_id(instr, index);
    return VALUE(w, SpvOpBitcast, float_type(w, w->code[instr->src[index]].bit_size), source_id(instr, index));
}

static uint32_t write_direct(struct writer *w, const struct ir_instr *instr)
{
    if (!direct[instr->op].opcode)
        arena_fail(w->shader->arena, "%s has no SPIR-V form here", ir_op_infos[instr->op].name);
    bool is_float = ir_op_infos[instr->op].result.kind == IR_OPERAND_FLOAT;
    bool is_logical = instr->bit_size == 1 && direct[instr->op].on_booleans;
    uint32_t type = (is_float ? float_type : integer_type)(w, instr->bit_size);
    uint32_t words[8] = {is_logical ? direct[instr->op].on_booleans : direct[instr->op].opcode, type, w->glsl,
                         direct[instr->op].extended};
    unsigned count = words[0] == SpvOpExtInst ? 4 : 2;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        words[count++] = write_operand(w, instr, i);
    for (unsigned bound = 0; instr->op == IR_OP_FSAT && bound < 2; bound++)
        words[count++] = VALUE(w, SpvOpConvertUToF, type, constant(w, 32, bound));

    uint32_t result = add_result(w, &w->body, 2, words, count);
    if (is_float && (instr->flags & IR_EXACT))
        ADD(w, &w->decorations, SpvOpDecorate, result, SpvDecorationNoContraction);
    return is_float ? VALUE(w, SpvOpBitcast, integer_type(w, instr->bit_size), result) : result;
}

static uint32_t write_value(struct writer *w, const struct ir_instr *instr)
{
    unsigned bits = instr->bit_size;
    uint32_t type = integer_type(w, bits), x = instr->num_srcs ? source_id(instr, 0) : 0, *product;
    switch (instr->op) {
    case IR_OP_UNDEF: return VALUE(w, SpvOpUndef, type);
    case IR_OP_LOAD_SYSTEM_VALUE: return write_system_value(w, instr);
    case IR_OP_EXTRACT: return VALUE(w, SpvOpCompositeExtract, type, x, instr->attr[0]);
    case IR_OP_B2I: return VALUE(w, SpvOpSelect, type, x, constant(w, bits, 1), constant(w, bits, 0));
    case IR_OP_B2F:
        return VALUE(w, SpvOpSelect, type, x, constant(w, bits, ir_float_bits(1, bits)), constant(w, bits, 0));
    case IR_OP_PACK_64:
        return VALUE(w, SpvOpBitcast, type, VALUE(w, SpvOpCompositeConstruct, word_type(w, 2), x, source_id(instr, 1)));
    case IR_OP_UNPACK_64_LOW:
    case IR_OP_UNPACK_64_HIGH:
        return VALUE(w, SpvOpCompositeExtract, type, VALUE(w, SpvOpBitcast, word_type(w, 2), x),
                     instr->op == IR_OP_UNPACK_64_HIGH);
    case IR_OP_IMUL_HIGH:
    case IR_OP_UMUL_HIGH:
        product = &w->products[size_index(bits)];
        *product = *product ? *product : TYPE(w, SpvOpTypeStruct, type, type);
        x = VALUE(w, instr->op == IR_OP_IMUL_HIGH ? SpvOpSMulExtended : SpvOpUMulExtended, *product, x,
                  source_id(instr, 1));
        return VALUE(w, SpvOpCompositeExtract, type, x, 1);
    default: return ir_has_trait(instr, IR_TRAIT_CONVERGENT) ? write_subgroup(w, instr) : write_direct(w, instr);
    }
}

/* Ends a block, unless a jump has, and gives the sources of `way` to the phis after `target`. */
static void branch(struct writer *w, const struct ir_instr *way, ir_ref target, uint32_t block)
{
    if (ir_is_jump(way - 1))
        return;
    for (unsigned i = 0; i < way->num_srcs; i++)
        CODE(w, SpvOpStore, id_of(target + 1 + i, ID_SPARE), source_id(way, i));
    CODE(w, SpvOpBranch, block);
}

static void write_flow(struct writer *w, ir_ref ref)
{
    const struct ir_instr *instr = &w->code[ref];
    ir_ref start = instr->flow.start, end = w->code[start].flow.end;
    uint32_t merge = id_of(end, ID_VALUE), header = id_of(start, ID_SPARE), latch = id_of(end, ID_SPARE);
    switch (instr->op) {
    case IR_OP_IF:
        CODE(w, SpvOpSelectionMerge, merge, SpvSelectionControlMaskNone);
        CODE(w, SpvOpBranchConditional, source_id(instr, 0), id_of(ref, ID_VALUE), id_of(instr->flow.middle, ID_VALUE));
        break;
    case IR_OP_LOOP:
        branch(w, instr, ref, header);
        CODE(w, SpvOpLabel, header);
        CODE(w, SpvOpLoopMerge, merge, latch,
             instr->flags & IR_UNROLL ? SpvLoopControlUnrollMask
             : instr->flags           ? SpvLoopControlDontUnrollMask
                                      : 0);
        CODE(w, SpvOpBranch, id_of(ref, ID_VALUE));
        break;
    case IR_OP_END_LOOP:
        branch(w, instr, start, latch);
        CODE(w, SpvOpLabel, latch);
        CODE(w, SpvOpBranch, header);
        break;
    default: branch(w, instr, end, merge);
    }
    if (instr->op != IR_OP_BREAK)
        CODE(w, SpvOpLabel, id_of(ref, ID_VALUE));
}

static void write_instr(struct writer *w, ir_ref ref)
{
    const struct ir_instr *instr = &w->code[ref];
    uint32_t id = id_of(ref, ID_VALUE), type = 0;
    if (instr->components && instr->op != IR_OP_DESCRIPTOR)
        type = instr->components > 1 ? word_type(w, instr->components) : integer_type(w, instr->bit_size);

    if (instr->op == IR_OP_PHI) {
        uint32_t pointer_type = TYPE(w, SpvOpTypePointer, SpvStorageClassFunction, type);
        ADD(w, &w->locals, SpvOpVariable, pointer_type, id_of(ref, ID_SPARE), SpvStorageClassFunction);
        CODE(w, SpvOpLoad, type, id, id_of(ref, ID_SPARE));
    } else if (ir_has_trait(instr, IR_TRAIT_FLOW)) {
        write_flow(w, ref);
    } else if (instr->op == IR_OP_BARRIER) {
        uint32_t scope = constant(w, 32, SpvScopeWorkgroup);
        CODE(w, SpvOpControlBarrier, scope, scope,
             constant(w, 32, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask));
    } else if (instr->op != IR_OP_DESCRIPTOR) {
        uint32_t result = instr->op == IR_OP_LOAD_CONST               ? constant(w, instr->bit_size, instr->value)
                          : ir_op_infos[instr->op].offset_source >= 0 ? write_access(w, instr)
                                                                      : write_value(w, instr);
        if (result)
            CODE(w, SpvOpCopyObject, type, id, result);
    }
}

static void write_capabilities(struct writer *w, struct spirv_words *module, unsigned features)
{
    static const unsigned needs[][2] = {
        {SpvCapabilityShader},
        {SpvCapabilityGroupNonUniformVote},
        {SpvCapabilityGroupNonUniformBallot},
        {SpvCapabilityGroupNonUniformShuffle},
        {SpvCapabilityGroupNonUniformArithmetic},
        {SpvCapabilityGroupNonUniformClustered},
        {SpvCapabilityFloat16, RANDOM_FLOAT16},
        {SpvCapabilityFloat64, RANDOM_FLOAT64},
        {SpvCapabilityInt8, RANDOM_INT8},
        {SpvCapabilityStorageBuffer8BitAccess, RANDOM_INT8},
        {SpvCapabilityInt16, RANDOM_INT16},
        {SpvCapabilityStorageBuffer16BitAccess, RANDOM_INT16},
        {SpvCapabilityInt64, RANDOM_INT64},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(needs); i++) {
        if (!(needs[i][1] & ~features))
            ADD(w, module, SpvOpCapability, needs[i][0]);
    }
}

static void write_entry_point(struct writer *w, struct spirv_words *module)
{
    const uint16_t *size = w->shader->info.workgroup_size;
    uint32_t set[4], name;
    memcpy(set, (char[sizeof set]){"GLSL.std.450"}, sizeof set);
    memcpy(&name, "main", sizeof name);
    ADD(w, module, SpvOpExtInstImport, w->glsl, set[0], set[1], set[2], set[3]);
    ADD(w, module, SpvOpMemoryModel, SpvAddressingModelLogical, SpvMemoryModelGLSL450);
    uint32_t first = module->count;
    ADD(w, module, SpvOpEntryPoint, SpvExecutionModelGLCompute, w->main, name, 0);
    add_words(w, module, w->interface.items, w->interface.count);
    module->items[first] += w->interface.count << SpvWordCountShift;
    ADD(w, module, SpvOpExecutionMode, w->main, SpvExecutionModeLocalSize, size[0], size[1], size[2]);
}

struct spirv_words spirv_write(const struct ir_shader *shader, unsigned features)
{
    uint32_t first_free = id_of(shader->main.code.count, ID_VALUE);
    struct writer writer = {shader, shader->main.code.items, .glsl = first_free, .main = first_free + 1,
                            .next_id = first_free + 2};
    struct writer *w = &writer;
    w->shared = word_array(w, SpvStorageClassWorkgroup, shader->info.shared_size);
    w->scratch = word_array(w, SpvStorageClassPrivate, shader->info.scratch_size);
    uint32_t nothing = TYPE(w, SpvOpTypeVoid), signature = TYPE(w, SpvOpTypeFunction, nothing);
    ADD(w, &w->locals, SpvOpFunction, nothing, w->main, SpvFunctionControlMaskNone, signature);
    RESULT(w, &w->locals, 1, SpvOpLabel);
    ir_for_each (ref, &shader->main)
        write_instr(w, ref);
    CODE(w, SpvOpReturn);
    CODE(w, SpvOpFunctionEnd);

    struct spirv_words module = {0}, sections[] = {w->decorations, w->globals, w->locals, w->body};
    add_words(w, &module, (uint32_t[]){SpvMagicNumber, SPIRV_1_5, 0, w->next_id, 0}, 5);
    write_capabilities(w, &module, features);
    write_entry_point(w, &module);
    for (unsigned i = 0; i < ARRAY_SIZE(sections); i++)
        add_words(w, &module, sections[i].items, sections[i].count);
    return module;
}
