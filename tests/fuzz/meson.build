fuzz_targets = ['btf', 'decode', 'definition', 'dwarf', 'elf', 'flow', 'jitdump', 'kernel', 'names',
                'objdump', 'perf_map', 'recording', 'tracepoint']

# Without libFuzzer the targets are compiled and not linked, which is enough to keep them up to date.
fuzz_support = static_library('fuzz_support', 'fuzz.c', 'mutate.c', 'survey.c', dependencies: hotlens_core)
foreach name : fuzz_targets
  target = static_library('fuzz_' + name, name + '.c', dependencies: hotlens_core)
  if get_option('fuzz')
    executable(name, link_whole: [target, fuzz_support], dependencies: hotlens_core,
      link_args: ['-fsanitize=fuzzer',
                  '-Wl,--wrap=mapped_file_open,--wrap=mapped_file_close,--wrap=mapped_file_evict'])
  endif
endforeach
