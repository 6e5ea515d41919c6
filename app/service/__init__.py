"""The service: a server for one model, its clients, and the remote agents that join it."""
