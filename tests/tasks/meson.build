suites += [
  'tasks/classifier',
  'tasks/graph',
  'tasks/reader',
  'tasks/restorers',
]
suites += has_images ? ['tasks/pictures'] : []
