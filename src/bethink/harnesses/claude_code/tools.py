from bethink.harnesses.tools import ToolTable

tools = ToolTable(
    {
        "shell": "bash monitor",
        "powershell": "powershell",
        "terminal": "bashoutput taskoutput",
        "read": "read notebookread ls lsp",
        "search": "grep",
        "glob": "glob",
        "edit": "edit multiedit notebookedit",
        "write": "write",
        "inert": """task agent skill slashcommand toolsearch todowrite todoread enterplanmode exitplanmode
            askuserquestion taskcreate taskupdate tasklist taskget taskstop killshell killbash enterworktree
            exitworktree sendmessage teamcreate teamdelete croncreate crondelete cronlist schedulewakeup
            structuredoutput listagents reportfindings""",
    }
)
