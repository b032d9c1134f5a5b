/* Creates pipelines. A library keeps its shaders as preprocessed IR, and the pipeline that uses it links and compiles
 * them like its own. */
#include <fenv.h>
#include <stdlib.h>

#include "compiler/ir/rewrite.h"
#include "vulkan/pipeline_cache.h"
#include "vulkan/pipeline_state.h"
#include "vulkan/shader.h"
#include "vulkan/sync.h"

static const VkGraphicsPipelineLibraryFlagsEXT ALL_PARTS =
    VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

/* These say how to create a pipeline, and change nothing in its code. */
static const VkPipelineCreateFlags CREATION_FLAGS =
    VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
    VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
    VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR |
    VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT | VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT;

struct vk_pipeline_parts {
    struct cache_key shaders; /* the sum of the stages' keys, so that their order does not matter */
    struct vk_pipeline_build build;
    struct vk_state_recipe recipe;
};

struct request {
    struct vk_device *device;
    const VkAllocationCallbacks *allocator;
    const VkComputePipelineCreateInfo *compute; /* one of these two */
    const VkGraphicsPipelineCreateInfo *graphics;
    const struct vk_internal_shaders *internal;

    struct vk_creation creation;
    const VkPipelineShaderStageCreateInfo *stages; /* of which only those in `parts.build.stages` count */
    uint32_t stage_count;
    const VkPipelineLibraryCreateInfoKHR *libraries; /* never NULL */
    struct vk_pipeline_parts parts;
    struct vk_pipeline *pipeline;
    VkResult result;
};

static const VkPipelineLibraryCreateInfoKHR *find_libraries(const VkGraphicsPipelineCreateInfo *info)
{
    static const VkPipelineLibraryCreateInfoKHR none;
    const VkPipelineLibraryCreateInfoKHR *given =
        info ? vk_find_struct(info->pNext, PIPELINE_LIBRARY_CREATE_INFO_KHR) : NULL;
    return given ? given : &none;
}

/* The parts that the create info itself describes. */
static VkGraphicsPipelineLibraryFlagsEXT own_parts(const VkGraphicsPipelineCreateInfo *info,
                                                   VkPipelineCreateFlags flags)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *given =
        vk_find_struct(info->pNext, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (given)
        return given->flags;
    return flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR || find_libraries(info)->libraryCount ? 0 : ALL_PARTS;
}

static const struct vk_pipeline *library_at(const struct request *request, uint32_t index)
{
    return vk_pipeline_from_handle(request->libraries->pLibraries[index]);
}

static void gather_graphics(struct request *request, VkPipelineCreateFlags flags)
{
    const VkGraphicsPipelineCreateInfo *info = request->graphics;
    const VkGraphicsPipelineLibraryFlagsEXT parts = own_parts(info, flags);
    vk_read_graphics_state(&request->parts.recipe, info, parts);
    for (uint32_t i = 0; i < request->libraries->libraryCount; i++)
        vk_add_graphics_state(&request->parts.recipe, &library_at(request, i)->library->recipe);

    VkShaderStageFlags wanted = 0;
    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT)
        wanted |= ~VK_SHADER_STAGE_FRAGMENT_BIT;
    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
        wanted |= VK_SHADER_STAGE_FRAGMENT_BIT;
    request->stages = info->pStages;
    request->stage_count = wanted && !request->internal ? info->stageCount : 0;
    for (uint32_t i = 0; i < request->stage_count; i++)
        request->parts.build.stages |= info->pStages[i].stage & wanted;
}

static void add_keys(struct cache_key *sum, struct cache_key key)
{
    for (size_t i = 0; i < ARRAY_SIZE(key.words); i++)
        sum->words[i] += key.words[i];
}

