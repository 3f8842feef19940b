/* The control-flow graph of a function or, of a large one, the part around the selected instruction. */

const MOST_BLOCKS = 40, MOST_PLAIN_EDGES = 4;
const BLOCK_LINES = 5, BLOCK_WIDTH = 290, BLOCK_LINE_HEIGHT = 16;

/** @typedef {Listing["blocks"][0]} Block */

/**
 * An interpreter has a jump through a table in every handler, and to draw them all shows nothing. So of the edges
 * from such jumps, each block keeps the hottest that leads to it.
 * @param {Listing} listing
 */
function drawableEdges({ blocks, edges }) {
	const fans = blocks.map(() => 0), hottest = new Map();
	/** @param {typeof edges[0]} edge */
	const isOfTable = edge => fans[edge.from] > MOST_PLAIN_EDGES;

	for (const edge of edges)
		fans[edge.from]++;
	for (const edge of edges.filter(isOfTable)) {
		const rival = hottest.get(edge.to) || edge;

		hottest.set(edge.to, (edge.heat - rival.heat || blocks[edge.from].percent - blocks[rival.from].percent) > 0 ?
			edge : rival);
	}
	return edges.filter(edge => !isOfTable(edge) || hottest.get(edge.to) === edge);
}

/**
 * Grows from `centre` towards the heat, looking one step ahead so that a cold block does not hide a hot one.
 * @param {Listing} listing
 * @param {Listing["edges"]} edges
 * @param {Block} centre
 */
function chooseBlocks({ blocks }, edges, centre) {
	/** @type {Block[][]} */
	const neighbours = blocks.map(() => []);
	const chosen = new Set([centre]), frontier = new Set();
	/** @param {Block} block */
	const isFree = block => !chosen.has(block);

	for (const { from, to } of edges) {
		neighbours[from].push(blocks[to]);
		neighbours[to].push(blocks[from]);
	}
	const appeal = blocks.map(block => block.percent + topPercent(neighbours[block.index]) / 4);

	for (const block of chosen) {
		neighbours[block.index].forEach(each => frontier.add(each));
		const next = largest([...frontier].filter(isFree), each => appeal[each.index]) ||
			largest(blocks.filter(each => isFree(each) && each.percent > 0), each => each.percent);

		if (next && chosen.size < MOST_BLOCKS)
			chosen.add(next);
	}
	return blocks.filter(block => chosen.has(block));
}

/**
 * The hottest instructions of a block and its last, in their order.
 * @param {Listing} listing
 * @param {Block} block
 */
function blockLines(listing, { first, count }) {
	const all = listing.instructions.slice(first, first + count);
	const hottest = all.slice(0, -1).sort((a, b) => b.percent - a.percent).slice(0, BLOCK_LINES - 1);

	return all.filter((each, i) => i === count - 1 || hottest.includes(each));
}

/**
 * @param {Listing} listing
 * @param {Block} block
 * @param {Box} box
 * @param {{top: number, hiddenEdges: number}} about
 */
function drawBlock(listing, block, box, { top, hiddenEdges }) {
	const lines = blockLines(listing, block), hottest = largest(lines, each => each.percent) || lines[0];
	const source = listing.source[hottest.source], more = block.count - lines.length;
	/** @param {string} view */
	const href = view => linkTo({ view, listing: listing.number, address: hottest.address });

	return html(".block", {
		style: `left:${box.x - box.width / 2}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`,
	},
	html("a.head", { href: href("code"), style: heatStyle(block.percent, top), title: source && source.text.trim() },
		html("b", {}, addressText(listing.instructions[block.first])),
		html("span", {}, source && placeText(source)),
		html("b", {}, block.percent > 0 && percentText(block.percent))),
	...lines.map(each => html("", { class: each.samples ? null : "faint" }, instructionText(listing, each))),
	(more > 0 || hiddenEdges > 0) && html(".more", {}, html("span", {}, more > 0 && `and ${more} more`),
		hiddenEdges > 0 && html("a", { href: href("graph"), title: "Draw the graph around this block" },
			`${counted(hiddenEdges, "edge")} not drawn`)));
}

/**
 * Edges leave and enter a box side by side, in the order of where they lead.
 * @param {Route} route
 * @param {Route[]} routes
 * @param {0|-1} end its upper or its lower
 */
function portOf(route, routes, end) {
	/** @type {(each: Route, step: number) => Box} */
	const boxAt = ({ path }, step) => path[end ? path.length - 1 - step : step];
	const box = boxAt(route, 0);
	const sharing = routes.filter(each => each.path.length > 1 && boxAt(each, 0) === box)
		.sort((a, b) => boxAt(a, 1).x - boxAt(b, 1).x);

	return box.x + box.width * 0.7 * ((sharing.indexOf(route) + 1) / (sharing.length + 1) - 0.5);
}

/**
 * The line of an edge, the tip of its arrow, and where its label goes.
 * @param {Route} route
 * @param {Route[]} routes
 */
