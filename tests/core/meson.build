suites += [
  'core/cgroup',
  'core/file',
  'core/pool',
]
