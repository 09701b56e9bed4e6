"""What signals ask of the service."""

from dataclasses import dataclass


@dataclass
class Orders:
    """Plain flags, since a signal handler must take no lock."""

    stop: bool = False
    reload: bool = False
