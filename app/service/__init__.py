"""A model as a service on the bus: the server, its clients, and the agents that join it."""
