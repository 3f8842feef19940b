sources += files(
  'block_network.c',
  'call_clusters.c',
  'discriminators.c',
  'estimated.c',
  'executions.c',
  'function_counting.c',
  'network.c',
  'observed_calls.c',
  'recorded.c',
  'selection.c',
  'source_names.c',
  'source_profile.c',
)