/* Settles all that the key covers, without looking into any SPIR-V. */
static void describe_build(struct request *request)
{
    struct vk_pipeline *pipeline = request->pipeline;
    struct vk_pipeline_build *build = &request->parts.build;
    const struct vk_device *device = request->device;
    pipeline->stages = build->stages;
    for (uint32_t i = 0; i < request->stage_count; i++) {
        if (request->stages[i].stage & build->stages)
            add_keys(&request->parts.shaders, vk_stage_key(&request->stages[i], build->stages));
    }
    for (uint32_t i = 0; i < request->libraries->libraryCount; i++) {
        const struct vk_pipeline *library = library_at(request, i);
        vk_pipeline_layout_merge(&pipeline->layout, &library->layout);
        add_keys(&request->parts.shaders, library->library->shaders);
        pipeline->stages |= library->stages;
    }

    build->layout = &pipeline->layout;
    build->flags = pipeline->flags & ~CREATION_FLAGS;
    build->robust_buffers = device->features.robustBufferAccess;
    build->robust_images = device->features.robustImageAccess || device->features.robustImageAccess2;
    build->internal = request->internal;
    build->formats = pipeline->formats;
    if (pipeline->state)
        build->dynamic_groups = pipeline->dynamic_groups & vk_copy_state_for_code(&build->state, pipeline->state);
}

/* Robust access would mean nothing if a shader could make up an address. */
static void refuse_pointers(const struct vk_pipeline_build *build)
{
    for_each_bit (stage, build->stages) {
        const struct ir_shader *shader = build->shaders[stage];
        if (ir_function_uses_any(&shader->main, IR_OPS(IR_OP_LOAD_GLOBAL, IR_OP_STORE_GLOBAL, IR_OP_GLOBAL_ATOMIC)))
            arena_fail(shader->arena, "the shader uses a physical pointer, but bufferDeviceAddress is not enabled");
    }
}

static void load_shaders(struct arena *arena, struct request *request)
{
    struct vk_pipeline_build *build = &request->parts.build;
    for (uint32_t i = 0; i < request->stage_count; i++) {
        if (request->stages[i].stage & build->stages)
            vk_load_stage(arena, request->device->physical->target, &request->stages[i], build);
    }
    if (build->robust_buffers && !request->device->features.bufferDeviceAddress)
        refuse_pointers(build);
    for (uint32_t i = 0; i < request->libraries->libraryCount; i++) {
        const struct vk_pipeline *library = library_at(request, i);
        for_each_bit (stage, library->stages) {
            build->shaders[stage] = ir_shader_clone(arena, library->library->build.shaders[stage]);
            build->subgroups[stage] = library->library->build.subgroups[stage];
        }
    }
}

static bool compile(struct blob_writer *program, void *data)
{
    struct request *request = data;
    struct vk_pipeline_build *build = &request->parts.build;
    if (request->internal) {
        request->internal->make(program->arena, request->device->physical->target, request->internal->key, build);
        for (int stage = 0; stage < IR_STAGE_COUNT; stage++)
            request->pipeline->stages |= build->shaders[stage] ? BIT(stage) : 0;
    } else {
        load_shaders(program->arena, request);
        compiler_link_whole(build->shaders);
    }
    backend_compile(request->device, build, program);
    return true;
}

static void init_pipeline(struct arena *arena, void *data)
{
    struct request *request = data;
    struct vk_pipeline *pipeline = request->pipeline;
    pipeline->is_cached = request->device->uses_caches && !request->internal;
    if (pipeline->is_cached)
        pipeline->key = vk_pipeline_key(pipeline, &request->parts.build, request->parts.shaders);
    struct blob_reader program =
        vk_obtain_program(arena, pipeline, &(struct vk_program_source){.compile = compile, .data = request});
    if (program.next)
        request->result = backend_pipeline_init(request->device, pipeline, &program);
}

