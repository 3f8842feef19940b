/* Making elements and links. Text only ever gets into the page as text nodes and attribute values. */

/**
 * @typedef {Node|string|false|null|undefined} Child
 * @typedef {Record<string, string|number|boolean|null|undefined|((event: any) => void)>} Attributes
 * @typedef {Record<string, string|number|null|undefined>} Place the parameters after the address's #
 *
 * @typedef {object} Scene what a view is drawn from
 * @property {HTMLElement} main
 * @property {ProfileEvent} event with the figures of the selection
 * @property {ProfileEvent} whole
 * @property {Record<string, string|undefined>} place
 * @property {?Listing} listing for the views that show one
 *
 * @typedef {object} View
 * @property {(text: string) => string} [search] takes lower case, and returns a few words on what it found
 * @property {Record<string, () => void>} [keys]
 */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes a function is a listener; what is false or missing is left out
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			element.addEventListener(name, value);
		else if (value !== false && value !== null && value !== undefined)
			element.setAttribute(name, String(value));
	}
	for (const child of children)
		if (child)
			element.append(child);
	return element;
}

/**
 * @param {string} selector a tag and its classes, as "span.note"
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(selector, attributes = {}, ...children) {
	const [tag, ...classes] = selector.split(".");

	return fill(document.createElement(tag || "div"), { class: classes.join(" ") || null, ...attributes }, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
function refill(element, children) {
	element.replaceChildren();
	fill(element, {}, children);
}

function currentPlace() {
	return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * The event and the timeline's selection stay, unless `place` names others.
 * @param {Place} place
 */
function linkTo(place) {
	const parameters = new URLSearchParams(), { event, time, tid, state, idle, shut } = currentPlace();

	for (const [name, value] of Object.entries({ event, time, tid, state, idle, shut, ...place }))
		if (value !== null && value !== undefined && value !== "")
			parameters.set(name, String(value));
	return `#${parameters}`.replace(/%3A/g, ":").replace(/%2C/g, ",");
}

/**
 * Makes the address a link to what is shown now, without a step in the history.
 * @param {Place} changes
 */
function remember(changes) {
	history.replaceState(null, "", linkTo({ ...currentPlace(), ...changes }));
}

/**
 * A function's name, as a link if its code is in the page.
 * @param {string} name
 * @param {?number|undefined} listing
 * @param {Place} place
 * @param {string} shown
 */
function codeLink(name, listing, place = {}, shown = name) {
	const inlined = name.endsWith(" (inlined)") ? name.slice(0, -" (inlined)".length) : null;

	return hasListing(listing) ? html("a", { href: linkTo({ view: "code", listing, inlined, ...place }) }, shown)
		: html("span", {}, shown);
}

/**
 * Whether a search finds any of these texts. An empty one finds nothing.
 * @param {string} wanted in lower case
 * @param {(?string|undefined)[]} texts
 */
function holds(wanted, ...texts) {
	return wanted !== "" && texts.some(text => text && text.toLowerCase().includes(wanted));
}

/** @param {number} percent which hotlens has rounded */
const percentText = percent => `${percent.toFixed(2)}%`;

/** @param {number} count */
const countText = count => count.toLocaleString("en-US");

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} nanoseconds */
function durationText(nanoseconds) {
	const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, nanoseconds)) / 3));

	return `${Number((nanoseconds / 1000 ** unit).toFixed(3))} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {number} samples which with --wall are nanoseconds */
const amountText = samples => profile.timeline?.isWall ? durationText(samples) : counted(samples, "sample");

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 * @returns {T|undefined} the first of the largest
 */
function largest(items, measure) {
	return items.reduce((best, item) => measure(item) > measure(best) ? item : best, items[0]);
}

/** @param {{percent: number}[]} items */
const topPercent = items => items.reduce((top, item) => Math.max(top, item.percent), 0);

const LEAST_TOP = 5; /* percent; where the cost is spread thinly, nothing is shown as very hot */

/**
 * A style that colours by heat. The root keeps the lukewarm from looking cold.
 * @param {number} percent
 * @param {number} top what is hottest
 */
function heatStyle(percent, top) {
	const heat = percent > 0 ? 0.06 + 0.94 * Math.sqrt(Math.min(1, percent / Math.max(top, LEAST_TOP))) : 0;

	return `--heat:${heat.toFixed(2)};`;
}

/**
 * @param {Cost|undefined} cost
 * @param {number} top
 */
function costCell(cost, top) {
	return cost && cost.samples ?
		html("span.cost", { style: heatStyle(cost.percent, top), title: amountText(cost.samples) },
			cost.percent.toFixed(2))
		: html("span.cost");
}

/** @param {string[]} texts of numbers, or of their titles */
const figureCells = texts => texts.map(text => html("span.count", {}, text.trim()));

/** @param {string[]} remarks */
function omissions(remarks) {
	return remarks.length > 0 && html("footer", {}, `Left out: ${remarks.join(" ")}`);
}

/**
 * For a view that has nothing to show.
 * @param {Scene} scene
 * @param {string} why
 * @returns {View}
 */
function showNothing(scene, why) {
	scene.main.append(html("p.nothing", {}, why));
	return {};
}
