#!/bin/sh
# usage: run.sh hook | mcp
# Runs the installed bethink, unless `bethink setup` has already given Claude Code the same.

holds() { # FILE PATTERN, whatever the layout of the JSON
    [ -f "$1" ] && LC_ALL=C tr -d ' \t\r\n' <"$1" | LC_ALL=C grep -Eq "$2"
}

has_hooks() {
    holds "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
        'bethink([^"\\]|\\.)*hookclaude-code|"-m","bethink",("([^"\\]|\\.)*",)*"hook","claude-code"'
}

has_server() {
    has_hooks && holds "${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json" '"args":\["-P","-m","bethink"'
}

# A server that exits is shown as failed, so this one stays and offers nothing.
serve_nothing() {
    while IFS= read -r request; do
        id=$(printf '%s\n' "$request" | sed -nE 's/.*"id": *("[^"]*"|-?[0-9]+).*/\1/p')
        revision=$(printf '%s\n' "$request" | sed -nE 's/.*"protocolVersion": *("[^"]*").*/\1/p')
        case $request in
        *'"initialize"'*)
            server='"capabilities":{},"serverInfo":{"name":"bethink","version":"0"}'
            reply="\"result\":{\"protocolVersion\":$revision,$server}"
            ;;
        *'"tools/list"'*) reply='"result":{"tools":[]}' ;;
        *'"ping"'*) reply='"result":{}' ;;
        *) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
        esac
        [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
    done
}

# pipx and uv install into ~/.local/bin, which a desktop program may lack on its PATH.
bethink=$(PATH="$PATH:$HOME/.local/bin" && command -v bethink)
missing="The bethink plugin does nothing, since the bethink command is not installed or not on the PATH."
missing="$missing Install it, for instance with pipx, and start a new session."

if [ "$1" = mcp ]; then
    if has_server; then
        serve_nothing
    elif [ -n "$bethink" ]; then
        exec "$bethink" mcp --compact
    else
        echo "$missing" >&2
        exit 1
    fi
elif has_hooks; then
    cat >/dev/null
elif [ -n "$bethink" ]; then
    exec "$bethink" hook claude-code
elif [ "$(grep -Ec '"hook_event_name": *"SessionStart"')" != 0 ]; then
    printf '{"systemMessage":"%s"}\n' "$missing"
else
    echo "$missing" >&2
fi
exit 0
