/* Why the hot code is slow, and what to change. */

/**
 * @typedef {object} Cause
 * @property {[string, string, string, string]} title its share, cause, line and function
 * @property {number} percent
 * @property {?string} source
 * @property {string} evidence
 * @property {string} remedy
 * @property {?number} listing
 * @property {string} [address]
 *
 * @typedef {object} Why
 * @property {?string} problem why the recording says nothing of causes
 * @property {string} heading
 * @property {?number} event that the shares are of, and the links lead into
 * @property {Cause[]} findings
 * @property {Cause[]} undecided
 * @property {string[]} notes
 */

/**
 * A sentence, with what it has between backticks as code.
 * @param {string} text
 */
const withCode = text => text.split(/`([^`]*)`/).map((part, index) => index % 2 ? html("code", {}, part) : part);

/**
 * @param {Cause} finding
 * @param {number} top
 */
function drawCause({ title: [share, cause, line, name], percent, source, evidence, remedy, listing, address }, top) {
	const link = codeLink(line, listing, { event: profile.why.event || null, address });

	return html("section.cause", {},
		html("h2", {}, html("span.cost", { style: heatStyle(percent, top) }, share), html("span", {}, cause),
			html("small", {}, link, " ", html("span.faint", {}, name))),
		source && html("pre", {}, source),
		html("p", {}, ...withCode(evidence)),
		html("p.remedy", {}, ...withCode(remedy)));
}

/**
 * @param {Scene} scene
 * @returns {View}
 */
function showWhy(scene) {
	const { problem, heading, findings, undecided, notes } = profile.why;

	if (problem)
		return showNothing(scene, problem);
	const top = topPercent([...findings, ...undecided]);
	const [decided, open] = [findings, undecided].map(list => list.map(each => drawCause(each, top)));
	const sections = [...decided, ...open];

	scene.main.append(html(".scroll.prose", {}, html("p.faint", {}, heading),
		...decided, decided.length === 0 && html("p", {}, "No finding."),
		open.length > 0 && html("h2", {}, "Undecided"), ...open,
		...notes.map(text => html("p.faint", {}, ...withCode(text)))));
	return {
		search(text) {
			for (const section of sections)
				section.hidden = text !== "" && !holds(text, section.textContent);
			return counted(sections.filter(section => !section.hidden).length, "finding");
		},
	};
}
