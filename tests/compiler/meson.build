# The interpreter and the random shaders, which any device's tests may use as their oracle.
shader_oracle = declare_dependency(
  link_with: static_library('shader_oracle',
    'library/interpreter.c',
    'library/random_shader.c',
    'library/random_values.c',
    dependencies: compiler,
  ),
  include_directories: '.',
  dependencies: [compiler, cmocka],
)

foreach name : ['random_passes']
  test(name, executable('test_' + name, name + '.c', dependencies: shader_oracle), suite: 'compiler', timeout: 120)
endforeach

random_cpu = executable('test_random_cpu', 'random_cpu.c', dependencies: [shader_oracle, cpu_compiler])
test('random_cpu', random_cpu, suite: 'compiler', timeout: 120)
test('random_cpu_avx2', random_cpu, suite: 'compiler', timeout: 120, env: ['SCORIA_CPU_ISA=avx2'])
