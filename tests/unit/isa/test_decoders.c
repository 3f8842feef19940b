/* Each decoder against objdump's text, over the whole of its architecture's libc. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/table.h"
#include "isa/decoding/describe.h"
#include "listing.h"

/* What a mnemonic says of its instruction. */
enum trait { BRANCHES, LOADS, STORES, KEEPS_FIRST, UPDATES_BASE, NOT_COMPARED, TRAIT_COUNT };

struct address {
	uint8_t base, index;
	int64_t displacement;
};

struct architecture {
	const char *library;
	const char *mnemonics[TRAIT_COUNT]; /* patterns */
	uint8_t (*read_register)(const char *text); /* an integer one, or REG_NONE */
	bool (*read_address)(const char *operands,
			     struct address *address); /* false if the text does not tell */
	bool names_accesses_as_objdump;
};

static uint8_t numbered(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 && isdigit((unsigned char)text[length])
		       ? strtoul(text + length, NULL, 10)
		       : REG_NONE;
}

static uint8_t arm64_register(const char *text)
{
	return text_starts_with(text, "sp") ? 31 : numbered(text, text[0] == 'w' ? "w" : "x");
}

static bool arm64_address(const char *operands, struct address *address)
{
	const char *open = strstr(operands, " ["), *next = open ? strpbrk(open, ",]") : NULL;

	if (!next || strstr(next, "mul vl"))
		return false;
	address->base = arm64_register(open + 2);
	if (*next == ',' && next[2] == '#')
		address->displacement = strtoll(next + 3, NULL, 0);
	else if (*next == ',')
		address->index = arm64_register(next + 2);
	return true;
}

/* The number that stands before a bracket. */
static int64_t number_before(const char *operands, const char *open)
{
	while (open > operands && open[-1] != ',')
		open--;
	return strtoll(open, NULL, 10);
}

static uint8_t power_register(const char *text)
{
	return numbered(text, "r");
}

static bool power_address(const char *operands, struct address *address)
{
	const char *open = strchr(operands, '('), *second = strchr(operands, ','),
		   *third = second ? strchr(second + 1, ',') : NULL;

	if (open) {
		*address =
			(struct address){ power_register(open + 1), REG_NONE, number_before(operands, open) };
		return address->base != REG_NONE;
	}
	if (!third || power_register(third + 1) == REG_NONE)
		return false;
	address->base = power_register(second[1] == '0' ? third + 1 : second + 1);
	address->index = second[1] == '0' ? REG_NONE : power_register(third + 1);
	return true;
}

static uint8_t s390_register(const char *text)
{
	return numbered(text, "%r");
}

static bool s390_address(const char *operands, struct address *address)
{
	const char *open = strchr(operands, '('), *second = open ? strpbrk(open, ",)") : NULL;

	if (!second)
		return false;
	*address = (struct address){ s390_register(open + 1), REG_NONE, number_before(operands, open) };
	if (*second == ',' && s390_register(second + 1) != REG_NONE) {
		address->index = address->base;
		address->base = s390_register(second + 1);
	}
	address->base = address->base ? address->base : REG_NONE;
	return true;
}

static uint8_t riscv_register(const char *text)
{
	static const uint8_t temporaries[] = { 5, 6, 7, 28, 29, 30, 31 };
	static const char *const named[] = { "ra", "sp", "gp", "tp" };
	uint8_t number = numbered(text + !!*text, "");

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		if (text_starts_with(text, named[i]))
			return i + 1;
	if (number == REG_NONE || !strchr("ast", text[0]))
		return REG_NONE;
	return text[0] == 'a'	? 10 + number
	       : text[0] == 't' ? temporaries[number]
	       : number < 2	? 8 + number
				: 16 + number;
}

static bool riscv_address(const char *operands, struct address *address)
{
	const char *open = strchr(operands, '(');

	if (open)
		*address =
			(struct address){ riscv_register(open + 1), REG_NONE, number_before(operands, open) };
	return open;
}

