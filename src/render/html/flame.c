/* The flame graphs. */
#include "render/html/parts.h"

/* Parents come before their children. No deeper than a stack with its inlined frames. */
static void write_frames(struct html_writer *writer, const struct call_node *node, unsigned depth,
			 double threshold)
{
	struct json *json = writer->json;

	json_begin_array(json, NULL);
	json_count(json, NULL, depth);
	json_string(json, NULL, node->location ? node->text : "all");
	json_string(json, NULL, node->location ? node->location->resolved.image->name : "");
	json_count(json, NULL, node->total.samples);
	json_number(json, NULL, node->percent); /* its width */
	json_hundredths(json, NULL, node->percent);
	html_write_link(writer, NULL,
			node->location ? node->location->resolved : (struct resolved_address){ 0 });
	html_write_fitted(writer, NULL, node->location ? node->text : "", 0);
	json_end_array(json);
	for (uint32_t i = 0; i < node->child_count && node->children[i].percent >= threshold; i++)
		write_frames(writer, &node->children[i], depth + 1, threshold);
}

void html_write_flame(struct html_writer *writer, const char *key, struct flame flame)
{
	json_begin_object(writer->json, key);
	json_number(writer->json, "threshold", flame.threshold);
	json_begin_array(writer->json, "frames");
	if (flame.root)
		write_frames(writer, flame.root, 0, flame.threshold);
	json_end_array(writer->json);
	json_end_object(writer->json);
}
