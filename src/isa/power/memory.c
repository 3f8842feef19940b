/* Loads and stores. A pattern's argument has the size, the flags of the access and the kind of register. */
#include "isa/power/power.h"

enum {
	SIZE = 0x3f,
	FLAGS_SHIFT = 16,
	LOAD = ACCESS_READ << FLAGS_SHIFT,
	STORE = ACCESS_WRITE << FLAGS_SHIFT,
	FLOAT = ACCESS_FLOAT << FLAGS_SHIFT,
	PREFETCH = LOAD | ACCESS_PREFETCH << FLAGS_SHIFT,

	SIGNED = 1 << 6,
	UPDATE = 1 << 7,
	ATOMIC = 1 << 8,
	ALTERED = 1 << 9, /* the register does not hold the bytes as memory does */
	PAIR = 1 << 10 | ALTERED,

	FILE_MASK = 7 << 11,
	IN_FPR = 1 << 11,
	IN_VR = 2 << 11,
	IN_VSR = 3 << 11,
	IN_VSR_PAIR = 4 << 11 | PAIR,
	IN_NONE = 5 << 11,
	FPR = IN_FPR | FLOAT,
};

/* The number of the register among its kind; `sixth` is where a vector-scalar one has its top bit. */
static unsigned register_number(const struct insn_word *w, unsigned sixth)
{
	unsigned number = field(w, RT, 5);

	switch (w->argument & FILE_MASK) {
	case IN_VR:
		return 32 + number;
	case IN_VSR:
		return 32 * field(w, sixth, 1) + number;
	case IN_VSR_PAIR &FILE_MASK:
		return 32 * (number & 1) + (number & 30);
	default:
		return number;
	}
}

static uint8_t followed(const struct insn_word *w, unsigned number)
{
	unsigned file = w->argument & FILE_MASK;

	return file == IN_NONE ? REG_OTHER : file ? vsr(number) : number;
}

static void transfer(const struct insn_word *w, struct memory_access access, unsigned sixth)
{
	unsigned number = register_number(w, sixth);

	access.size = w->argument & SIZE;
	access.flags |= w->argument >> FLAGS_SHIFT;
	if (w->argument & ALTERED) {
		void (*use)(struct insn *, uint8_t) = w->argument & LOAD ? insn_writes : insn_reads;

		insn_access(w->insn, access);
		use(w->insn, followed(w, number));
		if ((w->argument & PAIR) == PAIR)
			use(w->insn, followed(w, number | 1));
	} else {
		insn_transfer(w->insn, followed(w, number), access, w->argument & SIGNED);
	}
	if (w->argument & UPDATE)
		insn_compute(w->insn, EFFECT_SUM, access.base, access.base, access.index, access.displacement,
			     8);
	if (w->argument & ATOMIC)
		w->insn->flags |= INSN_ATOMIC;
}

static void displaced(const struct insn_word *w, int64_t multiple)
{
	transfer(w, memory_at(gpr_or_zero(w, RA), signed_field(w, 0, 16) & -multiple, 0, 0), 3);
}

static void d_form(const struct insn_word *w)
{
	displaced(w, 1);
}

static void ds_form(const struct insn_word *w)
{
	displaced(w, 4);
}

static void dq_form(const struct insn_word *w)
{
	displaced(w, 16);
}

static void x_form(const struct insn_word *w)
{
	struct memory_access access = memory_at(gpr(w, RB), 0, 0, 0);

	if (field(w, RA, 5))
		access = (struct memory_access){ .base = gpr(w, RA), .index = gpr(w, RB), .scale = 1 };
	transfer(w, access, 0);
}

/* RB holds a length or a function. */
static void at_base(const struct insn_word *w)
{
	transfer(w, memory_at(gpr_or_zero(w, RA), 0, 0, 0), 0);
}

static void prefixed(const struct insn_word *w)
{
	transfer(w,
		 memory_at(gpr_or_zero(w, RA), prefixed_displacement(w), 0,
			   is_pc_relative(w) ? ACCESS_PC_RELATIVE : 0),
		 26);
}

static void multiple(const struct insn_word *w)
{
	uint64_t registers = REGISTERS(gpr(w, RT), 31);

	insn_access(w->insn, memory_at(gpr_or_zero(w, RA), signed_field(w, 0, 16), 4 * (32 - gpr(w, RT)),
				       w->argument >> FLAGS_SHIFT));
	*(w->argument & LOAD ? &w->insn->writes : &w->insn->reads) |= registers;
}

#define DS_FORM(opcode, extended) FORM(opcode, 3, extended)
#define MODIFIED(opcode) PREFIXED(2, opcode, 0xfc000000)
#define EIGHT_BYTE(opcode) PREFIXED(0, opcode, 0xfc000000)

