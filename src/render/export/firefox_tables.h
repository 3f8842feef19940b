/*
 * The tables of the Firefox Profiler's processed format. Each is an object with an array for each column. A
 * thread has tables of its own for its stacks, and all threads share those of strings, files and libraries.
 */
#pragma once

#include "base/names.h"
#include "render/json/json.h"
#include "view/export/export.h"

enum { MOST_COLUMNS = 9 };

/* One that is being filled: add a value to each column, and count the row. */
struct firefox_table {
	struct json columns[MOST_COLUMNS];
	struct buffer texts[MOST_COLUMNS];
	size_t length;
	struct table keys; /* of its rows, if they are looked up */
};

/* It stays where it is. */
void firefox_table_init(struct firefox_table *table);

/*
 * Each writes it and deinitialises it: as members of the open object, or as an object of its own. The names
 * of its columns have spaces between them.
 */
void firefox_columns_write(struct json *json, struct firefox_table *table, const char *names);
void firefox_table_write(struct json *json, const char *key, struct firefox_table *table, const char *names);

/* After these come the states of --wall, from STATE_RUNNABLE on. */
enum firefox_category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT, CATEGORY_IDLE };

static inline unsigned category_of_state(const struct export_sample *sample)
{
	return sample->is_idle ? CATEGORY_IDLE : CATEGORY_IDLE + sample->state;
}

struct firefox_shared {
	struct table strings, libraries; /* of pointers to kept texts, and to images */
	struct firefox_table files;
	struct names names;
	struct buffer text;
};

void firefox_shared_init(struct firefox_shared *shared);

/* The index of the string in `text`, which is emptied. */
uint32_t firefox_string(struct firefox_shared *shared);

/* Writes the members "libs" and "shared", and deinitialises it. */
void firefox_shared_write(struct json *json, struct firefox_shared *shared, const char *architecture);

struct firefox_stacks {
	struct firefox_shared *shared;
	struct firefox_table stacks, frames, functions, resources, symbols;
	struct table known_samples;
};

void firefox_stacks_init(struct firefox_stacks *stacks, struct firefox_shared *shared);

/* The index of the sample's stack. */
uint32_t firefox_stack(struct firefox_stacks *stacks, const struct export_sample *sample);

/* Writes them as members of their thread, and deinitialises them. */
void firefox_stacks_write(struct json *json, struct firefox_stacks *stacks);
