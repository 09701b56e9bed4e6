"""Each paper's detector, as a choice among the product's blocks."""

from dataclasses import dataclass

from hixdr.learn.hybrid.networks import CLUSTERS, Architecture
from hixdr.learn.hybrid.networks import PRESETS as ARCHITECTURES


@dataclass(frozen=True)
class Preset:
    # Keep this many features, by a random forest's ranking.
    selected: int | None = None
    # The hybrid network reads the principal components that explain this share of the variance.
    variance: float | None = None
    screen: bool = False
    hybrid: Architecture | None = None
    # The row is cut into this many tokens, unless each is shown the whole row with every cell embedded.
    tokens: int = 4
    embedded: bool = False
    # Without it, the GRU's states are averaged.
    attentive: bool = True
    clusters: int = CLUSTERS
    # How many of k-means, the mixture and Ward feed the Bayesian network.
    clusterings: int = 0
    autoencoder: bool = False
    # The autoencoder is trained against PGD.
    hardened: bool = True
    # A row that is unlike harmless ones counts as an attack, even if it is unlike every known attack.
    wary: bool = False


PRESETS = {
    "damlan": Preset(variance=0.9, hybrid=ARCHITECTURES["damlan"], clusters=7),
    "two-stage": Preset(selected=40, variance=0.95, screen=True, hybrid=ARCHITECTURES["two-stage"]),
    "multimodal": Preset(hybrid=ARCHITECTURES["multimodal"]),
    "cluster-bayes": Preset(clusterings=3),
    "hi-xdr": Preset(autoencoder=True),
    "hixdr": Preset(hybrid=ARCHITECTURES["hixdr"], tokens=3, embedded=True, clusterings=3, autoencoder=True, wary=True),
}
