"""Which files are source code or configuration, going by their names. Nothing here loads a lexer."""

from __future__ import annotations

import os
import re

# By Pygments' name for the language: extensions with their dot, and whole names without one.
_CODE = {
    "python": ".py .pyi .pyw .bzl",
    "cython": ".pyx .pxd .pxi",
    "javascript": ".js .mjs .cjs .jsx",
    "typescript": ".ts .mts .cts .tsx",
    "html": ".vue .svelte .astro",
    "go": ".go",
    "rust": ".rs",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx .cu .ino",
    "objective-c": ".m .mm",
    "csharp": ".cs",
    "java": ".java",
    "kotlin": ".kt .kts",
    "scala": ".scala .sbt",
    "groovy": ".groovy .gradle jenkinsfile",
    "swift": ".swift",
    "dart": ".dart",
    "zig": ".zig",
    "ruby": ".rb .rake .gemspec gemfile rakefile vagrantfile",
    "php": ".php",
    "perl": ".pl .pm",
    "lua": ".lua",
    "r": ".r",
    "julia": ".jl",
    "elixir": ".ex .exs",
    "erlang": ".erl",
    "haskell": ".hs",
    "ocaml": ".ml .mli",
    "clojure": ".clj .cljs .cljc",
    "emacs-lisp": ".el",
    "bash": ".sh .bash .zsh .bashrc .zshrc .profile .bash_profile",
    "fish": ".fish",
    "powershell": ".ps1 .psm1",
    "batch": ".bat .cmd",
    "sql": ".sql",
    "protobuf": ".proto",
    "graphql": ".graphql .gql",
    "scss": ".css .scss .less",
    "make": ".mk makefile gnumakefile justfile",
    "cmake": ".cmake",
}
_CONFIGURATION = {
    "toml": ".toml pipfile",
    "yaml": ".yaml .yml",
    "json": ".json .jsonc .json5",
    "ini": ".ini .cfg .conf .service .gitconfig .editorconfig",
    "properties": ".properties",
    "xml": ".xml .csproj",
    "terraform": ".tf .hcl",
    "nix": ".nix",
    "docker": ".dockerfile dockerfile containerfile",
}
_LANGUAGES = {name: language for language, names in (_CODE | _CONFIGURATION).items() for name in names.split()}

_CREDENTIALS = re.compile(
    r"\.env(?:\..*|rc)?|.*\.(?:env|pem|key|p12|pfx|jks|ppk|tfvars|tfvars\.json|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519).*"
    r"|[._](?:netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials)|kubeconfig|shadow"
    r"|(?:.*[._-])?(?:secrets?|credentials?)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml)"
    r"|\.?(?:secrets?|credentials)"
)
_GENERATED = re.compile(
    r".*[.-](?:min|bundle)\.(?:[mc]?js|css)|.*[.-]lock\.(?:json|ya?ml|hcl)|npm-shrinkwrap\.json"
    r"|.*(?:_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h)|\.(?:g|designer|generated)\.\w+)"
)


def language_of(name: str) -> str | None:
    name = name.lower()
    stem, extension = os.path.splitext(name)
    return _LANGUAGES.get(extension or name) or ("docker" if stem == "dockerfile" else None)


def is_configuration(language: str) -> bool:
    return language in _CONFIGURATION


def is_named_for_credentials(name: str) -> bool:
    return bool(_CREDENTIALS.fullmatch(name.lower()))


def is_named_as_generated(name: str) -> bool:
    return bool(_GENERATED.fullmatch(name.lower()))
