/* Reads the list of pipelines. */
#include "pipebench.h"

struct recipe *recipes;
size_t recipe_count;

/* Returns false for a record that is malformed or exceeds this program's limits. */
static bool parse_record(struct recipe *recipe, const char *line)
{
    uint32_t set, index, format, size;
    VkDescriptorSetLayoutBinding binding = {0};
    struct stage stage;
    char *need;
    if (sscanf(line, "need %ms", &need) == 1 && recipe->need_count < MAX_NEEDS) {
        recipe->needs[recipe->need_count++] = need;
    } else if (sscanf(line, "stage %u %ms %m[^\n]", &stage.bit, &stage.entry, &stage.path) == 3 &&
               recipe->stage_count < MAX_STAGES) {
        recipe->stages[recipe->stage_count++] = stage;
        recipe->stage_bits |= stage.bit;
    } else if (sscanf(line, "binding %u %u %u %u %u", &set, &binding.binding, &binding.descriptorType,
                      &binding.descriptorCount, &binding.stageFlags) == 5 &&
               set < MAX_SETS && recipe->sets[set].count < MAX_BINDINGS) {
        recipe->sets[set].bindings[recipe->sets[set].count++] = binding;
        recipe->set_count = MAX(recipe->set_count, set + 1);
    } else if (sscanf(line, "attribute %u %u %u", &index, &format, &size) == 3 &&
               recipe->attribute_count < ARRAY_SIZE(recipe->attributes)) {
        recipe->attributes[recipe->attribute_count++] =
            (VkVertexInputAttributeDescription){index, 0, format, recipe->stride};
        recipe->stride += size;
    } else if (sscanf(line, "color %u %u", &index, &format) == 2 && index < MAX_ATTACHMENTS) {
        recipe->colors[index] = format;
        recipe->color_count = MAX(recipe->color_count, index + 1);
    } else if (sscanf(line, "input %u %u", &index, &format) == 2 && index < MAX_ATTACHMENTS) {
        recipe->inputs[index] = format;
        recipe->input_count = MAX(recipe->input_count, index + 1);
    } else {
        return sscanf(line, "assembly %u %u", &recipe->topology, &recipe->patch_points) == 2 ||
               sscanf(line, "push %u %u", &recipe->push.size, &recipe->push.stageFlags) == 2 ||
               sscanf(line, "views %u", &recipe->view_mask) == 1 || sscanf(line, "skip %ms", &recipe->skip) == 1;
    }
    return true;
}

void read_manifest(const char *path, const char *filter)
{
    FILE *file = fopen(path, "r");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    struct recipe *current = NULL;
    char line[8192], *name;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "pipeline %m[^\n]", &name) == 1) {
            current = NULL;
            if (!strstr(name, filter))
                continue;
            recipes = must(reallocarray(recipes, ++recipe_count, sizeof *recipes));
            current = &recipes[recipe_count - 1];
            *current = (struct recipe){.name = name};
        } else if (current && !parse_record(current, line)) {
            current->skip = "unsupported-record";
        }
    }
    fclose(file);
    if (!recipe_count)
        errx(EXIT_FAILURE, "%s: no pipelines selected", path);
}
