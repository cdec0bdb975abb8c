"""The C++ sources of the shop's pricing engine."""

import io
import zipfile

PATTERN_PARTS = ("automaton", "compiler", "executor", "scanner", "traits", "unicode")
# Each file's number of declarations, which gives it its size, and what it includes.
FILES: dict[str, tuple[int, list[str]]] = {
    "src/main.cpp": (20, ["shop/cart.h", "shop/search.h"]),
    "src/cart.cpp": (60, ["shop/cart.h", "base/log.h"]),
    "src/search.cpp": (80, ["shop/search.h", "base/log.h"]),
    "src/stock.cpp": (50, ["shop/stock.h"]),
    "src/receipt.cpp": (40, ["shop/cart.h", "base/format.h"]),
    "src/tax.cpp": (30, ["shop/tax.h"]),
    "include/shop/cart.h": (40, ["shop/item.h", "shop/tax.h", "base/vector.h"]),
    "include/shop/item.h": (30, ["shop/money.h", "base/text.h"]),
    "include/shop/money.h": (25, ["base/config.h"]),
    "include/shop/search.h": (35, ["shop/item.h", "pattern/pattern.h"]),
    "include/shop/stock.h": (30, ["shop/item.h", "base/map.h"]),
    "include/shop/tax.h": (15, ["shop/money.h"]),
    "include/base/config.h": (20, []),
    "include/base/format.h": (160, ["base/text.h"]),
    "include/base/log.h": (60, ["base/format.h"]),
    "include/base/map.h": (220, ["base/vector.h"]),
    "include/base/text.h": (180, ["base/config.h"]),
    "include/base/vector.h": (200, ["base/config.h"]),
    "include/pattern/pattern.h": (50, [f"pattern/{part}.h" for part in PATTERN_PARTS]),
    **{f"include/pattern/{part}.h": (150, ["base/text.h", "base/map.h"]) for part in PATTERN_PARTS},
}


def engine_sources(*, item_has_patterns: bool) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, (declarations, includes) in FILES.items():
            added = ["pattern/pattern.h"] if item_has_patterns and path == "include/shop/item.h" else []
            stem = path.rpartition("/")[2].partition(".")[0]
            lines = ["#pragma once"] if path.endswith(".h") else []
            lines += [f'#include "{included}"' for included in includes + added]
            lines += ["", *(f"int {stem}_step_{number}(int value);" for number in range(declarations)), ""]
            archive.writestr(zipfile.ZipInfo(f"engine/{path}"), "\n".join(lines), zipfile.ZIP_DEFLATED)
    return content.getvalue()
