"""A SIMT kernel over 16 million elements, from its source to a checked and advised prediction."""

from benchmarks.full_size import measure

ELEMENTS = 1 << 24
LAUNCHES = {
    "half add, 64 looping blocks": (
        "thread_copy.asc",
        f"add=1 size=2 bytes={2 * ELEMENTS} blocks=64 threads=1024",
    ),
    "random gather, a thread for each element": (
        "thread_gather.asc",
        f"length={ELEMENTS} blocks={ELEMENTS // 2048}",
    ),
}


def main() -> None:
    for title, launch in LAUNCHES.items():
        seconds, peak_bytes = min(measure(*launch, "--soc=Ascend950PR_9589") for _ in range(2))
        print(f"{title}: {seconds:.1f} s and {peak_bytes / 1e9:.2f} GB (target 20 s and 2 GB)")


if __name__ == "__main__":
    main()
