vulkan_test_dependencies = [util, vulkan, cmocka]
vulkan_test = declare_dependency(
  link_with: static_library('vulkan_test', 'library/device.c', 'library/pipelines.c', 'library/resources.c',
    dependencies: vulkan_test_dependencies),
  include_directories: 'library',
  dependencies: vulkan_test_dependencies,
)

# glsl.process('NAME.glsl') makes NAME.glsl.h.
glsl = generator(python,
  arguments: [meson.current_source_dir() / 'library/glsl.py', glslang.full_path(),
    '@INPUT@', '@OUTPUT@'],
  output: '@PLAINNAME@.h',
)

vulkan_tests = {
  'compute': ['compute.c', glsl.process('compute.glsl')],
  'formats': ['formats.c', glsl.process('formats.glsl')],
  'sampling': ['sampling.c', 'sampling_model.c', glsl.process('sampling.glsl')],
  'storage': ['storage.c', glsl.process('storage.glsl')],
  'transfer': ['transfer.c'],
}
vulkan_test_programs = {}
foreach name, sources : vulkan_tests
  vulkan_test_programs += {name: executable('test_' + name, sources, dependencies: vulkan_test)}
endforeach

if 'cpu' in drivers
  foreach name, program : vulkan_test_programs
    foreach isa : ['native', 'avx2']
      test('vulkan-@0@-@1@'.format(name, isa), program, depends: icd_libraries['cpu'], timeout: 180,
        env: {'VK_DRIVER_FILES': icd_manifests['cpu'], 'SCORIA_CPU_ISA': isa == 'native' ? '' : isa})
    endforeach
  endforeach
endif
