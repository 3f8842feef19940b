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

/** @param {DataCost} cost */
function accessText({ reads, writes }) {
	return [reads && `${countText(reads)} reading`, writes && `${countText(writes)} writing`]
		.filter(Boolean).join(", ");
}

/**
 * @param {MemberCost} cost
 * @param {number} top
 */
function drawUses({ uses, useCount }, top) {
	return html(".uses", {}, ...uses.map(use => html(".row", {}, costCell(use, top),
		html("span.text", {}, codeLink(use.name, use.listing, { address: use.address })),
		html("span.note", {}, use.inlined && `${use.inlined}, `, use.file && `${use.file}:${use.line}`),
		html("span.note", {}, accessText(use)))),
	useCount > uses.length && html("p.faint", {}, `Left out: ${counted(useCount - uses.length, "colder line")}.`));
}

/**
 * @param {HotType} type
 * @param {string|undefined} wanted the member to select
 */
function drawType(type, wanted) {
	const members = readMembers(type), cells = innermost(members);
	const top = topPercent(cells.flatMap(member => member.cost || [])) || 100;
	const rows = members.map(member => html(member.declaration === null ? ".row.faint" : ".row",
		{ click: onPick(() => select(member)) },
		costCell(member.cost, top),
		html("span.number", {}, String(member.offset)),
		html("span.number", {}, String(member.size)),
		html("span.text", { style: `padding-left:${2 * member.depth + 1}ch` }, member.declaration || "(hole)"),
		member.cost && html("span.note", {}, accessText(member.cost))));
	const uses = html("");
	const element = html(".type", {},
		html(".title", {}, html(".status", {}, html("h1", {}, type.name), html("span.faint", {},
			`${type.binary} · ${percentText(type.percent)} · ${counted(type.size, "byte")}`))),
		html(".scroll.picture", {}, drawStruct(cells.map(member => ({
			...member,
			name: member.declaration && (member.path || member.declaration),
			percent: member.cost ? member.cost.percent : 0,
			attributes: { click: () => select(member), "data-member": member.index },
		})))),
		html(".row.heads", {}, html("span.cost", {}, "%"), html("span.number", {}, "Offset"),
			html("span.number", {}, "Size"), html("span.text", {}, " Member")),
		fill(html(".scroll.members"), {}, rows));

	/** @param {Member} member */
	function select(member) {
		element.querySelectorAll(".selected").forEach(each => each.classList.remove("selected"));
		[rows[member.index], ...element.querySelectorAll(`[data-member="${member.index}"]`)]
			.forEach(each => each.classList.add("selected"));
		refill(uses, [member.cost && drawUses(member.cost, top)]);
		rows[member.index].after(uses);
		[uses, rows[member.index]].forEach(each => each.scrollIntoView({ block: "nearest" }));
		remember({ member: member.index });
	}

	const hottest = largest(members.filter(member => member.cost && member.cost.useCount),
		member => member.cost ? member.cost.percent : 0);

	return { element, rows, open: () => select(members[Number(wanted)] || hottest || members[0]) };
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showTypes(scene) {
	const { main, event, place } = scene, type = event.types[Number(place.type)] || event.types[0];

	if (!type)
		return showNothing(scene, "No sample could be tied to a data type. That takes debug data: build with -g.");
	const top = topPercent(event.types), drawn = drawType(type, place.member);
	/** @type {(name: string, percent: number) => HTMLElement[]} */
	const cells = (name, percent) => [
		html("span.cost", { style: heatStyle(percent, top) }, percent.toFixed(2)), html("span.text", {}, name)];
	const links = event.types.map((each, index) => html(each === type ? "a.row.selected" : "a.row",
		{ href: linkTo({ view: "data", type: index }), title: each.name }, ...cells(each.name, each.percent)));
	const untyped = [...event.untyped].sort((a, b) => b[1] - a[1]).map(([name, percent]) =>
		html(".row.untyped", {}, ...cells(name, percent)));

	fill(main, {}, [
		html(".beside", {}, html(".pane.types", {},
			html(".row.heads", {}, html("span.cost", {}, "%"), html("span.text", {}, "Type")),
			html(".scroll", {}, ...links, ...untyped)), drawn.element),
		omissions(event.omittedTypes),
	]);
	links[event.types.indexOf(type)].scrollIntoView({ block: "nearest" });
	drawn.open();
	return {
		search(text) {
			event.types.forEach(({ name, members }, index) => {
				links[index].hidden = text !== "" && !holds(text, name, ...members.map(member => member[5]));
			});
			for (const row of drawn.rows)
				row.classList.toggle("match", holds(text, row.textContent));
			return counted(links.filter(link => !link.hidden).length, "type");
		},
	};
}
