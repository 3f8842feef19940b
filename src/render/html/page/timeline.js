/* The timeline above the views. It changes the selection only through the address. */

const SHOWN_LANES = 5, TICKS = 8, KEY_STEPS = 40, SHORTEST_DRAG = 4 /* pixels */;
const TIMELINE_HELP = "Drag to select a range, click a thread to select it, Ctrl-click to add one. With the keys " +
	"(t): ← → move the range, Shift moves its end, ↑ ↓ and Space choose threads, + opens a group, Escape clears.";

/**
 * A frame's number means nothing in another selection.
 * @param {Place} changes
 * @param {"assign"|"replace"} how the first is a step in the history
 */
const select = (changes, how = "assign") => location[how](linkTo({ ...currentPlace(), frame: null, ...changes }));

const clearSelection = () => select({ time: null, tid: null, state: null });

class Timeline {
	/**
	 * @param {TimelineData} timeline
	 * @param {number} event
	 */
	constructor(timeline, event) {
		const { all, lanes } = lanesOf(timeline, event);

		this.timeline = timeline;
		this.event = event;
		this.all = all;
		this.lanes = lanes;
		this.choice = new Choice(timeline, {});
		/** @type {Set<Lane>} */
		this.open = new Set();
		this.cursor = -1;
		/** The period that fills one thread's slice. */
		this.full = profile.events[event].countsTime ? timeline.quantum
			: all.pieces.reduce((top, piece) => Math.max(top, piece.slice < 0 ? 0 : piece.period), 1);
		this.list = new LongList((/** @type {Lane} */ lane, index) => this.drawRow(lane, index));
		this.list.element.style.height = `${Math.min(all.tids.length, SHOWN_LANES) * ROW_HEIGHT}px`;
		this.list.element.hidden = lanes.length === 0;
		this.marks = html(".marks", {}, html(".range"));
		this.body = html(".lanes", {
			tabindex: 0, role: "group", "aria-label": `Timeline. ${TIMELINE_HELP}`,
			pointerdown: press => this.drag(press), keydown: press => this.handleKey(press),
		}, this.drawAxis(), html(".fixed", {}, this.drawRow(all, -2)), this.list.element, this.marks);
		this.summary = html(".summary");
		this.command = html("code.command");
		this.element = html("aside.timeline", {}, this.summary, this.body, this.command);
		this.showLanes();
	}

	drawAxis() {
		const { slices, quantum } = this.timeline, rough = Math.max(1, slices / TICKS) * quantum;
		const power = 10 ** Math.floor(Math.log10(rough));
		const step = power * ([1, 2, 5].find(n => n * power >= rough) || 10);
		const ticks = Array.from({ length: Math.ceil(slices * quantum / step) }, (_, i) => i * step);
		const hint = slices > 0 ? "Drag a range, click a thread" : "Click a thread";

		return html(".fixed.axis", {}, html("small", { title: TIMELINE_HELP }, hint),
			html(".track", {}, ...ticks.map(time =>
				html("span", { style: `left:${100 * time / quantum / slices}%` }, time ? durationText(time) : "0"))));
	}

	/**
	 * @param {Lane} lane
	 * @param {number} index
	 */
	drawRow(lane, index) {
		const isGroup = lane !== this.all && lane.members.length > 0, { tids } = this.choice;
		const arrow = this.open.has(lane) ? "▾" : "▸";

		lane.picture = lane.picture || drawLane(this.timeline, lane, this.full);
		const row = html(".lane", { "data-index": index },
			html("span.name", { title: lane.name },
				isGroup ? html("button.fold", { click: () => this.fold(lane), tabindex: -1 }, arrow)
					: html("span.fold"), lane.name),
			html(".track", {}, lane.picture));

		row.classList.toggle("member", Boolean(lane.isMember));
		row.classList.toggle("chosen", lane !== this.all && lane.tids.some(tid => tids.has(tid)));
		row.classList.toggle("cursor", index === this.cursor);
		return row;
	}

