#include <ctype.h>

#include "isa/x86/x86.h"
#include "listing.h"

static bool equal_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		while (isspace((unsigned char)*a))
			a++;
		while (isspace((unsigned char)*b))
			b++;
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static const char *spell(const struct x86_parts *parts, const struct insn *insn, bool intel,
			 struct buffer *text)
{
	text->size = 0;
	size_t operands = x86_spell(parts, insn, intel, text);
	text->data[operands - 1] = ' ';
	if (insn_has_target(insn))
		buffer_hex(text, insn->target, 0);
	return buffer_string(text);
}

/* Other versions of objdump spell a few things otherwise, which is what the margin is for. */
static void assert_agrees_with_objdump(const char *path, const char *style)
{
	struct listing listing;
	struct buffer text = { 0 };
	size_t count = 0, differing = 0;

	listing_open(&listing, path, style);
	for (struct listing_line line; listing_next(&listing, &line); count++) {
		struct x86_parts parts;
		struct insn insn;

		assert_true(x86_split(listing.isa, line.code, true, &parts));
		x86_describe(&parts, line.address, &insn);
		if (!equal_but_for_spaces(spell(&parts, &insn, style, &text), line.text) && differing++ < 10)
			print_message("objdump: %s\n   ours: %s\n", line.text, text.data);
	}
	print_message("%s: %zu of %zu differ\n", path, differing, count);
	assert_true(count > 20000);
	assert_true(differing * 200 < count);
	buffer_deinit(&text);
	listing_close(&listing);
}

static void libc_in_att_syntax(UNUSED void **state)
{
	assert_agrees_with_objdump("/lib/x86_64-linux-gnu/libc.so.6", NULL);
}

static void libc_of_32_bits_in_att_syntax(UNUSED void **state)
{
	assert_agrees_with_objdump("/usr/lib32/libc.so.6", NULL);
}

static void avx512_in_both_syntaxes(UNUSED void **state)
{
	assert_agrees_with_objdump("/lib/x86_64-linux-gnu/libmvec.so.1", NULL);
	assert_agrees_with_objdump("/lib/x86_64-linux-gnu/libmvec.so.1", "intel");
}

static void x87_in_intel_syntax(UNUSED void **state)
{
	assert_agrees_with_objdump("/usr/lib32/libm.so.6", "intel");
}

static void assert_same_both_ways(const struct isa *isa, struct span code, const struct x86_parts *quick)
{
	struct x86_parts full;
	struct insn expected, found;
	struct buffer expected_text = { 0 }, found_text = { 0 };

	assert_true(x86_split_any(isa, code, true, &full));
	x86_describe(&full, 0x1000, &expected);
	x86_describe(quick, 0x1000, &found);
	for (int intel = 0; intel < 2; intel++)
		assert_string_equal(spell(quick, &found, intel, &found_text),
				    spell(&full, &expected, intel, &expected_text));
	// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the decoder clears the padding
	if (memcmp(&found, &expected, sizeof found) != 0)
		fail_msg("%s is described in two ways", found_text.data);
	buffer_deinit(&expected_text);
	buffer_deinit(&found_text);
}

static void the_short_cut_agrees_with_zydis(UNUSED void **state)
{
	uint64_t seed = 1;
	size_t accepted = 0;

	for (int round = 0; round < 200000; round++) {
		const struct isa *isa = isa_for_name(round % 3 ? "x86_64" : "i686");
		uint64_t words[] = { random_next(&seed), random_next(&seed) },
			 choice = random_next(&seed) >> 20;
		uint8_t *bytes = (uint8_t *)words, *at = bytes;
		struct span code = { bytes, choice % 16 ? sizeof words : 1 + (choice >> 20) % 8 };
		struct x86_parts parts;

		if ((choice >> 4) % 8 == 0)
			*at++ = 0x66;
		if ((choice >> 8) % 2)
			*at++ = 0x40 | (choice >> 12 & 15);
		if ((choice >> 16) % 4 == 0)
			*at = 0x0f;
		memset(&parts, 0xa5, sizeof parts);
		if (x86_split_common(isa, code, &parts)) {
			assert_same_both_ways(isa, code, &parts);
			accepted++;
		}
	}
	assert_true(accepted > 40000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libc_in_att_syntax),
		cmocka_unit_test(libc_of_32_bits_in_att_syntax),
		cmocka_unit_test(avx512_in_both_syntaxes),
		cmocka_unit_test(x87_in_intel_syntax),
		cmocka_unit_test(the_short_cut_agrees_with_zydis),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
