// Writes, reads and scans a LevelDB database that is kept in memory.
#include <cstdio>
#include <memory>
#include <random>
#include <string>

#include "helpers/memenv/memenv.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"

int main()
{
	const unsigned keys = 300000;
	std::unique_ptr<leveldb::Env> env(leveldb::NewMemEnv(leveldb::Env::Default()));
	std::unique_ptr<const leveldb::FilterPolicy> filter(leveldb::NewBloomFilterPolicy(10));
	std::mt19937 chance(1);
	auto any_key = [&] { return "key" + std::to_string(1000000 + chance() % keys); };
	leveldb::Options options;
	leveldb::DB *opened;

	options.env = env.get();
	options.filter_policy = filter.get();
	options.create_if_missing = true;
	if (!leveldb::DB::Open(options, "/load", &opened).ok())
		return 1;
	std::unique_ptr<leveldb::DB> db(opened);
	std::string value(40, 'v');
	unsigned found = 0;
	for (unsigned i = 0; i < keys; i++)
		db->Put({}, any_key(), value);
	db->CompactRange(nullptr, nullptr);
	for (unsigned i = 0; i < 2 * keys; i++)
		found += db->Get({}, any_key(), &value).ok();
	for (unsigned i = 0; i < keys / 10; i++) {
		std::unique_ptr<leveldb::Iterator> cursor(db->NewIterator({}));

		cursor->Seek(any_key());
		for (unsigned steps = 0; steps < 200 && cursor->Valid(); steps++, cursor->Next())
			found++;
	}
	std::printf("%u\n", found);
}
