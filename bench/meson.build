libpng = dependency('libpng', required: false)
if not libpng.found()
  subdir_done()
endif

bench_common = declare_dependency(sources: files('common.c'), include_directories: ['.', includes],
  dependencies: [vulkan_headers, vulkan, libm])
scene_runner = executable('scene-runner', 'scenes/runner.c', dependencies: [bench_common, libpng])
executable('pipebench',
  'pipebench/compile.c',
  'pipebench/device.c',
  'pipebench/main.c',
  'pipebench/manifest.c',
  'pipebench/pipeline.c',
  'pipebench/record.c',
  dependencies: bench_common,
)

if not build_tests
  subdir_done()
endif

executable('operation-runner', 'operations/operations.c', glsl.process('operations/operations.glsl'),
  dependencies: vulkan_test)

# A scene that states its right result is also a test. It is skipped on a device that lacks a feature.
checked_scenes = [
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
