"""GELU in registers over 67 million floats on an Ascend 950, with all its values."""

from benchmarks.full_size import measure


def main() -> None:
    runs = [measure("stream_gelu.asc", "fused=1", "--soc=Ascend950PR_9589") for _ in range(2)]
    seconds, peak_bytes = min(runs)
    print(f"Register GELU, 67 million floats: {seconds:.1f} s (target 20 s)")
    print(f"Its peak memory: {peak_bytes / 1e9:.2f} GB (target 2 GB)")


if __name__ == "__main__":
    main()
