compile_tool = declare_dependency(
  link_with: static_library('compile_tool', 'bindings.c', 'passes.c', 'read.c', 'stand_ins.c',
    dependencies: compiler),
  dependencies: compiler,
)

# main.c refers to each device weakly, which alone would pull nothing out of a library.
offline_arguments = []
offline_dependencies = []
foreach name, dependency : offline_compilers
  offline_arguments += '-Wl,--undefined=@0@_offline_compiler'.format(name)
  offline_dependencies += dependency
endforeach

scoria_compile = executable('scoria-compile', 'main.c',
  dependencies: [compile_tool, offline_dependencies],
  link_args: offline_arguments,
  install: true,
)
