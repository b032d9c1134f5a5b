# For each device's name: its library, and the manifest that loads it from the build folder.
icd_libraries = {}
icd_manifests = {}

header_version = cc.get_define('VK_HEADER_VERSION', prefix: '#include <vulkan/vulkan_core.h>',
  dependencies: vulkan_headers)

foreach name, device : drivers
  modules = []
  foreach system, code : window_modules
    modules += shared_library('vulkan_scoria_@0@_@1@'.format(name, system), dependencies: code, install: true)
  endforeach
  library = shared_library('vulkan_scoria_' + name, 'icd.c', vk_tables[1],
    link_whole: vulkan_layer_library,
    dependencies: [device, vulkan_layer, window_system_headers],
    link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-Bsymbolic',
      '-Wl,--build-id'],
    link_depends: ['exports.map', modules],
    install: true,
  )
  file_name = 'libvulkan_scoria_@0@.so'.format(name)
  manifest_name = 'scoria_@0@_icd.x86_64.json'.format(name)

  configure_file(input: 'manifest.json.in', output: manifest_name,
    configuration: {'library': './' + file_name, 'patch': header_version})
  installed_manifest = configure_file(input: 'manifest.json.in', output: name + '.installed',
    configuration: {'library': get_option('prefix') / get_option('libdir') / file_name, 'patch': header_version})
  install_data(installed_manifest, rename: manifest_name, install_dir: get_option('datadir') / 'vulkan/icd.d')

  icd_libraries += {name: library}
  icd_manifests += {name: meson.current_build_dir() / manifest_name}
endforeach
