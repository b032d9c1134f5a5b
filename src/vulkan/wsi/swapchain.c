/* Swapchains. Presenting submits a copy of the image into memory that the display server can read: a linear dma-buf
 * if both sides have those, else shared pages. A device that can keep the image itself in such pages needs no copy.
 * Where the platform allows it, the swapchain's thread shows a frame once it is done, so that vkQueuePresentKHR does
 * not wait. */
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "vulkan/shared_file.h"
#include "vulkan/sync.h"
#include "vulkan/wsi/wsi.h"

/* Every GPU can import rows with this alignment. */
enum { DMA_BUF_PITCH_ALIGNMENT = 256 };

/* One on the display, one that waits for it, one that replaces that one, and one to draw to. */
enum { MAILBOX_IMAGES = 4 };

enum { RETRY_MICROSECONDS = 1000 };

struct swapchain_image {
    VkImage image;
    VkDeviceMemory memory;
    VkFence copied;  /* or without a copy, drawn */
    bool is_copying; /* the fence has been submitted since the image was last acquired */

    /* A headless swapchain has none of these, and an image that is shown in place only the first. */
    struct wsi_pixels pixels;
    struct vk_memory *staging; /* the dma-buf, or what the host copies to the pages */
    VkCommandBuffer copies[VK_MAX_QUEUE_FAMILIES];

    struct vk_frame frame; /* during vkQueuePresentKHR */
};

/* First in, first out. */
struct image_list {
    uint32_t count;
    uint8_t indices[WSI_MAX_IMAGES];
};

struct vk_swapchain {
    struct vk_object object;
    struct vk_device *device;
    struct vk_swapchain *next;           /* in the instance's list */
    const struct wsi_platform *platform; /* set once the window is open */
    struct wsi_window window;
    VkCommandPool pools[VK_MAX_QUEUE_FAMILIES];
    uint32_t image_count;
    struct swapchain_image images[WSI_MAX_IMAGES];
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct image_list idle;
    struct image_list queued; /* for the thread to show */
    struct image_list shown;  /* the server may hold their pixels */
    bool is_short;            /* the application has asked for an image, and none is idle */
    VkResult status;
    bool stopping;
};

VK_DEFINE_CASTS(vk_swapchain, VkSwapchainKHR)

static uint32_t pop_image(struct image_list *list)
{
    uint32_t index = list->indices[0];
    memmove(list->indices, list->indices + 1, --list->count);
    return index;
}

static void push_image(struct vk_swapchain *chain, struct image_list *list, uint32_t index)
{
    list->indices[list->count++] = index;
    pthread_cond_broadcast(&chain->changed);
}

/* A lost device is worse than any other error, of which the first stays, and those are worse than VK_SUBOPTIMAL_KHR. */
static VkResult worse(VkResult old, VkResult new)
{
    return new == VK_SUCCESS || (old < VK_SUCCESS && new != VK_ERROR_DEVICE_LOST) ? old : new;
}

static VkResult wait_for_copy(const struct vk_swapchain *chain, const struct swapchain_image *image, uint64_t timeout)
{
    return vk_WaitForFences(vk_device_to_handle(chain->device), 1, &image->copied, true, timeout);
}

/* Once a frame is submitted, no call can report a lack of memory for it. */
static VkResult finish_copy(const struct vk_swapchain *chain, const struct swapchain_image *image)
{
    VkResult result;
    while ((result = wait_for_copy(chain, image, UINT64_MAX)) != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST)
        usleep(RETRY_MICROSECONDS);
    return result;
}

/* The copy into any pages must be done. */
static VkResult show_image(struct vk_swapchain *chain, struct swapchain_image *image)
{
    if (image->pixels.data && image->staging)
        memcpy(image->pixels.data, image->staging->map, image->pixels.size);
    return chain->platform ? chain->platform->show(&chain->window, &image->pixels) : VK_SUCCESS;
}