static const struct architecture arm64 = {
	"/usr/aarch64-linux-gnu/lib/libc.so.6",
	{
		[BRANCHES] = "@(b|bl|b.*|cbz|cbnz|tbz|tbnz)",
		[LOADS] = "@(ld*|prfm|cas*|swp*)",
		[STORES] = "@(st*|cas*|swp*|ld@(add|clr|eor|set)*)",
		[KEEPS_FIRST] =
			"@(st!(xr|lxr)|cmp|cmn|ccm?|tst|cb*z|tb*z|br|blr|ret|swp*|ld@(add|clr|eor|set)*)",
		[NOT_COMPARED] = "@(ldg|st*g)",
	},
	arm64_register,
	arm64_address,
	false,
};

#define POWER_MNEMONICS \
	{ \
		[BRANCHES] = "b!(*lr*|*ctr*|permd)", [LOADS] = "@(?(p)l!(i|is|a|vs?|wsync)|dcbt*)", \
		[STORES] = "@(?(p)st*|dcbz)", \
		[KEEPS_FIRST] = "@(?(p)st*|cmp!(b)|mt*|dcb*|icbi|t[dw]*|tabort.)", \
		[UPDATES_BASE] = "@(l|st)*u?(x)", [NOT_COMPARED] = "@(bcl|attn|lu|?(l|st)xvl)", \
	}

static const struct architecture ppc64le = { "/usr/powerpc64le-linux-gnu/lib/libc.so.6", POWER_MNEMONICS,
					     power_register, power_address, true };
static const struct architecture ppc64 = { "/usr/powerpc64-linux-gnu/lib/libc.so.6", POWER_MNEMONICS,
					   power_register, power_address, true };

/* Whatever has an address in brackets and is not named here reads it. */
static const struct architecture s390x = {
	"/usr/s390x-linux-gnu/lib/libc.so.6",
	{
		[BRANCHES] = "@(j*|bras*|brc*|brx*|c?(l)?(g)[ri]j*)",
		[LOADS] = "!(?(v)st*|mvc|mvi?(y)|mv?(g|h)hi|xc)",
		[STORES] =
			"@(?(v)st*|mvc|mvi?(y)|mv?(g|h)hi|[nox][ic]?(y)|a?(l)?(g)si|cs?(g|y)|la[anox]?(g))",
		[KEEPS_FIRST] = "@(st*|c!(s*|*[fg]?br*|lst)|tm*|b!(as*|r[acx]*)|nopr|ex*|sfpc|ppa|vlvg*)",
		[NOT_COMPARED] =
			"@(la?(y)|s[lr][la]?(g|k)|rll*|b|tc?b|e[xc]?(ag)|sr[np]*|tbe*|tab*|mvcle|pfpo)",
	},
	s390_register,
	s390_address,
	true,
};

static const struct architecture riscv64 = {
	"/usr/riscv64-linux-gnu/lib/libc.so.6",
	{
		[BRANCHES] = "@(j|jal|b*)",
		[LOADS] = "@(?(f)l[bhwd]?(u)|lr.*|amo*)",
		[STORES] = "@(?(f)s[bhwd]|sc.*|amo*)",
		[KEEPS_FIRST] = "@(s[bhwd]|b*|j*|fsflags|fsrm|fscsr)",
	},
	riscv_register,
	riscv_address,
	false,
};

struct mnemonic {
	char name[16];
	unsigned traits;
};

static unsigned traits_of(const struct architecture *architecture, struct table *known, const char *name)
{
	char key[16] = "";
	bool is_new;

	strncpy(key, name, sizeof key - 1);
	struct mnemonic *mnemonic = table_insert(known, &key, &is_new);
	for (unsigned trait = 0; is_new && trait < TRAIT_COUNT; trait++)
		if (architecture->mnemonics[trait] &&
		    fnmatch(architecture->mnemonics[trait], name, FNM_EXTMATCH) == 0)
			mnemonic->traits |= BIT(trait);
	return mnemonic->traits;
}

static const char *last_operand(const char *operands)
{
	return strrchr(operands, ',') ? strrchr(operands, ',') + 1 : operands;
}

/* These return what is wrong, or NULL. */
static const char *check_target(const struct insn *insn, unsigned traits, const char *operands)
{
	if (!(traits & BIT(BRANCHES)))
		return insn_has_target(insn) ? "a target" : NULL;
	uint64_t target = strtoull(last_operand(operands), NULL, 16);
	if (insn->length > 2 && target == insn->address + 2)
		return insn_has_target(insn) ? "a target for a trap" : NULL;
	return insn_has_target(insn) && insn->target == target ? NULL : "the target";
}

