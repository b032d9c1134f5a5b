compile_tool = declare_dependency(
  link_with: static_library('compile_tool', 'bindings.c', 'passes.c', 'read.c', 'stand_ins.c',
    dependencies: compiler),
  dependencies: compiler,
)

scoria_compile = executable('scoria-compile', 'main.c',
  dependencies: [compile_tool, offline_compilers['cpu'], offline_compilers['amd'], offline_compilers['intel']],
  install: true,
)
