/* Finds routines, and compiles the ones that are missing. */
#include "cpu/shader/routines.h"

#include <stdlib.h>
#include <xxhash.h>

#include "cpu/runtime/command.h"
#include "cpu/shader/sample.h"
#include "util/debug.h"

struct cpu_routine_entry {
    const struct cpu_view_key *view;
    uint64_t key;
    struct cpu_code code;
    struct cpu_routine_entry *next;
};

static cpu_routine resolve;

void cpu_emit_access(const struct cpu_access *access, ir_ref results[4])
{
    struct ir_builder *b = access->b;
    uint16_t flags = b->flags;
    b->flags = IR_EXACT;
    for (unsigned i = 0; i < 4; i++)
        results[i] = ir_imm32(b, 0);
    if (access->format) {
        switch (access->operation.kind) {
        case CPU_OPERATION_SAMPLE: cpu_emit_sample(access, results); break;
        case CPU_OPERATION_FETCH: cpu_emit_fetch(access, results); break;
        default: cpu_emit_store(access); break;
        }
    }
    b->flags = flags;
}

static void emit_body(struct ir_builder *b, const struct cpu_routine_entry *entry, const ir_ref *arguments)
{
    ir_ref frame = arguments[CPU_ROUTINE_FRAME], operands[CPU_FRAME_OPERANDS], results[4];
    for (unsigned i = 0; i < CPU_FRAME_OPERANDS; i++)
        operands[i] = cpu_frame_load(b, frame, i);
    struct cpu_access access = {
        .b = b,
        .view = entry->view,
        .format = format_describe(entry->view->format),
        .operation.bits = (uint32_t)entry->key,
        .sampler_key.bits = entry->key >> 32,
        .texture = arguments[CPU_ROUTINE_TEXTURE],
        .sampler = arguments[CPU_ROUTINE_SAMPLER],
        .frame = frame,
        .hint = arguments[CPU_ROUTINE_HINT],
        .operands = operands,
    };
    cpu_emit_access(&access, results);
    for (unsigned i = 0; access.operation.kind != CPU_OPERATION_STORE && i < 4; i++)
        cpu_frame_store(b, frame, CPU_FRAME_VALUE + i, results[i]);
}

static void compile(struct arena *arena, void *data)
{
    struct cpu_routine_entry *entry = data;
    union cpu_operation operation = {.bits = (uint32_t)entry->key};
    struct ir_shader *shader = ir_shader_create(arena, &cpu_target, IR_STAGE_COMPUTE, "texture");
    shader->info.internal = true;
    shader->info.subgroup_size = operation.wide ? CPU_MAX_WIDTH : CPU_SUBGROUP_SIZE;
    shader->scalar = true;

    struct ir_builder b;
    ir_builder_init(&b, shader, &shader->main);
    ir_ref arguments[CPU_ROUTINE_ARGUMENTS];
    for (unsigned i = 0; i < ARRAY_SIZE(arguments); i++)
        arguments[i] = ir_load_argument(&b, 1, 64, i);
    ir_push_if(&b, ir_ieq_imm(&b, arguments[CPU_ROUTINE_KEY], entry->key));
    emit_body(&b, entry, arguments);
    ir_push_else(&b, 0, NULL);
    ir_call_routine(&b, ir_imm(&b, 64, (uintptr_t)resolve), ARRAY_SIZE(arguments), arguments);
    ir_pop_if(&b, 0, NULL);
    ir_builder_finish(&b);

    struct cpu_binary binary = cpu_generate(shader);
    if (!cpu_code_load(&entry->code, &binary))
        arena_run_out_of_memory(arena);
}

static struct cpu_routine_entry *find_entry(struct cpu_routine_table *table, uint64_t key)
{
    struct cpu_routine_entry *entry = atomic_load(&table->entries);
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

/* This runs on the device's threads, which may not call the application's allocator. */
static struct cpu_routine_entry *add_entry(struct cpu_routine_table *table, uint64_t key)
{
    struct cpu_routine_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct cpu_routine_entry){.view = &table->view, .key = key, .next = atomic_load(&table->entries)};
    struct arena arena = {0};
    enum arena_status status = arena_run(&arena, compile, entry);
    if (status == ARENA_OK) {
        atomic_store(&table->entries, entry);
        /* The first routine keeps a slot: taking turns would pass its cache line from core to core. */
        cpu_routine *empty = resolve;
        atomic_compare_exchange_strong(&table->slots[cpu_key_slot(key)], &empty, entry->code.run);
    } else {
        if (status == ARENA_FAILED)
            debug_message("%s", arena.message);
        free(entry);
        entry = NULL;
    }
    arena_finish(&arena);
    return entry;
}

