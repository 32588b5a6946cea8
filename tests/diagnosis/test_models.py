import pytest

from cachelens.conversation.models import ModelCache, ModelUse, model_caches


def use(style=None, documented=None, has_written=False, smallest=None):
    return ModelUse("m", style, documented, has_written, smallest)


@pytest.mark.parametrize(
    ("uses", "does_cache", "is_explicit", "minimum"),
    [
        ([use()], False, False, None),
        ([use(smallest=2000)], True, False, None),
        ([use(has_written=True, smallest=3000), use(smallest=2000), use()], True, True, 2000),
        ([use("explicit", 4096, True, 5000)], True, True, 4096),
        ([use("automatic", 1024, True, 5000)], True, False, 1024),
    ],
)
def test_what_is_not_documented_is_taken_from_all_uses(uses, does_cache, is_explicit, minimum):
    assert model_caches(uses) == [ModelCache("m", does_cache, is_explicit, minimum)]
