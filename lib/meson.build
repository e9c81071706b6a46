lib_sources = []
lib_arguments = ['-DCONVAE_VERSION="@0@"'.format(meson.project_version())]

# Each folder uses only those before it.
subdir('core')
subdir('tensor')
subdir('kernels')
subdir('ops')
subdir('layers')
subdir('net')
subdir('data')
subdir('model')
subdir('train')
subdir('tasks')

internal_library = static_library('convae-internal', lib_sources,
  objects: kernel_objects,
  c_args: lib_arguments,
  include_directories: private_include,
  dependencies: [lib_dependencies, stb.partial_dependency(compile_args: true)],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
