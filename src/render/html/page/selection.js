/* The part of the recording that the views are of. It lives in the address, as the command line would have it. */

/**
 * @typedef {object} TimelineData
 * @property {string} start of the first slice, in nanoseconds
 * @property {number} quantum the length of a slice
 * @property {number} slices
 * @property {boolean} isWall
 * @property {boolean} isCoarse
 * @property {?string} remark on what has no time
 * @property {string[]} states
 * @property {{tid: number, name: string, pieces: number[]}[]} lanes the busiest first
 * @property {number[]} filtered the pieces of what only counts in the totals
 * @property {Record<string, ?string>} options those that the page was made with
 * @property {boolean} lacksIdle it was made with --no-idle
 * @property {boolean} refusesWall it was made with --no-wall
 * @property {number} recordings how many are merged
 * @property {{first: string, last: string}[]} ranges those of its --time
 *
 * @typedef {object} Piece what a thread did for some slices
 * @property {number} shade a state; for an idle wait, the number of states is added
 * @property {number} slice -1 if it has no time
 * @property {number} span
 * @property {number} samples
 * @property {number} period
 *
 * @typedef {{first: number, end: number}} Slices
 */

const NANOSECOND_DIGITS = 9;

/**
 * @param {number[]} numbers six for each piece
 * @param {number} event
 * @returns {Piece[]}
 */
function readPieces(numbers, event) {
	const pieces = [];

	for (let at = 0; at < numbers.length; at += 6) {
		if (numbers[at] === event) {
			pieces.push({ shade: numbers[at + 1], slice: numbers[at + 2], span: numbers[at + 3],
				samples: numbers[at + 4], period: numbers[at + 5] });
		}
	}
	return pieces;
}

/** @param {bigint} nanoseconds */
function secondsText(nanoseconds) {
	const digits = String(nanoseconds).padStart(NANOSECOND_DIGITS + 1, "0");

	return `${digits.slice(0, -NANOSECOND_DIGITS)}.${digits.slice(-NANOSECOND_DIGITS)}`.replace(/\.?0*$/, "");
}

/** @param {string} word */
const shellWord = word => /^[\w.,:%/@=+-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;

/**
 * @param {TimelineData} timeline
 * @param {number} slice
 */
const sliceStart = ({ start, quantum }, slice) => BigInt(start) + BigInt(slice) * BigInt(quantum);

/**
 * @param {TimelineData} timeline
 * @param {?Slices} range
 */
const rangeText = (timeline, range) =>
	range && [range.first, range.end].map(slice => secondsText(sliceStart(timeline, slice))).join(",");

/**
 * The slices that "START,STOP" touches; null if there are none.
 * @param {TimelineData} timeline
 * @param {string} text
 * @returns {?Slices}
 */
function readRange({ start, quantum, slices }, text) {
	const match = /^(\d+)\.?(\d{0,9}),(\d+)\.?(\d{0,9})$/.exec(text);

	if (!match)
		return null;
	const [from, to] = [1, 3].map(at =>
		Number(BigInt(match[at] + match[at + 1].padEnd(NANOSECOND_DIGITS, "0")) - BigInt(start)) / quantum);
	const first = Math.max(0, Math.floor(from)), end = Math.min(slices, Math.ceil(to));

	return first < end ? { first, end } : null;
}

class Choice {
	/**
	 * @param {TimelineData} timeline
	 * @param {Scene["place"]} place
	 */
	constructor(timeline, { time = "", tid = "", state = "", idle = "" }) {
		const tids = new Set(tid.split(","));

		this.timeline = timeline;
		this.key = JSON.stringify([time, tid, state, idle]);
		this.range = readRange(timeline, time);
		/** These two are empty for all. */
		this.tids = new Set(timeline.lanes.map(lane => lane.tid).filter(each => tids.has(String(each))));
		this.states = timeline.states.filter(each => timeline.isWall && state.split(",").includes(each));
		this.hidesIdle = timeline.isWall && (!idle || timeline.lacksIdle);
		this.isNarrow = this.range !== null || this.tids.size > 0 || this.states.length > 0;
	}

	/** @param {number} tid */
	hasThread(tid) {
		return this.tids.size === 0 || this.tids.has(tid);
	}

	/** @param {number} shade */
	hasState(shade) {
		const { states } = this.timeline;

		return this.states.length === 0 || this.states.includes(states[shade % states.length]);
	}

	/** @param {number} shade */
	hasShade(shade) {
		return this.hasState(shade) && !(this.hidesIdle && shade >= this.timeline.states.length);
	}

	/**
	 * How much of what is spread over these slices is in the range, from 0 to 1.
	 * @param {number} slice
	 * @param {number} span
	 */
	partOf(slice, span) {
		const { range } = this;

		return range ? Math.max(0, Math.min(slice + span, range.end) - Math.max(slice, range.first)) / span : 1;
	}

	/** As --time takes it: a sample at its end is inside, and a stretch is cut there. Within the page's own. */
	timeOption() {
		const { timeline, range } = this;

		if (!range)
			return timeline.options.time;
		const from = sliceStart(timeline, range.first);
		const to = sliceStart(timeline, range.end) - BigInt(!timeline.isWall);
		const own = timeline.ranges.map(({ first, last }) => [BigInt(first), BigInt(last)]);
		const parts = own.map(([first, last]) => [first > from ? first : from, last < to ? last : to])
			.filter(([first, last]) => first <= last);

		return (parts.length > 0 ? parts : [[from, to]]).map(ends => ends.map(secondsText).join(",")).join(" ");
	}

	/**
	 * The command line that has the same figures.
	 * @param {ViewKind} view
	 */
	commandLine({ command, lacksOptions = [] }) {
		const { options, isWall, refusesWall, recordings } = this.timeline;
		const all = { ...options, time: this.timeOption(), tid: [...this.tids].join(",") || options.tid,
			state: this.states.join(",") || options.state, wall: isWall, "no-wall": refusesWall,
			"no-idle": this.hidesIdle };
		const words = Object.entries(all).filter(([name, value]) => value && !lacksOptions.includes(name))
			.map(([name, value]) => value === true ? ` --${name}` : ` --${name} ${shellWord(String(value))}`);

		return `hotlens ${command} -i ${shellWord(profile.name)}${words.join("")}` +
			(recordings > 1 ? `  # with -i for ${counted(recordings - 1, "other recording")}` : "");
	}
}
