/* VkPipelineCache: a hash table of entries. Its data is Vulkan's header and then those entries. */
#include "vulkan/pipeline_cache.h"

enum { FIRST_BUCKET_COUNT = 16 };

/* Its entry follows. */
struct node {
    struct node *next;
};

struct vk_pipeline_cache {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    pthread_mutex_t lock; /* never held during a compile */
    struct node **buckets;
    size_t bucket_count, entry_count; /* the first is a power of two */
};

#define for_each_node(node, cache)                                                                             \
    for (struct node **bucket = (cache)->buckets; bucket < (cache)->buckets + (cache)->bucket_count; bucket++) \
        for (struct node * (node) = *bucket, *next; (node) && (next = (node)->next, true); (node) = next)

static struct cache_entry *entry_of(struct node *node)
{
    return (struct cache_entry *)(node + 1);
}

static const struct cache_entry *find(const struct vk_pipeline_cache *cache, struct cache_key key)
{
    struct node *node = cache->buckets[key.words[0] & (cache->bucket_count - 1)];
    while (node && !cache_keys_equal(entry_of(node)->key, key))
        node = node->next;
    return node ? entry_of(node) : NULL;
}

const struct cache_entry *vk_pipeline_cache_find(struct vk_pipeline_cache *cache, struct cache_key key)
{
    pthread_mutex_lock(&cache->lock);
    const struct cache_entry *entry = find(cache, key);
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

static void link_node(struct node **buckets, size_t bucket_count, struct node *node)
{
    struct node **bucket = &buckets[entry_of(node)->key.words[0] & (bucket_count - 1)];
    node->next = *bucket;
    *bucket = node;
}

static bool grow(struct vk_pipeline_cache *cache)
{
    const size_t count = MAX(2 * cache->bucket_count, FIRST_BUCKET_COUNT);
    struct node **buckets = vk_alloc(&cache->allocator, count * sizeof(void *), VK_SYSTEM_ALLOCATION_SCOPE_CACHE);
    if (!buckets)
        return false;
    if (cache->buckets) {
        for_each_node (node, cache)
            link_node(buckets, count, node);
    }
    vk_free(&cache->allocator, cache->buckets);
    cache->buckets = buckets;
    cache->bucket_count = count;
    return true;
}

bool vk_pipeline_cache_add(struct vk_pipeline_cache *cache, const void *entry, size_t size)
{
    struct node *node = vk_alloc(&cache->allocator, sizeof *node + size, VK_SYSTEM_ALLOCATION_SCOPE_CACHE);
    if (!node)
        return false;
    memcpy(entry_of(node), entry, size);

    pthread_mutex_lock(&cache->lock);
    const bool known = find(cache, entry_of(node)->key);
    const bool added = !known && (cache->entry_count < cache->bucket_count || grow(cache));
    if (added) {
        link_node(cache->buckets, cache->bucket_count, node);
        cache->entry_count++;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!added)
        vk_free(&cache->allocator, node);
    return known || added;
}

static VkPipelineCacheHeaderVersionOne make_header(VkDevice device)
{
    const struct vk_properties *properties = &vk_device_from_handle(device)->physical->properties;
    VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, properties->vendorID,
                                              properties->deviceID};
    memcpy(header.pipelineCacheUUID, properties->pipelineCacheUUID, VK_UUID_SIZE);
    return header;
}

/* Data from another build or device is ignored, and so is all from the first damaged entry on. */
static bool add_data(VkDevice device, struct vk_pipeline_cache *cache, const char *data, size_t size)
{
    const VkPipelineCacheHeaderVersionOne header = make_header(device);
    if (size < sizeof header || memcmp(data, &header, sizeof header) != 0)
        return true;
    for (size_t offset = sizeof header, length; (length = cache_entry_check(data + offset, size - offset));
         offset += length) {
        if (!vk_pipeline_cache_add(cache, data + offset, length))
            return false;
    }
    return true;
}

VkResult vk_CreatePipelineCache(VkDevice device_handle, const VkPipelineCacheCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineCache *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_pipeline_cache *cache = vk_object_create(device, allocator, sizeof *cache);
    if (!cache)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    cache->allocator = *vk_choose_allocator(allocator, &device->allocator);
    pthread_mutex_init(&cache->lock, NULL);
    if (!grow(cache) || !add_data(device_handle, cache, info->pInitialData, info->initialDataSize)) {
        vk_DestroyPipelineCache(device_handle, vk_pipeline_cache_to_handle(cache), allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    *handle = vk_pipeline_cache_to_handle(cache);
    return VK_SUCCESS;
}

void vk_DestroyPipelineCache(VkDevice device, VkPipelineCache handle, const VkAllocationCallbacks *allocator)
{
    struct vk_pipeline_cache *cache = vk_pipeline_cache_from_handle(handle);
    if (!cache)
        return;
    if (cache->buckets) {
        for_each_node (node, cache)
            vk_free(&cache->allocator, node);
    }
    vk_free(&cache->allocator, cache->buckets);
    pthread_mutex_destroy(&cache->lock);
    vk_object_destroy(vk_device_from_handle(device), allocator, cache);
}

VkResult vk_GetPipelineCacheData(VkDevice device, VkPipelineCache handle, size_t *size, void *data)
{
    struct vk_pipeline_cache *cache = vk_pipeline_cache_from_handle(handle);
    const VkPipelineCacheHeaderVersionOne header = make_header(device);
    if (data && *size < sizeof header) {
        *size = 0;
        return VK_INCOMPLETE;
    }
    if (data)
        memcpy(data, &header, sizeof header);

    VkResult result = VK_SUCCESS;
    size_t used = sizeof header;
    pthread_mutex_lock(&cache->lock);
    for_each_node (node, cache) {
        const struct cache_entry *entry = entry_of(node);
        if (data && entry->size > *size - used) {
            result = VK_INCOMPLETE;
            continue;
        }
        if (data)
            memcpy((char *)data + used, entry, entry->size);
        used += entry->size;
    }
    pthread_mutex_unlock(&cache->lock);
    *size = used;
    return result;
}

VkResult vk_MergePipelineCaches(UNUSED VkDevice device, VkPipelineCache to, uint32_t count,
                                const VkPipelineCache *sources)
{
    bool added = true;
    for (uint32_t i = 0; i < count; i++) {
        struct vk_pipeline_cache *from = vk_pipeline_cache_from_handle(sources[i]);
        pthread_mutex_lock(&from->lock);
        for_each_node (node, from)
            added &= vk_pipeline_cache_add(vk_pipeline_cache_from_handle(to), entry_of(node), entry_of(node)->size);
        pthread_mutex_unlock(&from->lock);
    }
    return added ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}
