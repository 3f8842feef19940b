#include "isa/elf/plt_entries.h"

#include "base/reader.h"

/* Steps over `bytes` if they come next. */
#define take_bytes(in, bytes) take_sized(in, bytes, sizeof(bytes) - 1)

static bool take_sized(struct reader *in, const char *bytes, size_t size)
{
	return reader_left(in) >= size && memcmp(in->at, bytes, size) == 0 && reader_skip(in, size);
}

/* Steps over a 32-bit instruction whose bits in `mask` are `pattern`. `word` gets it, and may be NULL. */
static bool take_word(struct reader *in, uint32_t mask, uint32_t pattern, uint32_t *word)
{
	if (reader_left(in) < 4 || (load_u32(in->at, in->swap) & mask) != pattern)
		return false;
	uint32_t taken = reader_u32(in);
	if (word)
		*word = taken;
	return true;
}

static bool take_exact(struct reader *in, uint32_t instruction)
{
	return take_word(in, UINT32_MAX, instruction, NULL);
}

static size_t length_of(const struct reader *in)
{
	return in->failed ? 0 : reader_offset(in);
}

size_t x86_64_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, false);

	take_bytes(&in, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (take_bytes(&in, "\x41\xbb")) /* mold's mov $NUMBER,%r11d */
		reader_u32(&in);
	take_bytes(&in, "\xf2"); /* bnd */
	/* jmp *SLOT(%rip), or before a retpoline, mov SLOT(%rip),%r11 */
	if (!take_bytes(&in, "\xff\x25") && !take_bytes(&in, "\x4c\x8b\x1d"))
		return 0;
	int32_t distance = (int32_t)reader_u32(&in);
	*slot = site.address + reader_offset(&in) + distance;
	return length_of(&in);
}

size_t i386_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, false);

	take_bytes(&in, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (take_bytes(&in, "\xb9")) /* mold's mov $NUMBER,%ecx */
		reader_u32(&in);
	/* jmp *SLOT(%ebx); before a retpoline, push %eax and mov SLOT(%ebx),%eax; both without %ebx. */
	if (take_bytes(&in, "\xff\xa3") || take_bytes(&in, "\x50\x8b\x83"))
		*slot = (uint32_t)(site.got + reader_u32(&in));
	else if (take_bytes(&in, "\xff\x25") || take_bytes(&in, "\x50\xa1"))
		*slot = reader_u32(&in);
	else
		return 0;
	return length_of(&in);
}

size_t arm64_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, false);
	uint32_t page, load;

	take_exact(&in, 0xd503245f); /* bti c */
	uint64_t address = site.address + reader_offset(&in);
	/* adrp x16, PAGE; ldr x17, [x16, OFFSET], or w17 where pointers have 32 bits */
	if (!take_word(&in, 0x9f00001f, 0x90000010, &page) || !take_word(&in, 0xbfc003ff, 0xb9400211, &load))
		return 0;
	uint64_t pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
	*slot = (address & ~UINT64_C(0xfff)) + (pages << 12) + ((load >> 10 & 0xfff) << (load >> 30));
	take_word(&in, 0x7fc003ff, 0x11000210, NULL); /* add x16, x16, OFFSET */
	take_exact(&in, 0xd503219f); /* autia1716 */
	return take_exact(&in, 0xd61f0220) ? length_of(&in) : 0; /* br x17 */
}

/* Eight bits, rotated right by twice the four above them. */
static uint32_t arm_constant(uint32_t word)
{
	uint32_t value = word & 0xff, rotation = 2 * (word >> 8 & 0xf);

	return value >> rotation | value << (-rotation & 31);
}

size_t arm_plt_entry(struct plt_site site, uint64_t *slot)
{
	enum { PC_AHEAD = 8 };
	struct reader in = reader_of(site.code, false);
	uint32_t word;

	take_word(&in, 0xffff, 0x4778, NULL); /* bx pc, for callers in Thumb code */
	uint32_t pc = (uint32_t)(site.address + reader_offset(&in) + PC_AHEAD);
	/* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word DISTANCE */
	if (take_exact(&in, 0xe59fc004)) {
		if (!take_exact(&in, 0xe08cc00f) || !take_exact(&in, 0xe59cf000))
			return 0;
		*slot = (uint32_t)(pc + 4 + reader_u32(&in));
		return length_of(&in);
	}
	/* add ip, pc, #HIGH; add ip, ip, #MIDDLE, once or twice; ldr pc, [ip, #LOW]! */
	if (!take_word(&in, 0xfffff000, 0xe28fc000, &word))
		return 0;
	pc += arm_constant(word);
	for (int i = 0; i < 2 && take_word(&in, 0xfffff000, 0xe28cc000, &word); i++)
		pc += arm_constant(word);
	if (!take_word(&in, 0xfffff000, 0xe5bcf000, &word))
		return 0;
	*slot = (uint32_t)(pc + (word & 0xfff));
	return length_of(&in);
}

size_t ppc64_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, site.big_endian);
	uint32_t high = 0, low;

	if (take_word(&in, 0xfffc0000, 0x04100000, &high)) {
		/* pld r12, SLOT */
		if (!take_word(&in, 0xffff0000, 0xe5800000, &low))
			return 0;
		*slot = site.address + sign_extend((uint64_t)(high & 0x3ffff) << 16 | (low & 0xffff), 34);
	} else {
		/* std r2, 24(r1); addis r12, r2, HIGH; ld r12, LOW(r12), or ld r12, LOW(r2) alone */
		if (!site.got || !take_exact(&in, 0xf8410018))
			return 0;
		bool is_far = take_word(&in, 0xffff0000, 0x3d820000, &high);
		if (!take_word(&in, 0xffff0003, is_far ? 0xe98c0000 : 0xe9820000, &low))
			return 0;
		*slot = site.got + sign_extend(high, 16) * 0x10000 + sign_extend(low, 16);
	}
	/* mtctr r12; bctr */
	return take_exact(&in, 0x7d8903a6) && take_exact(&in, 0x4e800420) ? length_of(&in) : 0;
}

size_t s390_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, true);

	if (!take_bytes(&in, "\xc0\x10")) /* larl %r1, SLOT */
		return 0;
	*slot = site.address + 2 * sign_extend(reader_u32(&in), 32);
	/* lg %r1, 0(%r1) */
	return take_bytes(&in, "\xe3\x10\x10\x00\x00\x04") ? length_of(&in) : 0;
}

size_t riscv_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, false);
	uint32_t high, low;

	/* auipc t3, HIGH; ld t3, LOW(t3), or lw; jalr t1, t3 */
	if (!take_word(&in, 0xfff, 0xe17, &high) || !take_word(&in, 0xfefff, 0xe2e03, &low))
		return 0;
	*slot = site.address + sign_extend(high & 0xfffff000, 32) + sign_extend(low >> 20, 12);
	return take_exact(&in, 0x000e0367) ? length_of(&in) : 0;
}

size_t loongarch_plt_entry(struct plt_site site, uint64_t *slot)
{
	struct reader in = reader_of(site.code, false);
	uint32_t high, low;

	/* pcaddu12i $t3, HIGH; ld.d $t3, $t3, LOW; jirl $t1, $t3, 0 */
	if (!take_word(&in, 0xfe00001f, 0x1c00000f, &high) || !take_word(&in, 0xffc003ff, 0x28c001ef, &low))
		return 0;
	*slot = site.address + sign_extend(high >> 5, 20) * 0x1000 + sign_extend(low >> 10, 12);
	return take_exact(&in, 0x4c0001ed) ? length_of(&in) : 0;
}
