"""Edits an exported file as someone would who knows how its checksum is made."""

import hashlib

import orjson


def resealed(content):
    content = {key: value for key, value in content.items() if key != "sha256"}
    checksum = hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return orjson.dumps(content | {"sha256": checksum})


def edited(file, path, value):
    """`path` is such as models.0.fitted.floor, and `value` may be a function of what is there."""
    content = holder = orjson.loads(file)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        holder = holder[step]
    holder[last] = value(holder[last]) if callable(value) else value
    return resealed(content)


def places(node):
    """Every value's holder and key."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def numbers_in(file):
    return [holder[key] for holder, key in places(orjson.loads(file)) if type(holder[key]) in (int, float)]


_JUNK = [None, True, 0, 1, -1, 2, 7, 0.5, -0.5, 1e-300, 1e12, 1e140, 1e308, 2**62, "", "nan", "<b>", [], [[]], [1], {}]


def mutated(file, random, within):
    """One value under `within` is replaced, scaled, removed, repeated or copied from elsewhere."""
    content = orjson.loads(file)
    every = list(places(within(content)))
    (holder, key), (other, its_key) = random.choice(every), random.choice(every)
    value, how = holder[key], random.randrange(6)
    if how == 0:
        del holder[key]
    elif how == 1 and isinstance(value, list):
        holder[key] = value + value[-1:]
    elif how == 1 and isinstance(value, int | float):
        holder[key] = value * random.choice([-1, 1.5, 1e-9, 1e9])
    elif how == 2:
        holder[key] = orjson.loads(orjson.dumps(other[its_key]))
    else:
        holder[key] = random.choice(_JUNK)
    return resealed(content)
