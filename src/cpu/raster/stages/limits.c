/* What the device says about its optional stages. */
#include "cpu/raster/stages/stages.h"

enum {
    COMPONENTS = 128, /* 32 locations */
    MAX_INVOCATIONS = 1024,
    MAX_SHARED_SIZE = 32768,
    MAX_GROUPS = 1 << 22,
};

static void describe_tessellation(struct vk_properties *limits)
{
    limits->maxTessellationGenerationLevel = TESS_MAX_LEVEL;
    limits->maxTessellationPatchSize = RASTER_MAX_PATCH_SIZE;
    limits->maxTessellationControlPerVertexInputComponents = COMPONENTS;
    limits->maxTessellationControlPerVertexOutputComponents = COMPONENTS;
    limits->maxTessellationControlPerPatchOutputComponents = COMPONENTS;
    limits->maxTessellationControlTotalOutputComponents = (RASTER_MAX_PATCH_SIZE + 1) * COMPONENTS;
    limits->maxTessellationEvaluationInputComponents = COMPONENTS;
    limits->maxTessellationEvaluationOutputComponents = COMPONENTS;
}

static void describe_geometry(struct vk_properties *limits)
{
    limits->maxGeometryShaderInvocations = 32;
    limits->maxGeometryInputComponents = COMPONENTS;
    limits->maxGeometryOutputComponents = COMPONENTS;
    limits->maxGeometryOutputVertices = RASTER_MAX_GEOMETRY_VERTICES;
    limits->maxGeometryTotalOutputComponents = 4 * RASTER_MAX_GEOMETRY_VERTICES;
}

static void describe_mesh(struct vk_properties *limits)
{
    const uint32_t output_size = 2 * RASTER_MAX_MESH_OUTPUTS * COMPONENTS * sizeof(uint32_t);
    for (unsigned axis = 0; axis < 3; axis++) {
        limits->maxTaskWorkGroupCount[axis] = limits->maxMeshWorkGroupCount[axis] = MAX_GROUPS;
        limits->maxTaskWorkGroupSize[axis] = limits->maxMeshWorkGroupSize[axis] = MAX_INVOCATIONS;
    }
    limits->maxTaskWorkGroupTotalCount = limits->maxMeshWorkGroupTotalCount = MAX_GROUPS;
    limits->maxTaskWorkGroupInvocations = limits->maxMeshWorkGroupInvocations = MAX_INVOCATIONS;
    limits->maxTaskPayloadSize = RASTER_MAX_PAYLOAD_SIZE;
    limits->maxTaskSharedMemorySize = limits->maxMeshSharedMemorySize = MAX_SHARED_SIZE;
    limits->maxTaskPayloadAndSharedMemorySize = MAX_SHARED_SIZE + RASTER_MAX_PAYLOAD_SIZE;
    limits->maxMeshPayloadAndSharedMemorySize = MAX_SHARED_SIZE + RASTER_MAX_PAYLOAD_SIZE;
    limits->maxMeshOutputMemorySize = output_size;
    limits->maxMeshPayloadAndOutputMemorySize = output_size + RASTER_MAX_PAYLOAD_SIZE;
    limits->maxMeshOutputComponents = COMPONENTS;
    limits->maxMeshOutputVertices = limits->maxMeshOutputPrimitives = RASTER_MAX_MESH_OUTPUTS;
    limits->maxMeshOutputLayers = limits->maxFramebufferLayers;
    limits->maxMeshMultiviewViewCount = limits->maxMultiviewViewCount;
    limits->meshOutputPerVertexGranularity = limits->meshOutputPerPrimitiveGranularity = 1;
    limits->maxPreferredTaskWorkGroupInvocations = limits->maxPreferredMeshWorkGroupInvocations = 64;
    limits->prefersLocalInvocationVertexOutput = limits->prefersLocalInvocationPrimitiveOutput = true;
    limits->prefersCompactVertexOutput = true;
}

static void describe_nv_mesh(struct vk_properties *limits)
{
    for (unsigned axis = 0; axis < 3; axis++)
        limits->maxTaskWorkGroupSizeNV[axis] = limits->maxMeshWorkGroupSizeNV[axis] = axis ? 1 : MAX_INVOCATIONS;
    limits->maxDrawMeshTasksCountNV = limits->maxTaskOutputCountNV = MAX_GROUPS;
    limits->maxTaskWorkGroupInvocationsNV = limits->maxMeshWorkGroupInvocationsNV = MAX_INVOCATIONS;
    limits->maxTaskTotalMemorySizeNV = limits->maxMeshTotalMemorySizeNV = RASTER_MAX_PAYLOAD_SIZE;
    limits->maxMeshOutputVerticesNV = limits->maxMeshOutputPrimitivesNV = RASTER_MAX_MESH_OUTPUTS;
    limits->maxMeshMultiviewViewCountNV = 1;
    limits->meshOutputPerVertexGranularityNV = limits->meshOutputPerPrimitiveGranularityNV = 1;
}

void raster_stages_describe(struct vk_physical_device *physical)
{
    struct vk_features *features = &physical->features;
    features->tessellationShader = features->geometryShader = features->shaderTessellationAndGeometryPointSize = true;
    features->extendedDynamicState2PatchControlPoints = features->extendedDynamicState3TessellationDomainOrigin = true;
    features->multiviewTessellationShader = features->multiviewGeometryShader = features->multiview;
    features->multiviewMeshShader = features->multiview;
    features->taskShader = features->meshShader = features->taskShaderNV = features->meshShaderNV = true;
    features->meshShaderQueries = true;
    physical->extensions.EXT_mesh_shader = physical->extensions.NV_mesh_shader = true;
    describe_tessellation(&physical->properties);
    describe_geometry(&physical->properties);
    describe_mesh(&physical->properties);
    describe_nv_mesh(&physical->properties);
}
