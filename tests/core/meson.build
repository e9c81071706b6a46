suites += [
  'core/file',
  'core/pool',
]
