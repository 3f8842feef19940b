sources += files(
  'branches.c',
  'counting.c',
  'decay.c',
  'filter.c',
  'hits.c',
  'locator.c',
  'machine.c',
  'modules.c',
  'profile.c',
  'space.c',
  'stacks.c',
  'timeline.c',
)
