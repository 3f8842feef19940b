/* Source and assembly side by side. What is selected in one is marked in the other, and named in the address. */

const LONGEST_INSTRUCTION = 15; /* bytes */

/** @param {Scene} scene */
function showNoCode(scene) {
	return showNothing(scene, ["There is no code to show. Left out:", ...scene.event.omittedCode].join(" "));
}

/**
 * @param {Listing} listing
 * @param {Child[]} controls
 */
function listingTitle(listing, ...controls) {
	const facts = [listing.facts.trim(), amountText(listing.samples), listing.binary];

	return html(".title", {}, html(".status", {}, html("h1", { title: listing.name }, listing.name),
		html("span.faint", {}, facts.join(" · "))),
	listing.caution && html("span.caution", {}, listing.caution), ...controls);
}

/**
 * The instruction that the address lies in, or else the hottest.
 * @param {Listing} listing
 * @param {Scene["place"]} place
 */
function instructionAt({ instructions }, { address = "" }) {
	const digits = address.replace(/^0x/, "");
	/** @param {Instruction} each */
	const distance = each => Number(BigInt(`0x${digits}`) - BigInt(`0x${each.address}`));
	const before = /^[0-9a-f]+$/.test(digits) ?
		instructions.filter(each => distance(each) >= 0 && distance(each) < LONGEST_INSTRUCTION) : [];

	return before.length > 0 ? before[before.length - 1] : largest(instructions, each => each.percent);
}

/**
 * Of the lines that an instruction is inlined at, the one of that depth.
 * @param {Listing} listing
 * @param {Instruction|undefined} instruction
 * @param {number} depth
 */
function lineAround({ source }, instruction, depth) {
	let line = instruction && source[instruction.source];

	while (line && line.depth > depth)
		line = source[line.parent];
	return line;
}

/**
 * A line may be inlined in several places; `copy` counts them.
 * @param {Listing} listing
 * @param {string} text as "file.c:12"
 */
const copiesOf = (listing, text) => listing.source.filter(line => placeText(line) === text);

/**
 * @param {Listing} listing
 * @param {Scene["place"]} place
 */
function lineAt(listing, { line, copy, inlined, address, depth }) {
	if (depth)
		return lineAround(listing, instructionAt(listing, { address }), Number(depth));
	return line ? copiesOf(listing, line)[Number(copy || 0)]
		: inlined ? largest(listing.source.filter(each => each.inlined === inlined), each => each.percent) : undefined;
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showCode(scene) {
	return scene.listing ? showListing(scene, scene.listing) : showNoCode(scene);
}

/**
 * @param {Scene} scene
 * @param {Listing} listing
 * @returns {View}
 */
function showListing({ main, place }, listing) {
	const source = new SourcePane(listing, pickLine), assembly = new AssemblyPane(listing, pickInstruction);
	const { instructions } = listing, footer = html("footer");
	const byHeat = instructions.filter(each => each.samples).sort((a, b) => b.percent - a.percent);
	/** @type {(() => void)[]} */
	let finds = [];
	let found = -1;

	/** @type {(where: Place, facts: (string|undefined)[]) => void} */
	const note = (where, facts) => {
		remember({ listing: listing.number, address: null, line: null, copy: null, inlined: null, depth: null,
			...where });
		footer.textContent = facts.filter(Boolean).join(" · ");
	};

	/** @param {Instruction|undefined} instruction */
	function pickInstruction(instruction) {
		if (!instruction)
			return;
		const { address, samples, field } = instruction, line = listing.source[instruction.source];

		assembly.select(instruction.index, line);
		source.select(instruction.source);
		note({ address }, [address, amountText(samples), line && originText(line), field, instruction.note]);
	}

	/** @param {SourceLine} line */
	function pickLine(line) {
		const hottest = largest(instructions.filter(each => isWithin(each, line)), each => each.percent);

		source.select(line.index);
		assembly.select(hottest ? hottest.index : -1, line);
		note({ line: placeText(line), copy: copiesOf(listing, placeText(line)).indexOf(line) || null },
			[originText(line), amountText(line.samples)]);
	}

	const nextHottest = () =>
		pickInstruction(byHeat[(byHeat.indexOf(instructions[assembly.selected]) + 1) % byHeat.length]);
	const nextFind = () => finds.length > 0 && finds[++found % finds.length]();
	const named = lineAt(listing, place);

	fill(main, {}, [
		listingTitle(listing, html("button.button", { click: nextHottest, title: "h" }, "Next hottest")),
		html(".beside", {}, listing.source.length > 0 && source.element, assembly.element),
		footer,
	]);
	if (named)
		pickLine(named);
	else
		pickInstruction(instructionAt(listing, place));
	return {
		keys: {
			h: nextHottest,
			n: nextFind,
			Enter: nextFind,
			ArrowDown: () => pickInstruction(instructions[assembly.selected + 1]),
			ArrowUp: () => pickInstruction(instructions[assembly.selected - 1]),
		},
		search(text) {
			source.wanted = assembly.wanted = text;
			finds = [...listing.source.filter(each => source.matches(each)).map(each => () => pickLine(each)),
				...instructions.filter(each => assembly.matches(each)).map(each => () => pickInstruction(each))];
			found = -1;
			source.update();
			assembly.list.draw();
			return `${counted(finds.length, "line")}; Enter for the next`;
		},
	};
}
