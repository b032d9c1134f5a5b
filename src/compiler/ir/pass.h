/* Runs a pass by name, so that it can be printed, timed, skipped and checked. */
#pragma once

#include "compiler/ir/ir.h"

/* Calls `pass(shader, ...)`, which returns whether it changed anything, and gives that result. */
#define IR_PASS(shader, ...) IR_PASS_EXPANDED(shader, __VA_ARGS__)
#define IR_PASS_EXPANDED(shader, pass, ...) pass(shader, ##__VA_ARGS__)

/* The same, for a pass that only improves the code, which NIR_SKIP may therefore leave out. */
#define IR_OPTIONAL_PASS(shader, ...) IR_PASS_EXPANDED(shader, __VA_ARGS__)
