#include "analysis/ownership.h"

#include <unistd.h>

#include "base/patterns.h"
#include "base/text.h"
#include "perfdata/unsampled.h"

bool file_is_foreign(const struct source_file *file)
{
	static const char *const places[] = {
		"*/usr/include/*", "/usr/*/include/*",	  "/usr/lib*/*",   "/usr/src/debug/*",
		"*/include/c++/*", "*/lib/gcc/*",	  "*/lib/clang/*", "/nix/store/*",
		"/rustc/*",	   "*/.cargo/registry/*",
	};

	return file && text_matches_any(file->path, places, ARRAY_SIZE(places));
}

/* They are also shipped beside programs. */
static bool is_runtime_library(const char *path)
{
	static const char *const names[] = {
		"libc.so*",	    "libc-2.*.so",     "ld-linux*.so*", "ld-musl-*",	 "libpthread[.-]*",
		"libm.so*",	    "libstdc++.so*",   "libc++.so*",	"libc++abi.so*", "libgcc_s.so*",
		"libgfortran.so*",  "libgomp.so*",     "libomp.so*",	"libstd-*.so",	 "libjemalloc.so*",
		"libtcmalloc*.so*", "libmimalloc.so*",
	};

	return text_matches_any(path_base(path), names, ARRAY_SIZE(names));
}

bool request_is_runtime(const struct binary_request *request)
{
	if (request->kind == BINARY_FILE)
		return request->path && is_runtime_library(request->path);
	return request->kind != BINARY_JIT && (request->kind != BINARY_ANONYMOUS ||
					       (request->path && text_equal(request->path, PAGE_FAULT_PATH)));
}

bool image_is_foreign(const struct image *image)
{
	static const char *const places[] = {
		"/usr/lib*/*", "/lib*/*", "/usr/bin/*",	      "/usr/sbin/*",
		"/bin/*",      "/sbin/*", "/usr/*-linux-*/*", "/nix/store/*",
	};

	/* Whoever profiles a kernel for its structs builds it too. */
	return !binary_format(image->binary).is_kernel &&
	       (text_matches_any(image->request.path, places, ARRAY_SIZE(places)) ||
		is_runtime_library(image->request.path));
}

/* Rust and Go do not say where a type is declared. */
static bool is_in_standard_library(const struct type *type)
{
	static const char *const of_cxx[] = { "std::*", "__gnu_cxx::*" };
	static const char *const of_rust[] = { "std::*", "core::*", "alloc::*", "hashbrown::*",
					       "&*",	 "(*",	    "[*]*" };
	static const char *const of_fortran[] = { "* descriptor", "__*" };
	static const char *const of_go[] = { "runtime.*", "runtime/*", "internal/*", "sync.*", "sync/*" };
	const char *name = type_name_without_keyword(type->name);

	if (!name)
		return false;
	if (type->language == LANGUAGE_FORTRAN)
		return text_matches_any(name, of_fortran, ARRAY_SIZE(of_fortran));
	if (type->language == LANGUAGE_RUST)
		return text_matches_any(name, of_rust, ARRAY_SIZE(of_rust));
	/* The units that dwz makes name no language. */
	return text_matches_any(name, of_cxx, ARRAY_SIZE(of_cxx)) ||
	       (type->language == LANGUAGE_OTHER && text_matches_any(name, of_go, ARRAY_SIZE(of_go)));
}

bool type_is_foreign(struct typer *typer, const struct type *type, bool has_only_foreign_users)
{
	struct debuginfo *debuginfo;

	if (is_in_standard_library(type))
		return true;
	const struct source_file *file = typer_declared_at(typer, type, &debuginfo).file;

	return file_is_foreign(file) ||
	       (has_only_foreign_users && !(file && *file->path == '/' && access(file->path, F_OK) == 0));
}
