#include "isa/division.h"

#include "base/text.h"

bool insn_divides(const struct isa *isa, const struct insn *insn)
{
	/* POWER's, the x87's and z/Architecture's. The others say it in full. */
	static const char *const short_names[] = { "mod", "fprem", "fprem1", "d",   "dr",   "dl",
						   "dlr", "dlg",   "dlgr",   "dsg", "dsgr", "dsgf",
						   "deb", "ddb",   "sqeb",   "sqdb" };
	const char *name = isa->mnemonic_name(isa, insn->mnemonic);

	for (size_t i = 0; i < ARRAY_SIZE(short_names); i++)
		if (*name == *short_names[i] && text_equal(name, short_names[i]))
			return true;
	return strstr(name, "div") || strstr(name, "sqrt");
}
