cmocka = dependency('cmocka')

unit_tests = [
  'unit/analysis/test_align.c',
  'unit/analysis/test_change.c',
  'unit/base/test_base.c',
  'unit/base/test_short_names.c',
  'unit/binary/test_demangle.c',
  'unit/binary/test_symbol_table.c',
  'unit/code/test_flow.c',
  'unit/code/test_symbol_names.c',
  'unit/code/test_typer.c',
  'unit/debuginfo/test_range_map.c',
  'unit/debuginfo/test_places.c',
  'unit/debuginfo/test_source_files.c',
  'unit/isa/test_decoders.c',
  'unit/isa/test_disassembler.c',
  'unit/isa/test_effects.c',
  'unit/isa/test_stubs.c',
  'unit/isa/test_x86_text.c',
  'unit/machine/test_address_space.c',
  'unit/perfdata/test_recording.c',
  'unit/perfdata/test_records.c',
  'unit/perfdata/test_sample.c',
  'unit/profile/test_decay.c',
  'unit/profile/test_times.c',
  'unit/record/test_lifetime.c',
  'unit/record/test_run_ahead.c',
  'unit/samples/test_stream.c',
  'unit/view/test_cells.c',
  'unit/view/test_report_rows.c',
]

foreach source : unit_tests
  name = source.split('/')[-1].split('.')[0]
  test(name, executable(name, source, dependencies: [hotlens_core, cmocka]))
endforeach

subdir('fuzz')
