/*
 * perf's configuration files: /etc/perfconfig and ~/.perfconfig, or the one that PERF_CONFIG names. They have
 * "[section]" lines and "name = value" lines, and a later setting of a name replaces an earlier one.
 */
#pragma once

#include "base/arena.h"
#include "base/warnings.h"

struct config_setting {
	const char *name; /* "section.name", or "section.subsection.name" */
	const char *value; /* "true" for a name that stands alone */
	const char *place; /* "FILE:LINE" */
};

/* A zeroed one is empty. */
struct perfconfig {
	VEC(struct config_setting) settings;
	struct arena memory;
};

/* A file that cannot be read, and a line that makes no sense, cost a warning. */
void perfconfig_read(struct perfconfig *config, struct warnings *warnings);
void perfconfig_deinit(struct perfconfig *config);

/* NULL if it is not set. */
const char *perfconfig_value(const struct perfconfig *config, const char *name);

/* CHOICE_UNMADE if it is not set to a yes or a no. */
enum choice perfconfig_choice(const struct perfconfig *config, const char *name);

/* CHOICE_UNMADE if `value` is neither a yes nor a no. */
enum choice perfconfig_truth(const char *value);
