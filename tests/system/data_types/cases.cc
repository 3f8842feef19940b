// Before each function: all the members that it touches, as "type: path".
#include <vector>

#define CASE extern "C" __attribute__((noinline, used))

namespace a
{
struct Item {
	long weight, price;
};
} // namespace a

namespace b
{
struct Item {
	long width, height;
};
} // namespace b

class Shape
{
      public:
	virtual long area() const;
	long colour;
};

struct Named {
	const char *name;
};

struct Square : Shape, Named {
	long side;
	struct Corner {
		int x, y;
	} * corner;
	long area() const override;
};

template <typename T> struct Box {
	long tag;
	T content;
};

long Shape::area() const
{
	return 0;
}

long Square::area() const
{
	return side * side;
}

// struct a::Item: price; struct b::Item: height
CASE long same_name(a::Item *first, b::Item &second)
{
	return first->price + second.height;
}

// struct Square: colour; struct Square: name
CASE long base_members(Square &square)
{
	return square.colour + (square.name != nullptr);
}

// struct Square: corner; struct Square::Corner: y
CASE int nested_class(const Square &square)
{
	return square.corner->y;
}

// struct Box<a::Item>: content.price
CASE long instance(Box<a::Item> *box)
{
	return box->content.price;
}

// struct b::Item: height
CASE long vector_elements(const std::vector<b::Item> &items)
{
	long sum = 0;

	for (const b::Item &item : items)
		sum = sum * 31 + item.height;
	return sum;
}

CASE long virtual_call(const Shape &shape)
{
	return shape.area() + 1;
}

struct Handle {
	long *slot;
	~Handle()
	{
		delete slot;
	}
};

struct View {
	const char *start;
	long length;
};

struct Store {
	virtual ~Store();
	virtual Handle open(long key) = 0;
	virtual a::Item *find(const View &key) = 0;
};

Store::~Store() = default;

long (*volatile weigh)(View key, const View &other);

// struct Store: _vptr; struct a::Item: price; struct View: start; struct View: length
CASE long virtual_result(Store *store, const char *text, long length)
{
	return store->find({ text, length })->price;
}

// struct Store: _vptr; struct Handle: slot; struct View: start; struct View: length
CASE long temporaries_in_one_place(Store *store, const char *text, long length)
{
	store->open(1);
	length = weigh({ text, 1 }, { text, length });
	store->open(length);
	return length;
}

void may_throw(long);

// struct a::Item: weight
CASE long in_handler(a::Item *item)
{
	try {
		may_throw(1);
	} catch (...) {
		return item->weight;
	}
	return 0;
}

__attribute__((weak)) void may_throw(long number)
{
	throw number;
}

int main()
{
}
