"""Rules for parameters, each with the words that an error uses for it."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

UNLIMITED = 2**62


class ParameterError(ValueError, TypeError):
    """A bad parameter. Like scikit-learn's, it can be caught as either kind."""


class Rule(NamedTuple):
    """What a parameter may be. `a | b` allows either."""

    words: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Rule) -> Rule:
        return Rule(
            f"{self.words} or {other.words}",
            lambda value: self.accepts(value) or other.accepts(value),
        )


def number(words: str, test: Callable[[Any], bool]) -> Rule:
    """Allow the real numbers that pass the test."""
    return Rule(words, lambda value: isinstance(value, (float, int, Real)) and bool(test(value)))


def integer(least: int, most: int = UNLIMITED) -> Rule:
    """Allow the integers of a range."""
    words = f"an integer from {least} " + ("up" if most == UNLIMITED else f"to {most}")
    return Rule(
        words, lambda value: isinstance(value, (int, Integral)) and least <= int(value) <= most
    )


def one_of(*options: str) -> Rule:
    """Allow these strings."""
    words = ("one of " if len(options) > 1 else "") + ", ".join(map(repr, options))
    return Rule(words, lambda value: isinstance(value, str) and value in options)


def instance(words: str, *kinds: type) -> Rule:
    """Allow instances of these types."""
    return Rule(words, lambda value: isinstance(value, kinds))


NONE = Rule("None", lambda value: value is None)
BOOLEAN = instance("a boolean", bool, np.bool_)
CALLABLE = Rule("a callable", callable)
FINITE = number("a finite number", math.isfinite)
POSITIVE = number("a finite number above 0", lambda value: 0 < value < math.inf)
POSITIVE_OR_INFINITE = number("a number above 0", lambda value: value > 0)
NON_NEGATIVE = number("a finite number from 0 up", lambda value: 0 <= value < math.inf)
FRACTION = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
CLASS_WEIGHT = NONE | one_of("balanced") | instance("a dict", dict)
RANDOM_STATE = NONE | integer(0, 2**32 - 1) | instance("a RandomState", np.random.RandomState)


def values_of(rule: Rule) -> Rule:
    """Allow None, or a sequence that is not empty of values that follow the rule."""

    def accepts(values: Any) -> bool:
        listed = np.ndim(values) == 1 and len(values) > 0
        return listed and all(map(rule.accepts, values))

    return NONE | Rule(f"a sequence of values, each {rule.words}", accepts)


def optional(rules: Mapping[str, Rule]) -> dict[str, Rule]:
    """Allow None as well, in each."""
    return {name: rule if rule.accepts(None) else NONE | rule for name, rule in rules.items()}


def check_parameters(owner: object, rules: Mapping[str, Rule]) -> None:
    """Raise an error for the first attribute of `owner` that breaks its rule."""
    for name, rule in rules.items():
        check_value(owner, name, getattr(owner, name), rule)


def check_value(owner: object, name: str, value: Any, rule: Rule) -> None:
    """Raise an error if the value given to `owner` under that name breaks the rule."""
    if not rule.accepts(value):
        raise ParameterError(
            f"The {name!r} parameter of {type(owner).__name__} must be {rule.words}. "
            f"Got {value!r} instead."
        )
