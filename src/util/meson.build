util_sources = files(
  'arena.c',
)

util_dependencies = [libm, threads, vulkan_headers, xxhash]
util = declare_dependency(
  link_with: static_library('util', util_sources, include_directories: includes, dependencies: util_dependencies),
  include_directories: includes,
  dependencies: util_dependencies,
)
