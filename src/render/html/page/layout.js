/* Cache lines that threads fight over, and better orders for the hot structs. */

/**
 * @typedef {{name: string, file: ?string, line: number, address: string, listing: ?number, percent: number}} CodePlace
 * @typedef {CodePlace & {before: number[], after: number[], members: string[]}} Region
 *
 * @typedef {object} AdvisedMember
 * @property {string} name
 * @property {number} before its offset
 * @property {number} after
 * @property {number} size
 * @property {number} bitOffset
 * @property {number} bitSize
 * @property {boolean} isHot
 *
 * @typedef {object} Advice
 * @property {string} name
 * @property {number} samples
 * @property {number} percent
 * @property {string} summary
 * @property {boolean} changes
 * @property {{size: number, holes: number}} before
 * @property {{size: number, holes: number}} after
 * @property {?string} declaration
 * @property {number} regionCount
 * @property {Region[]} regions
 * @property {AdvisedMember[]} members
 * @property {string[]} notes
 *
 * @typedef {{data: string, offset: number, size: number, writes: boolean, isTrulyShared: boolean}} Access
 * @typedef {CodePlace & Access & {thread: string, tid: number, hitm: number}} Party
 * @typedef {Cost & {title: string, remedy: string, lineCount: number, partyCount: number, parties: Party[]}} Contention
 * @typedef {{sharingNote: ?string, contention: Contention[], advice: Advice[], omitted: string[]}} Layout
 */

/**
 * The links are into the first event's listings.
 * @param {CodePlace} code
 */
function placeLink({ name, file, line, address, listing }) {
	return html("span", {}, codeLink(name, listing, { event: null, address }),
		file && html("span.faint", {}, ` ${file}:${line}`));
}

/**
 * @param {(string|false)[]} heads a column whose head is false is left out
 * @param {Child[][]} rows
 * @param {number} count of all the rows that there are
 */
function drawTable(heads, rows, count) {
	/** @type {(tag: string, cells: Child[]) => HTMLElement} */
	const drawRow = (tag, cells) => html("tr", {}, ...cells.map((cell, i) => heads[i] && html(tag, {}, cell)));

	return html("table", {}, drawRow("th", heads), ...rows.map(cells => drawRow("td", cells)),
		count > rows.length && html("caption", {}, `Left out: ${counted(count - rows.length, "more row")}.`));
}

/**
 * @param {string} title
 * @param {Cost} cost
 * @param {string|false} more
 */
function adviceTitle(title, { percent, samples }, more) {
	const facts = [percentText(percent), counted(samples, "sample"), more].filter(Boolean);

	return html("h2", {}, title, html("small.faint", {}, facts.join(" · ")));
}

/** @param {Contention} line */
function drawContention(line) {
	const { parties } = line, hasHitm = parties.some(party => party.hitm);

	return html("section", {},
		adviceTitle(line.title, line, line.lineCount > 1 && `${counted(line.lineCount, "line")} like this`),
		html("p", {}, line.remedy),
		drawStruct(parties.map(({ offset, size, tid, percent }) => (
			{ start: offset, end: offset + size, name: `thread ${tid}`, percent }))),
		drawTable(["Cost", "Offset", "Access", "Sharing", hasHitm && "HITM", "Thread", "Data", "Code"],
			parties.map(party => [percentText(party.percent), String(party.offset), party.writes ? "writes" : "reads",
				String(party.isTrulyShared), countText(party.hitm), `${party.thread} ${party.tid}`, party.data,
				placeLink(party)]), line.partyCount));
}

/**
 * @param {Advice} advice
 * @param {"before"|"after"} when
 */
function drawOrder(advice, when) {
	const { size, holes } = advice[when];
	const cells = advice.members.map(member => {
		const start = member[when] + member.bitOffset / 8, end = start + (member.bitSize / 8 || member.size);

		return { start, end, name: member.name, percent: 0, isHot: member.isHot };
	});

	return html("", {},
		html("h3", {}, `${when === "before" ? "Today" : "Advised"}: ${counted(size, "byte")}, ${holes} in holes`),
		drawStruct(cells.sort((a, b) => a.start - b.start)));
}

/** @param {Advice} advice */
function drawAdvice(advice) {
	/** @param {number[]} lines */
	const linesText = ([aligned, average]) => `${aligned.toFixed(0)} (${average.toFixed(1)})`;

	return html("section", {},
		adviceTitle(advice.name, advice, counted(advice.before.size, "byte")),
		html("p", {}, advice.summary),
		advice.changes && drawOrder(advice, "before"),
		advice.changes && drawOrder(advice, "after"),
		advice.regionCount > 0 && drawTable(["Cost", "Lines today", advice.changes && "Lines after", "Code", "Members"],
			advice.regions.map(region => [percentText(region.percent), linesText(region.before),
				linesText(region.after), placeLink(region), region.members.join(", ")]), advice.regionCount),
		...advice.notes.map(note => html("p", {}, note)),
		advice.declaration && html("details", {}, html("summary", {}, "The new declaration"),
			html("pre", {}, advice.declaration)));
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showLayout({ main }) {
	const { contention, advice, sharingNote, omitted } = profile.layout;
	const sections = [...contention.map(drawContention), ...advice.map(drawAdvice)];

	fill(main, {}, [
		html(".scroll.prose", {}, ...sections, html("p.faint", {}, advice.length ?
			`Lines are cache lines of ${profile.cacheLine} bytes, of one object that starts on a line ` +
				"(and of one that lies anywhere). " : "No struct has enough samples. ", sharingNote)),
		omissions(omitted),
	]);
	return {
		search(text) {
			for (const section of sections)
				section.hidden = text !== "" && !holds(text, section.textContent);
			return counted(sections.filter(section => !section.hidden).length, "section");
		},
	};
}
