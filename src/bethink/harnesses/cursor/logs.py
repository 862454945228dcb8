from bethink.harnesses.cursor.editor import Editor
from bethink.harnesses.cursor.transcripts import Transcript
from bethink.harnesses.cursor.turns import events_of_prompt
from bethink.harnesses.logs import Logs, ToolText, fields
from bethink.harnesses.logs.databases import database_format

logs = Logs(
    Transcript,
    {"cursor-editor": database_format(Editor)},
    {"CreatePlan": ToolText(plan=lambda arguments: fields.text(arguments.get("plan")))},
    submitted=events_of_prompt,
)
