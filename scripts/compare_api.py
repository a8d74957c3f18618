"""compare_api.py RELEASED TODAY: lists what the release promised and today's libraries do not.

Each directory holds rustdoc's JSON. A promise is a line of text, such as "Plan: Clone" or
"Plan::k takes 1". The types in signatures are left to the compiler: see check-api.
"""

import json
import sys
from collections import Counter
from pathlib import Path

# Traits that rustdoc lists but stable Rust cannot name.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq"}


class Crate:
    def __init__(self, file):
        description = json.loads(file.read_text())
        self.index = description["index"]
        self.promises = set(self.of_item(file.stem, self.index[str(description["root"])]))

    def items(self, ids):
        """Leaves out what is private, hidden or in another crate."""
        return [self.index[str(id)] for id in ids if str(id) in self.index]

    def of_items(self, parent, ids):
        for item in self.items(ids):
            export = item["inner"].get("use")
            if export is None:
                yield from self.of_item(f"{parent}::{item['name']}", item)
                continue
            path = parent if export["is_glob"] else f"{parent}::{export['name']}"
            yield path
            for target in self.items([export["id"]]):
                yield from self.of_item(path, target)

    def of_item(self, path, item):
        ((kind, inner),) = item["inner"].items()
        exhaustive = "non_exhaustive" not in item["attrs"]
        yield path
        match kind:
            case "module":
                yield from self.of_items(path, inner["items"])
            case "function":
                yield f"{path} takes {len(inner['sig']['inputs'])}"
                if inner["header"]["is_const"]:
                    yield f"{path} is const"
                if not inner["header"]["is_unsafe"]:
                    yield f"{path} is safe"
            case "struct":
                yield from self.of_members(path, *fields(inner["kind"]), exhaustive)
                yield from self.of_impls(path, inner["impls"])
            case "variant":
                yield from self.of_members(path, *fields(inner["kind"]), exhaustive)
            case "enum":
                hidden = inner["has_stripped_variants"]
                yield from self.of_members(path, inner["variants"], hidden, exhaustive)
                yield from self.of_impls(path, inner["impls"])
            case "trait":
                yield from self.of_items(path, inner["items"])
                if inner["is_dyn_compatible"]:
                    yield f"{path} works with dyn"

    def of_members(self, path, ids, some_hidden, exhaustive):
        yield from self.of_items(path, ids)
        if exhaustive and not some_hidden:
            names = sorted(member["name"] for member in self.items(ids))
            yield f"{path} has exactly {{{', '.join(names)}}}"

    def of_impls(self, path, ids):
        definitions = Counter()
        for impl in (item["inner"]["impl"] for item in self.items(ids)):
            if impl["trait"] is None:
                definitions.update(item["name"] for item in self.items(impl["items"]))
                yield from self.of_items(path, impl["items"])
            elif not impl["is_negative"] and impl["blanket_impl"] is None:
                name = impl["trait"]["path"].rpartition("::")[2]
                if name not in UNSTABLE_TRAITS:
                    yield f"{path}: {name}"
        # A program may leave the type's parameters to be inferred from such a name.
        yield from (f"{path}::{name} is defined once" for name, n in definitions.items() if n == 1)


def fields(shape):
    """The ids of a struct's or variant's fields, and whether it has others that are not public."""
    match shape:
        case {"tuple": ids}:
            return ids, None in ids
        case {"plain": named} | {"struct": named}:
            return named["fields"], named["has_stripped_fields"]
    return [], False


def main(released, today):
    kept, broken = 0, []
    for file in sorted(released.glob("*.json")):
        before, now = Crate(file).promises, Crate(today / file.name).promises
        kept += len(before & now)
        broken += sorted(before - now)
    for promise in broken:
        print(f"No longer true: {promise}")
    print(f"{kept} promises kept, {len(broken)} broken")
    return 1 if broken or not kept else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
