/* Cache lines that threads fight over, and better orders for the hot structs. */

/**
 * @typedef {{title: [string, string], summary: string, table: Table} & Named} Finding
 * @typedef {Finding & {sharers: (Extent & {tid: number, percent: number})[]}} Contention
 * @typedef {Extent & {name: ?string, short_declaration: string, old_offset: number, hot: boolean}} AdvisedMember
 * @typedef {{size: number, holes: number}} Size
 * @typedef {{before: Size, after: Size, members: AdvisedMember[], declaration: ?string}} Change
 * @typedef {Finding & {notes: Record<string, string>} & (Change|{members: undefined})} Advice
 * @typedef {{contention: Contention[], advice: Advice[], footnotes: string[]}} Layout
 */

/**
 * Its links are into the first event's listings.
 * @param {Table} table
 */
function drawTable({ columns, rows, count }) {
	/** @param {TableCell} cell */
	const drawCell = ({ text, listing, address }) => html("td", {}, codeLink(text, listing, { event: null, address }));

	return count > 0 && html("table", {}, html("tr", {}, ...columns.map(({ title }) => html("th", {}, title))),
		...rows.map(cells => html("tr", {}, ...cells.map(drawCell))),
		count > rows.length && html("caption", {}, `and ${count - rows.length} more`));
}

/**
 * @param {Finding} finding
 * @param {Child[]} pictures
 * @param {Child[]} remarks
 */
function drawFinding({ title: [heading, facts], full, summary, table }, pictures, remarks) {
	return html("section", {}, html("h2", { title: full }, heading, html("small.faint", {}, facts)),
		html("p", {}, summary), ...pictures, drawTable(table), ...remarks);
}

/** @param {Contention} line */
const drawContention = line => drawFinding(line, [drawStruct(line.sharers.map(sharer => (
	{ ...bytesOf(sharer), name: `thread ${sharer.tid}`, percent: sharer.percent })))], []);

/**
 * @param {Change} change
 * @param {boolean} isToday
 */
function drawOrder({ before, after, members }, isToday) {
	const { size, holes } = isToday ? before : after;
	const cells = members.map(member => ({
		...bytesOf(isToday ? { ...member, offset: member.old_offset } : member),
		name: member.name || member.short_declaration, percent: 0, isHot: member.hot,
	}));

	return html("", {}, html("h3", {}, `${isToday ? "Today" : "Advised"}: ${counted(size, "byte")}, ${holes} in holes`),
		drawStruct(cells.sort((a, b) => a.start - b.start)));
}

/** @param {Advice} advice */
function drawAdvice(advice) {
	return drawFinding(advice, advice.members ? [drawOrder(advice, true), drawOrder(advice, false)] : [], [
		...Object.values(advice.notes).map(note => html("p", {}, note)),
		advice.members && advice.declaration && html("details", {}, html("summary", {}, "The new declaration"),
			html("pre", {}, advice.declaration)),
	]);
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showLayout({ main }) {
	const { contention, advice, footnotes } = profile.layout;
	const sections = [...contention.map(drawContention), ...advice.map(drawAdvice)];

	main.append(html(".scroll.prose", {}, ...sections, ...footnotes.map(text => html("p.faint", {}, text))));
	return {
		search(text) {
			for (const section of sections)
				section.hidden = text !== "" && !holds(text, section.textContent);
			return counted(sections.filter(section => !section.hidden).length, "section");
		},
	};
}
