spirv_headers = dependency('SPIRV-Headers')
spirv_grammar_folder = spirv_headers.get_variable('includedir') / 'spirv/unified1'

compiler_sources += custom_target('spirv_grammar',
  input: 'generate_grammar.py',
  output: 'grammar.c',
  command: [python, '-B', '@INPUT@', spirv_grammar_folder, '@OUTPUT@'],
)

compiler_sources += files(
  'arithmetic.c',
  'atomics.c',
  'blocks.c',
  'capabilities.c',
  'composites.c',
  'constants.c',
  'conversions.c',
  'decorations.c',
  'entry_point.c',
  'functions.c',
  'glsl.c',
  'glsl_trigonometry.c',
  'images.c',
  'instructions.c',
  'interface.c',
  'matrices.c',
  'memory.c',
  'module.c',
  'pointers.c',
  'print.c',
  'reader.c',
  'source_lines.c',
  'structure.c',
  'subgroups.c',
  'system_values.c',
  'types.c',
  'values.c',
  'variables.c',
)
