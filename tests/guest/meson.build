support_sources += files('tour.c')
if has_images and csv.found()
  suites += [
    'guest/address_space',
    'guest/process',
    'guest/threads',
  ]
endif
suites += ['guest/steadiness', 'guest/thread_count']

# This host links neither the library nor OpenBLAS, so that closing really unloads them.
test('guest-loading',
  executable('test-guest-loading', 'test_loading.c', '../support/runner.c',
    include_directories: test_include,
    c_args: '-DLIBCONVAE="@0@"'.format(libconvae.full_path()),
    dependencies: check,
    build_by_default: false,
  ),
  suite: 'guest', timeout: 600, depends: libconvae,
)

# Sanitizers need terabytes of address space.
if get_option('b_sanitize') == 'none'
  test('guest-command_ends', find_program('command_ends.sh'), args: command, suite: 'guest',
    timeout: 600)
endif
