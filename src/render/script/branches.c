/* The fields brstack, brstacksym and brstackoff: a sample's branch records, newest first. */
#include "render/script/printer.h"
#include "view/branch_names.h"

static void print_flags(struct buffer *out, const struct branch *branch, bool is_traced)
{
	const char *prediction = branch->predicted ? "/P" : branch->mispredicted ? "/M" : "/-";

	buffer_add(out, prediction, 2);
	buffer_add(out, branch->in_transaction ? "/X" : "/-", 2);
	buffer_add(out, branch->aborted ? "/A/" : "/-/", 3);
	if (is_traced)
		buffer_char(out, '-');
	else
		buffer_decimal(out, branch->cycles, 0);
	buffer_char(out, '/');
	buffer_text(out, branch_type_name(branch));
	buffer_char(out, '/');
	buffer_text(out, branch->speculation ? branch_speculation_name(branch) : "-");
	buffer_char(out, ' ');
}

static void print_end(struct printer *printer, uint64_t address, struct code_address ip)
{
	struct code_store *code = printer->script->code;
	const struct binary_request *request = &code_module(code, ip.module)->request;

	if (printer->fields & SHOW_BRSTACK)
		buffer_address(printer->out, address);
	else if (printer->fields & SHOW_BRSTACKSYM)
		print_symbol(printer, code_resolve(code, ip), true);
	else
		buffer_address(printer->out,
			       ip.offset - (request->kind == BINARY_KERNEL ? request->start : 0));
	print_module(printer, ip);
}

static void print_end_at(struct printer *printer, uint64_t address)
{
	if (printer->fields & SHOW_BRSTACK && !(printer->fields & (SHOW_DSO | SHOW_DSOFF)))
		buffer_address(printer->out, address);
	else
		print_remembered(printer, MEMO_BRANCH_END, print_end, address,
				 locator_code(printer->locator, address, MODE_UNKNOWN));
}

void print_branch_stack(struct printer *printer, const struct sample *sample)
{
	bool by_symbol = (printer->fields & (SHOW_BRSTACK | SHOW_BRSTACKSYM)) == SHOW_BRSTACKSYM;

	for (uint32_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		if (!by_symbol)
			buffer_char(printer->out, ' ');
		print_end_at(printer, branch.from);
		buffer_char(printer->out, '/');
		print_end_at(printer, branch.to);
		print_flags(printer->out, &branch, sample->event->is_traced);
	}
}
