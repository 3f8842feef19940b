sources += files(
  'cpu.c',
  'feed.c',
  'ledger.c',
  'mappings.c',
  'perf.c',
  'request.c',
  'sampler.c',
  'task.c',
)
