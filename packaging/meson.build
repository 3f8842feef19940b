install_data('hotlens.bash', rename: 'hotlens', install_dir: get_option('datadir') / 'bash-completion/completions')

if meson.can_run_host_binaries()
  custom_target(input: ['manual.py', 'hotlens.1.in'], output: 'hotlens.1', capture: true,
    command: [import('python').find_installation(), '@INPUT@', hotlens],
    install: true, install_dir: get_option('mandir') / 'man1')
endif
