# bethink's tools, as a plugin names them. A test holds the list to the operations, which are slow to import.
MEMORY_TOOLS = """bethink_search bethink_get bethink_memory bethink_ask bethink_why bethink_sessions bethink_notes
    bethink_brief bethink_handoff"""
