# Bash completion for hotlens. Commands and options are read from the program's own --help, and from the lists
# of the perf that it hands other commands to.

_hotlens_commands() {
	"$1" --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z0-9-]+) .*/\1/p'
}

# Takes the program and a command's words.
_hotlens_options() {
	"$@" --help | sed -nE -e 's/^  (-., |    )--\[no-\]([a-zA-Z0-9-]+).*/--\2 --no-\2/p' \
		-e 's/^  (-., |    )(--[a-zA-Z0-9-]+).*/\2/p'
}

_hotlens_choices() {
	local program=$1 word=$2 command=${COMP_WORDS[1]} typed=" ${COMP_WORDS[*]:1:COMP_CWORD-1} "

	if ((COMP_CWORD == 1)); then
		_hotlens_commands "$program"
		"$program" --list-cmds
		echo --help --version
	elif [[ $word != -* ]]; then
		case $typed in
		" mem " | " script ") echo record report ;;
		" script report ") echo flamegraph gecko ;;
		esac
	elif [[ $typed =~ ^" script report "(flamegraph|gecko)" " ]]; then
		_hotlens_options "$program" script report "${BASH_REMATCH[1]}"
		echo --help
	elif _hotlens_commands "$program" | grep -qxF -- "$command"; then
		[[ $typed == " $command record "* ]] || _hotlens_options "$program" "$command"
		echo --help
	elif [[ $command == @(record|stat|trace|probe|inject|list) ]]; then
		"$program" "$command" --list-opts
	fi
}

_hotlens() {
	local word=${COMP_WORDS[COMP_CWORD]} choices

	choices=$(_hotlens_choices "${COMP_WORDS[0]/#\~\//$HOME/}" "$word" 2>/dev/null)
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

# Where nothing above fits, file names do.
complete -o default -F _hotlens hotlens
