"""Looking into a workspace from outside, as its owner could."""

FILES = ("memory.md", "user.md", "notes.md")


def files_of(engine):
    return {name: (engine.workspace / name).read_bytes() for name in FILES}


def edit(engine, name, change):
    path = engine.workspace / name
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")


def holding(folder, word):
    """The names of the files that have a word among their bytes."""
    found = (path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes().lower())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def entries(engine, file="memory"):
    return list(getattr(engine.memory.identity(), file).entries)


def matches(caller, word, **options):
    return [hit for hit in caller.recall(word, **options).primary if word in hit.content]