static void collect_released_images(struct vk_swapchain *chain)
{
    for (uint32_t left = chain->shown.count; left; left--) {
        uint32_t index = pop_image(&chain->shown);
        push_image(chain, chain->images[index].pixels.held ? &chain->shown : &chain->idle, index);
    }
    chain->is_short &= !chain->idle.count;
}

/* In mailbox mode, a finished frame replaces the one before it. */
static bool is_replaced(const struct vk_swapchain *chain)
{
    return chain->window.mode == VK_PRESENT_MODE_MAILBOX_KHR && chain->queued.count > 1 &&
           wait_for_copy(chain, &chain->images[chain->queued.indices[1]], 0) == VK_SUCCESS;
}

/* The next two drop the lock while they talk to the server. */

static VkResult show_next_image(struct vk_swapchain *chain)
{
    const uint32_t index = chain->queued.indices[0];
    const bool is_skipped = chain->status < VK_SUCCESS || is_replaced(chain);
    pthread_mutex_unlock(&chain->lock);
    VkResult result = finish_copy(chain, &chain->images[index]);
    if (result == VK_SUCCESS && !is_skipped)
        result = show_image(chain, &chain->images[index]);
    pthread_mutex_lock(&chain->lock);
    push_image(chain, &chain->shown, pop_image(&chain->queued));
    return result;
}

static VkResult wait_for_server(struct vk_swapchain *chain)
{
    pthread_mutex_unlock(&chain->lock);
    VkResult result = chain->platform->wait(&chain->window, INT64_MAX);
    pthread_mutex_lock(&chain->lock);
    return result;
}

static void *show_queued_images(void *data)
{
    struct vk_swapchain *chain = data;
    pthread_mutex_lock(&chain->lock);
    while (chain->queued.count || !chain->stopping) {
        if (!chain->queued.count && !(chain->is_short && chain->shown.count && chain->status >= VK_SUCCESS)) {
            pthread_cond_wait(&chain->changed, &chain->lock);
            continue;
        }
        VkResult result = chain->queued.count ? show_next_image(chain) : wait_for_server(chain);
        chain->status = worse(chain->status, result);
        collect_released_images(chain);
    }
    pthread_mutex_unlock(&chain->lock);
    return NULL;
}

static bool is_own_device(const struct vk_properties *own, dev_t device)
{
    return device == makedev(own->renderMajor, own->renderMinor) ||
           (own->hasPrimary && device == makedev(own->primaryMajor, own->primaryMinor));
}

/* A server that draws with another device can only read system memory. */
static VkResult create_dma_buf(struct vk_swapchain *chain, struct swapchain_image *image, VkExtent2D extent)
{
    struct vk_device *device = chain->device;
    const uint32_t pitch = align_up((uint64_t)extent.width * WSI_PIXEL_SIZE, DMA_BUF_PITCH_ALIGNMENT);
    image->pixels = (struct wsi_pixels){extent, pitch, .size = (size_t)pitch * extent.height};
    const bool is_local = is_own_device(&device->physical->properties, chain->window.server_device);
    VK_TRY(vk_memory_create_displayed(device, image->pixels.size, is_local, &image->staging));
    int file;
    if (backend_memory_export(device, image->staging, &file) != VK_SUCCESS)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    return chain->platform->share_dma_buf(&chain->window, &image->pixels, file);
}

static VkResult create_pages(struct vk_swapchain *chain, struct swapchain_image *image, VkExtent2D extent,
                             uint32_t pitch, size_t size)
{
    struct vk_shared_file file;
    VK_TRY(vk_shared_file_create(&file, align_up(size, sysconf(_SC_PAGESIZE))));
    image->pixels = (struct wsi_pixels){extent, pitch, file.map, file.size};
    return chain->platform->share(&chain->window, &image->pixels, file.descriptor);
}

