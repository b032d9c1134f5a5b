cmocka = dependency('cmocka', required: get_option('tests'))
glslang = find_program('glslangValidator', required: get_option('tests'))
build_tests = cmocka.found() and glslang.found()
if not build_tests
  subdir_done()
endif

# The chip that scoria-sim models for each GPU device.
simulated_chips = {'amd': 'navi21', 'intel': 'dg2'}

subdir('vulkan')
subdir('compiler')
subdir('api')
subdir('drm')
subdir('raster')
subdir('structure')
subdir('backend')
subdir('util')
subdir('link')
subdir('spirv')
subdir('conformance')
subdir('amd')
subdir('intel')
subdir('reliability')
subdir('fuzz')

# Most of these shaders are too small to be interleaved of their own accord.
if 'cpu' in drivers
  interleaved = {
    'bounds': reliability_tests['bounds'],
    'compute': vulkan_test_programs['compute'],
    'fragments': raster_test_programs['fragments'],
    'stages': stage_test,
    'storage': vulkan_test_programs['storage'],
  }
  if 'miscompiles' in reliability_tests
    interleaved += {'miscompiles': reliability_tests['miscompiles']}
  endif
  foreach name, program : interleaved
    test('interleaved-' + name, program, depends: icd_libraries['cpu'], timeout: 180,
      env: {'VK_DRIVER_FILES': icd_manifests['cpu'], 'SCORIA_DEBUG': 'interleave'})
  endforeach
endif
