#include "analysis/ownership.h"

#include <unistd.h>

#include "base/patterns.h"
#include "base/text.h"
#include "debuginfo/sources/owner.h"
#include "debuginfo/sources/places.h"
#include "debuginfo/types/library.h"
#include "perfdata/unsampled.h"

bool file_is_foreign(const struct source_file *file)
{
	return file && source_file_owner(file) == SOURCE_OF_OTHERS;
}

/* What a distribution installs under /usr is for reading. */
static bool is_checked_out(const struct source_file *file)
{
	return *file->path == '/' && !text_starts_with(file->path, "/usr/src/debug/") &&
	       !text_starts_with(file->path, "/usr/share/") && access(file->path, F_OK) == 0;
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

static bool is_installed(const struct image *image)
{
	static const char *const places[] = {
		"/usr/lib*/*", "/lib*/*", "/usr/bin/*",	      "/usr/sbin/*",
		"/bin/*",      "/sbin/*", "/usr/*-linux-*/*",
	};
	const struct binary_request *request = &image->request;

	return text_matches_any(request->path, places, ARRAY_SIZE(places)) ||
	       is_runtime_library(request->path) ||
	       path_is_packaged(request->path, (struct program_places){ .executable = request->program });
}

bool image_is_foreign(struct image *image)
{
	const struct binary_search *search = binary_search_of(image->binary);

	/* Whoever profiles a kernel for its structs builds it too. */
	if (image->is_foreign == CHOICE_UNMADE)
		image->is_foreign = !binary_format(image->binary).is_kernel && is_installed(image) &&
						    !path_is_one_of(image->request.path, search->own_paths,
								    search->own_path_count)
					    ? CHOICE_YES
					    : CHOICE_NO;
	return image->is_foreign == CHOICE_YES;
}

/* The program, or a library that is named after it, as libpython3.so is after python3. */
static bool is_of_program(const struct binary_request *request)
{
	const char *name = path_base(request->path),
		   *program = request->program ? path_base(request->program) : "";
	size_t length = strcspn(program, "0123456789-._");

	return !path_is_of_library(request->path) ||
	       (length && text_starts_with(name, "lib") &&
		strcspn(name + strlen("lib"), "0123456789-._") == length &&
		strncmp(name + strlen("lib"), program, length) == 0);
}

enum owner_rank source_rank(struct image *image, const struct source_file *file)
{
	enum source_owner owner = file ? source_file_owner(file) : SOURCE_OF_BINARY;

	if (owner == SOURCE_NAMED_OWN)
		return RANK_OWN;
	if (request_is_runtime(&image->request))
		return RANK_RUNTIME;
	if (owner == SOURCE_OF_OTHERS)
		return RANK_HEADER;
	if (!image_is_foreign(image) || (file && is_checked_out(file)))
		return RANK_OWN;
	return is_of_program(&image->request) ? RANK_PROGRAM : RANK_INSTALLED;
}

/* Rust and Go do not say where a type is declared. */
static bool is_in_standard_library(const struct type *type)
{
	static const char *const of_go[] = { "runtime.*", "runtime/*", "internal/*", "sync.*", "sync/*" };
	const char *name = type_name_without_keyword(type->name);

	return type_is_of_library(type) ||
	       (name && type->language == LANGUAGE_OTHER && text_matches_any(name, of_go, ARRAY_SIZE(of_go)));
}

bool type_is_foreign(struct typer *typer, const struct type *type, bool has_only_foreign_users)
{
	struct debuginfo *debuginfo;

	if (is_in_standard_library(type))
		return true;
	const struct source_file *file = typer_declared_at(typer, type, &debuginfo).file;

	if (file && source_file_owner(file) != SOURCE_OF_BINARY)
		return file_is_foreign(file);
	return has_only_foreign_users && !(file && is_checked_out(file));
}
