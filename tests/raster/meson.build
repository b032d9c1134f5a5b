canvas = static_library('canvas', 'canvas.c', glsl.process('canvas.glsl'), dependencies: vulkan_test)

raster_test_programs = {}
foreach name : ['attachments', 'busy', 'coverage', 'draws', 'feedback', 'fragments']
  program = executable('test_' + name, name + '.c', glsl.process(name + '.glsl'), link_with: canvas,
    dependencies: vulkan_test)
  raster_test_programs += {name: program}
  foreach isa : 'cpu' in drivers ? ['native', 'avx2'] : []
    test('raster-@0@-@1@'.format(name, isa), program, depends: icd_libraries['cpu'], timeout: 180,
      env: {'VK_DRIVER_FILES': icd_manifests['cpu'], 'SCORIA_CPU_ISA': isa == 'native' ? '' : isa})
  endforeach
endforeach