	showLanes() {
		this.list.show(this.lanes.flatMap(lane => this.open.has(lane) ? [lane, ...lane.members] : [lane]));
	}

	/** @param {Lane} lane */
	fold(lane) {
		this.open[this.open.has(lane) ? "delete" : "add"](lane);
		this.showLanes();
	}

	/** @param {?Slices} range */
	mark(range) {
		const { slices } = this.timeline;

		this.marks.hidden = !range;
		if (range)
			this.marks.style.cssText = `--left:${range.first / slices};--width:${(range.end - range.first) / slices}`;
	}

	/**
	 * @param {Lane|undefined} lane none for all
	 * @param {boolean} keepsOthers
	 */
	pick(lane, keepsOthers) {
		const { tids } = this.choice, own = new Set(lane ? lane.tids : []);
		const others = keepsOthers ? [...tids].filter(tid => !own.has(tid)) : [];
		const isChosen = [...own].every(tid => tids.has(tid)) && (keepsOthers || tids.size === own.size);

		select({ tid: [...others, ...isChosen ? [] : own].join(",") });
	}

	/** @param {PointerEvent} press */
	drag(press) {
		const target = /** @type {Element} */ (press.target), row = target.closest(".lane");
		const { left, width } = /** @type {Element} */ (this.body.querySelector(".track")).getBoundingClientRect();
		const { slices } = this.timeline, canDrag = slices > 0 && target.closest(".track");
		/** @param {PointerEvent} at */
		const sliceAt = at => Math.max(0, Math.min(slices - 1, Math.floor((at.clientX - left) / width * slices)));
		/** @type {?Slices} */
		let range = null;

		if (press.button !== 0 || target.closest("button") || !(row || canDrag))
			return;
		this.body.setPointerCapture(press.pointerId);
		this.body.onpointermove = move => {
			if (!canDrag || (!range && Math.abs(move.clientX - press.clientX) < SHORTEST_DRAG))
				return;
			const ends = [press, move].map(sliceAt);

			range = { first: Math.min(...ends), end: Math.max(...ends) + 1 };
			this.mark(range);
		};
		this.body.onpointerup = this.body.onpointercancel = end => {
			this.body.onpointermove = this.body.onpointerup = this.body.onpointercancel = null;
			if (end.type === "pointercancel")
				this.mark(this.choice.range);
			else if (range || !row)
				select({ time: rangeText(this.timeline, range) });
			else
				this.pick(this.list.items[Number(row.getAttribute("data-index"))],
					press.ctrlKey || press.metaKey || press.shiftKey);
		};
	}

	/**
	 * @param {number} direction
	 * @param {boolean} onlyEnd
	 */
	moveRange(direction, onlyEnd) {
		const { slices } = this.timeline, usual = Math.ceil(slices / KEY_STEPS);
		const { range } = new Choice(this.timeline, currentPlace());
		let { first, end } = range || { first: 0, end: usual };
		const step = direction * Math.min(usual, Math.ceil((end - first) / 2));

		if (range && onlyEnd) {
			end = Math.max(first + 1, Math.min(slices, end + step));
		} else if (range) {
			const moved = Math.max(-first, Math.min(slices - end, step));

			[first, end] = [first + moved, end + moved];
		}
		if (slices > 0)
			select({ time: rangeText(this.timeline, { first, end }) }, range ? "replace" : "assign");
	}

	/** @param {number} direction */
	moveCursor(direction) {
		this.cursor = Math.max(0, Math.min(this.list.items.length - 1, this.cursor + direction));
		this.list.reveal(this.cursor);
	}

	/** @param {KeyboardEvent} press */
	handleKey(press) {
		const lane = this.list.items[this.cursor];
		const action = {
			ArrowLeft: () => this.moveRange(-1, press.shiftKey),
			ArrowRight: () => this.moveRange(1, press.shiftKey),
			ArrowUp: () => this.moveCursor(-1),
			ArrowDown: () => this.moveCursor(1),
			" ": () => lane && this.pick(lane, true),
			Enter: () => lane && this.pick(lane, false),
			"+": () => lane && this.fold(lane),
			Escape: clearSelection,
		}[press.key];

		if (action && !press.ctrlKey && !press.metaKey && !press.altKey) {
			press.preventDefault();
			press.stopPropagation();
			action();
		}
	}

