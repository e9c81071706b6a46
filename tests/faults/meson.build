if not (has_images and csv.found() and has_onnx)
  subdir_done()
endif

# Calls of these go to fault.c first.
wrapping = []
foreach name : ['calloc', 'fsync', 'mkostemp64', 'open64', 'opendir', 'posix_fallocate64',
  'pthread_create', 'pwrite64', 'realloc', 'rename', 'write']
  wrapping += '-Wl,--wrap=' + name
endforeach

trials = static_library('trials', 'fault.c', 'trial.c',
  include_directories: test_include,
  dependencies: test_dependencies,
  build_by_default: false,
)

foreach name : ['data', 'jobs', 'networks', 'training']
  program = executable('test-faults-' + name, 'test_' + name + '.c',
    include_directories: test_include,
    link_whole: trials,
    link_with: [harness, portable_kernels, internal_library],
    link_args: wrapping,
    dependencies: test_dependencies,
    build_by_default: false,
  )
  test('faults-' + name, program, suite: 'faults', timeout: 1800)
endforeach
