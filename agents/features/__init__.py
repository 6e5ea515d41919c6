"""Feature extraction, shared by training and serving. A feature is a string."""
