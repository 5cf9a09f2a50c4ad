"""Reads lines of "language<TAB>file", and prints each file's transcript on a line."""

import sys

from faster_whisper import WhisperModel


def main(folder: str, tuned: bool, threads: int) -> None:
    model = WhisperModel(folder, device="cpu", cpu_threads=threads, compute_type="int8" if tuned else "default")
    for line in sys.stdin:
        language, path = line.rstrip("\n").split("\t")
        if tuned:
            segments, _ = model.transcribe(path, language=language, beam_size=1, without_timestamps=True)
        else:
            segments, _ = model.transcribe(path, language=language)
        print(" ".join("".join(segment.text for segment in segments).split()), flush=True)


main(sys.argv[1], sys.argv[2] == "true", int(sys.argv[3]))
