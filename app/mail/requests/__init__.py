"""Read a mail request as an action and a selector. Nothing here looks at a mailbox."""
