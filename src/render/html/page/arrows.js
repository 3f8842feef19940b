/* The arrows of jumps, in a gutter beside the instructions. */

const LANES = 6, LANE_WIDTH = 7, GUTTER = (LANES + 2) * LANE_WIDTH;
const LONGEST_ARROW = 80; /* rows; a longer one is drawn only while one of its ends is selected */

/** @typedef {{from: number, to: number, lane: number}} Arrow its ends are rows; lane LANES is for the selected */

/**
 * Short jumps get the inner lanes, so that nested loops look nested. Jumps to one target share a lane.
 * @param {{from: number, to: number}[]} jumps
 * @returns {Arrow[]}
 */
function assignLanes(jumps) {
	/** @type {Map<number, number>[]} for each lane, the target that a row is taken for */
	const taken = Array.from({ length: LANES }, () => new Map());

	return jumps.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from)).map(({ from, to }) => {
		const length = Math.abs(to - from) + 1;

		if (length > LONGEST_ARROW)
			return { from, to, lane: LANES };
		const rows = Array.from({ length }, (_, i) => Math.min(from, to) + i);
		const lane = taken.findIndex(owners => rows.every(row => !owners.has(row) || owners.get(row) === to));

		for (const row of lane < 0 ? [] : rows)
			taken[lane].set(row, to);
		return { from, to, lane: lane < 0 ? LANES : lane };
	});
}

/**
 * @param {Arrow[]} arrows
 * @param {number} first the rows in sight
 * @param {number} end
 * @param {number} selected a row
 */
function drawArrows(arrows, first, end, selected) {
	/** @param {number} row */
	const y = row => (Math.max(-1, Math.min(row, end + 1) - first) + 0.5) * ROW_HEIGHT + 0.5;
	/** @param {Arrow} arrow */
	const isSelected = arrow => arrow.from === selected || arrow.to === selected;
	const inSight = arrows.filter(({ from, to }) => Math.min(from, to) < end && Math.max(from, to) >= first);
	const paths = [...inSight.filter(arrow => arrow.lane < LANES && !isSelected(arrow)), ...inSight.filter(isSelected)];

	return svg("svg", { class: "arrows", width: GUTTER, height: (end - first) * ROW_HEIGHT }, ...paths.map(arrow =>
		svg("path", {
			class: isSelected(arrow) ? "selected" : arrow.to <= arrow.from ? "backward" : null,
			d: `M${GUTTER - 2} ${y(arrow.from)}H${GUTTER - (arrow.lane + 1.5) * LANE_WIDTH}V${y(arrow.to)}` +
				`H${GUTTER - 2}m-4 -3l4 3l-4 3`,
		})));
}
