/*
 * Lays out a directed graph in layers, in Sugiyama's manner: edges that close a cycle are turned round, every
 * edge gets a point of its own in each layer that it crosses, and then neighbours pull each other into line.
 */

const LAYER_GAP = 44, NODE_GAP = 24, SWEEPS = 12;

/**
 * @typedef {{width: number, height: number, x: number, y: number, layer: number, above: Box[], below: Box[]}} Box
 *     `x` is its middle and `y` its top
 * @typedef {{from: Box, to: Box, isBackward: boolean, path: Box[]}} Route `path` runs downwards
 */

/**
 * @param {number} width
 * @param {number} height
 * @returns {Box}
 */
const newBox = (width, height, layer = 0) => ({ width, height, x: 0, y: 0, layer, above: [], below: [] });

/**
 * @param {Box[]} boxes
 * @param {Route[]} routes
 */
function assignLayers(boxes, routes) {
	const entered = new Set(), /** @type {Box[]} */ finished = [];

	/** @param {Box} box */
	function visit(box) {
		if (entered.has(box))
			return;
		entered.add(box);
		for (const route of routes.filter(each => each.from === box)) {
			route.isBackward = entered.has(route.to) && !finished.includes(route.to);
			visit(route.to);
		}
		finished.push(box);
	}

	boxes.forEach(visit);
	for (const box of finished.reverse())
		for (const { to } of routes.filter(route => route.from === box && !route.isBackward))
			to.layer = Math.max(to.layer, box.layer + 1);
}

/** @param {Route} route */
function addPath(route) {
	const [upper, lower] = route.isBackward ? [route.to, route.from] : [route.from, route.to];

	route.path = [upper];
	for (let layer = upper.layer + 1; layer <= lower.layer; layer++) {
		const last = route.path[route.path.length - 1], next = layer < lower.layer ? newBox(0, 0, layer) : lower;

		last.below.push(next);
		next.above.push(last);
		route.path.push(next);
	}
}

/**
 * Puts each box as near to the middle of its neighbours as it can be without overlap. Boxes that would overlap
 * move as one run.
 * @param {Box[]} layer
 * @param {(box: Box) => Box[]} neighbours
 */
function settle(layer, neighbours) {
	/** @type {{boxes: Box[], sum: number}[]} */
	const runs = [];
	/** @param {typeof runs[0]} run */
	const shift = run => run.sum / run.boxes.length;
	const wishes = layer.map(box => {
		const near = neighbours(box);

		return { box, x: near.length ? near.reduce((sum, each) => sum + each.x, 0) / near.length : box.x };
	});
	let packed = 0;

	for (const { box, x } of wishes.sort((a, b) => a.x - b.x)) {
		const room = box.width + (box.width ? NODE_GAP : NODE_GAP / 2);
		let run = { boxes: [box], sum: x - (box.x = packed + room / 2) };

		packed += room;
		for (let last; (last = runs[runs.length - 1]) && shift(last) > shift(run); runs.pop())
			run = { boxes: [...last.boxes, ...run.boxes], sum: last.sum + run.sum };
		runs.push(run);
	}
	for (const run of runs)
		for (const box of run.boxes)
			box.x += shift(run);
}

/**
 * Gives the boxes their places and the routes their paths, and returns the size of it all.
 * @param {Box[]} boxes the entry first
 * @param {Route[]} routes
 */
function layOut(boxes, routes) {
	assignLayers(boxes, routes);
	routes.forEach(addPath);
	const all = [...new Set([...boxes, ...routes.flatMap(route => route.path)])];
	const layers = Array.from({ length: Math.max(...boxes.map(box => box.layer)) + 1 },
		(_, layer) => all.filter(box => box.layer === layer));
	let height = NODE_GAP;

	for (let sweep = 0; sweep < SWEEPS; sweep++) {
		layers.forEach(layer => settle(layer, box => box.above));
		[...layers].reverse().forEach(layer => settle(layer, box => [...box.below, ...box.above]));
	}
	for (const layer of layers) {
		const tallest = layer.reduce((most, box) => Math.max(most, box.height), 0);

		for (const box of layer)
			Object.assign(box, { y: height, height: box.width ? box.height : tallest });
		height += tallest + LAYER_GAP;
	}
	const left = all.reduce((least, box) => Math.min(least, box.x - box.width / 2), Infinity) - 2 * NODE_GAP;

	for (const box of all)
		box.x -= left;
	return { width: all.reduce((most, box) => Math.max(most, box.x + box.width / 2), 0) + 2 * NODE_GAP, height };
}
