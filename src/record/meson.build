sources += files(
  'cpu.c',
  'feed.c',
  'mappings.c',
  'perf.c',
  'request.c',
  'sampler.c',
  'task.c',
)
