"""Amounts are whole numbers of 1e-12 dollar inside, and decimals at the edges."""

from decimal import ROUND_HALF_UP, Decimal

UNITS_PER_DOLLAR = 10**12


def to_units(amount: Decimal) -> int:
    return int(amount.scaleb(12).to_integral_value(ROUND_HALF_UP))


def to_dollars(units: int | float | Decimal) -> Decimal:
    return Decimal(exact(Decimal(round(units)).scaleb(-12)))


def exact(amount: Decimal) -> str:
    """Every digit, with no exponent and no trailing zeros: `0.0882501`."""
    return format(amount.normalize() + 0, "f")


def money(amount: Decimal | float | None) -> str:
    """An amount for people: cents from a dollar up, and three significant digits below, so nothing reads $0.00."""
    if amount is None or amount != amount:
        return "–"
    size = abs(Decimal(str(amount)))
    places = 2 if size >= 1 or not size else 2 - size.adjusted()
    whole, cents = f"{size.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}".split(".")
    return f"{'−' if amount < 0 else ''}${whole}.{cents.rstrip('0'):0<2}"


def exact_money(amount: Decimal) -> str:
    """An amount with every digit: `$0.0882501`, `$12.50`."""
    whole, _, cents = exact(abs(amount)).partition(".")
    return f"{'−' if amount < 0 else ''}${int(whole):,}.{cents:0<2}"
