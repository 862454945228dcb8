"""Real clones, made by git."""

import subprocess


def git(*words):
    identity = ("-c", "user.name=Ada", "-c", "user.email=ada@example.org")
    subprocess.run(["git", *identity, *map(str, words)], check=True, capture_output=True)


def repository(folder, remote=None):
    git("init", folder)
    if remote:
        git("-C", folder, "remote", "add", "origin", remote)
    return folder
