sources += files(
  'build_cache.c',
  'destination.c',
  'perf/memory_events.c',
  'perf/perf.c',
  'perf/pipe.c',
  'perf/wait.c',
  'ptrace/accounting.c',
  'ptrace/cpu.c',
  'ptrace/mappings.c',
  'ptrace/sampler.c',
  'ptrace/task.c',
  'request.c',
)
