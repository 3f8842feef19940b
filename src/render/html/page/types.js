/* The hot types: a list, and one of them with its members and the code that touches them. */

/**
 * The members that hold no others. An array counts as one, although its first element is laid open.
 * @param {Member[]} members
 */
function innermost(members) {
	let arrayDepth = Infinity;

	return members.filter((member, i) => {
		const holdsOthers = i + 1 < members.length && members[i + 1].depth > member.depth;
		const isEmptyClass = !holdsOthers && member.size === 1 && /^(class|struct) /.test(String(member.declaration));

		if (member.depth > arrayDepth || isEmptyClass)
			return false;
		arrayDepth = i > 0 && String(member.declaration).endsWith("]") ? member.depth : Infinity;
		return !holdsOthers || member.depth === arrayDepth;
	});
}

/**
 * @param {Member} member
 * @param {number} top
 */
function drawUses({ uses, useCount }, top) {
	return html(".uses", {}, ...uses.map(({ cells, listing, address, ...cost }) => html(".row", {}, costCell(cost, top),
		...figureCells(cells.slice(0, -1)),
		html("span.text", {}, codeLink(cells[cells.length - 1], listing, { address })))),
	useCount > uses.length && html("p.faint", {}, `and ${useCount - uses.length} more`));
}

/**
 * @param {string[]} cells figures, and then a declaration
 * @param {number} depth
 */
const memberCells = (cells, depth) => [...figureCells(cells.slice(0, -1)),
	html("span.text", { style: `padding-left:${2 * depth + 1}ch` }, cells[cells.length - 1])];

/**
 * @param {HotType} type
 * @param {string|undefined} wanted the member to select
 */
function drawType(type, wanted) {
	const { members } = type, cells = innermost(members), top = topPercent(cells) || 100;
	const rows = members.map((member, index) => html(member.declaration === null ? ".row.faint" : ".row",
		{ click: onPick(() => select(index)), title: member.full },
		costCell(member, top), ...memberCells(member.cells, member.depth)));
	const uses = html(""), indices = new Map(members.map((member, index) => [member, index]));
	const element = html(".type", {},
		html(".title", {}, html(".status", {}, html("h1", { title: type.full }, type.name),
			html("span.faint", {}, [type.binary, type.cost, counted(members[0].size, "byte")].join(" · ")))),
		html(".scroll.picture", {}, drawStruct(cells.map(member => ({
			...bytesOf(member),
			name: member.declaration && (member.path || member.declaration),
			percent: member.percent,
			attributes: { click: () => select(Number(indices.get(member))), "data-member": indices.get(member) },
		})))),
		html(".row.heads", {}, html("span.cost", {}, "%"), ...memberCells(type.titles, 0)),
		fill(html(".scroll.members"), {}, rows));

	/** @param {number} index */
	function select(index) {
		element.querySelectorAll(".selected").forEach(each => each.classList.remove("selected"));
		[rows[index], ...element.querySelectorAll(`[data-member="${index}"]`)]
			.forEach(each => each.classList.add("selected"));
		refill(uses, [drawUses(members[index], top)]);
		rows[index].after(uses);
		[uses, rows[index]].forEach(each => each.scrollIntoView({ block: "nearest" }));
		remember({ member: index });
	}

	const hottest = largest(members.filter(member => member.useCount), member => member.percent);

	return { element, rows, open: () => select(members.indexOf(members[Number(wanted)] || hottest || members[0])) };
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showTypes(scene) {
	const { main, event, place } = scene, ranked = [...event.types].sort((a, b) => b.percent - a.percent);
	const type = event.types[Number(place.type)] || ranked[0];
	const types = ranked.filter(each => each === type || each.members[0].samples > 0);

	if (!type)
		return showNothing(scene, "No sample could be tied to a data type. That takes debug data: build with -g.");
	const top = topPercent(event.types), drawn = drawType(type, place.member);
	/** @type {(name: string, percent: number) => HTMLElement[]} */
	const cells = (name, percent) => [
		html("span.cost", { style: heatStyle(percent, top) }, percent.toFixed(2)), html("span.text", {}, name)];
	const links = types.map(each => html(each === type ? "a.row.selected" : "a.row",
		{ href: linkTo({ view: "data", type: event.types.indexOf(each) }), title: each.full || each.name },
		...cells(each.name, each.percent)));
	const untyped = [...event.untyped].sort((a, b) => b.percent - a.percent).map(({ name, percent }) =>
		html(".row.untyped", {}, ...cells(name, percent)));

	fill(main, {}, [
		html(".beside", {}, html(".pane.types", {},
			html(".row.heads", {}, html("span.cost", {}, "%"), html("span.text", {}, "Type")),
			html(".scroll", {}, ...links, ...untyped)), drawn.element),
		event.estimate && html("footer", {}, event.estimate),
		omissions(event.omittedTypes),
	]);
	links[types.indexOf(type)].scrollIntoView({ block: "nearest" });
	drawn.open();
	return {
		search(text) {
			types.forEach(({ name, members }, index) => {
				links[index].hidden = text !== "" && !holds(text, name, ...members.map(member => member.declaration));
			});
			for (const row of drawn.rows)
				row.classList.toggle("match", holds(text, row.textContent));
			return counted(links.filter(link => !link.hidden).length, "type");
		},
	};
}
