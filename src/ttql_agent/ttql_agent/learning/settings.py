"""The learners' sections of the settings. A setting without a default comes from the preset."""

from typing import Literal

from pydantic import Field

from ttql_ros.settings import Section

Architecture = Literal["compact", "paper", "nature"]
Gate = Literal["transition", "mean", "max"]


class ExplorationSettings(Section):
    exploration: Literal["epsilon_linear", "epsilon_exponential", "boltzmann", "ucb"] | str
    """How actions are chosen while learning. Other packages can add rules."""
    exploration_steps: int | None = Field(None, ge=1)
    """The step at which ε and the temperature reach their ends. Unset, it is 80% of the run."""
    epsilon_start: float = Field(ge=0, le=1)
    """Chance of a random action until the warm-up ends."""
    epsilon_end: float = Field(ge=0, le=1)
    """Final chance of a random action."""
    temperature_start: float = Field(gt=0)
    """Boltzmann's λ until the warm-up ends."""
    temperature_end: float = Field(gt=0)
    """Boltzmann's final λ."""
    ucb_weight: float = Field(0.3, ge=0)
    """Size of UCB's bonus, in units of Q."""
    ucb_bits: int = Field(8, ge=1, le=16)
    """UCB counts actions in 2^bits groups of similar pictures."""


class ComputeSettings(Section):
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """auto, cpu, cuda or cuda:N. auto takes CUDA when it is present."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the hidden layers. auto takes bfloat16 where the processor has instructions for it."""
    threads: int = Field(ge=0, le=1024)
    """Torch's threads; 0 is one for each core."""


class DeepSettings(ExplorationSettings, ComputeSettings):
    transfer: Literal["ttql", "none", "rate", "ttql+rate"] = "ttql"
    """ttql takes the next state's value from the source whenever the gate favours it. rate acts on
    Q + τ Q_source, with a τ that crashes lower."""
    init: Literal["source", "fresh"] = Field(
        default_factory=lambda given: "fresh" if given.get("transfer") == "none" else "source"
    )
    """The first weights. Unset, they are the source's, or fresh with transfer:=none."""
    gate: Gate | Literal["shut"]
    """TTQL compares Bellman errors for each transition, or by the batch's mean or maximum. shut
    shows what the gate adds."""
    d1: float = Field(0.001, ge=0)
    """The rise of σ after a step without a crash. τ = 1 / (1 + exp(−gain σ)), and |σ| ≤ 1."""
    d2: float = Field(0.1, ge=0)
    """The fall of σ after a crash."""
    gain: float = Field(10.0, gt=0, le=1000)
    """How steeply τ follows σ."""
    anchor: float = Field(0.0, ge=0, le=1e6)
    """TTQL from the source's weights holds its advantages to the source's by τ times this."""
    trusted_rate_share: float = Field(1.0, gt=0, le=1)
    """TTQL from the source's weights learns at learning_rate times this to the power τ."""
    trusted_interval_factor: int = Field(1, ge=1)
    """TTQL from the source's weights multiplies train_interval by this while τ is over a half."""
    reward_cap: float = Field(0.0, ge=0)
    """The learner takes a greater reward as this, so that no long view is worth a risk. 0 is no
    cap."""
    crash_penalty: float = Field(0.0, ge=0)
    """Taken from a crash's reward."""
    double: bool = False
    """The main network chooses the next action, and the lagged one values it (double DQN)."""
    network: Architecture
    """compact reads a picture's edges in upright strips, paper is the drone paper's, and nature has
    the convolutions of the first DQN."""
    gamma: float = Field(gt=0, lt=1)
    """The discount."""
    learning_rate: float = Field(gt=0, le=1)
    """Adam's step size."""
    final_rate_share: float = Field(gt=0, le=1)
    """Over the run's second half, the step size falls to this share of learning_rate."""
    return_steps: int = Field(ge=1, le=100)
    """Rewards that a target adds up before it takes the next state's value."""
    mirror: bool
    """Learn half of each batch as its mirror image, with left and right swapped."""
    mirror_acting: bool = False
    """Act on the mean of the values of a picture and of its mirror image."""
    batch_size: int = Field(ge=1, le=4096)
    """Transitions in an update."""
    train_interval: int = Field(ge=1)
    """Steps between updates."""
    warmup_steps: int = Field(ge=0)
    """Steps before the first update."""
    replay_size: int = Field(ge=4)
    """Frames that the replay holds."""
    lagged_period: int = Field(ge=1)
    """Steps between refreshes of the lagged network."""
    lagged_update: Literal["copy", "average"]
    """Copy the main network into the lagged one, or replace both by their average."""
    dropout: float = Field(ge=0, lt=1)
    """Dropout in the dense layers, during the training pass only."""
    loss: Literal["mse", "huber"]
    """The loss between Q and its target."""

    @property
    def uses_source(self) -> bool:
        return self.transfer != "none" or self.init == "source"

    @property
    def gated(self) -> bool:
        return "ttql" in self.transfer

    @property
    def rated(self) -> bool:
        return "rate" in self.transfer

    @property
    def guards_weights(self) -> bool:
        """Whether τ protects inherited weights."""
        guarded = self.anchor > 0 or self.trusted_rate_share < 1 or self.trusted_interval_factor > 1
        return guarded and self.gated and self.init == "source"

    @property
    def trusts(self) -> bool:
        """Whether τ has any effect."""
        return self.rated or self.guards_weights
