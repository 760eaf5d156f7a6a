"""Reject an env whose `step` may differ from the P that planning solves."""

import gymnasium as gym

from mordor_env import InvalidInputError

# Gymnasium's wrappers in these modules, such as TimeLimit, change no transition.
PASSIVE_WRAPPER_MODULES = ("gymnasium.wrappers.common", "gymnasium.wrappers.rendering")


def validate_wrappers(wrappers: list[gym.Wrapper]) -> None:
    """Raise if a wrapper's `step` may differ from the P inside it."""
    for wrapper in wrappers:
        is_passive = wrapper.step.__module__ in PASSIVE_WRAPPER_MODULES
        if count_step_implementations(wrapper) > 0 and not is_passive:
            raise InvalidInputError(
                f"{wrapper.class_name()} may change the transitions in P; "
                "pass env.unwrapped"
            )


def validate_subclass(env: object) -> None:
    """Raise if the `step` of `env` overrides another, as P may describe either one."""
    if count_step_implementations(env) > 1:
        raise InvalidInputError(
            f"this {type(env).__name__} overrides step, so its transitions may differ "
            "from P. If they do not, pass env.unwrapped.P in place of env; that drops "
            "any action mask, except a GridWorld's"
        )


def count_step_implementations(env: object) -> int:
    """Count the `step` methods on `env` and its classes, apart from abstract ones."""
    count = 0
    for owner in (env, *type(env).__mro__):
        step = getattr(owner, "__dict__", {}).get("step")
        is_abstract = getattr(step, "__isabstractmethod__", False)
        if step not in (None, gym.Env.step, gym.Wrapper.step) and not is_abstract:
            count += 1
    return count
