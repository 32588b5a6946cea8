#!/bin/sh
# Runs cachelens for one of the plugin's hooks, and always exits 0.
#
# A plugin cannot install the command, so it may be missing, or be another program of that name.
# Claude Code would show an error on every prompt, or on exit status 2 block the prompt.

told="${CLAUDE_PLUGIN_DATA:-}/told-of-missing-command"

if answer=$(CACHELENS_FROM_PLUGIN=1 cachelens "$@" 2>/dev/null); then
  printf '%s' "$answer"
elif [ -d "${CLAUDE_PLUGIN_DATA:-}" ] && mkdir "$told" 2>/dev/null; then
  # It is said only if it can be remembered, so that it is said once.
  # shellcheck disable=SC2016
  echo '{"systemMessage": "cachelens: The plugin cannot run `cachelens hook`, so it will not warn of a cold cache. Run `pipx install .` in a checkout of cachelens, and have the command on the PATH of Claude Code. This is said only once."}'
fi
exit 0
