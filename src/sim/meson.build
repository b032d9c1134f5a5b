sim_sources = files(
  'kernel/chips.c',
  'kernel/fence.c',
  'kernel/handles.c',
  'kernel/memory.c',
  'kernel/node.c',
  'kernel/report.c',
  'kernel/syncobj.c',
)
sim_sources += files(
  'intel/alu.c',
  'intel/batch.c',
  'intel/cache.c',
  'intel/compute.c',
  'intel/draw.c',
  'intel/kernel.c',
  'intel/lsc.c',
  'intel/message.c',
  'intel/pixel.c',
  'intel/rules.c',
  'intel/sampler.c',
  'intel/scoreboard.c',
  'intel/streamer.c',
  'intel/surface.c',
  'intel/target.c',
  'intel/thread.c',
  'intel/vertex.c',
  'kernel/i915.c',
  'kernel/i915_execute.c',
  'kernel/i915_query.c',
  'pipe/output.c',
  'pipe/raster.c',
  'pipe/texture.c',
)
sim_dependencies = [util, intel_hw, libdrm.partial_dependency(compile_args: true, includes: true)]

# The simulator runs whole programs, so it is optimised in every build. It keeps guest data in untyped memory.
sim = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_dependencies, c_args: '-fno-strict-aliasing',
                            override_options: ['optimization=2']),
  dependencies: sim_dependencies,
)

sim_preload_dir = get_option('libdir') / 'scoria'
sim_preload = shared_module('scoria_sim', 'kernel/libc.c',
  dependencies: [sim, cc.find_library('dl', required: false)],
  link_args: ['-Wl,-z,defs', '-Wl,-Bsymbolic'],
  install: true,
  install_dir: sim_preload_dir,
)
