"""Quick, seeded versions of `./run bench findings`."""

import pytest

from support.links import Stays, World, findings_in, tally, untrained_behrt


@pytest.mark.parametrize(
    "world",
    [World(n_codes=24, awkward=True), World(n_codes=24, softmax=True), Stays()],
    ids=["awkward", "softmax", "outcome"],
)
def test_known_flaws_are_found_and_a_right_model_has_none(world, tmp_path):
    found = findings_in(world, tmp_path, 1000, {kind: world.model(kind) for kind in ("flawed", "right")})
    planted, named, right = sum(tally(world.expected, found["flawed"]).values())
    assert right >= 0.8 * planted
    assert named - right <= 1
    assert sum(finding in ("missed", "reversed", "unsupported") for finding in found["right"].values()) <= 1


def test_a_constant_or_untrained_model_says_nothing(tmp_path):
    world = World(n_codes=12)
    found = findings_in(
        world, tmp_path, 200, {"constant": world.model("constant"), "untrained": untrained_behrt(world)}
    )
    assert [set(own.values()) for own in found.values()] == [{"none", "missed"}] * 2
