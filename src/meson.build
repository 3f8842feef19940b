subdir('render/html')

sources = files(run_command('find', '.', '-name', '*.c', '-not', '-name', 'main.c', check: true).stdout().split())

core = static_library('hotlens', sources, include_directories: [includes, page_includes], dependencies: dependencies)
hotlens_core = declare_dependency(link_with: core, include_directories: includes, dependencies: dependencies)
