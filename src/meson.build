sources = []
foreach layer : ['base', 'perfdata', 'binary', 'debuginfo', 'isa', 'record', 'machine', 'code', 'samples',
                 'profile', 'analysis', 'view', 'render', 'browser', 'cli']
  subdir(layer)
endforeach

core = static_library('hotlens', sources, include_directories: [includes, page_includes], dependencies: dependencies)
hotlens_core = declare_dependency(link_with: core, include_directories: includes, dependencies: dependencies)
