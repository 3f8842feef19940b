/* The instructions of a function, with their jumps and a strip that shows where the heat is. */

const STRIP_STEPS = 300;

/**
 * The kernel's addresses all start alike.
 * @param {Instruction} instruction
 */
const addressText = ({ address }) => address.replace(/^f{4,8}(?=.{8})/, "…");

/**
 * @param {Listing} listing
 * @param {Instruction} instruction
 */
function targetText(listing, { jump, callee }) {
	return jump === undefined ? callee || "" : addressText(listing.instructions[jump]);
}

/**
 * @param {Listing} listing
 * @param {Instruction} instruction
 */
function instructionText(listing, instruction) {
	return `${instruction.mnemonic.padEnd(6)} ${instruction.operands}${targetText(listing, instruction)}`;
}

class AssemblyPane {
	/**
	 * @param {Listing} listing
	 * @param {(instruction: Instruction) => void} pick
	 */
	constructor(listing, pick) {
		const { instructions, headings } = listing;

		this.listing = listing;
		this.pick = pick;
		this.top = topPercent(instructions);
		this.rows = [...headings.map(heading => ({ at: heading.before, row: heading })),
			...instructions.map(instruction => ({ at: instruction.index, row: instruction }))]
			.sort((a, b) => a.at - b.at).map(({ row }) => row);
		/** For each instruction. */
		this.rowOf = this.rows.flatMap((row, index) => "address" in row ? [index] : []);
		const arrows = assignLanes(instructions.flatMap(({ index, jump }) =>
			jump === undefined ? [] : [{ from: this.rowOf[index], to: this.rowOf[jump] }]));

		this.selected = -1;
		/** The source lines whose instructions are marked. */
		this.linked = { index: 0, end: 0 };
		this.wanted = "";
		this.list = new LongList(
			(/** @type {Instruction|Listing["headings"][0]} */ row) =>
				"address" in row ? this.drawInstruction(row) : this.drawHeading(row),
			(first, end) => drawArrows(arrows, first, end, this.rowOf[this.selected]));
		this.element = html(".pane.assembly", { style: `--gutter:${GUTTER}px` }, this.drawHeads(),
			html(".beside", {}, this.list.element, this.drawStrip()));
		this.list.show(this.rows);
	}

	drawHeads() {
		return html(".row.heads", {}, html("span.cost", {}, "%"), html("span.gutter"),
			...figureCells(this.listing.figures),
			html("span.text", {}, counted(this.listing.instructions.length, "instruction")));
	}

	drawStrip() {
		/** @type {Map<number, Instruction>} the hottest in each step */
		const steps = new Map();
		const count = Math.min(STRIP_STEPS, this.rows.length);

		for (const instruction of this.listing.instructions) {
			const step = Math.floor(this.rowOf[instruction.index] * count / this.rows.length);

			if (instruction.percent > (steps.get(step) || { percent: 0 }).percent)
				steps.set(step, instruction);
		}
		const marks = [...steps].map(([step, instruction]) => html("", {
			style: `top:${100 * step / count}%;height:${100 / count}%;${heatStyle(instruction.percent, this.top)}`,
			title: `${percentText(instruction.percent)} at ${instruction.address}`,
			click: () => this.pick(instruction),
		}));

		return html(".strip", { style: `max-height:${this.rows.length * ROW_HEIGHT}px` }, ...marks);
	}

	/** @param {Listing["headings"][0]} heading */
	drawHeading({ text, samples, percent }) {
		return html(".row.heading", {}, html("span.cost"), html("span.gutter"),
			html("span.text", {}, text, samples > 0 && ` — ${percentText(percent)}`));
	}

	/** @param {Instruction} instruction */
	matches(instruction) {
		const { address, field, note } = instruction;

		return holds(this.wanted, address, instructionText(this.listing, instruction), field, note);
	}

	/** @param {Instruction} instruction */
	drawInstruction(instruction) {
		const { mnemonic, operands, jump, field, full, type, member, note, figures = [] } = instruction;
		const target = targetText(this.listing, instruction);
		const row = html(".row", { click: onPick(() => this.pick(instruction)) },
			costCell(instruction, this.top),
			html("span.gutter"),
			...figureCells(figures),
			html("span.address", {}, addressText(instruction)),
			html("span.code", {}, html("b", {}, mnemonic.padEnd(6)), ` ${operands}`,
				jump === undefined ? codeLink(target, instruction.listing)
					: codeLink(target, this.listing.number, { address: this.listing.instructions[jump].address })),
			field && (type === undefined ? html("span.field", { title: full }, field)
				: html("a.field", { href: linkTo({ view: "data", type, member }), title: full }, field)),
			note && html("span.note", {}, note));

		row.classList.toggle("selected", instruction.index === this.selected);
		row.classList.toggle("linked", isWithin(instruction, this.linked));
		row.classList.toggle("match", this.matches(instruction));
		return row;
	}

	/**
	 * @param {number} index of an instruction, or -1
	 * @param {SourceLine|undefined} line
	 */
	select(index, line) {
		this.selected = index;
		this.linked = line || { index: 0, end: 0 };
		this.list.reveal(index < 0 ? -1 : this.rowOf[index]);
	}
}

/**
 * Whether an instruction is of a line, or of what is inlined there.
 * @param {Instruction} instruction
 * @param {{index: number, end: number}} line
 */
function isWithin({ source }, line) {
	return source >= line.index && source < line.end;
}
