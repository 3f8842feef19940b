sources += files(
  'branch_view.c',
  'order_view.c',
  'source_view.c',
)