static const struct pattern patterns[] = {
	{ DS_FORM(58, 0), "ld", ds_form, LOAD | 8 },
	{ DS_FORM(62, 0), "std", ds_form, STORE | 8 },
	{ DS_FORM(58, 1), "ldu", ds_form, LOAD | 8 | UPDATE },
	{ DS_FORM(62, 1), "stdu", ds_form, STORE | 8 | UPDATE },
	{ DS_FORM(58, 2), "lwa", ds_form, LOAD | 4 | SIGNED },
	{ DS_FORM(62, 2), "stq", ds_form, STORE | 16 | PAIR },
	{ D_FORM(32), "lwz", d_form, LOAD | 4 },
	{ D_FORM(33), "lwzu", d_form, LOAD | 4 | UPDATE },
	{ D_FORM(34), "lbz", d_form, LOAD | 1 },
	{ D_FORM(35), "lbzu", d_form, LOAD | 1 | UPDATE },
	{ D_FORM(36), "stw", d_form, STORE | 4 },
	{ D_FORM(37), "stwu", d_form, STORE | 4 | UPDATE },
	{ D_FORM(38), "stb", d_form, STORE | 1 },
	{ D_FORM(39), "stbu", d_form, STORE | 1 | UPDATE },
	{ D_FORM(40), "lhz", d_form, LOAD | 2 },
	{ D_FORM(41), "lhzu", d_form, LOAD | 2 | UPDATE },
	{ D_FORM(42), "lha", d_form, LOAD | 2 | SIGNED },
	{ D_FORM(43), "lhau", d_form, LOAD | 2 | SIGNED | UPDATE },
	{ D_FORM(44), "sth", d_form, STORE | 2 },
	{ D_FORM(45), "sthu", d_form, STORE | 2 | UPDATE },
	{ D_FORM(46), "lmw", multiple, LOAD },
	{ D_FORM(47), "stmw", multiple, STORE },
	{ D_FORM(48), "lfs", d_form, LOAD | 4 | FPR },
	{ D_FORM(49), "lfsu", d_form, LOAD | 4 | FPR | UPDATE },
	{ D_FORM(50), "lfd", d_form, LOAD | 8 | FPR },
	{ D_FORM(51), "lfdu", d_form, LOAD | 8 | FPR | UPDATE },
	{ D_FORM(52), "stfs", d_form, STORE | 4 | FPR },
	{ D_FORM(53), "stfsu", d_form, STORE | 4 | FPR | UPDATE },
	{ D_FORM(54), "stfd", d_form, STORE | 8 | FPR },
	{ D_FORM(55), "stfdu", d_form, STORE | 8 | FPR | UPDATE },
	{ D_FORM(56), "lq", dq_form, LOAD | 16 | PAIR },
	{ DS_FORM(57, 0), "lfdp", ds_form, LOAD | 16 | FPR | PAIR },
	{ DS_FORM(57, 2), "lxsd", ds_form, LOAD | 8 | IN_VR },
	{ DS_FORM(57, 3), "lxssp", ds_form, LOAD | 4 | IN_VR | FLOAT },
	{ DS_FORM(61, 0), "stfdp", ds_form, STORE | 16 | FPR | PAIR },
	{ DS_FORM(61, 2), "stxsd", ds_form, STORE | 8 | IN_VR },
	{ DS_FORM(61, 3), "stxssp", ds_form, STORE | 4 | IN_VR | FLOAT },
	{ FORM(61, 7, 1), "lxv", dq_form, LOAD | 16 | IN_VSR },
	{ FORM(61, 7, 5), "stxv", dq_form, STORE | 16 | IN_VSR },
	{ FORM(6, 15, 0), "lxvp", dq_form, LOAD | 32 | IN_VSR_PAIR },
	{ FORM(6, 15, 1), "stxvp", dq_form, STORE | 32 | IN_VSR_PAIR },

	{ X(21), "ldx", x_form, LOAD | 8 },
	{ X(53), "ldux", x_form, LOAD | 8 | UPDATE },
	{ X(23), "lwzx", x_form, LOAD | 4 },
	{ X(55), "lwzux", x_form, LOAD | 4 | UPDATE },
	{ X(341), "lwax", x_form, LOAD | 4 | SIGNED },
	{ X(373), "lwaux", x_form, LOAD | 4 | SIGNED | UPDATE },
	{ X(279), "lhzx", x_form, LOAD | 2 },
	{ X(311), "lhzux", x_form, LOAD | 2 | UPDATE },
	{ X(343), "lhax", x_form, LOAD | 2 | SIGNED },
	{ X(375), "lhaux", x_form, LOAD | 2 | SIGNED | UPDATE },
	{ X(87), "lbzx", x_form, LOAD | 1 },
	{ X(119), "lbzux", x_form, LOAD | 1 | UPDATE },
	{ X(149), "stdx", x_form, STORE | 8 },
	{ X(181), "stdux", x_form, STORE | 8 | UPDATE },
	{ X(151), "stwx", x_form, STORE | 4 },
	{ X(183), "stwux", x_form, STORE | 4 | UPDATE },
	{ X(407), "sthx", x_form, STORE | 2 },
	{ X(439), "sthux", x_form, STORE | 2 | UPDATE },
	{ X(215), "stbx", x_form, STORE | 1 },
	{ X(247), "stbux", x_form, STORE | 1 | UPDATE },
	{ X(532), "ldbrx", x_form, LOAD | 8 | ALTERED },
	{ X(534), "lwbrx", x_form, LOAD | 4 | ALTERED },
	{ X(790), "lhbrx", x_form, LOAD | 2 | ALTERED },
	{ X(660), "stdbrx", x_form, STORE | 8 | ALTERED },
	{ X(662), "stwbrx", x_form, STORE | 4 | ALTERED },
	{ X(918), "sthbrx", x_form, STORE | 2 | ALTERED },
	{ X(276), "lqarx", x_form, LOAD | 16 | ATOMIC | PAIR },
	{ X(84), "ldarx", x_form, LOAD | 8 | ATOMIC },
	{ X(20), "lwarx", x_form, LOAD | 4 | ATOMIC },
	{ X(116), "lharx", x_form, LOAD | 2 | ATOMIC },
	{ X(52), "lbarx", x_form, LOAD | 1 | ATOMIC },
	{ X(182), "stqcx.", x_form, STORE | 16 | ATOMIC | PAIR },
	{ X(214), "stdcx.", x_form, STORE | 8 | ATOMIC },
	{ X(150), "stwcx.", x_form, STORE | 4 | ATOMIC },
	{ X(726), "sthcx.", x_form, STORE | 2 | ATOMIC },
	{ X(694), "stbcx.", x_form, STORE | 1 | ATOMIC },
	{ X(614), "ldat", at_base, LOAD | STORE | 8 | ATOMIC | ALTERED },
	{ X(582), "lwat", at_base, LOAD | STORE | 4 | ATOMIC | ALTERED },
	{ X(742), "stdat", at_base, STORE | 8 | ATOMIC | ALTERED },
	{ X(710), "stwat", at_base, STORE | 4 | ATOMIC | ALTERED },
	{ X(535), "lfsx", x_form, LOAD | 4 | FPR },
	{ X(567), "lfsux", x_form, LOAD | 4 | FPR | UPDATE },
	{ X(599), "lfdx", x_form, LOAD | 8 | FPR },
	{ X(631), "lfdux", x_form, LOAD | 8 | FPR | UPDATE },
	{ X(663), "stfsx", x_form, STORE | 4 | FPR },
	{ X(695), "stfsux", x_form, STORE | 4 | FPR | UPDATE },
	{ X(727), "stfdx", x_form, STORE | 8 | FPR },
	{ X(759), "stfdux", x_form, STORE | 8 | FPR | UPDATE },
	{ X(855), "lfiwax", x_form, LOAD | 4 | IN_FPR | SIGNED },
	{ X(887), "lfiwzx", x_form, LOAD | 4 | IN_FPR },
	{ X(983), "stfiwx", x_form, STORE | 4 | IN_FPR },
	{ X(103), "lvx", x_form, LOAD | 16 | IN_VR },
	{ X(359), "lvxl", x_form, LOAD | 16 | IN_VR },
	{ X(7), "lvebx", x_form, LOAD | 1 | IN_VR | ALTERED },
	{ X(39), "lvehx", x_form, LOAD | 2 | IN_VR | ALTERED },
	{ X(71), "lvewx", x_form, LOAD | 4 | IN_VR | ALTERED },
	{ X(231), "stvx", x_form, STORE | 16 | IN_VR },
	{ X(487), "stvxl", x_form, STORE | 16 | IN_VR },
	{ X(135), "stvebx", x_form, STORE | 1 | IN_VR | ALTERED },
	{ X(167), "stvehx", x_form, STORE | 2 | IN_VR | ALTERED },
	{ X(199), "stvewx", x_form, STORE | 4 | IN_VR | ALTERED },
	{ X(844), "lxvd2x", x_form, LOAD | 16 | IN_VSR },
	{ X(780), "lxvw4x", x_form, LOAD | 16 | IN_VSR },
	{ X(812), "lxvh8x", x_form, LOAD | 16 | IN_VSR },
	{ X(876), "lxvb16x", x_form, LOAD | 16 | IN_VSR },
	{ X(268), "lxvx", x_form, LOAD | 16 | IN_VSR },
	{ X(333), "lxvpx", x_form, LOAD | 32 | IN_VSR_PAIR },
	{ X(332), "lxvdsx", x_form, LOAD | 8 | IN_VSR },
	{ X(364), "lxvwsx", x_form, LOAD | 4 | IN_VSR },
	{ X(588), "lxsdx", x_form, LOAD | 8 | IN_VSR },
	{ X(524), "lxsspx", x_form, LOAD | 4 | IN_VSR | FLOAT },
	{ X(76), "lxsiwax", x_form, LOAD | 4 | IN_VSR | SIGNED },
	{ X(12), "lxsiwzx", x_form, LOAD | 4 | IN_VSR },
	{ X(813), "lxsihzx", x_form, LOAD | 2 | IN_VSR },
	{ X(781), "lxsibzx", x_form, LOAD | 1 | IN_VSR },
	{ X(269), "lxvl", at_base, LOAD | IN_VSR | ALTERED },
	{ X(301), "lxvll", at_base, LOAD | IN_VSR | ALTERED },
	{ X(972), "stxvd2x", x_form, STORE | 16 | IN_VSR },
	{ X(908), "stxvw4x", x_form, STORE | 16 | IN_VSR },
	{ X(940), "stxvh8x", x_form, STORE | 16 | IN_VSR },
	{ X(1004), "stxvb16x", x_form, STORE | 16 | IN_VSR },
	{ X(396), "stxvx", x_form, STORE | 16 | IN_VSR },
	{ X(461), "stxvpx", x_form, STORE | 32 | IN_VSR_PAIR },
	{ X(716), "stxsdx", x_form, STORE | 8 | IN_VSR },
	{ X(652), "stxsspx", x_form, STORE | 4 | IN_VSR | FLOAT },
	{ X(140), "stxsiwx", x_form, STORE | 4 | IN_VSR },
	{ X(941), "stxsihx", x_form, STORE | 2 | IN_VSR },
	{ X(909), "stxsibx", x_form, STORE | 1 | IN_VSR },
	{ X(397), "stxvl", at_base, STORE | IN_VSR | ALTERED },
	{ X(429), "stxvll", at_base, STORE | IN_VSR | ALTERED },
	{ X(278), "dcbt", x_form, PREFETCH | IN_NONE },
	{ X(246), "dcbtst", x_form, PREFETCH | IN_NONE },
	{ X(1014), "dcbz", x_form, STORE | IN_NONE },
	{ X(533), "lswx", word_is_opaque, 0 },
	{ X(597), "lswi", word_is_opaque, 0 },

	{ EIGHT_BYTE(57), "pld", prefixed, LOAD | 8 },
	{ EIGHT_BYTE(61), "pstd", prefixed, STORE | 8 },
	{ EIGHT_BYTE(41), "plwa", prefixed, LOAD | 4 | SIGNED },
	{ EIGHT_BYTE(56), "plq", prefixed, LOAD | 16 | PAIR },
	{ EIGHT_BYTE(60), "pstq", prefixed, STORE | 16 | PAIR },
	{ EIGHT_BYTE(42), "plxsd", prefixed, LOAD | 8 | IN_VR },
	{ EIGHT_BYTE(43), "plxssp", prefixed, LOAD | 4 | IN_VR | FLOAT },
	{ EIGHT_BYTE(46), "pstxsd", prefixed, STORE | 8 | IN_VR },
	{ EIGHT_BYTE(47), "pstxssp", prefixed, STORE | 4 | IN_VR | FLOAT },
	{ PREFIXED(0, 50, 0xf8000000), "plxv", prefixed, LOAD | 16 | IN_VSR },
	{ PREFIXED(0, 54, 0xf8000000), "pstxv", prefixed, STORE | 16 | IN_VSR },
	{ EIGHT_BYTE(58), "plxvp", prefixed, LOAD | 32 | IN_VSR_PAIR },
	{ EIGHT_BYTE(62), "pstxvp", prefixed, STORE | 32 | IN_VSR_PAIR },
	{ MODIFIED(32), "plwz", prefixed, LOAD | 4 },
	{ MODIFIED(34), "plbz", prefixed, LOAD | 1 },
	{ MODIFIED(40), "plhz", prefixed, LOAD | 2 },
	{ MODIFIED(42), "plha", prefixed, LOAD | 2 | SIGNED },
	{ MODIFIED(36), "pstw", prefixed, STORE | 4 },
	{ MODIFIED(38), "pstb", prefixed, STORE | 1 },
	{ MODIFIED(44), "psth", prefixed, STORE | 2 },
	{ MODIFIED(48), "plfs", prefixed, LOAD | 4 | FPR },
	{ MODIFIED(50), "plfd", prefixed, LOAD | 8 | FPR },
	{ MODIFIED(52), "pstfs", prefixed, STORE | 4 | FPR },
	{ MODIFIED(54), "pstfd", prefixed, STORE | 8 | FPR },
};

const struct pattern_list power_memory = PATTERN_LIST(patterns);