static VkResult bind_to_pages(struct vk_swapchain *chain, struct swapchain_image *image, VkExtent2D extent)
{
    const struct vk_image *own = vk_image_from_handle(image->image);
    const VkSubresourceLayout rows = backend_image_layout(own, &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT});
    VK_TRY(create_pages(chain, image, extent, rows.rowPitch, own->size));
    struct vk_memory *memory;
    VK_TRY(vk_memory_import(chain->device, image->pixels.data, image->pixels.size, &memory));
    image->memory = vk_memory_to_handle(memory);
    return vk_BindImageMemory(vk_device_to_handle(chain->device), image->image, image->memory, 0);
}

static VkResult create_pixels(struct vk_swapchain *chain, struct swapchain_image *image, VkExtent2D extent)
{
    if (chain->window.uses_dma_bufs) {
        VkResult result = create_dma_buf(chain, image, extent);
        if (result != VK_ERROR_FORMAT_NOT_SUPPORTED)
            return result;
        vk_memory_destroy(chain->device, image->staging);
        image->staging = NULL;
        chain->window.uses_dma_bufs = false;
    }
    const uint32_t pitch = extent.width * WSI_PIXEL_SIZE;
    VK_TRY(create_pages(chain, image, extent, pitch, (size_t)pitch * extent.height));
    return vk_memory_create(chain->device, image->pixels.size, VK_MEMORY_FOR_DRIVER, &image->staging);
}

static VkResult record_copy(struct vk_swapchain *chain, struct swapchain_image *image, uint32_t family)
{
    VkDevice device = vk_device_to_handle(chain->device);
    VkCommandPoolCreateInfo pool_info = {VK_TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family};
    if (!chain->pools[family])
        VK_TRY(vk_CreateCommandPool(device, &pool_info, NULL, &chain->pools[family]));
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = chain->pools[family],
                                        .commandBufferCount = 1};
    VK_TRY(vk_AllocateCommandBuffers(device, &info, &image->copies[family]));

    VkCommandBuffer cmd = image->copies[family];
    struct vk_buffer buffer = {.size = image->staging->size, .address = image->staging->address};
    VkBufferImageCopy copy = {.bufferRowLength = image->pixels.pitch / WSI_PIXEL_SIZE,
                              .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
                              .imageExtent = vk_image_from_handle(image->image)->extent};
    VK_TRY(vk_BeginCommandBuffer(cmd, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vk_CmdCopyImageToBuffer(cmd, image->image, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, vk_buffer_to_handle(&buffer), 1, &copy);
    return vk_EndCommandBuffer(cmd);
}

static VkResult create_image(struct vk_swapchain *chain, struct swapchain_image *image,
                             const VkSwapchainCreateInfoKHR *info)
{
    const struct vk_physical_device *physical = chain->device->physical;
    VkDevice device = vk_device_to_handle(chain->device);
    bool mutable = info->flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR;
    VkImageCreateInfo image_info = {
        VK_TYPE(IMAGE_CREATE_INFO),
        .flags = mutable ? VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT : 0,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info->imageFormat,
        .extent = {info->imageExtent.width, info->imageExtent.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = info->imageUsage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
    };
    VK_TRY(vk_CreateImage(device, &image_info, NULL, &image->image));
    VK_TRY(vk_CreateFence(device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO)}, NULL, &image->copied));
    if (chain->platform && physical->shows_images_in_place)
        return bind_to_pages(chain, image, info->imageExtent);

    VkMemoryAllocateInfo memory_info = {
        VK_TYPE(MEMORY_ALLOCATE_INFO),
        .allocationSize = vk_image_from_handle(image->image)->size,
        .memoryTypeIndex = lowest_bit(vk_memory_types_with(physical, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)),
    };
    VK_TRY(vk_AllocateMemory(device, &memory_info, NULL, &image->memory));
    VK_TRY(vk_BindImageMemory(device, image->image, image->memory, 0));
    if (!chain->platform)
        return VK_SUCCESS;

    VK_TRY(create_pixels(chain, image, info->imageExtent));
    for (uint32_t i = 0; i < chain->device->queue_count; i++) {
        uint32_t family = chain->device->queues[i]->family;
        if (!image->copies[family])
            VK_TRY(record_copy(chain, image, family));
    }
    return VK_SUCCESS;
}

