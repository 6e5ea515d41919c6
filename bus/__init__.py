"""The bus: messages, sockets, actors and their supervision. Nothing here knows any linguistics."""
