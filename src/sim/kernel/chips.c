/* The chips that scoria-sim offers. */
#include <strings.h>

#include "sim/kernel/kernel.h"

const struct sim_chip sim_chips[] = {
    {0},
};

const struct sim_chip *sim_find_chip(const char *name)
{
    for (const struct sim_chip *chip = sim_chips; chip->name; chip++)
        if (strcasecmp(chip->name, name) == 0)
            return chip;
    return NULL;
}
