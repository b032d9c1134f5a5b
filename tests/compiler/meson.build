# The interpreter and the random shaders, which any device's tests may use as their oracle.
shader_oracle = declare_dependency(
  link_with: static_library('shader_oracle',
    'library/expression.c',
    'library/interpreter.c',
    'library/random_shader.c',
    'library/random_values.c',
    dependencies: compiler,
  ),
  include_directories: '.',
  dependencies: [compiler, cmocka],
)

rule_searches = custom_target('rule_searches',
  input: ['list_rules.py', meson.project_source_root() / 'src/compiler/ir/ops/rules.py'],
  output: 'rule_searches.inc',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

foreach name : ['arithmetic', 'builder', 'parser', 'random_passes', 'rules']
  program = executable('test_compiler_' + name, name + '.c', rule_searches, dependencies: shader_oracle)
  test(name, program, suite: 'compiler', timeout: 120)
endforeach

test('pass_cases', executable('test_compiler_cases', 'cases.c', dependencies: shader_oracle), suite: 'compiler',
  args: meson.current_source_dir() / 'cases')

random_cpu = executable('test_random_cpu', 'random_cpu.c', dependencies: [shader_oracle, cpu_compiler])
test('random_cpu', random_cpu, suite: 'compiler', timeout: 120)
test('random_cpu_avx2', random_cpu, suite: 'compiler', timeout: 120, env: ['SCORIA_CPU_ISA=avx2'])

# Runs on whichever device the loader offers.
random_device = executable('test_random_device', 'random_device.c', 'library/spirv_prepare.c', 'library/spirv_writer.c',
  dependencies: [shader_oracle, vulkan_test, spirv_headers])
if 'cpu' in drivers
  test('random_device_cpu', random_device, suite: 'compiler', depends: icd_libraries['cpu'], timeout: 180,
    env: {'VK_DRIVER_FILES': icd_manifests['cpu']})
endif
foreach device, chip : simulated_chips
  if device in drivers
    test('random_device_' + chip, scoria_sim, args: [chip, random_device], suite: 'compiler',
      depends: icd_libraries[device], timeout: 180, env: {'VK_DRIVER_FILES': icd_manifests[device]})
  endif
endforeach
