lib_sources += files('kernels.c')

kernel_sources = files(
  'activation.c',
  'columns.c',
  'depthwise.c',
  'direct.c',
  'image.c',
  'layout.c',
  'loss.c',
  'noise.c',
  'patches.c',
  'pooling.c',
  'scores.c',
  'update.c',
  'winograd.c',
)

# Each build's name, floats in a vector, and flags.
kernel_builds = [['baseline', 4, []]]
if host_machine.cpu_family() == 'x86_64'
  # Tuned for no CPU, Clang spills sums in the loops that need all sixteen registers.
  tuning = cc.get_id() == 'clang' ? ['-mtune=haswell'] : []
  kernel_builds += [
    ['avx2', 8, ['-mavx2', '-mfma'] + tuning],
    ['avx512', 16, ['-mavx512f', '-mavx512vl', '-mavx512dq', '-mavx512bw', '-mfma']],
  ]
endif

# ISO C mode would otherwise keep multiplications and additions apart.
kernel_arguments = ['-ffp-contract=fast', '-fno-math-errno']
if get_option('b_sanitize').contains('address')
  # AddressSanitizer watches every access already, and these would triple the time to compile.
  kernel_arguments += '-fno-sanitize=pointer-overflow,null,alignment,object-size'
endif

kernel_objects = []
foreach build : kernel_builds
  kernel_objects += static_library('kernels-' + build[0], kernel_sources,
    c_args: kernel_arguments + build[2] +
      ['-DKERNEL_BUILD=' + build[0], '-DLANES=@0@'.format(build[1])],
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach
