cpu_sources = files(
  'runtime/blocks.c',
  'runtime/command.c',
  'runtime/compute.c',
  'runtime/demand.c',
  'runtime/image.c',
  'runtime/jobs.c',
  'runtime/offline.c',
  'runtime/program.c',
  'runtime/query.c',
  'runtime/signal.c',
  'runtime/transfer.c',
  'shader/cube.c',
  'shader/example.c',
  'shader/filter.c',
  'shader/footprint.c',
  'shader/format.c',
  'shader/images.c',
  'shader/resources.c',
  'shader/routines.c',
  'shader/sample.c',
  'shader/texel.c',
  'vulkan/descriptor.c',
  'vulkan/device.c',
  'vulkan/formats.c',
  'vulkan/payload.c',
  'vulkan/physical_device.c',
  'vulkan/queue.c',
)
subdir('compiler')
subdir('raster')

# Without this folder on the include path, "vulkan/device.h" is the API layer's.
cpu_library = static_library('cpu', cpu_sources, dependencies: vulkan_layer, implicit_include_directories: false)
drivers += {'cpu': declare_dependency(link_whole: [cpu_library] + raster_libraries, dependencies: cpu_compiler)}
offline_compilers += {'cpu': declare_dependency(
  link_with: [cpu_library, vulkan_layer_library] + raster_libraries,
  dependencies: cpu_compiler,
)}
