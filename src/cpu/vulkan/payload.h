/* What a queue's thread does with shared payloads, before and after a submission's commands. */
#pragma once

#include "vulkan/shared_sync.h"

/* Neither does anything once the device is lost. */
void cpu_wait_for_payloads(const struct vk_shared_step *steps);
void cpu_signal_payloads(const struct vk_shared_step *steps);
