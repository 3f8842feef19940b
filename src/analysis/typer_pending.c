/* Stands in for the typer until it is there. */
#include "analysis/types/typer.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define W __attribute__((weak))
W struct typer *typer_create(void)
{
	return xmalloc(1);
}
W void typer_destroy(struct typer *typer)
{
	free(typer);
}
W bool typer_has_types(struct typer *typer, struct image *image, unsigned worker)
{
	return false;
}
W struct typing *typer_analyse(struct typer *typer, const struct function *function,
			       const struct graph *graph, unsigned worker, struct arena *arena)
{
	return arena_alloc(arena, 1, 1);
}
W struct data_access typing_access(struct typing *typing, uint32_t insn, unsigned access)
{
	return (struct data_access){ .class = CLASS_UNKNOWN };
}
W void typing_explain(struct typing *typing, uint32_t insn, unsigned access, struct buffer *out)
{
}
W struct data_access typer_global_at(struct typer *typer, struct image *image, unsigned worker,
				     uint64_t address, unsigned size, const char **variable)
{
	return (struct data_access){ .class = CLASS_UNKNOWN };
}
W const struct type *typer_layout(const struct data_type *type) { return type->described; }
