/* The instruction at a sample, and those that ran before it: insn, disasm, brstackinsn and the like. */
#include "render/escape.h"
#include "render/script/printer.h"

enum {
	ADDRESS_DIGITS = 16,
	BRANCH_TEXT_WIDTH = 30,
	MOST_LETTERS = 255, /* of one counter; hardware counts to 3 */
};

/* A name that was made up from an address would add nothing to the address beside it. */
static struct resolved_address resolved_of(const struct steps *steps, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(steps->image->binary, address);

	return (struct resolved_address){ steps->image, symbol && !symbol->is_nameless ? symbol : NULL,
					  address };
}

/* Returns how many instructions there are. */
static size_t decode(struct printer *printer, const struct stretch *stretch, bool with_text)
{
	struct steps *steps = &printer->steps;

	steps_decode(steps, stretch, printer->script->code);
	if (with_text && steps->insns.count)
		steps_disassemble(steps, printer->script->disassembler, printer->worker);
	return steps->insns.count;
}

static void print_bytes(struct printer *printer, const struct insn *insn)
{
	buffer_text(printer->out, "insn: ");
	buffer_bytes(printer->out, steps_bytes(&printer->steps, insn), " ");
}

static void print_target(struct printer *printer, uint64_t target)
{
	struct resolved_address resolved = resolved_of(&printer->steps, target);

	if (resolved.symbol)
		print_symbol(printer, resolved, true);
	buffer_text(printer->out, resolved.symbol ? " [0x" : "0x");
	buffer_hex(printer->out, target + printer->steps.bias, 0);
	buffer_text(printer->out, resolved.symbol ? "]" : "");
}

static void print_assembly(struct printer *printer, const struct insn *insn)
{
	const struct insn_text *text = &printer->steps.texts[insn - printer->steps.insns.items];

	escape_text(printer->out, text->mnemonic);
	if (*text->operands || insn_has_target(insn))
		buffer_char(printer->out, ' ');
	escape_text(printer->out, text->operands);
	if (insn_has_target(insn))
		print_target(printer, insn->target);
}

static void print_length(struct buffer *out, size_t length)
{
	buffer_text(out, "ilen: ");
	buffer_decimal(out, length, 0);
}

void print_sampled_instruction(struct printer *printer, uint64_t address, struct code_address ip)
{
	struct stretch alone = stretch_at(address, ip);
	const struct insn *insn =
		decode(printer, &alone, printer->fields & SHOW_DISASM) ? printer->steps.insns.items : NULL;

	if (insn && insn->flags & INSN_INVALID)
		insn = NULL;
	if (printer->fields & SHOW_INSNLEN) {
		buffer_char(printer->out, ' ');
		print_length(printer->out, insn ? insn->length : 0);
	}
	if (insn && printer->fields & SHOW_INSN) {
		buffer_char(printer->out, ' ');
		print_bytes(printer, insn);
	}
	if (insn && printer->fields & SHOW_DISASM) {
		buffer_text(printer->out, "\t\t");
		print_assembly(printer, insn);
	}
}

static void print_label(struct printer *printer, struct resolved_address resolved)
{
	struct buffer *out = printer->out;

	buffer_char(out, '\t');
	print_symbol(printer, resolved, false);
	if (resolved.address != resolved.symbol->start) {
		buffer_char(out, '+');
		buffer_decimal(out, resolved.address - resolved.symbol->start, 0);
	}
	buffer_char(out, ':');
	if (printer->fields & SHOW_SRCLINE) {
		buffer_char(out, '\t');
		print_source_line(printer, resolved);
	}
	buffer_char(out, '\n');
}

/* A line without its end. That of a taken branch is padded, since the record's columns follow. */
static void print_step(struct printer *printer, const struct insn *insn, struct resolved_address resolved,
		       bool is_taken)
{
	struct buffer *out = printer->out;

	buffer_char(out, '\t');
	buffer_hex_zeros(out, insn->address + printer->steps.bias, ADDRESS_DIGITS);
	buffer_char(out, '\t');

	size_t start = out->size;
	if (insn->flags & INSN_INVALID) {
		buffer_text(out, "<bad>");
	} else if (printer->steps.texts) {
		print_assembly(printer, insn);
	} else {
		print_bytes(printer, insn);
		buffer_char(out, ' ');
	}
	if (is_taken)
		buffer_repeat(out, ' ', BRANCH_TEXT_WIDTH - (ptrdiff_t)(out->size - start));
	if (printer->fields & SHOW_BRSTACKINSNLEN) {
		buffer_char(out, '\t');
		print_length(out, insn->length);
	}
	if (is_taken && printer->fields & SHOW_SRCLINE) {
		buffer_text(out, "\t srcline: ");
		print_source_line(printer, resolved);
	}
}

static void end_line(struct printer *printer, struct resolved_address resolved)
{
	buffer_char(printer->out, '\n');
	if (printer->fields & SHOW_SRCCODE)
		print_source_text(printer, resolved);
}

static struct stretch_facts print_steps(struct printer *printer, const struct stretch *stretch)
{
	static const char *const endings[] = {
		[STEPS_ARRIVE] = "",
		[STEPS_MISS_BRANCH] = "\tmismatch of LBR data and executable\n",
		[STEPS_LEAVE] = "\t... not reaching sample ...\n",
	};
	const struct steps *steps = &printer->steps;
	struct stretch_facts facts = { .count = decode(printer, stretch,
						       printer->fields & SHOW_BRSTACKDISASM) };
	size_t start = printer->out->size;

