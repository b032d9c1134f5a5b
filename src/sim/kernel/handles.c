/* Objects by small number, handed out lowest first as the kernel does. */
#include <stdlib.h>

#include "sim/kernel/kernel.h"

int sim_handles_add(struct sim_handles *handles, void *object, uint32_t *handle)
{
    uint32_t index = MAX(handles->first_free, 1);
    while (index < handles->capacity && handles->objects[index])
        index++;
    if (index >= handles->capacity) {
        uint32_t capacity = MAX(handles->capacity * 2, 16);
        void **grown = reallocarray(handles->objects, capacity, sizeof *grown);
        if (!grown)
            return -ENOMEM;
        memset(grown + handles->capacity, 0, (capacity - handles->capacity) * sizeof *grown);
        handles->objects = grown;
        handles->capacity = capacity;
    }
    handles->objects[index] = object;
    handles->first_free = index + 1;
    *handle = index;
    return 0;
}

void *sim_handles_find(const struct sim_handles *handles, uint32_t handle)
{
    return handle < handles->capacity ? handles->objects[handle] : NULL;
}

void *sim_handles_remove(struct sim_handles *handles, uint32_t handle)
{
    void *object = sim_handles_find(handles, handle);
    if (object) {
        handles->objects[handle] = NULL;
        handles->first_free = MIN(handles->first_free, handle);
    }
    return object;
}

void sim_handles_finish(struct sim_handles *handles, void (*release)(void *object))
{
    for (uint32_t handle = 1; handle < handles->capacity; handle++)
        if (handles->objects[handle])
            release(handles->objects[handle]);
    free(handles->objects);
    *handles = (struct sim_handles){0};
}
