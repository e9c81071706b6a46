# Each fuzzer is one file, NAME.c, with inputs to start from in corpus/NAME/. See fuzz.h.
fuzzers = ['checkpoint', 'cifar', 'description', 'grammar', 'idx', 'model', 'npy']
fuzzers += has_onnx ? ['onnx'] : []
fuzzers += csv.found() ? ['pixel_sheet'] : []
fuzzers += csv.found() and has_images ? ['label_sheet'] : []

fuzz_harness = static_library('fuzz-harness', 'fuzz.c', 'exercise.c',
  include_directories: test_include,
  build_by_default: false,
)
fuzz_replay = static_library('fuzz-replay', 'replay.c', '../support/runner.c',
  include_directories: test_include,
  dependencies: check,
  build_by_default: false,
)

foreach name : fuzzers
  program = executable('test-fuzz-' + name, name + '.c',
    include_directories: test_include,
    link_with: [fuzz_replay, fuzz_harness, internal_library],
    dependencies: [check, lib_dependencies],
    build_by_default: false,
  )
  test('fuzz-' + name, program, suite: 'fuzz', timeout: 600,
    env: {'CORPUS': meson.current_source_dir() / 'corpus' / name})

  if cc.get_id() == 'clang'
    executable('fuzz-' + name, name + '.c', 'libfuzzer.c',
      include_directories: test_include,
      link_with: [fuzz_harness, internal_library],
      link_args: '-fsanitize=fuzzer',
      dependencies: lib_dependencies,
      build_by_default: false,
    )
  endif
endforeach
