/* The types and members of a selection. */

/**
 * @typedef {object} TypeShares
 * @property {number[]} pools of each hit: one for all that differ only in callers or threads
 * @property {number[][]} shares a pool, a part of it and that part's class; for a type that the page has, also
 *   that, its member, the member's use, and whether it reads and writes
 * @property {(?string)[]} classes null for that of the types
 * @property {{address: string, listing: ?number, place: string}[][][][]} uses by event, type and member
 *
 * @typedef {{samples: number, period: number, reads: number, writes: number, weight: number}} DataCost
 */

const MOST_USES = 12; /* of one member, as for the whole recording */

/** @returns {DataCost} */
const noCost = () => ({ samples: 0, period: 0, reads: 0, writes: 0, weight: 0 });

/**
 * @param {Tally} tally
 * @param {HotType[]} types
 */
function sumMembers(tally, types) {
	const { pools, shares, classes } = tally.data.types, sums = newSums(pools.length);
	const weights = new Float64Array(pools.length), ofClasses = classes.map(() => 0);
	const members = types.map(type => type.members.map(() =>
		({ ...noCost(), uses: /** @type {Map<number, DataCost>} */ (new Map()) })));
	let divided = 0;

	pools.forEach((pool, hit) => {
		addSums(sums, pool, tally.hits, hit);
		weights[pool] += tally.weights[hit];
	});
	for (const [pool, share, kind, type, member, use, reads, writes] of shares) {
		if (!sums.samples[pool])
			continue;
		const period = share * sums.periods[pool];
		/** @param {DataCost} cost */
		const add = cost => {
			cost.samples += share * sums.samples[pool];
			cost.period += period;
			cost.reads += reads * period;
			cost.writes += writes * period;
			cost.weight += share * weights[pool];
			return cost;
		};

		divided += share < 1 ? period : 0;
		if (type === undefined) {
			ofClasses[kind] += period;
			continue;
		}
		const { uses } = members[type][member];

		for (let row = member; row; row = types[type].members[row].parent)
			add(members[type][row]);
		add(members[type][0]);
		if (use >= 0)
			uses.set(use, add(uses.get(use) || noCost()));
	}
	return { members, ofClasses, divided };
}

/**
 * @param {Tally} tally
 * @param {HotType} whole
 * @param {ReturnType<typeof sumMembers>["members"][0]} costs
 * @param {TypeShares["uses"][0][0]} places
 * @returns {HotType}
 */
function selectedType(tally, whole, costs, places) {
	const all = costs[0].period, percent = roundedPercent(all, tally.total);
	const hasLatency = whole.titles.some(title => title.includes("Latency"));
	/** @type {(cost: DataCost, others: (figures: number) => string[]) => DataRow} */
	const row = ({ samples, period, reads, writes, weight }, others) => {
		const figures = [...[reads, writes].map(part => part > 0 ? roundedPercent(part, all).toFixed(2) : ""),
			...hasLatency ? [weight > 0 ? (weight / samples).toFixed(1) : ""] : []];

		return { samples: Math.round(samples), percent: roundedPercent(period, all),
			cells: [...figures, ...others(figures.length)] };
	};

	return {
		...whole,
		percent,
		cost: `${amountText(Math.round(costs[0].samples))}, ${percentText(percent)}`,
		members: whole.members.map((member, i) => member.declaration === null ? member : {
			...member,
			...row(costs[i], figures => member.cells.slice(figures)),
			useCount: costs[i].uses.size,
			uses: [...costs[i].uses].sort(([a, first], [b, second]) => second.period - first.period || a - b)
				.slice(0, MOST_USES)
				.map(([use, cost]) => ({ ...places[i][use], ...row(cost, () => [places[i][use].place]) })),
		}),
	};
}

/**
 * @param {Tally} tally
 * @param {ProfileEvent} whole
 */
function selectedTypes(tally, whole) {
	const { classes, uses } = tally.data.types, { members, ofClasses, divided } = sumMembers(tally, whole.types);
	const lacking = ofClasses[classes.indexOf(null)];

	return {
		types: whole.types.map((type, i) => selectedType(tally, type, members[i], uses[tally.event][i])),
		untyped: classes.flatMap((name, i) =>
			name !== null && ofClasses[i] > 0 ? [{ name, percent: roundedPercent(ofClasses[i], tally.total) }] : []),
		omitted: lacking > 0 ? [`Types that are cold in the whole recording (${tally.shareText(lacking)}).`] : [],
		estimate: divided > 0 && tally.choice.isNarrow ? `${tally.shareText(divided)} was sampled where paths ` +
			"join. The page divides that among the instructions before as in the whole recording, and the command " +
			"above as in the selection." : "",
	};
}
