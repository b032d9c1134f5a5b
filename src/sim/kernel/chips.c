/* The chips that scoria-sim offers. */
#include <strings.h>

#include "sim/kernel/amdgpu.h"
#include "sim/kernel/i915.h"

const struct sim_chip sim_chips[] = {
    {"navi21", "AMD Radeon RX 6900 XT", &sim_amdgpu_driver, 0x1002, 0x73bf, 0xc0, BIT64(34), "RADV_DEBUG",
     "nodcc,nohiz,nofmask,nofastclears,nodma"},
    {"dg2", "Intel Arc A770", &sim_i915_driver, 0x8086, 0x56a0, 0x08, BIT64(34), "INTEL_DEBUG", "noccs,nohiz,nofc"},
    {0},
};

const struct sim_chip *sim_find_chip(const char *name)
{
    for (const struct sim_chip *chip = sim_chips; chip->name; chip++)
        if (strcasecmp(chip->name, name) == 0)
            return chip;
    return NULL;
}
