"""Step rules, which say how long step t = 0, 1, ... is, and updates, which say where it goes."""

from dataclasses import dataclass, field

from pyoptim import _core
from pyoptim._parameters import NON_NEGATIVE, POSITIVE, check_parameters, number

_DECAY = number("a number from 0 up to, but not, 1", lambda value: 0 <= value < 1)


class StepRule:
    """The base of the rules that `step=` takes. A plain number is a constant step."""

    def _native(self) -> _core.StepRule:
        raise NotImplementedError


@dataclass(frozen=True)
class InversePower(StepRule):
    """The step `a / (b + t) ** power`, from t = 0."""

    a: float
    b: float
    power: float

    def __post_init__(self) -> None:
        check_parameters(self, {"a": POSITIVE, "b": POSITIVE, "power": NON_NEGATIVE})

    def _native(self) -> _core.StepRule:
        return _core.StepRule(self.a, self.b, self.power, 1.0)


@dataclass(frozen=True)
class InverseTime(InversePower):
    """The step `a / (b + t)`, from t = 0."""

    b: float = 1.0
    power: float = field(default=1.0, init=False, repr=False)


@dataclass(frozen=True)
class InverseSqrt(InversePower):
    """The step `a / sqrt(b + t)`, from t = 0."""

    b: float = 1.0
    power: float = field(default=0.5, init=False, repr=False)


@dataclass(frozen=True)
class Exponential(StepRule):
    """The step `a * rate ** t`, from t = 0."""

    a: float
    rate: float

    def __post_init__(self) -> None:
        rate = number("a number above 0, up to 1", lambda value: 0 < value <= 1)
        check_parameters(self, {"a": POSITIVE, "rate": rate})

    def _native(self) -> _core.StepRule:
        return _core.StepRule(self.a, 1.0, 0.0, self.rate)


@dataclass(frozen=True)
class Momentum:
    """Polyak's heavy ball: `w <- w - step * g + beta * (w - the w before)`."""

    beta: float = 0.9

    def __post_init__(self) -> None:
        check_parameters(self, {"beta": _DECAY})

    def _native(self) -> _core.MomentumUpdate:
        return _core.MomentumUpdate(self.beta)


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba's update: `w <- w - step * m / (sqrt(v) + epsilon)`.

    `m` and `v` are the running means of `g` and `g ** 2`, with decays `beta1` and `beta2`,
    corrected for their start at zero. With `step=None` the denominator never falls (AMSGrad),
    which makes the method converge.
    """

    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def __post_init__(self) -> None:
        check_parameters(self, {"beta1": _DECAY, "beta2": _DECAY, "epsilon": POSITIVE})

    def _native(self) -> _core.AdamUpdate:
        return _core.AdamUpdate(self.beta1, self.beta2, self.epsilon)
