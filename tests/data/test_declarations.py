import pytest

from truthsift.data.declarations import declared_as
from truthsift.data.errors import InputError
from truthsift.data.variables import Variable

TOLL = {"name": "toll", "kind": "count", "about": ["dead"]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Exclude": []}, "unknown key `Exclude`; did you mean `exclude`?"),
        ({"kind": "sum"}, "`kind` cannot be 'sum'; write one of: category, count, flag"),
        ({"values": ["a", {"nme": "b"}]}, "unknown key `nme` in `values[1]`; did you mean `name`?"),
        ({"constraints": [{"type": "order", "km": 1}]}, "[0]`; the keys are: direction"),
        ({"constraints": [{"type": "order", "direction": "on"}]}, "write one of: down, up"),
        ({"constraints": [{"type": "order", "about": "x"}]}, "move it above the first [table]"),
        ({"constraints": [{"type": "ordre"}]}, "`constraints[0].type` cannot be 'ordre'; write"),
        ({"constraints": [{"type": []}]}, "`constraints[0].type` cannot be []"),
        ({"constraints": [{}]}, "field `type` in `constraints[0]`"),
        ({"name": 3}, "got `int` in `name`"),
    ],
)
def test_a_mistake_is_told_with_its_place(change, message):
    with pytest.raises(InputError) as caught:
        declared_as(Variable, TOLL | change)
    assert message in str(caught.value)
