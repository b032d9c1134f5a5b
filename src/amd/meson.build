subdir('hw')

amd_compiler_sources = files(
  'compiler/arguments.c',
  'compiler/assemble.c',
  'compiler/bounds.c',
  'compiler/branches.c',
  'compiler/combine.c',
  'compiler/compile.c',
  'compiler/expand.c',
  'compiler/lower_feedback.c',
  'compiler/lower_geometry.c',
  'compiler/lower_hull.c',
  'compiler/lower_images.c',
  'compiler/lower_legacy.c',
  'compiler/lower_merged.c',
  'compiler/lower_mesh.c',
  'compiler/lower_pixel.c',
  'compiler/lower_pointers.c',
  'compiler/lower_resources.c',
  'compiler/lower_subgroups.c',
  'compiler/lower_task.c',
  'compiler/lower_vertex.c',
  'compiler/offline.c',
  'compiler/pair_reads.c',
  'compiler/schedule.c',
  'compiler/select.c',
  'compiler/select_alu.c',
  'compiler/select_flow.c',
  'compiler/select_graphics.c',
  'compiler/select_halves.c',
  'compiler/select_image.c',
  'compiler/select_memory.c',
  'compiler/select_subgroup.c',
  'compiler/user_data.c',
  'compiler/waits.c',
)
amd_vulkan_sources = files(
  'vulkan/commands.c',
  'vulkan/compute.c',
  'vulkan/counters.c',
  'vulkan/defaults.c',
  'vulkan/descriptor.c',
  'vulkan/device.c',
  'vulkan/draw.c',
  'vulkan/dump.c',
  'vulkan/feedback.c',
  'vulkan/geometry_stages.c',
  'vulkan/graphics_pipeline.c',
  'vulkan/image.c',
  'vulkan/mesh.c',
  'vulkan/physical_device.c',
  'vulkan/pipeline.c',
  'vulkan/query.c',
  'vulkan/queue.c',
  'vulkan/rendering.c',
  'vulkan/rings.c',
  'vulkan/state.c',
  'vulkan/sync.c',
  'vulkan/tessellation.c',
  'vulkan/transfer.c',
  'vulkan/user_data.c',
)

# Without this folder on the include path, "vulkan/device.h" is the API layer's.
amd_compiler = declare_dependency(
  link_with: static_library('amd_compiler', amd_compiler_sources, dependencies: [compiler, amd_hw],
                            implicit_include_directories: false),
  dependencies: [compiler, amd_hw],
)

libdrm_amdgpu = dependency('libdrm_amdgpu')
amd_kernel = declare_dependency(
  link_with: static_library('amd_kernel', 'kernel/amdgpu.c', dependencies: [util, libdrm, libdrm_amdgpu],
                            implicit_include_directories: false),
  dependencies: [util, libdrm, libdrm_amdgpu],
)

amd_library = static_library('amd', amd_vulkan_sources, dependencies: [vulkan_layer, amd_compiler, amd_kernel],
                             implicit_include_directories: false)
drivers += {'amd': declare_dependency(link_whole: amd_library, dependencies: [drm_layer, amd_compiler, amd_kernel])}
offline_compilers += {'amd': amd_compiler}
