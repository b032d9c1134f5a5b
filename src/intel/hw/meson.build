intel_layouts = custom_target('intel-layouts',
  input: ['generate_layouts.py', 'layouts.txt'],
  output: ['layouts.h', 'layouts.c'],
  command: [python, '@INPUT@', '@OUTPUT@'],
)

intel_hw_sources = files(
  'commands.c',
  'compaction.c',
  'disassemble.c',
  'encoding.c',
  'formats.c',
  'slices.c', 'tiling.c',
)

intel_hw = declare_dependency(
  link_with: static_library('intel_hw', intel_hw_sources, intel_layouts, dependencies: util),
  sources: intel_layouts[0],
  dependencies: util,
)
