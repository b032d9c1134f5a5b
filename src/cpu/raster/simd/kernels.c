/* The table of this width's kernels. */
#include "cpu/raster/simd/vector.h"

const struct raster_kernels FOR_WIDTH(raster_kernels) = {
    .width = WIDTH,
    .fetch = FOR_WIDTH(raster_fetch),
    .project = FOR_WIDTH(raster_project),
    .bin_triangles = FOR_WIDTH(raster_bin_triangles),
    .draw_triangles = FOR_WIDTH(raster_draw_triangles),
};

#ifndef __AVX512F__
/* A lane's place is the number of lanes before it in the mask. */
#define PLACE(mask, lane) (((mask) >> (lane)&1u) * (lane) << 4 * __builtin_popcount((mask) & (BIT(lane) - 1)))
#define ORDER(mask)                                                                                        \
    (PLACE(mask, 1) | PLACE(mask, 2) | PLACE(mask, 3) | PLACE(mask, 4) | PLACE(mask, 5) | PLACE(mask, 6) | \
     PLACE(mask, 7))
#define ORDERS_4(mask) ORDER(mask), ORDER((mask) + 1), ORDER((mask) + 2), ORDER((mask) + 3)
#define ORDERS_16(mask) ORDERS_4(mask), ORDERS_4((mask) + 4), ORDERS_4((mask) + 8), ORDERS_4((mask) + 12)
#define ORDERS_64(mask) ORDERS_16(mask), ORDERS_16((mask) + 16), ORDERS_16((mask) + 32), ORDERS_16((mask) + 48)

const uint32_t raster_compress_orders[1 << WIDTH] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
#endif
