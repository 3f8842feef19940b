sources += files(
  'block_network.c',
  'call_clusters.c',
  'counting.c',
  'discriminators.c',
  'estimated.c',
  'executions.c',
  'network.c',
  'observed_calls.c',
  'recorded.c',
  'selection.c',
  'source_names.c',
  'source_profile.c',
)
