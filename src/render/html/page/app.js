/* The frame around the views. All that is shown follows from the address, so any of it can be linked to. */

/** @type {{name: string, title: string, isOfCode?: boolean, show: (scene: Scene) => View}[]} */
const VIEWS = [
	{ name: "functions", title: "Functions", show: showFunctions },
	{ name: "inline", title: "As written", show: scene => showRanking(scene, scene.event.asWritten, "function") },
	{ name: "ownline", title: "Own lines", show: scene => showRanking(scene, scene.event.ownLines, "line") },
	{ name: "buffers", title: "Buffers", show: scene => showRanking(scene, scene.event.buffers, "name") },
	{ name: "flame", title: "Flame graph", show: showFlame },
	{ name: "why", title: "Why", show: showWhy },
	{ name: "code", title: "Code", isOfCode: true, show: showCode },
	{ name: "graph", title: "Control flow", isOfCode: true, show: showGraph },
	{ name: "data", title: "Data", show: showTypes },
	{ name: "layout", title: "Layout", show: showLayout },
	{ name: "about", title: "About", show: showAbout },
];

/** @type {SourceTable} */
const NO_TABLE = { table: { columns: [], rows: [], count: 0 }, places: [], omitted: [] };

/** @type {ProfileEvent} stands in where a recording has no samples */
const NO_EVENT = {
	name: "", samples: 0, listings: [], functions: NO_TABLE.table, asWritten: NO_TABLE, ownLines: NO_TABLE,
	buffers: NO_TABLE, types: [], untyped: [],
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
	const text = event => `${event.name}, ${counted(event.samples, "sample")}`;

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

	/** @param {typeof VIEWS[0]} view */
	linkToTab({ name, isOfCode }) {
		const { event, listing, address, line, copy } = currentPlace();

		if (listing !== undefined || event !== this.code.event)
			this.code = { event, listing, address, line, copy };
		return linkTo({ view: name, ...isOfCode ? this.code : {} });
	}

	/** @param {typeof VIEWS[0]} chosen */
	drawTabs(chosen) {
		const warnings = profile.warnings.length;
		const badge = warnings > 0 && html("span.badge", { title: counted(warnings, "warning") }, String(warnings));

		refill(this.tabs, VIEWS.map(view => html("a", {
			href: this.linkToTab(view),
			"aria-current": view === chosen,
			click: click => click.currentTarget.setAttribute("href", this.linkToTab(view)),
		}, view.title, view.name === "about" && badge)));
	}

	async route() {
		const place = currentPlace(), event = profile.events[Number(place.event)] || profile.events[0] || NO_EVENT;
		const chosen = VIEWS.find(each => each.name === place.view) || VIEWS[0], turn = ++this.routes;
		const number = place.listing === undefined ? event.listings[0] : Number(place.listing);

		this.main.setAttribute("aria-busy", "true");
		const listing = chosen.isOfCode && hasListing(number) ? await readListing(number) : null;

		if (turn !== this.routes)
			return;
		refill(this.main, []);
		refill(this.events, [eventChooser(event)]);
		this.drawTabs(chosen);
		this.view = chosen.show({ main: this.main, event, place, listing });
		this.search.disabled = !this.view.search;
		this.search.value = place.search || "";
		this.found.textContent = "";
		if (this.search.value)
			this.applySearch();
		this.main.setAttribute("aria-busy", "false");
	}

	/** @param {KeyboardEvent} press */
	handleKey(press) {
		const action = press.key === "/" ? () => this.search.select() : (this.view.keys || {})[press.key];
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
	return new App().route();
});
