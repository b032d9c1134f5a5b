test('spirv-passes', pass_cases, args: meson.current_source_dir() / 'cases')

spirv_tools = [dependency('SPIRV-Tools', required: get_option('tests')), cc.find_library('stdc++', required: false)]
if not spirv_tools[0].found() or not spirv_tools[1].found()
  subdir_done()
endif

spirv_test = declare_dependency(
  link_with: static_library('spirv_test', 'assemble.c', 'random_flow.c',
    dependencies: [compiler, vulkan_test, spirv_tools]),
  include_directories: '.',
  dependencies: [compiler, vulkan_test, spirv_tools],
)

values_glsl = glsl.process('values.glsl')
test('spirv-errors', executable('test_errors', 'errors.c', values_glsl, dependencies: spirv_test), timeout: 120)
test('spirv-translation',
  executable('test_translation', 'translation.c', glsl.process('translation.glsl'), dependencies: spirv_test))

# These run on any device.
spirv_test_programs = {
  'values': executable('test_values', 'values.c', values_glsl, dependencies: spirv_test),
  'control-flow': executable('test_control_flow', 'control_flow.c', dependencies: spirv_test),
}
if 'cpu' in drivers
  foreach name, program : spirv_test_programs
    test('spirv-' + name, program, depends: icd_libraries['cpu'], timeout: 180,
      env: {'VK_DRIVER_FILES': icd_manifests['cpu']})
  endforeach
endif
