#include "cli/options/perfconfig.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/text.h"

#define BLANKS " \t"

/* No configuration is this long. It keeps looking a name up cheap. */
enum { MOST_SETTINGS = 4096 };

struct config_file {
	struct perfconfig *config;
	const char *section; /* NULL before the first */
	const char *place;
};

enum choice perfconfig_truth(const char *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(value, words[i]) == 0)
			return i % 2 ? CHOICE_YES : CHOICE_NO;
	if (!*value || text_to_u64(value, 0, &number))
		return *value && number ? CHOICE_YES : CHOICE_NO;
	return CHOICE_UNMADE;
}

static struct config_setting *find_setting(const struct perfconfig *config, const char *name)
{
	vec_for_each (setting, &config->settings)
		if (text_equal(setting->name, name))
			return setting;
	return NULL;
}

const char *perfconfig_value(const struct perfconfig *config, const char *name)
{
	const struct config_setting *setting = find_setting(config, name);

	return setting ? setting->value : NULL;
}

enum choice perfconfig_choice(const struct perfconfig *config, const char *name)
{
	const char *value = perfconfig_value(config, name);

	return value ? perfconfig_truth(value) : CHOICE_UNMADE;
}

/* What a backslash and this letter stand for; 0 if nothing. */
static char escaped_by(char letter)
{
	const char *letters = "tbn\\\"", *found = strchr(letters, letter);

	return found ? "\t\b\n\\\""[found - letters] : '\0';
}

/*
 * Takes the quotes, the escapes and a comment off a value, in place. Outside quotes, blanks in a row are one
 * space. False if a quote stays open, or an escape is unknown.
 */
static bool unquote(char *value)
{
	bool is_quoted = false, needs_space = false;
	char *to = value;

	for (const char *at = value; *at && (is_quoted || !strchr("#;", *at)); at++) {
		if (!is_quoted && strchr(BLANKS, *at)) {
			needs_space = to > value;
			continue;
		}
		if (needs_space)
			*to++ = ' ';
		needs_space = false;
		if (*at == '"')
			is_quoted = !is_quoted;
		else if (*at != '\\')
			*to++ = *at;
		else if (!(*to++ = escaped_by(*++at)))
			return false;
	}
	*to = '\0';
	return !is_quoted;
}

static char *in_lower_case(struct arena *memory, const char *text, size_t length)
{
	char *copy = arena_strndup(memory, text, length);

	for (char *c = copy; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return copy;
}

static bool read_setting(struct config_file *file, char *line)
{
	struct perfconfig *config = file->config;
	size_t length = strcspn(line, BLANKS "=#;");
	char *rest = line + length + strspn(line + length, BLANKS);
	bool has_value = *rest == '=';

	if (!file->section || !length || (has_value ? !unquote(rest + 1) : !strchr("#;", *rest)))
		return false;
	struct config_setting setting = { arena_printf(&config->memory, "%s.%s", file->section,
						       in_lower_case(&config->memory, line, length)),
					  has_value ? arena_strdup(&config->memory, rest + 1) : "true",
					  file->place };
	struct config_setting *earlier = find_setting(config, setting.name);
	if (earlier)
		*earlier = setting;
	else if (config->settings.count < MOST_SETTINGS)
		vec_push(&config->settings, setting);
	return true;
}

/* `heading` is what stands between the brackets: a name, and perhaps a subsection's in quotes. */
static bool read_heading(struct config_file *file, char *heading)
{
	struct arena *memory = &file->config->memory;
	char *name = heading + strspn(heading, BLANKS), *subsection = name + strcspn(name, BLANKS);

	name = in_lower_case(memory, name, (size_t)(subsection - name));
	file->section = !unquote(subsection) ? NULL
			: *subsection	     ? arena_printf(memory, "%s.%s", name, subsection)
					     : name;
	return file->section;
}

static bool read_line(struct config_file *file, char *line)
{
	line += strspn(line, BLANKS);
	if (*line == '[') {
		char *end = strchr(line, ']');

		/* What follows a bad heading belongs to no section. */
		file->section = NULL;
		if (end)
			*end = '\0';
		if (!end || !read_heading(file, line + 1))
			return false;
		line = end + 1 + strspn(end + 1, BLANKS);
	}
	return strchr("#;", *line) || read_setting(file, line);
}

/*
 * Cuts the line off the text that starts with it, and returns what follows. A backslash at its end, outside a
 * comment, joins the next one to it. `number` counts them.
 */
static char *cut_line(char *text, unsigned *number)
{
	bool is_quoted = false, is_comment = false;
	char *to = text, *at = text;

	for (; !strchr("\r\n", *at); at++) {
		if (*at == '\\' && !is_comment && at[1] && strchr("\r\n", at[1])) {
			at += 1 + text_starts_with(at + 1, "\r\n");
			++*number;
			continue;
		}
		if (*at == '\\' && !is_comment && at[1])
			*to++ = *at++;
		else
			is_quoted ^= *at == '"';
		is_comment |= !is_quoted && strchr("#;", *at);
		*to++ = *at;
	}
	at += (*at != '\0') + text_starts_with(at, "\r\n");
	*to = '\0';
	++*number;
	return at;
}

static void read_file(struct perfconfig *config, const char *path, struct warnings *warnings)
{
	struct config_file file = { .config = config };
	struct buffer text = { 0 };
	struct error *error = access(path, F_OK) == 0 ? file_read_named(path, &text) : NULL;
	const char *first_bad = NULL;
	unsigned number = 1;

	buffer_string(&text);
	if (error)
		warnings_add(warnings, "%s, so its settings are not used", error->message);
	else if (strlen(text.data) != text.size)
		first_bad = path;
	for (char *line = text.data + text_bom_size(text.data, text.size), *next; *line; line = next) {
		file.place = arena_printf(&config->memory, "%s:%u", path, number);
		next = cut_line(line, &number);
		if (!read_line(&file, line) && !first_bad)
			first_bad = file.place;
	}
	if (first_bad)
		warnings_add(warnings,
			     "%s: not \"[section]\" or \"name = value\" in UTF-8, and left out; correct it",
			     first_bad);
	error_destroy(error);
	buffer_deinit(&text);
}

/* As in perf: under sudo, a file of the user's must not choose what root runs. */
static void read_users_file(struct perfconfig *config, const char *path, struct warnings *warnings)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_uid && status.st_uid != geteuid())
		warnings_add(warnings,
			     "%s is not owned by the current user or root, so its settings are not used. "
			     "Name it with PERF_CONFIG to use them",
			     path);
	else
		read_file(config, path, warnings);
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && perfconfig_truth(value) != CHOICE_NO;
}

void perfconfig_read(struct perfconfig *config, struct warnings *warnings)
{
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (only) {
		read_file(config, only, warnings);
		return;
	}
	if (!is_set("PERF_CONFIG_NOSYSTEM"))
		read_file(config, "/etc/perfconfig", warnings);
	if (home && !is_set("PERF_CONFIG_NOGLOBAL"))
		read_users_file(config, arena_printf(&config->memory, "%s/.perfconfig", home), warnings);
}

void perfconfig_deinit(struct perfconfig *config)
{
	vec_deinit(&config->settings);
	arena_deinit(&config->memory);
}
