/* The frame around the views. All that is shown follows from the address, so any of it can be linked to. */

/**
 * @typedef {object} ViewKind
 * @property {string} name
 * @property {string} title
 * @property {(scene: Scene) => View} show
 * @property {string} [command] that has its figures
 * @property {string[]} [lacksOptions] that the command does not take
 * @property {boolean} [isOfCode]
 * @property {boolean} [isOfWaits] only a page made with --wall has it
 * @property {boolean} [isOfWhole] it cannot follow a selection
 */

/** @type {ViewKind[]} */
const VIEWS = [
	{ name: "functions", title: "Functions", show: showFunctions, command: "report -s dso,sym" },
	{ name: "inline", title: "As written", command: "report -s inline",
		show: scene => showRanking(scene, scene.event.asWritten, "function") },
	{ name: "ownline", title: "Own lines", command: "report -s ownline",
		show: scene => showRanking(scene, scene.event.ownLines, "line") },
	{ name: "buffers", title: "Buffers", show: showBuffers, command: "report -s data" },
	{ name: "states", title: "States", command: "report -s state,idle --no-children", isOfWaits: true,
		show: scene => showRanking(scene, scene.event.states || NO_TABLE, "state") },
	{ name: "locks", title: "Locks", command: "report -s lock --no-children", isOfWaits: true,
		show: scene => showRanking(scene, scene.event.locks || NO_TABLE, "lock") },
	{ name: "flame", title: "Flame graph", show: showFlame, command: "report -s dso,sym" },
	{ name: "why", title: "Why", show: showWhy, command: "why", lacksOptions: ["skid"], isOfWhole: true },
	{ name: "code", title: "Code", show: showCode, command: "annotate", isOfCode: true },
	{ name: "graph", title: "Control flow", show: showGraph, command: "annotate", isOfCode: true },
	{ name: "data", title: "Data", show: showTypes, command: "annotate --data-type" },
	{ name: "layout", title: "Layout", show: showLayout, command: "layout", isOfWhole: true,
		lacksOptions: ["skid", "state", "wall", "no-wall", "no-idle"] },
	{ name: "about", title: "About", show: showAbout, isOfWhole: true },
];

/** @type {SourceTable} */
const NO_TABLE = { table: { columns: [], rows: [], count: 0 }, places: [], omitted: [] };

/** @type {ProfileEvent} stands in where a recording has no samples */
const NO_EVENT = {
	name: "", samples: 0, countsTime: false, listings: [], functions: NO_TABLE.table, asWritten: NO_TABLE,
	ownLines: NO_TABLE, buffers: NO_TABLE, types: [], untyped: [],
	fromCallers: { threshold: 0, frames: [] }, fromSamples: { threshold: 0, frames: [] },
	omittedFunctions: [], omittedCode: [], omittedTypes: [],
};

function themeButton() {
	const root = document.documentElement, system = matchMedia("(prefers-color-scheme: dark)");
	const followSystem = () => root.classList.toggle("dark", system.matches);

	followSystem();
	system.addEventListener("change", followSystem);
	return html("button.button.theme", { click: () => root.classList.toggle("dark"), title: "Light or dark" }, "◐");
}

/** @param {ProfileEvent} shown */
function eventChooser(shown) {
	/** @param {ProfileEvent} event */
	const text = event => profile.timeline?.isWall ? event.name : `${event.name}, ${counted(event.samples, "sample")}`;

	if (profile.events.length < 2)
		return html("span.faint", {}, shown.samples ? text(shown) : "no samples");
	return html("select", {
		"aria-label": "Event",
		change: change => location.assign(linkTo({ event: change.target.selectedIndex, view: currentPlace().view })),
	}, ...profile.events.map(event => html("option", { selected: event === shown }, text(event))));
}

class App {
	constructor() {
		this.main = html("main");
		this.tabs = html("nav");
		this.events = html("span.events");
		this.found = html("output.faint");
		this.search = /** @type {HTMLInputElement} */ (html("input", {
			type: "search", placeholder: "Search  /", "aria-label": "Search", input: () => this.applySearch(),
		}));
		/** @type {View} */
		this.view = {};
		/** @type {Place} the code that was last looked at, which its tabs lead back to */
		this.code = {};
		this.routes = 0;
		this.views = VIEWS.filter(view => !view.isOfWaits || profile.events.some(event => event.states));
		/** @type {?Timeline} */
		this.timeline = null;
		/** @type {?{tally: Tally, event: ProfileEvent}} the last selection that was summed */
		this.selected = null;
		document.body.append(html("header", {}, html("b.brand", {}, "hotlens"), this.tabs, this.events, this.found,
			this.search, themeButton()), this.main);
		addEventListener("hashchange", () => this.route());
		addEventListener("keydown", press => this.handleKey(press));
	}

