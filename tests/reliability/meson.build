drawing = declare_dependency(
  link_with: static_library('drawing', 'drawing.c', dependencies: vulkan_test), dependencies: vulkan_test)
workload = declare_dependency(
  link_with: static_library('workload', 'workload.c', glsl.process('workload.glsl'), dependencies: vulkan_test),
  dependencies: vulkan_test,
)

reliability_tests = {
  'bounds': executable('test_bounds', 'bounds.c', glsl.process('bounds.glsl'), dependencies: drawing),
  'allocation': executable('test_allocation', 'allocation.c', dependencies: [workload, window_program],
    export_dynamic: true),
}
foreach name : ['endurance', 'guest', 'races']
  reliability_tests += {name: executable('test_' + name, name + '.c', dependencies: workload)}
endforeach
if is_variable('spirv_test')
  reliability_tests += {'miscompiles': executable('test_miscompiles', 'miscompiles.c', glsl.process('miscompiles.glsl'),
    dependencies: [drawing, spirv_test])}
  reliability_tests += {'nesting': executable('test_nesting', 'nesting.c', dependencies: spirv_test)}
endif

wrapped_calls = []
foreach name : ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'free', 'mmap64', 'munmap', 'mprotect',
  'memfd_create', 'ftruncate64', 'pthread_create']
  wrapped_calls += '-Wl,--wrap=' + name
endforeach

foreach device, driver : drivers
  # The same driver, whose calls for memory go to the program that loads it.
  wrapped = shared_module('wrapped_' + device,
    objects: icd_libraries[device].extract_all_objects(recursive: false),
    link_whole: vulkan_layer_library,
    dependencies: [driver, vulkan_layer, window_system_headers],
    link_args: wrapped_calls,
    link_depends: shared_module('wrapped_@0@_x11'.format(device), dependencies: window_modules['x11']),
  )
  configure_file(input: '../../icd/manifest.json.in', output: device + '.json',
    configuration: {'library': './libwrapped_@0@.so'.format(device), 'patch': header_version})

  foreach name, program : reliability_tests
    is_wrapped = name == 'allocation'
    settings = {
      'VK_DRIVER_FILES': is_wrapped ? meson.current_build_dir() / device + '.json' : icd_manifests[device],
      'SCORIA_CACHE_SIZE': '0',
    }
    options = {'depends': is_wrapped ? wrapped : icd_libraries[device], 'suite': 'reliability', 'timeout': 120}
    if device in simulated_chips
      simulator = [scoria_sim, simulated_chips[device]]
      settings += {'MALLOC_PERTURB_': '0'}
      test(name + '-' + simulator[1], scoria_sim, args: [simulator[1], program], env: settings, kwargs: options)
    else
      simulator = []
      test(name + '-' + device, program, env: settings, kwargs: options)
    endif
    if is_wrapped and xvfb_run.found()
      test('allocation-windows-' + simulated_chips.get(device, device), xvfb_run, env: settings, is_parallel: false,
        args: ['-a', '-s', server, simulator, program, 'windows'], kwargs: options)
    endif
  endforeach
endforeach
