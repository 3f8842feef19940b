sources += files(
  'bolt.c',
  'gcc_afdo.c',
  'llvm_sample.c',
  'symbol_order.c',
)