	/** Of the chosen threads in the chosen range, by shade. */
	sums() {
		const { choice, all } = this, sums = [...choice.timeline.states, ...choice.timeline.states].map(() => 0);

		for (const lane of all.members.length > 0 ? all.members : [all])
			for (const { shade, slice, span, samples, period } of choice.hasThread(lane.tids[0]) ? lane.pieces : [])
				sums[shade] += (choice.timeline.isWall ? period : samples) * choice.partOf(slice, span);
		return sums;
	}

	/** @param {number[]} sums */
	drawLegend(sums) {
		const { choice, timeline: { states } } = this;
		const idle = sums.slice(states.length).reduce((sum, each, state) => sum + each * +choice.hasState(state), 0);
		/** @type {(shade: string, isPressed: boolean, changes: Place, text: string) => HTMLElement} */
		const key = (shade, isPressed, changes, text) => html("button.button.key",
			{ "aria-pressed": String(isPressed), click: () => select(changes) }, html("i", { class: shade }), text);

		return [...states.map((state, shade) => {
			const isChosen = choice.states.includes(state), others = choice.states.filter(each => each !== state);
			const sum = sums[shade] + (choice.hidesIdle ? 0 : sums[shade + states.length]);

			return (isChosen || sum > 0) &&
				key(state, isChosen, { state: (isChosen ? others : [...others, state]).join(",") },
					`${state} ${durationText(sum)}`);
		}), this.timeline.lacksIdle ? html("span.faint", {}, "Idle waits are left out.")
			: key("other idle", !choice.hidesIdle, { idle: choice.hidesIdle ? 1 : null },
				`idle waits ${durationText(idle)}, ${choice.hidesIdle ? "left out" : "counted"}`)];
	}

	/** @param {number[]} sums */
	describe(sums) {
		const { choice, timeline: { quantum, slices, isCoarse, remark } } = this, { range, tids } = choice;
		const amount = sums.reduce((sum, each, shade) => sum + (choice.hasShade(shade) ? each : 0), 0);
		const facts = [range && `${durationText(range.first * quantum)} to ${durationText(range.end * quantum)}`,
			tids.size > 0 && (tids.size > 1 ? counted(tids.size, "thread") : `thread ${[...tids][0]}`),
			choice.states.join(", "), amountText(Math.round(amount))];

		return [
			choice.isNarrow && html("b.selection", {}, facts.filter(Boolean).join(" · ")),
			choice.isNarrow && html("button.button.clear", { click: clearSelection }, "Clear"),
			html("span.faint.slices", { title: isCoarse && "hotlens html --time makes a page with finer ones" },
				slices > 0 && `${isCoarse ? "Time is coarsened to slices" : "Slices"} of ${durationText(quantum)}. `,
				remark),
		];
	}

	/**
	 * @param {Choice} choice
	 * @param {ViewKind} view
	 */
	show(choice, view) {
		const isShut = Boolean(currentPlace().shut), hadFocus = this.summary.contains(document.activeElement);

		this.choice = choice;
		const sums = this.sums();

		this.body.hidden = isShut || (this.timeline.slices === 0 && this.lanes.length === 0);
		this.body.classList.toggle("narrowed", choice.tids.size > 0);
		refill(this.summary, [
			html("button.shut", { click: () => select({ shut: isShut ? null : 1 }), "aria-expanded": String(!isShut) },
				isShut ? "▸ Timeline" : "▾ Timeline"),
			...this.describe(sums), ...this.timeline.isWall ? this.drawLegend(sums) : []]);
		this.command.hidden = !view.command || !choice.isNarrow;
		this.command.textContent = view.command ? choice.commandLine(view) : "";
		this.mark(choice.range);
		this.list.draw();
		if (hadFocus)
			this.body.focus();
	}
}
