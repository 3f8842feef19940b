#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../unit.h"
#include "base/io/file.h"
#include "base/text.h"
#include "isa/text/disassembler.h"

enum { MOST = 16 };

struct sample {
	const char *machine, *bytes;
};

/* push %rbp; lock incl (%rdi); jne; call *%rax */
static const struct sample x86 = { "x86_64", "55f0ff077502ffd0" };
/* ldr x0,[x1,#8]; cbz x0; ldaddal, which capstone 4 lacks; ret */
static const struct sample arm64 = { "aarch64", "200440f9400000b40200e1b8c0035fd6" };

struct fixture {
	struct warnings warnings;
	struct arena arena;
	struct buffer text;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);

	warnings_init(&fixture->warnings);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	warnings_deinit(&fixture->warnings);
	arena_deinit(&fixture->arena);
	buffer_deinit(&fixture->text);
	free(fixture);
	return 0;
}

static struct text_request decode(struct fixture *fixture, struct sample sample)
{
	size_t size = strlen(sample.bytes) / 2, count = 0;
	uint8_t *bytes = arena_array(&fixture->arena, uint8_t, size);
	struct insn *insns = arena_array(&fixture->arena, struct insn, MOST);
	struct insn_walk walk = { isa_for_name(sample.machine), NULL, { bytes, size }, 0x401000, 0 };

	for (size_t i = 0; i < size; i++)
		bytes[i] = strtoul((char[]){ sample.bytes[2 * i], sample.bytes[2 * i + 1], 0 }, NULL, 16);
	while (walk.code.size)
		insn_walk_next(&walk, &insns[count++]);
	return (struct text_request){
		walk.isa, { bytes, size }, insns, count, arena_array(&fixture->arena, struct insn_text, count)
	};
}

/* Each instruction as "mnemonic|operands;", with no spaces in the operands. */
static const char *spell_all(struct fixture *fixture, struct disassembler_options options,
			     const struct sample *samples, size_t count)
{
	struct text_request requests[MOST];
	struct disassembler *disassembler;

	assert_null(disassembler_create(&options, &fixture->warnings, &disassembler));
	for (size_t i = 0; i < count; i++)
		requests[i] = decode(fixture, samples[i]);
	disassembler_format(disassembler, 0, requests, count, &fixture->arena);

	fixture->text.size = 0;
	for (const struct text_request *request = requests; request < requests + count; request++) {
		for (const struct insn_text *text = request->texts; text < request->texts + request->count;
		     text++) {
			buffer_printf(&fixture->text, "%s|", text->mnemonic);
			for (const char *at = text->operands; *at; at++)
				buffer_add(&fixture->text, at, *at != ' ');
			buffer_char(&fixture->text, ';');
		}
	}
	disassembler_destroy(disassembler);
	return buffer_string(&fixture->text);
}

static const char *spell(struct fixture *fixture, const char *order, const char *style, struct sample sample)
{
	return spell_all(fixture, (struct disassembler_options){ .order = order, .style = style }, &sample,
			 1);
}

static void assert_warns(struct fixture *fixture, const char *words)
{
	const char *warning = warnings_take(&fixture->warnings);

	assert_non_null(warning);
	assert_non_null(strstr(warning, words));
}

static void every_back_end_spells_x86_in_both_syntaxes(void **state)
{
	assert_string_equal(spell(*state, "builtin", NULL, x86),
			    "push|%rbp;lock incl|(%rdi);jne|;call|*%rax;");
	assert_string_equal(spell(*state, "objdump", "att", x86),
			    "push|%rbp;lock incl|(%rdi);jne|;call|*%rax;");
	assert_string_equal(spell(*state, "capstone", NULL, x86),
			    "pushq|%rbp;lock incl|(%rdi);jne|;callq|*%rax;");
	assert_string_equal(spell(*state, "llvm,builtin", NULL, x86),
			    "pushq|%rbp;lock incl|(%rdi);jne|;callq|*%rax;");
	for (const char *const *order = (const char *[]){ "builtin", "llvm", "capstone", "objdump", NULL };
	     *order; order++) {
		const char *text = spell(*state, *order, "intel", x86);

		assert_true(text_starts_with(text, "push|rbp;") && text_ends_with(text, ";jne|;call|rax;"));
	}
	assert_null(warnings_take(&((struct fixture *)*state)->warnings));
}

/* Jumps that differ in their opcodes alone, and the same bytes in both modes. */
static void text_that_is_remembered_is_that_of_the_same_instruction(void **state)
{
	static const struct sample samples[] = {
		{ "x86_64", "750274020f85010000000f8401000000e801000000e901000000" },
		{ "x86_64", "55558b008b01" },
		{ "i686", "55558b008b01" },
	};

	assert_string_equal(
		spell_all(*state, (struct disassembler_options){ 0 }, samples, ARRAY_SIZE(samples)),
		"jne|;je|;jne|;je|;call|;jmp|;"
		"push|%rbp;push|%rbp;mov|(%rax),%eax;mov|(%rcx),%eax;"
		"push|%ebp;push|%ebp;mov|(%eax),%eax;mov|(%ecx),%eax;");
}

static void the_next_back_end_supplies_what_one_lacks(void **state)
{
	static const char expected[] = "ldr|x0,[x1,#8];cbz|x0,;ldaddal|w1,w2,[x0];ret|;";

	assert_string_equal(spell(*state, NULL, NULL, arm64), expected);
	assert_string_equal(spell(*state, "builtin,capstone,objdump", NULL, arm64), expected);
	assert_null(warnings_take(&((struct fixture *)*state)->warnings));
}

