# Each suite is one program, from FOLDER/test_NAME.c.
suites = [
  'core/pool',
]

# These need nothing but the kernels, so that they can also be cross-compiled.
kernel_suites = [
  'kernels/activation',
  'kernels/layout',
]

support_sources = files(
)

test_include = include_directories('.', '../include', '../lib')

# The widest kernels without their instructions, so that any CPU tests their logic.
portable_kernels = static_library('kernels-portable', kernel_sources,
  c_args: kernel_arguments + ['-DKERNEL_BUILD=portable', '-DLANES=16', '-Wno-psabi'],
  include_directories: private_include,
  override_options: ['optimization=1'],
  build_by_default: false,
)

harness = static_library('harness',
  files('support/builds.c', 'support/harness.c'), support_sources,
  include_directories: test_include,
  dependencies: [check, lib_dependencies],
  build_by_default: false,
)

foreach suite : suites + kernel_suites
  name = suite.replace('/', '-')
  program = executable('test-' + name, suite.replace('/', '/test_') + '.c',
    include_directories: test_include,
    link_with: [harness, portable_kernels, internal_library],
    dependencies: [check, lib_dependencies],
    build_by_default: false,
  )
  test(name, program, suite: suite.split('/')[0], timeout: 600)
endforeach
