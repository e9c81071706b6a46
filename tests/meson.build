# Each suite is one program, from FOLDER/test_NAME.c.
suites = []

# These need nothing but the kernels and operations, so that they can also be cross-compiled.
kernel_suites = [
  'kernels/activation',
  'kernels/columns',
  'kernels/image',
  'kernels/layout',
  'kernels/loss',
  'kernels/noise',
  'kernels/scores',
  'kernels/update',
  'ops/conv',
  'ops/conv_limits',
  'ops/pooling',
]

# These start first, and can be left out of a sanitized run, in which they take minutes.
long_suites = ['command/checkpoints', 'command/jobs', 'layers/reference', 'tasks/restorers']

support_sources = files(
  'support/agreement.c',
  'support/command.c',
  'support/data_files.c',
  'support/fixture.c',
  'support/image_checks.c',
  'support/random_network.c',
  'support/reference.c',
  'support/reference_shapes.c',
  'support/sandbox.c',
  'support/workshop.c',
)

test_include = include_directories('.', '../include', '../lib')

# The widest kernels without their instructions, so that any CPU tests their logic.
portable_kernels = static_library('kernels-portable', kernel_sources,
  c_args: kernel_arguments + ['-DKERNEL_BUILD=portable', '-DLANES=16', '-Wno-psabi'],
  include_directories: private_include,
  override_options: ['optimization=1'],
  build_by_default: false,
)

harness_sources = files('support/builds.c', 'support/harness.c')
if get_option('kernels_only')
  test_dependencies = [math, dependency('threads')]
  harness_sources += files('support/bare_runner.c')
  tested_library = static_library('kernels', lib_sources,
    files('../lib/core/cgroup.c', '../lib/core/context.c', '../lib/core/cpu.c',
      '../lib/core/error.c', '../lib/core/memory.c', '../lib/core/pool.c', '../lib/core/random.c',
      '../lib/core/sized.c', 'support/plain_blas.c'),
    c_args: '-DCONVAE_VERSION=""',
    objects: kernel_objects,
    include_directories: private_include,
  )
else
  foreach folder : ['core', 'layers', 'net', 'data', 'model', 'onnx', 'train', 'tasks', 'command',
      'guest', 'fuzz']
    subdir(folder)
  endforeach
  test_dependencies = [check, lib_dependencies]
  harness_sources += files('support/runner.c') + support_sources
  tested_library = internal_library
  write_digits = executable('write-digits', 'command/write_digits.c',
    include_directories: private_include,
    link_with: internal_library,
    build_by_default: false,
  )
endif

harness = static_library('harness', harness_sources,
  include_directories: test_include,
  dependencies: test_dependencies,
  build_by_default: false,
)

if not get_option('kernels_only')
  subdir('faults')
endif

foreach suite : suites + kernel_suites
  name = suite.replace('/', '-')
  program = executable('test-' + name, suite.replace('/', '/test_') + '.c',
    include_directories: test_include,
    link_with: [harness, portable_kernels, tested_library],
    dependencies: test_dependencies,
    build_by_default: false,
  )
  programs = {}
  if suite.startswith('command/')
    programs = {'CONVAE': command, 'WRITE_DIGITS': write_digits}
    programs += suite == 'command/reading' ? {'MAKE_STRINGS': make_strings} : {}
  endif
  needed = []
  paths = {}
  foreach variable, built : programs
    needed += built
    paths += {variable: built.full_path()}
  endforeach
  is_long = suite in long_suites
  test(name, program, suite: [suite.split('/')[0]] + (is_long ? ['long'] : []),
    priority: is_long ? 1 : 0, timeout: 600, depends: needed, env: paths)
endforeach
