test('format', executable('test_format', 'format.c', dependencies: [util, cmocka]), suite: 'util')
