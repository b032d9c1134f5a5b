test('includes', python, args: [files('includes.py'), meson.project_source_root()], protocol: 'tap', suite: 'structure')

foreach name, library : icd_libraries
  test('symbols of ' + name, python, args: [files('symbols.py'), library], protocol: 'tap', suite: 'structure')
endforeach
