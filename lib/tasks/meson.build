lib_sources += files(
  'curve.c',
  'filters.c',
  'font.c',
  'html.c',
  'mistakes.c',
  'outputs.c',
  'picture.c',
  'plot.c',
  'review.c',
  'review_classes.c',
  'review_restorers.c',
  'samples.c',
  has_images ? 'picture_png.c' : 'picture_none.c',
)

# Reading strings.
lib_sources += files(
  'alphabet.c',
  'automaton.c',
  'decipher.c',
  'grammar.c',
  'graph.c',
  'ink_find.c',
  'ink_lift.c',
  'lattice.c',
  'line.c',
  'page.c',
  'reader.c',
  'reader_design.c',
  'reader_fit.c',
  'reader_read.c',
  'segment.c',
  'strips.c',
)

# What the jobs share, and then the classifier.
lib_sources += files('design.c', 'drill.c')
lib_sources += files('classifier.c', 'coach.c', 'guise.c', 'mirror.c', 'teacher.c')

# The denoiser and the inspector.
lib_sources += files(
  'blemish.c',
  'denoiser.c',
  'denoiser_fit.c',
  'inspector.c',
  'inspector_fit.c',
  'inspector_judge.c',
  'patch.c',
  'restorer.c',
  'restorer_fit.c',
  'restorer_run.c',
  'twins.c',
)
