#include "../unit.h"

#include "debuginfo/sources/files.h"

static void test_one_file_for_each_path(UNUSED void **state)
{
	static const struct {
		const char *parts[3], *path;
	} cases[] = {
		{ { "/build", "", "a.c" }, "/build/a.c" },
		{ { "/build/", "./lib//", "../a.c" }, "/build/a.c" },
		{ { "/build", "/usr/include", "a.h" }, "/usr/include/a.h" },
		{ { "/build", "lib", "/a.c" }, "/a.c" },
		{ { "./build", "../Python", "a.c" }, "Python/a.c" },
		{ { ".", "../..", "x/../a.c" }, "../../a.c" },
		{ { "", "", "..a/.b" }, "..a/.b" },
	};
	struct source_files files;

	source_files_init(&files);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct source_file *file = source_files_intern(&files, cases[i].parts, 3, NULL);

		assert_string_equal(file->path, cases[i].path);
		assert_ptr_equal(source_files_intern(&files, &cases[i].path, 1, NULL), file);
	}
	source_files_deinit(&files);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_one_file_for_each_path) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
