suites += [
  'command/calls',
  'command/jobs',
]
suites += has_images ? ['command/drawing', 'command/image_jobs'] : []
suites += has_images and csv.found() ? ['command/reading'] : []
