"""The manual's tables that are made from the code. `make docs` brings them up to date."""

from sproutwatch.flags import AlertKind, Described, DishFlag, Flaw, SeedFlag

__all__ = ["AlertKind", "DishFlag", "Flaw", "SeedFlag", "codes"]


def codes(heading: str, kind: type[Described]) -> None:
    rows = "".join(f"| `{member}` | {member.text} |\n" for member in kind)
    print(f"\n| {heading} | meaning |\n|---|---|\n{rows}")
