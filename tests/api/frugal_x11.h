/* Makes the X server look like one that offers less, by standing in for some calls of libxcb in this program. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

extern struct frugal_x11 {
    uint32_t longest_request; /* in words. Unless it is 0, MIT-SHM is too old for files, and Present has no memory. */
    atomic_uint faults;
} frugal_x11;
