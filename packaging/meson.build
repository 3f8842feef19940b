install_data('hotlens.bash', rename: 'hotlens', install_dir: get_option('datadir') / 'bash-completion/completions')

if meson.can_run_host_binaries()
  meson.add_install_script(import('python').find_installation(), files('manual.py', 'hotlens.1.in'), hotlens,
    get_option('prefix') / get_option('mandir') / 'man1/hotlens.1')
endif
