/*
 * LLVM's own entry points trust their input: a short name can recurse without end, or spell out gigabytes. So
 * its parser is used directly, with a limit on depth, and a name is measured before it is printed.
 */
#include <llvm/Demangle/ItaniumDemangle.h>

extern "C" {
#include "base/arena.h"
#include "binary/symbols/demangle_llvm.h"
}

namespace
{

using namespace llvm::itanium_demangle;

constexpr unsigned DEEPEST = 512;
constexpr size_t LARGEST_COST = 1 << 20;

struct Allocator {
	struct arena memory = {};

	~Allocator()
	{
		arena_deinit(&memory);
	}

	template <class Kind, class... Arguments> Kind *makeNode(Arguments &&...arguments)
	{
		return new (arena_alloc(&memory, 1, sizeof(Kind)))
			Kind(std::forward<Arguments>(arguments)...);
	}

	void *allocateNodeArray(size_t count)
	{
		return arena_alloc(&memory, count + 1, sizeof(Node *));
	}
};

/* Every cycle of the grammar passes through one of these rules. */
struct Parser : AbstractManglingParser<Parser, Allocator> {
	using Base = AbstractManglingParser<Parser, Allocator>;
	using Base::Base;

	unsigned depth = 0;

#define LIMIT_DEPTH_OF(rule) \
	template <class... Arguments> Node *rule(Arguments... arguments) \
	{ \
		ScopedOverride<unsigned> deeper(depth, depth + 1); \
		return depth > DEEPEST ? nullptr : Base::rule(arguments...); \
	}
	LIMIT_DEPTH_OF(parseBracedExpr)
	LIMIT_DEPTH_OF(parseEncoding)
	LIMIT_DEPTH_OF(parseExpr)
	LIMIT_DEPTH_OF(parseName)
	LIMIT_DEPTH_OF(parseQualifiedType)
	LIMIT_DEPTH_OF(parseTemplateArg)
	LIMIT_DEPTH_OF(parseTemplateParamDecl)
	LIMIT_DEPTH_OF(parseType)
};

/* Adds up, roughly and from above, the nodes and characters that printing goes through. */
struct Measure {
	size_t cost = 0, longest_pack = 1;
	unsigned depth = 0;

	void add(const Node *node)
	{
		ScopedOverride<unsigned> deeper(depth, depth + 1);

		cost += depth > DEEPEST ? LARGEST_COST : 1;
		if (node && cost < LARGEST_COST)
			node->visit([this](const auto *kind) { add_parts(kind); });
	}

	void add(NodeArray nodes)
	{
		for (size_t i = 0; i < nodes.size() && cost < LARGEST_COST; i++)
			add(nodes[i]);
	}

	template <class Part> void add_part([[maybe_unused]] Part part)
	{
		if constexpr (std::is_same_v<Part, std::string_view>)
			cost += part.size();
		else if constexpr (std::is_convertible_v<Part, const Node *> ||
				   std::is_same_v<Part, NodeArray>)
			add(part);
	}

	void add_parts(const ForwardTemplateReference *reference)
	{
		add(reference->Ref);
	}

	void add_parts(const ParameterPack *pack)
	{
		pack->match([this](NodeArray elements) {
			longest_pack = std::max(longest_pack, elements.size());
			add(elements);
		});
	}

	template <class Kind> void add_parts(const Kind *node)
	{
		constexpr bool repeats = std::is_same_v<Kind, ParameterPackExpansion> ||
					 std::is_same_v<Kind, SizeofParamPackExpr> ||
					 std::is_same_v<Kind, FoldExpr>;
		size_t before = cost;

		node->match([this](auto... parts) { (this->add_part(parts), ...); });
		if (repeats && cost < LARGEST_COST)
			cost = before + (cost - before) * longest_pack;
	}
};

} // namespace

char *demangle_with_llvm(const char *name, bool with_parameters)
{
	Parser parser(name, name + std::strcspn(name, "."));
	const Node *tree = parser.parse(with_parameters);
	Measure measure;
	OutputBuffer text;

	measure.add(tree);
	if (!tree || measure.cost >= LARGEST_COST)
		return nullptr;
	tree->print(text);
	text += '\0';
	return text.getBuffer();
}
