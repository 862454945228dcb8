"""The owner's page: the files in static/, and the few routes that only it needs."""

CODE_PATH = "/api/page/code"
