/* Creates pipelines. A library keeps its shaders as preprocessed IR, and the pipeline that uses it links and compiles
 * them like its own. */
#include <fenv.h>
#include <stdlib.h>

#include "vulkan/pipeline_state.h"
#include "vulkan/shader.h"
#include "vulkan/sync.h"

static const VkGraphicsPipelineLibraryFlagsEXT ALL_PARTS =
    VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

struct vk_pipeline_parts {
    struct vk_pipeline_build build;
    struct vk_state_recipe recipe;
};

struct request {
    struct vk_device *device;
    const VkAllocationCallbacks *allocator;
    const VkComputePipelineCreateInfo *compute; /* one of these two */
    const VkGraphicsPipelineCreateInfo *graphics;
    const struct vk_internal_shaders *internal;

    struct vk_pipeline_parts parts;
    struct vk_pipeline *pipeline;
    VkResult result;
};

static const VkPipelineLibraryCreateInfoKHR *find_libraries(const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries = vk_find_struct(info->pNext, PIPELINE_LIBRARY_CREATE_INFO_KHR);
    return libraries && libraries->libraryCount ? libraries : NULL;
}

/* The parts that the create info itself describes. */
static VkGraphicsPipelineLibraryFlagsEXT own_parts(const VkGraphicsPipelineCreateInfo *info)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *given =
        vk_find_struct(info->pNext, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (given)
        return given->flags;
    return info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR || find_libraries(info) ? 0 : ALL_PARTS;
}

static void add_library_shaders(struct arena *arena, struct request *request, const struct vk_pipeline *library)
{
    const struct vk_pipeline_build *from = &library->library->build;
    vk_pipeline_layout_merge(&request->pipeline->layout, &library->layout);
    for_each_bit (stage, library->stages) {
        request->parts.build.shaders[stage] = ir_shader_clone(arena, from->shaders[stage]);
        request->parts.build.subgroups[stage] = from->subgroups[stage];
    }
}

static void load_graphics_stages(struct arena *arena, struct request *request)
{
    const VkGraphicsPipelineCreateInfo *info = request->graphics;
    VkGraphicsPipelineLibraryFlagsEXT parts = own_parts(info);
    VkShaderStageFlags wanted = 0;
    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT)
        wanted |= ~VK_SHADER_STAGE_FRAGMENT_BIT;
    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
        wanted |= VK_SHADER_STAGE_FRAGMENT_BIT;
    for (uint32_t i = 0; wanted && i < info->stageCount; i++)
        request->parts.build.stages |= info->pStages[i].stage & wanted;
    for (uint32_t i = 0; wanted && i < info->stageCount; i++) {
        if (info->pStages[i].stage & wanted)
            vk_load_stage(arena, request->device->physical->target, &info->pStages[i], &request->parts.build);
    }

    const VkPipelineLibraryCreateInfoKHR *libraries = find_libraries(info);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        add_library_shaders(arena, request, vk_pipeline_from_handle(libraries->pLibraries[i]));
}

static void compile(struct arena *arena, void *data)
{
    struct request *request = data;
    struct vk_pipeline *pipeline = request->pipeline;
    struct vk_pipeline_build *build = &request->parts.build;
    const struct vk_device *device = request->device;
    build->robust_buffers = device->features.robustBufferAccess;
    build->robust_images = device->features.robustImageAccess || device->features.robustImageAccess2;
    build->internal = request->internal;

    if (request->internal)
        request->internal->make(arena, device->physical->target, request->internal->key, build);
    else if (request->compute)
        vk_load_stage(arena, device->physical->target, &request->compute->stage, build);
    else
        load_graphics_stages(arena, request);
    for (int stage = 0; stage < IR_STAGE_COUNT; stage++)
        pipeline->stages |= build->shaders[stage] ? BIT(stage) : 0;

    if (pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) {
        pipeline->library = arena_copy(arena, &request->parts, sizeof request->parts);
        pipeline->keeps_ir = true;
        return;
    }
    if (!request->internal)
        compiler_link_whole(build->shaders);
    request->result = backend_pipeline_init(request->device, pipeline, build);
}

static void gather_state(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info)
{
    vk_read_graphics_state(recipe, info, own_parts(info));
    const VkPipelineLibraryCreateInfoKHR *libraries = find_libraries(info);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        vk_add_graphics_state(recipe, &vk_pipeline_from_handle(libraries->pLibraries[i])->library->recipe);
}

static void *take(char **block, size_t size)
{
    void *taken = *block;
    *block += size;
    return taken;
}

/* One block holds the device's pipeline, the state and the executables. */
static struct vk_pipeline *allocate_pipeline(const struct request *request, VkPipelineCreateFlags flags)
{
    const struct vk_state_recipe *recipe = &request->parts.recipe;
    struct vk_state_word words[VK_STATE_WORD_COUNT];
    uint32_t word_count = request->graphics ? vk_list_state_words(recipe, words) : 0;
    size_t own_size = align_up(BACKEND_SIZE(pipeline), alignof(struct vk_graphics_state));
    size_t state_size = request->graphics ? sizeof recipe->values : 0;
    size_t executables_size =
        request->device->features.pipelineExecutableInfo ? VK_MAX_EXECUTABLES * sizeof(struct vk_executable) : 0;
    char *block = vk_object_create(request->device, request->allocator,
                                   own_size + word_count * sizeof *words + state_size + executables_size);
    if (!block)
        return NULL;

