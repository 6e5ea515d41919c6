"""Mailboxes, and the way out for mail that is sent."""
