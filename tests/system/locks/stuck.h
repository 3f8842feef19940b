/* For programs whose threads all get stuck. The comment on a line that waits names its lock. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int count_awake(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int awake = 0;

	for (struct dirent *task; (task = readdir(tasks));) {
		char path[300], text[64] = "";

		snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
		FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
		if (file && fgets(text, sizeof text, file))
			awake += !strstr(text, ") S ");
		if (file)
			fclose(file);
	}
	closedir(tasks);
	return awake;
}

static void end_when_all_are_stuck(void)
{
	while (count_awake() > 1)
		usleep(1000);
	usleep(300000);
	_exit(0);
}
