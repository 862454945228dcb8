# Made from api/operations.py by `python docs/make_reference.py`. Do not edit.
# ruff: noqa
# fmt: off
from collections.abc import AsyncIterator
from collections.abc import Iterable, Iterator
from typing import Unpack
from bethink.api.options import AddOptions, ChatMessage, Entries, Metadata, Names, NoteOptions, Place, RecallOptions, RemoveOptions
from bethink.api.types.answer import Answer, AnswerEvent
from bethink.api.types.apps import AddedText, MessagesAdded, TurnContext
from bethink.api.types.briefing import Briefing, FileHistory
from bethink.api.types.exchange import Exported, Merged
from bethink.api.types.injection import Injection
from bethink.api.types.memory import Forgotten, Identity, Review, Saved, WrittenFile
from bethink.api.types.notes import Change, Note
from bethink.api.types.oversight import Cost, Muting, ProjectOverview, ProjectSummary, Revision, Transcript, VouchPreview
from bethink.api.types.recall import Recall, RecallEvent, Shown
from bethink.api.types.sessions import Marked, SessionRecalls, SessionSummary
from bethink.api.types.status import Status
from bethink.api.types.sync import Removal, SyncEvent, SyncReport
from bethink.api.types.trust import TaintSources, Vouched
from bethink.api.types.upkeep import Backup, Reindexed
from bethink.core.trust import Sensitivity
from bethink.workspace.folder import StrPath

class AsyncActionCalls:
    async def identity(self) -> Identity:
        """The entries of memory.md and user.md, which are private. Its `text` is what a session is given."""
    async def note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        """Append to notes.md, with the writer's labels. The reply names the notes that it may repeat or contradict."""
    async def notes(self, *, project: Place | None=None, history: bool=False, limit: int=50, include_untrusted: bool=False) -> list[Note]:
        """The notes, the latest first. With `history`, also those that are superseded or retired. Unless it names a project, a session gets its own project's notes and those of all."""
    async def add(self, file: str, text: str, *, project: Place | None=None) -> Saved:
        """Add an entry. From an untrusted or secret session it becomes a note that awaits the owner's review. Unless it names a project, a session's entry belongs to its own in memory.md, and to all in user.md."""
    async def replace(self, file: str, old: str, new: str) -> Saved:
        """Replace an entry, which is named by its full text. The old text stays in the history."""
    async def remove(self, file: str, old: str) -> Saved:
        """Take an entry out. It goes to notes.md as `dropped`."""
    async def consolidate(self, file: str, old: Entries, new: Entries) -> Saved:
        """Put new entries in the place of old ones, which go to notes.md as `moved`."""
    async def update_note(self, id: str, text: str) -> Saved:
        """Reword a note, which is named by its id or the start of that. The old text stays in the history."""
    async def retire_note(self, id: str) -> Saved:
        """Say that a note no longer holds. It is never injected again, and a search shows it only as history."""

class AsyncMemoryCalls(AsyncActionCalls):
    async def review(self, *, peek: bool=False) -> Review:
        """The notes and files that labelled sessions wrote, with causes, and rules proposed from the owner's words. The notes then count as read, unless it is only a `peek`. One that was reworded must be read to be approved."""
    async def taint_sources(self, *, explain: bool=False) -> TaintSources:
        """What has tainted sessions, and how much text each source hides. `explain` adds what a vouch would do."""
    async def vouch(self, source: str, *, text: str | None=None) -> Vouched:
        """Label all text as if a source had never tainted. It may be a pattern, `session:ID` or `note:ID`. For a note, `text` is the words that the owner read. The vouch is refused if it now has others."""
    async def withdraw(self, source: str) -> Vouched:
        """Take a vouch back. The labels return, and the entries that it had let in go to review."""
    async def promote(self, id: str, file: str | None=None, *, text: str | None=None) -> Change:
        """Make a note or a proposed rule an entry: of its own file and in its own words, unless others are given."""
    async def discard(self, id: str) -> Change:
        """Take a note out of notes.md and recall, or dismiss a rule. The history keeps it; `forget` leaves nothing."""
    async def approve(self, path: StrPath) -> WrittenFile:
        """Free a file, and its unchanged copies, from the labels of the sessions that wrote it."""
    async def mark(self, id: str, status: str, reason: str, *, harness: str | None=None) -> Marked:
        """Mark a turn or a session as "wrong" or "abandoned". A search then ranks it lower, and shows the reason."""
    async def unmark(self, id: str, *, harness: str | None=None) -> Marked:
        """Take that mark off."""
    async def history(self, file: str | None=None, *, limit: int=50) -> list[Change]:
        """The latest changes first: of one of the three files, or of all."""
    async def undo(self, change: int | None=None) -> Change:
        """Take back one change, and keep those made since. By default it is the latest that still stands."""

