raster_sources = files(
  'assembly.c',
  'attachments.c',
  'bins.c',
  'clip.c',
  'context.c',
  'draw.c',
  'emit.c',
  'features.c',
  'feedback.c',
  'keys.c',
  'layout.c',
  'pipeline.c',
  'rendering.c',
  'routines/blend.c',
  'routines/depth.c',
  'routines/fragment.c',
  'routines/inputs.c',
  'routines/planes.c',
  'routines/resolve.c',
  'routines/vertex.c',
  'stages/geometry_routine.c',
  'stages/geometry_shader.c',
  'stages/limits.c',
  'stages/mesh_draw.c',
  'stages/mesh_routines.c',
  'stages/routines.c',
  'stages/stages.c',
  'stages/tessellation.c',
  'stages/tessellation_routines.c',
  'state.c',
  'stipple.c',
  'texels.c',
  'tile.c',
  'traits.c',
  'variants.c',
  'vertex_stage.c',
)
raster_simd_sources = files(
  'simd/binning.c',
  'simd/coverage.c',
  'simd/kernels.c',
  'simd/occlusion.c',
  'simd/setup.c',
  'simd/shading.c',
  'simd/stipple.c',
  'simd/vertices.c',
)

# None of this runs on a machine without AVX2, which gets no device. Planes and rows are read as words and as floats.
avx2_arguments = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt', '-fno-strict-aliasing']
avx512_arguments = avx2_arguments + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']

raster_libraries = [static_library('raster', raster_sources, c_args: avx2_arguments, dependencies: vulkan_layer)]
foreach name, arguments : {'avx2': avx2_arguments, 'avx512': avx512_arguments}
  raster_libraries += static_library('raster_' + name, raster_simd_sources, c_args: arguments, dependencies: vulkan_layer)
endforeach
