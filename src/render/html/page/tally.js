/*
 * Sums the samples of a selection. They come as hits, each an instruction with its callers, and as moments: what
 * one thread had of one hit in one slice of time. Numbers of one kind come in an array of their own.
 */

/**
 * @typedef {object} Samples
 * @property {number[]} cells four numbers for each run of moments: their slice, span and lane, and how many
 * @property {number[]} steps a moment's hit, less that of the one before it in its cell
 * @property {number[]} samples
 * @property {number} usualPeriod
 * @property {number[]} periods beyond the usual one for each sample; empty if all are 0, as is the next
 * @property {number[]} weights
 * @property {number[]} events of each hit
 * @property {number[]} shades
 * @property {Record<string, RowPaths>} tables
 * @property {Stacks} stacks
 * @property {TypeShares} types
 *
 * @typedef {object} RowPaths how a table's chains count for its rows. A chain is a hit, unless skid split those
 * @property {number[]} [origins] the hit of each chain
 * @property {number[]} [shares] how much of that
 * @property {number[]} own each chain's row, or -1
 * @property {number[]} paths each chain's node: it counts inclusively for the rows from there up to the root
 * @property {number[]} parents of each node
 * @property {number[]} rows
 * @property {number[]} withCallers for each event, the part of its total that inclusive costs are shares of
 *
 * @typedef {{samples: Float64Array, periods: Float64Array}} Sums with --wall, nanoseconds stand for samples
 */

/** @type {Promise<Samples>|undefined} */
let samplesRead;

/** Nothing needs them before the first selection. */
const readSamples = () => samplesRead = samplesRead || readElement("samples");

/**
 * @param {number} count
 * @returns {Sums}
 */
const newSums = count => ({ samples: new Float64Array(count), periods: new Float64Array(count) });

/**
 * @param {Sums} to
 * @param {number} at
 * @param {Sums} from
 * @param {number} index
 */
function addSums(to, at, from, index, share = 1) {
	to.samples[at] += share * from.samples[index];
	to.periods[at] += share * from.periods[index];
}

/**
 * A percentage as hotlens rounds it: a tie goes to the even digit.
 * @param {number} part
 * @param {number} whole
 */
function roundedPercent(part, whole) {
	const percent = whole > 0 ? 100 * part / whole : 0;

	return percent * 8 % 2 === 1 ? 2 * Math.round(percent * 50) / 100 : Number(percent.toFixed(2));
}

class Tally {
	/**
	 * @param {Samples} data
	 * @param {number} event
	 * @param {Choice} choice
	 */
	constructor(data, event, choice) {
		const { lanes, filtered } = choice.timeline;

		this.data = data;
		this.event = event;
		this.choice = choice;
		this.hits = newSums(data.events.length);
		this.weights = new Float64Array(data.events.length);
		/** What percentages are of. As on the command line, the other threads are in it. */
		this.total = 0;
		for (const pieces of [filtered, ...lanes.map(lane => lane.pieces)])
			for (const { shade, slice, span, period } of readPieces(pieces, event))
				this.total += choice.hasShade(shade) ? Math.round(period * choice.partOf(slice, span)) : 0;
		this.addMoments();
		this.isEmpty = !this.hits.samples.some(Boolean);
	}

	addMoments() {
		const { data: { cells, steps, samples, usualPeriod, periods, weights, events, shades }, choice, hits } = this;
		const { lanes, isWall, states } = choice.timeline;
		const isWanted = [...states, ...states].map((_, shade) => choice.hasShade(shade));

		for (let cell = 0, first = 0; cell < cells.length; first += cells[cell + 3], cell += 4) {
			const part = choice.hasThread(lanes[cells[cell + 2]].tid) ? choice.partOf(cells[cell], cells[cell + 1]) : 0;

			for (let at = first, hit = 0; part > 0 && at < first + cells[cell + 3]; at++) {
				hit += steps[at];
				if (events[hit] !== this.event || !isWanted[shades[hit]])
					continue;
				const count = isWall ? 0 : samples[at];
				const period = Math.round(part * (usualPeriod * count + (periods.length > 0 ? periods[at] : 0)));

				hits.samples[hit] += isWall ? period : count;
				hits.periods[hit] += period;
				this.weights[hit] += weights.length > 0 ? weights[at] : 0;
			}
		}
	}

	/** @param {RowPaths} table */
	ofChains({ origins, shares }) {
		if (!origins || !shares)
			return this.hits;
		const chains = newSums(origins.length);

		origins.forEach((hit, chain) => addSums(chains, chain, this.hits, hit, shares[chain]));
		return chains;
	}

