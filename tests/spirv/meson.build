spirv_tools = [dependency('SPIRV-Tools', required: get_option('tests')), cc.find_library('stdc++', required: false)]
if not spirv_tools[0].found() or not spirv_tools[1].found()
  subdir_done()
endif

spirv_test = declare_dependency(
  link_with: static_library('spirv_test', 'assemble.c', 'random_flow.c',
    dependencies: [compiler, vulkan_test, spirv_tools]),
  dependencies: [compiler, vulkan_test, spirv_tools],
)

# These run on any device.
spirv_test_programs = {
  'values': executable('test_values', 'values.c', glsl.process('values.glsl'), dependencies: spirv_test),
  'control-flow': executable('test_control_flow', 'control_flow.c', dependencies: spirv_test),
}
if 'cpu' in drivers
  foreach name, program : spirv_test_programs
    test('spirv-' + name, program, depends: icd_libraries['cpu'], timeout: 180,
      env: {'VK_DRIVER_FILES': icd_manifests['cpu']})
  endforeach
endif
