"""Turn a message into what is read aloud."""
