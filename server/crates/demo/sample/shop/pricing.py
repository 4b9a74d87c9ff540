from dataclasses import dataclass


@dataclass
class Item:
    name: str
    cents: int


def subtotal(items: list[Item]) -> int:
    return sum(item.cents for item in items)
