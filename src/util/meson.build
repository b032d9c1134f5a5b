util_sources = files(
  'arena.c',
  'cache_entry.c',
  'debug.c',
  'debug_output.c',
  'disk_cache.c',
  'stack.c',
  'tessellator.c',
  'format.c',
  'format_bc.c',
  'format_bptc.c',
)
util_sources += custom_target(
  input: ['format_table.py', vulkan_registry],
  output: 'format_table.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

util_arguments = get_option('b_sanitize').contains('address') ? ['-DSCORIA_ADDRESS_SANITIZER'] : []
util_dependencies = [libm, threads, vulkan_headers, xxhash]
util = declare_dependency(
  link_with: static_library('util', util_sources, include_directories: includes, dependencies: util_dependencies,
    c_args: util_arguments),
  include_directories: includes,
  dependencies: util_dependencies,
)
