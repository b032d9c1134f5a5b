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
