"""A spoken run of the mail assistant: python spoken_mail.py OUT.wav [TURN.wav ...]

Whisper hears each turn, and Piper speaks each answer. With no recordings, Piper speaks the user's
turns too. It needs `pip install piper-tts transformers torch`, and downloads both models. Piper is
under the GPL.
"""

import sys
import wave

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.io import wavfile
from scipy.signal import resample_poly
from transformers import pipeline

import uptake

RATE = 16_000
TURNS = (
    "Is there anything from Miguel?",
    "Yes please, read it.",
    "Delete this message.",
    "No, don't delete it.",
    "Reply saying what a lovely picture.",
    "Yes, send it.",
    "That's all, goodbye.",
)


def voice(name: str) -> PiperVoice:
    """Fetch one of Piper's voices."""
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", path + e) for e in ("", ".json"))
    )


def speak(speaker: PiperVoice, text: str) -> np.ndarray:
    """Give the sound of a text, with a pause after it."""
    sound = np.concatenate([chunk.audio_float_array for chunk in speaker.synthesize(text)])
    return np.pad(resample_poly(sound, RATE, speaker.config.sample_rate), (0, RATE // 2))


def recorded(path: str) -> np.ndarray:
    """Read a 16-bit mono recording."""
    rate, sound = wavfile.read(path)
    return resample_poly(sound / 2**15, RATE, rate)


def main(out: str, *recordings: str) -> None:
    """Hold the dialogue, print it, and write both sides of it to one file."""
    whisper = pipeline("automatic-speech-recognition", "openai/whisper-base")
    system, user = voice("ljspeech"), voice("john")
    turns = map(recorded, recordings) if recordings else (speak(user, text) for text in TURNS)
    with uptake.MailAssistant() as assistant:
        print("system:", assistant.greeting.text)
        sounds = [speak(system, assistant.greeting.text)]
        for sound in turns:
            heard = whisper(sound.astype(np.float32), generate_kwargs={"language": "en"})["text"]
            response = assistant.hear(heard)
            print(f"heard: {heard}\nsystem: {response.text}")
            sounds += [sound, speak(system, response.text)]
            if response.ended:
                break
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.concatenate(sounds).clip(-1, 1) * 32767).astype("<i2").tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
