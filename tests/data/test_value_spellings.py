import pyarrow as pa
import pytest

from truthsift.data.reading.spellings import canonical


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["1,200", "1200", "1\u202f200", "1,250.50"], ["1200", "1200", "1200", "1250.5"]),
        (["1.250,50", "1 250,5", "3,25", "1.200", "x"], ["1250.5", "1250.5", "3.25", "1200", "x"]),
        (["1.200", "3.5"], ["1.2", "3.5"]),
        (["−3.25", "(1,250.5)", "7-", "2"], ["-3.25", "-1250.5", "-7", "2"]),
        (["(1)", "2-", "none"], ["(1)", "2-", "none"]),
        (["1,200", "1,300"], ["1,200", "1,300"]),
        (["1,2", "1,2,3", "1,20"], ["1,2", "1,2,3", "1,20"]),
    ],
)
def test_numbers_are_read_by_the_marks_that_the_whole_column_uses(typed, meant):
    assert canonical(pa.array(typed)).to_pylist() == meant
