import ast

from swarm.checks.probes import make_probes


def test_rows_are_stretched_without_losing_their_order():
    probes = [each.expression for each in make_probes([ast.parse("f([(1, 2), (4, 5)])").body[0].value], "")]

    assert {"f([(1, 69), (4, 5)])", "f([(1, 2), (4, 162)])"} <= set(probes)
