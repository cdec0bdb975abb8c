"""Numbers with their units, as people read them. `static/hearth/units.js` is the browser's twin."""

SECONDS_PER = {"nanoseconds": 1e-9, "microseconds": 1e-6, "milliseconds": 1e-3, "seconds": 1.0}
TIME_STEPS = ((1.0, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns"))
BYTE_STEPS = ((1024**4, " TiB"), (1024**3, " GiB"), (1024**2, " MiB"), (1024, " KiB"), (1, " B"))
FLOP_STEPS = (
    (1e15, " PFLOP"),
    (1e12, " TFLOP"),
    (1e9, " GFLOP"),
    (1e6, " MFLOP"),
    (1e3, " kFLOP"),
    (1, " FLOP"),
)
COUNT_STEPS = ((1e15, " P"), (1e12, " T"), (1e9, " G"), (1e6, " M"), (1, ""))
MINUS = "−"


def format_value(value: float, unit: str) -> str:
    """`share` is a fraction of one and `points` a difference of two shares. Unknown units read as counts."""
    if value < 0:
        return MINUS + format_value(-value, unit)
    if unit in ("share", "points"):
        digits = 2 if 0 < value < 0.001 else 1
        return f"{value * 100:,.{digits}f}" + ("%" if unit == "share" else " pt")
    if unit in SECONDS_PER:
        return _scaled(value * SECONDS_PER[unit], TIME_STEPS) if value else "0 s"
    return _scaled(value, {"bytes": BYTE_STEPS, "flops": FLOP_STEPS}.get(unit, COUNT_STEPS))


def format_change(change: float, unit: str) -> str:
    return ("+" if change > 0 else "") + format_value(change, unit)


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def _scaled(value: float, steps: tuple[tuple[float, str], ...]) -> str:
    size, suffix = next((step for step in steps if value >= step[0]), steps[-1])
    scaled = value / size
    return (f"{scaled:,.0f}" if scaled >= 100 else f"{scaled:.3g}") + suffix
