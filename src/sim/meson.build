sim_sources = files(
  'kernel/amdgpu.c',
  'kernel/amdgpu_info.c',
  'kernel/amdgpu_submit.c',
  'kernel/chips.c',
  'kernel/fence.c',
  'kernel/handles.c',
  'kernel/memory.c',
  'kernel/node.c',
  'kernel/record.c',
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
  'intel/typed.c',
  'intel/vertex.c',
  'kernel/i915.c',
  'kernel/i915_execute.c',
  'kernel/i915_query.c',
  'pipe/output.c',
  'pipe/raster.c',
  'pipe/texture.c',
)
sim_amd_sources = files(
  'amd/access.c',
  'amd/buffer.c',
  'amd/coherence.c',
  'amd/compute.c',
  'amd/draw.c',
  'amd/fetch.c',
  'amd/geometry.c',
  'amd/image.c',
  'amd/lds.c',
  'amd/output.c',
  'amd/packets.c',
  'amd/pixel.c',
  'amd/queue.c',
  'amd/raster.c',
  'amd/record.c',
  'amd/registers.c',
  'amd/scalar.c',
  'amd/task.c',
  'amd/tessellation.c',
  'amd/vector.c',
  'amd/vector_ops.c',
  'amd/waits.c',
  'amd/wave.c',
)
sim_dependencies = [util, amd_hw, intel_hw, libdrm.partial_dependency(compile_args: true, includes: true)]

# The simulator runs whole programs, so it is optimised in every build. It keeps guest data in untyped memory.
# RDNA 2 lanes run as AVX2 code; the kernel model refuses to open the node on a CPU without it.
sim_amd = static_library('sim_amd', sim_amd_sources, dependencies: sim_dependencies,
                         c_args: ['-fno-strict-aliasing', '-fno-trapping-math', '-march=x86-64-v3'],
                         override_options: ['optimization=2'])
sim = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_dependencies, c_args: '-fno-strict-aliasing',
                            link_with: sim_amd, override_options: ['optimization=2']),
  dependencies: sim_dependencies,
)

sim_preload_dir = get_option('libdir') / 'scoria'
sim_preload = shared_module('scoria_sim', 'kernel/libc.c',
  dependencies: [sim, cc.find_library('dl', required: false)],
  link_args: ['-Wl,-z,defs', '-Wl,-Bsymbolic'],
  install: true,
  install_dir: sim_preload_dir,
)
