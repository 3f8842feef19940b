#include "cli/options/options.h"

#include <limits.h>

#include "base/text.h"
#include "cli/options/handover.h"

enum { HELP_COLUMN = 34, HELP_WIDTH = 96, NEAR_ENOUGH = 2 };

/* Options that all of perf's commands lack, or one. They spoil no abbreviation that perf takes. */
static const struct {
	const char *command, *names;
} own_options[] = {
	{ NULL,
	  "addr2line-style branch-ends buildid-dir by-source call-chains disassembler explain hot idle "
	  "inclusive "
	  "json no-itrace own pager sample-context search-path skid state threads unwind-style wall why" },
	{ "annotate", "comms symbols" },
	{ "diff", "format objdump percent-limit stdio stdio-color time-quantum vmlinux" },
	{ "top", "demangle stdio-color" },
};

struct option_parser {
	const struct command_line *line;
	char **next;
};

struct option_match {
	const struct option *option;
	void *target;
};

/* Whether a spelling of the option is `name`, or with `is_start` begins with it. */
static bool has_spelling(const struct option *option, const char *name, size_t length, bool is_start)
{
	for (const char *at = option->name; *at; at += *at == '|') {
		size_t own = strcspn(at, "|");

		if ((is_start ? own > length : own == length) && strncmp(at, name, length) == 0)
			return true;
		at += own;
	}
	return false;
}

#define for_each_option(group, row, line) \
	for (const struct option_group *group = (line)->groups; (group)->options; (group)++) \
		for (const struct option *row = (group)->options; (row)->name; (row)++)

static struct option_match match_of(const struct option_group *group, const struct option *option)
{
	return (struct option_match){ option, (char *)group->settings + option->offset };
}

static struct option_match find_name(const struct command_line *line, const char *name, size_t length)
{
	for_each_option (group, option, line)
		if (has_spelling(option, name, length, false))
			return match_of(group, option);
	return (struct option_match){ 0 };
}

static bool is_hidden(const struct command_line *line, const struct option *option)
{
	return find_name(line, option->name, strcspn(option->name, "|")).option != option;
}

static struct option_match find_letter(const struct command_line *line, char letter)
{
	for_each_option (group, option, line)
		if (option->letter == letter && !is_hidden(line, option))
			return match_of(group, option);
	return (struct option_match){ 0 };
}

static bool is_own_option(const struct command_line *line, const struct option *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_options); i++)
		if ((!own_options[i].command || text_equal(own_options[i].command, line->name)) &&
		    text_word_number(own_options[i].names, option->name, strcspn(option->name, "|")) >= 0)
			return true;
	return false;
}

/* As in perf, a start that fits only one option stands for it. */
static struct option_match find_long(const struct command_line *line, const char *name, size_t length)
{
	struct option_match exact = find_name(line, name, length), found[2] = { 0 };
	unsigned counts[2] = { 0 };

	if (exact.option || !length)
		return exact;
	for_each_option (group, option, line) {
		if (!has_spelling(option, name, length, true) || is_hidden(line, option))
			continue;
		bool is_own = is_own_option(line, option);

		found[is_own] = match_of(group, option);
		counts[is_own]++;
	}
	return counts[!counts[0]] == 1 ? found[!counts[0]] : exact;
}

/* "--no-NAME" for an option NAME, and "--NAME" for one that is itself called "no-NAME". */
static struct option_match find_opposite(const struct command_line *line, const char *name, size_t length)
{
	if (text_starts_with(name, "no-"))
		return find_long(line, name + strlen("no-"), length - strlen("no-"));
	char *opposite = xasprintf("no-%.*s", (int)length, name);
	struct option_match match = find_name(line, opposite, strlen(opposite));

	free(opposite);
	return match;
}

/* The row that an OPTION_BARE hides; itself if there is none. */
static struct option_match find_hidden(const struct command_line *line, struct option_match bare)
{
	for_each_option (group, option, line)
		if (option != bare.option && text_equal(option->name, bare.option->name))
			return match_of(group, option);
	return bare;
}

static struct error *unknown_option(const struct command_line *line, const char *word, size_t length)
{
	if (is_option_of_perf(line->name, word, length))
		return error_for_perf("%.*s", (int)length, word);

	char *typed = xstrndup(word, length), *nearest = NULL;
	unsigned best = NEAR_ENOUGH + 1;

	for_each_option (group, option, line) {
		char *name = xasprintf("--%.*s", (int)strcspn(option->name, "|"), option->name);
		unsigned distance = text_starts_with(name, typed) ? 1 : text_distance(name, typed);

		free(distance < best ? nearest : name);
		nearest = distance < best ? name : nearest;
		best = MIN(best, distance);
	}
	const char *space = *line->name ? " " : "";
	struct error *error = error_usage("hotlens%s%s has no option %s", space, line->name, typed);
	if (nearest && typed[1] == '-')
		error = error_append(error, "; the nearest is %s", nearest);
	free(nearest);
	free(typed);
	return error_append(error, ". `hotlens%s%s --help` lists them", space, line->name);
}

