// A library with C++ names and a base class.
namespace pricing {
struct Named {
	const char *name;
	long uses;
};

template <typename T> struct Curve : Named {
	T points[16];
	T at(int index);
};

template <typename T> T Curve<T>::at(int index)
{
	uses++;
	return points[index] * points[0];
}

template struct Curve<double>;
}