    struct vk_pipeline *pipeline = take(&block, own_size);
    pipeline->bind_point = request->graphics ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    pipeline->flags = flags;
    if (request->graphics) {
        pipeline->formats = recipe->formats;
        pipeline->dynamic_groups = recipe->dynamic_groups;
        pipeline->state_word_count = word_count;
        pipeline->state_words = memcpy(take(&block, word_count * sizeof *words), words, word_count * sizeof *words);
        pipeline->state = memcpy(take(&block, state_size), &recipe->values, state_size);
    }
    pipeline->executables = executables_size ? take(&block, executables_size) : NULL;
    return pipeline;
}

static void write_feedback(const void *chain, uint64_t duration)
{
    const VkPipelineCreationFeedbackCreateInfo *info = vk_find_struct(chain, PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!info)
        return;
    *info->pPipelineCreationFeedback = (VkPipelineCreationFeedback){VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, duration};
    for (uint32_t i = 0; i < info->pipelineStageCreationFeedbackCount; i++)
        info->pPipelineStageCreationFeedbacks[i] = (VkPipelineCreationFeedback){0};
}

static VkResult create_pipeline(struct request *request, VkPipelineCreateFlags flags, VkPipelineLayout layout,
                                VkPipeline *handle)
{
    if (flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        return VK_PIPELINE_COMPILE_REQUIRED;
    uint64_t start = vk_now();
    if (request->graphics)
        gather_state(&request->parts.recipe, request->graphics);
    struct vk_pipeline *pipeline = request->pipeline = allocate_pipeline(request, flags);
    if (!pipeline)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (layout)
        vk_pipeline_layout_merge(&pipeline->layout, vk_pipeline_layout_from_handle(layout));

    /* Constants are folded on this thread, whose rounding mode, traps and flags belong to the application. */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    enum arena_status status = arena_run(&pipeline->arena, compile, request);
    fesetenv(&environment);
    if (status == ARENA_FAILED)
        vk_report_error(request->device->physical->instance, "cannot create the pipeline: %s", pipeline->arena.message);
    if (status != ARENA_OK)
        request->result = status == ARENA_FAILED ? VK_ERROR_UNKNOWN : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (request->result != VK_SUCCESS) {
        vk_DestroyPipeline(vk_device_to_handle(request->device), vk_pipeline_to_handle(pipeline), request->allocator);
        return request->result;
    }
    if (!pipeline->keeps_ir)
        arena_finish(&pipeline->arena);
    write_feedback(request->graphics ? request->graphics->pNext : request->compute->pNext, vk_now() - start);
    *handle = vk_pipeline_to_handle(pipeline);
    return VK_SUCCESS;
}

VkResult vk_create_internal_pipeline(struct vk_device *device, const VkGraphicsPipelineCreateInfo *info,
                                     const struct vk_internal_shaders *shaders, VkPipeline *handle)
{
    struct request request = {device, .graphics = info, .internal = shaders};
    return create_pipeline(&request, 0, info->layout, handle);
}

VkResult vk_create_internal_compute_pipeline(struct vk_device *device, const struct vk_internal_shaders *shaders,
                                             VkPipeline *handle)
{
    struct request request = {device, .compute = &(VkComputePipelineCreateInfo){0}, .internal = shaders};
    return create_pipeline(&request, 0, VK_NULL_HANDLE, handle);
}

/* Only one of `compute` and `graphics` is given. */
static VkResult create_pipelines(VkDevice device, uint32_t count, const VkComputePipelineCreateInfo *compute,
                                 const VkGraphicsPipelineCreateInfo *graphics, const VkAllocationCallbacks *allocator,
                                 VkPipeline *handles)
{
    VkResult worst = VK_SUCCESS;
    memset(handles, 0, count * sizeof *handles);
    for (uint32_t i = 0; i < count; i++) {
        struct request request = {vk_device_from_handle(device), allocator, compute ? compute + i : NULL,
                                  graphics ? graphics + i : NULL};
        VkPipelineCreateFlags flags = compute ? compute[i].flags : graphics[i].flags;
        VkResult result =
            create_pipeline(&request, flags, compute ? compute[i].layout : graphics[i].layout, &handles[i]);
        if (result == VK_SUCCESS)
            continue;
        if (worst >= VK_SUCCESS)
            worst = result;
        if (flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    return worst;
}

VkResult vk_CreateComputePipelines(VkDevice device, UNUSED VkPipelineCache cache, uint32_t count,
                                   const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                   VkPipeline *handles)
{
    return create_pipelines(device, count, infos, NULL, allocator, handles);
}

VkResult vk_CreateGraphicsPipelines(VkDevice device, UNUSED VkPipelineCache cache, uint32_t count,
                                    const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                    VkPipeline *handles)
{
    return create_pipelines(device, count, NULL, infos, allocator, handles);
}

void vk_DestroyPipeline(VkDevice device_handle, VkPipeline handle, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_pipeline *pipeline = vk_pipeline_from_handle(handle);
    if (!pipeline)
        return;
    if (!(pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR))
        backend_pipeline_finish(device, pipeline);
    for (uint32_t i = 0; i < pipeline->executable_count; i++)
        free(pipeline->executables[i].assembly);
    arena_finish(&pipeline->arena);
    vk_pipeline_layout_finish(device, &pipeline->layout);
    vk_object_destroy(device, allocator, pipeline);
}
