"""The learners, their features and the arbiter: plain code, with no thread, socket or clock."""
