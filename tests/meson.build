cmocka = dependency('cmocka')

foreach source : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
  name = source.split('/')[-1].split('.')[0]
  test(name, executable(name, source, dependencies: [hotlens_core, cmocka]))
endforeach
