libpng = dependency('libpng', required: false)
if not libpng.found()
  subdir_done()
endif

bench_common = declare_dependency(sources: files('common.c'), include_directories: ['.', includes],
  dependencies: [vulkan_headers, vulkan, libm])
scene_runner = executable('scene-runner', 'scenes/runner.c', dependencies: [bench_common, libpng])
executable('limits', 'limits.c', dependencies: [bench_common, dependency('threads')], override_options: 'optimization=2')
executable('pipebench',
  'pipebench/compile.c',
  'pipebench/device.c',
  'pipebench/main.c',
  'pipebench/manifest.c',
  'pipebench/once.c',
  'pipebench/parallel.c',
  'pipebench/pipeline.c',
  'pipebench/record.c',
  dependencies: [bench_common, dependency('threads')],
)

if not build_tests
  subdir_done()
endif

executable('operation-runner', 'operations/operations.c', glsl.process('operations/operations.glsl'),
  dependencies: [bench_common, vulkan_test])

# A scene that states its right result is also a test. It is skipped on a device that lacks a feature.
checked_scenes = [
  'contended-atomics',
  'large-constants',
  'link-arrays',
  'mesh-large-outputs',
  'mesh-per-primitive',
  'narrow-types',
  'task-launch-terminates',
  'task-nv-count',
  'task-payload-atomics',
]
foreach name, manifest : icd_manifests
  wrapper = name in simulated_chips ? ['--wrap', scoria_sim.full_path() + ' ' + simulated_chips[name]] : []
  foreach scene : checked_scenes
    test('@0@ on @1@'.format(scene, name), python, suite: 'scenes', timeout: 120,
      args: [files('scenes/scenes.py', 'scenes/checks' / scene + '.scene'), '--runner', scene_runner, '--icd', manifest, wrapper],
      depends: [icd_libraries[name], scoria_sim],
    )
  endforeach
endforeach

# These have no one right image, so the AMD device must draw what RADV does on the same simulated chip.
if 'amd' in drivers and is_variable('radv_manifest') and import('fs').exists(radv_manifest)
  compared = files(
    'scenes/checks/geometry-invocations.scene',
    'scenes/checks/geometry.scene',
    'scenes/checks/primitive-id.scene',
    'scenes/checks/tessellation-geometry.scene',
    'scenes/checks/tessellation.scene',
  )
  test('scenes against RADV', scoria_sim, suite: 'amd', timeout: 180, depends: icd_libraries['amd'],
    args: ['navi21', python.full_path(), files('scenes/scenes.py'), compared, '--runner', scene_runner,
      '--icd', icd_manifests['amd'], '--peer', radv_manifest],
    env: {'MESA_SHADER_CACHE_DISABLE': 'true', 'MALLOC_PERTURB_': '0'},
  )
endif
