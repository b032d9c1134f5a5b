/* What the fuzz targets share, and libFuzzer's side of the contract. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The word that names a module's generator means nothing to the reader, so here it picks the target and the options. */
enum { SPIRV_SETTINGS_WORD = 2, SPIRV_HEADER_WORDS = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);
