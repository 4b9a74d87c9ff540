from shop.cart import Cart
from shop.pricing import Item


def receipt(cart: Cart) -> str:
    return f"{len(cart.items)} items, {cart.total() / 100:.2f} due"


def main() -> None:
    cart = Cart()
    cart.add(Item("tea", 450))
    cart.add(Item("scone", 300))
    print(receipt(cart))
