"""The tabular learner's section of the settings. The defaults are Table 1 of Ikeda et al."""

import sys
from typing import Literal

from pydantic import Field, model_validator

from ttql_agent.learning.settings import Gate
from ttql_ros.settings import Section

Transfer = Literal["asymmetric", "symmetric", "fixed", "none", "ttql", "verified"]
ADAPTIVE_RATES = ("asymmetric", "symmetric")


class TabularSettings(Section):
    transfer: Transfer = "asymmetric"
    """How the source is used. The first three act on Q + τ Q_source, with a τ that collisions
    lower or a fixed one. ttql learns from the source's value when its Bellman error is smaller.
    verified keeps the source's values as far as the target's own moves bear them out."""
    tau: float = Field(0.1, ge=0, le=1)
    """The transfer rate τ of transfer:=fixed."""
    d: float = Field(0.1, ge=0)
    """The step of σ, up or down, with transfer:=symmetric."""
    d1: float = Field(0.1, ge=0)
    """The rise of σ after a move, with transfer:=asymmetric."""
    d2: float = Field(0.3, ge=0)
    """The fall of σ after a collision, with transfer:=asymmetric."""
    gain: float = Field(5.0, gt=0, le=1000)
    """g in τ = 1 / (1 + exp(−g σ))."""
    sigma_min: float = -1.0
    """The least σ. The paper prints 0, which keeps τ above 0.5."""
    sigma_max: float = 1.0
    """The greatest σ."""
    sigma_start: float = 0.0
    """σ at the start of a trial, clipped to its range. Episodes don't reset it."""
    gate: Gate = "max"
    """transfer:=ttql compares the Bellman errors of each transition, or their mean or maximum
    over the episode so far."""

    learning_rate: float = Field(0.1, gt=0, le=1)
    """α in the Q-learning update."""
    gamma: float = Field(0.99, gt=0, le=1)
    """The discount."""
    replay: int = Field(
        default_factory=lambda given: 2 if given.get("transfer") == "verified" else 0, ge=0, le=100
    )
    """Sweeps at the goal, each of which updates every known state along its shortest remembered
    route. It needs no source. Unset, it is 2 with transfer:=verified, and otherwise 0."""
    initial_value: float = Field(0.0, ge=-1e6, le=1e6)
    """The first Q of every action. goal_reward or more makes the learner optimistic."""
    init: Literal["fresh", "source"] = "fresh"
    """Start Q at initial_value, or at the source's values."""

    exploration: Literal["boltzmann", "epsilon_linear", "epsilon_exponential", "ucb", "greedy"] = (
        "boltzmann"
    )
    """How actions are chosen. Ties are broken at random."""
    exploration_episodes: int | None = Field(None, ge=1, le=1_000_000_000)
    """The episode at which ε and the temperature reach their ends. Unset, it is 80% of the run."""
    temperature: float = Field(0.05, ge=1e-9)
    """Boltzmann's temperature T."""
    temperature_end: float | None = Field(None, ge=1e-9)
    """The temperature to move to, linearly. Unset, it stays as it is."""
    epsilon_start: float = Field(1.0, ge=0, le=1)
    """Chance of a random action in the first episode."""
    epsilon_end: float = Field(0.05, ge=0, le=1)
    """Final chance of a random action."""
    ucb_weight: float = Field(0.3, ge=0, le=1e6)
    """Size of UCB's bonus, in units of Q."""

    @model_validator(mode="after")
    def _sigma_has_a_range(self) -> "TabularSettings":
        if self.sigma_min > self.sigma_max:
            raise ValueError(f"sigma_min is {self.sigma_min:g}, above sigma_max. Swap them.")
        return self

    @property
    def uses_source(self) -> bool:
        return self.transfer != "none" or self.init == "source"

    def note_unused(self) -> None:
        """Name the settings that were changed although this transfer or exploration has none."""
        used_when = {
            "tau": self.transfer == "fixed",
            "d": self.transfer == "symmetric",
            "d1 d2": self.transfer == "asymmetric",
            "gain sigma_min sigma_max sigma_start": self.transfer in ADAPTIVE_RATES,
            "gate": self.transfer == "ttql",
            "temperature temperature_end": self.exploration == "boltzmann",
            "epsilon_start epsilon_end": self.exploration.startswith("epsilon"),
            "ucb_weight": self.exploration == "ucb",
        }
        unused = [name for names, used in used_when.items() if not used for name in names.split()]
        defaults = TabularSettings.model_fields
        rule = f"transfer:={self.transfer} exploration:={self.exploration}"
        for name in unused:
            if getattr(self, name) != defaults[name].default:
                print(f"Note: {name} has no effect with {rule}.", file=sys.stderr)
