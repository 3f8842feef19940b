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
	} *corner;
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
