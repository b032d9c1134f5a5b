# Both paths to the preloaded library start at the program's own folder, so a build or an installation can be moved.
sim_installed_path = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / sim_preload_dir, get_option('prefix') / get_option('bindir'), check: true).stdout().strip()

scoria_sim = executable('scoria-sim', 'main.c',
  c_args: ['-DSIM_INSTALLED_FOLDER="@0@"'.format(sim_installed_path), '-DSIM_BUILT_FOLDER="../../sim"'],
  dependencies: sim,
  link_depends: sim_preload,
  install: true,
)
