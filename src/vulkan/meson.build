vk_tables = custom_target(
  input: ['gen/tables.py', vulkan_registry, 'extensions.txt'],
  output: ['vk_tables.h', 'vk_entry_points.h', 'vk_tables.c'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
  depend_files: 'gen/registry.py',
)

# What a device compiles against. The layer itself joins it in icd/.
# Walking a pNext chain reads one struct as another.
vulkan_layer = declare_dependency(sources: vk_tables[0], dependencies: compiler, compile_args: '-fno-strict-aliasing')

vulkan_layer_sources = files(
  'cmd_barrier.c',
  'cmd_bind.c',
  'cmd_draw.c',
  'cmd_feedback.c',
  'cmd_render_pass.c',
  'cmd_rendering.c',
  'cmd_state.c',
  'cmd_transfer.c',
  'command_buffer.c',
  'debug_utils.c',
  'defaults.c',
  'descriptor_layout.c',
  'descriptor_pool.c',
  'descriptor_update.c',
  'device.c',
  'dispatch.c',
  'formats.c',
  'image.c',
  'instance.c',
  'maintenance5.c',
  'memory.c',
  'object.c',
  'optional.c',
  'physical_device.c',
  'pipeline.c',
  'pipeline_cache.c',
  'pipeline_executable.c',
  'pipeline_state.c',
  'program.c',
  'query.c',
  'queue.c',
  'render_pass.c',
  'shader.c',
  'shared_file.c',
  'shared_sync.c',
  'sync.c',
  'meta/attachments.c',
  'meta/blit.c',
  'meta/meta.c',
  'meta/blit_shaders.c',
  'wsi/platforms.c',
  'wsi/surface.c',
  'wsi/swapchain.c',
)

subdir('wsi')
vulkan_layer_library = static_library('vulkan_layer', vulkan_layer_sources, vk_tables,
  c_args: '-DSCORIA_VERSION_NUMBERS=' + meson.project_version().replace('.', ','),
  dependencies: [vulkan_layer, window_system_headers],
)

# Each device adds its name and a dependency that links its code whole.
drivers = {}
