link_shaders = []
foreach name : ['count.comp', 'launch.frag', 'launch.mesh', 'launch.task', 'pair.frag', 'pair.vert', 'patch.tesc',
                'patch.tese', 'strips.geom']
  link_shaders += [[name + '.spv', name, []]]
endforeach
link_shaders += [['lines.spv', 'pair.vert', ['-g']], ['debug_info.spv', 'pair.vert', ['-gVS']]]

link_spirv = []
foreach shader : link_shaders
  link_spirv += custom_target(output: shader[0], input: 'shaders' / shader[1],
    command: [glslang, '--quiet', '--target-env', 'vulkan1.2', shader[2], '@INPUT@', '-o', '@OUTPUT@'])
endforeach

link_test = declare_dependency(
  sources: 'run_tool.c',
  compile_args: [
    '-DBUILD_DIRECTORY="@0@"'.format(meson.current_build_dir()),
    '-DTOOL_PATH="@0@"'.format(scoria_compile.full_path()),
  ],
  dependencies: [cmocka, compile_tool],
)
foreach name : ['flags', 'header', 'tessellator', 'watching']
  test('link-' + name, executable('test_' + name, name + '.c', dependencies: link_test),
    depends: [scoria_compile, link_spirv], timeout: 120)
endforeach

pass_cases = executable('test_passes', 'passes.c', dependencies: [cmocka, compile_tool])
test('link-passes', pass_cases, args: meson.current_source_dir() / 'cases')

test('link-random', executable('test_random_varyings', 'random_varyings.c', dependencies: shader_oracle), timeout: 120)

stage_test = executable('test_stages', 'stages.c', glsl.process('stages.glsl'), dependencies: vulkan_test)
if 'cpu' in drivers
  foreach name, settings : {'native': {}, 'avx2': {'SCORIA_CPU_ISA': 'avx2', 'SCORIA_DEBUG': 'sharedpayload'}}
    test('link-stages-' + name, stage_test, depends: icd_libraries['cpu'], timeout: 120,
      env: settings + {'VK_DRIVER_FILES': icd_manifests['cpu']})
  endforeach
  test('link-stages with a warm disk cache', python, args: [warm_cache, stage_test], depends: icd_libraries['cpu'],
    timeout: 120, env: {'VK_DRIVER_FILES': icd_manifests['cpu']})
endif
