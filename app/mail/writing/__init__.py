"""Write, change, keep and send a draft."""
