// Before each function: the names of all the memory that it touches, but for its frame.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The functions are external so that compilers keep them, with the usual ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define CASE __attribute__((noinline, used))

struct rgb {
	unsigned char r, g, b, a;
};

struct image {
	int width;
	struct rgb *pixels;
	float *weights;
	char **rows;
	void *opaque;
	int histogram[64];
};

struct node {
	struct node *next;
	long unused[3];
	long key;
	long spare[3];
	char *name;
};

struct text {
	const char *start;
	size_t length;
};

struct planes {
	int left[64], right[64];
};

struct bank {
	long balance;
	pthread_mutex_t lock;
};

long table[4096];
struct image screen;
static struct rgb palette[256];
__thread int depths[16];

void keep(void *pointer);

// image.weights; image.weights[]
CASE float scalar_element(struct image *image, long i)
{
	return image->weights[i];
}

// image.pixels; image.pixels[].g
CASE int struct_element(struct image *image, long i)
{
	return image->pixels[i].g;
}

// image.width; image.pixels; image.pixels[].b
CASE int loop_over_elements(struct image *image)
{
	int sum = 0;

#pragma GCC unroll 1
	for (struct rgb *p = image->pixels; p->b != image->width; p++)
		sum++;
	return sum;
}

// image.rows; image.rows[]; image.rows[][]
CASE char array_of_arrays(struct image *image, long y, long x)
{
	return image->rows[y][x];
}

// image.histogram[]
CASE int inner_array(struct image *image, long i)
{
	return image->histogram[i] + image->histogram[3];
}

// image.opaque; image.opaque[]
CASE int behind_void_pointer(struct image *image, long i)
{
	return ((int *)image->opaque)[i];
}

// node.next; node.key
CASE long list_goes_by_type(struct node *node)
{
	long sum = 0;

	for (; node; node = node->next)
		sum += node->key;
	return sum;
}

// node.next; node.name; node.name[]
CASE char nearest_struct_is_the_root(struct node *node)
{
	return node->next->next->name[2];
}

// table[]
CASE long global_array(long i)
{
	return table[i];
}

// palette[].r
CASE int static_array(long i)
{
	keep(palette);
	return palette[i].r;
}

// screen.weights; screen.weights[]
CASE float member_of_a_global(long i)
{
	return screen.weights[i];
}

// depths[]
CASE int thread_local_array(long i)
{
	return depths[i];
}

// counts[] in local_array
CASE int local_array(long i)
{
	int counts[100];

	keep(counts);
	return counts[i];
}

// samples[] in parameter
CASE short parameter(const short *samples, long i)
{
	return samples[i];
}

// image.weights[]
CASE static float all_callers_agree(const float *values, long i)
{
	return values[i] + values[i + 1];
}

CASE static float hands_on(const float *values, long i)
{
	return all_callers_agree(values + 2 * i, i) * 2;
}

// values[] in callers_differ
CASE static float callers_differ(const float *values, long i)
{
	return values[i] - values[i + 1];
}

// values[] in address_is_taken
CASE static float address_is_taken(const float *values, long i)
{
	return values[i] * values[i + 1];
}

float others[100];
float (*hook)(const float *, long) = address_is_taken;

CASE float first_caller(struct image *image, long i)
{
	return all_callers_agree(image->weights, i) + callers_differ(image->weights, i) +
	       address_is_taken(image->weights, i);
}

CASE float second_caller(struct image *image, long i)
{
	return hands_on(image->weights + i, i) + callers_differ(others, i);
}

CASE static char *skip_spaces(char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

CASE static float *weights_of(struct image *image)
{
	return image->weights + image->width;
}

// node.name; node.name[]
CASE char result_is_an_argument(struct node *node)
{
	return skip_spaces(node->name)[1] + strchr(node->name, ':')[1];
}

// image.weights[]
CASE float result_is_a_member(struct image *image, long i)
{
	return weights_of(image)[i];
}

// image.weights; image.weights[]
CASE void new_block_goes_by_its_holder(struct image *image, long i)
{
	float *block = malloc(4096);

	block[i] = 1;
	image->weights = block;
}

// image.weights; either[] in two_origins
CASE float two_origins(struct image *image, long i, int choice)
{
	float *either = image->weights;

	do
		either = choice & 2 ? either + 1 : others;
	while (keep(either), (choice -= 3) > 0);
	return either[i] + (keep(either), 0);
}

// row[] in either_of_two_members
CASE static int either_of_two_members(const int *row, long i)
{
	return row[i] + 1;
}

CASE int chooses_a_member(struct planes *planes, long i, int choice)
{
	return either_of_two_members(choice ? planes->left : planes->right, i) + 1;
}

// node.name; node.name[]; to[] in two_arrays_in_step
CASE void two_arrays_in_step(struct node *node, char *restrict to)
{
	const char *from = node->name;

	while (*from)
		*to++ = *from++;
}

// node.name; node.name[]; node.key
CASE char offset_is_a_difference(struct node *node, const char *a, const char *b)
{
	return node->name[b - a] + (char)node->key;
}

// text.start; node.name[]
CASE static char through_a_view(const struct text *text, long i)
{
	keep((void *)text);
	return text->start[i];
}

CASE char makes_a_view(struct node *node, long i)
{
	return through_a_view(&(struct text){ node->name, (size_t)node->key }, i) + 1;
}

// bank.lock
CASE int library_struct_is_one_thing(struct bank *bank)
{
	return bank->lock.__data.__lock;
}

int main(void)
{
	return 0;
}