static const char *check_access(const struct architecture *architecture, const struct insn *insn,
				unsigned traits, const char *operands)
{
	const struct memory_access *access = &insn->accesses[0];
	struct address address = { REG_NONE, REG_NONE, 0 };
	bool has_address = architecture->read_address(operands, &address);

	if (!insn->access_count)
		return has_address && (traits & (BIT(LOADS) | BIT(STORES))) ? "no access" : NULL;
	if (!(access->flags & ACCESS_WRITE) != !(traits & BIT(STORES)) ||
	    (!(access->flags & ACCESS_READ) != !(traits & BIT(LOADS)) && insn->access_count == 1))
		return "load or store";
	if ((traits & BIT(UPDATES_BASE)) && !(insn->writes & register_set(access->base)))
		return "the update";
	if (!has_address)
		return (access->flags & ACCESS_PC_RELATIVE) && insn->length != 8 &&
				       strtoll(last_operand(operands), NULL, 16) != access->displacement
			       ? "the address"
			       : NULL;
	if (access->base != address.base || access->index != address.index)
		return "the base or the index";
	return access->displacement != address.displacement ? "the displacement" : NULL;
}

static const char *check_writes(const struct architecture *architecture, const struct insn *insn,
				unsigned traits, const char *operands)
{
	uint64_t first = register_set(architecture->read_register(operands));
	uint64_t base = insn->access_count ? register_set(insn->accesses[0].base) : 0;

	if (insn->flags & INSN_OPAQUE)
		return "an unknown instruction";
	if ((strstr(operands, "]!") || strstr(operands, "], ")) && insn->access_count &&
	    !(insn->writes & base))
		return "the write-back";
	if (traits & BIT(KEEPS_FIRST))
		return insn->writes & first & ~base && insn->flow != FLOW_CALL && !(insn->flags & INSN_ATOMIC)
			       ? "a write too many"
			       : NULL;
	return first & ~insn->writes && !(insn->flags & INSN_NOP) ? "the register written" : NULL;
}

static const char *check(const struct architecture *architecture, const struct isa *isa,
			 const struct insn *insn, unsigned traits, const char *name, const char *operands)
{
	const char *fault = check_target(insn, traits, operands);

	if (!fault)
		fault = check_access(architecture, insn, traits, operands);
	if (!fault)
		fault = check_writes(architecture, insn, traits, operands);
	if (!fault && architecture->names_accesses_as_objdump && insn->access_count &&
	    !text_starts_with(name, isa->mnemonic_name(isa, insn->mnemonic)))
		fault = "the name";
	return fault;
}

static void agrees_with_objdump(void **state)
{
	const struct architecture *architecture = *state;
	struct table known = TABLE_OF(struct mnemonic, name);
	struct listing listing;
	struct insn insn = { 0 };
	size_t count = 0, faults = 0;

	listing_open(&listing, architecture->library, NULL);
	for (struct listing_line line; listing_next(&listing, &line);) {
		char *operands = line.text + strcspn(line.text, " \t");
		bool follows = !insn.length || insn_end(&insn) == line.address;

		if (*operands)
			*operands++ = '\0';
		operands += strspn(operands, " ");
		listing.isa->decode(listing.isa, line.code, line.address, &insn);

		unsigned traits = traits_of(architecture, &known, line.text);
		if (follows && (line.text[0] == '.' || (traits & BIT(NOT_COMPARED)))) {
			insn.length = line.text[0] == '.' ? 0 : insn.length;
			continue;
		}
		const char *fault =
			follows ? check(architecture, listing.isa, &insn, traits, line.text, operands)
				: "the length before";
		if (fault && faults++ < 20)
			print_message("%s: %s %s\n", fault, line.text, operands);
		count++;
	}
	print_message("%s: %zu instructions\n", listing.isa->name, count);
	assert_true(count > 200000);
	assert_int_equal(faults, 0);
	table_deinit(&known);
	listing_close(&listing);
}

#define TEST_OF(architecture) \
	{ \
#architecture "_agrees_with_objdump", agrees_with_objdump, NULL, NULL, \
			(void *)&(architecture) \
	}

int main(void)
{
	const struct CMUnitTest tests[] = { TEST_OF(arm64), TEST_OF(ppc64le), TEST_OF(ppc64), TEST_OF(s390x),
					    TEST_OF(riscv64) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