class AsyncSharedCalls:
    async def show(self, id: str, *, around: int=1) -> Shown:
        """A hit's whole passage, with its neighbours. An untrusted one taints the session."""
    async def brief(self, *, project: StrPath | None=None, branch: str | None=None) -> Briefing:
        """How the project's last sessions ended, and the pinned notes, in at most 1,500 characters. A session that has been compacted gets the owner's requests and decisions back in their place."""
    async def handoff(self, session: str, *, harness: str | None=None) -> Briefing:
        """One session's requests, changes and outcome, for another agent to go on from."""
    async def why(self, path: StrPath, *, project: StrPath | None=None, limit: int=5) -> FileHistory:
        """The sessions that changed a file, with the request and conclusion of each. It need not exist any more."""

class AsyncSessionCalls(AsyncSharedCalls, AsyncActionCalls):
    async def recall(self, query: str, limit: int | None=None, *, include_untrusted: bool=False, **options: Unpack[RecallOptions]) -> Recall:
        """Search within the clearance. A clean session gets untrusted hits only if it asks, and they taint it."""
    def recall_stream(self, query: str, limit: int | None=None, *, include_untrusted: bool=False, **options: Unpack[RecallOptions]) -> AsyncIterator[RecallEvent]:
        """A response by keyword at once, and then that of `recall`."""
    async def ask(self, question: str, limit: int | None=None, *, include_untrusted: bool=False, **options: Unpack[RecallOptions]) -> Answer:
        """An answer from what `recall` would give it, with citations."""
    def ask_stream(self, question: str, limit: int | None=None, *, include_untrusted: bool=False, **options: Unpack[RecallOptions]) -> AsyncIterator[AnswerEvent]:
        """`ask`, piece by piece."""
    async def sessions(self, *, limit: int=20, harness: str | None=None, project: Place | None=None, subagents: bool=False, include_untrusted: bool=False) -> list[SessionSummary]:
        """The conversations within its clearance, the latest first. Untrusted ones are listed as hits would be."""
    async def inject(self, prompt: str, project: StrPath | None=None, *, seconds: float | None=None) -> Injection:
        """The few memories that a prompt should be given unasked, if any. `project` is where the session works. After `seconds`, or else the configured deadline, it gives up and gives nothing."""
    async def add_messages(self, messages: Iterable[ChatMessage], *, safe_tools: Names | None=None, strict: bool=False) -> MessagesAdded:
        """Store messages in OpenAI's or Anthropic's shape. Those that were given before are passed over. Their tool calls taint the session as they would in a log. `safe_tools` adds to the config's, and with `strict` every other tool taints, whatever its name. From an agent's token, a `user` is another person, and times and `safe_tools` do not count."""
    async def context(self, prompt: str, *, max_characters: int=4000, in_view: int=0) -> TurnContext:
        """Identity, a briefing and the memories that bear on a prompt, to go into the next turn's system prompt. `in_view` is how many of the session's last messages the model is sent anyway. Those are not recalled."""

