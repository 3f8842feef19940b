#include "cli/browse.h"

bool browse_is_possible(void)
{
	return false;
}

struct error *browse(UNUSED struct session *session, UNUSED const struct browse_request *request)
{
	return error_create("not built yet");
}
