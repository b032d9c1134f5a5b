/* Programs: what they are keyed by, and the order in which the caches are asked for them. */
#include "util/debug.h"
#include "vulkan/pipeline_cache.h"

/* Any other flag is taken to change code. */
enum { FLAGS_BESIDE_CODE = DEBUG_STARTUP | DEBUG_COMMANDS | DEBUG_SYNC };

/* Most programs fit, so that the writer seldom moves. */
enum { USUAL_PROGRAM_SIZE = 12 << 10 };

void vk_device_open_cache(struct vk_device *device)
{
    const uint32_t flags = debug_settings.flags & ~FLAGS_BESIDE_CODE;
    device->uses_caches = cache_key_add_build(&device->key) && !debug_bypasses_caches();
    cache_key_add(&device->key, device->physical->properties.pipelineCacheUUID, VK_UUID_SIZE);
    cache_key_add(&device->key, &device->features, sizeof device->features);
    cache_key_add(&device->key, &device->extensions, sizeof device->extensions);
    cache_key_add(&device->key, &flags, sizeof flags);
    if (device->uses_caches)
        disk_cache_open(&device->disk_cache);
}

struct cache_key vk_pipeline_key(const struct vk_pipeline *pipeline, const struct vk_pipeline_build *build,
                                 struct cache_key shaders)
{
    const struct vk_pipeline_layout *layout = &pipeline->layout;
    struct cache_key parts[VK_MAX_SETS + 2] = {[VK_MAX_SETS] = shaders};
    for (uint32_t i = 0; i < layout->set_count; i++)
        parts[i] = layout->sets[i] ? layout->sets[i]->key : parts[i];
    parts[VK_MAX_SETS + 1] = (struct cache_key){{(uint64_t)layout->set_count << 32 | layout->push_constant_size,
                                                 backend_code_variant(pipeline->device, pipeline->stages)}};

    struct cache_key key = pipeline->device->key;
    cache_key_add(&key, parts, sizeof parts);
    cache_key_add(&key, &build->flags, sizeof *build - offsetof(struct vk_pipeline_build, flags));
    return key;
}

static struct blob_reader read_entry(struct arena *arena, const struct cache_entry *entry, size_t size)
{
    return (struct blob_reader){arena, entry->bytes, (const uint8_t *)entry + size};
}

/* An application's cache that cannot grow is no reason to fail. */
static void tell_application(const struct vk_creation *creation, const struct cache_entry *entry)
{
    if (creation && creation->cache)
        vk_pipeline_cache_add(creation->cache, entry, entry->size);
}

static const struct cache_entry *look_up(struct arena *arena, const struct vk_pipeline *pipeline, struct cache_key key)
{
    struct vk_creation *creation = pipeline->creation;
    const struct cache_entry *entry = creation && creation->cache ? vk_pipeline_cache_find(creation->cache, key) : NULL;
    if (entry)
        return entry;
    if (creation)
        creation->missed = true;
    entry = disk_cache_load(&pipeline->device->disk_cache, arena, key);
    if (entry)
        tell_application(creation, entry);
    return entry;
}

struct blob_reader vk_obtain_program(struct arena *arena, const struct vk_pipeline *pipeline,
                                     const struct vk_program_source *source)
{
    const bool cached = pipeline && pipeline->is_cached;
    struct vk_creation *creation = pipeline ? pipeline->creation : NULL;
    struct cache_key key = {0};
    if (cached) {
        key = pipeline->key;
        cache_key_add(&key, source->variant, source->variant_size);
        const struct cache_entry *found = look_up(arena, pipeline, key);
        if (found)
            return read_entry(arena, found, found->size);
    }
    if (creation && !creation->may_compile) {
        creation->refused = true;
        return (struct blob_reader){arena};
    }

    struct blob_writer writer = {arena};
    array_reserve(arena, &writer.bytes, USUAL_PROGRAM_SIZE);
    blob_append(&writer, sizeof(struct cache_entry));
    const bool portable = source->compile(&writer, source->data);
    struct cache_entry *entry = (struct cache_entry *)writer.bytes.items;
    if (cached && portable) {
        cache_entry_seal(entry, key, writer.bytes.count);
        tell_application(creation, entry);
        disk_cache_store(&pipeline->device->disk_cache, entry);
    }
    return read_entry(arena, entry, writer.bytes.count);
}

void vk_write_stage_infos(struct blob_writer *program, struct ir_shader *const shaders[IR_STAGE_COUNT])
{
    uint32_t stages = 0;
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        stages |= shaders[stage] ? BIT(stage) : 0;
    blob_write_value(program, uint32_t, stages);
    for_each_bit (stage, stages) {
        struct ir_shader_info *info = blob_write(program, &shaders[stage]->info, sizeof *info);
        info->name = NULL;
    }
}

void vk_read_stage_infos(struct blob_reader *program, const struct ir_shader_info *infos[IR_STAGE_COUNT])
{
    const uint32_t stages = *blob_read_value(program, uint32_t);
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        infos[stage] = stages & BIT(stage) ? blob_read_value(program, struct ir_shader_info) : NULL;
}
