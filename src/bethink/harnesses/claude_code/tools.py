from bethink.harnesses.tools import Arguments, ToolTable

_PLUGIN_PREFIX = "mcp__plugin_bethink_bethink__"  # the plugin's name, and then its server's


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    if name.startswith(_PLUGIN_PREFIX) and "__" not in (tool := name.removeprefix(_PLUGIN_PREFIX)):
        return f"mcp__bethink__{tool}", arguments
    # Publishing an artifact only sends. Its other actions can bring back what other people wrote.
    is_publishing = name.lower() == "artifact" and arguments.get("action") in (None, "publish")
    return "artifact.publish" if is_publishing else name, arguments


tools = ToolTable(
    {
        "shell": "bash monitor",
        "powershell": "powershell",
        "terminal": "bashoutput taskoutput",
        "code": "mcp__ide__executecode",
        "read": "read notebookread ls lsp",
        "search": "grep",
        "glob": "glob",
        "edit": "edit multiedit notebookedit",
        "write": "write",
        "inert": """task agent skill slashcommand toolsearch todowrite todoread enterplanmode exitplanmode
            askuserquestion taskcreate taskupdate tasklist taskget taskstop killshell killbash enterworktree
            exitworktree sendmessage teamcreate teamdelete croncreate crondelete cronlist schedulewakeup
            structuredoutput listagents reportfindings workflow subagenthandback waitformcpservers pushnotification
            senduserfile sendusermessage artifact.publish mcp__ide__getdiagnostics""",
    },
    _unwrap,
)
