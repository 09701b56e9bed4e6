"""Train each network."""

from collections.abc import Callable, Iterable

import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from hixdr.learn.hybrid import losses
from hixdr.learn.hybrid.examples import UNNAMED
from hixdr.learn.hybrid.lessons import Lessons, predict
from hixdr.learn.hybrid.networks import CLUSTERS, Hybrid, Screen, Shown, Sieve
from hixdr.learn.hybrid.rule_layer import RuleLayer

_TOKENS_PER_STEP, _SCENES_PER_STEP = 512, 128
_EPSILON = 0.03
_HARD_ROUNDS = 4
_KIND_LOSS, _REBUILD_LOSS, _DIVERGENCE_LOSS, _CONTRASTIVE_LOSS = 0.03, 2.0, 0.002, 0.002
# Simulated sites are not real ones, so the written rules and the sieve are left only for a clear gain.
_DEPARTURE_LOSS, _CORRECTION_LOSS, _LOGIC_LOSS = 0.004, 0.002, 0.04


def descend(parameters: Iterable[nn.Parameter], loss_at: Callable[[int], Tensor], steps: int, rate: float) -> None:
    learned = list(parameters)
    optimiser = torch.optim.AdamW(learned, rate, weight_decay=0.02, fused=True)
    # The fast LSTM kernel has no second derivative.
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = rate * min(10 * (step + 1) / steps, 1 - step / steps)
            optimiser.zero_grad()
            torch.autograd.backward(loss_at(step))
            nn.utils.clip_grad_norm_(learned, 1.0, foreach=True)
            optimiser.step()


def pretrain(sieve: Sieve, lessons: Lessons, steps: int) -> None:
    """Without labels: two views of a token should encode alike, and so should a token and its host's window."""
    draw = lessons.drawer(_TOKENS_PER_STEP // 2)

    def loss_at(_: int) -> Tensor:
        tokens, hosts = (Shown.of(codes) for codes in draw().inputs)
        one, other, host = (sieve.encoders(losses.disturbed(shown, 4)) for shown in (tokens, tokens, hosts))
        return losses.contrastive_loss(one, other) + 0.3 * losses.contrastive_loss(one, host)

    descend(sieve.encoders.parameters(), loss_at, steps, 3e-3)


def train_sieve(sieve: Sieve, rules: RuleLayer, lessons: Lessons, steps: int, rate: float) -> None:
    draw = lessons.drawer(_TOKENS_PER_STEP)

    def loss_at(step: int) -> Tensor:
        nonlocal draw
        if step and step % (steps // _HARD_ROUNDS + 1) == 0:
            draw = lessons.drawer(_TOKENS_PER_STEP, predict(sieve, lessons.inputs[0]))
        batch = draw()
        shown = losses.disturbed(Shown.of(batch.inputs[0]))
        if step % 3 == 0:
            shown = losses.evasive(sieve.judge, shown, batch.attacked, _EPSILON, 2)
        loss = losses.verdict_loss(sieve.judge(shown), batch.attacked, batch.weights)
        few = slice(_TOKENS_PER_STEP // 4)
        part = Shown(*(rows[few] for rows in shown))
        if step % 3 == 1:
            loss = loss + _LOGIC_LOSS * losses.logic_loss(sieve.judge, rules, Shown.of(batch.inputs[0][::2]))
        return loss + losses.slope_loss(sieve.judge, part, batch.attacked[few], batch.weights[few])

    descend(sieve.parameters(), loss_at, steps, rate)


def train_rules(layer: RuleLayer, lessons: Lessons, steps: int) -> None:
    draw = lessons.drawer(_TOKENS_PER_STEP)

    def loss_at(_: int) -> Tensor:
        batch = draw()
        loss = losses.verdict_loss(layer(Shown.of(batch.inputs[0])), batch.attacked, batch.weights)
        return loss + _DEPARTURE_LOSS * layer.departure()

    descend(layer.parameters(), loss_at, steps, 1e-2)


def train_screen(screen: Screen, lessons: Lessons, steps: int, rate: float) -> None:
    draw = lessons.drawer(_TOKENS_PER_STEP)

    def loss_at(_: int) -> Tensor:
        batch = draw()
        # To pass a harmless window costs a little time, and to stop an attacked one may cost the attack.
        return losses.verdict_loss(screen(*batch.inputs), batch.attacked, torch.ones(len(batch.weights)))

    descend(screen.parameters(), loss_at, steps, rate)


def place_clusters(hybrid: Hybrid, tokens: Tensor, seed: int) -> None:
    if hybrid.relations is not None:
        encoded = predict(lambda codes: hybrid.sieve.encoders(Shown.of(codes)), tokens)
        hybrid.relations.centres = torch.from_numpy(
            KMeans(CLUSTERS, random_state=seed).fit(encoded).cluster_centers_
        ).float()


def train_hybrid(hybrid: Hybrid, sieve: Sieve, lessons: Lessons, steps: int, rate: float) -> None:
    draw = lessons.drawer(_SCENES_PER_STEP, predict(hybrid.sieve, lessons.inputs[0]))

    def loss_at(step: int) -> Tensor:
        batch = draw()
        tokens, past, neighbours = batch.inputs
        # Not every log reaches back, and not every site has other hosts.
        past, neighbours = (part * (torch.rand(len(part), 1, 1) > 0.1) for part in (past, neighbours))

        def judge(shown: Shown) -> Tensor:
            return hybrid.judge(shown, past, neighbours).log_odds

        shown = losses.disturbed(Shown.of(tokens))
        if step % 4 == 0:
            shown = losses.evasive(judge, shown, batch.attacked, _EPSILON, 2)
        opinion = hybrid.judge(shown, past, neighbours)
        with torch.no_grad():
            alone = sieve.judge(shown)
        attacks, filled = batch.weights * batch.attacked, shown.types > 0
        misnamed = nn.functional.cross_entropy(
            opinion.kinds.transpose(1, 2), batch.kinds, ignore_index=UNNAMED, reduction="none"
        )
        loss = (
            losses.verdict_loss(opinion.log_odds, batch.attacked, batch.weights)
            + _KIND_LOSS * (misnamed * attacks).sum() / attacks.sum().clamp(min=1e-9)
            + (_REBUILD_LOSS * opinion.novelty + _DIVERGENCE_LOSS * opinion.divergence)[filled].mean()
            + _CORRECTION_LOSS * (opinion.log_odds - alone)[filled & (batch.weights > 0)].square().mean()
            + _CONTRASTIVE_LOSS * losses.contrastive_loss(opinion.encoded[:, 1], opinion.encoded[:, 0])
        )
        return loss + 4 * losses.slope_loss(judge, shown, batch.attacked, batch.weights) if step % 4 == 2 else loss

    hybrid.train()
    descend(hybrid.parameters(), loss_at, steps, rate)
    hybrid.eval()
