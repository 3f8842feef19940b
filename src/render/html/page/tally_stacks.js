/* The flame graphs and the listings of a selection, from the call chains of the table of functions. */

/**
 * @typedef {object} Stacks
 * @property {number[]} own each chain's place
 * @property {number[]} callers each chain's node, or -1 if it was recorded without callers
 * @property {number[]} steps how far each node lies after its parent. The first is the root
 * @property {number[]} calls each node's place
 * @property {[?number, ?string, ...number[]][]} places a listing, an address in it, and frames, the outermost first
 * @property {[string, string, ?string][]} frames a name, its binary, and a shorter name
 *
 * @typedef {object} Call a node of a flame graph
 * @property {number} frame
 * @property {?number} listing
 * @property {?Call} parent
 * @property {?Map<number, Call>} children
 * @property {number} samples
 * @property {number} period
 */

const FINEST_FLAME = 0.02, MOST_FLAME_NODES = 10000; /* as for the whole recording */

/**
 * @param {?Call} parent
 * @param {number} frame
 * @param {?number} listing
 * @returns {Call}
 */
const newCall = (parent, frame, listing) => ({ frame, listing, parent, children: null, samples: 0, period: 0 });

/**
 * @param {Call} parent
 * @param {number} frame
 * @param {?number} listing
 */
function callUnder(parent, frame, listing) {
	const children = parent.children = parent.children || new Map();

	if (!children.has(frame))
		children.set(frame, newCall(parent, frame, listing));
	return /** @type {Call} */ (children.get(frame));
}

/**
 * The tree of functions, callers first. Its nodes are listed with parents first, and have only their own costs.
 * @param {Tally} tally
 */
function callTree(tally) {
	const { own, callers, steps, calls, places } = tally.data.stacks, root = newCall(null, -1, null);
	const chains = tally.ofChains(tally.data.tables.functions), ofNodes = new Array(steps.length).fill(null);
	/** @type {(call: Call, place: number) => Call} */
	const descend = (call, place) => {
		for (let at = 2, frames = places[place]; at < frames.length; at++)
			call = callUnder(call, Number(frames[at]), frames[0]);
		return call;
	};
	/** @type {(node: number) => Call} */
	const callOf = node =>
		node ? ofNodes[node] = ofNodes[node] || descend(callOf(node - steps[node]), calls[node]) : root;

	for (let chain = 0; chain < own.length; chain++) {
		if (!chains.samples[chain] || callers[chain] < 0)
			continue;
		const call = descend(callOf(callers[chain]), own[chain]);

		call.samples += chains.samples[chain];
		call.period += chains.periods[chain];
	}
	const all = [root];

	for (const call of all)
		call.children?.forEach(child => all.push(child));
	return all;
}

/**
 * The same chains from their samples up, as far as they are wide enough to be shown.
 * @param {Call[]} calls
 * @param {number} narrowest a period
 */
function invertedTree(calls, narrowest) {
	const root = newCall(null, -1, null), ends = calls.filter(call => call.samples);
	let walkers = ends.map(end => ({ end, from: end, to: root }));

	while (walkers.length > 0) {
		for (const { end, to } of walkers) {
			to.samples += end.samples;
			to.period += end.period;
		}
		walkers = walkers.filter(({ from, to }) => from.parent && to.period >= narrowest);
		for (const walker of walkers) {
			walker.to = callUnder(walker.to, walker.from.frame, walker.from.listing);
			walker.from = /** @type {Call} */ (walker.from.parent);
		}
	}
	return root;
}

/** @param {Call[]} calls */
function summedTree(calls) {
	for (const { parent, samples, period } of [...calls].reverse()) {
		if (parent) {
			parent.samples += samples;
			parent.period += period;
		}
	}
	return calls[0];
}

/**
 * @param {Tally} tally
 * @param {boolean} isInverted
 * @returns {Flame}
 */
function selectedFlame(tally, isInverted) {
	const names = tally.data.stacks.frames, total = tally.totalWithCallers(), calls = callTree(tally);
	const onePercent = calls.reduce((sum, call) => sum + call.period, 0) / 100;
	const root = isInverted ? invertedTree(calls, FINEST_FLAME * onePercent) : summedTree(calls);
	/** @type {(a: Call, b: Call) => number} */
	const largestFirst = (a, b) => b.period - a.period || (names[a.frame][0] < names[b.frame][0] ? -1 : 1);

	for (let threshold = FINEST_FLAME; ; threshold *= 2) {
		/** @type {FrameData[]} */
		const frames = [];
		/** @type {(call: Call, depth: number) => void} */
		const add = ({ frame, listing, children, samples, period }, depth) => {
			const [name, binary, fitted] = names[frame] || ["all", "", null];

			frames.push([depth, name, binary, Math.round(samples), 100 * period / total, roundedPercent(period, total),
				listing, fitted]);
			[...children ? children.values() : []].filter(child => child.period >= threshold * onePercent)
				.sort(largestFirst).forEach(child => add(child, depth + 1));
		};

		if (root.period > 0)
			add(root, 0);
		if (frames.length <= MOST_FLAME_NODES)
			return { threshold, frames };
	}
}

/**
 * The hottest in the selection first.
 * @param {Tally} tally
 */