class AsyncEngineCalls(AsyncSharedCalls):
    async def recall(self, query: str, limit: int | None=None, **options: Unpack[RecallOptions]) -> Recall:
        """The passages that best answer a question. docs/recall.md lists the options."""
    def recall_stream(self, query: str, limit: int | None=None, **options: Unpack[RecallOptions]) -> AsyncIterator[RecallEvent]:
        """A response by keyword at once, and then that of `recall`."""
    async def ask(self, question: str, limit: int | None=None, **options: Unpack[RecallOptions]) -> Answer:
        """An answer from the best passages, with citations that can be checked."""
    def ask_stream(self, question: str, limit: int | None=None, **options: Unpack[RecallOptions]) -> AsyncIterator[AnswerEvent]:
        """`ask`, piece by piece."""
    async def sessions(self, *, limit: int=20, harness: str | None=None, project: Place | None=None, subagents: bool=False) -> list[SessionSummary]:
        """The conversations that have been read, the latest first."""
    async def preview(self, query: str, limit: int | None=None, **options: Unpack[RecallOptions]) -> Recall:
        """What `recall` would return, for a query that is still being typed. It stays out of the recall log."""
    async def recalls(self, *, limit: int=100) -> list[SessionRecalls]:
        """The latest recalls, by session, each with the passages that it gave."""
    async def projects(self, *, limit: int=50) -> list[ProjectSummary]:
        """The projects that sessions, notes and collections name. The one that was worked on last comes first."""
    async def project_overview(self, project: Place, *, limit: int=10) -> ProjectOverview:
        """What a project's next session will be given, and its notes, latest sessions and most changed files."""
    async def transcript(self, session: str | None=None, *, harness: str | None=None, log: str | None=None, turn: str | None=None, start: int | None=None, limit: int=100) -> Transcript:
        """A conversation's turns from number `start` on, with when its label rose and what bethink gave it. `turn`, the id of any of its passages, names the conversation too, and is then the default start. `log` is needed only where several logs hold a session of that id."""
    async def note_history(self, id: str) -> list[Change]:
        """The changes to a note and to the notes that it superseded, the latest first."""
    async def preview_vouch(self, source: str) -> VouchPreview:
        """What vouching for a source would release, with examples. Nothing changes."""
    async def cost(self, *, days: int=30, time_zone: str | None=None, opened: bool=False, limit: int=20) -> Cost:
        """The characters that sessions were given unasked, by day and harness, and which lines they then opened. With `opened`, only those lines are listed. Days are this machine's, unless `time_zone` names a zone."""
    async def mute(self, id: str) -> Muting:
        """Keep a passage out of briefings, remedies and the lines given with a prompt. A search still finds it."""
    async def unmute(self, id: str) -> Muting:
        """Let a muted passage be given again."""
    async def revision(self) -> Revision:
        """A value that differs once anything that these calls show has changed. It is cheap enough to poll."""
    async def note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        """Save a note of the owner's. Recall finds it as soon as this returns."""
    async def notes(self, *, project: Place | None=None, history: bool=False, limit: int=50) -> list[Note]:
        """The notes, the latest first."""
    async def update_note(self, id: str, text: str) -> Saved:
        """Reword a note."""
    async def retire_note(self, id: str) -> Saved:
        """Say that a note no longer holds."""
    async def forget(self, id: str | None=None, *, session: str | None=None, harness: str | None=None, dry_run: bool=False) -> Forgotten:
        """Purge a note, an entry, a turn or a session from the workspace, and list the copies that remain. With `dry_run` it gives every text that would go, and purges nothing."""
    async def add(self, path: StrPath | Iterable[StrPath], name: str | None=None, **options: Unpack[AddOptions]) -> SyncReport:
        """Index a folder or a file as a collection, or several as one each. Adding one again syncs it. It returns once the vectors are made, unless `embed=False`."""
    def add_stream(self, path: StrPath | Iterable[StrPath], name: str | None=None, **options: Unpack[AddOptions]) -> AsyncIterator[SyncEvent]:
        """`add`, step by step. Stop reading at any event, and the next sync goes on from there."""
    async def add_text(self, text: str, name: str | None=None, *, metadata: Metadata | None=None, sensitivity: str | Sensitivity | None=None, untrusted: bool | None=None) -> AddedText:
        """Add Markdown or plain text as a document with no file. Recall can filter by its `metadata`. It replaces a text of the same name, whose metadata and labels stay unless others are given."""
    async def texts(self, name: str | None=None, *, limit: int=50) -> list[AddedText]:
        """The texts that were added, the latest first, or the one of a name."""
    async def remove_text(self, name: str) -> Removal:
        """Delete a text that was added."""
    async def sync(self, name: str | None=None, *, embed: bool=True, dry_run: bool=False, pausable: bool=False) -> SyncReport:
        """Read what has changed in one collection, or in all, and make the missing vectors. With `pausable`, as in `add`, it waits between steps while background work is paused."""
    def sync_stream(self, name: str | None=None, *, embed: bool=True, dry_run: bool=False, pausable: bool=False) -> AsyncIterator[SyncEvent]:
        """`sync`, step by step."""
    async def remove(self, name: str | None=None, *, file: StrPath | None=None, **options: Unpack[RemoveOptions]) -> Removal:
        """Un-index a collection, or one file. The files themselves are never touched. Labels, and conversations whose logs are gone, are kept unless an option says otherwise."""
    async def clear(self, **options: Unpack[RemoveOptions]) -> Removal:
        """Un-index every collection. Notes and identity stay."""
    async def status(self) -> Status:
        """What is indexed, and what is missing."""
    async def backup(self, path: StrPath, *, plain: bool=False, overwrite: bool=False) -> Backup:
        """Write an archive for `bethink.restore`, or with `plain` a folder that needs no bethink to read."""
    async def export(self, path: StrPath, *, overwrite: bool=False) -> Exported:
        """Write the whole memory as JSON Lines. An earlier export is replaced, and with `overwrite` any other file."""
    async def merge(self, path: StrPath, *, embed: bool=True, forget: bool=False) -> Merged:
        """Take in an export. No label falls, nothing forgotten returns, and its entries and vouches await review. With `forget`, what the other memory has forgotten is purged here too."""
    async def reindex(self) -> Reindexed:
        """Build the indexes anew from the catalog. No file is read and nothing is embedded."""
