/* The flame graph, with its root at the top. */

const NARROWEST_FRAME = 0.1; /* percent of the width */

/**
 * `left` is in percent of the event. A frame is followed by those below it, up to `end`.
 * @param {Flame} flame
 */
function readFrames(flame) {
	const frames = flame.frames.map(([depth, name, binary, samples, percent, rounded, listing, fitted], index) => (
		{ index, depth, name, binary, samples, percent, rounded, listing, fitted, left: 0, end: 0 }));
	/** @type {typeof frames} */
	const path = [];

	for (const frame of frames) {
		const sibling = path[frame.depth], parent = path[frame.depth - 1];

		frame.left = sibling ? sibling.left + sibling.percent : parent ? parent.left : 0;
		path.splice(frame.depth, Infinity, frame);
		for (const above of path)
			above.end = frame.index + 1;
	}
	return frames;
}

/**
 * A colour for each binary, warm for the first and blue for the kernel, with a little variety by name.
 * @param {string} name
 * @param {string} binary
 * @param {string[]} binaries
 */
function frameHue(name, binary, binaries) {
	const hues = [24, 48, 95, 160, 335, 275];
	const variety = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 1009, 0) % 15 - 7;

	return variety + (binary.startsWith("[kernel") ? 210 : hues[Math.max(0, binaries.indexOf(binary)) % hues.length]);
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showFlame(scene) {
	const { main, event, whole, place } = scene;
	const flame = place.inverted ? event.fromSamples : event.fromCallers, frames = readFrames(flame);
	const self = selfColumn(whole.functions), binary = whole.functions.columns.map(columnKey).indexOf("shared-object");
	const binaries = [...new Set([...whole.functions.rows]
		.sort((a, b) => Number(b[self].percent) - Number(a[self].percent)).map(row => row[binary].text))];
	const canvas = html(".frames"), status = html(".status");
	let zoomed = frames[Number(place.frame)] || frames[0], wanted = "";

	if (!frames.length)
		return showNothing(scene, "This event has no call chains. Record with -g to get them.");

	/** @param {typeof zoomed} frame */
	const matches = frame => holds(wanted, frame.name);

	/** @param {typeof zoomed} frame */
	const costOf = frame => `${percentText(frame.rounded)}, ${amountText(frame.samples)}`;

	/** @param {typeof zoomed} frame */
	function drawFrame(frame) {
		const isAbove = frame.depth < zoomed.depth;
		const left = isAbove ? 0 : 100 * (frame.left - zoomed.left) / zoomed.percent;
		const width = isAbove ? 100 : 100 * frame.percent / zoomed.percent;
		const isPlain = !frame.depth || frame.binary === "[unknown]";
		const element = html(".frame", {
			style: `left:${left}%;width:${width}%;top:${frame.depth * ROW_HEIGHT}px;` +
				`--hue:${frameHue(frame.name, frame.binary, binaries)}`,
			title: `${frame.name}\n${frame.binary}\n${costOf(frame)}`,
			click: () => zoom(frame),
		}, width > 1.5 && (frame.fitted || frame.name));

		element.classList.toggle("plain", isPlain || isAbove);
		element.classList.toggle("match", matches(frame));
		return element;
	}

	/** @param {typeof zoomed} frame */
	function zoom(frame) {
		const above = frames.slice(0, frame.index).filter(each => each.end > frame.index);
		const below = frames.slice(frame.index, frame.end)
			.filter(each => 100 * each.percent / frame.percent >= NARROWEST_FRAME);

		zoomed = frame;
		remember({ frame: frame.index || null });
		refill(canvas, [...above, ...below].map(drawFrame));
		refill(status, [html("h1", {}, codeLink(frame.name, frame.listing)),
			html("span.faint", {}, `${frame.binary} ${costOf(frame)}`)]);
	}

	/** @type {(title: string, inverted: string|undefined) => HTMLElement} */
	const order = (title, inverted) => html("a.button", {
		href: linkTo({ view: "flame", inverted }), "aria-current": place.inverted === inverted,
	}, title);

	fill(main, {}, [
		html(".title", {}, status, order("Callers first", undefined), order("Samples first", "1")),
		html(".scroll", {}, canvas),
		omissions([`Frames under ${flame.threshold}%. Click a frame to zoom in, and its name above for its code.`]),
	]);
	zoom(zoomed);
	return {
		keys: { Escape: () => zoom(frames[0]) },
		search(text) {
			wanted = text;
			zoom(zoomed);
			return counted(frames.filter(matches).length, "frame");
		},
	};
}
