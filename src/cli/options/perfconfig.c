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

/* Takes the quotes, a comment and the blanks around it off a value, in place. False if a quote stays open. */
static bool unquote(char *value)
{
	char *to = value, *end = value;
	bool is_quoted = false;

	for (const char *at = value + strspn(value, BLANKS); *at && (is_quoted || !strchr("#;", *at)); at++) {
		bool is_escaped = *at == '\\' && at[1];

		at += is_escaped;
		if (*at == '"' && !is_escaped) {
			is_quoted = !is_quoted;
			continue;
		}
		*to++ = *at;
		if (is_quoted || !strchr(BLANKS, *at))
			end = to;
	}
	*end = '\0';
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

static bool read_line(struct config_file *file, char *line)
{
	line += strspn(line, BLANKS);
	if (*line == '[') {
		char *end = strchr(line, ']');

		if (!end)
			return false;
		line += 1 + strspn(line + 1, BLANKS);
		file->section = in_lower_case(&file->config->memory, line, strcspn(line, BLANKS "]"));
		line = end + 1 + strspn(end + 1, BLANKS);
	}
	return strchr("#;", *line) || read_setting(file, line);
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
	for (char *line = text.data + text_bom_size(text.data, text.size); *line; number++) {
		char *end = line + strcspn(line, "\r\n"),
		     *next = end + (*end != '\0') + text_starts_with(end, "\r\n");

		*end = '\0';
		file.place = arena_printf(&config->memory, "%s:%u", path, number);
		if (!read_line(&file, line) && !first_bad)
			first_bad = file.place;
		line = next;
	}
	if (first_bad)
		warnings_add(warnings,
			     "%s: not \"[section]\" or \"name = value\" in UTF-8, and left out; correct it",
			     first_bad);
	error_destroy(error);
	buffer_deinit(&text);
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
		read_file(config, arena_printf(&config->memory, "%s/.perfconfig", home), warnings);
}

void perfconfig_deinit(struct perfconfig *config)
{
	vec_deinit(&config->settings);
	arena_deinit(&config->memory);
}
