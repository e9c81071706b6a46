suites += [
  'tasks/classifier',
  'tasks/graph',
  'tasks/reader',
  'tasks/restorers',
  'tasks/resume',
]
suites += has_images ? ['tasks/pictures'] : []
