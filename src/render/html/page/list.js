/* A list of any length, of which only the rows in sight are elements. */

const ROW_HEIGHT = 20; /* as .row has it */
const SPARE_ROWS = 10;

/** @template T */
class LongList {
	/**
	 * @param {(item: T, index: number) => HTMLElement} drawRow
	 * @param {(first: number, end: number) => Child} drawOver adds something on top of those rows
	 */
	constructor(drawRow, drawOver = () => null) {
		/** @type {T[]} */
		this.items = [];
		this.drawRow = drawRow;
		this.drawOver = drawOver;
		this.rows = html(".rows");
		this.extent = html(".extent", {}, this.rows);
		this.drawn = "";
		this.element = html(".list", { scroll: () => this.follow() }, this.extent);
		new ResizeObserver(() => this.follow()).observe(this.element);
	}

	/** @param {T[]} items */
	show(items) {
		this.items = items;
		this.extent.style.height = `${items.length * ROW_HEIGHT}px`;
		this.draw();
	}

	range() {
		const { scrollTop, clientHeight } = this.element;

		return [Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS),
			Math.min(this.items.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS)];
	}

	follow() {
		if (String(this.range()) !== this.drawn)
			this.draw();
	}

	draw() {
		const [first, end] = this.range();
		const rows = this.items.slice(first, end).map((item, i) => this.drawRow(item, first + i));

		this.drawn = String([first, end]);
		this.rows.style.top = `${first * ROW_HEIGHT}px`;
		refill(this.rows, [...rows, this.drawOver(first, end)]);
	}

	/**
	 * Brings a row into sight, if it is not, and draws the list anew.
	 * @param {number} index
	 */
	reveal(index) {
		const top = index * ROW_HEIGHT, { scrollTop, clientHeight } = this.element;

		if (index >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight))
			this.element.scrollTop = top - clientHeight / 2;
		this.draw();
	}
}

/**
 * A listener for clicks on a row, other than those that follow a link or end the marking of text.
 * @param {() => void} action
 */
function onPick(action) {
	return (/** @type {MouseEvent} */ click) => {
		if (!(/** @type {Element} */ (click.target)).closest("a, button") && !String(getSelection()))
			action();
	};
}
