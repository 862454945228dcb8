"""The owner's page: the files in static/, and how a browser is let in. http/page_routes.py serves it."""

CODE_PATH = "/api/page/code"
