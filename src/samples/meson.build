sources += files(
  'chains.c',
  'delivery.c',
  'file/batches.c',
  'file/ordered.c',
  'file/source.c',
  'file/spot_check.c',
  'file/unordered.c',
  'filter.c',
  'parallelism.c',
  'source.c',
)
