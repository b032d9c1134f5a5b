amd_opcodes = custom_target('amd_opcodes',
  input: ['generate_opcodes.py', 'opcodes.txt'],
  output: ['amd_opcodes.h', 'amd_opcodes.c'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
)
amd_registers = custom_target('amd_registers',
  input: ['generate_registers.py', 'registers.txt'],
  output: ['amd_registers.h', 'amd_registers.c'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
)

amd_hw_sources = files(
  'disassemble.c',
  'encoding.c',
  'formats.c',
  'layout.c',
  'operands.c',
)

amd_hw = declare_dependency(
  link_with: static_library('amd_hw', amd_hw_sources, amd_opcodes, amd_registers, dependencies: util,
                            override_options: ['optimization=2']),
  sources: [amd_opcodes[0], amd_registers[0]],
  dependencies: util,
)
