"""Pin the groups whose names start with any of the arguments, or else all of them."""

import sys

from tests.pinned.draws import GROUPS
from tests.pinned.record import PATH, agree, load, record, save

pins = load() if PATH.exists() else {}
for name, group in GROUPS.items():
    if name.startswith(tuple(sys.argv[1:]) or ""):
        old, pins[name] = pins.get(name, {}), {}
        for label, call in group.calls.items():
            found = record(call)
            if label in old and agree(found, old[label]):
                found = old[label]  # rounding is no reason for a diff
            else:
                print("changed" if label in old else "new", name, label, sep=": ")
            pins[name][label] = found
        save({each: pins[each] for each in GROUPS if each in pins})
