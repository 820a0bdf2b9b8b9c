"""What a ranking of models holds."""

from dataclasses import dataclass
from pathlib import Path

from ..mammoth import MammothResult
from ..structure import Chain


@dataclass(frozen=True, eq=False)
class Ranked:
    """One model: its result and the two chains that were aligned, or the reason why there is none."""

    name: str
    mammoth: MammothResult | None
    model_chain: Chain | None = None
    target_chain: Chain | None = None
    error: str = ""
    is_mirror_image: bool = False  # its reflection matches the target far better than it does


@dataclass(frozen=True, eq=False)
class Ranking:
    """Models by their similarity to `target`."""

    target: str
    entries: tuple[Ranked, ...]  # the most similar first, failures last
    files: tuple[Path, ...] = ()  # that it was read from
