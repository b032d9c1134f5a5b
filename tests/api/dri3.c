/* Adds DRI3 to an X server that has none. */
#include "dri3.h"

#include <fcntl.h>
#include <stdlib.h>
#include <xcb/dri3.h>
#include <xcb/present.h>

#include "dma_buf_reader.h"
#include "stand_in.h"

enum { MAX_PIXMAPS = 256, BITS_PER_PIXEL = 32, MINOR_WITH_MODIFIERS = 2 };

struct dri3 dri3;

static struct shared_pixmap {
    xcb_pixmap_t id;
    int dma_buf;
    uint32_t pitch;
    uint8_t depth;
    VkExtent2D size;
} pixmaps[MAX_PIXMAPS];
static atomic_uint pixmap_count;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter) */

EXPORT const xcb_query_extension_reply_t *xcb_get_extension_data(xcb_connection_t *connection,
                                                                 xcb_extension_t *extension)
{
    static const xcb_query_extension_reply_t offered = {.present = true};
    return extension == &xcb_dri3_id && dri3.is_offered ? &offered
                                                        : NEXT(xcb_get_extension_data)(connection, extension);
}

EXPORT xcb_dri3_query_version_cookie_t xcb_dri3_query_version(UNUSED xcb_connection_t *connection,
                                                              UNUSED uint32_t major, uint32_t minor)
{
    return (xcb_dri3_query_version_cookie_t){MIN(minor, dri3.minor_version)};
}

EXPORT xcb_dri3_query_version_reply_t *xcb_dri3_query_version_reply(UNUSED xcb_connection_t *connection,
                                                                    xcb_dri3_query_version_cookie_t cookie,
                                                                    UNUSED xcb_generic_error_t **error)
{
    xcb_dri3_query_version_reply_t *reply = malloc(sizeof *reply);
    if (reply)
        *reply = (xcb_dri3_query_version_reply_t){.major_version = 1, .minor_version = cookie.sequence};
    return reply;
}

EXPORT xcb_dri3_open_cookie_t xcb_dri3_open(UNUSED xcb_connection_t *connection, UNUSED xcb_drawable_t drawable,
                                            UNUSED uint32_t provider)
{
    return (xcb_dri3_open_cookie_t){0};
}

/* libxcb puts a reply's descriptors behind it. */
EXPORT xcb_dri3_open_reply_t *xcb_dri3_open_reply(UNUSED xcb_connection_t *connection,
                                                  UNUSED xcb_dri3_open_cookie_t cookie,
                                                  UNUSED xcb_generic_error_t **error)
{
    xcb_dri3_open_reply_t *reply = calloc(1, sizeof *reply + sizeof(int));
    if (reply) {
        reply->nfd = 1;
        *(int *)(reply + 1) = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
    }
    return reply;
}

/* The server refuses a pixmap of no size, as it would a buffer that it cannot import. */
static xcb_void_cookie_t create_pixmap(xcb_connection_t *connection, xcb_window_t window, struct shared_pixmap pixmap)
{
    dri3.faults += pixmap.pitch < pixmap.size.width * sizeof(uint32_t) ||
                   lseek(pixmap.dma_buf, 0, SEEK_END) < (off_t)pixmap.pitch * pixmap.size.height;
    if (dri3.refuses_buffers) {
        close(pixmap.dma_buf);
    } else {
        pixmaps[pixmap_count % MAX_PIXMAPS] = pixmap;
        pixmap_count++;
    }
    return xcb_create_pixmap_checked(connection, pixmap.depth, pixmap.id, window,
                                     dri3.refuses_buffers ? 0 : pixmap.size.width, pixmap.size.height);
}

EXPORT xcb_void_cookie_t xcb_dri3_pixmap_from_buffer_checked(xcb_connection_t *connection, xcb_pixmap_t id,
                                                             xcb_drawable_t window, uint32_t size, uint16_t width,
                                                             uint16_t height, uint16_t pitch, uint8_t depth,
                                                             uint8_t bits, int32_t dma_buf)
{
    dri3.faults += bits != BITS_PER_PIXEL || size < (uint32_t)pitch * height;
    return create_pixmap(connection, window, (struct shared_pixmap){id, dma_buf, pitch, depth, {width, height}});
}

EXPORT xcb_void_cookie_t xcb_dri3_pixmap_from_buffers_checked(
    xcb_connection_t *connection, xcb_pixmap_t id, xcb_window_t window, uint8_t plane_count, uint16_t width,
    uint16_t height, uint32_t pitch, uint32_t offset, UNUSED uint32_t pitch1, UNUSED uint32_t offset1,
    UNUSED uint32_t pitch2, UNUSED uint32_t offset2, UNUSED uint32_t pitch3, UNUSED uint32_t offset3, uint8_t depth,
    uint8_t bits, uint64_t modifier, const int32_t *dma_bufs)
{
    dri3.faults +=
        dri3.minor_version < MINOR_WITH_MODIFIERS || plane_count != 1 || offset || modifier || bits != BITS_PER_PIXEL;
    return create_pixmap(connection, window, (struct shared_pixmap){id, dma_bufs[0], pitch, depth, {width, height}});
}

static struct shared_pixmap *find_pixmap(xcb_pixmap_t id)
{
    for (uint32_t i = 0; i < MIN((uint32_t)pixmap_count, MAX_PIXMAPS); i++) {
        if (pixmaps[i].id == id)
            return &pixmaps[i];
    }
    return NULL;
}

EXPORT xcb_void_cookie_t xcb_free_pixmap_checked(xcb_connection_t *connection, xcb_pixmap_t id)
{
    struct shared_pixmap *pixmap = find_pixmap(id);
    if (pixmap) {
        close(pixmap->dma_buf);
        pixmap->id = XCB_NONE;
    }
    return NEXT(xcb_free_pixmap_checked)(connection, id);
}

static bool fill_pixmap(xcb_connection_t *connection, const struct shared_pixmap *pixmap)
{
    const VkExtent2D size = pixmap->size;
    const uint32_t bytes = size.width * size.height * sizeof(uint32_t), context = xcb_generate_id(connection);
    uint32_t *pixels = malloc(bytes);
    const bool is_read = pixels && read_dma_buf(pixmap->dma_buf, pixmap->pitch, size, pixels);
    if (is_read) {
        xcb_create_gc(connection, context, pixmap->id, 0, NULL);
        xcb_put_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, pixmap->id, context, size.width, size.height, 0, 0, 0,
                      pixmap->depth, bytes, (const uint8_t *)pixels);
        xcb_free_gc(connection, context);
    }
    free(pixels);
    return is_read;
}

EXPORT xcb_void_cookie_t xcb_present_pixmap_checked(xcb_connection_t *connection, xcb_window_t window, xcb_pixmap_t id,
                                                    uint32_t serial, xcb_xfixes_region_t valid,
                                                    xcb_xfixes_region_t update, int16_t x, int16_t y,
                                                    xcb_randr_crtc_t crtc, xcb_sync_fence_t wait, xcb_sync_fence_t idle,
                                                    uint32_t options, uint64_t target, uint64_t divisor,
                                                    uint64_t remainder, uint32_t notify_count,
                                                    const xcb_present_notify_t *notifies)
{
    const struct shared_pixmap *pixmap = find_pixmap(id);
    if (pixmap) {
        dri3.faults += !fill_pixmap(connection, pixmap);
        dri3.presented++;
    }
    return NEXT(xcb_present_pixmap_checked)(connection, window, id, serial, valid, update, x, y, crtc, wait, idle,
                                            options, target, divisor, remainder, notify_count, notifies);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter) */
