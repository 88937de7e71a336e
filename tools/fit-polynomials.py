#!/usr/bin/env python3
"""Prints the constants of include/agency/detail/maths.h, derived in 100-digit arithmetic."""

import math
from collections.abc import Callable
from decimal import Decimal, getcontext
from itertools import groupby

getcontext().prec = 100
Function = Callable[[Decimal], Decimal]
GRID_SIZE = 1000
TERM_COUNT = 30


def compute_atan(x: Decimal) -> Decimal:
    """Halves the angle four times, then sums the Taylor series."""
    for _ in range(4):
        x /= 1 + (1 + x * x).sqrt()
    return 16 * sum((x * (-x * x) ** k / (2 * k + 1) for k in range(1, 40)), x)


PI = 4 * compute_atan(Decimal(1))
LN2 = Decimal(2).ln()


def evaluate_polynomial(coefficients: list[Decimal], x: Decimal) -> Decimal:
    total = Decimal(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def make_series(get_coefficient: Callable[[int], Decimal]) -> Function:
    coefficients = [get_coefficient(k) for k in range(TERM_COUNT)]
    return lambda x: evaluate_polynomial(coefficients, x)


def solve_system(rows: list[list[Decimal]]) -> list[Decimal]:
    """Gauss-Jordan elimination of an augmented matrix."""
    for i, pivot in enumerate(rows):
        for row in rows:
            if row is not pivot:
                factor = row[i] / pivot[i]
                row[:] = [a - factor * b for a, b in zip(row, pivot, strict=True)]
    return [row[-1] / row[i] for i, row in enumerate(rows)]


def print_fit(name: str, function: Function, low: float, high: float, degree: int) -> None:
    """Minimises the largest relative error with the Remez exchange algorithm."""
    cosines = [math.cos(math.pi * (i + 0.5) / GRID_SIZE) for i in range(GRID_SIZE)]
    grid = [Decimal(low + (high - low) * (1 - cosine) / 2) for cosine in cosines]
    values = [function(x) for x in grid]
    extrema = [i * (GRID_SIZE - 1) // (degree + 1) for i in range(degree + 2)]
    for _ in range(8):
        rows = [
            [*(grid[i] ** k for k in range(degree + 1)), (-1) ** row * values[i], values[i]]
            for row, i in enumerate(extrema)
        ]
        coefficients = solve_system(rows)[:-1]
        errors = [evaluate_polynomial(coefficients, x) / values[i] - 1 for i, x in enumerate(grid)]
        runs = groupby(enumerate(errors), lambda item: item[1] > 0)
        extrema = [max(run, key=lambda item: abs(item[1]))[0] for _, run in runs]
    print(f"{name}: relative error {max(abs(error) for error in errors):.1e}")
    print("   ", ", ".join(repr(float(coefficient)) for coefficient in coefficients))


def print_parts(name: str, value: Decimal, bit_count: int, part_count: int) -> None:
    """Splits `value` into a sum. Each part but the last has `bit_count` significant bits."""
    parts = []
    for _ in range(part_count - 1):
        mantissa, exponent = math.frexp(value)
        parts.append(math.ldexp(round(mantissa * 2**bit_count), exponent - bit_count))
        value -= Decimal(parts[-1])
    print(f"{name}:", ", ".join(part.hex() for part in [*parts, float(value)]))


def main() -> None:
    sine = make_series(lambda k: PI * (-PI * PI) ** k / math.factorial(2 * k + 1))
    print_fit("sin(pi r) / r in r^2", sine, 0, 0.52**2, 4)
    exponential = make_series(lambda k: Decimal(1) / math.factorial(k + 2))
    print_fit("(exp(r) - 1 - r) / r^2", exponential, -0.347, 0.347, 4)
    logarithm = make_series(lambda k: Decimal(2) / (2 * k + 3))
    print_fit("(2 atanh(s) - 2 s) / s^3 in s^2", logarithm, 0, 0.0295, 2)
    binary_logarithm = make_series(lambda k: 2 / LN2 / (2 * k + 1))
    print_fit("2 atanh(s) / (s ln 2) in s^2", binary_logarithm, 0, 0.0295, 4)
    print_fit("2^r", lambda r: (r * LN2).exp(), -0.5, 0.5, 6)
    print_fit("atan(q) / q in q^2", lambda z: compute_atan(z.sqrt()) / z.sqrt(), 0, 1, 9)
    print_parts("ln 2", LN2, 16, 2)
    print_parts("1 / pi", 1 / PI, 29, 4)
    print_parts("1 / pi modulo 2^-52", 1 / PI % Decimal(2) ** -52, 29, 4)


if __name__ == "__main__":
    main()
