/* The source of a function, with inlined code folded under the lines that call it. */

const OPEN_FROM = 5; /* percent */

/** @param {SourceLine} line */
const placeText = line => line.line ? `${line.file}:${line.line}` : "(no line)";

/**
 * The file that most of a function's own lines are in.
 * @param {SourceLine[]} lines
 */
function mainFile(lines) {
	const own = lines.filter(line => !line.depth).map(line => line.file);

	return largest([...new Set(own)], file => own.filter(each => each === file).length) || "";
}

/** @param {SourceLine} line */
const originText = line => line.inlined ? `${line.inlined}, ${placeText(line)}` : placeText(line);

class SourcePane {
	/**
	 * @param {Listing} listing
	 * @param {(line: SourceLine) => void} pick
	 */
	constructor(listing, pick) {
		this.lines = listing.source;
		this.pick = pick;
		this.top = topPercent(this.lines);
		this.open = new Set(this.lines.filter(line => line.percent >= OPEN_FROM));
		this.selected = -1;
		this.wanted = "";
		this.file = mainFile(this.lines);
		const hasText = this.lines.some(line => line.file === this.file && line.text);

		this.list = new LongList((/** @type {SourceLine} */ line) => this.drawRow(line));
		this.element = html(hasText ? ".pane.source" : ".pane.source.bare", {},
			html(".row.heads", {}, html("span.cost", {}, "%"),
				html("span.text", {}, this.file, !hasText && " (not found)")),
			this.list.element);
	}

	/** @param {SourceLine} line */
	matches(line) {
		return holds(this.wanted, line.text, line.inlined);
	}

	/** @param {SourceLine} line */
	drawRow(line) {
		const isOpen = this.open.has(line);
		const isElsewhere = line.depth > 0 || line.file !== this.file || !line.line;
		const toggle = () => {
			this.open[isOpen ? "delete" : "add"](line);
			this.update();
		};
		const row = html(".row", { click: onPick(() => this.pick(line)) },
			costCell(line, this.top),
			html("span.number", {}, !line.depth && line.line > 0 && String(line.line)),
			html("span.nesting", { style: `width:${2 * line.depth}ch` }),
			line.end > line.index + 1 ?
				html("button.fold", { click: toggle, "aria-expanded": String(isOpen), title: "Inlined code" },
					isOpen ? "▾" : "▸")
				: html("span.fold"),
			html("span.text", {}, line.depth ? line.text.trim() : line.text),
			isElsewhere && html("span.note", {}, originText(line)));

		row.classList.toggle("inlined", line.depth > 0);
		row.classList.toggle("selected", line.index === this.selected);
		row.classList.toggle("match", this.matches(line));
		return row;
	}

	update() {
		const shown = [];

		for (let line = this.lines[0]; line; line = this.lines[this.open.has(line) ? line.index + 1 : line.end])
			shown.push(line);
		this.list.show(shown);
	}

	/** @param {number} index of a line, or -1 */
	select(index) {
		const line = this.lines[index];

		this.selected = index;
		for (let above = line && this.lines[line.parent]; above; above = this.lines[above.parent])
			this.open.add(above);
		this.update();
		this.list.reveal(this.list.items.indexOf(line));
	}
}
