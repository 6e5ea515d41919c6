"""The kinds of mailbox, and the sending of mail."""
