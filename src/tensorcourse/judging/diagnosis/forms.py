"""Results of the wrong type or dtype. One case is proof enough of these."""

from tensorcourse.judging.comparison import Difference
from tensorcourse.judging.failures import Finding
from tensorcourse.judging.probing import Observation
from tensorcourse.judging.values import Array, Opaque, Value

_CASTS = {"float32": ".float()", "int64": ".long()", "bool": ".bool()", "float64": ".double()"}


def wrong_form(difference: Difference, seen: Observation, fact: str) -> Finding | None:
    expected, actual = difference.expected, difference.actual
    if difference.aspect == "dtype":
        cast = _CASTS.get(expected.dtype, f".to(torch.{expected.dtype})")
        origin = " NumPy computes in float64 unless told otherwise." * (actual.dtype == "float64")
        return Finding(
            "wrong_dtype",
            f"{fact}{origin} Find the step that settles the dtype. A cast such as `{cast}` "
            "returns a new tensor, so keep what it returns.",
        )
    if difference.aspect != "type":
        return None
    if actual is None:
        return _nothing_returned(seen, fact if difference.path else "")
    if advice := _conversion(expected, actual):
        return Finding(advice[0], f"{fact} {advice[1]}")
    return Finding("wrong_type", fact)


def _nothing_returned(seen: Observation, fact: str) -> Finding:
    if seen.printed:
        advice = (
            "Your code prints something but returns None. `print` only shows a value on the "
            "screen; `return` hands it to the caller."
        )
        return Finding("print_for_return", f"{fact} {advice}".strip())
    advice = "Your code returns None. Hand the result back with `return`, on every path."
    return Finding("no_return", f"{fact} {advice}".strip())


def _kind(value: Value) -> str:
    if isinstance(value, Array):
        return value.kind
    if isinstance(value, Opaque):
        return value.type_name
    return type(value).__name__


def _conversion(expected: Value, actual: Value) -> tuple[str, str] | None:
    match _kind(expected), _kind(actual):
        case _, "function":
            return "not_called", "A method runs only when called: `x.sum()`, not `x.sum`."
        case "tensor", "list":
            return "list_for_tensor", (
                "`torch.tensor` makes a tensor from numbers, and `torch.stack` from tensors."
            )
        case "tensor", "ndarray" | "numpy scalar":
            return "array_for_tensor", "`torch.as_tensor` turns it into one."
        case "tensor", "tuple" if [_kind(item) for item in actual] == ["tensor", "tensor"]:
            return "pair_for_tensor", (
                "With a `dim`, `max`, `min`, `sort` and `topk` give a pair: take its `.values` "
                "or its `.indices`."
            )
        case "tensor", "int" | "float" | "bool":
            return "number_for_tensor", "`.item()` leaves the world of tensors; do without it."
        case "int" | "float" | "bool", "tensor":
            return "tensor_for_number", "`.item()` takes the number out of a one-element tensor."
        case ("int" | "float" | "bool") as wanted, "numpy scalar" | "int" | "float" | "bool":
            return "wrong_type", f"`{wanted}(...)` converts it."
        case "list", "tensor" | "ndarray":
            return "tensor_for_list", "`.tolist()` converts it."
        case ("tuple" | "list") as wanted, "tuple" | "list" | "generator" | "range" | "map":
            return "wrong_type", f"`{wanted}(...)` converts it."
    return None
