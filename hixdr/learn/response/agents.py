"""DQN and PPO from stable-baselines3, with networks that cannot choose what is not open."""

from typing import Any, NoReturn, cast

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from hixdr.learn.response.environment import QUEUE, Queue, Response
from hixdr.respond.observation import FEATURES, LOG_ODDS, OPEN
from hixdr.respond.targets import ACTIONS

_WIDTH = 64
_CLOSED = -1e4
# The ranking moves an incident by at most this, in log-odds: it has met only simulated sites.
MOST_LIFT = 2.0


class _Layers(nn.Module):
    def __init__(self, outputs: int, width: int = _WIDTH) -> None:
        super().__init__()
        last = nn.Linear(width, outputs)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.layers = nn.Sequential(
            nn.Linear(len(FEATURES), width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), last
        )
        # The log-odds is the one feature that is far from 0 to 1.
        self.centre = nn.Buffer(torch.eye(len(FEATURES))[LOG_ODDS] * 3)
        self.scale = nn.Buffer(1 - torch.eye(len(FEATURES))[LOG_ODDS] / 2)

    def forward(self, seen: Tensor) -> Tensor:
        return cast(Tensor, self.layers((seen - self.centre) * self.scale))


class Merits(nn.Module):
    """A number for each action. The part that they share is learned once, as in a duelling network."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = _Layers(1 + len(ACTIONS))

    def forward(self, seen: Tensor) -> Tensor:
        output = self.layers(seen)
        return torch.where(seen[:, OPEN] > 0, output[:, :1] + output[:, 1:], _CLOSED)


class Lift(nn.Module):
    """What is added to an incident's log-odds to give its priority."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = _Layers(1, _WIDTH // 2)

    def forward(self, seen: Tensor) -> Tensor:
        return MOST_LIFT * torch.tanh(self.layers(seen)[..., 0])


class _Responder(nn.Module):
    latent_dim_pi, latent_dim_vf = len(ACTIONS), 1

    def __init__(self) -> None:
        super().__init__()
        self.actor: nn.Module = Merits()
        self.critic = _Layers(1)

    def forward(self, seen: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(seen), self.forward_critic(seen)

    def forward_actor(self, seen: Tensor) -> Tensor:
        return cast(Tensor, self.actor(seen))

    def forward_critic(self, seen: Tensor) -> Tensor:
        return cast(Tensor, self.critic(seen))


class _Ranker(_Responder):
    """The next incident is drawn by a softmax over priorities, each of which depends on its own incident alone."""

    latent_dim_pi = QUEUE

    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = Lift(), _Layers(1, _WIDTH // 4)

    def forward_actor(self, seen: Tensor) -> Tensor:
        queue = seen.reshape(len(seen), QUEUE, -1)
        return torch.where(queue[..., OPEN.start] > 0, queue[..., LOG_ODDS] + self.actor(queue), _CLOSED)

    def forward_critic(self, seen: Tensor) -> Tensor:
        queue = seen.reshape(len(seen), QUEUE, -1)
        return torch.sum(self.critic(queue) * queue[..., OPEN.start, None], 1)


class _ActorCritic(ActorCriticPolicy):
    """Its parts give the logits and the value themselves."""

    def __init__(self, *arguments: Any, parts: _Responder, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.mlp_extractor, self.action_net, self.value_net = parts, nn.Identity(), nn.Identity()  # type: ignore[assignment]
        self.optimizer = torch.optim.Adam(parts.parameters())


class _QPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = nn.Sequential(Merits())
        return network


class _MaskedDQN(DQN):
    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Any, Any]:
        """Each episode explores by itself, and only among its open actions."""
        seen = np.asarray(self._last_obs)
        explored = (np.random.random((n_envs, len(ACTIONS))) * seen[:, OPEN]).argmax(axis=1)
        actions = np.where(
            np.random.random(n_envs) < self.exploration_rate, explored, self.predict(seen, None, None, True)[0]
        )
        return actions, actions


class _AsVecEnv(VecEnv):
    """stable-baselines3 has its own interface for many episodes at once."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self._env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        return self._env.reset(seed=self._seeds[0])[0]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        seen, rewards, ended, _, _ = self._env.step(self._actions)
        return seen, rewards, ended, [{}] * self.num_envs

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name)] * self.num_envs

    def _no_single_environments(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError

    set_attr = env_method = env_is_wrapped = _no_single_environments


def train_dqn(env: Response, seed: int, effort: float) -> nn.Module:
    steps = int(1_000_000 * effort)
    agent = _MaskedDQN(
        _QPolicy,
        _AsVecEnv(env),
        learning_rate=LinearSchedule(2e-3, 1e-5, 1),
        buffer_size=min(steps, 400_000),
        batch_size=512,
        gamma=1,
        train_freq=1,
        gradient_steps=3,
        target_update_interval=30 * env.num_envs,
        exploration_fraction=0.3,
        exploration_final_eps=0.4,
        seed=seed,
        device="cpu",
    )
    return agent.learn(steps, log_interval=steps).q_net.q_net[0]


def train_ppo(env: Response, seed: int, effort: float) -> nn.Module:
    return _ppo(env, _Responder, seed, int(1_500_000 * effort), gamma=1, gae_lambda=0.7, ent_coef=0.02)


def train_ranking(env: Queue, seed: int, effort: float) -> nn.Module:
    return _ppo(env, _Ranker, seed, int(400_000 * effort), gamma=0.8, gae_lambda=0.95)


def _ppo(env: Response | Queue, make: type[_Responder], seed: int, steps: int, **options: Any) -> nn.Module:
    torch.manual_seed(seed)
    parts = make()
    agent = PPO(
        _ActorCritic,
        _AsVecEnv(env),
        learning_rate=LinearSchedule(3e-3, 1e-5, 1),
        n_steps=2 * QUEUE,
        batch_size=1024,
        n_epochs=2,
        policy_kwargs={"parts": parts},
        seed=seed,
        device="cpu",
        **options,
    )
    agent.learn(steps)
    return parts.actor