static struct cpu_routine_entry *get_entry(struct cpu_routine_table *table, uint64_t key)
{
    struct cpu_routine_entry *entry = find_entry(table, key);
    if (entry)
        return entry;
    pthread_mutex_lock(&table->owner->compile_lock);
    entry = find_entry(table, key);
    if (!entry)
        entry = add_entry(table, key);
    pthread_mutex_unlock(&table->owner->compile_lock);
    return entry;
}

bool cpu_routines_wish(struct cpu_routine_table *table, union cpu_sampler_key sampler)
{
    union cpu_operation plain = {0};
    plain.kind = CPU_OPERATION_SAMPLE;
    plain.mode = IR_TEX_MODE_IMPLICIT;
    plain.wide = table->owner->wide;
    uint64_t key = (uint64_t)sampler.bits << 32 | plain.bits;
    atomic_bool *wished = &table->wished[cpu_key_slot(key)];
    if (LIKELY(atomic_load_explicit(wished, memory_order_relaxed)) || atomic_exchange(wished, true))
        return false;

    struct cpu_routines *routines = table->owner;
    pthread_mutex_lock(&routines->table_lock);
    if (routines->wish_count < CPU_MAX_WISHES)
        routines->wishes[routines->wish_count++] = (struct cpu_wish){table, key};
    pthread_mutex_unlock(&routines->table_lock);
    return true;
}

bool cpu_routines_grant_wish(struct cpu_routines *routines)
{
    if (!routines->wish_count)
        return false;
    pthread_mutex_lock(&routines->table_lock);
    struct cpu_wish wish = routines->wishes[--routines->wish_count];
    pthread_mutex_unlock(&routines->table_lock);
    get_entry(wish.table, wish.key);
    return true;
}

static void resolve(uintptr_t texture, uintptr_t sampler, uintptr_t frame, uintptr_t key, uintptr_t hint,
                    UNUSED uintptr_t sixth)
{
    struct cpu_routine_table *table = ((const struct cpu_texture *)texture)->table;
    struct vk_device *device = table->owner->device;
    struct cpu_routine_entry *entry = cpu_device_has_failed(device) ? NULL : get_entry(table, key);
    if (entry) {
        entry->code.run(texture, sampler, frame, key, hint, 0);
        return;
    }
    cpu_device_lose(device, "a texture operation could not be compiled");
    memset((char *)frame + CPU_FRAME_VALUE * CPU_VECTOR_SIZE, 0, (size_t)4 * CPU_VECTOR_SIZE);
}

static struct cpu_routine_table *add_table(struct cpu_routines *routines, const struct cpu_view_key *view,
                                           struct cpu_routine_table **bucket)
{
    struct cpu_routine_table *table =
        vk_alloc(&routines->device->allocator, sizeof *table, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!table)
        return NULL;
    for (unsigned i = 0; i < ARRAY_SIZE(table->slots); i++)
        atomic_init(&table->slots[i], resolve);
    table->view = *view;
    table->owner = routines;
    table->next = *bucket;
    return *bucket = table;
}

struct cpu_routine_table *cpu_routines_table(struct cpu_routines *routines, const struct cpu_view_key *view)
{
    struct cpu_routine_table **bucket = &routines->buckets[XXH3_64bits(view, sizeof *view) % CPU_TABLE_BUCKETS];
    pthread_mutex_lock(&routines->table_lock);
    struct cpu_routine_table *table = *bucket;
    while (table && memcmp(&table->view, view, sizeof *view) != 0)
        table = table->next;
    if (!table)
        table = add_table(routines, view, bucket);
    pthread_mutex_unlock(&routines->table_lock);
    return table;
}

VkResult cpu_routines_init(struct cpu_routines *routines, struct vk_device *device)
{
    routines->device = device;
    routines->wide = cpu_vector_width() == CPU_MAX_WIDTH;
    routines->table_lock = routines->compile_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    routines->null_texture.table = cpu_routines_table(routines, &(struct cpu_view_key){0});
    return routines->null_texture.table ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void destroy_table(struct cpu_routine_table *table)
{
    for (struct cpu_routine_entry *entry = atomic_load(&table->entries), *next; entry; entry = next) {
        next = entry->next;
        cpu_code_unload(&entry->code);
        free(entry);
    }
    vk_free(&table->owner->device->allocator, table);
}

void cpu_routines_finish(struct cpu_routines *routines)
{
    for (unsigned i = 0; i < CPU_TABLE_BUCKETS; i++) {
        for (struct cpu_routine_table *table = routines->buckets[i], *next; table; table = next) {
            next = table->next;
            destroy_table(table);
        }
    }
    pthread_mutex_destroy(&routines->table_lock);
    pthread_mutex_destroy(&routines->compile_lock);
}
