mesa_manifests = {'amd': 'radeon', 'intel': 'intel'}
drm_test = declare_dependency(link_with: static_library('drm_test', 'side.c', dependencies: vulkan_test),
  dependencies: vulkan_test)
window_program = declare_dependency(sources: files('window_program.c', '../api/dri3.c'),
  include_directories: ['.', '../api'], dependencies: [stand_in, drm_test, window_systems])
handles_test = executable('test_handles', 'handles.c', dependencies: drm_test)
drm_tests = {
  'handles': handles_test,
  'kernel calls': executable('test_kernel_calls', 'kernel_calls.c', glsl.process('kernel_calls.glsl'),
    dependencies: window_program, export_dynamic: true),
  'lost devices': executable('test_lost', 'lost.c', dependencies: drm_test),
  'swapchain on Wayland': wayland_test,
}

if 'cpu' in drivers
  test('handles', handles_test, env: on_cpu, depends: icd_libraries['cpu'], suite: 'drm')
endif

foreach device, chip : simulated_chips
  if device not in drivers
    continue
  endif
  on_chip = {'VK_DRIVER_FILES': icd_manifests[device], 'MALLOC_PERTURB_': '0'}
  foreach name, program : drm_tests
    test(name + ' on ' + chip, scoria_sim, args: [chip, program], env: on_chip, depends: icd_libraries[device],
      suite: 'drm', timeout: 120)
  endforeach
  if xvfb_run.found()
    test('swapchain on X11 on ' + chip, xvfb_run, args: ['-a', '-s', server, scoria_sim, chip, swapchain_test],
      env: on_chip, depends: icd_libraries[device], suite: 'drm', is_parallel: false)
    test('kernel calls for windows on ' + chip, xvfb_run, env: on_chip, depends: icd_libraries[device],
      args: ['-a', '-s', server, scoria_sim, chip, drm_tests['kernel calls'], 'windows'],
      suite: 'drm', is_parallel: false, timeout: 120)
  endif

  # Mesa works on real cards, so this ties the model of the kernel to the real one.
  mesa = '/usr/share/vulkan/icd.d/@0@_icd.x86_64.json'.format(mesa_manifests[device])
  if import('fs').exists(mesa)
    test('handles with Mesa on ' + chip, scoria_sim, args: [chip, handles_test], suite: 'drm', timeout: 120,
      env: {'VK_DRIVER_FILES': mesa, 'MESA_SHADER_CACHE_DISABLE': 'true', 'MALLOC_PERTURB_': '0'})
  endif
endforeach
