"""Any value as numbers, alike in Python and in compiled code."""

from collections import deque

__blames_callers__ = True  # so that it is compiled anew for each type


def flatten(value, ints, floats):
    if value is None:
        ints.append(-999)
    elif isinstance(value, bool):
        ints.append(1000 + value)
    elif isinstance(value, float):
        floats.append(value)
    elif isinstance(value, dict):
        for item in value.items():
            flatten(item, ints, floats)
    elif isinstance(value, list | tuple | set | deque):
        ints.append(-100 - len(value))
        for item in value:
            flatten(item, ints, floats)
    else:
        ints.append(int(value))
