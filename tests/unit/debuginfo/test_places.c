#include "../unit.h"

#include "debuginfo/sources/places.h"

static const struct program_places usual = { "/home/me/app/src/main.c", "/home/me/app/build/app" };

static void test_what_others_wrote(UNUSED void **state)
{
	static const char *const paths[] = {
		"/usr/include/c++/12/bits/stl_vector.h",
		"/opt/sysroot/usr/include/string.h",
		"/usr/local/include/fmt/core.h",
		"/usr/lib/llvm-14/lib/clang/14.0.6/include/emmintrin.h",
		"../../../src/libgcc/libgcc2.c",
		"sysdeps/x86_64/start.S",
		"/home/me/app/third_party/zlib/inflate.c",
		"/home/me/app/ThirdParty/zlib/inflate.c",
		"vendor/github.com/pkg/errors/errors.go",
		"/home/me/app/build/_deps/fmt-src/include/fmt/core.h",
		"/proc/self/cwd/external/abseil/absl/hash/hash.h",
		"/home/me/.conan2/p/fmt21a/p/include/fmt/core.h",
		"/home/me/app/build/vcpkg_installed/x64-linux/include/zlib.h",
		"/home/me/miniconda3/envs/x/include/eigen3/Eigen/Core",
		"/usr/local/src/conda/python-3.11.0/Objects/dictobject.c",
		"/home/me/.cargo/registry/src/index.crates.io-6f17d22bba15001f/memchr-2.7.1/src/lib.rs",
		"/cache/registry/src/index.crates.io-6f17d22bba15001f/memchr-2.7.1/src/lib.rs",
		"/home/me/.cargo/git/checkouts/serde-1b10f8d7b61b7b51/0a1b2c3/src/lib.rs",
		"/usr/share/cargo/registry/regex-1.7.1/src/dfa.rs",
		"/rustc/59807616e/library/core/src/ptr/mod.rs",
		"/rust/deps/hashbrown-0.15.2/src/raw/mod.rs",
		"/usr/src/rustc-1.63.0/library/core/src/ptr/mod.rs",
		"/home/me/.rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/cmp.rs",
		"/home/me/go/pkg/mod/github.com/pkg/errors@v0.9.1/errors.go",
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (!path_is_packaged(paths[i], usual))
			fail_msg("%s is taken for the user's", paths[i]);
}

static void test_names_that_only_look_so(UNUSED void **state)
{
	static const char *const paths[] = {
		"/home/me/app/src/vendor.c",
		"/home/me/app/src/vendors/list.c",
		"/home/me/app/src/external",
		"/usr/src/app/include/app.h",
		"/home/me/rustc/src/main.rs",
		"/home/me/registry/src/db/table.rs",
		"/home/me@example.org/app/a.c",
		"Objects/dictobject.c",
		"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (path_is_packaged(paths[i], usual))
			fail_msg("%s is taken for a dependency", paths[i]);
}

static void test_a_folder_that_holds_the_program_says_nothing(UNUSED void **state)
{
	const struct program_places vendored = { "/x/vendor/app/src/main.c", NULL };
	const struct program_places without_main = { NULL, "/x/external/app/build/test" };
	const struct program_places crate = { "/usr/share/cargo/registry/rg-13.0.0/src/main.rs",
					      "/usr/bin/rg" };

	assert_false(path_is_packaged("/x/vendor/app/include/a.h", vendored));
	assert_true(path_is_packaged("/x/vendor/app/vendor/z/z.h", vendored));
	assert_false(path_is_packaged("/x/external/app/a.c", without_main));
	assert_false(path_is_packaged("/usr/share/cargo/registry/rg-13.0.0/src/args.rs", crate));
	assert_true(path_is_packaged("/usr/share/cargo/registry/regex-1.7.1/src/dfa.rs", crate));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_others_wrote),
		cmocka_unit_test(test_names_that_only_look_so),
		cmocka_unit_test(test_a_folder_that_holds_the_program_says_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
