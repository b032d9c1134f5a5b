subdir('hw')
subdir('compiler')

intel_sources = files(
  'kernel/i915.c',
  'vulkan/commands.c',
  'vulkan/compute.c',
  'vulkan/condition.c',
  'vulkan/copy_samples.c',
  'vulkan/descriptor.c',
  'vulkan/device.c',
  'vulkan/draw.c',
  'vulkan/errata.c',
  'vulkan/feedback.c',
  'vulkan/fixed_state.c',
  'vulkan/image.c',
  'vulkan/mesh.c',
  'vulkan/physical_device.c',
  'vulkan/pipeline.c',
  'vulkan/preamble.c',
  'vulkan/primitives.c',
  'vulkan/query.c',
  'vulkan/queue.c',
  'vulkan/ranges.c',
  'vulkan/render.c',
  'vulkan/root.c',
  'vulkan/sampler.c',
  'vulkan/streamer.c',
)

# Without this folder on the include path, "vulkan/device.h" is the API layer's.
intel_library = static_library('intel', intel_sources, dependencies: [vulkan_layer, libdrm, intel_hw],
                               implicit_include_directories: false)
drivers += {'intel': declare_dependency(link_whole: intel_library, dependencies: [drm_layer, intel_compiler])}
offline_compilers += {'intel': intel_compiler}
