"""Small build output and drawings for the project in `support.SHOP`."""

import json

GCC_LOG = """\
[ 33%] Building CXX object CMakeFiles/shop.dir/src/cart.cpp.o
. /ci/shop/include/shop/cart.h
.. /ci/shop/include/shop/item.h
... /usr/include/c++/12/string
.... /usr/include/c++/12/cstdint
.... /usr/include/c++/12/debug/string
... /ci/shop/include/shop/money.h
Multiple include guards may be useful for:
/usr/include/c++/12/debug/string
... done
g++ -H -I/ci/shop/include -c /ci/shop/src/tax.cpp -o tax.o
. /ci/shop/include/shop/money.h
.. /usr/include/c++/12/cstdint
"""
DEPFILE = """\
tax.o: ../src/tax.cpp /usr/include/stdc-predef.h \\
 ../include/shop/money.h /usr/include/c++/12/cstdint \\
 /opt/my\\ libs/a.h

../include/shop/money.h:
"""
DOT = """\
digraph "src/cart.cpp"
{
  Node1 [label="src/cart.cpp",fillcolor="grey75"];
  Node1 -> Node2 [color="midnightblue"];
  Node2 [label="shop/ca\\lrt.h",URL="$cart_8h.html"];
  Node2 -> Node3;
  Node3 [label="vector",color="grey75"];
}
"""
NEW_MAP = """\
<map id="src/cart.cpp" name="src/cart.cpp">
<area shape="rect" id="Node000001" title=" " alt="" coords="1,1,2,2"/>
<area shape="rect" id="Node000002" href="$d1/d2/_big_cart__fwd_8h.html" title=" " alt="" coords="1,3,2,4"/>
<area shape="poly" id="edge1_Node000001_Node000002" title=" " alt="" coords="1,1,2,2,3,3"/>
<area shape="rect" id="Node000003" title=" " alt="" coords="1,5,2,6"/>
<area shape="poly" id="edge2_Node000002_Node000003" title=" " alt="" coords="1,1,2,2,3,3"/>
</map>
"""


def trace(in_pairs):
    """clang writes complete events up to version 18, and pairs from 19."""
    events = []
    for start, length, path in ((20, 3000, "/usr/include/c++/12/cstdint"), (10, 5000, "../include/shop/money.h")):
        event = {"pid": 1, "tid": 1, "ts": start, "name": "Source", "args": {"detail": path}}
        pair = [{**event, "ph": "b", "cat": "Source"}, {**event, "ph": "e", "cat": "Source", "ts": start + length}]
        events += pair if in_pairs else [{**event, "ph": "X", "dur": length}]
    return json.dumps({"traceEvents": events})
