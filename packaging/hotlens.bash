# Bash completion for hotlens. Commands and options are read from the program's own --help.

_hotlens_commands() {
	"$1" --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z0-9-]+) .*/\1/p'
}

_hotlens_options() {
	"$1" "$2" --help | sed -nE -e 's/^  (-., |    )--\[no-\]([a-zA-Z0-9-]+).*/--\2 --no-\2/p' \
		-e 's/^  (-., |    )(--[a-zA-Z0-9-]+).*/\2/p'
}

_hotlens() {
	local program=${COMP_WORDS[0]/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} choices=

	if ((COMP_CWORD == 1)); then
		choices="$(_hotlens_commands "$program" 2>/dev/null) --help --version"
	elif [[ $word == -* ]]; then
		choices="$(_hotlens_options "$program" "${COMP_WORDS[1]}" 2>/dev/null) --help"
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where nothing above fits, file names do.
complete -o default -F _hotlens hotlens
