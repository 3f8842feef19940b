#include "cli/commands.h"

struct error *export_command(UNUSED struct session *session, UNUSED char **words)
{
	return error_create("not built yet");
}
