/* The frame around the views. All that is shown follows from the address, so any of it can be linked to. */

/** @type {{name: string, title: string, show: (scene: Scene) => View}[]} */
const VIEWS = [
	{ name: "functions", title: "Functions", show: showFunctions },
	{ name: "flame", title: "Flame graph", show: showFlame },
	{ name: "code", title: "Code", show: showCode },
	{ name: "graph", title: "Control flow", show: showGraph },
	{ name: "data", title: "Data", show: showTypes },
	{ name: "about", title: "About", show: showAbout },
];

/** @type {ProfileEvent} stands in where a recording has no samples */
const NO_EVENT = {
	name: "", samples: 0, listings: [], functions: [], types: [], untyped: [],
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

function start() {
	const main = html("main"), tabs = html("nav"), events = html("span.events"), found = html("output.faint");
	const search = /** @type {HTMLInputElement} */ (html("input", {
		type: "search", placeholder: "Search  /", "aria-label": "Search", spellcheck: "false", input: applySearch,
	}));
	/** @type {View} */
	let view = {};
	/** @type {Place} the function that was last looked at, which Code and Control flow go back to */
	let code = {};

	function applySearch() {
		const summary = view.search ? view.search(search.value.toLowerCase()) : "";

		found.textContent = search.value && summary;
		remember({ search: search.value });
	}

	/** @param {string} name */
	function tabLink(name) {
		const { event, listing, address, line, copy } = currentPlace();

		if (listing !== undefined || event !== code.event)
			code = { event, listing, address, line, copy };
		return linkTo({ view: name, ...name === "code" || name === "graph" ? code : {} });
	}

	function route() {
		const place = currentPlace(), event = profile.events[Number(place.event)] || profile.events[0] || NO_EVENT;
		const chosen = VIEWS.find(each => each.name === place.view) || VIEWS[0];

		refill(main, []);
		refill(events, [eventChooser(event)]);
		refill(tabs, VIEWS.map(({ name, title }) => html("a", {
			href: tabLink(name),
			"aria-current": name === chosen.name,
			click: click => click.currentTarget.setAttribute("href", tabLink(name)),
		}, title, name === "about" && profile.warnings.length > 0 &&
			html("span.badge", { title: counted(profile.warnings.length, "warning") }, String(profile.warnings.length)))));
		view = chosen.show({ main, event, place });
		search.disabled = !view.search;
		search.value = place.search || "";
		found.textContent = "";
		if (search.value)
			applySearch();
	}

	/** @param {KeyboardEvent} press */
	function handleKey(press) {
		const action = press.key === "/" ? () => search.select() : (view.keys || {})[press.key];
		const isForUs = press.target === search ? press.key === "Enter"
			: !(press.target instanceof HTMLSelectElement) && press.key !== "Enter";

		if (action && isForUs && !press.ctrlKey && !press.metaKey && !press.altKey) {
			press.preventDefault();
			action();
		}
	}

	document.title = `${profile.name} · hotlens`;
	document.body.append(html("header", {}, html("b.brand", {}, "hotlens"), tabs, events, found, search, themeButton()), main);
	addEventListener("hashchange", route);
	addEventListener("keydown", handleKey);
	route();
}

start();
