project('hotlens', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'cpp_std=gnu++17', 'cpp_eh=none', 'cpp_rtti=false',
                    'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DHOTLENS_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', language: 'c')

# LLVM's demangler is C++, and is linked statically with the little that it needs of the C++ library: loading
# that would lengthen every start. Of several versions, the last in this list is taken.
cpp = meson.get_compiler('cpp')
llvm_folder = '/usr'
foreach version : ['18', '22', '21', '20', '19']
  if import('fs').exists('/usr/lib/llvm-@0@/lib/libLLVMDemangle.a'.format(version))
    llvm_folder = '/usr/lib/llvm-' + version
  endif
endforeach
add_project_arguments('-idirafter', llvm_folder / 'include', language: 'cpp')
add_project_link_arguments('-static-libstdc++', '-static-libgcc', language: 'cpp')

dependencies = [
  cpp.find_library('LLVMDemangle', dirs: llvm_folder / 'lib', static: true),
  dependency('threads'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('libdeflate'),
  dependency('libbpf'),
  dependency('ncursesw'),
  dependency('libtraceevent', version: '>= 1.7', static: true), # few recordings need it, and it would lengthen every start
  cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('m'),
]

includes = include_directories('src')
subdir('src')
hotlens = executable('hotlens', 'src/cli/main.c', dependencies: hotlens_core, install: true)
subdir('packaging')

if get_option('tests')
  subdir('tests')
endif
