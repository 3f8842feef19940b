/* What the recording says of itself, the warnings, and all that the page leaves out. */

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showAbout({ main, event }) {
	const { codeSkid, typeSkid } = profile;
	/** @type {(title: string, items: (?string)[]) => Child} */
	const section = (title, items) => items.some(Boolean) && html("section", {}, html("h2", {}, title),
		html("ul", {}, ...items.map(item => item && html("li", {}, item))));

	main.append(html(".scroll.prose", {},
		section("Warnings", profile.warnings),
		section("Left out", [...event.omittedFunctions, ...event.omittedCode, ...event.omittedTypes]),
		section("Skid", [codeSkid && `Code: ${codeSkid}`, typeSkid && `Data: ${typeSkid}`]),
		html("h2", {}, "The recording"),
		html("dl", {}, ...profile.header.flatMap(({ name, value }) => [html("dt", {}, name), html("dd", {}, value)])),
		html("p.faint", {}, `Made by hotlens ${profile.version}.`)));
	return {};
}
