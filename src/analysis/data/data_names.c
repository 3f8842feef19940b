#include "analysis/data/data_names.h"

#include "analysis/data/callers.h"
#include "code/function_model.h"
#include "profile/fields.h"

struct shared_name {
	const char *full; /* interned */
	struct data_name *name;
	const struct data_path *path; /* one of the workers' that read so */
};

/* How many different roots read alike in some detail. */
struct root_text {
	struct root_text_key {
		const char *text; /* interned */
		uint64_t detail;
	} key;
	uint32_t count;
};

struct worded_path {
	struct data_path path;
	const struct data_name *name;
};

struct naming_worker {
	struct data_follower follower;
	struct table worded;
	struct arena scratch;
};

struct naming_job {
	struct attribution *attribution;
	struct code_store *code;
	struct sampled_functions functions;
	struct naming_worker workers[MAX_THREADS];

	pthread_mutex_t lock; /* for the rest, and the attribution's arena */
	struct path_texts texts;
	struct table names;
	struct arena paths;
};

static const char *text_of(struct naming_job *job, const struct data_path *path, enum name_detail detail)
{
	path_format(&job->texts.scratch, path, detail);
	const char *text = path_texts_take(&job->texts);

	return text ? text : "";
}

static const struct data_name *share_name(struct naming_job *job, const struct data_path *path)
{
	const char *full = text_of(job, path, DETAIL_FULL);
	struct shared_name *shared = table_insert(&job->names, &full, NULL);

	if (!shared->name) {
		shared->name = arena_new(&job->attribution->arena, struct data_name);
		shared->name->full = arena_strdup(&job->attribution->arena, full);
		shared->path = arena_copy(&job->paths, path, sizeof *path);
	}
	return shared->name;
}

static uint32_t *count_of_root(struct naming_job *job, struct table *roots, const struct data_path *path,
			       enum name_detail detail)
{
	struct data_path root = { path->root, path->function, .kind = path->kind };
	struct root_text_key key = { text_of(job, &root, detail), detail };

	return &((struct root_text *)table_insert(roots, &key, NULL))->count;
}

/* Each root gets the least detail that tells it from all the others. */
static void settle_texts(struct naming_job *job)
{
	struct table roots = TABLE_OF(struct root_text, key);

	table_for_each (const struct shared_name, shared, &job->names) {
		bool is_new = !(*count_of_root(job, &roots, shared->path, DETAIL_FULL))++;

		for (enum name_detail detail = DETAIL_BRIEF; is_new && detail < DETAIL_BOTH; detail++)
			++*count_of_root(job, &roots, shared->path, detail);
	}
	table_for_each (const struct shared_name, shared, &job->names) {
		enum name_detail detail = DETAIL_BRIEF;

		while (detail != DETAIL_BOTH && *count_of_root(job, &roots, shared->path, detail) > 1)
			detail++;
		shared->name->text = path_text(shared->path, detail, &job->attribution->arena);
	}
	table_deinit(&roots);
}

static const struct data_name *name_of_path(struct naming_job *job, struct naming_worker *worker,
					    const struct data_path *path)
{
	if (!path->root)
		return NULL;
	struct worded_path *worded = table_insert(&worker->worded, path, NULL);

	if (!worded->name) {
		pthread_mutex_lock(&job->lock);
		worded->name = share_name(job, path);
		pthread_mutex_unlock(&job->lock);
	}
	return worded->name;
}

static void name_function(void *context, size_t index, unsigned number)
{
	struct naming_job *job = context;
	struct naming_worker *worker = &job->workers[number];
	struct origin_finder *origins = &worker->follower.origins;
	const struct profile *profile = &job->attribution->profile;
	const struct sampled_function *sampled = table_at(&job->functions.table, index);
	struct traced_function *traced = NULL;
	const struct function_model *model = NULL;
	struct data_path path = { 0 };
	uint64_t path_address = 0;

	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		struct hit_detail *detail = &job->attribution->details[counted->hit - profile->hits];

		if (detail->variable) {
			uint64_t address = code_resolve(job->code, detail->sampled).address +
					   profile_data_distance(profile, counted->hit).from_code;
			struct data_path global =
				origin_of_global(origins, sampled->key.image, address, detail->access.size);

			detail->data = name_of_path(job, worker, &global);
			continue;
		}
		if (!access_may_have_origin(&detail->access))
			continue;
		if (!model) {
			model = code_function(job->code, sampled->key.image, sampled->key.symbol,
					      &worker->scratch);
			assert(model); /* the access was decoded */
			traced = origins_prepare(typer_analyse(job->code->typer, &model->function,
							       &model->graph, number, &worker->scratch));
			path_address = ~counted->address;
		}
		if (counted->address != path_address)
			path = origin_of_access(origins, traced,
						function_insn_at(&model->function, counted->address));
		path_address = counted->address;
		struct data_path followed =
			data_follow(&worker->follower, sampled->key, path, counted->hit->key.stack);

		detail->data = name_of_path(job, worker, &followed);
	}
	arena_reset(&worker->scratch);
	job->code->progress->done++;
}

void attribution_name_data(struct attribution *attribution, struct code_store *code)
{
	struct naming_job job = { attribution, code, .lock = PTHREAD_MUTEX_INITIALIZER,
				  .names = TABLE_OF(struct shared_name, full) };

	sampled_functions_init_unfiltered(&job.functions, code, &attribution->profile);
	for (unsigned i = 0; i < code->threads; i++) {
		data_follower_init(&job.workers[i].follower, code, i);
		job.workers[i].worded = TABLE_OF(struct worded_path, path);
	}
	progress_begin(code->progress, "naming data", job.functions.table.count);
	parallel_for(code->threads, job.functions.table.count, name_function, &job);
	settle_texts(&job);
	array_for_each (worker, job.workers, code->threads) {
		data_follower_deinit(&worker->follower);
		table_deinit(&worker->worded);
		arena_deinit(&worker->scratch);
	}
	path_texts_deinit(&job.texts);
	table_deinit(&job.names);
	arena_deinit(&job.paths);
	pthread_mutex_destroy(&job.lock);
	sampled_functions_deinit(&job.functions);
}