function shapeOf(route, routes) {
	const { path } = route, upper = path[0], lower = path[path.length - 1];

	if (path.length === 1) {
		const x = upper.x + upper.width / 2, y = upper.y + upper.height - 10;

		return { line: `M${x} ${y}c26 0 26 ${20 - upper.height} 6 ${20 - upper.height}`,
			tip: `M${x} ${upper.y + 10}l9 -5v10z`, x: x + 18, y: upper.y + upper.height / 2 };
	}
	const start = portOf(route, routes, 0), finish = portOf(route, routes, -1), bottom = upper.y + upper.height;
	const xs = path.map((box, i) => i === 0 ? start : box === lower ? finish : box.x);
	const steps = path.slice(1).map((box, i) => {
		const middle = box.y - LAYER_GAP / 2, end = box === lower && !route.isBackward ? box.y - 6 : box.y;

		return `V${box.y - LAYER_GAP + 6}C${xs[i]} ${middle} ${xs[i + 1]} ${middle} ${xs[i + 1]} ${end}`;
	});

	return {
		line: `M${start} ${route.isBackward ? bottom + 6 : bottom}${steps.join("")}`,
		tip: route.isBackward ? `M${start} ${bottom}l5 9h-10z` : `M${finish} ${lower.y}l5 -9h-10z`,
		...route.isBackward ? { x: finish, y: lower.y - 5 } : { x: start, y: bottom + 13 },
	};
}

/**
 * @param {(Route & {edge: Listing["edges"][0]})[]} routes
 * @param {{width: number, height: number}} size
 */
function drawEdges(routes, size) {
	const top = routes.reduce((most, { edge }) => Math.max(most, edge.heat), 0);

	return svg("svg", size, ...[...routes].sort((a, b) => a.edge.heat - b.edge.heat).map(route => {
		const { line, tip, x, y } = shapeOf(route, routes), { heat, count } = route.edge;

		return svg("g", { class: heat > 0 ? "edge hot" : "edge", style: heatStyle(heat, top) },
			svg("path", { d: line, class: route.isBackward ? "line backward" : "line" }),
			svg("path", { d: tip }),
			count > 0 && svg("text", { x: x + 6, y }, countText(count)));
	}));
}

/**
 * @param {Listing} listing
 * @param {Block[]} blocks
 * @param {Listing["edges"]} edges
 */
function drawGraph(listing, blocks, edges) {
	const shown = new Set(blocks.map(block => block.index)), top = topPercent(listing.blocks);
	const drawn = new Set(edges.filter(({ from, to }) => shown.has(from) && shown.has(to)));
	const nodes = blocks.map(block => {
		const hiddenEdges = listing.edges.filter(edge =>
			(edge.from === block.index || edge.to === block.index) && !drawn.has(edge)).length;
		const lines = 1 + Math.min(block.count, BLOCK_LINES) + Number(block.count > BLOCK_LINES || hiddenEdges > 0);

		return { block, hiddenEdges, box: newBox(BLOCK_WIDTH, lines * BLOCK_LINE_HEIGHT + 10) };
	});
	const boxes = new Map(nodes.map(({ block, box }) => [block.index, box]));
	const routes = [...drawn].flatMap(edge => {
		const from = boxes.get(edge.from), to = boxes.get(edge.to);

		return from && to ? [{ edge, from, to, isBackward: false, path: [] }] : [];
	});
	const size = layOut([...boxes.values()], routes);

	return html(".graph", { style: `width:${size.width}px;height:${size.height}px` }, drawEdges(routes, size),
		...nodes.map(({ block, box, hiddenEdges }) => drawBlock(listing, block, box, { top, hiddenEdges })));
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showGraph(scene) {
	const { listing } = scene, instruction = listing && instructionAt(listing, scene.place);

	if (!listing || !instruction)
		return showNoCode(scene);
	const centre = listing.blocks.filter(block => block.first <= instruction.index).slice(-1)[0];
	const edges = drawableEdges(listing), blocks = chooseBlocks(listing, edges, centre);
	const graph = drawGraph(listing, blocks, edges);
	const elements = [...graph.querySelectorAll(".block")], selected = elements[blocks.indexOf(centre)];
	let scale = 1;

	/** @param {number} factor */
	function zoom(factor) {
		scale = Math.max(0.1, Math.min(2, scale * factor));
		graph.style.setProperty("zoom", String(scale));
		selected.scrollIntoView({ block: "center", inline: "center" });
	}

	/** @type {(title: string, factor: number) => HTMLElement} */
	const zoomButton = (title, factor) => html("button.button", { click: () => zoom(factor) }, title);

	fill(scene.main, {}, [
		listingTitle(listing, zoomButton("Zoom out", 1 / 1.4), zoomButton("Zoom in", 1.4)),
		html(".scroll", {}, graph),
		html("footer", {}, `${blocks.length} of ${counted(listing.blocks.length, "block")}. `,
			listing.edgesAreCounted ? `Edges are counted from ${listing.isTraced ? "traced bursts" : "branch stacks"}.`
				: `${listing.figures.length > 0 ? "In a selection" : "Without branch stacks"}, ` +
					"an edge is drawn as hot as the colder of its ends.",
			" Dashed edges close a loop."),
	]);
	selected.classList.add("selected");
	zoom(1);
	return {
		search(text) {
			const found = elements.filter(each => each.classList.toggle("match", holds(text, each.textContent)));

			return counted(found.length, "block");
		},
	};
}
