project('convae', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  '-Wvla', '-Wformat=2', '-Wundef', language: 'c')

public_include = include_directories('include')
private_include = include_directories('include', 'lib')

math = cc.find_library('m', required: false)
lib_dependencies = [
  dependency('openblas'),
  dependency('zlib'),
  dependency('jansson'),
  dependency('threads'),
  math,
]

subdir('lib')

libconvae = shared_library('convae', link_whole: internal_library,
  dependencies: lib_dependencies, version: meson.project_version(), install: true)

check = dependency('check', required: get_option('tests'))
if check.found()
  subdir('tests')
endif
