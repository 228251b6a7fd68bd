"""Delivery slips of a few layouts, with their values."""

import datetime
import random

TEXT = {"type": "string"}
SLIP = {
    "type": "object",
    "properties": {
        "carrier": TEXT,
        "depot": TEXT,
        "shipped": {"type": "string", "format": "date"},
        "gross": {"type": "number"},
        "seal": {"type": ["string", "null"]},
    },
    "required": ["carrier", "depot", "shipped", "gross", "seal"],
}
WORDS = "Alder Birch Cedar Dune Elm Fern Gorse Heath Iris Juniper Kelp Larch Moss Nettle".split()  # noqa: SIM905


def slip(number):
    dice = random.Random(number)
    carrier = f"{' '.join(dice.sample(WORDS, dice.randint(1, 2)))} Freight"
    depot = [f"Dock {dice.randint(1, 99)}, {dice.choice(WORDS)} Quay", f"{dice.choice(WORDS)}port"]
    day = datetime.date(2025, dice.randint(1, 12), dice.randint(1, 28))
    net, tare = dice.randint(1000, 9000) / 10, dice.randint(100, 900) / 10
    seal = f"S{dice.randint(1000, 9999)}" if number % 3 else None
    gross = round(net + tare, 1)
    lines = [
        *["DELIVERY SLIP"] * (number % 2),
        carrier,
        *depot,
        f"Phone {dice.randint(200000, 999999)}",
        f"Ordered {day - datetime.timedelta(dice.randint(1, 9)):%m/%d/%Y}",
        f"Left on {day:%m/%d/%Y}",
        *(f"Pallet {n}  {dice.randint(10, 400)}.0" for n in range(dice.randint(1, 4))),
        *dice.sample([f"Netto {net}", f"Tara {tare}", f"Brutto {gross}"], 3),
        *[f"Plombe: {seal}"] * bool(seal),
        "Sign on arrival",
    ]
    values = carrier, " ".join(depot), day.isoformat(), gross, seal
    return "\n".join(lines), dict(zip(SLIP["properties"], values, strict=True))


def slips(start, count):
    return [slip(number) for number in range(start, start + count)]
