api_tests = {
  'blit': [],
  'caches': [glsl.process('pipelines.glsl')],
  'conditions': [glsl.process('pipelines.glsl')],
  'descriptors': [glsl.process('descriptors.glsl')],
  'failures': [glsl.process('failures.glsl')],
  'monitoring': [],
  'pipelines': [glsl.process('pipelines.glsl')],
  'render_pass': [glsl.process('render_pass.glsl')],
  'requirements': [],
  'sharing': [],
  'sync': [],
  'tolerance': [glsl.process('tolerance.glsl')],
  'threads': [glsl.process('threads.glsl')],
}
if cc.get_define('VK_KHR_maintenance5', prefix: '#include <vulkan/vulkan_core.h>', dependencies: vulkan_headers) != ''
  api_tests += {'maintenance5': [glsl.process('maintenance5.glsl')]}
endif
on_cpu = {'VK_DRIVER_FILES': icd_manifests['cpu']}

api_programs = {}
foreach name, shaders : api_tests
  program = executable('test_' + name, name + '.c', shaders, dependencies: vulkan_test)
  api_programs += {name: program}
  test(name, program, env: on_cpu, depends: icd_libraries['cpu'], suite: 'api')

  foreach device, chip : simulated_chips
    if device in drivers and name != 'sharing'
      test(name + ' on ' + chip, scoria_sim, args: [chip, program], depends: icd_libraries[device], suite: 'api',
        env: {'VK_DRIVER_FILES': icd_manifests[device], 'MALLOC_PERTURB_': '0'})
    endif
  endforeach
endforeach

warm_cache = files('warm_cache.py')
foreach device, manifest : icd_manifests
  simulator = device in simulated_chips ? [scoria_sim, simulated_chips[device]] : []
  test('warm disk cache on ' + device, python, args: [warm_cache, simulator, api_programs['render_pass']],
    env: {'VK_DRIVER_FILES': manifest, 'MALLOC_PERTURB_': '0'}, depends: icd_libraries[device], suite: 'api')
endforeach

test('debug flags', executable('test_debug', 'debug.c', dependencies: vulkan_test),
  env: on_cpu + {'SCORIA_DEBUG': 'commands,sync'}, depends: icd_libraries['cpu'], suite: 'api')

test('loader', executable('test_loader', 'loader.c', dependencies: vulkan_test), args: icd_libraries['cpu'],
  suite: 'api')

# A program that stands in for a library's functions finds the library's own at run time.
stand_in = declare_dependency(link_args: '-Wl,--no-as-needed')

dma_buf_server = custom_target(input: dma_buf_xml, output: 'linux-dmabuf-server.h',
  command: [wayland_scanner, 'server-header', '@INPUT@', '@OUTPUT@'])
wayland_test = executable('test_wayland', 'wayland.c', 'presenting.c', dma_buf_protocol[0], dma_buf_server,
  dependencies: [vulkan_test, window_systems, dependency('wayland-server')], export_dynamic: true)
test('swapchain on Wayland', wayland_test, env: on_cpu, depends: icd_libraries['cpu'], suite: 'api')

xvfb_run = find_program('xvfb-run', required: get_option('tests'))
if xvfb_run.found()
  swapchain_test = executable('test_x11', 'x11.c', 'dri3.c', 'frugal_x11.c', 'presenting.c', export_dynamic: true,
    dependencies: [stand_in, vulkan_test, window_systems, dependency('x11')])
  # Two servers that start at once could pick the same display.
  server = '-screen 0 320x240x24 -noreset'
  foreach name, options : {'with MIT-SHM': '', 'with PutImage': ' -extension MIT-SHM'}
    test('swapchain ' + name, xvfb_run, args: ['-a', '-s', server + options, swapchain_test],
      env: on_cpu, depends: icd_libraries['cpu'], suite: 'api', is_parallel: false)
  endforeach

  lavapipe = '/usr/share/vulkan/icd.d/lvp_icd.x86_64.json'
  if import('fs').exists(lavapipe) and find_program('vkcube', required: get_option('tests')).found()
    programs_test = executable('test_programs', 'programs.c', dependencies: [vulkan_test, window_systems])
    test('vulkaninfo and vkcube', xvfb_run, args: ['-a', '-s', server, programs_test, icd_manifests['cpu'], lavapipe],
      depends: icd_libraries['cpu'], suite: 'api', is_parallel: false)
  endif
endif
