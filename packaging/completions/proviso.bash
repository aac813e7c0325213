# shellcheck shell=bash
_proviso() {
  local index
  for ((index = 1; index < COMP_CWORD; index++)); do
    # What follows -- is another command.
    if [[ ${COMP_WORDS[index]} == -- ]]; then
      declare -F _command_offset >/dev/null && _command_offset $((index + 1))
      return
    fi
  done
  mapfile -t COMPREPLY < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}")
  if [[ ${COMPREPLY[0]:-} == *: ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _proviso proviso
