/* Compiled code repeats a few thousand instructions over and over, so each is spelled once and looked up. */
#include <elf.h>

#include "isa/text/backend.h"
#include "isa/x86/x86.h"

enum { MOST_REMEMBERED = 1 << 16 };

struct spelled {
	struct spelled_key {
		uint8_t bytes[INSN_MAX_LENGTH];
		uint8_t kind; /* the length, the mode, and whether there is a target */
	} key;
	struct insn_text text;
};

/* How many bytes decide the text. That of a jump or call leaves its target out. */
static size_t telling_length(const struct insn *insn, const uint8_t *bytes)
{
	enum { ESCAPE = 0x0f, CALL = 0xe8, JUMP = 0xe9 };

	if (!insn_has_target(insn))
		return insn->length;
	return insn->length == 2 || *bytes == CALL || *bytes == JUMP ? 1
	       : *bytes == ESCAPE				     ? 2
								     : insn->length;
}

static void make_key(struct spelled_key *key, const struct text_run *run, size_t index)
{
	const struct insn *insn = &run->insns[index];
	const uint8_t *bytes = run_code_at(run, index).data;

	*key = (struct spelled_key){ .kind = insn->length << 2 | (run->isa->elf_machine == EM_X86_64) << 1 |
					     insn_has_target(insn) };
	memcpy(key->bytes, bytes, telling_length(insn, bytes));
}

/* That of an operand that counts from the instruction, where it is not taken for a target. */
static bool text_shows_address(const struct x86_parts *parts, const struct insn *insn)
{
	return parts->head.operand_count_visible && parts->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	       parts->operands->imm.is_relative && !insn_has_target(insn);
}

/* `kept` is where to remember it, or NULL. */
static struct insn_text spell_one(const struct text_job *job, const struct text_run *run, size_t index,
				  struct insn_text *kept, struct buffer *scratch)
{
	struct x86_parts parts;

	if (!x86_split(run->isa, run_code_at(run, index), false, &parts))
		return (struct insn_text){ 0 };
	bool is_kept = kept && !text_shows_address(&parts, &run->insns[index]);
	scratch->size = 0;
	size_t operands = x86_spell(&parts, &run->insns[index], job->settings->intel, scratch);
	const char *copy = arena_copy(is_kept ? &job->memory->arena : job->arena, buffer_string(scratch),
				      scratch->size + 1);
	struct insn_text text = { copy, copy + operands };
	if (is_kept)
		*kept = text;
	return text;
}

static void spell_batch(const struct text_job *job, const struct text_run *run, size_t first, size_t count,
			struct buffer *scratch)
{
	struct spelled_key keys[TABLE_BATCH];
	void *entries[TABLE_BATCH] = { 0 };

	if (job->memory->texts.count < MOST_REMEMBERED) {
		for (size_t i = 0; i < count; i++)
			make_key(&keys[i], run, first + i);
		table_insert_batch(&job->memory->texts, keys, sizeof *keys, sizeof *keys, count, entries);
	}
	for (size_t i = 0; i < count; i++) {
		struct insn_text *kept = entries[i] ? &((struct spelled *)entries[i])->text : NULL;

		run->texts[first + i] =
			kept && kept->mnemonic ? *kept : spell_one(job, run, first + i, kept, scratch);
		__builtin_prefetch(run->texts[first + i].mnemonic);
	}
}

static struct error *spell(const struct text_job *job)
{
	struct buffer scratch = { 0 };

	if (!job->runs->spelling->is_x86)
		return error_create("it spells x86 only");
	if (!job->memory->texts.count)
		job->memory->texts = TABLE_OF(struct spelled, key);
	array_for_each (run, job->runs, job->count)
		for (size_t first = 0; first < run->count; first += TABLE_BATCH)
			spell_batch(job, run, first, MIN(TABLE_BATCH, run->count - first), &scratch);
	buffer_deinit(&scratch);
	return NULL;
}

const struct backend backend_builtin = { "builtin", true, NULL, spell };
