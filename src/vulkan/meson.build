vk_tables = custom_target(
  input: ['gen/tables.py', vulkan_registry, 'extensions.txt'],
  output: ['vk_tables.h', 'vk_entry_points.h', 'vk_tables.c'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
  depend_files: 'gen/registry.py',
)

# What a device compiles against. The layer itself joins it in icd/.
vulkan_layer = declare_dependency(sources: vk_tables[0], dependencies: compiler)

# Each device adds its name and a dependency that links its code whole.
drivers = {}
