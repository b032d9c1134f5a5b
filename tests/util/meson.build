test('format', executable('test_format', 'format.c', dependencies: [util, cmocka]), suite: 'util')
test('format_bc', executable('test_format_bc', 'format_bc.c', dependencies: [util, cmocka]), suite: 'util')
test('disk_cache', executable('test_disk_cache', 'disk_cache.c', dependencies: [util, cmocka],
  link_args: '-Wl,--wrap=pwrite64,--wrap=open64'), suite: 'util')
