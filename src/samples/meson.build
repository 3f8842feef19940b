sources += files(
  'file/batches.c',
  'file/spot_check.c',
  'filter.c',
)
