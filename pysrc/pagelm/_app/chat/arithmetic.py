"""Arithmetic on what a model wrote, without running it."""

import ast
import decimal
import operator
import re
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
    ast.Mod: lambda left, right: (left % right + right) % right,  # -7 % 3 is 2, as in Python
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "％": "%"})
# A % is the remainder only before an operand. "10 % -3" has one, and "10% - 3" and "10%-3" do not.
_PERCENT = re.compile(r"(?<!\s)%(?!\s*[\d.(]|\s*sqrt)|(?<=\s)%(?!\s*[-+]?(?:[\d.(]|sqrt))")
_ALLOWED = "Use only numbers, brackets, + - * / % ** and sqrt()."


def calculate(expression: str) -> int | float:
    """Work out arithmetic, such as (2 + 3) * 4."""
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"The expression is longer than {MAX_LENGTH} characters.")
    # As an attribute, a percent sign binds as tightly as it should.
    source = _PERCENT.sub(" .percent ", expression.translate(_SPELLINGS))
    source = re.sub(r"(?<=percent) +of\b", "*", source).strip()
    if "#" in source:  # Python would skip the rest
        raise ValueError(_ALLOWED)
    try:
        tree = ast.parse(source, mode="eval")
        with decimal.localcontext(_CONTEXT):
            result = _value(tree.body, source)
    except SyntaxError:
        raise ValueError(f"That is not arithmetic. {_ALLOWED}") from None
    except decimal.Overflow:
        raise ValueError("The result is too large.") from None
    except ArithmeticError:
        result = Decimal("NaN")
    if not result.is_finite():
        raise ValueError("That has no answer, like a division by zero.")
    return int(result) if result == int(result) and result.adjusted() < 40 else float(result)


def _value(node: ast.AST, source: str) -> Decimal:
    match node:
        case ast.Constant(number) if type(number) is int:
            return Decimal(number)
        case ast.Constant(float()):  # as written, since a float keeps only some digits
            return Decimal(str(ast.get_source_segment(source, node)))
        case ast.Attribute(number, "percent"):
            return _value(number, source) / 100
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right) if _is_percentage(
            right
        ) and not _is_percentage(left):
            # As on a desk calculator: 200 + 10% is 220.
            return _value(left, source) * _OPERATORS[type(op)](1, _value(right, source))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, source), _value(right, source))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, source))
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return _value(argument, source).sqrt()
    raise ValueError(_ALLOWED)


def _is_percentage(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_percentage(left) and _is_percentage(right)
        case ast.UnaryOp(_, operand):
            return _is_percentage(operand)
    return isinstance(node, ast.Attribute)
