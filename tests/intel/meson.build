intel_engine = declare_dependency(
  link_with: static_library('intel_engine', 'engine.c', dependencies: [sim, cmocka]),
  dependencies: [sim, cmocka],
)
iga = find_program('iga64', required: get_option('tests'))
# Meson has the C library fill all that is allocated, and the simulator leaves most of that untouched.
unfilled = {'MALLOC_PERTURB_': '0'}

test('intel faults', executable('test_intel_faults', 'faults.c', dependencies: intel_engine), env: unfilled,
  suite: 'intel')
test('intel slices', executable('test_intel_slices', 'slices.c', dependencies: [intel_hw, cmocka]), suite: 'intel')
test('intel random shaders',
  executable('test_intel_random', 'random.c', dependencies: [intel_engine, intel_compiler, shader_oracle]),
  env: unfilled + (iga.found() ? {'IGA': iga.full_path()} : {}), suite: 'intel', timeout: 180)

if 'intel' not in drivers or 'cpu' not in drivers
  subdir_done()
endif

intel_programs = {
  'formats': vulkan_test_programs['formats'],
  'compute': vulkan_test_programs['compute'],
  'copies': executable('test_intel_copies', 'copies.c', link_with: canvas, dependencies: vulkan_test),
  'dump': executable('test_intel_dump', 'dump.c', link_with: canvas, dependencies: vulkan_test),
  'feedback': raster_test_programs['feedback'],
  'lines': executable('test_intel_lines', 'lines.c', link_with: canvas, dependencies: vulkan_test),
  'shaders': executable('test_intel_shaders', 'shaders.c', glsl.process('shaders.glsl'), dependencies: vulkan_test),
  'sampling': vulkan_test_programs['sampling'],
  'storage': vulkan_test_programs['storage'],
  'transfer': vulkan_test_programs['transfer'],
  'stages': stage_test,
  'values': spirv_test_programs['values'],
  'control flow': spirv_test_programs['control-flow'],
}
foreach name : ['attachments', 'coverage', 'draws', 'fragments']
  intel_programs += {name: raster_test_programs[name]}
endforeach
foreach name, program : intel_programs
  test('intel ' + name, scoria_sim, args: ['dg2', program], env: unfilled + {'VK_DRIVER_FILES': icd_manifests['intel']},
    depends: icd_libraries['intel'], suite: 'intel', timeout: 120)
endforeach

# ANV works on real cards, so its results tie the simulator to the hardware. The scene runner needs libpng.
scene_drivers = {'Scoria': icd_manifests['intel']}
if import('fs').exists('/usr/share/vulkan/icd.d/intel_icd.x86_64.json')
  scene_drivers += {'ANV': '/usr/share/vulkan/icd.d/intel_icd.x86_64.json'}
  test('intel layouts', scoria_sim, env: unfilled, depends: icd_libraries['intel'], suite: 'intel',
    args: ['dg2', executable('test_intel_layouts', 'layouts.c', dependencies: vulkan_test), scene_drivers['ANV'],
      icd_manifests['intel']])
  foreach name : ['draws', 'fragments']
    test('intel @0@ with ANV'.format(name), scoria_sim, args: ['dg2', raster_test_programs[name]], suite: 'intel',
      env: unfilled + {'VK_DRIVER_FILES': scene_drivers['ANV'], 'MESA_SHADER_CACHE_DISABLE': 'true'}, timeout: 120)
  endforeach
  # docs/intel-checks.md says why the other cases are left out.
  test('intel stages with ANV', scoria_sim, suite: 'intel', timeout: 120,
    args: ['dg2', stage_test, '*mesh_draws', 'launches*', 'patch*', 'isolines*', 'strips*', 'each_instance*'],
    env: unfilled + {'VK_DRIVER_FILES': scene_drivers['ANV'], 'MESA_SHADER_CACHE_DISABLE': 'true',
      'ANV_EXPERIMENTAL_NV_MESH_SHADER': '1'})
endif
scenes = meson.project_source_root() / 'bench/scenes'
foreach name, manifest : dependency('libpng', required: false).found() ? scene_drivers : {}
  test('intel scenes with ' + name, python, suite: 'intel', timeout: 180,
    args: [scenes / 'scenes.py', scenes / 'speed/matmul.scene', scenes / 'speed/nbody.scene',
      scenes / 'speed/texture.scene', '--size', 'small', '--runner', meson.project_build_root() / 'bench/scene-runner',
      '--icd', manifest, '--peer', icd_manifests['cpu'], '--wrap', scoria_sim.full_path() + ' dg2'],
    env: unfilled + {'MESA_SHADER_CACHE_DISABLE': 'true'},
    depends: [icd_libraries['intel'], icd_libraries['cpu'], scoria_sim])
endforeach
