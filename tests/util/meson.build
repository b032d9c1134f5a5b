test('format', executable('test_format', 'format.c', dependencies: [util, cmocka]), suite: 'util')
test('format_bc', executable('test_format_bc', 'format_bc.c', dependencies: [util, cmocka]), suite: 'util')
