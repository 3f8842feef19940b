/* capstone 4 and 5. They are declared here because one header cannot describe both. */
#include <stdio.h>

#include "isa/text/backend.h"

enum { OPTION_SYNTAX = 1, SYNTAX_INTEL = 1, SYNTAX_ATT = 2, MNEMONIC_SIZE = 32 };

#define MODE_BIG_ENDIAN (UINT32_C(1) << 31)

struct capstone_insn {
	unsigned id;
	uint64_t address;
	uint16_t size;
	char rest[]; /* the bytes, the mnemonic and the operands */
};

struct capstone {
	size_t bytes_size; /* of the field in an instruction */
	int (*open)(int architecture, uint32_t mode, size_t *handle);
	int (*set_option)(size_t handle, int option, size_t value);
	struct capstone_insn *(*allocate)(size_t handle);
	bool (*disassemble)(size_t handle, const uint8_t **code, size_t *size, uint64_t *address,
			    struct capstone_insn *insn);
	void (*free)(struct capstone_insn *insn, size_t count);
	int (*close)(size_t *handle);
};

static const struct import imports[] = {
	{ "cs_open", offsetof(struct capstone, open) },
	{ "cs_option", offsetof(struct capstone, set_option) },
	{ "cs_malloc", offsetof(struct capstone, allocate) },
	{ "cs_disasm_iter", offsetof(struct capstone, disassemble) },
	{ "cs_free", offsetof(struct capstone, free) },
	{ "cs_close", offsetof(struct capstone, close) },
	{ NULL, 0 },
};

static struct error *load(void **library)
{
	struct capstone *capstone = *library = xcalloc(1, sizeof *capstone);

	if (library_open("libcapstone.so.5", imports, capstone))
		capstone->bytes_size = 24;
	else if (library_open("libcapstone.so.4", imports, capstone))
		capstone->bytes_size = 16;
	else
		return error_create("no libcapstone of version 4 or 5 is installed");
	return NULL;
}

static void spell_run(const struct text_job *job, const struct text_run *run, size_t handle)
{
	const struct capstone *capstone = job->library;
	struct capstone_insn *insn = capstone->allocate(handle);
	char line[256];

	for (size_t i = 0; insn && i < run->count;) {
		struct span code = run_code_at(run, i);
		uint64_t address = run->insns[i].address;
		const char *mnemonic = insn->rest + capstone->bytes_size;

		if (capstone->disassemble(handle, &code.data, &code.size, &address, insn)) {
			snprintf(line, sizeof line, "%s %s", mnemonic, mnemonic + MNEMONIC_SIZE);
			i += run_offer(run, i, insn->size, line, job->arena);
		} else {
			i++;
		}
	}
	if (insn)
		capstone->free(insn, 1);
}

/* A handle costs little, so each run has its own and inherits no state. */
static struct error *spell(const struct text_job *job)
{
	const struct isa_syntax *spelling = job->runs->spelling;
	const struct capstone *capstone = job->library;
	uint32_t mode = spelling->capstone_mode | (spelling->big_endian ? MODE_BIG_ENDIAN : 0);
	size_t handle = 0;
	bool knows = spelling->capstone;

	/* It fills static tables on first use, with no lock of its own. */
	pthread_mutex_lock(job->settings->lock);
	for (size_t i = 0; knows && i < job->count; i++) {
		knows = capstone->open((int)spelling->capstone - 1, mode, &handle) == 0;
		if (!knows)
			break;
		if (spelling->is_x86)
			capstone->set_option(handle, OPTION_SYNTAX,
					     job->settings->intel ? SYNTAX_INTEL : SYNTAX_ATT);
		spell_run(job, &job->runs[i], handle);
		capstone->close(&handle);
	}
	pthread_mutex_unlock(job->settings->lock);
	return knows ? NULL : error_create("this libcapstone does not know the architecture");
}

const struct backend backend_capstone = { "capstone", false, load, spell };