static bool is_switch(const struct option *option)
{
	return option->kind == OPTION_FLAG || option->kind == OPTION_CLEAR || option->kind == OPTION_CHOICE ||
	       option->kind == OPTION_BARE;
}

static void set_switch(struct option_match match, bool is_on)
{
	if (match.option->kind == OPTION_CHOICE)
		*(enum choice *)match.target = is_on ? CHOICE_YES : CHOICE_NO;
	else
		*(bool *)match.target = is_on == (match.option->kind != OPTION_CLEAR);
}

static void remove_passed(struct words_given *words, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < words->count; i += 2) {
		if (words->items[i] == name)
			continue;
		words->items[kept++] = words->items[i];
		words->items[kept++] = words->items[i + 1];
	}
	words->count = kept;
}

static void take_back(struct option_match match)
{
	enum option_kind kind = match.option->kind;

	if (is_switch(match.option))
		set_switch(match, false);
	else if (kind == OPTION_PASSED)
		remove_passed(match.target, match.option->name);
	else if (kind == OPTION_LIST)
		((struct words_given *)match.target)->count = 0;
	else if (kind == OPTION_WORD || kind == OPTION_COUNT)
		*(unsigned *)match.target = 0;
	else if (kind == OPTION_DURATION)
		*(uint64_t *)match.target = 0;
	else if (kind == OPTION_NUMBER)
		*(double *)match.target = 0;
	else
		*(const char **)match.target = kind == OPTION_LAST_OPTIONAL ? "none" : NULL;
}

/* As in perf, a percent sign may follow. */
static bool read_number(const char *text, double *number)
{
	char *digits = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
	bool is_good = text_to_double(digits, number) && *number >= 0;

	free(digits);
	return is_good;
}

static struct error *set_word(struct option_match match, const char *word)
{
	const char *words = match.option->value;

	if ((*(int *)match.target = text_word_number(words, word, strlen(word))) >= 0)
		return NULL;
	struct error *error = error_usage("--%s %s: write ", match.option->name, word);
	for (const char *at = words; *at; at++)
		error = *at != '|' ? error_append(error, "%c", *at)
				   : error_append(error, strchr(at + 1, '|') ? ", " : " or ");
	return error;
}

/* As in perf, a bare number is in nanoseconds. */
static struct error *set_duration(struct option_match match, const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t digits = strspn(text, "0123456789");
	const char *unit = text + digits + strspn(text + digits, " ");
	uint64_t count = strtoull(text, NULL, 10), factor = 1;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, factor *= 1000)
		if (digits && count && text_equal(*unit ? unit : "ns", units[i]) &&
		    !__builtin_mul_overflow(count, factor, (uint64_t *)match.target))
			return NULL;
	return error_usage("--%s %s: write a whole number above 0 with s, ms, us or ns", match.option->name,
			   text);
}

/* `value` is what was attached to the option, if anything. */
static struct error *set_value(struct option_parser *parser, struct option_match match, const char *value)
{
	const struct option *option = match.option;
	int name_length = (int)strcspn(option->name, "|");
	uint64_t count;

	if (!value && (option->kind == OPTION_OPTIONAL ||
		       (option->kind == OPTION_LAST_OPTIONAL && (!*parser->next || **parser->next == '-'))))
		value = "";
	if (!value && !*parser->next)
		return error_usage("--%.*s needs a value: %s", name_length, option->name, option->value);
	if (!value)
		value = *parser->next++;

	if (option->kind == OPTION_WORD)
		return set_word(match, value);
	if (option->kind == OPTION_DURATION)
		return set_duration(match, value);
	if (option->kind == OPTION_PASSED)
		vec_push((struct words_given *)match.target, option->name);
	if (option->kind == OPTION_LIST || option->kind == OPTION_PASSED) {
		vec_push((struct words_given *)match.target, value);
	} else if (option->kind == OPTION_COUNT) {
		if (!text_to_u64(value, 10, &count) || count > UINT_MAX)
			return error_usage("--%.*s %s: write a whole number", name_length, option->name,
					   value);
		*(unsigned *)match.target = count;
	} else if (option->kind == OPTION_NUMBER) {
		if (!read_number(value, match.target))
			return error_usage("--%.*s %s: write a number, such as 0.5", name_length,
					   option->name, value);
	} else {
		*(const char **)match.target = value;
	}
	return NULL;
}

static struct error *parse_long(struct option_parser *parser, const char *word)
{
	const char *name = word + strlen("--"), *value = strchr(name, '=');
	size_t length = strcspn(name, "=");
	struct option_match match = find_long(parser->line, name, length);
	bool is_negated = !match.option;
	uint64_t count;