	/** @param {number} period */
	shareText(period) {
		return percentText(roundedPercent(period, this.total));
	}

	/** What the functions' inclusive costs are shares of. */
	totalWithCallers() {
		return this.total * this.data.tables.functions.withCallers[this.event];
	}
}

/**
 * @param {Tally} tally
 * @param {string} key
 * @param {number} count of the table's rows
 */
function sumRows(tally, key, count) {
	const table = tally.data.tables[key], { own, paths, parents, rows } = table, chains = tally.ofChains(table);
	const self = newSums(count + 1), nodes = new Float64Array(parents.length), inclusive = new Float64Array(count);

	for (let chain = 0; chain < own.length; chain++) {
		if (!chains.samples[chain])
			continue;
		addSums(self, own[chain] < 0 ? count : own[chain], chains, chain);
		nodes[paths.length > 0 ? paths[chain] : 0] += chains.periods[chain];
	}
	for (let node = nodes.length - 1; node > 0; node--) {
		if (!nodes[node])
			continue;
		inclusive[rows[node]] += nodes[node];
		nodes[parents[node]] += nodes[node];
	}
	return { self, inclusive, withCallers: tally.total * table.withCallers[tally.event] };
}

/**
 * A table with the figures of a selection, and without the rows that have none.
 * @param {Tally} tally
 * @param {string} key
 * @param {SourceTable} whole
 * @returns {SourceTable}
 */
function selectedTable(tally, key, { table, places, hint }) {
	const { isWall } = tally.choice.timeline, keys = table.columns.map(columnKey);
	const { self, inclusive, withCallers } = sumRows(tally, key, table.rows.length);
	const kept = table.rows.flatMap((_, row) => self.samples[row] || inclusive[row] ? [row] : []);
	/** @param {number} percent */
	const share = percent => ({ text: percentText(percent), percent });
	/** @type {Record<string, (row: number) => TableCell>} */
	const figures = {
		self: row => share(roundedPercent(self.periods[row], tally.total)),
		overhead: row => figures.self(row),
		children: row => inclusive[row] ? share(roundedPercent(inclusive[row], withCallers))
			: { text: "N/A", percent: null },
		samples: row => ({ text: isWall ? `${(self.periods[row] / 1e6).toFixed(3)} ms`
			: String(Math.round(self.samples[row])) }),
	};
	const lacking = self.periods[table.rows.length];

	return {
		table: {
			columns: table.columns.map((column, i) =>
				isWall && keys[i] === "samples" ? { ...column, title: "Time" } : column),
			rows: kept.map(row => table.rows[row].map((cell, i) => keys[i] in figures ? figures[keys[i]](row) : cell)),
			count: kept.length,
		},
		places: places.length > 0 ? kept.map(row => places[row]) : [],
		omitted: lacking > 0 ? [`Rows that the page does not hold (${tally.shareText(lacking)} of their own).`] : [],
		hint: hint && `Of the whole recording: ${hint}`,
	};
}

/**
 * An event as the views know it, with the figures of a selection. Each part is summed when it is asked for.
 * @param {Tally} tally
 * @returns {ProfileEvent}
 */
function selectedEvent(tally) {
	const whole = profile.events[tally.event];
	/** @template T @param {() => T} make */
	const once = make => {
		/** @type {T|undefined} */
		let made;

		return () => made = made || make();
	};
	const functions = once(() =>
		selectedTable(tally, "functions", { table: whole.functions, places: [], omitted: [] }));
	const types = once(() => selectedTypes(tally, whole));
	const parts = {
		...Object.fromEntries(Object.keys(tally.data.tables).map(key =>
			[key, () => selectedTable(tally, key, /** @type {any} */ (whole)[key])])),
		functions: () => functions().table,
		omittedFunctions: () => functions().omitted,
		omittedCode: () => whole.omittedCode.map((text, i) => i > 0 ? text : `Of the whole recording: ${text}`),
		listings: () => selectedListings(tally),
		fromCallers: () => selectedFlame(tally, false),
		fromSamples: () => selectedFlame(tally, true),
		types: () => types().types,
		untyped: () => types().untyped,
		omittedTypes: () => types().omitted,
		estimate: () => types().estimate,
	};

	return Object.create(whole, Object.fromEntries(Object.entries(parts).map(([key, make]) =>
		[key, { get: once(/** @type {() => any} */ (make)) }])));
}
