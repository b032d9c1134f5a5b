/* What i915 tells about an Arc A770. */
#include "sim/kernel/i915.h"

enum { SUBSLICES = 32, UNITS_PER_SUBSLICE = 16, COMPUTE_ENGINES = 4, MAX_ANSWER_BYTES = 1024 };
enum { MMAP_OFFSET_VERSION = 4 };
#define SYSTEM_MEMORY_SIZE BIT64(34)

int i915_get_parameter(UNUSED struct sim_file *file, void *argument)
{
    const struct drm_i915_getparam *args = argument;
    if (!args->value)
        return -EFAULT;
    switch (args->param) {
    case I915_PARAM_CHIPSET_ID: *args->value = sim_chip->pci_device; return 0;
    case I915_PARAM_REVISION: *args->value = sim_chip->pci_revision; return 0;
    case I915_PARAM_SUBSLICE_TOTAL: *args->value = SUBSLICES; return 0;
    case I915_PARAM_EU_TOTAL: *args->value = SUBSLICES * UNITS_PER_SUBSLICE; return 0;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: *args->value = SIM_INTEL_TIMESTAMP_HERTZ; return 0;
    case I915_PARAM_MMAP_GTT_VERSION: *args->value = MMAP_OFFSET_VERSION; return 0;
    case I915_PARAM_HAS_USERPTR_PROBE: *args->value = false; return 0;
    case I915_PARAM_MMAP_VERSION:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_EXEC_SOFTPIN:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_CAPTURE:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
    case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
    case I915_PARAM_HAS_CONTEXT_ISOLATION: *args->value = true; return 0;
    default: return -EINVAL; /* drivers probe, so this is no mistake */
    }
}

/* Each describe_ function fills a zeroed answer and returns its length. */

static int describe_topology(struct drm_i915_query_topology_info *topology)
{
    topology->max_slices = 1;
    topology->max_subslices = SUBSLICES;
    topology->max_eus_per_subslice = UNITS_PER_SUBSLICE;
    topology->subslice_offset = 1;
    topology->subslice_stride = SUBSLICES / 8;
    topology->eu_offset = topology->subslice_offset + topology->subslice_stride;
    topology->eu_stride = UNITS_PER_SUBSLICE / 8;
    int length = topology->eu_offset + SUBSLICES * topology->eu_stride;
    memset(topology->data, 0xff, length);
    topology->data[0] = 1;
    return sizeof *topology + length;
}

bool i915_has_engine(struct i915_engine_class_instance engine)
{
    if (engine.engine_class == I915_ENGINE_CLASS_COMPUTE)
        return engine.engine_instance < COMPUTE_ENGINES;
    return engine.engine_class <= I915_ENGINE_CLASS_COPY && engine.engine_instance == 0;
}

static int describe_engines(struct drm_i915_query_engine_info *list)
{
    for (struct i915_engine_class_instance engine = {0}; engine.engine_class <= I915_ENGINE_CLASS_COMPUTE;
         engine.engine_class++)
        for (engine.engine_instance = 0; i915_has_engine(engine); engine.engine_instance++)
            list->engines[list->num_engines++].engine = engine;
    return sizeof *list + list->num_engines * sizeof list->engines[0];
}

static int describe_memory(struct drm_i915_query_memory_regions *list)
{
    const uint64_t sizes[] = {
        [I915_MEMORY_CLASS_SYSTEM] = SYSTEM_MEMORY_SIZE, [I915_MEMORY_CLASS_DEVICE] = sim_chip->vram_size};
    for (list->num_regions = 0; list->num_regions < ARRAY_SIZE(sizes); list->num_regions++) {
        struct drm_i915_memory_region_info *region = &list->regions[list->num_regions];
        region->region.memory_class = list->num_regions;
        region->probed_size = region->unallocated_size = sizes[list->num_regions];
        region->probed_cpu_visible_size = region->unallocated_cpu_visible_size = region->probed_size;
    }
    return sizeof *list + list->num_regions * sizeof list->regions[0];
}

/* The firmware's table has a key, a length and that many values for each item. Mesa knows the other items itself. */
static int describe_hardware(uint32_t *table)
{
    enum { URB_KILOBYTES_PER_SLICE = 68 };
    const uint32_t items[] = {URB_KILOBYTES_PER_SLICE, 1, SIM_INTEL_URB_KILOBYTES};
    memcpy(table, items, sizeof items);
    return sizeof items;
}

static int answer_item(const struct drm_i915_query_item *item)
{
    uint64_t answer[MAX_ANSWER_BYTES / sizeof(uint64_t)] = {0};
    int length, header = 0;
    switch (item->query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES: length = describe_topology((void *)answer); break;
    case DRM_I915_QUERY_ENGINE_INFO:
        length = describe_engines((void *)answer);
        header = sizeof(struct drm_i915_query_engine_info);
        break;
    case DRM_I915_QUERY_MEMORY_REGIONS:
        length = describe_memory((void *)answer);
        header = sizeof(struct drm_i915_query_memory_regions);
        break;
    case DRM_I915_QUERY_HWCONFIG_BLOB: length = describe_hardware((void *)answer); break;
    default: return -EINVAL;
    }
    if (item->flags)
        return sim_refuse(EINVAL, "query %llu takes no flags", item->query_id);
    if (item->length == 0)
        return length;
    if (item->length < length)
        return sim_refuse(EINVAL, "the answer to query %llu needs %d bytes", item->query_id, length);
    uint8_t *out = sim_user_pointer(item->data_ptr);
    if (!out)
        return -EFAULT;
    for (int i = 0; i < header; i++)
        if (out[i])
            return sim_refuse(EINVAL, "the header for the answer to query %llu is not zeroed", item->query_id);
    memcpy(out, answer, length);
    return length;
}

int i915_query(UNUSED struct sim_file *file, void *argument)
{
    const struct drm_i915_query *args = argument;
    struct drm_i915_query_item *items = sim_user_pointer(args->items_ptr);
    if (args->flags)
        return sim_refuse(EINVAL, "a query takes no flags");
    if (args->num_items && !items)
        return -EFAULT;
    for (uint32_t i = 0; i < args->num_items; i++) {
        if (!items[i].query_id)
            return sim_refuse(EINVAL, "there is no query 0");
        items[i].length = answer_item(&items[i]);
    }
    return 0;
}
