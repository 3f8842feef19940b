#include "cli/options/options.h"

#include <limits.h>

#include "base/text.h"

enum { HELP_COLUMN = 34, HELP_WIDTH = 96, NEAR_ENOUGH = 2, SHORTEST_ABBREVIATION = 3 };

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

/* As in perf, a start that fits only one option stands for it. */
static struct option_match find_long(const struct command_line *line, const char *name, size_t length)
{
	struct option_match found = find_name(line, name, length);

	if (found.option || length < SHORTEST_ABBREVIATION)
		return found;
	for_each_option (group, option, line) {
		if (!has_spelling(option, name, length, true) || is_hidden(line, option))
			continue;
		if (found.option)
			return (struct option_match){ 0 };
		found = match_of(group, option);
	}
	return found;
}

static struct error *unknown_option(const struct command_line *line, const char *word, size_t length)
{
	char *typed = xstrndup(word, length), *nearest = NULL;
	unsigned best = NEAR_ENOUGH + 1;

	for_each_option (group, option, line) {
		char *name = xasprintf("--%.*s", (int)strcspn(option->name, "|"), option->name);
		unsigned distance = text_starts_with(name, typed) ? 1 : text_distance(name, typed);

		free(distance < best ? nearest : name);
		nearest = distance < best ? name : nearest;
		best = MIN(best, distance);
	}
	struct error *error = error_usage("hotlens %s has no option %s", line->name, typed);
	if (nearest && typed[1] == '-')
		error = error_append(error, "; the nearest is %s", nearest);
	free(nearest);
	free(typed);
	return error_append(error, ". `hotlens %s --help` lists them", line->name);
}

static bool is_switch(const struct option *option)
{
	return option->kind == OPTION_FLAG || option->kind == OPTION_CLEAR || option->kind == OPTION_CHOICE;
}

static void set_switch(struct option_match match, bool is_on)
{
	if (match.option->kind == OPTION_CHOICE)
		*(enum choice *)match.target = is_on ? CHOICE_YES : CHOICE_NO;
	else
		*(bool *)match.target = is_on == (match.option->kind == OPTION_FLAG);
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
	if (option->kind == OPTION_LIST) {
		vec_push((struct words_given *)match.target, value);
	} else if (option->kind == OPTION_COUNT) {
		if (!text_to_u64(value, 10, &count) || count > UINT_MAX)
			return error_usage("--%.*s %s: write a whole number", name_length, option->name,
					   value);
		*(unsigned *)match.target = count;
	} else if (option->kind == OPTION_NUMBER) {
		if (!text_to_double(value, match.target) || *(double *)match.target < 0)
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
	bool is_negated = !match.option && text_starts_with(name, "no-");

	if (is_negated)
		match = find_long(parser->line, name + strlen("no-"), length - strlen("no-"));
	if (!match.option || (is_negated && !is_switch(match.option)))
		return unknown_option(parser->line, word, length + strlen("--"));
	if (!is_switch(match.option))
		return set_value(parser, match, value ? value + 1 : NULL);
	if (value)
		return error_usage("--%.*s takes no value", (int)length, name);
	set_switch(match, !is_negated);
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

struct error *options_parse(const struct command_line *line, char **words, struct words_given *operands,
			    struct buffer *help)
{
	struct option_parser parser = { line, words };
	struct error *error = NULL;

	for (bool are_options = true; *parser.next && !error;) {
		const char *word = *parser.next++;

		if (!are_options || word[0] != '-' || !word[1]) {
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
		} else {
			error = word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word);
		}
	}
	return error;
}
