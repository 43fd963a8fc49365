"""Call an answer and write down what it did: the only step that runs beside student code."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tensorcourse.exercise.declaration import Inputs
from tensorcourse.exercise.values import MAX_TEXT, Value, snapshot
from tensorcourse.probing.effort import work_grows
from tensorcourse.probing.environment import Printed, controlled
from tensorcourse.probing.frames import own_traceback
from tensorcourse.probing.inputs import Argument
from tensorcourse.probing.pretend_gpu import PretendGpu
from tensorcourse.probing.timing import OutOfTime
from tensorcourse.probing.traits import Traits, read_traits


@dataclass(frozen=True)
class Trial:
    frozen_inputs: Inputs
    device: str


@dataclass(frozen=True)
class Plan:
    """All that is needed to probe one answer. It holds no expected value and no secret."""

    name: str
    parameters: tuple[str, ...]
    required: int
    probe: Callable[..., Any] | None
    trials: list[Trial]
    growing: list[Trial]
    watch_sharing: bool
    seed: int


@dataclass(frozen=True, slots=True)
class Raised:
    kind: str
    message: str
    traceback: tuple[str, ...]


@dataclass(slots=True)
class Observation:
    value: Value = None
    raised: Raised | None = None
    changed: tuple[str, ...] = ()
    shares_memory: bool = False
    printed: str = ""


@dataclass(frozen=True)
class Examination:
    observations: list[Observation]
    loops: bool = False
    traits: Traits = field(default_factory=Traits)


def examine(answer: Any, plan: Plan) -> Examination:
    with controlled(plan.seed) as printed:
        observations = [_observe(answer, plan, trial, printed) for trial in plan.trials]
        loops = False
        if plan.growing and observations[0].raised is None:
            probe_code = getattr(plan.probe, "__code__", None)
            loops = work_grows(_growing_calls(answer, plan), printed, probe_code)
    return Examination(observations, loops, read_traits(answer, plan.parameters, plan.required))


def _arguments(trial: Trial) -> dict[str, Argument]:
    return {name: Argument(item, trial.device) for name, item in trial.frozen_inputs.items()}


def _bind(answer: Any, plan: Plan, arguments: dict[str, Argument]) -> Callable[[], Any]:
    if plan.probe is None:
        return partial(answer, *[argument.value for argument in arguments.values()])
    return partial(plan.probe, answer, **{name: item.value for name, item in arguments.items()})


def _growing_calls(answer: Any, plan: Plan) -> Iterator[Callable[[], Any]]:
    return (_bind(answer, plan, _arguments(trial)) for trial in plan.growing)


def _observe(answer: Any, plan: Plan, trial: Trial, printed: Printed) -> Observation:
    arguments = _arguments(trial)
    try:
        with PretendGpu() if trial.device == "meta" else nullcontext():
            result = _bind(answer, plan, arguments)()
        return Observation(
            value=snapshot(result),
            changed=tuple(name for name, argument in arguments.items() if argument.changed()),
            shares_memory=plan.watch_sharing
            and any(argument.shares_memory_with(result) for argument in arguments.values()),
            printed=printed.take(),
        )
    except (KeyboardInterrupt, OutOfTime):
        raise
    except BaseException as error:
        probe_code = getattr(plan.probe, "__code__", None)
        raised = describe_error(error, probe_code and probe_code.co_filename)
        return Observation(raised=raised, printed=printed.take())


def describe_error(error: BaseException, probe_file: str | None = None) -> Raised:
    try:
        message = str(error)[:MAX_TEXT]
    except Exception:
        message = ""
    return Raised(type(error).__name__, message, tuple(own_traceback(error, probe_file)))
