sources += files(
  'count/branches.c',
  'count/counting.c',
  'count/hits.c',
  'count/stacks.c',
  'decay.c',
  'profile.c',
)
