/* The stubs of AVX-512 instructions are decoded, since many processors cannot run them. */
#include <elf.h>

#include "../unit.h"
#include "isa/x86/ahead/plan.h"
#include "isa/x86/x86.h"

struct stub_room {
	struct x86_state state;
	uint8_t code[LONGEST_STUB];
};

static void describe_place(const struct x86_state *state, const uint8_t *place, struct buffer *out)
{
	const struct x86_registers *registers = &state->registers;
	const uint8_t *vectors = (const uint8_t *)registers->vectors,
		      *masks = (const uint8_t *)registers->masks,
		      *integers = (const uint8_t *)registers->integers;

	if (place == state->operand)
		buffer_text(out, "operand");
	else if (place >= integers)
		buffer_printf(out, "integer%d", (int)(place - integers) / 8);
	else if (place >= masks)
		buffer_printf(out, "mask%d", (int)(place - masks) / 8);
	else
		buffer_printf(out, "vector%d+%d", (int)(place - vectors) / ZMM_SIZE,
			      (int)(place - vectors) % ZMM_SIZE);
}

static void describe_stub(const struct stub_room *room, struct buffer *out)
{
	struct x86_parts parts = { 0 };

	for (const uint8_t *at = room->code; parts.head.mnemonic != ZYDIS_MNEMONIC_RET;) {
		assert_true(x86_split_any(isa_for_elf(EM_X86_64, true, false),
					  (struct span){ at, LONGEST_X86_INSN }, true, &parts));
		at += parts.head.length;
		buffer_text(out, ZydisMnemonicGetString(parts.head.mnemonic));
		array_for_each (operand, parts.operands, parts.head.operand_count_visible) {
			if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
				buffer_printf(out, " %d", (int)operand->imm.value.u);
			} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
				assert_int_equal(operand->mem.base, ZYDIS_REGISTER_RIP);
				buffer_char(out, ' ');
				describe_place(&room->state, at + operand->mem.disp.value, out);
			} else if (operand->reg.value != ZYDIS_REGISTER_K0) {
				buffer_printf(out, " %s", ZydisRegisterGetString(operand->reg.value));
			}
		}
		buffer_text(out, "; ");
	}
}

static struct x86_plan plan_of(const char *bytes, size_t size, const char *expected)
{
	static struct stub_room room;
	struct buffer text = { 0 };
	struct x86_stubs stubs;
	struct x86_plan plan;

	x86_stubs_init(&stubs, &room.state, room.code, sizeof room.code);
	x86_plan(&stubs, (struct span){ (const uint8_t *)bytes, size }, 0x1000, &plan);
	assert_int_equal(plan.length, size);
	if (plan.stub)
		describe_stub(&room, &text);
	assert_string_equal(buffer_string(&text), expected);
	buffer_deinit(&text);
	x86_stubs_deinit(&stubs);
	return plan;
}

#define PLAN(bytes, expected) plan_of(bytes, sizeof bytes - 1, expected)

static void high_vectors_and_masks_are_loaded_and_stored(UNUSED void **state)
{
	/* vaddps 0x80(%r13,%r10,4), %zmm25, %zmm17{%k3} */
	struct x86_plan plan =
		PLAN("\x62\x81\x34\x43\x58\x4c\x95\x02",
		     "kmovq k3 mask3; vmovups zmm17 vector17+0; vmovups zmm25 vector25+0; "
		     "vaddps zmm17 k3 zmm25 operand; vmovups vector17+0 zmm17; vzeroupper; ret; ");

	assert_int_equal(plan.address.displacement, 0x80);
	assert_int_equal(plan.address.base, 13);
	assert_int_equal(plan.address.index, 10);
	assert_int_equal(plan.size, ZMM_SIZE);
	/* vpcmpub $1, 4(%rdi), %ymm9, %k1{%k2} */
	PLAN("\x62\xf3\x35\x2a\x3e\x8f\x04\x00\x00\x00\x01",
	     "kmovq k1 mask1; kmovq k2 mask2; vmovups zmm9 vector9+0; vpcmpub k1 k2 ymm9 operand 1; "
	     "kmovq mask1 k1; vzeroupper; ret; ");
	/* kmovd %k1, %r12d */
	PLAN("\xc5\x7b\x93\xe1",
	     "push r12; kmovq k1 mask1; mov r12 integer12; kmovd r12d k1; mov integer12 r12; pop r12; ret; ");
	/* kortestd %k1, %k2 */
	PLAN("\xc4\xe1\xf9\x98\xd1",
	     "kmovq k1 mask1; kmovq k2 mask2; kortestd k2 k1; pushfq; pop rax; ret; ");
}

static void operands_in_memory_have_their_own_size(UNUSED void **state)
{
	/* vmulpd 8(%rax){1to8}, %zmm1, %zmm1{%k1} */
	struct x86_plan plan = PLAN("\x62\xf1\xf5\x59\x59\x48\x01",
				    "vmovups zmm1 vector1+0; kmovq k1 mask1; vmulpd zmm1 k1 zmm1 operand; "
				    "vmovups vector1+0 zmm1; vzeroupper; ret; ");

	assert_int_equal(plan.size, 8);
	assert_int_equal(plan.address.displacement, 8);
	assert_false(plan.writes_memory);
	/* vmovdqu8 %ymm16, (%rax){%k1} */
	plan = PLAN("\x62\xe1\x7f\x29\x7f\x00",
		    "kmovq k1 mask1; vmovups zmm16 vector16+0; vmovdqu8 operand k1 ymm16; vzeroupper; ret; ");
	assert_int_equal(plan.size, YMM_SIZE);
	assert_true(plan.writes_memory);
}

static void a_vex_instruction_clears_the_rest_of_its_zmm(UNUSED void **state)
{
	/* vpaddd %xmm1, %xmm1, %xmm10 */
	PLAN("\xc5\x71\xfe\xd1", "vmovups xmm1 vector1+0; vmovups xmm10 vector10+0; vpaddd xmm10 xmm1 xmm1; "
				 "vmovups vector10+0 ymm10; "
				 "vxorps xmm0 xmm0 xmm0; vmovups vector10+32 ymm0; vzeroupper; ret; ");
}

static void gathers_are_taken_apart_and_scatters_refused(UNUSED void **state)
{
	/* vpgatherqd 8(%rsi,%zmm20,4), %ymm18{%k5} */
	struct x86_plan plan = PLAN("\x62\xe2\x7d\x45\x91\x54\xa6\x02", "");

	assert_int_equal(plan.action, PLAN_GATHER);
	assert_int_equal(plan.gather.lanes, 8);
	assert_int_equal(plan.gather.index_size, 8);
	assert_int_equal(plan.gather.mask, 5);
	assert_int_equal(plan.size, 4);
	assert_int_equal(plan.reg, 18);
	assert_int_equal(plan.address.index, 20);
	assert_int_equal(plan.address.displacement, 8);
	/* vpscatterdd %zmm0, (%rax,%zmm1,4){%k1} */
	assert_int_equal(PLAN("\x62\xf2\x7d\x49\xa0\x04\x88", "").action, PLAN_UNKNOWN_RESULT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(high_vectors_and_masks_are_loaded_and_stored),
		cmocka_unit_test(operands_in_memory_have_their_own_size),
		cmocka_unit_test(a_vex_instruction_clears_the_rest_of_its_zmm),
		cmocka_unit_test(gathers_are_taken_apart_and_scatters_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
