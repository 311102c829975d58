"""One point of a regression study's grid."""

from dataclasses import dataclass, field, fields

from simstudy.core.scenario import label
from simstudy.core.values import Setting, Vector

# These name every stored draw and every stream, blank or not. Never add to them: a later key
# enters only where it departs from its default, so that adding one leaves all stores valid.
FROZEN_KEYS = ("n", "p", "rho", "design", "blocks", "k0", "signal", "sigma", "x", "noise")


@dataclass(frozen=True)
class Cell:
    """Normalised settings: a key that does not apply is None, and whole numbers are ints."""

    n: int
    p: int
    design: str
    rho: float | None = None
    blocks: int | None = None
    k0: int = 0
    signal: float | None = None
    sigma: str | None = "known"
    x: str | None = None
    noise: str | None = "normal"
    # A later key goes here, with the default that stands for the behaviour without it.
    beta: Vector | None = None  # k0 then counts its entries that are not zero
    support: str | None = "first"
    signs: str | None = "positive"
    r2: float | None = None
    scale: str = "length"
    family: str = "gaussian"
    prevalence: float | None = 0.5
    censoring: float | None = 0
    ridge: float = 0
    extra: tuple[tuple[str, Setting], ...] = ()  # the plug-ins' own keys, sorted
    shown: tuple[str, ...] = field(default=(), compare=False)  # later keys that the study names

    @property
    def dimension(self) -> int:
        """Of the space that centred columns lie in."""
        return self.n - 1

    def identity(self) -> dict[str, Setting]:
        changed = [
            key for key, usual in LATER_KEYS.items() if getattr(self, key) not in (usual, None)
        ]
        return {key: getattr(self, key) for key in (*FROZEN_KEYS, *changed)} | dict(self.extra)

    def settings(self) -> dict[str, Setting]:
        return {key: getattr(self, key) for key in (*FROZEN_KEYS, *self.shown)} | self.identity()

    def label(self) -> str:
        return label(self.settings())


LATER_KEYS = {
    item.name: item.default
    for item in fields(Cell)
    if item.name not in (*FROZEN_KEYS, "extra", "shown")
}
