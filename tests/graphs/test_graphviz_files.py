import pygraphviz
import pytest

from graphs.graphviz_files import read_dot, read_svg
from hearth.errors import UnreadableInput

DOT = r"""digraph G {
  label="The title"
  subgraph cluster_outer { label=<Fused <b>f</b>>
    a [label=<<b>a.1</b><br/>x &lt; y>, shape=diamond, style="filled,dashed", fillcolor="#b71c1c", tooltip="one\ntwo"]
    subgraph cluster_inner { label="inner" "b->c" [label="dir/\lname.h", shape=box, URL="b.html"] }
  }
  d [shape=ellipse]
  a -> "b->c" [headlabel="1", arrowhead=empty]
  "b->c" -> d [style=dotted, label="ctrl"]
}"""


def as_svg(dot):
    """The library has the command's default label only once it has drawn something."""
    graph = pygraphviz.AGraph(string=dot.replace("{", r'{ node [label="\N"]', 1))
    return read_svg(graph.draw(format="svg", prog="dot").decode())


@pytest.mark.parametrize("read", [read_dot, as_svg])
def test_dot_and_its_svg_read_alike(read):
    sketch = read(DOT)
    assert sketch.label == "The title"
    assert [(node.id, node.lines, node.dashed, node.cluster, node.url) for node in sketch.nodes] == [
        ("a", ["a.1", "x < y"], True, "cluster_outer", ""),
        ("b->c", ["dir/", "name.h"], False, "cluster_inner", "b.html"),
        ("d", ["d"], False, "", ""),
    ]
    assert (sketch.nodes[0].fill, sketch.nodes[0].tooltip) == ("#b71c1c", "one\ntwo")
    assert [(edge.source, edge.target, edge.labels, edge.stroke) for edge in sketch.edges] == [
        ("a", "b->c", ["1"], "solid"),
        ("b->c", "d", ["ctrl"], "dotted"),
    ]
    assert [(each.lines, each.parent) for each in sketch.clusters] == [(["Fused f"], ""), (["inner"], "cluster_outer")]


def test_a_title_a_loggers_prefix_and_other_spaces_change_nothing():
    assert read_dot("I0101 dump.cc:12] " + DOT.replace("  ", "\xa0 ")) == read_dot(DOT)
    assert read_dot(("From the build:\n\n" + DOT).replace("\n", "\r\n")) == read_dot(DOT)


def test_broken_dot_names_its_line_and_spoils_no_later_reading(capfd):
    for broken in ("digraph {\n a ->\n -> }", 'digraph {\n\n a [label="cut'):
        with pytest.raises(UnreadableInput, match="line 3"):
            read_dot(broken)
    assert len(read_dot("digraph { a -> b } digraph { c }").nodes) == 2
    assert len(read_dot(DOT).nodes) == 3
    assert capfd.readouterr().err == ""


def test_an_svg_that_graphviz_did_not_draw_is_refused():
    with pytest.raises(UnreadableInput, match="no Graphviz nodes"):
        read_svg('<svg width="1"><rect/></svg>')


@pytest.mark.parametrize(("name", "size"), [("resnet-hlo-paths", (14, 18)), ("armnn-runtime-includes", (199, 532))])
def test_the_reference_drawings(shared, name, size):
    sketch = read_svg((shared / "reference" / f"{name}.svg").read_text())
    assert (len(sketch.nodes), len(sketch.edges)) == size