static void destroy_image(struct vk_swapchain *chain, struct swapchain_image *image)
{
    VkDevice device = vk_device_to_handle(chain->device);
    vk_DestroyImage(device, image->image, NULL);
    vk_FreeMemory(device, image->memory, NULL);
    vk_DestroyFence(device, image->copied, NULL);
    vk_memory_destroy(chain->device, image->staging);
    if (image->pixels.size)
        chain->platform->unshare(&chain->window, &image->pixels);
    if (image->pixels.data)
        munmap(image->pixels.data, image->pixels.size);
}

static bool has_same_window(const struct vk_swapchain *first, const struct vk_swapchain *second)
{
    return first->platform == second->platform &&
           (first->platform ? first->platform->is_same_window(first->window.surface, second->window.surface)
                            : first->window.surface == second->window.surface);
}

/* A window has one swapchain that is not retired. */
static VkResult claim_window(struct vk_swapchain *chain)
{
    struct vk_instance *instance = chain->device->physical->instance;
    pthread_mutex_lock(&instance->lock);
    struct vk_swapchain **link = &instance->swapchains;
    while (*link && !has_same_window(*link, chain))
        link = &(*link)->next;
    const bool is_free = !*link;
    if (is_free)
        *link = chain;
    pthread_mutex_unlock(&instance->lock);
    if (!is_free)
        vk_report_error(instance, "cannot create the swapchain: the window has one, which oldSwapchain does not name");
    return is_free ? VK_SUCCESS : VK_ERROR_NATIVE_WINDOW_IN_USE_KHR;
}

static void release_window(const struct vk_swapchain *chain)
{
    struct vk_instance *instance = chain->device->physical->instance;
    pthread_mutex_lock(&instance->lock);
    struct vk_swapchain **link = &instance->swapchains;
    while (*link && *link != chain)
        link = &(*link)->next;
    if (*link)
        *link = chain->next;
    pthread_mutex_unlock(&instance->lock);
}

void vk_DestroySwapchain(VkDevice device, VkSwapchainKHR handle, const VkAllocationCallbacks *allocator)
{
    struct vk_swapchain *chain = vk_swapchain_from_handle(handle);
    if (!chain)
        return;
    release_window(chain);
    pthread_mutex_lock(&chain->lock);
    chain->stopping = true;
    pthread_cond_broadcast(&chain->changed);
    pthread_mutex_unlock(&chain->lock);
    if (chain->has_thread)
        pthread_join(chain->thread, NULL);
    for (uint32_t i = 0; i < chain->image_count; i++)
        if (chain->images[i].is_copying)
            finish_copy(chain, &chain->images[i]);

    for (uint32_t family = 0; family < VK_MAX_QUEUE_FAMILIES; family++)
        vk_DestroyCommandPool(device, chain->pools[family], NULL);
    for (uint32_t i = 0; i < chain->image_count; i++)
        destroy_image(chain, &chain->images[i]);
    if (chain->platform)
        chain->platform->close(&chain->window);
    pthread_mutex_destroy(&chain->lock);
    pthread_cond_destroy(&chain->changed);
    vk_object_destroy(chain->device, allocator, chain);
}

/* A surface's limits follow its window, which on X11 may be larger than any image. */
static VkResult check_extent(const struct vk_physical_device *physical, VkExtent2D extent)
{
    const uint32_t largest = physical->properties.maxImageDimension2D;
    if (extent.width && extent.height && MAX(extent.width, extent.height) <= largest)
        return VK_SUCCESS;
    vk_report_error(physical->instance, "cannot create the swapchain: it is %u x %u, and a side must be from 1 to %u",
                    extent.width, extent.height, largest);
    return VK_ERROR_INITIALIZATION_FAILED;
}

