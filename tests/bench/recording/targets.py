"""What the benchmarks in this folder share."""
import subprocess

misses: list[str] = []


def check(what: str, value: float, unit: str, limit: float) -> None:
    """Prints a figure beside its target, and adds it to `misses` if it is higher."""
    if value > limit:
        misses.append(what)
    print(f"{what}: {value:.3f} {unit} (at most {limit:g}{'; MISSED' if value > limit else ''})", flush=True)


def run(command: list[str]) -> str:
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout
