cpu_compiler_sources = files(
  'assembler.c',
  'code.c',
  'encode.c',
  'frame.c',
  'generate.c',
  'listing.c',
  'lower_integers.c',
  'lower_math.c',
  'lower_memory.c',
  'lower_spaces.c',
  'lower_strides.c',
  'lower_subgroups.c',
  'placement.c',
  'select.c',
  'select_mask.c',
  'select_memory.c',
  'select_scalar.c',
  'select_vector.c',
  'target.c',
  'values.c',
  'words.c',
  'workgroups.c',
)

cpu_compiler = declare_dependency(
  link_with: static_library('cpu_compiler', cpu_compiler_sources, dependencies: compiler),
  dependencies: compiler,
)