	if (is_negated)
		match = find_opposite(parser->line, name, length);
	if (!match.option)
		return unknown_option(parser->line, word, length + strlen("--"));
	if (!is_negated && match.option->kind == OPTION_BARE &&
	    (value || (*parser->next && text_to_u64(*parser->next, 10, &count))))
		match = find_hidden(parser->line, match);
	if (!is_negated && !is_switch(match.option))
		return set_value(parser, match, value ? value + 1 : NULL);
	if (value)
		return error_usage("--%.*s takes no value", (int)length, name);
	if (is_negated)
		take_back(match);
	else
		set_switch(match, true);
	return NULL;
}

static struct error *parse_letters(struct option_parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		struct option_match match = find_letter(parser->line, *letter);

		if (!match.option)
			return unknown_option(parser->line, (char[]){ '-', *letter }, 2);
		if (!is_switch(match.option))
			return set_value(parser, match, letter[1] ? letter + 1 : NULL);
		set_switch(match, true);
	}
	return NULL;
}

static void describe_option(struct buffer *out, const struct command_line *line, const struct option *option)
{
	bool has_letter = option->letter && find_letter(line, option->letter).option == option;
	bool is_optional = option->kind == OPTION_OPTIONAL || option->kind == OPTION_LAST_OPTIONAL;
	size_t start = out->size, name_length = strcspn(option->name, "|");

	if (is_hidden(line, option))
		return;
	if (has_letter)
		buffer_printf(out, "  -%c, ", option->letter);
	else
		buffer_text(out, "      ");
	buffer_printf(out, "--%s%.*s",
		      option->kind == OPTION_CLEAR || option->kind == OPTION_CHOICE ? "[no-]" : "",
		      (int)name_length, option->name);
	if (!is_switch(option))
		buffer_printf(out, is_optional ? "[=%s]" : " %s", option->value);
	buffer_repeat(out, ' ', MAX(2, HELP_COLUMN - (ptrdiff_t)(out->size - start)));
	for (const char *c = option->help; *c; c++) {
		buffer_char(out, *c);
		buffer_repeat(out, ' ', *c == '\n' ? HELP_COLUMN : 0);
	}
	buffer_char(out, '\n');
}

static void describe_names(struct buffer *out, const struct command_line *line)
{
	struct buffer names = { 0 };
	size_t column = HELP_WIDTH;

	line->names.list(&names);
	buffer_printf(out, "\n%s:", line->names.title);
	for (const char *name = buffer_string(&names); *name; name += strspn(name, " ")) {
		size_t length = strcspn(name, " ");
		bool wraps = column + 1 + length > HELP_WIDTH;

		buffer_printf(out, "%s %.*s", wraps ? "\n " : "", (int)length, name);
		column = (wraps ? 1 : column) + 1 + length;
		name += length;
	}
	buffer_char(out, '\n');
	buffer_deinit(&names);
}

static void describe(struct buffer *out, const struct command_line *line)
{
	const char *title = "";

	buffer_printf(out, "Usage: hotlens %s %s\n\n%s\n", line->name, line->arguments, line->summary);
	for (const struct option_group *group = line->groups; group->options; title = group++->title) {
		if (!text_equal(group->title, title))
			buffer_printf(out, "\n%s:\n", group->title);
		for (const struct option *option = group->options; option->name; option++)
			describe_option(out, line, option);
	}
	if (line->names.list)
		describe_names(out, line);
	buffer_printf(out, "\nExamples:\n%s", line->examples);
}

/* For perf's own shell completion. */
static void list_options(struct buffer *out, const struct command_line *line)
{
	for_each_option (group, option, line)
		if (!is_hidden(line, option))
			buffer_printf(out, "--%.*s ", (int)strcspn(option->name, "|"), option->name);
	buffer_char(out, '\n');
}

struct error *options_parse(const struct command_line *line, char **words, struct words_given *operands,
			    struct buffer *help)
{
	struct option_parser parser = { line, words };
	struct error *error = NULL;

	for (bool are_options = true; *parser.next && !error;) {
		const char *word = *parser.next++;

		if (!are_options || word[0] != '-' || !word[1]) {
			if (!operands && is_operand_of_perf(line->name))
				return error_for_perf("%s %s", line->name, word);
			if (!operands)
				return error_usage("hotlens %s takes only options, and \"%s\" is none. A "
						   "recording is named with -i",
						   line->name, word);
			vec_push(operands, word);
			are_options &= !line->stops_at_operand;
		} else if (text_equal(word, "--")) {
			are_options = false;
		} else if (text_equal(word, "--help") || text_equal(word, "-h")) {
			describe(help, line);
			break;
		} else if (text_equal(word, "--list-opts") && *line->name) {
			list_options(help, line);
			break;
		} else {
			error = word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word);
		}
	}
	return error;
}
