"""An autoencoder that also judges which fields of a rule are wrong.

A plain reconstruction error is large for any rare rule, however well its parts fit. So a small second network reads
each field's error and gives the odds that the field was tampered with. Only such fields are rebuilt and counted.
"""

import onnx
import torch
from torch import Tensor, nn

from hixdr.learn.autoencoder import Autoencoder
from hixdr.rulesets.meaning import SmallEncoder
from hixdr.rulesets.rule_features import FIELDS, LABELLED, Layout
from hixdr.rulesets.unusual import RuleModel

_HIDDEN, _LATENT, _JUDGING = 256, 128, 64
# One number against a hundred of the description's would never be heard.
_LEVEL_WEIGHT = 8
# The embedding and the level vary less than a label does.
_GAIN = 3
# A column that is nearer than this to the truth is right: two levels are a matter of taste.
_TOLERANCE = 0.15
# An author is free to word a rule in a new way, and cannot act on being told so.
_WORDING_WEIGHT = 0.25
_REBUILDING_WEIGHT = 10


class RuleNetwork(Autoencoder):
    mean: Tensor
    gain: Tensor
    membership: Tensor
    stakes: Tensor

    def __init__(self, layout: Layout, mean: Tensor) -> None:
        weights, gain = torch.ones(2, layout.width)
        weights[layout.columns["level"]] = _LEVEL_WEIGHT
        gain[: layout.columns[LABELLED[0]].start] = _GAIN
        super().__init__(weights.clone(), _HIDDEN, _LATENT)
        membership = torch.zeros(layout.width, len(FIELDS))
        for number, field in enumerate(FIELDS):
            membership[layout.columns[field], number] = 1
        self.register_buffer("mean", mean)
        self.register_buffer("gain", gain.clone())
        self.register_buffer("membership", membership)
        self.register_buffer("stakes", torch.tensor([_WORDING_WEIGHT if f == "description" else 1.0 for f in FIELDS]))
        self.judge = nn.Sequential(
            nn.Linear(2 * len(FIELDS) + _LATENT, _JUDGING), nn.ReLU(), nn.Linear(_JUDGING, len(FIELDS))
        )

    def _logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Of each column as it should be, and of each field being wrong."""
        latent = self.encoder((rows - self.mean) * self.gain)
        columns = self.decoder(latent) + self.mean.logit(1e-4)
        squared = (columns.sigmoid() - rows).square() @ self.membership
        surprise = (nn.functional.softplus(columns) - columns * rows) @ self.membership
        errors = torch.cat([squared + 1e-2, surprise + 1e-2], dim=1).log()
        return columns, self.judge(torch.cat([errors, latent / 10], dim=1))

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's surprise, as minus the log of the chance that no field is wrong, and the row as put right."""
        columns, wrong = self._logits(rows)
        rebuilt = rows.lerp(columns.sigmoid(), wrong.sigmoid() @ self.membership.T)
        return (nn.functional.softplus(wrong) * self.stakes).sum(dim=1), rebuilt

    def loss(self, shown: Tensor, wanted: Tensor) -> Tensor:
        columns, wrong = self._logits(shown)
        tampered = ((shown - wanted).abs() > _TOLERANCE).float() @ self.membership > 0
        misses = nn.functional.binary_cross_entropy_with_logits
        rebuilding = (misses(columns, wanted, reduction="none") @ self.weights).mean()
        return rebuilding * _REBUILDING_WEIGHT + misses(wrong, tampered.float())


def load_network(encoder: SmallEncoder) -> RuleNetwork:
    """The rule model of the encoder's bundle, back in torch, for work that needs gradients."""
    layout, graph = RuleModel(encoder).layout, onnx.load(encoder.folder / "rules.onnx").graph
    saved = {part.name: torch.tensor(onnx.numpy_helper.to_array(part)) for part in graph.initializer}
    network = RuleNetwork(layout, saved["mean"])
    # Only training reads the weights of the columns, so the file lacks them.
    saved["weights"] = network.weights
    network.load_state_dict({name: saved[name] for name in network.state_dict()})
    return network
