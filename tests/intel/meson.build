intel_engine = declare_dependency(
  link_with: static_library('intel_engine', 'engine.c', dependencies: [sim, cmocka]),
  dependencies: [sim, cmocka],
)
iga = find_program('iga64', required: get_option('tests'))

test('intel faults', executable('test_intel_faults', 'faults.c', dependencies: intel_engine), suite: 'intel')
test('intel random shaders',
  executable('test_intel_random', 'random.c', dependencies: [intel_engine, intel_compiler, shader_oracle]),
  env: iga.found() ? {'IGA': iga.full_path()} : {}, suite: 'intel', timeout: 180)