static VkResult open_window(struct vk_swapchain *chain, const VkSwapchainCreateInfoKHR *info)
{
    const struct vk_physical_device *physical = chain->device->physical;
    chain->window.mode = info->presentMode;
    chain->window.has_alpha = info->compositeAlpha == VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR;
    chain->window.surface = wsi_surface_from_handle(info->surface);
    chain->window.uses_dma_bufs = physical->extensions.EXT_external_memory_dma_buf;
    const struct wsi_platform *platform;
    if (!wsi_find_platform(physical->instance, chain->window.surface, &platform))
        return VK_ERROR_INITIALIZATION_FAILED;
    struct vk_swapchain *retired = vk_swapchain_from_handle(info->oldSwapchain);
    const bool is_successor =
        retired && retired->device == chain->device && retired->window.surface == chain->window.surface;
    if (platform)
        VK_TRY(platform->open(&chain->window, is_successor ? &retired->window : NULL));
    chain->platform = platform;
    return claim_window(chain);
}

static VkResult init_swapchain(struct vk_swapchain *chain, const VkSwapchainCreateInfoKHR *info)
{
    if (chain->device->lost)
        return VK_ERROR_DEVICE_LOST;
    VK_TRY(check_extent(chain->device->physical, info->imageExtent));
    VK_TRY(open_window(chain, info));

    const bool is_mailbox = info->presentMode == VK_PRESENT_MODE_MAILBOX_KHR;
    chain->image_count = CLAMP(info->minImageCount, is_mailbox ? MAILBOX_IMAGES : 1u, (uint32_t)WSI_MAX_IMAGES);
    for (uint32_t i = 0; i < chain->image_count; i++) {
        VK_TRY(create_image(chain, &chain->images[i], info));
        push_image(chain, &chain->idle, i);
    }
    if (chain->platform && chain->platform->shows_at_once)
        return VK_SUCCESS;
    VK_TRY(vk_start_thread(&chain->thread, show_queued_images, chain));
    chain->has_thread = true;
    return VK_SUCCESS;
}

/* The old swapchain's frames come first, or a late one would cover a new one. */
static void retire(struct vk_swapchain *chain)
{
    release_window(chain);
    pthread_mutex_lock(&chain->lock);
    while (chain->queued.count)
        pthread_cond_wait(&chain->changed, &chain->lock);
    pthread_mutex_unlock(&chain->lock);
}

VkResult vk_CreateSwapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                            const VkAllocationCallbacks *allocator, VkSwapchainKHR *handle)
{
    if (info->oldSwapchain)
        retire(vk_swapchain_from_handle(info->oldSwapchain));
    struct vk_swapchain *chain = vk_object_create(vk_device_from_handle(device), allocator, sizeof *chain);
    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    chain->device = vk_device_from_handle(device);
    pthread_mutex_init(&chain->lock, NULL);
    pthread_cond_init(&chain->changed, NULL);

    VkResult result = init_swapchain(chain, info);
    if (result == VK_SUCCESS)
        *handle = vk_swapchain_to_handle(chain);
    else
        vk_DestroySwapchain(device, vk_swapchain_to_handle(chain), allocator);
    return result;
}

VkResult vk_GetSwapchainImages(UNUSED VkDevice device, VkSwapchainKHR handle, uint32_t *count, VkImage *images)
{
    const struct vk_swapchain *chain = vk_swapchain_from_handle(handle);
    *count = images ? MIN(*count, chain->image_count) : chain->image_count;
    for (uint32_t i = 0; images && i < *count; i++)
        images[i] = chain->images[i].image;
    return *count < chain->image_count ? VK_INCOMPLETE : VK_SUCCESS;
}

uint64_t vk_swapchain_image_address(const VkBindImageMemorySwapchainInfoKHR *info)
{
    return vk_image_from_handle(vk_swapchain_from_handle(info->swapchain)->images[info->imageIndex].image)->address;
}

/* Returns false once the deadline has passed. The caller holds the lock. */
static bool wait_for_idle_image(struct vk_swapchain *chain, uint64_t deadline)
{
    if (chain->has_thread) {
        chain->is_short = true;
        pthread_cond_broadcast(&chain->changed);
        return vk_wait_condition(&chain->changed, &chain->lock, deadline);
    }
    VkResult result = chain->platform->wait(&chain->window, deadline);
    if (result < VK_SUCCESS)
        chain->status = result;
    collect_released_images(chain);
    return result == VK_SUCCESS;
}

