"""The families of built-in features, which templates and feature files may name."""

LEXICAL = {
    "ngram": "it contains {}",
    "first": "it starts with {}",
    "last": "it ends with {}",
    "whole": "the whole utterance is {}",
    "length": "its length in words is {}",
    "punctuation": "its final punctuation is {}",
    "opening": "its first word and its length are {}",
    "closing": "its last word and its length are {}",
    "asr_score": "the recogniser's score, from 0 to 4, is {}",
    "change": "the change of speaker is {}",
    "echo": "the share of its words that repeat the previous utterance is {}",
    "previous": "the previous act is {}",
    "previous2": "the act two back is {}",
    "previous_first": "the previous utterance starts with {}",
    "previous_start": "the previous utterance starts with {}",
    "previous_last": "the previous utterance ends with {}",
    "previous_length": "the previous utterance's length in words is {}",
    "previous_punctuation": "the previous utterance's final punctuation is {}",
    "turn": "the change of speaker and the previous act are {}",
    "exchange": "the change of speaker, the previous act and the other side's last act are {}",
    "reply": "its opening, the change of speaker and the previous act are {}",
    "reply_to_ending": "its opening, the change of speaker and the previous ending are {}",
    "reply_to_earlier": "its opening, the change of speaker and the other side's last act are {}",
    "after": "the change of speaker and the previous utterance's opening are {}",
}
SELECTED = {
    "cue": "it contains {}",
    "phrase": "it contains {}",
}
SYNTACTIC = {
    "surface": "its surface speech act is {}",
    "subject": "its subject type is {}",
}
FOLLOWING = {
    "live": "its first-pass act is {}",
    "next": "the next act is {}",
    "next2": "the act two ahead is {}",
    "next_change": "the next change of speaker is {}",
    "next_first": "the next utterance starts with {}",
}
WORDING = LEXICAL | SELECTED | SYNTACTIC | FOLLOWING
"""How to say a feature of each family in plain words."""
