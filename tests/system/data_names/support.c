void keep(void *pointer);

void keep(void *pointer)
{
	(void)pointer;
}
