/* The fixed-function state of a graphics pipeline, from its create info to the words that a bind merges. */
#pragma once

#include "vulkan/graphics_state.h"

struct vk_state_word {
    uint64_t mask, value; /* a bind sets the bits of the mask */
    uint32_t offset;      /* in `struct vk_graphics_state` */
    uint32_t dirty;
};

/* What one create info sets. Those of several libraries add up. */
struct vk_state_recipe {
    struct vk_graphics_state values;
    struct vk_graphics_state mask; /* all ones in the fields that a bind sets */
    uint32_t dynamic_groups;
    struct vk_attachment_formats formats;
};

enum { VK_STATE_WORD_COUNT = sizeof(struct vk_graphics_state) / sizeof(uint64_t) };

/* Fills a zeroed recipe with the state of some `parts` of a pipeline. */
void vk_read_graphics_state(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info,
                            VkGraphicsPipelineLibraryFlagsEXT parts);
void vk_add_graphics_state(struct vk_state_recipe *recipe, const struct vk_state_recipe *other);
/* Copies the groups that code may depend on into zeroed state, and returns their dirty bits. */
uint32_t vk_copy_state_for_code(struct vk_graphics_state *to, const struct vk_graphics_state *from);
/* Returns the number of words. */
uint32_t vk_list_state_words(const struct vk_state_recipe *recipe, struct vk_state_word words[VK_STATE_WORD_COUNT]);

/* From either of the Vulkan structs that have these members. */
#define VK_BLEND_EQUATION(given)                                                              \
    (struct vk_blend_equation)                                                                \
    {                                                                                         \
        (given)->srcColorBlendFactor, (given)->dstColorBlendFactor, (given)->colorBlendOp,    \
            (given)->srcAlphaBlendFactor, (given)->dstAlphaBlendFactor, (given)->alphaBlendOp \
    }

static inline uint8_t vk_pack_write_enables(uint32_t count, const VkBool32 *enables)
{
    uint8_t mask = UINT8_MAX;
    for (uint32_t i = 0; i < count; i++)
        mask &= enables[i] ? UINT8_MAX : ~BIT(i);
    return mask;
}
