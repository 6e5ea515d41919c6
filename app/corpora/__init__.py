"""Read transcripts and corpora as people save them."""
