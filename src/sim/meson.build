sim_sources = files(
  'kernel/chips.c',
  'kernel/fence.c',
  'kernel/handles.c',
  'kernel/memory.c',
  'kernel/node.c',
  'kernel/report.c',
  'kernel/syncobj.c',
)
sim_dependencies = [util, libdrm.partial_dependency(compile_args: true, includes: true)]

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
