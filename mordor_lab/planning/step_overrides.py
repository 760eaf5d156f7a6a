"""Reject an env whose `step` may differ from the P that planning solves."""

import dis
import inspect
from functools import cache

import gymnasium as gym

from mordor_env import InvalidInputError

# Gymnasium's wrappers in these modules, such as TimeLimit, change no transition.
PASSIVE_WRAPPER_MODULES = ("gymnasium.wrappers.common", "gymnasium.wrappers.rendering")


def validate_wrappers(wrappers: list[gym.Wrapper]) -> None:
    """Raise if a wrapper's `step` may differ from the P inside it."""
    for wrapper in wrappers:
        is_passive = wrapper.step.__module__ in PASSIVE_WRAPPER_MODULES
        if overrides_step(wrapper, gym.Wrapper) and not is_passive:
            raise InvalidInputError(
                f"{wrapper.class_name()} may change the transitions in P; "
                "pass env.unwrapped"
            )


def validate_subclass(env: object) -> None:
    """Raise if `env` overrides the `step` of the class that built its P."""
    builder = next(filter(defines_table, type(env).__mro__), None)
    if builder is not None and overrides_step(env, builder):
        raise InvalidInputError(
            f"this {type(env).__name__} overrides the step of {builder.__name__}, "
            "which built P, so its transitions may differ from P. Edit P instead, "
            "or, if they do not differ, pass env.unwrapped.P in place of env"
        )


def overrides_step(env: object, base: type) -> bool:
    """Return whether a subclass, or the instance, replaces a `step` that `base` has."""
    base_step = inspect.getattr_static(base, "step", gym.Env.step)
    if base_step is gym.Env.step:  # abstract, so a subclass must implement it
        return False
    return inspect.getattr_static(env, "step") is not base_step


@cache  # disassembling takes longer than solving a small model
def defines_table(cls: type) -> bool:
    """Return whether the body of `cls` itself, not of a base class, defines P.

    An instance does not record which class set an attribute, so this reads bytecode.
    """
    if "P" in vars(cls):  # a class attribute or a property
        return True
    methods = map(inspect.unwrap, filter(inspect.isfunction, vars(cls).values()))
    for method in filter(inspect.isfunction, methods):
        code = method.__code__
        if code.co_name == "__init__" and "P" in code.co_varnames:
            return True  # as in P = ...; super().__init__(P)
        for instruction in dis.get_instructions(code):
            if instruction.opname == "STORE_ATTR" and instruction.argval == "P":
                return True  # self.P = ...
    return False
