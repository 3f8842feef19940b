#include "debuginfo/sources/places.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "debuginfo/sources/files.h"

/*
 * Folders that may lie anywhere in a path, unless they start with a slash. Where one holds many packages, the
 * pattern goes on to that of a single one.
 */
/* clang-format off */
static const char *const installed_folders[] = {
	/* The system, and the sources of its packages. */
	"usr/include", "usr/*/include", "/usr/lib*/*", "/usr/src/debug/*", "/nix/store/*", "/gnu/store/*",
	"/opt/*/include", "/opt/intel", "/opt/rh", "/usr/local/cuda*", "opt/spack",
	/* Compilers, and their libraries as those were built. */
	"include/c++", "lib/gcc", "lib/clang", "libstdc++-v3", "libgcc", "libgfortran", "libsanitizer", "libcxx",
	"libcxxabi", "compiler-rt", "glibc-2.*", "sysdeps",
	/* Rust. */
	"/rustc", "/rust/deps", "/usr/src/rustc-*", "lib/rustlib", ".rustup", "*cargo/registry/*",
	"cargo_registry/*", "registry/src/*-???????????????[0-9a-f]/*", "git/checkouts/*-????????????????",
	/* Go's modules. */
	"*@v[0-9]*",
	/* Other package managers. */
	".conan*", "vcpkg", "vcpkg_installed", ".hunter", ".xmake", ".cache/cpm", ".dub", ".opam", "site-packages",
	"dist-packages", "node_modules", "*conda", "*conda[23]", "src/conda/*", "*-conda-linux-gnu", "miniforge*",
	"mambaforge", "micromamba", ".pixi",
};

/* Where a project keeps its copies of other projects. */
static const char *const vendored_folders[] = {
	"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party", "3rd-party", "vendor", "vendored",
	"_deps", "deps", "extern", "external", "externals", "subprojects",
};
/* clang-format on */

/* A path, and one of its folders. */
struct path_cursor {
	const char *path, *folder;
};

/* The length of the path up to the end of the folders that match at the cursor; 0 if they do not. */
static size_t match_folders(struct path_cursor cursor, const char *pattern)
{
	const char *end = cursor.folder;

	if (*pattern == '/' && (cursor.folder != cursor.path + 1 || *cursor.path != *pattern++))
		return 0;
	if ((*pattern != '*' && *pattern != tolower((unsigned char)*cursor.folder)) ||
	    fnmatch(pattern, cursor.folder, FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD) != 0)
		return 0;
	for (; pattern && end; pattern = strchr(pattern + 1, '/'))
		end = strchr(end + 1, '/');
	return end ? (size_t)(end + 1 - cursor.path) : 0;
}

/* An environment of conda can have any name. As above. */
static size_t match_conda_prefix(struct path_cursor cursor)
{
	static const char *const folders[] = { "include/", "lib/", "bin/" };
	int length = (int)(cursor.folder - cursor.path);

	if (*cursor.path != '/' || !text_any(text_starts_with, cursor.folder, folders))
		return 0;
	char *mark = xasprintf("%.*sconda-meta", length, cursor.path);
	bool is_prefix = access(mark, F_OK) == 0;

	free(mark);
	return is_prefix ? length + strcspn(cursor.folder, "/") + 1 : 0;
}

static bool lies_outside(const char *other, const char *path, size_t length)
{
	return length && (!other || strncmp(other, path, length) != 0);
}

static bool starts_package(struct path_cursor cursor, struct program_places program)
{
	for (size_t i = 0; i < ARRAY_SIZE(installed_folders); i++)
		if (lies_outside(program.main_source, cursor.path,
				 match_folders(cursor, installed_folders[i])))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(vendored_folders); i++) {
		size_t length = match_folders(cursor, vendored_folders[i]);

		if (lies_outside(program.main_source, cursor.path, length) &&
		    lies_outside(program.executable, cursor.path, length))
			return true;
	}
	return lies_outside(program.main_source, cursor.path, match_conda_prefix(cursor));
}

bool path_is_packaged(const char *path, struct program_places program)
{
	enum { DEEPEST = 64 };
	const char *folder = path + (*path == '/'), *end;

	for (unsigned depth = 0; depth < DEEPEST && (end = strchr(folder, '/')); depth++, folder = end + 1)
		if (starts_package((struct path_cursor){ path, folder }, program))
			return true;
	return false;
}

static bool is_under(const char *path, const char *top)
{
	size_t length = strlen(top);

	return length && text_starts_with(path, top) &&
	       (!path[length] || path[length] == '/' || top[length - 1] == '/');
}

/* A relative path that does not exist here is of the machine that built, and may start at any folder. */
static bool is_under_typed(const char *path, const char *real_path, const char *typed)
{
	char *real = realpath(typed, NULL);
	struct buffer simple = { 0 };

	path_simplify(typed, &simple);
	bool is_found = is_under(path, buffer_string(&simple)) ||
			(real && (is_under(path, real) || (real_path && is_under(real_path, real))));
	for (const char *at = path; !real && !is_found && (at = strchr(at, '/'));)
		is_found = is_under(++at, simple.data);
	buffer_deinit(&simple);
	free(real);
	return is_found;
}

bool path_is_among(const char *path, const char *const *typed, size_t count)
{
	char *real = count ? realpath(path, NULL) : NULL;
	bool is_found = false;

	for (size_t i = 0; i < count && !is_found; i++)
		is_found = is_under_typed(path, real, typed[i]);
	free(real);
	return is_found;
}

bool path_is_one_of(const char *path, const char *const *typed, size_t count)
{
	bool is_found = false;

	for (size_t i = 0; i < count && !is_found; i++) {
		char *real = realpath(typed[i], NULL);

		is_found = text_equal(typed[i], path) || text_equal(typed[i], path_base(path)) ||
			   (real && text_equal(real, path));
		free(real);
	}
	return is_found;
}