	applySearch() {
		const text = this.search.value, summary = this.view.search ? this.view.search(text.toLowerCase()) : "";

		this.found.textContent = text && summary;
		remember({ search: text });
	}

	/** @param {ViewKind} view */
	linkToTab({ name, isOfCode }) {
		const { event, listing, address, line, copy } = currentPlace();

		if (listing !== undefined || event !== this.code.event)
			this.code = { event, listing, address, line, copy };
		return linkTo({ view: name, ...isOfCode ? this.code : {} });
	}

	/** @param {ViewKind} chosen */
	drawTabs(chosen) {
		const warnings = profile.warnings.length;
		const badge = warnings > 0 && html("span.badge", { title: counted(warnings, "warning") }, String(warnings));

		refill(this.tabs, this.views.map(view => html("a", {
			href: this.linkToTab(view),
			"aria-current": view === chosen,
			click: click => click.currentTarget.setAttribute("href", this.linkToTab(view)),
		}, view.title, view.name === "about" && badge)));
	}

	/**
	 * @param {number} event
	 * @param {Choice} choice
	 */
	async sum(event, choice) {
		const samples = await readSamples(), last = this.selected;

		if (last && last.tally.event === event && last.tally.choice.key === choice.key)
			return last;
		const tally = new Tally(samples, event, choice);

		return this.selected = { tally, event: selectedEvent(tally) };
	}

	/**
	 * @param {number} event
	 * @param {Choice} choice
	 * @param {ViewKind} view
	 */
	drawTimeline(event, choice, view) {
		if (!this.timeline || this.timeline.event !== event) {
			this.timeline?.element.remove();
			this.timeline = new Timeline(choice.timeline, event);
			this.main.before(this.timeline.element);
		}
		this.timeline.show(choice, view);
		if (view.isOfWhole && view.command && choice.isNarrow) {
			this.main.append(html("p.caution", {}, `${view.title} is of the whole recording, and does not follow the ` +
				"selection. The command above does."));
		}
	}

	async route() {
		const place = currentPlace(), whole = profile.events[Number(place.event)] || profile.events[0] || NO_EVENT;
		const chosen = this.views.find(each => each.name === place.view) || VIEWS[0], turn = ++this.routes;
		const index = profile.events.indexOf(whole);
		const choice = profile.timeline && index >= 0 ? new Choice(profile.timeline, place) : null;

		this.main.setAttribute("aria-busy", "true");
		const selected = choice && (choice.isNarrow || choice.timeline.isWall) && !chosen.isOfWhole ?
			await this.sum(index, choice) : null;
		const event = selected ? selected.event : whole;
		const number = chosen.isOfCode ? Number(place.listing ?? event.listings[0]) : NaN;
		const listing = hasListing(number) ? await readListing(number) : null;

		if (turn !== this.routes)
			return;
		refill(this.main, []);
		refill(this.events, [eventChooser(whole)]);
		this.drawTabs(chosen);
		if (choice)
			this.drawTimeline(index, choice, chosen);
		const scene = { main: this.main, event, whole, place,
			listing: listing && selected ? selectedListing(selected.tally, listing) : listing };

		this.view = selected?.tally.isEmpty ? showNothing(scene, "Nothing was recorded in this selection.")
			: chosen.show(scene);
		this.search.disabled = !this.view.search;
		this.search.value = place.search || "";
		this.found.textContent = "";
		if (this.search.value)
			this.applySearch();
		this.main.setAttribute("aria-busy", "false");
	}

	/** @param {KeyboardEvent} press */
	handleKey(press) {
		/** @type {View["keys"]} */
		const keys = { ...this.view.keys, "/": () => this.search.select(), t: () => this.timeline?.body.focus() };
		const action = keys[press.key];
		const isForUs = press.target === this.search ? press.key === "Enter"
			: !(press.target instanceof HTMLSelectElement) && press.key !== "Enter";

		if (action && isForUs && !press.ctrlKey && !press.metaKey && !press.altKey) {
			press.preventDefault();
			action();
		}
	}
}

readProfile().then(() => {
	document.title = `${profile.name} · hotlens`;
	if (profile.firstView && !location.hash) {
		const event = profile.events.findIndex(each => each.name === profile.firstEvent);

		history.replaceState(null, "", linkTo({ view: profile.firstView, event: event > 0 ? event : null }));
	}
	return new App().route();
});