static void init_library(struct arena *arena, void *data)
{
    struct request *request = data;
    request->creation.refused = request->parts.build.stages && !request->creation.may_compile;
    if (request->creation.refused)
        return;
    load_shaders(arena, request);
    request->pipeline->library = arena_copy(arena, &request->parts, sizeof request->parts);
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
    pipeline->device = request->device;
    pipeline->flags = flags;
    for (uint32_t i = 0; request->graphics && i < request->libraries->libraryCount; i++)
        pipeline->flags |= library_at(request, i)->flags & VK_FEEDBACK_LOOP_FLAGS;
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

/* The stages are compiled together, so they have no feedback of their own. */
static void write_feedback(const struct request *request, uint64_t duration)
{
    const VkPipelineCreationFeedbackCreateInfo *info = vk_find_struct(
        request->graphics ? request->graphics->pNext : request->compute->pNext, PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!info)
        return;
    *info->pPipelineCreationFeedback = (VkPipelineCreationFeedback){VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, duration};
    if (request->pipeline->is_cached && !request->creation.missed)
        info->pPipelineCreationFeedback->flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
    for (uint32_t i = 0; i < info->pipelineStageCreationFeedbackCount; i++)
        info->pPipelineStageCreationFeedbacks[i] = (VkPipelineCreationFeedback){0};
}

static VkResult run_request(struct request *request)
{
    struct vk_pipeline *pipeline = request->pipeline;
    const bool is_library = pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;

    /* Constants are folded on this thread, whose rounding mode, traps and flags belong to the application. */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    pipeline->creation = &request->creation;
    pipeline->arena.allocator = vk_choose_allocator(request->allocator, &request->device->allocator);
    const enum arena_status status = arena_run(&pipeline->arena, is_library ? init_library : init_pipeline, request);
    pipeline->arena.allocator = NULL;
    pipeline->creation = NULL;
    fesetenv(&environment);
    if (!is_library)
        arena_finish(&pipeline->arena);

    if (request->creation.refused)
        return VK_PIPELINE_COMPILE_REQUIRED;
    if (status == ARENA_FAILED) {
        vk_report_error(request->device->physical->instance, "cannot create the pipeline: %s", pipeline->arena.message);
        return VK_ERROR_UNKNOWN;
    }
    return status == ARENA_OK ? request->result : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VkResult create_pipeline(struct request *request, VkPipelineCreateFlags flags, VkPipelineLayout layout,
                                VkPipeline *handle)
{
    const uint64_t start = clock_now();
    request->creation.may_compile = !(flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
    request->libraries = find_libraries(request->graphics);
    if (request->graphics) {
        gather_graphics(request, flags);
    } else if (!request->internal) {
        request->stages = &request->compute->stage;
        request->stage_count = 1;
        request->parts.build.stages = request->stages->stage;
    }
    struct vk_pipeline *pipeline = request->pipeline = allocate_pipeline(request, flags);
    if (!pipeline)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (layout)
        vk_pipeline_layout_merge(&pipeline->layout, vk_pipeline_layout_from_handle(layout));
    describe_build(request);

    const VkResult result = run_request(request);
    if (result != VK_SUCCESS) {
        vk_DestroyPipeline(vk_device_to_handle(request->device), vk_pipeline_to_handle(pipeline), request->allocator);
        return result;
    }
    write_feedback(request, clock_now() - start);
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
static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *compute,
                                 const VkGraphicsPipelineCreateInfo *graphics, const VkAllocationCallbacks *allocator,
                                 VkPipeline *handles)
{
    VkResult worst = VK_SUCCESS;
    memset(handles, 0, count * sizeof *handles);
    for (uint32_t i = 0; i < count; i++) {
        struct request request = {vk_device_from_handle(device), allocator, compute ? compute + i : NULL,
                                  graphics ? graphics + i : NULL,
                                  .creation.cache = vk_pipeline_cache_from_handle(cache)};
        VkPipelineCreateFlags flags = compute ? vk_pipeline_flags(compute[i].pNext, compute[i].flags)
                                              : vk_pipeline_flags(graphics[i].pNext, graphics[i].flags);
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

VkResult vk_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                   const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                   VkPipeline *handles)
{
    return create_pipelines(device, cache, count, infos, NULL, allocator, handles);
}

VkResult vk_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                    const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                    VkPipeline *handles)
{
    return create_pipelines(device, cache, count, NULL, infos, allocator, handles);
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
