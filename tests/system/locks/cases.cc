#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "stuck.h"

#define KEPT __attribute__((noinline))

namespace shop
{
std::mutex log_mutex;

class Mutex
{
      public:
	KEPT void Lock()
	{
		mu_.lock();
		held_ = true;
	}

      private:
	std::mutex mu_;
	bool held_ = false;
};

struct Shard {
	long count = 0;
	std::mutex lock;
};

class Store
{
      public:
	KEPT void hold_all()
	{
		stock_.lock();
		prices_.lock();
		nested_.lock();
		timed_.lock();
		first_.lock();
		table_.Lock();
		shards_[1].lock.lock();
	}
	KEPT void guarded()
	{
		std::lock_guard<std::mutex> guard(stock_); // class shop::Store.stock_
		sold_++;
	}
	KEPT void unique()
	{
		std::unique_lock<std::mutex> guard(first_); // class shop::Store.first_
		sold_++;
	}
	KEPT void shared()
	{
		std::shared_lock<std::shared_mutex> guard(prices_); // class shop::Store.prices_
		sold_++;
	}
	KEPT void recursive()
	{
		std::scoped_lock guard(nested_); // class shop::Store.nested_
		sold_++;
	}
	KEPT void timed()
	{
		sold_ += timed_.try_lock_for(std::chrono::hours(1)); // class shop::Store.timed_
	}
	KEPT void condition()
	{
		std::unique_lock<std::mutex> guard(quiet_);
		ready_.wait(guard, [this] { return sold_ < 0; }); // class shop::Store.ready_
	}
	KEPT void timed_condition()
	{
		std::unique_lock<std::mutex> guard(quiet_);
		later_.wait_for(guard, std::chrono::hours(1)); // class shop::Store.later_
	}
	KEPT void wrapped()
	{
		table_.Lock(); // class shop::Store.table_
		sold_++;
	}
	KEPT void sharded(size_t key)
	{
		std::lock_guard<std::mutex> guard(shards_[key].lock); // struct shop::Shard.lock
		shards_[key].count++;
	}

      private:
	std::mutex first_;
	long sold_ = 0;
	std::mutex stock_, quiet_;
	std::shared_mutex prices_;
	std::recursive_mutex nested_;
	std::timed_mutex timed_;
	std::condition_variable ready_, later_;
	Mutex table_;
	std::vector<Shard> shards_{ 4 };
};

KEPT void log()
{
	std::lock_guard<std::mutex> guard(log_mutex); // log_mutex
}
} // namespace shop

int main(int count, char **)
{
	using shop::Store;
	auto store = std::make_shared<Store>();

	shop::log_mutex.lock();
	store->hold_all();
	std::thread(shop::log).detach();
	std::thread(&Store::sharded, store, count).detach();
	for (auto run : { &Store::guarded, &Store::unique, &Store::shared, &Store::recursive, &Store::timed,
			  &Store::condition, &Store::timed_condition, &Store::wrapped })
		std::thread(run, store).detach();
	end_when_all_are_stuck();
}
