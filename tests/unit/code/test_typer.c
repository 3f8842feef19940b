/*
 * Type inference on x86-64 code that is written out instruction by instruction. The compiler adds only the
 * debug data of the types and of the parameters, so each answer must follow from one rule.
 */
#include "../unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/text.h"
#include "code/function_model.h"
#include "code/store.h"

static const char declarations[] = "struct link { struct link *next; long key; };"
				   "struct item {"
				   "	long id;" /* 0 */
				   "	struct item *next;" /* 8 */
				   "	struct link link;" /* 0x10 */
				   "	int counts[4];" /* 0x20 */
				   "	unsigned ready : 1, kind : 3;" /* 0x30 */
				   "	union { int whole; double ratio; } value;" /* 0x38 */
				   "};"
				   "struct point { int x, y; };"
				   "struct text { long length; short letters[]; };"
				   "struct hooks { struct point *(*find)(void); };"
				   "union hidden;"
				   "struct point origin, corners[4];"
				   "struct point *locate(void) { return &origin; }"
				   "void *allocate(void) { return corners; }"
				   "long consume(struct link *link) { return link->key; }";

/* An instruction, and the answer for its access if that is to be checked. */
struct line {
	const char *code, *answer;
};

static void build(const char *path, const char *prototype, const struct line *lines, size_t count)
{
	char *source = xasprintf("%s.c", path);
	struct buffer output = { 0 };
	FILE *file = fopen(source, "w");

	assert_non_null(file);
	fprintf(file, "%s\n__attribute__((naked)) %s {\n__asm__(", declarations, prototype);
	for (size_t i = 0; i < count; i++)
		fprintf(file, "\"%s\\n\"\n", lines[i].code);
	fputs("\"ret\");\n}\n", file);
	assert_int_equal(fclose(file), 0);
	assert_null(child_output((const char *[]){ "gcc", "-O1", "-g", "-nostdlib", "-static", "-fno-pie",
						   "-fcf-protection=none", "-ef", source, "-o", path, NULL },
				 &output));
	unlink(source);
	free(source);
	buffer_deinit(&output);
}

static void check_answers(struct image *image, const struct line *lines, size_t count)
{
	const struct symbol *symbol =
		binary_symbol_at(image->binary, binary_symbol_value(image->binary, "f"));
	struct arena arena = { 0 };
	struct buffer text = { 0 };
	struct typer *typer = typer_create();
	const struct function_model *model = code_function(&(struct code_store){ 0 }, image, symbol, &arena);
	struct typing *typing = typer_analyse(typer, &model->function, &model->graph, 0, &arena);

	for (uint32_t i = 0; i < count; i++) {
		struct data_access access = typing_access(typing, i, 0);

		text.size = 0;
		if (access.class == CLASS_TYPED)
			data_access_format(&text, &access);
		else
			buffer_text(&text, access.class == CLASS_UNKNOWN ? unknown_reason_key(access.reason)
									 : access_class_key(access.class));
		if (lines[i].answer && !text_equal(buffer_string(&text), lines[i].answer))
			fail_msg("%s is \"%s\", not \"%s\"", lines[i].code, text.data, lines[i].answer);
	}
	typer_destroy(typer);
	buffer_deinit(&text);
	arena_deinit(&arena);
}

static void check(const char *prototype, const struct line *lines, size_t count)
{
	char folder[] = "/tmp/hotlens-XXXXXX";
	struct binary_search search = { 0 };
	struct warnings warnings;
	struct image image;

	assert_non_null(mkdtemp(folder));
	char *path = xasprintf("%s/program", folder);
	build(path, prototype, lines, count);
	warnings_init(&warnings);
	struct binary_finder *finder = binary_finder_create(&search, &warnings);
	image_init(&image, finder, &(struct binary_request){ .kind = BINARY_FILE, .path = path }, NULL,
		   &warnings);
	check_answers(&image, lines, count);
	image_deinit(&image);
	binary_finder_destroy(finder);
	warnings_deinit(&warnings);
	unlink(path);
	rmdir(folder);
	free(path);
}

/* The function is called f. Its parameters are described as staying in their registers, so they must. */
#define CHECK(prototype, lines) check(prototype, lines, ARRAY_SIZE(lines))

static void a_parameter_gives_the_path_to_each_member(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov (%rdi),%rax", "struct item +0 (id)" },
		{ "movq $0,0x18(%rdi)", "struct item +0x18 (link.key)" },
		{ "incl 0x28(%rdi)", "struct item +0x28 (counts[2])" },
		{ "mov 0x20(%rdi,%rsi,4),%eax", "struct item +0x20 (counts[])" },
		{ "movzwl 8(%rdx,%rsi,2),%eax", "struct text +0x8 (letters[])" },
		{ "lea 8(%rdi),%rax", "no_access" },
	};

	CHECK("void f(struct item *item, long i, struct text *text)", lines);
}

static void masks_and_widths_choose_among_bit_fields_and_arms(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "movb $0,0x30(%rdi)", "struct item +0x30 (ready|kind)" },
		{ "testb $1,0x30(%rdi)", "struct item +0x30 (ready)" },
		{ "andb $0xf1,0x30(%rdi)", "struct item +0x30 (kind)" },
		{ "addl $1,0x38(%rdi)", "struct item +0x38 (value.whole)" },
		{ "addsd 0x38(%rdi),%xmm0", "struct item +0x38 (value.ratio)" },
	};

	CHECK("void f(struct item *item)", lines);
}

