sources += files(
  'branch_counters.c',
  'count/branches.c',
  'count/counting.c',
  'count/hits.c',
  'count/stacks.c',
  'count/values.c',
  'decay.c',
  'fields.c',
  'profile.c',
  'spec.c',
  'times.c',
)
