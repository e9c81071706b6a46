lib_sources += files(
  'elementwise.c',
  'normalisation.c',
  'team.c',
)
