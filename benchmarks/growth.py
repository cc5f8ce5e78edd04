"""The whole job, with checks, advice and the page, at a usual size and at ten times that. Neither time nor
memory should grow more than the work does.
"""

from benchmarks.full_size import measure

WORKLOADS = {
    "tiled add": ("static_add.asc", "blocks=48 tile=4096 rows={}", 8160, ()),
    "SIMT add": (
        "thread_copy.asc",
        "add=1 size=2 blocks=64 threads=1024 bytes={}",
        1 << 24,
        ("--soc=Ascend950PR_9589",),
    ),
}


def main() -> None:
    for title, (kernel, arguments, size, flags) in WORKLOADS.items():
        _warm_up, usual, large = (measure(kernel, arguments.format(size * n), *flags) for n in (1, 1, 10))
        print(
            f"{title}: {usual[0]:.1f} s and {usual[1] / 1e9:.2f} GB; at ten times the size, "
            f"{large[0] / usual[0]:.1f} times the time and {large[1] / usual[1]:.1f} times the memory"
        )


if __name__ == "__main__":
    main()
