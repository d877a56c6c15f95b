import inspect

import pytest

import activeloc


@pytest.mark.parametrize("name", activeloc.__all__)
def test_public_signatures_can_be_inspected(name):
    public = getattr(activeloc, name)
    members = inspect.getmembers(
        public, lambda one: inspect.isfunction(one) or inspect.ismethod(one)
    )
    functions = [one for name, one in members if name == "__init__" or not name.startswith("_")]
    for function in functions if inspect.isclass(public) else [public]:
        assert set(inspect.get_annotations(function)) <= {
            *inspect.signature(function).parameters,
            "return",
        }
