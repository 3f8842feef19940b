#include <stdio.h>

int main(void)
{
	puts("hotlens " HOTLENS_VERSION);
	return 0;
}
