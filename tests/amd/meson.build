llvm_mc = find_program('llvm-mc-19', 'llvm-mc', required: get_option('tests'))
if not llvm_mc.found()
  subdir_done()
endif

amd_rig_dependencies = [cmocka, vulkan_layer, amd_compiler, amd_kernel]
amd_rig = declare_dependency(
  link_with: [static_library('amd_rig', 'rig.c', dependencies: amd_rig_dependencies), amd_library],
  dependencies: amd_rig_dependencies,
)

foreach name : ['encodings', 'faults', 'random']
  program = executable('test_amd_' + name, name + '.c', dependencies: [amd_rig, shader_oracle])
  test('amd-' + name, scoria_sim, args: ['navi21', program], env: {'LLVM_MC': llvm_mc.full_path()}, suite: 'amd',
       timeout: 120)
endforeach

amd_programs = {'commands': executable('test_amd_commands', 'commands.c', dependencies: vulkan_test)}
amd_programs += {'stages': executable('test_amd_stages', 'stages.c', glsl.process('stages.glsl'), dependencies: vulkan_test)}
foreach name : ['compute', 'formats', 'sampling', 'storage', 'transfer']
  amd_programs += {name: vulkan_test_programs[name]}
endforeach
foreach name : ['attachments', 'coverage', 'draws', 'feedback', 'fragments']
  amd_programs += {name: raster_test_programs[name]}
endforeach
amd_programs += get_variable('spirv_test_programs', {}) + {'linked-stages': stage_test}
foreach name, program : 'amd' in drivers ? amd_programs : {}
  test('amd-' + name, scoria_sim, args: ['navi21', program], suite: 'amd', timeout: 120,
       env: {'VK_DRIVER_FILES': icd_manifests['amd'], 'MALLOC_PERTURB_': '0'}, depends: icd_libraries['amd'])
endforeach

# RADV works on real cards, so these tie the simulator and the image layouts to the hardware.
radv_manifest = '/usr/share/vulkan/icd.d/radeon_icd.x86_64.json'
if import('fs').exists(radv_manifest)
  radv_programs = {'layouts': executable('test_amd_layouts', 'layouts.c', export_dynamic: true,
                                         dependencies: [vulkan_test, amd_hw, libdrm.partial_dependency(compile_args: true)])}
  # docs/amd-checks.md says what RADV gets wrong in these.
  radv_faults = {'stages': 'redraws_vertices_with_a_long_stride',
                 'sampling': 'takes_any_gradients_on_a_cube', 'transfer': 'copies_boxes_between_layers_and_depths'}
  foreach name : ['feedback', 'formats', 'fragments', 'sampling', 'stages', 'storage', 'transfer']
    radv_programs += {name: amd_programs[name]}
  endforeach
  foreach name, program : radv_programs
    test('radv-' + name, scoria_sim, args: ['navi21', program, radv_faults.get(name, [])], suite: 'amd', timeout: 120,
         env: {'VK_DRIVER_FILES': radv_manifest, 'MESA_SHADER_CACHE_DISABLE': 'true'})
  endforeach
endif
