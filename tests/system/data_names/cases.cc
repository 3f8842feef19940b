// Before each function: names that it must give. It may also give other parts of the same containers.
#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#define CASE extern "C" __attribute__((noinline, used))

namespace app
{
struct Edge {
	long target, weight;
};

struct Entry {
	long hits, age;
};

struct Graph {
	long id;
	std::vector<Edge> edges;
	std::vector<std::vector<int>> neighbours;
	std::array<int, 32> degrees;
	std::unique_ptr<float[]> ranks;
	std::unique_ptr<Entry> owned;
	std::shared_ptr<Entry> shared;
	std::atomic<long> visits;
	std::optional<long> limit;
};

class Parser
{
public:
	long line;
	std::vector<int> stack;
	std::string text;
	std::vector<std::string> words;
	std::deque<long> pending;
};

struct Cache {
	long size;
	std::map<long, Entry> index;
	std::unordered_map<long, Entry> table;
	std::list<Entry> recent;
	std::set<long> seen;
};

template <typename T> struct Pool {
	struct Chunk {
		long used;
		T *items;
	};
};

std::vector<double> totals;
} // namespace app

namespace a
{
struct Item {
	long size;
	int *parts;
};
} // namespace a

namespace b
{
struct Item {
	long size;
	int *parts;
};
} // namespace b

using namespace app;

// Graph.edges[].weight; Graph.edges (pointer)
CASE long vector_element(Graph &graph, long i)
{
	return graph.edges[i].weight;
}

// Graph.edges[].target
CASE long vector_loop(const Graph &graph)
{
	for (const Edge &edge : graph.edges)
		if (edge.target > 99)
			return 1;
	return 0;
}

// Parser.stack (length); Parser.stack[]
CASE int vector_back(Parser &parser)
{
	return parser.stack.back();
}

// Parser.stack (capacity)
CASE long vector_capacity(Parser &parser)
{
	return static_cast<long>(parser.stack.capacity());
}

// Graph.neighbours[][]; Graph.neighbours[] (pointer)
CASE int nested_vectors(Graph &graph, long i, long j)
{
	return graph.neighbours[i][j];
}

// Graph.degrees[]
CASE int array_element(Graph &graph, long i)
{
	return graph.degrees[i];
}

// Graph.ranks; Graph.ranks[]
CASE float unique_array(Graph &graph, long i)
{
	return graph.ranks[i];
}

// Graph.owned; Graph.shared; Entry.hits; Entry.age
CASE long smart_pointers(Graph &graph)
{
	return graph.owned->hits + graph.shared->age;
}

// Graph.shared (reference count)
CASE long shared_count(Graph &graph)
{
	return graph.shared.use_count();
}

// Graph.visits; Graph.limit
CASE long wrappers(Graph &graph)
{
	return graph.visits.load() + graph.limit.value_or(0);
}

// Parser.text[]
CASE char string_character(Parser &parser, long i)
{
	return parser.text[i];
}

// Parser.text (length)
CASE long string_length(Parser &parser)
{
	return static_cast<long>(parser.text.size());
}

// Parser.words[][]
CASE char string_in_vector(Parser &parser, long i, long j)
{
	return parser.words[i][j];
}

// Parser.pending[]
CASE long deque_element(Parser &parser, long i)
{
	return parser.pending[i];
}

// Cache.index (node); Cache.index (node).first
CASE long map_lookup(Cache &cache, long key)
{
	return cache.index.lower_bound(key) != cache.index.end();
}

// Cache.index (node)
CASE long map_loop(Cache &cache)
{
	long sum = 0;

	for (const auto &pair : cache.index)
		sum += pair.second.age;
	return sum;
}

// Cache.table (buckets); Cache.table (node); Cache.table (node).first; Cache.table (node).second.hits
CASE __attribute__((flatten)) long hash_lookup(Cache &cache, long key)
{
	auto found = cache.table.find(key);

	return found == cache.table.end() ? 0 : found->second.hits;
}

// Cache.recent (node); Cache.recent (node).age
CASE long list_loop(Cache &cache)
{
	long sum = 0;

	for (const Entry &entry : cache.recent)
		sum += entry.age;
	return sum;
}

// Cache.seen (length); Cache.table (length); Cache.recent (length)
CASE long lengths(Cache &cache)
{
	return static_cast<long>(cache.seen.size() + cache.table.size() + cache.recent.size());
}

// totals[]
CASE double global_vector(long i)
{
	return totals[i];
}

// values[] in vector_parameter; values (pointer) in vector_parameter
CASE int vector_parameter(const std::vector<int> &values, long i)
{
	return values[i];
}

// Parser.stack[]; Parser.stack (pointer)
CASE int followed_container(const std::vector<int> &values, long i)
{
	return values[i] + 1;
}

// Parser.text[]
CASE char followed_view(std::string_view view, long i)
{
	return view[i];
}

CASE int calls_those(Parser &parser, long i)
{
	return followed_container(parser.stack, i) + followed_view(parser.text, i) + 1;
}

// Pool::Chunk.items[]
CASE int template_goes_without_arguments(Pool<int>::Chunk &chunk, long i)
{
	return chunk.items[i];
}

// a::Item.parts[]; b::Item.size
CASE long namesakes_keep_their_namespaces(a::Item &one, b::Item &other, long i)
{
	return one.parts[i] + other.size;
}

int main()
{
	/* clang describes a class where it is constructed. */
	static Graph graph;
	static Parser parser;
	static Cache cache;

	graph.edges.emplace_back();
	graph.neighbours.emplace_back();
	graph.shared = std::make_shared<Entry>();
	parser.pending.push_back(cache.index[1].age + cache.table[2].age);
	cache.recent.emplace_back();
}
