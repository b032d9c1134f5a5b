libmd = dependency('libmd', static: true)

compiler_headers = []
compiler_sources = []

subdir('ir')
subdir('spirv')

# The optimiser, and the lowering of arithmetic.
compiler_sources += files(
  'passes/lower_alu.c',
  'passes/lower_bit_size.c',
  'passes/lower_division.c',
  'passes/lower_int64.c',
  'passes/memory_access.c',
  'passes/opt.c',
  'passes/opt_dead_code.c',
  'passes/opt_fuse_ffma.c',
  'passes/opt_if.c',
  'passes/opt_loops.c',
  'passes/opt_merge_access.c',
  'passes/opt_motion.c',
  'passes/opt_offsets.c',
  'passes/opt_reciprocals.c',
  'passes/opt_redundant_loads.c',
  'passes/opt_rotate_loops.c',
  'passes/trip_count.c',
)

# The front end, and the passes on variables, inputs and outputs.
compiler_sources += files(
  'compile.c',
  'passes/derefs.c',
  'passes/lower_copies.c',
  'passes/lower_globals_to_locals.c',
  'passes/lower_indirect_locals.c',
  'passes/lower_io_to_temporaries.c',
  'passes/lower_returns.c',
  'passes/lower_textures.c',
  'passes/lower_variables_to_ssa.c',
  'passes/opt_large_constants.c',
  'passes/opt_propagate_copies.c',
  'passes/remove_dead_locals.c',
  'passes/split_copies.c',
)

# Linking, task and mesh shaders, and dumps.
compiler_sources += files(
  'ir/diff.c',
  'ir/dump.c',
  'ir/gather_info.c',
  'ir/header.c',
  'ir/io.c',
  'ir/pass.c',
  'link.c',
  'passes/check_interface.c',
  'passes/clamp_indices.c',
  'passes/lower_compute_values.c',
  'passes/lower_io.c',
  'passes/lower_nv_count.c',
  'passes/lower_task_launch.c',
  'passes/move_payload_to_shared.c',
  'passes/pack_varyings.c',
  'passes/propagate_outputs.c',
  'passes/remove_unused_varyings.c',
  'passes/scan_interface.c',
  'passes/split_io_arrays.c',
)

# The shared back end.
compiler_sources += files(
  'backend/allocate.c',
  'backend/check.c',
  'backend/divergence.c',
  'backend/edges.c',
  'backend/liveness.c',
  'backend/masks.c',
  'backend/mir.c',
  'backend/moves.c',
  'backend/registers.c',
  'backend/schedule.c',
  'backend/select.c',
  'backend/spill.c',
)

compiler = declare_dependency(
  link_with: static_library('compiler', compiler_sources, compiler_headers, dependencies: [util, libmd]),
  sources: compiler_headers,
  dependencies: [util, libmd],
)

# For scoria-compile: each device adds the dependency that holds NAME_offline_compiler.
offline_compilers = {}
