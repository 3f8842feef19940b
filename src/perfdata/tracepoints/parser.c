#include "perfdata/tracepoints/parser.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/text.h"
#include "perfdata/tracepoints/precedence.h"
#include "perfdata/tracepoints/tracepoint.h"

enum { MOST_DEATHS = 16, SECONDS_FOR_A_FILE = 1, LARGEST_DESCRIPTION = 1 << 20 };

static void add_text(struct buffer *out, const char *text)
{
	buffer_text(out, text ? text : "");
	buffer_char(out, '\0');
}

static void add_node(struct buffer *out, enum argument_kind kind, const char *text, size_t operands)
{
	buffer_uleb(out, kind);
	add_text(out, text);
	buffer_uleb(out, operands);
}

static void add_argument(struct buffer *out, struct tep_print_arg *argument);

static void add_operation(struct buffer *out, enum argument_kind kind, const char *text, size_t count,
			  struct tep_print_arg *const *operands)
{
	add_node(out, kind, text, count);
	for (size_t i = 0; i < count; i++)
		add_argument(out, operands[i]);
}

#define OPERANDS(...) \
	ARRAY_SIZE(((struct tep_print_arg *[]){ __VA_ARGS__ })), (struct tep_print_arg *[]) \
	{ \
		__VA_ARGS__ \
	}

static void add_names(struct buffer *out, enum argument_kind kind, const char *between,
		      struct tep_print_arg *number, const struct tep_print_flag_sym *names)
{
	size_t count = 0;

	for (const struct tep_print_flag_sym *name = names; name; name = name->next)
		count++;
	add_node(out, kind, between, 1 + 2 * count);
	add_argument(out, number);
	for (; names; names = names->next) {
		add_node(out, ARGUMENT_ATOM, names->value, 0);
		add_node(out, ARGUMENT_ATOM, names->str, 0);
	}
}

static const char *name_of(const struct tep_format_field *field)
{
	return field ? field->name : NULL;
}

static void add_argument(struct buffer *out, struct tep_print_arg *argument)
{
	switch (argument ? argument->type : TEP_PRINT_NULL) {
	case TEP_PRINT_ATOM:
		return add_node(out, ARGUMENT_ATOM, argument->atom.atom, 0);
	case TEP_PRINT_FIELD:
		return add_node(out, ARGUMENT_FIELD, argument->field.name, 0);
	case TEP_PRINT_STRING:
		return add_node(out, ARGUMENT_CONTENTS, argument->string.string, 0);
	case TEP_PRINT_DYNAMIC_ARRAY:
		return add_node(out, ARGUMENT_CONTENTS, name_of(argument->dynarray.field), 0);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return add_node(out, ARGUMENT_LENGTH, name_of(argument->dynarray.field), 0);
	case TEP_PRINT_BITMASK:
		return add_node(out, ARGUMENT_BITMASK, argument->bitmask.bitmask, 0);
	case TEP_PRINT_CPUMASK:
		return add_node(out, ARGUMENT_CPUMASK, argument->bitmask.bitmask, 0);
	case TEP_PRINT_TYPE:
		if (text_equal(argument->typecast.type, BRACKETS_TYPE))
			return add_argument(out, argument->typecast.item);
		return add_operation(out, ARGUMENT_CAST, argument->typecast.type,
				     OPERANDS(argument->typecast.item));
	case TEP_PRINT_OP:
		argument = operators_regroup(argument);
		return add_operation(out, ARGUMENT_OPERATOR, argument->op.op,
				     OPERANDS(argument->op.left, argument->op.right));
	case TEP_PRINT_FLAGS:
		return add_names(out, ARGUMENT_FLAGS, argument->flags.delim, argument->flags.field,
				 argument->flags.flags);
	case TEP_PRINT_SYMBOL:
		return add_names(out, ARGUMENT_SYMBOLIC, "", argument->symbol.field,
				 argument->symbol.symbols);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return add_operation(out, ARGUMENT_HEX, argument->type == TEP_PRINT_HEX ? " " : "",
				     OPERANDS(argument->hex.field, argument->hex.size));
	case TEP_PRINT_INT_ARRAY:
		return add_operation(out, ARGUMENT_ARRAY, "",
				     OPERANDS(argument->int_array.field, argument->int_array.count,
					      argument->int_array.el_size));
	default:
		return add_node(out, ARGUMENT_NONE, "", 0);
	}
}

