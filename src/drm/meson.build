# What the devices on a kernel driver share. It defines some backend_* functions, so link it whole.
drm_layer = declare_dependency(
  link_whole: static_library('drm_layer', 'attachments.c', 'chunks.c', 'code_heap.c', 'node.c', 'payload.c', 'queue.c',
                             'transfer.c', dependencies: [vulkan_layer, libdrm]),
  dependencies: [vulkan_layer, libdrm],
)
