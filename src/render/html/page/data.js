/*
 * The data that the C files beside this folder write. What is numerous comes as arrays, and gets its names here.
 * The figures of the whole recording are hotlens's own, rounded as in its text; tally.js sums those of a selection.
 */

/**
 * @typedef {object} Profile
 * @property {string} name
 * @property {string} version
 * @property {?string} firstView
 * @property {?string} firstEvent
 * @property {number} cacheLine
 * @property {?string} codeSkid
 * @property {?string} typeSkid
 * @property {{name: string, value: string}[]} header
 * @property {string[]} warnings
 * @property {ProfileEvent[]} events
 * @property {Layout} layout
 * @property {Why} why
 * @property {?TimelineData} timeline
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {number} samples
 * @property {boolean} countsTime its periods are nanoseconds
 * @property {number[]} listings the hottest first
 * @property {Table} functions
 * @property {SourceTable} asWritten
 * @property {SourceTable} ownLines
 * @property {SourceTable} buffers
 * @property {SourceTable} [states] these two with --wall
 * @property {SourceTable} [locks]
 * @property {Flame} fromCallers
 * @property {Flame} fromSamples
 * @property {string} [caution] that its hot code is unoptimised
 * @property {HotType[]} types
 * @property {{name: string, percent: number}[]} untyped where the other samples went
 * @property {string[]} omittedFunctions
 * @property {string[]} omittedCode
 * @property {string[]} omittedTypes
 * @property {string} [estimate] what a selection's figures on data can only estimate
 *
 * @typedef {{full?: string}} Named with a type's full name, where a shorter one is shown
 * @typedef {{text: string, percent?: ?number, fitted?: ?string, listing?: ?number, address?: string} & Named} TableCell
 * @typedef {{columns: {title: string, isNumber: boolean}[], rows: TableCell[][], count: number}} Table
 * @typedef {{table: Table, places: Place[], omitted: string[], hint?: ?string}} SourceTable a place for each row
 *
 * @typedef {[number, string, string, number, number, number, ?number, ?string]} FrameData
 * @typedef {{threshold: number, frames: FrameData[]}} Flame
 *
 * @typedef {{samples: number, percent: number}} Cost
 * @typedef {Cost & {cells: string[]}} DataRow its cells are those after the cost
 * @typedef {{offset: number, size: number, bit_offset?: number, bit_size?: number}} Extent
 * @typedef {DataRow & {address: string, listing: ?number}} Use
 * @typedef {{depth: number, parent: number, declaration: ?string, path: ?string}} Declared a hole has no declaration
 * @typedef {DataRow & Extent & Declared & Named & {useCount: number, uses: Use[]}} Member
 * @typedef {{name: string, binary: string, percent: number, cost: string, titles: string[], members: Member[]}
 *   & Named} HotType
 *
 * @typedef {object} Details of an instruction
 * @property {number} [jump] the instruction that it jumps to
 * @property {string} [callee]
 * @property {?number} [listing] the callee's
 * @property {string} [field]
 * @property {string} [full] the name of that field's type, if it is shortened there
 * @property {number} [type]
 * @property {number} [member]
 * @property {string} [note]
 * @property {string} [noteWithoutCalls] these two only where they differ from the one before
 * @property {string} [plainNote] without any figures
 * @property {string[]} [figures]
 *
 * @typedef {object} ListingData
 * @property {string} name
 * @property {string} binary
 * @property {number} samples
 * @property {string} [caution]
 * @property {string} facts what follows its name
 * @property {string} [declared] where
 * @property {string[]} figures the titles of the columns after the cost
 * @property {boolean} edgesAreCounted
 * @property {boolean} [isTraced] its branches are from bursts
 * @property {[number, string, number, string, number, number, string|undefined][]} source
 * @property {[string, string, string, number, number, number, Details][]} instructions
 * @property {[number, string, number, number, string, number][]} headings
 * @property {[number, number, number, number, number][]} blocks
 * @property {number[]} outerLoops for each loop, the one around it, or -1
 * @property {[number, number, number, number][]} edges
 *
 * @typedef {Awaited<ReturnType<typeof readListing>>} Listing
 * @typedef {Listing["source"][0]} SourceLine
 * @typedef {Listing["instructions"][0]} Instruction
 */

/** @param {string} id */
async function readElement(id) {
	const packed = atob(String(/** @type {HTMLElement} */ (document.getElementById(id)).textContent));
	const bytes = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));
	const { DecompressionStream } = /** @type {any} older compilers do not know it */ (window);

	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @type {Profile} */
let profile;

async function readProfile() {
	profile = await readElement("profile");
}

/** @param {?number|undefined} number */
function hasListing(number) {
	return document.getElementById(`listing-${number}`) !== null;
}

/**
 * A source line is followed by what is inlined at it, up to `end`.
 * @param {ListingData["source"]} rows
 */
function readSource(rows) {
	const lines = rows.map(([depth, file, line, text, samples, percent, inlined], index) => (
		{ index, depth, file, line, text, samples, percent, inlined, parent: -1, end: index + 1 }));

	for (const line of lines.slice(1)) {
		line.parent = line.index - 1;
		while (line.parent >= 0 && lines[line.parent].depth >= line.depth)
			line.parent = lines[line.parent].parent;
		for (let above = line.parent; above >= 0; above = lines[above].parent)
			lines[above].end = line.end;
	}
	return lines;
}

/** @param {number} number */
async function readListing(number) {
	/** @type {ListingData} */
	const data = await readElement(`listing-${number}`);

	return {
		...data,
		number,
		source: readSource(data.source),
		instructions: data.instructions.map(([address, mnemonic, operands, source, samples, percent, more], index) => (
			{ index, address, mnemonic, operands, source, samples, percent, ...more })),
		headings: data.headings.map(([before, text, samples, percent, kind, number]) => (
			{ before, text, samples, percent, kind, number })),
		blocks: data.blocks.map(([first, count, percent, part, loop], index) => (
			{ index, first, count, percent, part, loop })),
		edges: data.edges.map(([from, to, count, heat]) => ({ from, to, count, heat })),
	};
}

/**
 * In bytes, with fractions for a bit-field.
 * @param {Extent} extent
 */
function bytesOf(extent) {
	const start = extent.offset + (extent.bit_offset || 0) / 8;

	return { start, end: start + (extent.bit_size ? extent.bit_size / 8 : extent.size) };
}
