"""Follows requirements as the page would. pip reads their markers for this machine instead."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pagelm._core.errors import InputError
from pagelm._site.packages.sources import Package
from pagelm._site.vendor import applies_in_page


def resolve(
    wanted: Sequence[Requirement], find: Callable[[Requirement], Package]
) -> list[tuple[Package, list[str]]]:
    """Each package that is needed, with the names of those that it needs.

    It does not backtrack: a limit on a version, once met, holds to the end.
    """
    limits: dict[str, Requirement] = {}
    chosen: dict[str, Package] = {}

    def choose(requirement: Requirement, asker: str) -> Package:
        name = canonicalize_name(requirement.name)
        limit = limits.setdefault(name, Requirement(name))
        limit.specifier &= requirement.specifier
        limit.url = limit.url or requirement.url
        if name not in chosen or not chosen[name].satisfies(limit):
            chosen[name] = find(limit)
        if not chosen[name].satisfies(limit):
            raise InputError(
                f"{asker} needs {name}{requirement.specifier}, but the site has {name} "
                f"{chosen[name].version}.",
                advice="Choose versions that agree.",
            )
        return chosen[name]

    while True:
        before = dict(chosen)
        depends: dict[str, set[str]] = defaultdict(set)
        followed = set()
        queue = [(each, "--package") for each in wanted if applies_in_page(each)]
        for requirement, asker in queue:
            package = choose(requirement, asker)
            if (step := (package.name, frozenset(requirement.extras))) not in followed:
                followed.add(step)
                needs = [e for e in package.requires if applies_in_page(e, requirement.extras)]
                depends[package.name].update(canonicalize_name(each.name) for each in needs)
                queue += [(each, package.name) for each in needs]
        # Otherwise a package may have been replaced, and what only it needed is to be left out.
        if chosen == before:
            # pagelm is in no lock file: the page has it already, or installs its wheel.
            return [(chosen[n], sorted(names - {n, "pagelm"})) for n, names in depends.items()]
