/* The shape of the tables that are generated from vk.xml. */
#pragma once

#include "vulkan/vk_tables.h"

struct vk_extension {
    const char *name;
    uint32_t version;
    bool promoted; /* part of Vulkan 1.3 */
};

/* Where a member of a chained struct is, there and in `struct vk_features` or `struct vk_properties`. */
struct vk_chained_member {
    uint16_t offset, flat_offset, size;
};

struct vk_chained_struct {
    VkStructureType type;
    uint32_t member_count; /* 0 ends the table */
    const struct vk_chained_member *members;
};

enum vk_level { VK_LEVEL_GLOBAL, VK_LEVEL_INSTANCE, VK_LEVEL_PHYSICAL_DEVICE, VK_LEVEL_DEVICE };

struct vk_entry_point {
    const char *name;
    PFN_vkVoidFunction function; /* NULL if nothing in the library defines it */
    enum vk_level level;
    uint32_t core_version;        /* or 0 */
    uint32_t instance_extensions; /* sets of the extensions that bring it */
    uint64_t device_extensions[2];
};

_Static_assert(VK_INSTANCE_EXTENSION_COUNT <= 32 && VK_DEVICE_EXTENSION_COUNT <= 128, "the sets above are too small");

extern const struct vk_extension vk_instance_extension_table[], vk_device_extension_table[];
extern const struct vk_chained_struct vk_features_structs[], vk_properties_structs[];
extern const char *const vk_feature_names[];          /* by offset in `struct vk_features` */
extern const struct vk_entry_point vk_entry_points[]; /* sorted by name */
extern const uint32_t vk_entry_point_count;
