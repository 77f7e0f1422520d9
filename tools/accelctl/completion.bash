# SPDX-License-Identifier: MIT
# Completion for accelctl. It has no lists of its own: it reads the commands, their options and
# the kinds of their values from the tool's --help.
# shellcheck shell=bash

# Offers the lines of standard input that start with $word.
_accelctl_offer() {
	local line
	while IFS= read -r line; do
		[[ $line != "$word"* ]] || COMPREPLY+=("$line")
	done
}

_accelctl_files() {
	compopt -o filenames -o default 2>/dev/null
	_accelctl_offer < <(compgen -f -- "$word")
}

# The name of the value that the option $1 takes, such as FILE, or nothing.
_accelctl_value() {
	local pattern=$'\n'"  (${1}, --[a-z-]+|(-., |    )${1}) ([A-Z][A-Z_]*) "
	[[ $1 =~ ^--?[a-z][a-z-]*$ && $help =~ $pattern ]] && echo "${BASH_REMATCH[3]}"
}

_accelctl_commands() {
	"$tool" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

_accelctl() {
	local tool=${1/#\~/$HOME} word=$2 command='' option='' operands=0 each help
	local -a words
	COMPREPLY=()

	# Not COMP_WORDS, which is also split at the : and = of a device's name.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
	help=$("$tool" --help 2>/dev/null) || return 0
	for each in "${words[@]:1:${#words[@]}-2}"; do
		if [[ $option ]]; then
			option=
		elif [[ $each == -?* ]]; then
			[[ ! $(_accelctl_value "$each") ]] || option=$each
		elif [[ $command ]]; then
			operands=$((operands + 1))
		else
			command=$each
			help=$("$tool" "$command" --help 2>/dev/null) || return 0
		fi
	done
	[[ $option || ${words[-1]} != --*=* ]] || option=${words[-1]%%=*}

	if [[ $option == --pass ]]; then
		_accelctl_offer < <(sed -n '/^Options:/q; s/^  \([a-z-]*\)$/\1/p' <<<"$help")
	elif [[ $option ]]; then
		case $(_accelctl_value "$option") in
		DEVICE) _accelctl_offer < <("$tool" list | sed '/^$/,$d; s/ .*//') ;;
		FILE) _accelctl_files ;;
		GLOB) _accelctl_offer < <("$tool" validate --list --destructive) ;;
		PID) _accelctl_offer < <("$tool" metrics --json | sed -n 's/^ *"pid": \([0-9]*\).*/\1/p') ;;
		esac 2>/dev/null
	elif [[ $word == -* ]]; then
		_accelctl_offer < <(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\) .*/\2/p' <<<"$help")
	elif [[ ! $command || $command$operands == help0 ]]; then
		_accelctl_offer < <(_accelctl_commands)
	elif [[ $help != "Usage: accelctl $command [OPTION]"* && $command != help ]]; then
		_accelctl_files
	fi
	return 0
}

complete -F _accelctl accelctl
