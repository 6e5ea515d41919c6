"""The grammar agent: it matches a language's command grammar, and fills slots."""
