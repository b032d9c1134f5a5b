/* A program that finds a device and presents to two windows of the X server in DISPLAY, for tests that make one of the
 * driver's calls fail. It makes a command again if that has run out of memory, and fails the test unless it then
 * works. */
#pragma once

#include "gpu.h"

/* Returns the error that there was, if any. */
VkResult run_window_program(const VkAllocationCallbacks *allocator);