	if (!facts.count)
		return facts;
	facts.ends_in_branch = stretch->kind < STRETCH_TAIL && steps->ending == STEPS_ARRIVE;
	vec_for_each (insn, &steps->insns) {
		struct resolved_address resolved = resolved_of(steps, insn->address);
		bool is_taken = facts.ends_in_branch && insn == vec_last(&steps->insns);

		if (resolved.symbol && resolved.symbol != facts.last_symbol) {
			print_label(printer, resolved);
			facts.last_symbol = resolved.symbol;
		}
		if (insn == steps->insns.items) {
			facts.first_symbol = resolved.symbol;
			facts.label_size = printer->out->size - start;
		}
		print_step(printer, insn, resolved, is_taken);
		if (!is_taken)
			end_line(printer, resolved);
	}
	buffer_text(printer->out, endings[steps->ending]);
	return facts;
}

/* `*labelled` is the symbol of the last label. */
static struct stretch_facts print_stretch(struct printer *printer, const struct stretch *stretch,
					  const struct symbol **labelled)
{
	struct memo_key key = { stretch->ip, stretch->first, printer->fields, MEMO_STRETCH + stretch->kind,
				stretch->last - stretch->first };
	/* Which lines of source come between the instructions depends on what was shown before. */
	const struct memo_entry *entry =
		printer->fields & SHOW_SRCCODE ? NULL : memo_find(&printer->memo, &key);

	if (!entry) {
		size_t start = printer->out->size;
		struct stretch_facts facts = print_steps(printer, stretch);
		struct memo_entry *made = memo_keep(&printer->memo, &key, printer->out, start);

		made->facts = facts;
		entry = made;
		printer->out->size = start;
	}
	memo_repeat(&printer->memo, entry,
		    entry->facts.first_symbol == *labelled ? entry->facts.label_size : 0, printer->out);
	if (entry->facts.last_symbol)
		*labelled = entry->facts.last_symbol;
	return entry->facts;
}

void print_counter_legend(struct printer *printer)
{
	struct buffer *out = printer->out;

	buffer_text(out, "# Branch counter abbr list:\n");
	vec_for_each (counter, &printer->script->counters.counters) {
		buffer_text(out, "# ");
		escape_text(out, counter->event->name);
		buffer_printf(out, " = %s\n", counter->letter);
	}
	buffer_text(out, "# '-' No event occurs\n# '+' Event occurrences may be lost due to branch counter "
			 "saturated\n");
}

static void print_counters(struct printer *printer, const struct sample *sample, uint32_t branch)
{
	const struct profile *described = &printer->script->counters;
	struct counter_layout layout = described->events[sample->event->index].counters;
	uint64_t word = words_at(sample->branch_counters, branch);
	struct buffer *out = printer->out;

	buffer_text(out, "\tbr_cntr: ");
	for (uint32_t i = 0; i < layout.count; i++) {
		const struct branch_counter *counter = &described->counters.items[layout.first + i];
		uint64_t value = word >> i * layout.width & (BIT(layout.width) - 1);

		if (printer->script->options->counters_as_numbers) {
			escape_text(out, counter->event->name);
			buffer_printf(out, " %u ", (unsigned)value);
			continue;
		}
		for (uint64_t left = MIN(value, MOST_LETTERS); left; left--)
			buffer_text(out, counter->letter);
		buffer_text(out, value > MOST_LETTERS ? "+" : "");
	}
}

/* `count` is the number of instructions that the cycles are for; 0 if that is not known. */
static void print_branch_record(struct buffer *out, struct branch branch, uint32_t count,
				uint64_t total_cycles)
{
	buffer_text(out, "\t#");
	if (branch.predicted)
		buffer_text(out, " PRED");
	if (branch.mispredicted)
		buffer_text(out, " MISPRED");
	if (branch.in_transaction)
		buffer_text(out, " INTX");
	if (branch.aborted)
		buffer_text(out, " ABORT");
	if (!branch.cycles)
		return;
	buffer_char(out, ' ');
	buffer_decimal(out, branch.cycles, 0);
	buffer_text(out, " cycles [");
	buffer_decimal(out, total_cycles, 0);
	buffer_char(out, ']');
	if (!count)
		return;
	buffer_char(out, ' ');
	/* In single precision, ties round as they do in perf. */
	buffer_hundredths(out, (float)count / (float)branch.cycles, 0);
	buffer_text(out, " IPC");
}

void print_path(struct printer *printer, const struct sample *recorded)
{
	struct sample executed = *recorded;
	const struct sample *sample = &executed;
	const struct symbol *labelled = NULL;
	uint64_t total_cycles = 0;

	sample_drop_wrong_path(&executed, &printer->executed_branches);
	if (!sample_branch_count(sample) && !sample->event->is_traced)
		return;
	path_plan(&printer->path, sample, printer->script->options->max_blocks, printer->locator);
	buffer_char(printer->out, '\n');
	vec_for_each (stretch, &printer->path.stretches) {
		struct stretch_facts facts = print_stretch(printer, stretch, &labelled);

		if (!facts.ends_in_branch)
			continue;
		struct branch branch = sample_branch(sample, stretch->branch);
		total_cycles += branch.cycles;
		if (printer->fields & SHOW_BRCNTR && sample->branch_counters.count)
			print_counters(printer, sample, stretch->branch);
		if (sample->event->is_traced)
			buffer_text(printer->out, "\t# TRACED");
		else
			print_branch_record(printer->out, branch,
					    stretch->kind == STRETCH_RUN ? facts.count : 0, total_cycles);
		buffer_char(printer->out, '\n');
		if (printer->fields & SHOW_SRCCODE)
			print_source_text(printer,
					  resolved_of(&printer->steps, stretch->last - printer->steps.bias));
	}
}
