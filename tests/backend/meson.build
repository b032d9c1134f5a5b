foreach name : ['allocate', 'memory', 'precision', 'schedule']
  test(name, executable(name, name + '.c', dependencies: [cmocka, cpu_compiler]), suite: 'backend', timeout: 120)
endforeach

llvm_mc = find_program('llvm-mc-19', required: get_option('tests'))
if llvm_mc.found()
  print_encodings = executable('print_encodings', 'print_encodings.c', dependencies: [cmocka, cpu_compiler])
  test('x86 encodings', python, args: [files('encodings.py'), print_encodings, llvm_mc.full_path()], suite: 'backend')
endif

# People debug their programs under Valgrind, which knows only the usual encoding of each instruction.
valgrind = find_program('valgrind', required: false)
if valgrind.found() and 'cpu' in drivers and get_option('b_sanitize') == 'none'
  test('generated code under Valgrind', valgrind, args: ['--quiet', '--tool=none', raster_test_programs['fragments']],
    depends: icd_libraries['cpu'], timeout: 180, env: {'VK_DRIVER_FILES': icd_manifests['cpu']})
endif

kernels = executable('test_backend_kernels', 'kernels.c', glsl.process('kernels.glsl'), dependencies: vulkan_test)
foreach device, chip : simulated_chips
  if device in drivers
    test('kernels-' + chip, scoria_sim, args: [chip, kernels], depends: icd_libraries[device], suite: device,
      env: {'VK_DRIVER_FILES': icd_manifests[device], 'MALLOC_PERTURB_': '0'})
  endif
endforeach
