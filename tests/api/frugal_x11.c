/* Makes the X server look like one that offers less. */
#include "frugal_x11.h"

#include <xcb/present.h>
#include <xcb/shm.h>

#include "stand_in.h"

struct frugal_x11 frugal_x11;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT uint32_t xcb_get_maximum_request_length(xcb_connection_t *connection)
{
    return frugal_x11.longest_request ?: NEXT(xcb_get_maximum_request_length)(connection);
}

EXPORT xcb_void_cookie_t xcb_put_image_checked(xcb_connection_t *connection, uint8_t format, xcb_drawable_t target,
                                               xcb_gcontext_t context, uint16_t width, uint16_t height, int16_t x,
                                               int16_t y, uint8_t padding, uint8_t depth, uint32_t size,
                                               const uint8_t *data)
{
    frugal_x11.faults +=
        (sizeof(xcb_put_image_request_t) + size) / sizeof(uint32_t) > xcb_get_maximum_request_length(connection);
    return NEXT(xcb_put_image_checked)(connection, format, target, context, width, height, x, y, padding, depth, size,
                                       data);
}

EXPORT xcb_shm_query_version_reply_t *xcb_shm_query_version_reply(xcb_connection_t *connection,
                                                                  xcb_shm_query_version_cookie_t cookie,
                                                                  xcb_generic_error_t **error)
{
    xcb_shm_query_version_reply_t *reply = NEXT(xcb_shm_query_version_reply)(connection, cookie, error);
    if (reply && frugal_x11.longest_request)
        reply->minor_version = 1;
    return reply;
}

EXPORT xcb_void_cookie_t xcb_shm_attach_fd_checked(xcb_connection_t *connection, xcb_shm_seg_t segment, int32_t file,
                                                   uint8_t is_read_only)
{
    frugal_x11.faults += frugal_x11.longest_request != 0;
    return NEXT(xcb_shm_attach_fd_checked)(connection, segment, file, is_read_only);
}

/* The server refuses a request for no window, as it would one for which it has no memory. */
EXPORT xcb_void_cookie_t xcb_present_notify_msc_checked(xcb_connection_t *connection, xcb_window_t window,
                                                        uint32_t serial, uint64_t target, uint64_t divisor,
                                                        uint64_t remainder)
{
    return NEXT(xcb_present_notify_msc_checked)(connection, frugal_x11.longest_request ? XCB_NONE : window, serial,
                                                target, divisor, remainder);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