function selectedListings(tally) {
	const { own, places } = tally.data.stacks, { periods } = tally.ofChains(tally.data.tables.functions);
	const all = profile.events[tally.event].listings, sums = new Map(all.map(listing => [listing, 0]));

	own.forEach((place, chain) => {
		const listing = places[place][0];

		if (listing !== null && periods[chain])
			sums.set(listing, Number(sums.get(listing)) + periods[chain]);
	});
	return [...all].sort((a, b) => Number(sums.get(b)) - Number(sums.get(a)));
}

/**
 * For each place, the instruction of this listing that it lies in, or -1.
 * @param {Stacks} stacks
 * @param {Listing} listing
 */
function instructionsOfPlaces({ places }, { number, instructions }) {
	const starts = new Map(instructions.map(({ address, index }) => [address, index]));

	return places.map(([listing, address]) => {
		for (let back = 0; listing === number && back < LONGEST_INSTRUCTION; back++) {
			const index = starts.get((BigInt(String(address)) - BigInt(back)).toString(16));

			if (index !== undefined)
				return index;
		}
		return -1;
	});
}

/**
 * Each instruction's own costs, and the periods of the chains that it is a call in.
 * @param {Tally} tally
 * @param {Listing} listing
 */
function sumInstructions(tally, listing) {
	const { own, callers, steps, calls } = tally.data.stacks, chains = tally.ofChains(tally.data.tables.functions);
	const count = listing.instructions.length, instructionOf = instructionsOfPlaces(tally.data.stacks, listing);
	const self = newSums(count), inclusive = new Float64Array(count), lastChain = new Int32Array(count).fill(-1);
	/** For each node, the nearest on its way to the root that is in this listing. */
	const inside = new Int32Array(steps.length);

	for (let node = 1; node < steps.length; node++)
		inside[node] = instructionOf[calls[node]] >= 0 ? node : inside[node - steps[node]];
	for (let chain = 0; chain < own.length; chain++) {
		if (!chains.samples[chain])
			continue;
		if (instructionOf[own[chain]] >= 0)
			addSums(self, instructionOf[own[chain]], chains, chain);
		for (let node = inside[Math.max(0, callers[chain])]; node; node = inside[node - steps[node]]) {
			const call = instructionOf[calls[node]];

			inclusive[call] += lastChain[call] === chain ? 0 : chains.periods[chain];
			lastChain[call] = chain;
		}
	}
	return { self, inclusive };
}

/**
 * @param {Instruction} instruction
 * @param {number} inclusive a period
 * @param {Tally} tally
 */
function selectedNote({ note = "", noteWithoutCalls, plainNote }, inclusive, tally) {
	const rest = noteWithoutCalls ?? note, call = noteWithoutCalls !== undefined && inclusive > 0 &&
		`inclusive ${percentText(roundedPercent(inclusive, tally.totalWithCallers()))} of all`;

	return (plainNote !== undefined && tally.choice.isNarrow ? [call, `in the whole recording: ${rest}`] : [rest, call])
		.filter(Boolean).join("; ");
}

/**
 * @param {Tally} tally
 * @param {Listing} whole
 * @returns {Listing}
 */
function selectedListing(tally, whole) {
	const { self, inclusive } = sumInstructions(tally, whole), all = newSums(1), lines = newSums(whole.source.length);
	const blockSums = newSums(whole.blocks.length), loop = newSums(whole.outerLoops.length);
	const part = newSums(whole.blocks.length);

	for (const { index, source } of whole.instructions) {
		addSums(all, 0, self, index);
		for (let line = source; line >= 0; line = whole.source[line].parent)
			addSums(lines, line, self, index);
	}
	for (const block of whole.blocks) {
		for (let index = block.first; index < block.first + block.count; index++)
			addSums(blockSums, block.index, self, index);
		addSums(part, block.part, blockSums, block.index);
		for (let around = block.loop; around >= 0; around = whole.outerLoops[around])
			addSums(loop, around, blockSums, block.index);
	}
	/** @type {(sums: Sums, index: number) => Cost} */
	const cost = ({ samples, periods }, index) =>
		({ samples: Math.round(samples[index]), percent: roundedPercent(periods[index], all.periods[0]) });
	const blocks = whole.blocks.map(block => ({ ...block, percent: cost(blockSums, block.index).percent }));
	const titles = whole.figures.map(title => title.trim()).join(", ");
	const keepsCounts = whole.edgesAreCounted && !tally.choice.isNarrow;

	return {
		...whole,
		samples: cost(all, 0).samples,
		facts: `${whole.declared || ""} has ${tally.shareText(all.periods[0])} of all samples`,
		caution: [whole.caution, tally.choice.isNarrow && titles && `${titles}: of the whole recording`]
			.filter(Boolean).join(" · "),
		source: whole.source.map(line => ({ ...line, ...cost(lines, line.index) })),
		instructions: whole.instructions.map(each =>
			({ ...each, ...cost(self, each.index), note: selectedNote(each, inclusive[each.index], tally) })),
		headings: whole.headings.map(each => ({ ...each, ...cost(each.kind === "loop" ? loop : part, each.number) })),
		blocks,
		edgesAreCounted: keepsCounts,
		edges: keepsCounts ? whole.edges : whole.edges.map(({ from, to }) =>
			({ from, to, count: 0, heat: Math.min(blocks[from].percent, blocks[to].percent) })),
	};
}
