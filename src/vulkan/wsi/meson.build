wayland_scanner = find_program('wayland-scanner')
dma_buf_xml = (dependency('wayland-protocols', version: '>= 1.24').get_variable('pkgdatadir') /
               'unstable/linux-dmabuf/linux-dmabuf-unstable-v1.xml')
dma_buf_protocol = []
foreach kind, file : {'private-code': 'linux-dmabuf.c', 'client-header': 'linux-dmabuf-client.h'}
  dma_buf_protocol += custom_target(input: dma_buf_xml, output: file,
    command: [wayland_scanner, kind, '@INPUT@', '@OUTPUT@'])
endforeach

x11 = []
foreach name : ['xcb', 'xcb-dri3', 'xcb-present', 'xcb-shm', 'x11-xcb']
  x11 += dependency(name)
endforeach
wayland = dependency('wayland-client')

# Of libdrm they need only the names of formats.
window_system_headers = []
foreach library : [libdrm, wayland] + x11
  window_system_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
window_systems = [window_system_headers, x11, wayland]

# The code of each module that a driver loads for a window system.
window_modules = {}
foreach name, parts : {
  'x11': [['x11.c', 'x11_present.c'], x11],
  'wayland': [['wayland.c', 'wayland_dma_buf.c', dma_buf_protocol], wayland],
}
  window_modules += {name: declare_dependency(
    link_whole: static_library(name, parts[0], dependencies: [vulkan_layer, window_system_headers]),
    dependencies: parts[1],
  )}
endforeach
