"""The shape that the user asks of a cutout."""

from dataclasses import dataclass

from coparse.errors import CoparseError


class Unsatisfiable(CoparseError):
    """No cutout of the wanted shape holds the object strokes and leaves out the background strokes."""


@dataclass(frozen=True)
class Topology:
    """At most so many pieces, each with an object stroke. euler is pieces − holes, or None for any holes."""

    pieces: int
    euler: int | None

    @classmethod
    def of(cls, pieces: int | None, euler: int | None) -> "Topology":
        """By default one piece, or as many as euler needs."""
        for name, value in (("pieces", pieces), ("euler", euler)):
            if value is not None and (type(value) is not int or abs(value) > 1000):
                raise CoparseError(f"{name}={value} is not a whole number of at most 1000.")
        least = max(euler or 1, 1)
        if pieces is not None and pieces < least:
            why = f", as euler={euler} is pieces minus holes" if least > 1 else ""
            raise CoparseError(f"pieces={pieces} is too few: give at least {least}{why}.")
        return cls(pieces or least, euler)

    def __str__(self) -> str:
        return f"pieces={self.pieces}" + ("" if self.euler is None else f" euler={self.euler}")

    def refusal(self, cause: str) -> Unsatisfiable:
        return Unsatisfiable(f"The strokes cannot be satisfied with {self}: {cause}.")
