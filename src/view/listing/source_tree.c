#include "view/listing/steps.h"

/* Two copies of a function that are inlined at one line share their nodes. */
struct node_entry {
	struct node_key {
		const struct listing_source *caller;
		const struct source_file *file;
		uint32_t line, name_hash;
	} key;
	struct listing_source *node;
};

struct frame_entry {
	const struct frame *frame;
	const struct listing_source *call;
	uint32_t name_hash;
};

struct file_entry {
	const struct source_file *file;
	const struct source_text *text;
	const char *label;
};

struct source_tree {
	struct table nodes, frames;
	struct arena *arena;
};

static const struct listing_source *node_for(struct source_tree *tree, const struct frame *frame,
					     struct source_location place);

/* Recurses no deeper than the frames are nested, and once for each frame. */
static struct frame_entry entry_of(struct source_tree *tree, const struct frame *frame)
{
	const struct frame_entry *known = table_find(&tree->frames, &frame);

	if (known)
		return *known;
	struct frame_entry entry = { frame, node_for(tree, frame->caller, frame->call),
				     text_hash(frame->name) };
	return *(struct frame_entry *)table_insert(&tree->frames, &frame, NULL) = entry;
}

static const struct listing_source *node_for(struct source_tree *tree, const struct frame *frame,
					     struct source_location place)
{
	struct frame_entry inlined =
		frame && frame->caller ? entry_of(tree, frame) : (struct frame_entry){ 0 };
	struct node_key key = { inlined.call, place.file, place.line, inlined.name_hash };
	struct node_entry *entry = table_insert(&tree->nodes, &key, NULL);

	if (!entry->node) {
		entry->node = arena_new(tree->arena, struct listing_source);
		*entry->node = (struct listing_source){
			.caller = inlined.call,
			.inlined = inlined.call ? frame->name : NULL,
			.place = place,
			.file_label = "??",
			.label_length = strlen("??"),
			.index = tree->nodes.count - 1,
			.depth = inlined.call ? inlined.call->depth + 1 : 0,
		};
	}
	return entry->node;
}

static bool add_lines(struct listing *listing, struct source_tree *tree)
{
	uint32_t count = listing->function.insn_count;
	struct arena scratch = { 0 };
	struct source_location *places = arena_array(&scratch, struct source_location, count);
	const struct frame **frames = arena_array(&scratch, const struct frame *, count);
	struct listing_line *lines = listing->lines;
	bool has_lines = false;

	function_locate(&listing->function, places, frames, &scratch);
	for (uint32_t i = 0; i < count; i++) {
		bool is_as_before = i && frames[i] == frames[i - 1] && places[i].file == places[i - 1].file &&
				    places[i].line == places[i - 1].line;

		lines[i].source = is_as_before ? lines[i - 1].source : node_for(tree, frames[i], places[i]);
		has_lines |= places[i].file != NULL;
	}
	arena_deinit(&scratch);
	return has_lines;
}

static void add_texts(struct listing *listing, const struct table *nodes)
{
	struct table files = TABLE_OF(struct file_entry, file);
	struct labels labels;

	labels_init(&labels);
	table_for_each (const struct node_entry, entry, nodes)
		if (entry->key.file)
			table_insert(&files, &entry->key.file, NULL);
	table_for_each (const struct file_entry, entry, &files)
		labels_add_path(&labels, entry->file->path);
	labels_settle(&labels);
	table_for_each (struct file_entry, entry, &files) {
		entry->text = listing_source_text(listing, (struct source_location){ entry->file, 0 });
		entry->label = listing->lister->options.full_paths ? entry->file->path
								   : labels_path(&labels, entry->file->path);
	}
	table_for_each (const struct node_entry, entry, nodes) {
		const struct file_entry *file = table_find(&files, &entry->key.file);

		if (!file)
			continue;
		entry->node->file_label = file->label;
		entry->node->label_length = strlen(file->label);
		if (file->text)
			entry->node->text = source_text_line(file->text, entry->key.line);
	}
	labels_deinit(&labels);
	table_deinit(&files);
}

void listing_add_sources(struct listing *listing, struct arena *arena)
{
	struct source_tree tree = { TABLE_OF(struct node_entry, key), TABLE_OF(struct frame_entry, frame),
				    arena };
	const struct function *function = &listing->function;

	table_reserve(&tree.nodes, function->insn_count / 2);
	table_reserve(&tree.frames, function->insn_count / 8);
	bool has_lines = image_debuginfo(function->image) && add_lines(listing, &tree);
	if (has_lines) {
		add_texts(listing, &tree.nodes);
		listing->sources = arena_array(arena, const struct listing_source *, tree.nodes.count);
		table_for_each (const struct node_entry, entry, &tree.nodes)
			listing->sources[listing->source_count++] = entry->node;
	}
	for (uint32_t i = 0; !has_lines && i < function->insn_count; i++)
		listing->lines[i].source = NULL;
	table_deinit(&tree.nodes);
	table_deinit(&tree.frames);
}
