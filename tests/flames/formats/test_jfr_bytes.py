import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flames.readers.jfr_bytes import ARRAY, NUMBER, TEXT, Cursor, read_pool

CONTENT = st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, 6, 0x7F, 0x80, 0xFF]), max_size=40).map(bytes)
STEP = st.sampled_from([NUMBER, TEXT, 1, 8])
FIELD = STEP.map(lambda step: [step]) | st.lists(STEP, min_size=1, max_size=2).map(
    lambda item: [ARRAY, len(item), *item]
)


@given(CONTENT, st.lists(FIELD, max_size=3), st.integers(0, 3))
def test_a_pool_stays_in_bounds_and_each_of_its_strings_can_be_read(content, fields, count):
    """Run as plain Python, an index out of bounds raises."""
    layout = [NUMBER, *(step for field in fields for step in field)]
    numbers = np.zeros((count, len(layout)), np.int64)
    end = read_pool.function(content, 0, count, layout, numbers.ravel())
    if end <= len(content) and fields[:1] == [[TEXT]]:
        for place in numbers[:, 1].tolist():
            cursor = Cursor(content, place)
            cursor.string()
            assert place < cursor.place <= end
