"""Whatever bytes a reader is given, it reads them or raises one of Uptake's own errors."""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import uptake
from uptake.agents.model import storage
from uptake.bus.messages import encode
from uptake.corpora import transcripts
from uptake.service import protocol

STORED = Path(__file__).parent / "stored" / "1"
SPLICES = st.tuples(
    st.floats(0, 1),
    st.integers(0, 12),
    st.binary(max_size=4)
    | st.sampled_from(
        [b'"', b",", b"\n", b"\r", b"|", b"{", b"[]", b"-1", b"1e999", b"null", b"99999"]
    ),
)
TRANSCRIPTS = {
    "a.csv": b"dialogue,speaker,text,act,given,nbest\n"
    b'd,A,"Hi, you",ask,true,\nd,B,yeah,nod,,"[[""yeah"",1]]"\n',
    "a.jsonl": b'{"speaker":"A","text":"Hi","act":"ask","state":"x",'
    b'"nbest":[{"text":"hi","score":1}]}\n{"text":"no"}\n',
    "a.txt": b"A|Hello there.|greet\nB|Yeah.|nod\n",
    "a.tsv": b"text\tact\nhello\tgreet\n",
}


def spliced(data, splices):
    for share, length, new in splices:
        place = int(share * len(data))
        data = data[:place] + new + data[place + length :]
    return data


@settings(max_examples=400)
@given(st.sampled_from(sorted(TRANSCRIPTS)), st.lists(SPLICES, min_size=1, max_size=3))
def test_transcripts(tmp_path_factory, name, splices):
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(spliced(TRANSCRIPTS[name], splices))
    try:
        rows = list(transcripts.read(path))
    except uptake.InputError as error:
        assert str(error).startswith(str(path))  # noqa: PT017
    else:
        assert all(isinstance(row.utterance.text, str) for row in rows)


_SAID = uptake.Utterance("hi", "a", nbest=(uptake.Hypothesis("hi"),))
REQUESTS = [protocol.Tag(1, _SAID, (_SAID,)), protocol.Join("a"), protocol.Answer(1, {"a": 1.0})]


@settings(max_examples=400)
@given(st.sampled_from(REQUESTS), st.lists(SPLICES, min_size=1, max_size=2))
def test_requests_to_a_server(message, splices):
    with contextlib.suppress(uptake.BusError, uptake.InputError):
        assert isinstance(
            protocol.read_request(spliced(encode(message), splices)), protocol.ToServer
        )


def rewritten(folder, change):
    """Copy the stored model with changed files, and with digests that match them."""
    manifest = storage.read_manifest(STORED / "model")
    files = dict(storage.ModelFiles.open(STORED / "model"))
    shutil.rmtree(folder, ignore_errors=True)
    storage.write(folder, manifest, files | change(files))
    return folder


@settings(max_examples=150)
@given(st.data(), st.lists(SPLICES, min_size=1, max_size=2))
def test_models(tmp_path_factory, data, splices):
    name = data.draw(
        st.sampled_from(["manifest.json", *sorted(storage.read_manifest(STORED / "model").files)])
    )
    folder = tmp_path_factory.getbasetemp() / "fuzzed"
    rewritten(folder, lambda files: {name: spliced(files[name], splices)} if name in files else {})
    if name == "manifest.json":
        (folder / name).write_bytes(spliced((folder / name).read_bytes(), splices))
    with contextlib.suppress(uptake.UptakeError):
        tagger = uptake.BatchTagger(folder, policy="all")
        turns = [("", uptake.Utterance(text)) for text in ("Is it?", "yeah", "Open the door.")]
        assert all(decision.act in tagger.model.acts.leaves for decision in tagger.tag(turns))


def test_a_model_cannot_have_a_package_imported_as_its_parser(tmp_path):
    def change(files):
        return {
            "parsing.json": json.dumps(
                json.loads(files["parsing.json"]) | {"parser": "conllu"}
            ).encode()
        }

    sys.modules.pop("conllu", None)
    with pytest.raises(uptake.UptakeError, match="conllu"):
        list(
            uptake.BatchTagger(rewritten(tmp_path, change), policy="all").tag(
                [("", uptake.Utterance("hi"))]
            )
        )
    assert "conllu" not in sys.modules
