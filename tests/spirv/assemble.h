/* Turns SPIR-V assembly into a module, and loads one as a device would. */
#pragma once

#include <stdio.h>

#include "gpu.h"
#include "scoria/compiler.h"

/* The words last until the next call. Ids that are numbers keep them. */
struct gpu_shader assemble(const char *text);

/* For text that is generated: write to the file, and assemble_end() assembles it. */
FILE *assemble_begin(void);
struct gpu_shader assemble_end(FILE *file);

/* Runs compiler_load() and the validator. Gives NULL if that fails, with the cause in the arena's message. */
struct ir_shader *load(struct arena *arena, struct gpu_shader module);

unsigned count_ops(const struct ir_shader *shader, enum ir_op op);

/* What a compute shader with one storage buffer needs, in parts to put its own declarations between. */
#define MODULE_MODEL "%glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450\n"
#define MODULE_HEAD "OpCapability Shader\n" MODULE_MODEL
#define MODULE_TYPES                                                                                \
    "OpDecorate %index_variable BuiltIn LocalInvocationIndex\n"                                     \
    "OpDecorate %words ArrayStride 4\n"                                                             \
    "OpDecorate %block Block OpMemberDecorate %block 0 Offset 0\n"                                  \
    "OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0\n"                             \
    "%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool\n"                        \
    "%uint = OpTypeInt 32 0 %int = OpTypeInt 32 1 %float = OpTypeFloat 32\n"                        \
    "%true = OpConstantTrue %bool %false = OpConstantFalse %bool\n"                                 \
    "%u0 = OpConstant %uint 0 %u1 = OpConstant %uint 1\n"                                           \
    "%u2 = OpConstant %uint 2 %u3 = OpConstant %uint 3\n"                                           \
    "%words = OpTypeRuntimeArray %uint %block = OpTypeStruct %words\n"                              \
    "%to_block = OpTypePointer StorageBuffer %block %to_word = OpTypePointer StorageBuffer %uint\n" \
    "%to_input = OpTypePointer Input %uint %to_local = OpTypePointer Function %uint\n"              \
    "%buffer = OpVariable %to_block StorageBuffer %index_variable = OpVariable %to_input Input\n"
#define MODULE_ENTRY(invocations)                             \
    "OpEntryPoint GLCompute %main \"main\" %index_variable\n" \
    "OpExecutionMode %main LocalSize " #invocations " 1 1\n"
