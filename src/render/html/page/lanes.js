/* The rows of the timeline: all threads together, those of one name, and each by itself. */

const MOST_UNGROUPED = 16; /* threads */
const LANE_STEPS = 100; /* of a lane's height */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number[]} tids
 * @property {Piece[]} pieces
 * @property {Lane[]} members of a group; else none
 * @property {boolean} [isMember]
 * @property {SVGElement|Element} [picture] once it is drawn
 */

/**
 * @param {string} name
 * @param {Lane[]} members
 * @returns {Lane}
 */
const laneOfAll = (name, members) =>
	({ name, members, tids: members.flatMap(lane => lane.tids), pieces: members.flatMap(lane => lane.pieces) });

/**
 * Where there are many threads, those of one name are a group.
 * @param {TimelineData} timeline
 * @param {number} event
 */
function lanesOf(timeline, event) {
	/** @type {Map<string, Lane[]>} */
	const byName = new Map();
	const threads = timeline.lanes.map(({ tid, name, pieces }) => ({
		name: `${name} ${tid}`, comm: name, tids: [tid], pieces: readPieces(pieces, event), members: [],
	})).filter(lane => lane.pieces.length > 0);

	for (const lane of threads) {
		const name = threads.length > MOST_UNGROUPED ? lane.comm : lane.name;

		(byName.get(name) || /** @type {Lane[]} */ (byName.set(name, []).get(name))).push(lane);
	}
	const lanes = [...byName].map(([name, members]) => members.length === 1 ? members[0]
		: laneOfAll(`${name} ×${members.length}`, members.map(lane => ({ ...lane, isMember: true }))));
	const busy = new Map(lanes.map(lane => [lane, lane.pieces.reduce((sum, { shade, period }) =>
		sum + (shade < timeline.states.length ? period : 0), 0)]));

	return {
		all: threads.length === 1 ? threads[0] : laneOfAll(counted(threads.length, "thread"), threads),
		lanes: threads.length > 1 ? lanes.sort((a, b) => Number(busy.get(b)) - Number(busy.get(a))) : [],
	};
}

/**
 * @param {TimelineData} timeline
 * @param {number} shade
 */
function shadeClass({ states }, shade) {
	return `${states[shade % states.length]}${shade >= states.length ? " idle" : ""}`;
}

/**
 * For each shade that a lane has, its period in each slice.
 * @param {TimelineData} timeline
 * @param {Lane} lane
 */
function periodsOf({ slices }, { pieces }) {
	/** @type {Float64Array[]} */
	const shades = [];

	for (const { shade, slice, span, period } of pieces) {
		const periods = shades[shade] = shades[shade] || new Float64Array(slices);

		for (let at = slice; slice >= 0 && at < slice + span; at++)
			periods[at] += period / span;
	}
	return shades;
}

/**
 * The shades lie on top of each other, running time lowest.
 * @param {TimelineData} timeline
 * @param {Lane} lane
 * @param {number} least the period that fills a slice, unless the lane has more somewhere
 */
function drawLane(timeline, lane, least) {
	const { slices } = timeline, shades = periodsOf(timeline, lane), below = new Float64Array(slices);
	const totals = below.map((_, at) => shades.reduce((sum, periods) => sum + periods[at], 0));
	/* One thread cannot have more than a slice's time: that is only where its samples fell. */
	const top = lane.members.length > 0 ? Math.max(least, ...totals) : least;
	/** @param {number} period */
	const level = period => Math.min(LANE_STEPS, Math.ceil(LANE_STEPS * period / top));

	return svg("svg", { viewBox: `0 0 ${slices} ${LANE_STEPS}`, preserveAspectRatio: "none" },
		...shades.map((periods, shade) => {
			let path = "";

			for (let first = 0, end = 1; first < slices; first = end++) {
				const low = level(below[first]), high = level(below[first] + periods[first]);

				while (end < slices && level(below[end]) === low && level(below[end] + periods[end]) === high)
					end++;
				path += high > low ? `M${first} ${LANE_STEPS - low}v${low - high}H${end}v${high - low}z` : "";
			}
			periods.forEach((period, at) => below[at] += period);
			return svg("path", { class: shadeClass(timeline, shade), d: path });
		}));
}