static void conditions_on_power_have_their_usual_names(void **state)
{
	static const struct sample branches = { "ppc64le", "1000814110009c402000824d20009e4c" };

	assert_string_equal(spell(*state, "objdump", NULL, branches), "bgt|;bge|cr7,;beqlr|;bnelr|cr7;");
	assert_string_equal(spell(*state, "llvm", NULL, branches), "bgt|;bge|cr7,;beqlr|;bnelr|cr7;");
}

static void addresses_on_arm64_are_shown_whole(void **state)
{
	for (const char *const *order = (const char *[]){ "llvm", "capstone", NULL }; *order; order++)
		assert_string_equal(
			spell(*state, *order, NULL, (struct sample){ "aarch64", "000000d041000058" }),
			"adrp|x0,0x403000;ldr|x1,0x40100c;");
}

static void raw_bytes_come_last_with_a_hint(void **state)
{
	assert_true(text_starts_with(spell(*state, "builtin", NULL, arm64),
				     ".long|0xf9400420;.long|0xb4000040;"));
	assert_warns(*state, "libllvm");
}

static void bytes_that_are_no_instruction_need_no_hint(void **state)
{
	assert_string_equal(spell(*state, NULL, NULL, (struct sample){ "x86_64", "0690" }),
			    ".byte|0x06;nop|;");
	assert_string_equal(spell(*state, NULL, NULL, (struct sample){ "ppc64le", "20010000" }),
			    ".long|0x120;");
	assert_string_equal(spell(*state, NULL, NULL, (struct sample){ "aarch64", "00000002c003" }),
			    ".long|0x2000000;.byte|0xc0,0x03;");
	assert_null(warnings_take(&((struct fixture *)*state)->warnings));
}

static void architectures_without_a_decoder_get_a_plain_listing(void **state)
{
	assert_string_equal(spell(*state, "llvm", NULL, (struct sample){ "mips64", "67bdffe0" }),
			    "daddiu|$sp,$sp,-32;");
	assert_string_equal(spell(*state, NULL, NULL, (struct sample){ "alpha", "f0ffde23" }),
			    "lda|sp,-16(sp);");
	/* The first of these takes three units. */
	assert_string_equal(spell(*state, "objdump", NULL, (struct sample){ "m68k", "203c000000074e75" }),
			    "movel|#7,%d0;|;|;rts|;");
}

static void one_objdump_serves_all_functions_of_an_architecture(void **state)
{
	char folder[] = "/tmp/hotlens-test-XXXXXX";
	struct fixture *fixture = *state;
	struct buffer runs = { 0 };

	assert_non_null(mkdtemp(folder));
	const char *script = arena_printf(&fixture->arena, "%s/my objdump; $x", folder),
		   *log = arena_printf(&fixture->arena, "%s/log", folder);
	FILE *file = fopen(script, "w");
	fprintf(file, "#!/bin/sh\nprintf . >>%s\nexec objdump \"$@\"\n", log);
	fclose(file);
	chmod(script, 0700);

	const char *text = spell_all(fixture, (struct disassembler_options){ .objdump = script },
				     (struct sample[]){ x86, arm64, x86, arm64, x86 }, 5);
	assert_non_null(strstr(text, "ret|;push|%rbp;lock incl|(%rdi);jne|;call|*%rax;ldr|x0,[x1,#8];"));
	assert_null(file_read(log, &runs));
	assert_string_equal(buffer_string(&runs), "..");
	buffer_deinit(&runs);
	unlink(script);
	unlink(log);
	rmdir(folder);
}

static void an_objdump_that_cannot_run_is_named(void **state)
{
	const char *text =
		spell_all(*state, (struct disassembler_options){ .objdump = "/nowhere/objdump" }, &x86, 1);

	assert_true(text_starts_with(text, "push|%rbp;"));
	assert_warns(*state, "cannot run /nowhere/objdump");
}

static void other_styles_are_objdumps_alone(void **state)
{
	assert_true(text_starts_with(spell(*state, "builtin,objdump", "suffix", x86), "pushq|%rbp;"));
}

static void bad_options_are_refused(void **state)
{
	static const struct disassembler_options bad[] = {
		{ .order = "llvm,gdb" }, { .order = "" },	{ .order = "llvm," },
		{ .order = "llvm2" },	 { .style = "intell" }, { .order = "llvm", .style = "suffix" }
	};
	struct fixture *fixture = *state;
	struct disassembler *disassembler;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct error *error = disassembler_create(&bad[i], &fixture->warnings, &disassembler);

		assert_non_null(error);
		assert_int_equal(error->status, STATUS_USAGE);
		error_destroy(error);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_back_end_spells_x86_in_both_syntaxes),
		TEST(text_that_is_remembered_is_that_of_the_same_instruction),
		TEST(the_next_back_end_supplies_what_one_lacks),
		TEST(conditions_on_power_have_their_usual_names),
		TEST(addresses_on_arm64_are_shown_whole),
		TEST(raw_bytes_come_last_with_a_hint),
		TEST(bytes_that_are_no_instruction_need_no_hint),
		TEST(architectures_without_a_decoder_get_a_plain_listing),
		TEST(one_objdump_serves_all_functions_of_an_architecture),
		TEST(an_objdump_that_cannot_run_is_named),
		TEST(other_styles_are_objdumps_alone),
		TEST(bad_options_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
