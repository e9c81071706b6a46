project('convae', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  # C23, by the name that meson 1.0.1 knows.
  default_options: ['c_std=c2x', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
if not cc.version().version_compare(cc.get_id() == 'gcc' ? '>=16' : '>=22')
  error('libconvae needs GCC 16 or Clang 22, or later, and this is @0@ @1@. Name another in CC.'
    .format(cc.get_id(), cc.version()))
endif
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wmissing-prototypes',
  '-Wvla', '-Wformat=2', '-Wundef', language: 'c')
# A subproject has its host's build type, by default debug, in which training would crawl.
# meson has no level for one subproject, and warns of the spelling -O3.
if meson.is_subproject() and get_option('optimization') in ['0', 'g']
  add_project_arguments('--optimize=3', language: 'c')
endif

public_include = include_directories('include')
private_include = include_directories('include', 'lib')
math = cc.find_library('m', required: false)

if get_option('kernels_only')
  lib_sources = []
  subdir('lib/kernels')
  subdir('lib/ops')
  subdir('tests')
  subdir_done()
endif

jansson = dependency('jansson', version: '>=2.11')

images = get_option('images')
png = dependency('libpng', version: '>=1.6.32', required: images)
# libtiff 4.5 is the first whose error handlers need not be process-wide.
tiff = dependency('libtiff-4', version: '>=4.5', required: images)
stb = dependency('stb', include_type: 'system', required: images)
image_libraries = [png, tiff, dependency('libjpeg', required: images),
  dependency('libexif', required: images)]
has_images = stb.found()
foreach library : image_libraries
  has_images = has_images and library.found()
endforeach

csv = cc.find_library('csv', has_headers: 'csv.h', required: get_option('csv'))

protobuf = dependency('libprotobuf-c', version: '>=1.4', required: get_option('onnx'))
protoc = find_program('protoc-c', native: true, required: get_option('onnx'))
has_onnx = protobuf.found() and protoc.found()

file_libraries = [
  dependency('zlib'),
  has_images ? image_libraries : [],
  csv,
  has_onnx ? protobuf : [],
  jansson,
]
openblas = dependency('openblas')
lib_dependencies = [openblas, file_libraries, dependency('threads'), math]
summary({'Images': has_images, 'CSV': csv.found(), 'ONNX': has_onnx}, bool_yn: true)

# Compiles every object once, into internal_library.
subdir('lib')

# A wheel holds one extension module, with internal_library inside it, and nothing else of ours.
if get_option('python')
  subdir('bindings/python')
  subdir_done()
endif

# A host that has this as a subproject builds and installs only the library that it links.
links_statically = get_option('default_library') == 'static'
wants_shared = not meson.is_subproject() or not links_statically

version_script = meson.current_source_dir() / 'lib/convae.map'
libconvae = shared_library('convae',
  link_whole: internal_library,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  dependencies: lib_dependencies,
  version: meson.project_version(),
  build_by_default: wants_shared,
  install: wants_shared,
)

# Visibility means nothing to a static link. So the archive holds one object, in which internal
# symbols are local and cannot clash with a host's.
merged_object = custom_target('merged',
  input: internal_library,
  output: 'convae-merged.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@',
    '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive'],
)
sealed_object = custom_target('sealed',
  input: merged_object,
  output: 'convae.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
libconvae_static = static_library('convae', sealed_object,
  link_language: 'c',
  build_by_default: not meson.is_subproject(),
  install: not meson.is_subproject(),
)

if links_statically
  convae = declare_dependency(link_with: libconvae_static, include_directories: public_include,
    dependencies: lib_dependencies)
else
  convae = declare_dependency(link_with: libconvae, include_directories: public_include)
endif
meson.override_dependency('convae', convae)

if meson.is_subproject() and not get_option('tests').enabled()
  subdir_done()
endif

install_subdir('include/convae', install_dir: get_option('includedir'))
subdir('tools/package')
subdir('tools/convae')
subdir('tools/manuals')
if has_images
  make_strings = executable('make-strings', 'tools/make_strings.c', dependencies: [convae, png])
endif

# Unless tests are asked for, a missing Check is no reason to download it.
check = dependency('check', required: get_option('tests'),
  allow_fallback: get_option('tests').enabled())
if check.found()
  subdir('tests')
endif
