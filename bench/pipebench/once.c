/* The `once` mode: creates each pipeline a single time from its real modules, so that a driver's disk cache counts. */
#include <unistd.h>

#include "pipebench.h"

int once_mode(void)
{
    open_device();
    puts("name\tstatus\tcpu_us");
    for (const struct recipe *recipe = recipes; recipe < recipes + recipe_count; recipe++) {
        if (skip_reason(recipe))
            continue;
        struct context context = create_context(recipe);
        VkPipeline pipeline;
        double ns;
        alarm(TIMEOUT_SECONDS);
        if (create_pipeline(recipe, &context, 0, &pipeline, &ns) == VK_SUCCESS)
            printf("%s\tok\t%.1f\n", recipe->name, ns / 1e3);
        vkDestroyPipeline(gpu.device, pipeline, NULL);
        destroy_context(&context);
    }
    /* Mesa finishes writing its cache here. */
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    return 0;
}
