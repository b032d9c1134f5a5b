wayland_scanner = find_program('wayland-scanner')
dma_buf_xml = (dependency('wayland-protocols', version: '>= 1.24').get_variable('pkgdatadir') /
               'unstable/linux-dmabuf/linux-dmabuf-unstable-v1.xml')
dma_buf_protocol = []
foreach kind, file : {'private-code': 'linux-dmabuf.c', 'client-header': 'linux-dmabuf-client.h'}
  dma_buf_protocol += custom_target(input: dma_buf_xml, output: file,
    command: [wayland_scanner, kind, '@INPUT@', '@OUTPUT@'])
endforeach

# Of libdrm they need only the names of formats.
window_systems = [dependency('libdrm').partial_dependency(compile_args: true, includes: true)]
foreach name : ['xcb', 'xcb-dri3', 'xcb-present', 'xcb-shm', 'x11-xcb', 'wayland-client']
  window_systems += dependency(name)
endforeach
