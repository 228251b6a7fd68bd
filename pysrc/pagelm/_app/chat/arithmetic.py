"""Arithmetic on what a model wrote, without running it."""

import ast
import decimal
import operator
from collections.abc import Callable
from decimal import Decimal

MAX_LENGTH = 200
# Decimals give 0.1 + 0.2 = 0.3, and a bounded exponent makes 9 ** 9 ** 9 fail at once.
_CONTEXT = decimal.Context(prec=40, Emax=308, Emin=-308)
_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-"})
_ALLOWED = "Use only numbers, brackets, + - * / % ** and sqrt()."


def calculate(expression: str) -> int | float:
    """Work out arithmetic, such as (2 + 3) * 4."""
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"The expression is longer than {MAX_LENGTH} characters.")
    try:
        tree = ast.parse(expression.translate(_SPELLINGS).strip(), mode="eval")
        with decimal.localcontext(_CONTEXT):
            result = _value(tree.body)
    except SyntaxError:
        raise ValueError(f"That is not arithmetic. {_ALLOWED}") from None
    except decimal.Overflow:
        raise ValueError("The result is too large.") from None
    except ArithmeticError:
        result = Decimal("NaN")
    if not result.is_finite():
        raise ValueError("That has no answer, like a division by zero.")
    return int(result) if result == int(result) and result.adjusted() < 40 else float(result)


def _value(node: ast.AST) -> Decimal:
    match node:
        case ast.Constant(number) if type(number) in (int, float):
            return Decimal(repr(number))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand))
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return _value(argument).sqrt()
    raise ValueError(_ALLOWED)
