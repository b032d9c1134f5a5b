# A device with operations of its own adds its table here.
ir_op_tables = files(
  'ops/core.py',
  'ops/shader.py',
  'ops/machine.py',
  'ops/amd.py',
  'ops/intel.py',
)
ir_table_readers = files('ops/schema.py', 'ops/signature.py')

ir_ops = custom_target('ir_ops',
  input: ['ops/generate_ops.py', ir_op_tables],
  output: ['ir_ops.h', 'ir_builder_ops.h', 'ir_ops.c'],
  command: [python, '-B', '@INPUT0@', '@OUTDIR@', ir_op_tables],
  depend_files: ir_table_readers,
)
compiler_headers += [ir_ops[0], ir_ops[1]]

compiler_sources += ir_ops[2]
foreach part : ['fold', 'rules']
  compiler_sources += custom_target('ir_' + part,
    input: ['ops/generate_@0@.py'.format(part), ir_op_tables],
    output: 'ir_@0@.c'.format(part),
    command: [python, '-B', '@INPUT0@', '@OUTPUT@', ir_op_tables],
    depend_files: [ir_table_readers, 'ops/rules.py'],
  )
endforeach

compiler_sources += files(
  'builder.c',
  'builder_flow.c',
  'fold.c',
  'lexer.c',
  'parse.c',
  'print.c',
  'rewrite.c',
  'rule_helpers.c',
  'serialize.c',
  'shader.c',
  'validate.c',
)
