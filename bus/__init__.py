"""Messages, sockets, actors and their supervision. Nothing here knows any linguistics."""
