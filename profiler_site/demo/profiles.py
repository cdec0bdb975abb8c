"""CPU profiles of the shop's request handlers, as py-spy would write them."""

import random

SERVE = "<module> (shop/main.py:41);serve (shop/server.py:88);dispatch (shop/router.py:27)"
SEARCH = f"{SERVE};search (shop/views/search.py:19)"
CART = f"{SERVE};show_cart (shop/views/cart.py:33)"
CHECKOUT = f"{SERVE};checkout (shop/views/checkout.py:52)"
QUERY = "fetch_all (shop/db.py:61);execute (shop/db.py:24)"
RESPOND = "respond (shop/http.py:70);encode_json (shop/serialize.py:12)"
SAMPLES = {
    SERVE: 40,
    f"{SERVE};authenticate (shop/auth.py:15);verify_signature (shop/auth.py:48);digest (hmac.py:196)": 210,
    f"{SERVE};parse_request (shop/http.py:22);parse_headers (shop/http.py:41)": 180,
    f"{SEARCH};tokenize (shop/index.py:9);findall (re/__init__.py:216)": 190,
    f"{SEARCH};rank (shop/index.py:54)": 160,
    f"{SEARCH};rank (shop/index.py:54);score (shop/index.py:71)": 480,
    f"{SEARCH};rank (shop/index.py:58);nlargest (heapq.py:523)": 150,
    f"{SEARCH};{QUERY}": 390,
    f"{SEARCH};{QUERY};decode_row (shop/db.py:90)": 170,
    f"{SEARCH};{RESPOND};dumps (json/__init__.py:231)": 260,
    f"{CART};{QUERY}": 240,
    f"{CART};price_cart (shop/pricing.py:18);apply_discounts (shop/pricing.py:44)": 200,
    f"{CART};price_cart (shop/pricing.py:21);add_tax (shop/tax.py:10)": 90,
    f"{CART};{RESPOND};dumps (json/__init__.py:231)": 130,
    f"{CHECKOUT};reserve_stock (shop/stock.py:30);{QUERY}": 280,
    f"{CHECKOUT};price_cart (shop/pricing.py:18);apply_discounts (shop/pricing.py:44)": 110,
    f"{CHECKOUT};render_receipt (shop/receipt.py:14);substitute (string.py:104)": 230,
    "<module> (shop/main.py:41);serve (shop/server.py:93);write_log (shop/log.py:8)": 120,
}
SORTED_KEYS = {
    f"{SEARCH};{RESPOND};sort_keys (shop/serialize.py:31)": 380,
    f"{CART};{RESPOND};sort_keys (shop/serialize.py:31)": 190,
}
COPIED_CART = {f"{view};price_cart (shop/pricing.py:15);deepcopy (copy.py:128)": 420 for view in (CART, CHECKOUT)}


def cpu_profile(seed: int, *, sorts_keys: bool, copies_cart: bool) -> bytes:
    noise = random.Random(seed)
    load = noise.gauss(1, 0.02)
    stacks = SAMPLES | (SORTED_KEYS if sorts_keys else {}) | (COPIED_CART if copies_cart else {})
    return "".join(f"{stack} {round(noise.gauss(mean * load, mean**0.5))}\n" for stack, mean in stacks.items()).encode()
