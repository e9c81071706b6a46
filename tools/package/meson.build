# The files by which pkg-config and CMake find an installed copy.
pkgconfig = import('pkgconfig')

# What ends a static link. It is a module of its own, because pkg-config puts a module's own flags
# before those of its requirements. OpenBLAS's module would add the Fortran library, which only its
# LAPACK needs and many compilers lack.
last_libraries = ['-L' + openblas.get_variable('libdir', default_value: '${libdir}'), '-lopenblas']
if has_images and dependency('Lerc', required: false).found()
  # libtiff's module leaves out that its LERC codec is in C++.
  last_libraries += '-lstdc++'
endif
pkgconfig.generate(
  name: 'convae-private',
  description: 'The last libraries of a static link with convae',
  libraries: [last_libraries, math, dependency('threads')],
)

# Both libraries answer to -lconvae, and the static one brings no requirements of its own.
pkgconfig.generate(libconvae_static,
  description: 'Train and run convolutional networks and auto-encoders on the CPU',
  libraries_private: file_libraries,
  requires_private: 'convae-private',
)

foreach name : ['convae-config.cmake', 'convae-config-version.cmake']
  configure_file(input: name + '.in', output: name,
    configuration: {
      'version': meson.project_version(),
      'major': meson.project_version().split('.')[0],
      'pointer_size': cc.sizeof('void *'),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/convae',
  )
endforeach
