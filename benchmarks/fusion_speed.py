"""Fusion beside BERTopic, each with its defaults and as a whole process from a file to topics.

Run as `python -m benchmarks.fusion_speed --bertopic ENVIRONMENT`, where ENVIRONMENT is a virtual environment
with `bertopic` installed. Each program first runs on a few posts, so that models and compiled kernels are on
disk. No embedding is stored.
"""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from benchmarks.corpora import frame, path

WARM_UP_POSTS = 300
TARGETS = {"sentence": 10, "static": 50}


def measure(command: list[str]) -> tuple[float, float]:
    """Wall-clock seconds, and the peak of resident memory in GB."""
    with TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{output.read().decode()}")
    return time.perf_counter() - start, peak / 1e9


def fusion(file: Path, encoder: str, out: Path) -> list[str]:
    options = ["--encoder", encoder, "--download", "--out", str(out)]
    return [sys.executable, "-m", "topicsite", "derive", str(file), *options]


def bertopic(environment: Path, file: Path, out: Path) -> list[str]:
    python = environment / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    # -P keeps this folder's `statistics.py` from hiding the standard library's.
    return [str(python), "-P", str(Path(__file__).with_name("fusion_bertopic.py")), str(file), str(out)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["crisislex_t26", "stackoverflow"])
    parser.add_argument("--bertopic", type=Path, required=True, metavar="ENVIRONMENT")
    parser.add_argument("--scale", action="store_true", help="also run `static` on 500,000 posts")
    parser.add_argument("--trial", action="store_true", help="use only the few posts, to check the set-up")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        few, out = Path(scratch, "few.csv"), Path(scratch, "topics.csv")
        frame("crisislex_t26").sample(WARM_UP_POSTS, seed=0).write_csv(few)
        for command in (bertopic(args.bertopic, few, out), *(fusion(few, each, out) for each in TARGETS)):
            measure(command)

        print("| Program | File | Seconds | Peak GB | Times faster | Target |\n|---|---|---|---|---|---|")
        for file in [few] if args.trial else map(path, args.corpora):
            peer, memory = measure(bertopic(args.bertopic, file, out))
            print(f"| BERTopic | {file.name} | {peer:.1f} | {memory:.1f} | | |", flush=True)
            for encoder, target in TARGETS.items():
                seconds, memory = measure(fusion(file, encoder, out))
                figures = f"{seconds:.1f} | {memory:.1f} | {peer / seconds:.1f} | {target}"
                print(f"| Fusion, `{encoder}` | {file.name} | {figures} |", flush=True)
        if args.scale:
            seconds, memory = measure(fusion(path("scale_500k"), "static", out))
            print(f"| Fusion, `static` | scale_500k | {seconds:.1f} | {memory:.1f} | | under 4 GB |")


if __name__ == "__main__":
    main()
