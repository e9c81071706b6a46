project('classify', 'c', default_options: ['c_std=c2x'])

# An installed copy, or else the source in subprojects/convae.
convae = dependency('convae', version: '>=1.0', allow_fallback: true)

executable('classify', 'classify.c', dependencies: convae)
