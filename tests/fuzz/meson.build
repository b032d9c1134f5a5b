# libFuzzer targets, for scripts/fuzz. Each starts from the folder of its name among the seeds, if there is one.
if not get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  subdir_done()
endif

fuzz_targets = {
  'spirv': [['spirv.c', 'spirv_mutator.c'],
    [compile_tool, offline_compilers['cpu'], offline_compilers['amd'], offline_compilers['intel']]],
  'cache': [['cache.c', vk_tables[1]], offline_compilers['cpu']],
  'ir': ['ir.c', compiler],
}
foreach name, parts : fuzz_targets
  executable('fuzz_' + name, parts[0], dependencies: parts[1], link_args: '-fsanitize=fuzzer')
endforeach

custom_target(input: 'seeds.py', output: 'seeds',
  command: [python, '@INPUT@', glslang.full_path(), scoria_compile, meson.project_source_root(), '@OUTPUT@'])
