/* A struct as its cache lines, with each member where it lies. */

const MOST_COLD_LINES = 12; /* in a struct with more, only the lines with samples are drawn */

/**
 * @typedef {object} Cell
 * @property {number} start in bytes
 * @property {number} end
 * @property {?string} name null for a hole
 * @property {number} percent
 * @property {boolean} [isHot] for where there is no percentage
 * @property {Attributes} [attributes]
 */

/**
 * The members of a union overlap, and go below each other.
 * @param {Cell[]} cells
 * @param {number} start of the line, in bytes
 * @param {number} top the hottest cell's percentage
 */
function drawCacheLine(cells, start, top) {
	const size = profile.cacheLine, /** @type {number[]} */ laneEnds = [];
	const pieces = cells.filter(cell => cell.start < start + size && cell.end > start).map(cell => {
		const from = Math.max(cell.start, start) - start, to = Math.min(cell.end, start + size) - start;
		const free = laneEnds.findIndex(end => end <= from), lane = free < 0 ? laneEnds.length : free;

		laneEnds[lane] = to;
		return html(cell.name === null ? ".cell.hole" : ".cell", {
			style: `left:${100 * from / size}%;width:${100 * (to - from) / size}%;--lane:${lane};` +
				(cell.isHot ? "--heat:0.7" : heatStyle(cell.percent, top)),
			title: `${cell.name === null ? "hole" : cell.name}\nbytes ${cell.start} to ${cell.end}` +
				(cell.percent ? `\n${percentText(cell.percent)}` : ""),
			...cell.attributes,
		}, html("span", {}, cell.name), cell.percent > 0 && html("small", {}, percentText(cell.percent)));
	});

	return html(".cache-line", {}, html("span.number", {}, String(start)),
		html(".cells", { style: `--lanes:${Math.max(1, laneEnds.length)}` }, ...pieces));
}

/**
 * Lines in which no member begins or ends, as within a long array, are skipped.
 * @param {Cell[]} cells
 */
function drawStruct(cells) {
	/** @param {Cell[]} some */
	const linesOf = some => [...new Set(some.flatMap(({ start, end }) =>
		[Math.floor(start / profile.cacheLine), Math.ceil(end / profile.cacheLine) - 1]))].sort((a, b) => a - b);
	const sized = cells.filter(cell => cell.end > cell.start), top = topPercent(cells);
	const all = linesOf(sized), warm = linesOf(sized.filter(cell => cell.percent > 0 || cell.isHot));
	const lines = all.length - warm.length > MOST_COLD_LINES ? warm : all;
	/** @param {number} count */
	const gap = count => count > 0 && html(".gap", {}, `⋯ ${counted(count, "line")}`);

	return fill(html(".struct"), {}, [
		...lines.flatMap((line, i) => [gap(line - (i ? lines[i - 1] + 1 : 0)),
			drawCacheLine(sized, line * profile.cacheLine, top)]),
		gap(all[all.length - 1] - (lines.length ? lines[lines.length - 1] : -1)),
	]);
}
