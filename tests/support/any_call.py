"""Arguments for any operation, made from its parameters, so that a new one needs no example."""

from typing import get_args, get_origin


def arguments_for(row, words, random, share_of_options=0.25):
    """`words` has the texts to choose from, by a parameter's name. The others take those under "text"."""
    wanted = [name for name in row.parameters if name in row.required or random.random() < share_of_options]
    if "id" in row.parameters:
        wanted.append("id")
    return {name: _value(row.parameters[name].types[0], name, words, random) for name in wanted}


def _value(kind, name, words, random):
    if name == "messages":
        return [{"role": role, "content": random.choice(words["text"])} for role in ("user", "assistant")]
    if get_origin(kind) is list:
        return [_value(get_args(kind)[0], name, words, random)]
    if get_origin(kind) is dict:
        return {"about": random.choice(words["text"])}
    choices = {bool: [False, True], int: [1, 3], float: [0.5]}.get(kind) or words["text"]
    return random.choice(words.get(name, choices))
