/* What SPIR-V's JSON grammar says about opcodes and names; generate_grammar.py writes the tables. */
#pragma once

#include "util/macros.h"

enum spirv_family {
    SPIRV_FAMILY_UNKNOWN,
    SPIRV_FAMILY_DEBUG,
    SPIRV_FAMILY_ANNOTATION,
    SPIRV_FAMILY_TYPE,
    SPIRV_FAMILY_CONSTANT,
    SPIRV_FAMILY_MEMORY,
    SPIRV_FAMILY_COMPOSITE,
    SPIRV_FAMILY_IMAGE,
    SPIRV_FAMILY_CONVERSION,
    SPIRV_FAMILY_ARITHMETIC,
    SPIRV_FAMILY_DERIVATIVE,
    SPIRV_FAMILY_ATOMIC,
    SPIRV_FAMILY_BARRIER,
    SPIRV_FAMILY_SUBGROUP,
    SPIRV_FAMILY_OTHER,
};

struct spirv_opcode {
    uint8_t family; /* enum spirv_family */
    uint8_t min_words;
    bool has_type, has_result;
};

extern const struct spirv_opcode spirv_opcodes[];
extern const uint32_t spirv_opcode_count;

/* Each gives NULL for a number that the grammar lacks. */
const char *spirv_opcode_name(uint32_t value);
const char *spirv_glsl_name(uint32_t value);
const char *spirv_capability_name(uint32_t value);
const char *spirv_execution_model_name(uint32_t value);
const char *spirv_execution_mode_name(uint32_t value);
const char *spirv_storage_class_name(uint32_t value);
const char *spirv_builtin_name(uint32_t value);