/* A server may release a dma-buf that it has skipped before the copy into it is done. The caller holds the lock. */
static VkResult take_idle_image(struct vk_swapchain *chain, uint64_t deadline, VkSemaphore semaphore, VkFence fence,
                                uint32_t *index)
{
    while (!chain->idle.count && chain->status >= VK_SUCCESS && wait_for_idle_image(chain, deadline))
        continue;
    if (chain->device->lost)
        return VK_ERROR_DEVICE_LOST;
    if (chain->status < VK_SUCCESS || !chain->idle.count)
        return worse(chain->status, VK_TIMEOUT);
    struct swapchain_image *image = &chain->images[chain->idle.indices[0]];
    if (image->is_copying)
        VK_TRY(wait_for_copy(chain, image, clock_time_left(deadline)));
    image->is_copying = false;
    VK_TRY(vk_signal_now(chain->device, semaphore, fence));
    *index = pop_image(&chain->idle);
    return chain->status;
}

VkResult vk_AcquireNextImage(UNUSED VkDevice device, VkSwapchainKHR handle, uint64_t timeout, VkSemaphore semaphore,
                             VkFence fence, uint32_t *index)
{
    struct vk_swapchain *chain = vk_swapchain_from_handle(handle);
    pthread_mutex_lock(&chain->lock);
    VkResult result = take_idle_image(chain, clock_deadline(timeout), semaphore, fence, index);
    pthread_mutex_unlock(&chain->lock);
    return result == VK_TIMEOUT && !timeout ? VK_NOT_READY : result;
}

VkResult vk_AcquireNextImage2(VkDevice device, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    return vk_AcquireNextImage(device, info->swapchain, info->timeout, info->semaphore, info->fence, index);
}

static struct vk_frame *prepare_frame(const struct vk_queue *queue, struct swapchain_image *image,
                                      const struct vk_frame *next)
{
    vk_ResetFences(vk_device_to_handle(queue->device), 1, &image->copied);
    const struct vk_memory *displayed = image->staging && image->staging->sharing ? image->staging : NULL;
    image->frame = (struct vk_frame){next, image->copies[queue->family], displayed, image->copied};
    return &image->frame;
}

/* The image's frame has been submitted. */
static VkResult present_image(struct vk_swapchain *chain, uint32_t index)
{
    struct swapchain_image *image = &chain->images[index];
    pthread_mutex_lock(&chain->lock);
    image->is_copying = true;
    if (chain->has_thread) {
        push_image(chain, &chain->queued, index);
    } else {
        VkResult copied = image->frame.displayed ? VK_SUCCESS : finish_copy(chain, image);
        chain->status = worse(chain->status, copied ?: show_image(chain, image));
        push_image(chain, &chain->shown, index);
        collect_released_images(chain);
    }
    VkResult result = chain->status;
    pthread_mutex_unlock(&chain->lock);
    return result;
}

/* A lack of memory must leave every swapchain and semaphore as it was, so all frames are submitted together. */
VkResult vk_QueuePresent(VkQueue handle, const VkPresentInfoKHR *info)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    const struct vk_frame *frames = NULL;
    for (uint32_t i = info->swapchainCount; i-- > 0;)
        frames = prepare_frame(queue, &vk_swapchain_from_handle(info->pSwapchains[i])->images[info->pImageIndices[i]],
                               frames);
    const VkResult submitted = vk_queue_submit_frames(queue, info->waitSemaphoreCount, info->pWaitSemaphores, frames);

    VkResult worst = VK_SUCCESS;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        VkResult result =
            submitted ?: present_image(vk_swapchain_from_handle(info->pSwapchains[i]), info->pImageIndices[i]);
        if (info->pResults)
            info->pResults[i] = result;
        worst = worse(worst, result);
    }
    return worst;
}
