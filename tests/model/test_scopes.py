from kernelscope.model.scopes import Scope, ScopeTree, folded_paths, scope_names


def listed(arrays):
    return [array.tolist() for array in arrays]


def test_a_tree_is_depth_first_and_counts_an_item_once():
    tree = ScopeTree([(0, ("a", "x")), (1, ("b",)), (2, ("a",)), (3, ()), (4, ("a", "y")), (4, ("a", "x"))])
    assert tree.nodes == [("a",), ("a", "x"), ("a", "y"), ("b",), ()]
    assert listed(tree.members) == [[0, 2, 4], [0, 4], [4], [1], [3]]
    assert listed(tree.own) == [[2], [0, 4], [4], [1], [3]]


def test_scopes_of_one_name_and_different_kinds_stay_apart():
    region, operator = Scope("push_pop", "linear"), Scope("operator", "linear")
    tree = ScopeTree([(0, (region, operator)), (1, (operator,))])
    assert tree.nodes == [(region,), (region, operator), (operator,)]


def test_only_numbered_siblings_fold():
    names = [("layer_0", "fp16"), ("layer_1", "fp32"), ("epoch_3",)]
    paths = [tuple(Scope("push_pop", name) for name in path) for path in names]
    folded = folded_paths(paths)
    assert [scope_names(folded[path]) for path in paths] == [("layer_*", "fp16"), ("layer_*", "fp32"), ("epoch_3",)]