static void a_type_follows_copies_sums_and_spills(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "sub $24,%rsp", NULL },	  { "lea 0x100(%rdi),%rax", NULL },
		{ "mov %rax,%rcx", NULL },	  { "mov -0xe8(%rcx),%rdx", "struct item +0x18 (link.key)" },
		{ "mov %rcx,8(%rsp)", "spill" },  { "xor %ecx,%ecx", NULL },
		{ "mov (%rcx),%rdx", "no_type" }, { "mov 8(%rsp),%r8", "spill" },
		{ "sub $0xe0,%r8", NULL },	  { "mov 4(%r8),%edx", "struct item +0x24 (counts[1])" },
		{ "add $24,%rsp", NULL },
	};

	CHECK("void f(struct item *item)", lines);
}

static void a_loaded_pointer_has_its_members_type_around_a_loop(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov 0x10(%rdi),%rax", "struct item +0x10 (link.next)" },
		{ "1: add 8(%rax),%rdx", "struct link +0x8 (key)" },
		{ "mov (%rax),%rax", "struct link +0 (next)" },
		{ "test %rax,%rax", NULL },
		{ "jne 1b", NULL },
		{ "mov (%rdi),%rax", "struct item +0 (id)" },
		{ "mov (%rax),%rax", "no_type" },
	};

	CHECK("void f(struct item *item)", lines);
}

static void a_pointer_steps_through_an_array(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov %rdi,%rax", NULL },
		{ "1: add $0x40,%rax", NULL },
		{ "add -0x28(%rax),%rdx", "struct item +0x18 (link.key)" },
		{ "cmp %rax,%rsi", NULL },
		{ "jne 1b", NULL },
	};

	CHECK("void f(struct item *items, long end)", lines);
}

static void a_call_gives_the_type_of_its_result(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "push %rbx", "stack_operation" },
		{ "mov %rdi,%rbx", NULL },
		{ "call *(%rbx)", "struct hooks +0 (find)" },
		{ "mov 4(%rax),%edx", "struct point +0x4 (y)" },
		{ "call locate", NULL },
		{ "mov (%rax),%edx", "struct point +0 (x)" },
		{ "mov (%rbx),%rdx", "struct hooks +0 (find)" },
		{ "pop %rbx", NULL },
	};

	CHECK("void f(struct hooks *hooks)", lines);
}

static void a_fresh_block_is_typed_by_its_later_use(UNUSED void **state)
{
	static const struct line passed_and_returned[] = {
		{ "call allocate", NULL },
		{ "movq $1,8(%rax)", "struct link +0x8 (key)" },
		{ "mov %rax,%rdi", NULL },
		{ "call consume", NULL },
		{ "call allocate", NULL },
		{ "movq $1,8(%rax)", "no_function" },
		{ "call allocate", NULL },
		{ "movl $1,4(%rax)", "struct point +0x4 (y)" },
	}, stored[] = {
		{ "movq $1,(%rsi)", "struct item +0 (id)" },
		{ "mov %rsi,8(%rdi)", "struct item +0x8 (next)" },
	};

	CHECK("struct point *f(void)", passed_and_returned);
	CHECK("void f(struct item *item, void *block)", stored);
}

static void paths_that_join_must_agree(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov 0x10(%rdi),%rax", NULL },
		{ "mov %rdi,%rcx", NULL },
		{ "mov %rdi,%r9", NULL },
		{ "test %rdx,%rdx", NULL },
		{ "je 1f", NULL },
		{ "mov %rdx,%r9", NULL },
		{ "lea 0x10(%rdi),%rax", NULL },
		{ "mov %rsi,%rcx", NULL },
		{ "1: mov 8(%rax),%r8", "struct link +0x8 (key)" },
		{ "mov (%rcx),%r8", "long int +0 (no field)" }, /* both structs start with one */
		{ "mov (%r9),%r8", "no_type" },
	};

	CHECK("void f(struct item *item, struct text *text, struct hooks *hooks)", lines);
}

static void fixed_addresses_lead_to_globals(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov origin+4(%rip),%eax", "struct point +0x4 (y)" },
		{ "mov corners+4(,%rdi,8),%eax", "struct point +0x4 (y)" },
		{ "mov $corners+16,%ecx", NULL },
		{ "mov (%rcx),%eax", "struct point +0 (x)" },
		{ "mov %fs:0x28,%rax", "stack_canary" },
	};

	CHECK("void f(long i)", lines);
}

static void what_does_not_fit_is_unknown_with_its_reason(UNUSED void **state)
{
	static const struct line lines[] = {
		{ "mov 0x34(%rdi),%eax", "no_fit" },
		{ "mov 0xc(%rdi),%rax", "no_fit" },
		{ "mov (%rsi),%rax", "incomplete_type" },
		{ "mov (%rdx),%rax", "no_type" },
		{ "mov 0x10(%rcx),%eax", "bad_offset" }, /* a link may be part of an item */
		{ "mov 0x14(%r8),%eax", "struct point +0x4 (y)" }, /* a point can only be in an array */
		{ "mov 0x1004(%r8),%eax", "bad_offset" }, /* but so far off it is likelier a cast */
	};

	CHECK("void f(struct item *item, union hidden *hidden, void *any, struct link *link, "
	      "struct point *point)",
	      lines);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_parameter_gives_the_path_to_each_member),
		cmocka_unit_test(masks_and_widths_choose_among_bit_fields_and_arms),
		cmocka_unit_test(a_type_follows_copies_sums_and_spills),
		cmocka_unit_test(a_loaded_pointer_has_its_members_type_around_a_loop),
		cmocka_unit_test(a_pointer_steps_through_an_array),
		cmocka_unit_test(a_call_gives_the_type_of_its_result),
		cmocka_unit_test(a_fresh_block_is_typed_by_its_later_use),
		cmocka_unit_test(paths_that_join_must_agree),
		cmocka_unit_test(fixed_addresses_lead_to_globals),
		cmocka_unit_test(what_does_not_fit_is_unknown_with_its_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
