intel_compiler_sources = files(
  'assemble.c',
  'branches.c',
  'compile.c',
  'emit.c',
  'emit_messages.c',
  'lower_access.c',
  'lower_atomics.c',
  'lower_graphics.c',
  'lower_images.c',
  'lower_mesh.c',
  'lower_packed.c',
  'lower_primitives.c',
  'lower_resources.c',
  'lower_subgroups.c',
  'offline.c',
  'scoreboard.c',
  'select.c',
  'select_alu.c',
  'select_blocks.c',
  'select_graphics.c',
  'select_images.c',
  'select_memory.c',
  'select_subgroup.c',
  'select_urb.c',
  'urb_writer.c',
  'vertex_layout.c',
)

intel_compiler_dependencies = [compiler, intel_hw]
intel_compiler = declare_dependency(
  link_with: static_library('intel_compiler', intel_compiler_sources, dependencies: intel_compiler_dependencies),
  dependencies: intel_compiler_dependencies,
)
