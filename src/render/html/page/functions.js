/* The tables of functions, of the user's own lines and of data by name. */

/**
 * A column's name in an address and in the style, as "shared-object".
 * @param {Table["columns"][0]} column
 */
const columnKey = ({ title }) => title.toLowerCase().replace(/\W+/g, "-");

/**
 * Which column has the samples of a function itself.
 * @param {Table} table
 */
const selfColumn = ({ columns }) => columns.findIndex(column => ["self", "overhead"].includes(columnKey(column)));

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showFunctions(scene) {
	const { functions, omittedFunctions } = scene.event;

	return showRanking(scene, { table: functions, places: [], omitted: omittedFunctions }, "function");
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showBuffers(scene) {
	const { buffers, estimate } = scene.event;

	return showRanking(scene, { ...buffers, hint: estimate }, "name");
}

/**
 * @param {Scene} scene
 * @param {SourceTable} ranking
 * @param {string} thing what a row is
 * @returns {View}
 */
function showRanking({ main, event, place }, { table, places, omitted, hint }, thing) {
	const { columns, rows: all } = table, keys = columns.map(columnKey);
	const placeOf = new Map(places.map((each, i) => [all[i], each]));
	const tops = columns.map((_, i) => all.reduce((top, row) => Math.max(top, row[i].percent || 0), 0));
	const heads = html(".row.heads");
	let sorted = keys.includes(String(place.sort)) ? keys.indexOf(String(place.sort)) : selfColumn(table);
	let isReversed = Boolean(place.reversed), wanted = "";

	/** @param {string} text a symbol, after the level that it ran at, such as "[.] " */
	const nameIn = text => text.replace(/^\[.\] /, "");

	/** @type {(cell: TableCell, i: number, row: TableCell[]) => HTMLElement} */
	const drawCell = ({ text, percent, fitted, full, listing }, i, row) => percent === undefined ?
		html(`span.${keys[i]}`, { title: full || text },
			listing === undefined ? text : codeLink(nameIn(text), listing, placeOf.get(row), nameIn(fitted || text)))
		: html(`span.bar.${keys[i]}`, { style: `--part:${(percent || 0) / tops[i]}` }, text.padStart(7));
	const list = new LongList((/** @type {TableCell[]} */ row) => html(".row", {}, ...row.map(drawCell)));

	/** @param {number} column */
	function sortBy(column) {
		isReversed = column === sorted && !isReversed;
		sorted = column;
		remember({ sort: keys[column], reversed: isReversed ? 1 : null });
		update();
	}

	/* Figures start with the largest, and names with A. */
	function update() {
		const isNumber = sorted >= 0 && columns[sorted].isNumber, ascends = isNumber === isReversed;
		const rows = all
			.filter(row => !wanted || row.some((cell, i) => !columns[i].isNumber && holds(wanted, cell.text)))
			.map(row => ({ row, key: isNumber ? parseFloat(row[sorted].text) || 0 : nameIn(row[sorted].text) }));

		rows.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (ascends ? 1 : -1));
		refill(heads, columns.map(({ title }, i) =>
			html(`button.${keys[i]}`, { click: () => sortBy(i) }, title, i === sorted && (ascends ? " ▴" : " ▾"))));
		list.element.scrollTop = 0;
		list.show(rows.map(({ row }) => row));
	}

	fill(main, {}, [event.caution && html("p.caution", {}, event.caution),
		html(".pane.functions", {}, heads, list.element),
		hint && html("footer", {}, hint), omissions([...omitted, ...event.omittedCode])]);
	update();
	return {
		search(text) {
			wanted = text;
			update();
			return counted(list.items.length, thing);
		},
	};
}
