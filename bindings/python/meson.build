python = import('python').find_installation(pure: false, modules: ['cffi'])
package = python.get_install_dir() / 'convae'

shared_library('convae', 'one_call.c',
  link_whole: internal_library,
  include_directories: public_include,
  dependencies: lib_dependencies,
  link_args: '-Wl,-Bsymbolic', # Another libconvae in the process must not answer our own calls.
  install: true,
  install_dir: package,
)

# Always made anew, as it reads whichever headers convae.h includes.
custom_target('declarations',
  input: 'declare.py',
  output: '_declarations.py',
  command: [python, '@INPUT@', '@OUTPUT@'],
  build_always_stale: true,
  install: true,
  install_dir: package,
)

install_subdir('convae', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')
