# The page's style and scripts become C strings. Meson does this again whenever one of them changes.
page_parts = {
  'style': ['page.css'],
  'script': ['data.js', 'dom.js', 'list.js', 'functions.js', 'flame.js', 'arrows.js', 'source.js', 'assembly.js',
    'code.js', 'layers.js', 'graph.js', 'picture.js', 'types.js', 'layout.js', 'why.js', 'about.js', 'selection.js',
    'tally.js', 'tally_stacks.js', 'tally_types.js', 'lanes.js', 'timeline.js', 'app.js'],
}
foreach part, names : page_parts
  inputs = ['quote.sed']
  foreach name : names
    inputs += 'page' / name
  endforeach
  configure_file(input: inputs, output: 'page_' + part + '.inc', command: ['sed', '-f', '@INPUT@'], capture: true)
endforeach
page_includes = include_directories('.')
