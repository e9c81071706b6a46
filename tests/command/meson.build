suites += [
  'command/calls',
  'command/checkpoints',
  'command/jobs',
]
suites += has_images ? ['command/drawing', 'command/image_jobs'] : []
suites += has_images and csv.found() ? ['command/reading'] : []