static void add_fields(struct buffer *out, const struct tep_format_field *field, unsigned common)
{
	static const unsigned traits[][2] = {
		{ TEP_FIELD_IS_SIGNED, FIELD_IS_SIGNED },   { TEP_FIELD_IS_ARRAY, FIELD_IS_ARRAY },
		{ TEP_FIELD_IS_DYNAMIC, FIELD_IS_DYNAMIC }, { TEP_FIELD_IS_RELATIVE, FIELD_IS_RELATIVE },
		{ TEP_FIELD_IS_STRING, FIELD_MAY_BE_TEXT }, { TEP_FIELD_IS_POINTER, FIELD_IS_POINTER },
		{ TEP_FIELD_IS_LONG, FIELD_IS_LONG },
	};

	for (; field; field = field->next) {
		unsigned own = common;

		own |= strstr(field->type, "char") && !strstr(field->type, "unsigned") ? FIELD_IS_TEXT : 0;
		for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
			own |= field->flags & traits[i][0] ? traits[i][1] : 0;
		add_text(out, field->name);
		buffer_uleb(out, (uint32_t)field->offset);
		buffer_uleb(out, (uint32_t)field->size);
		buffer_uleb(out, field->elementsize);
		buffer_uleb(out, own);
	}
}

static void describe(struct buffer *out, const struct tep_event *event)
{
	bool has_format = !(event->flags & TEP_EVENT_FL_FAILED) && event->print_fmt.format;
	size_t count = 0;

	add_text(out, event->name);
	buffer_uleb(out, (size_t)event->format.nr_common + (size_t)event->format.nr_fields);
	add_fields(out, event->format.common_fields, FIELD_IS_COMMON);
	add_fields(out, event->format.fields, 0);
	buffer_uleb(out, has_format);
	if (!has_format)
		return;
	add_text(out, event->print_fmt.format);
	for (const struct tep_print_arg *argument = event->print_fmt.args; argument;
	     argument = argument->next)
		count++;
	buffer_uleb(out, count);
	for (struct tep_print_arg *argument = event->print_fmt.args; argument; argument = argument->next)
		add_argument(out, argument);
}

/* A crash then prints nothing, leaves no core, and runs none of our handlers. */
static void prepare_to_die(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
}

/* Writes each file's description after its size. */
static _Noreturn void run_child(int fd, const struct format_file *files, size_t count, unsigned long_size)
{
	FILE *parent = fdopen(fcntl(fd, F_DUPFD, STDERR_FILENO + 1), "w");
	struct tep_handle *library = tep_alloc();
	struct buffer out = { 0 };

	prepare_to_die();
	tep_set_long_size(library, (int)long_size);
	array_for_each (file, files, parent ? count : 0) {
		struct tep_event *event = NULL;

		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = SECONDS_FOR_A_FILE }, NULL);
		out.size = 0;
		brackets_mark(&out, file->text);
		tep_parse_format(library, &event, out.data, out.size, file->system);
		out.size = 0;
		if (event)
			describe(&out, event);
		if (fwrite(&out.size, sizeof out.size, 1, parent) != 1 ||
		    fwrite(buffer_string(&out), 1, out.size, parent) != out.size || fflush(parent))
			break;
	}
	_exit(0);
}

static bool receive(FILE *child, struct buffer *description)
{
	size_t size;

	if (fread(&size, sizeof size, 1, child) != 1 || size > LARGEST_DESCRIPTION ||
	    fread(buffer_room(description, size), 1, size, child) != size)
		return false;
	description->size = size;
	return true;
}

/* Returns how many files the child lived through. */
static size_t parse_in_child(struct format_file *files, size_t count, unsigned long_size)
{
	size_t done = 0;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	pid_t child = fork();
	if (!child) {
		close(ends[0]);
		run_child(ends[1], files, count, long_size);
	}
	close(ends[1]);
	FILE *in = fdopen(ends[0], "r");
	if (!in)
		memory_exhausted();
	while (done < count && receive(in, &files[done].description))
		done++;
	(void)fclose(in);
	if (child > 0)
		child_wait(child);
	return done;
}

/* A file that kills the child gets a second try without its print format. */
void format_files_parse(struct format_file *files, size_t count, unsigned long_size)
{
	size_t done = 0;

	for (unsigned deaths = 0; done < count && deaths < MOST_DEATHS; deaths++) {
		done += parse_in_child(files + done, count - done, long_size);
		if (done == count)
			break;
		struct span *text = &files[done].text;
		if (print_format_start(*text) < text->size)
			text->size = print_format_start(*text);
		else
			done++;
	}
}
