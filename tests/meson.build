cmocka = dependency('cmocka')

unit_tests = [
  'unit/analysis/test_align.c',
  'unit/analysis/test_change.c',
  'unit/analysis/test_flow.c',
  'unit/analysis/test_names.c',
  'unit/base/test_base.c',
  'unit/binary/test_demangle.c',
  'unit/binary/test_symbol_table.c',
  'unit/debuginfo/test_range_map.c',
  'unit/debuginfo/test_source_files.c',
  'unit/isa/test_decoders.c',
  'unit/isa/test_disassembler.c',
  'unit/isa/test_effects.c',
  'unit/isa/test_x86_text.c',
  'unit/profile/test_decay.c',
  'unit/profile/test_space.c',
]

foreach source : unit_tests
  name = source.split('/')[-1].split('.')[0]
  test(name, executable(name, source, dependencies: [hotlens_core, cmocka]))
endforeach

subdir('fuzz')
