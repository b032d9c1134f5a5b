project('scoria', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'werror=true', 'buildtype=release', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
python = find_program('python3')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSCORIA_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden',
  '-ffunction-sections',
  '-fdata-sections',
  '-fno-math-errno',
  '-ffp-contract=off',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wno-missing-field-initializers',
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

includes = include_directories('include', 'src')
libm = cc.find_library('m')
threads = dependency('threads')
libdrm = dependency('libdrm')
# The two hash libraries are small, and each shared library adds to the time that a program takes to start.
xxhash = dependency('libxxhash', static: true)
vulkan = dependency('vulkan')
vulkan_prefix = get_option('vulkan_headers')
if vulkan_prefix == ''
  vulkan_prefix = vulkan.get_variable('prefix')
  vulkan_headers = vulkan.partial_dependency(compile_args: true, includes: true)
else
  vulkan_headers = declare_dependency(compile_args: ['-isystem', vulkan_prefix / 'include'])
endif
vulkan_registry = files(vulkan_prefix / 'share/vulkan/registry/vk.xml')

subdir('src/util')
subdir('src/compiler')
subdir('src/vulkan')
subdir('src/cpu')
subdir('src/drm')
subdir('src/amd')
subdir('src/intel')
subdir('icd')
subdir('src/sim')
subdir('src/tools')
subdir('tests')
subdir('bench')
